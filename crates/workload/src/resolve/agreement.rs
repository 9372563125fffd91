//! Whether a candidate's own declarations can hold the values that the baseline's do.

use shader_bench_builds::document::InputError;

use crate::case::CaseSpec;
use crate::fill::Fill;
use crate::layout::{Field, Layout, join};
use crate::plan::{Plan, Resource};

/// Whether its values can be made anew for any type, and are compared with nothing.
fn suits_any_type(resource: &Resource) -> bool {
    let mut fills = resource.fills.iter().chain(resource.further_fills.values().flatten());
    !resource.role.is_checked()
        && fills.all(|fill| fill.is_random() || matches!(fill, Fill::Cycle(_)))
}

/// Fails if a member must have the same values in both builds, and cannot.
pub(super) fn same_types(case: &CaseSpec, own: &Plan, baseline: &Plan) -> Result<(), InputError> {
    let file = &case.workload.file;
    for (table, specs, way_out) in [
        (
            "buffers",
            &file.buffers,
            "to give both builds the same scalars or bits, set `type` on the buffer",
        ),
        ("textures", &file.textures, "both builds must declare one format"),
    ] {
        for name in specs.keys() {
            let Some((ours, theirs)) = own.first_of(name).zip(baseline.first_of(name)) else {
                continue;
            };
            if !suits_any_type(ours) {
                let at = case.workload.source.document.root().key(table).key(name);
                same_values(name, &ours.layout, &theirs.layout)
                    .map_err(|cause| at.error(format!("{cause}\n  {way_out}")))?;
            }
        }
    }
    Ok(())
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
