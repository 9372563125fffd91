//! Finds the plan on which each candidate is right, where its data can be packed or bound in more
//! than one way.

use std::borrow::Cow;
use std::collections::HashMap;
use std::time::Instant;

use shader_bench_workload::{CasePlan, Cause, NoVerdict};

use crate::context::Context;
use crate::job::RacePlan;
use crate::peers::Peers;
use crate::prepare::Prepared;
use crate::reset::Reset;

fn may_be_the_plans(fault: &NoVerdict) -> bool {
    !matches!(fault.cause, Cause::ProvesNothing | Cause::ShortOfMemory | Cause::Disputed)
}

/// Checks a case, and checks it again for as long as a build that failed has another plan.
pub(crate) fn prepare<'a>(
    case: &'a CasePlan,
    reset: &Reset,
    mut peers: Option<&mut Peers>,
    context: &mut Context<'_>,
) -> Prepared<'a> {
    let start = Instant::now();
    let mut case = Cow::Borrowed(case);
    // A build that is wrong on every plan is reported on the one that follows its declarations.
    // That is the one with a finding, or else the first.
    let mut reported = HashMap::new();
    loop {
        let mut prepared = Prepared::new(case, reset, peers.as_deref_mut(), context);
        let mut has_fallen_back = false;
        for build in prepared.builds.ids() {
            let fault =
                prepared.builds[build].fault.as_ref().filter(|fault| may_be_the_plans(fault));
            let Some((fault, next)) = fault.zip(prepared.case.fallback(build)) else {
                continue;
            };
            match next.finding {
                Some(_) => drop(reported.remove(&build)),
                None => drop(reported.entry(build).or_insert_with(|| fault.clone())),
            }
            has_fallen_back |= prepared.case.to_mut().fall_back(build);
        }
        if !has_fallen_back {
            for (build, first) in reported {
                let fault = &mut prepared.builds[build].fault;
                *fault =
                    fault.take().map(|last| if may_be_the_plans(&last) { first } else { last });
            }
            prepared.elapsed = start.elapsed();
            return prepared;
        }
        case = prepared.case;
    }
}

/// The same race, with each point on the plan on which its build is right.
pub(crate) fn settled(race: &RacePlan, context: &mut Context<'_>) -> RacePlan {
    let mut race = race.clone();
    for case in race.cases.iter_mut().filter(|case| case.fallback(race.build).is_some()) {
        let settled = prepare(case, &Reset::default(), None, context).case.into_owned();
        *case = settled;
    }
    race
}
