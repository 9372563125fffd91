//! Holds a candidate's plan against the baseline's.

use shader_bench_builds::document::InputError;

use super::differences;
use super::unrolled::UnrolledPlan;
use crate::case::CaseSpec;
use crate::layout::{Field, Layout, join};
use crate::plan::Plan;

/// Notes on the layouts that differ. Fails if a member does not have the same values in both.
pub(super) fn buffers(
    case: &CaseSpec,
    own: &Plan,
    baseline: &Plan,
) -> Result<Vec<String>, InputError> {
    let (file, root) = (&case.workload.file, case.workload.source.document.root());
    let mut notes = Vec::new();
    for (table, specs, way_out) in [
        (
            "buffers",
            &file.buffers,
            "to give both builds the same scalars or bits, set `type` on the buffer",
        ),
        ("textures", &file.textures, "both builds must declare one format"),
    ] {
        for name in specs.keys() {
            let layouts =
                [own, baseline].map(|plan| plan.resources.iter().find(|it| it.item() == name));
            let [Some(ours), Some(theirs)] = layouts.map(|it| Some(&it?.layout)) else { continue };
            same_values(name, ours, theirs).map_err(|cause| {
                root.key(table).key(name).error(format!("{cause}\n  {way_out}"))
            })?;
            notes.extend(differences::note(&format!("`{name}`"), ours, theirs));
        }
    }
    Ok(notes)
}

/// Notes on the immediates that are laid out differently.
pub(super) fn immediates(own: &UnrolledPlan<'_>, baseline: &UnrolledPlan<'_>) -> Vec<String> {
    let notes = own.fittings.iter().filter_map(|(&(pass, _), ours)| {
        let theirs = baseline.fitting(pass, ours.program.stage)?.immediates.as_ref()?;
        differences::note("the immediates", ours.immediates.as_ref()?, theirs)
    });
    notes.collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

fn same_values(name: &str, own: &Layout, baseline: &Layout) -> Result<(), String> {
    let described =
        |layout: &Layout, field: &Field| format!("{} × {}", layout.values(field), field.number);
    let by_name = own.by_name();
    for field in &baseline.fields {
        let ours = match by_name.get(&*field.name) {
            Some(ours) => described(own, ours),
            None if field.name.is_empty() => "a struct".to_owned(),
            None if by_name.contains_key("") => "no struct".to_owned(),
            None => continue,
        };
        let theirs = described(baseline, field);
        if ours != theirs {
            return Err(format!(
                "`{}` is {theirs} in the baseline, but {ours} in the candidate",
                join(name, &field.name)
            ));
        }
    }
    Ok(())
}
