//! State that a workload carries from one timed call to the next, with `restore = false`.
//!
//! No reset touches it, and only the first two calls on it are checked. So a kernel could keep a
//! count of its calls there, or its results, and skip work in the later ones.

use std::sync::Arc;

use shader_bench_inspect::Inspector;
use shader_bench_record::{self as record, Finding, Verdict};
use shader_bench_workload::{Plan, Resource};

/// The names of the state that a plan reads as the call before left it.
fn carried_state(plan: &Plan) -> Vec<&str> {
    let leftovers = plan.leftovers().into_iter().map(|id| &plan.resources[id]);
    leftovers.filter(|resource| resource.role.is_carried()).map(Resource::item).collect()
}

/// Whether carried state may decide a branch or an address, if only by way of other memory.
fn may_steer(plan: &Arc<Plan>) -> bool {
    !carried_state(plan).is_empty()
        && Inspector::new(plan).deciding_memory().is_none_or(|deciding| {
            plan.leftovers().iter().any(|id| deciding.resources.contains(id))
        })
}

/// Says in a judged entry how far its time can be trusted.
pub(crate) fn write_into(baseline: &Arc<Plan>, candidate: &Arc<Plan>, entry: &mut record::Case) {
    let shared = carried_state(baseline);
    let is_steered_gain = entry.verdict == Some(Verdict::Faster) && may_steer(candidate);
    for name in carried_state(candidate) {
        let message = if !shared.contains(&name) {
            format!(
                "only the candidate reads `{name}` as its last call left it, so its timed calls may skip work"
            )
        } else if !is_steered_gain {
            continue;
        } else if may_steer(baseline) {
            entry.notes.push(format!(
                "`{name}` has `restore = false`, so a call may have used an earlier one's work"
            ));
            continue;
        } else {
            format!(
                "only the candidate's work can depend on what earlier calls left in `{name}`, so it may be faster by skipping some"
            )
        };
        entry
            .findings
            .push(Finding::unchecked(message, format!("take `restore = false` off `{name}`")));
    }
}

#[cfg(test)]
mod tests {
    use shader_bench_builds::Build;
    use shader_bench_record::{Language, Record};
    use shader_bench_workload::{CaseSpec, Document, Source, Workload};

    use super::*;

    const WORKLOAD: &str = "sizes = [1]
        buffers.sum = { fill = 0, output = true, restore = false }
        passes = [{ shader = 'k', groups = [1] }]";
    const ADDING: &str = "sum += 1u;";
    const TIRING: &str = "if sum < 2u { sum += 1u; }";

    /// The findings and the notes of two kernels with these bodies.
    fn doubts(bodies: [&str; 2], verdict: Verdict) -> [usize; 2] {
        let builds = bodies.map(|body| {
            let source = format!(
                "@group(0) @binding(0) var<storage, read_write> sum: u32;
                @compute @workgroup_size(1) fn main() {{ {body} }}"
            );
            let mut build = Build::empty("build");
            build.add("k", "k.wgsl".to_owned(), Language::Wgsl, source.into());
            build
        });
        let document = Document { label: "k.toml".to_owned(), text: WORKLOAD.to_owned() };
        let workload = Workload::new(Source { name: "k".to_owned(), document, folder: None });
        let record = Record::from_json(include_str!("../../record/tests/fixtures/schema-1.json"));
        let specs = CaseSpec::all(&[Arc::new(workload.unwrap())], &record.unwrap().profile);
        let plans = specs.unwrap()[0].resolve(&builds).unwrap().builds;
        let mut entry = record::Case { verdict: Some(verdict), ..record::Case::default() };
        write_into(
            plans.baseline().as_ref().unwrap(),
            plans.candidates()[0].as_ref().unwrap(),
            &mut entry,
        );
        [entry.findings.len(), entry.notes.len()]
    }

    #[test]
    fn a_gain_is_unchecked_where_only_the_candidate_branches_on_carried_state() {
        assert_eq!(doubts([ADDING, TIRING], Verdict::Faster), [1, 0]);
        assert_eq!(doubts([ADDING, TIRING], Verdict::Same), [0, 0]);
        assert_eq!(doubts([TIRING, TIRING], Verdict::Faster), [0, 1]);
        assert_eq!(doubts([ADDING, ADDING], Verdict::Faster), [0, 0]);
    }
}
