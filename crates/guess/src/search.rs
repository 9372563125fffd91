//! Gives a guess its sizes: a small one that a software renderer can run, and the least at which a
//! GPU times more than the launch.
//!
//! Both follow from the baseline's code alone, by interpretation and with no clock. So a case has
//! the same id in every run, and all builds get the same size.

use std::sync::Arc;

use shader_bench_builds::Build;
use shader_bench_builds::document::{Document, InputError};
use shader_bench_workload::{CaseSpec, Draft, Plan, Planner, Source, Workload};

use crate::guess::Guess;
use crate::probe::{Extent, Probe};

/// In steps of the interpreter: for reached lines and rare strays, and for counts and the corners.
const CAREFUL: u64 = 1 << 16;
const BRIEF: u64 = 1 << 12;

/// A software renderer takes some tens of milliseconds for this many.
const MAX_SMALL_OPERATIONS: f64 = 1e8;
/// A buffer is made up to this many times as long, in up to this many tries for all buffers.
const MAX_LENGTHENING: u64 = 64;
const MAX_TRIES: usize = 8;

/// What each step should take on a GPU beyond its launch, which is about 2 µs.
const WORTH_NS: f64 = 2_500.0;
/// With fewer invocations, most of a large GPU is idle, and only their latency is timed.
const FULL_GPU: f64 = 131_072.0;
const MAX_CALL_NS: f64 = 200_000.0;
/// The checks of more data would take longer than the timing.
const MAX_BYTES: u64 = 24 << 20;
/// Half of what every adapter allows, so that a candidate may have smaller workgroups.
const MAX_WORKGROUPS: u64 = 32_767;
const MAX_SIDE: u32 = 8_192;
/// How far a shader with loops may grow if it cannot be interpreted.
const MAX_BLIND_GROWTH: f64 = 32.0;

/// A workload for the shader `name`: for one entry point, or for all that one module holds.
pub fn guess(baseline: &Build, name: &str, entry: Option<&str>) -> Result<Draft, InputError> {
    let guess = Guess::new(baseline, name, entry)?;
    let planner = Planner::new(std::slice::from_ref(baseline));
    // A guess that does not resolve says why when it is run.
    let usual = guess.workload(guess.size(1.0), guess.size(1.0));
    let sized = Trial::new(guess, name, &planner).and_then(|trial| {
        let first = trial.probe(1.0, CAREFUL)?;
        let (trial, first) = trial.ending(first);
        let (scale, small) = trial.bearable(first);
        let (trial, small) = trial.in_bounds(scale, small);
        let larger = small.has_loops() || small.unreached_lines() > 0;
        let larger = (larger && !small.runs_too_long).then(|| trial.probe(2.0 * scale, CAREFUL));
        let (size, small_size) = trial.sizes(scale, &small, larger.flatten().as_ref());
        Some(trial.guess.workload(size, small_size))
    });
    Ok(sized.unwrap_or(usual))
}

/// A guess that can be tried at any multiple of its usual size.
struct Trial<'a> {
    guess: Guess<'a>,
    workload: Arc<Workload>,
    planner: &'a Planner<'a>,
}

impl<'a> Trial<'a> {
    fn new(guess: Guess<'a>, name: &str, planner: &'a Planner<'a>) -> Option<Self> {
        let document = Document { label: String::new(), text: guess.workload(1, 1).text() };
        let source = Source { name: name.to_owned(), document, folder: None };
        Some(Self { guess, workload: Arc::new(Workload::new(source).ok()?), planner })
    }

    fn plan(&self, size: u64) -> Option<Arc<Plan>> {
        self.planner
            .resolve(&CaseSpec::at_size(&self.workload, size))
            .ok()?
            .builds
            .baseline()
            .clone()
            .ok()
    }

    fn probe(&self, scale: f64, effort: u64) -> Option<Probe> {
        let size = self.guess.size(scale);
        let plan = self.plan(size).filter(|plan| Extent::of(plan).bytes <= 4 * MAX_BYTES)?;
        Probe::new(size, plan, effort)
    }

    /// A loop that runs until a value is 1 may never end for a 0, which one seed draws and another
    /// does not. So it is tried on nothing but zeros.
    fn ending(self, first: Probe) -> (Self, Probe) {
        let amended = || {
            let guess = self.guess.without_zeros().ok()?;
            let differs = guess.workload(1, 1).text() != self.workload.source.document.text;
            let matters = differs && first.never_ends_on_zeros();
            let trial = Trial::new(matters.then_some(guess)?, self.workload.name(), self.planner)?;
            let probe = trial.probe(1.0, CAREFUL).filter(|probe| !probe.runs_too_long)?;
            Some((trial, probe))
        };
        first.has_loops().then(amended).flatten().unwrap_or((self, first))
    }

    /// The scale at which a software renderer can run it, as far as the size decides that.
    fn bearable(&self, first: Probe) -> (f64, Probe) {
        let is_heavy =
            |probe: &Probe| probe.runs_too_long || probe.operations() > MAX_SMALL_OPERATIONS;
        let mut best = (1.0, first);
        let mut scale = 1.0;
        while is_heavy(&best.1) && scale > 1.0 / 16.0 {
            scale /= if best.1.runs_too_long { 4.0 } else { 2.0 };
            let is_lighter = |probe: &Probe| {
                !probe.runs_too_long
                    && (best.1.runs_too_long || probe.operations() < best.1.operations())
            };
            if let Some(probe) = self.probe(scale, CAREFUL).filter(is_lighter) {
                best = (scale, probe);
            }
        }
        best
    }

    /// Lengthens the buffers whose indexes the guess could not bound, where that ends their strays.
    fn in_bounds(mut self, scale: f64, mut probe: Probe) -> (Self, Probe) {
        for name in probe.strays.keys().take(MAX_TRIES).cloned().collect::<Vec<_>>() {
            let longer = || {
                let length = probe.plan.find(&name)?.1.layout.rows.count.max(1);
                let reach = *probe.strays.get(&name)?;
                let factor = Some(reach.div_ceil(length).max(1) + 1)
                    .filter(|&factor| factor <= MAX_LENGTHENING);
                let guess = self.guess.lengthened(&name, factor?).ok()?;
                let trial = Trial::new(guess, self.workload.name(), self.planner)?;
                let next = trial.probe(scale, CAREFUL)?;
                let is_mended =
                    !next.strays.contains_key(&name) && next.strays_no_more_than(&probe);
                (is_mended && !next.runs_too_long).then_some((trial, next))
            };
            if let Some(mended) = longer() {
                (self, probe) = mended;
            }
        }
        (self, probe)
    }

    /// For a GPU, and for a software renderer. `larger` is at twice the scale of `small`.
    fn sizes(&self, scale: f64, small: &Probe, larger: Option<&Probe>) -> (u64, u64) {
        if small.runs_too_long || larger.is_some_and(|larger| larger.runs_too_long) {
            return (small.size, small.size);
        }
        let reaches_more = |larger: &&Probe| {
            larger.unreached_lines() < small.unreached_lines()
                && small.work.as_ref().is_some_and(|work| !work.is_sampled)
                && larger.strays_no_more_than(small)
                && larger.operations() <= MAX_SMALL_OPERATIONS
        };
        let least = larger.filter(reaches_more).unwrap_or(small).size;
        let mut scale = self.worthwhile(scale, small, larger);
        // An array of fixed length may end before the size does.
        while self.guess.size(scale) > least {
            let probe = self.probe(scale, BRIEF);
            match probe.filter(|probe| !probe.runs_too_long && probe.strays_no_more_than(small)) {
                Some(probe) => return (probe.size, least),
                None => scale /= 2.0,
            }
        }
        (least, least)
    }

    /// The least scale at which a GPU is busy, or else the greatest within the limits.
    fn worthwhile(&self, from: f64, small: &Probe, larger: Option<&Probe>) -> f64 {
        let first = Extent::of(&small.plan);
        let counts = small.counts();
        // The power of `n` by which one invocation's work grows.
        let each = |probe: &Probe| probe.operations() / Extent::of(&probe.plan).invocations;
        let power = larger
            .map(|larger| (each(larger) / each(small)).log(larger.size as f64 / small.size as f64));
        let power = power.filter(|power| power.is_finite() && *power > 0.2).unwrap_or(0.0);
        let is_blind = small.work.is_none() && small.has_loops();
        // A loop that retries an atomic takes the longer, the more threads contend for it.
        let contends =
            small.has_loops() && small.work.as_ref().is_some_and(|work| work.depends_on_order);

        let mut best = (from, first.nanoseconds(&counts, 1.0));
        for scale in (1..=24).map(|step| from * (f64::from(step) / 2.0).exp2()) {
            let size = self.guess.size(scale);
            let Some(extent) = self.plan(size).map(|plan| Extent::of(&plan)) else { break };
            let growth = extent.invocations / first.invocations;
            let work = growth * (size as f64 / small.size as f64).powf(power);
            let time = extent.nanoseconds(&counts, work);
            if time > MAX_CALL_NS
                || extent.bytes > MAX_BYTES
                || extent.most_workgroups > MAX_WORKGROUPS
                || extent.longest_side > MAX_SIDE
                || is_blind
                    && growth.max(extent.bytes as f64 / first.bytes as f64) > MAX_BLIND_GROWTH
            {
                break;
            }
            if work > 1.0 && time >= best.1 {
                best = (scale, time);
            }
            let is_full = extent.invocations >= FULL_GPU * extent.steps;
            let is_serial = growth == 1.0 && size > small.size;
            if time >= WORTH_NS * extent.steps && (is_full || is_serial) || contends && is_full {
                break;
            }
        }
        best.0
    }
}
