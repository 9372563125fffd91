//! One pass for each entry point, arranged so that no result is lost under a later one.

use shader_bench_shader::Access;

use crate::bounds::Launch;
use crate::items::{Item, Uses};
use crate::names::fresh;

/// An entry point's result in an item that a later entry point writes too.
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
        for &(item, access) in own.values().filter(|it| it.1 != Access::Read) {
            let later = uses[entry + 1..].iter().flat_map(Uses::values).filter(|it| it.0 == item);
            let later: Vec<_> = later.map(|it| it.1).collect();
            let way = match access {
                _ if later.iter().all(|&it| it == Access::Read) => continue,
                Access::Write if later.iter().all(|&it| it == Access::Write) => Way::Apart,
                _ if items[item].is_texture() => Way::Repeated,
                _ => Way::Copied,
            };
            let label = entries[entry].replace(|c: char| !c.is_alphanumeric(), "_");
            let is_taken = |name: &str| {
                items
                    .iter()
                    .map(|it| &it.name)
                    .chain(kept.iter().map(|it| &it.name))
                    .any(|it| it == name)
            };
            let name = fresh(&format!("{}_after_{label}", items[item].name), is_taken);
            kept.push(Kept { entry, item, name, way });
        }
    }
    kept
}

/// The line of a pass that says how much is dispatched.
pub(crate) fn dispatch(launch: &[Launch], size: [u32; 3]) -> String {
    let is_single = |it: &Launch| it.by_group && it.groups.constant() == Some(1.0);
    let used = &launch[..launch.iter().rposition(|it| !is_single(it)).unwrap_or(0) + 1];
    let is_plain =
        |(it, size): (&Launch, u32)| !it.by_group || (is_single(it) && size == 1 && used.len() > 1);
    if used.iter().zip(size).all(is_plain) {
        let counts: Vec<_> = used.iter().map(|it| it.threads.toml()).collect();
        return format!(
            "threads = [{}] # divided by each build's own workgroup size\n",
            counts.join(", ")
        );
    }
    let count = |(it, axis): (&Launch, char)| match it.by_group {
        true => it.groups.toml(),
        false => format!("\"ceil_div({}, workgroup_{axis})\"", it.threads),
    };
    format!(
        "groups = [{}]\n",
        used.iter().zip(['x', 'y', 'z']).map(count).collect::<Vec<_>>().join(", ")
    )
}
