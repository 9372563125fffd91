//! Keeps a build from being blamed for a wrong output that the driver or the baseline has caused.

use shader_bench_check::{Checker, Dispute};
use shader_bench_inspect::{Budget, Inspection, Judgement, Loads};
use shader_bench_workload::{BuildId, Cause, NoVerdict};

use super::builds::Inside;
use crate::check_host::CheckHost;

/// What a build does that has no defined result. With `baseline`, only what that does not do too.
fn undefined(inspection: &Inspection, baseline: Option<&Inspection>) -> Vec<String> {
    let Judgement { failures, unexcused, subgroup_needs, own, .. } =
        inspection.judge(baseline, Loads::Unchecked);
    [failures, unexcused, subgroup_needs, own].concat()
}

fn excused(fault: NoVerdict, cause: &str) -> NoVerdict {
    let found = fault.message.lines().next().unwrap_or_default();
    let message = format!("{cause}\n  on the adapter, {found}");
    NoVerdict { cause: Cause::Disputed, message, ..fault }
}

fn of_the_baseline(fault: &str) -> String {
    format!("the baseline's output is not defined: {fault}")
}

impl Inside {
    pub(super) fn with_second_opinion(
        &self,
        fault: NoVerdict,
        build: BuildId,
        checker: &mut Checker,
        host: &mut CheckHost<'_, '_>,
    ) -> NoVerdict {
        // Nobody chose the inputs of a guess, so it is no fault to differ where they mean nothing.
        let operands = self.baseline_of(build).and_then(Inspection::undefined_operands);
        if let Some(first) = operands.filter(|_| self.is_guessed)
            && self.judge(build).failures.is_empty()
        {
            return excused(fault, &of_the_baseline(first));
        }
        let Some(Dispute { miscompiled, calls }) = checker.dispute(build, host) else {
            return fault;
        };
        let inspections = calls.map(|call| {
            let inspection =
                self.builds[call.build].as_ref()?.inspect(&call, Budget::THOROUGH, host);
            inspection.is_whole().then_some(inspection)
        });
        let [Some(baseline), Some(own)] = inspections else { return fault };
        if !undefined(&own, Some(&baseline)).is_empty() {
            return fault;
        }
        let cause = match (undefined(&baseline, None).first(), miscompiled) {
            (Some(first), _) => of_the_baseline(first),
            (None, Some(miscompiled)) => format!(
                "the adapter's driver seems to miscompile {}, since the builds agree when they are \
                 interpreted",
                if miscompiled == build { "it" } else { "the baseline" }
            ),
            (None, None) => return fault,
        };
        excused(fault, &cause)
    }
}
