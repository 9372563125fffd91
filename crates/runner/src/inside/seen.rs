//! Interprets the calls of one build as the checker makes them.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use shader_bench_check::{Call, EarlierPasses, Host};
use shader_bench_inspect::{Budget, Inspection, Inspector, Loads, Obstacle};
use shader_bench_workload::{NoVerdict, Plan, ResourceId, Role};

use super::ahead::Ahead;
use crate::check_host::CheckHost;

/// A further set may make an invocation loop this often, or four times as often as the fixed draw does.
const FURTHER_TURNS: u32 = 20_000;

/// What was seen in one build.
#[derive(Clone)]
pub(super) struct Seen {
    pub inspector: Arc<Inspector>,
    pub inspection: Inspection,
    /// For its counts alone. None where the timed draw cannot give other counts than the fixed one.
    pub on_timed_draw: Option<Inspection>,
    /// Each call that was inspected, with the name of its further set.
    pub calls: Vec<(Option<String>, Call)>,
    pub risky_sets: Vec<String>,
    /// The further sets that would loop too long, with the reason.
    pub left_out: Vec<(String, Obstacle)>,
    /// Whether every call has been inspected, and whether that was as thoroughly as can be.
    pub is_done: bool,
    pub is_thorough: bool,
    pub counting: Budget,
    pub loads: Loads,
    /// The turns after which the adapter ends an invocation's loops.
    pub most_turns: u32,
    pub elapsed: Cell<Duration>,
}

impl Seen {
    /// The most turns of loops that an invocation takes, on either draw.
    pub fn turns(&self) -> u32 {
        self.inspection.turns.max(self.on_timed_draw.as_ref().map_or(0, |timed| timed.turns))
    }

    pub fn is_too_long(&self) -> bool {
        matches!(self.inspection.obstacle, Some((_, Obstacle::TooLong)))
    }

    pub fn inspect(&self, call: &Call, budget: Budget, host: &mut CheckHost<'_, '_>) -> Inspection {
        let start = Instant::now();
        let found = self.inspector.inspect(&call.writes, &mut EarlierPasses { host, call }, budget);
        self.elapsed.update(|sum| sum + start.elapsed());
        found
    }

    /// Not before the build's first call on the device, which is timed.
    pub fn inspect_fixed(&mut self, call: &Call, host: &mut CheckHost<'_, '_>) {
        if self.calls.is_empty() {
            self.inspection = self.inspect(call, self.counting, host);
            self.calls.push((None, call.clone()));
        }
    }

    /// Whether the timed draw may give other counts than the fixed one.
    pub fn follows_the_draw(&self, fixed: &Call, timed: &Call, plan: &Plan) -> bool {
        let is_redrawn = |id: ResourceId| {
            let [fixed, timed] =
                [fixed, timed].map(|call| call.writes.iter().find(|(written, _)| *written == id));
            plan.resources[id].role != Role::Input || fixed != timed
        };
        self.inspection.obstacle.is_none() && self.inspector.is_steered_by(is_redrawn)
    }

    /// `ahead` may have the answer already.
    pub fn count_timed_draw(
        &mut self,
        timed: &Call,
        ahead: Option<Ahead>,
        host: &mut CheckHost<'_, '_>,
    ) {
        let found = ahead.and_then(|ahead| ahead.finish_for(timed));
        self.on_timed_draw =
            Some(found.unwrap_or_else(|| self.inspect(timed, self.counting, host)));
    }

    pub fn ahead(&self, call: &Call) -> Option<Ahead> {
        Ahead::start(self.inspector.clone(), call, self.counting)
    }

    fn inspect_further(&mut self, set: &str, call: &Call, host: &mut CheckHost<'_, '_>) {
        let is_risky = self.risky_sets.iter().any(|risky| risky == set);
        if let Some((_, why)) = &self.inspection.obstacle {
            self.left_out.extend(is_risky.then(|| (set.to_owned(), why.clone())));
            return;
        }
        if !self.inspector.depends_on_inputs() {
            return;
        }
        let turns = FURTHER_TURNS.max(self.inspection.turns.saturating_mul(4)).min(self.most_turns);
        let mut found = self.inspect(call, Budget { turns, ..Budget::FAULTS }, host);
        // Where the values decide how long a loop runs, a rare one may make it endless.
        if found.turns != self.inspection.turns && found.obstacle.is_none() && !found.is_whole() {
            found = self.inspect(call, Budget { turns, ..Budget::THOROUGH }, host);
        }
        match found.obstacle {
            Some((_, why @ (Obstacle::TooManyTurns(_) | Obstacle::TooLong))) => {
                self.left_out.push((set.to_owned(), why));
            }
            Some((_, why)) if is_risky => self.left_out.push((set.to_owned(), why)),
            _ => {
                self.inspection.merge(found, Some(set));
                self.calls.push((Some(set.to_owned()), call.clone()));
            }
        }
    }
}

/// Inspects the fixed draw while a build is checked, and each further set before it reaches the device.
pub(super) struct Guard<'a, 'host, 'run> {
    host: &'a mut CheckHost<'host, 'run>,
    seen: &'a mut Seen,
    fixed: &'a Call,
    has_called: bool,
    ahead: Option<Ahead>,
}

impl<'a, 'host, 'run> Guard<'a, 'host, 'run> {
    /// `ahead` is at work on `fixed` already.
    pub fn new(
        host: &'a mut CheckHost<'host, 'run>,
        seen: &'a mut Seen,
        fixed: &'a Call,
        ahead: Option<Ahead>,
    ) -> Self {
        Self { host, seen, fixed, has_called: ahead.is_some(), ahead }
    }

    /// Waits for the other thread, so that it never runs beside the samples.
    pub fn wait(&mut self) {
        let start = Instant::now();
        if let Some(inspection) = self.ahead.take().and_then(|ahead| ahead.finish_for(self.fixed)) {
            self.seen.inspection = inspection;
            self.seen.calls.push((None, self.fixed.clone()));
        }
        if !self.seen.is_done {
            self.seen.elapsed.update(|sum| sum + start.elapsed());
        }
    }
}

impl Host for Guard<'_, '_, '_> {
    fn call(&mut self, call: &Call) -> Result<Vec<Vec<u8>>, NoVerdict> {
        let returned = self.host.call(call)?;
        // The first call is timed, so with no core to spare the other thread starts after it.
        if !std::mem::replace(&mut self.has_called, true) && self.seen.calls.is_empty() {
            self.ahead = self.seen.ahead(self.fixed);
        }
        Ok(returned)
    }

    fn run_steps(
        &mut self,
        call: &Call,
        steps: Range<usize>,
        reads: &[ResourceId],
    ) -> Result<Vec<Vec<u8>>, NoVerdict> {
        self.host.run_steps(call, steps, reads)
    }

    fn before_reference(&mut self) {
        self.host.before_reference();
    }

    fn admits(&mut self, set: &str, call: &Call) -> bool {
        self.wait();
        if !self.seen.is_done {
            self.seen.inspect_fixed(self.fixed, self.host);
            self.seen.inspect_further(set, call, self.host);
        }
        self.seen.left_out.iter().all(|(name, _)| name != set)
    }
}
