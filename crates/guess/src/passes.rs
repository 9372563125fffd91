//! One pass for each entry point, arranged so that no result is lost under a later one.

use shader_bench_shader::Access;
use shader_bench_workload::format::{Amount, PassSpec};

use crate::bounds::Launch;
use crate::items::{Item, Uses};
use crate::names::fresh;

/// An entry point's result in an item that a later entry point writes too.
#[derive(Clone)]
pub(crate) struct Kept {
    pub entry: usize,
    pub item: usize,
    /// The output that keeps it.
    pub name: String,
    pub way: Way,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Way {
    /// Nothing reads the result, so the entry point writes to an output of its own.
    Apart,
    Copied,
    /// A texture cannot be copied, so the entry point runs once more.
    Repeated,
}

pub(crate) fn kept(items: &[Item], uses: &[Uses], entries: &[String]) -> Vec<Kept> {
    let mut kept = Vec::<Kept>::new();
    for (entry, own) in uses.iter().enumerate().take(entries.len()) {
        for &(item, access) in own.values().filter(|used| used.1 != Access::Read) {
            let later =
                uses[entry + 1..].iter().flat_map(Uses::values).filter(|used| used.0 == item);
            let later: Vec<_> = later.map(|used| used.1).collect();
            let way = match access {
                _ if later.iter().all(|&other| other == Access::Read) => continue,
                Access::Write if later.iter().all(|&other| other == Access::Write) => Way::Apart,
                _ if items[item].is_texture() => Way::Repeated,
                _ => Way::Copied,
            };
            let label = entries[entry].replace(|c: char| !c.is_alphanumeric(), "_");
            let is_taken = |name: &str| {
                items
                    .iter()
                    .map(|item| &item.name)
                    .chain(kept.iter().map(|earlier| &earlier.name))
                    .any(|taken| taken == name)
            };
            let name = fresh(&format!("{}_after_{label}", items[item].name), is_taken);
            kept.push(Kept { entry, item, name, way });
        }
    }
    kept
}

/// A pass that says how much is dispatched, and nothing else.
pub(crate) fn dispatch(launch: &[Launch], size: [u32; 3]) -> PassSpec {
    let is_single = |axis: &Launch| axis.by_group && axis.groups.constant() == Some(1.0);
    let used = &launch[..launch.iter().rposition(|axis| !is_single(axis)).unwrap_or(0) + 1];
    let is_plain = |(axis, size): (&Launch, u32)| {
        !axis.by_group || (is_single(axis) && size == 1 && used.len() > 1)
    };
    if used.iter().zip(size).all(is_plain) {
        let threads = used.iter().map(|axis| axis.threads.amount()).collect();
        return PassSpec { threads: Some(threads), ..PassSpec::default() };
    }
    let count = |(axis, letter): (&Launch, char)| match axis.by_group {
        true => axis.groups.amount(),
        false => Amount::Text(format!("ceil_div({}, workgroup_{letter})", axis.threads)),
    };
    let groups = used.iter().zip(['x', 'y', 'z']).map(count).collect();
    PassSpec { groups: Some(groups), ..PassSpec::default() }
}
