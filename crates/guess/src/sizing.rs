//! Gives a guess its sizes: a small one that a software renderer can run, and the least at which a
//! GPU times more than the launch.
//!
//! Both follow from the baseline's code alone, by interpretation and with no clock. So a case has
//! the same id in every run, and all builds get the same size.

use std::num::NonZeroU32;
use std::sync::Arc;

use shader_bench_builds::document::Document;
use shader_bench_workload::format::Amount;
use shader_bench_workload::{CaseSpec, Draft, Heading, Plan, Planner, Source, Workload};

use crate::guess::Guess;
use crate::probe::{Extent, Probe};
use crate::shape::{Family, Shape};

/// In steps of the interpreter: for reached lines and rare strays, and for counts and the corners.
const CAREFUL: u64 = 1 << 16;
const BRIEF: u64 = 1 << 12;

/// Of a guess's usual size, the least share that is tried.
const LEAST_SCALE: f64 = 1.0 / 128.0;
/// A software renderer takes some tens of milliseconds for this many.
const MAX_SMALL_OPERATIONS: f64 = 1e8;
/// A buffer is made up to this many times as long, in up to this many tries for all buffers.
const MAX_LENGTHENING: u64 = 64;
const MAX_TRIES: usize = 8;

/// What each step should take on a GPU beyond its launch, which is about 2 µs.
const WORTH_NS: f64 = 2_200.0;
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

/// A workload with its sizes.
pub(crate) struct Sized {
    pub draft: Draft,
    /// Whether it resolves, ends soon, and stays within what every adapter allows.
    pub can_run: bool,
    /// At the small size.
    probe: Option<Probe>,
}

impl Sized {
    pub fn runs_too_long(&self) -> bool {
        self.probe.as_ref().is_some_and(|probe| probe.runs_too_long)
    }

    pub fn has_faults(&self) -> bool {
        self.probe.as_ref().is_some_and(|probe| probe.has_faults(CAREFUL))
    }
}

/// `draft`, with one size for a GPU and one for a software renderer.
fn with_sizes(mut draft: Draft, family: Family, size: u64, small_size: u64) -> Draft {
    let reason = match family {
        Family::Odd => "This one is odd, so that it ends within a workgroup.",
        Family::Multiples(_) => "This one is whole workgroups and tiles, as the code needs.",
        Family::PowersOfTwo => "This one is a power of two, as the code needs.",
        Family::Found => "It multiplies a problem that a search found.",
    };
    draft.introduction = vec![
        "Guessed from the shader's code: check each line, above all the uniforms.".to_owned(),
        "The candidate is checked against the baseline, unless you add `expect`, or a line"
            .to_owned(),
        "such as reference = \"python3 reference.py\".".to_owned(),
        format!("There is one case for each size, called n. {reason}"),
    ];
    draft.file.sizes = Some(vec![Amount::Number(size as f64)]);
    let small_size = u32::try_from(small_size).ok().filter(|_| small_size < size);
    draft.file.small_size = small_size.and_then(NonZeroU32::new);
    let comment = "n on a software renderer, and for the further inputs";
    draft.comment(&Heading::Top, "small_size", comment);
    draft
}

/// Gives sizes to a workload whose lengths follow from `n`. `planner` is for the baseline alone.
pub(crate) fn sized(draft: Draft, shape: Shape, name: &str, planner: &Planner<'_>) -> Sized {
    let found = Scalable::new(draft.clone(), shape, name, planner).and_then(|workload| {
        let (scale, small) = workload.bearable()?;
        let (workload, small) = workload.in_bounds(scale, small);
        let larger = small.has_loops() || small.unreached_lines() > 0;
        let larger = (larger && !small.runs_too_long).then(|| workload.probe(2.0 * scale, CAREFUL));
        let (size, small_size) = workload.sizes(scale, &small, larger.flatten().as_ref());
        Some(Sized {
            draft: with_sizes(workload.draft, shape.family, size, small_size),
            can_run: !small.runs_too_long && small.operations() <= MAX_SMALL_OPERATIONS,
            probe: Some(small),
        })
    });
    // A guess that does not resolve says why when it is run.
    found.unwrap_or_else(|| Sized {
        draft: with_sizes(draft, shape.family, shape.n, shape.n),
        can_run: false,
        probe: None,
    })
}

/// Where the reading could not bound an index, its buffer may be longer than any adapter allows.
/// Such a buffer is cut short, and what lies past its end is out of bounds for all builds alike.
pub(crate) fn within_memory<'a>(mut guess: Guess<'a>, planner: &Planner<'_>) -> Guess<'a> {
    let least = Scalable::new(guess.draft.clone(), guess.shape, guess.name, planner)
        .and_then(|workload| workload.plan(guess.shape.scaled(LEAST_SCALE)));
    let Some(plan) = least.filter(|plan| Extent::of(plan).bytes > MAX_BYTES) else { return guess };
    let share = MAX_BYTES / 2 / plan.resources.iter().count() as u64;
    for resource in plan.resources.iter().filter(|resource| resource.shape.bytes() > share) {
        let spec = guess.draft.file.buffers.get_mut(&resource.name);
        if let Some(length) = spec.and_then(|spec| spec.length.as_mut()) {
            *length = Amount::Number((share / resource.layout.rows.stride.max(1)).max(1) as f64);
        }
    }
    guess
}

/// A loop that runs until a value is 1 may never end for a 0, which one seed draws and another
/// does not. So a guess is tried on nothing but zeros, and gets none if it then never ends.
pub(crate) fn ending<'a>(guess: Guess<'a>, planner: &Planner<'_>) -> Guess<'a> {
    let probe = |guess: &Guess<'_>, effort| {
        Scalable::new(guess.draft.clone(), guess.shape, guess.name, planner)?.probe(1.0, effort)
    };
    let amended = || {
        let amended = guess.steers_by_data.then(|| guess.without_zeros().ok())??;
        let matters = amended.draft.text() != guess.draft.text()
            && probe(&guess, BRIEF)?.never_ends_on_zeros();
        (matters && !probe(&amended, CAREFUL)?.runs_too_long).then_some(amended)
    };
    amended().unwrap_or(guess)
}

/// A workload that can be tried at any multiple of its usual size.
struct Scalable<'a> {
    draft: Draft,
    shape: Shape,
    workload: Arc<Workload>,
    planner: &'a Planner<'a>,
}

/// Whether every adapter has what a plan needs.
fn is_within_limits(extent: &Extent) -> bool {
    extent.bytes <= MAX_BYTES
        && extent.most_workgroups <= MAX_WORKGROUPS
        && extent.longest_side <= MAX_SIDE
}

impl<'a> Scalable<'a> {
    fn new(draft: Draft, shape: Shape, name: &str, planner: &'a Planner<'a>) -> Option<Self> {
        let document = Document { label: String::new(), text: draft.text() };
        let source = Source { name: name.to_owned(), document, folder: None };
        Some(Self { draft, shape, workload: Arc::new(Workload::new(source).ok()?), planner })
    }

    fn plan(&self, size: u64) -> Option<Arc<Plan>> {
        let case = self.planner.resolve(&CaseSpec::at_size(&self.workload, size)).ok()?;
        case.builds.baseline().clone().ok()
    }

    fn probe(&self, scale: f64, effort: u64) -> Option<Probe> {
        let size = self.shape.scaled(scale);
        let plan = self.plan(size).filter(|plan| is_within_limits(&Extent::of(plan)))?;
        Probe::new(size, plan, effort)
    }

    /// The same with one buffer `factor` times as long.
    fn lengthened(&self, buffer: &str, factor: u64) -> Option<Self> {
        let mut draft = self.draft.clone();
        let length = draft.file.buffers.get_mut(buffer)?.length.as_mut()?;
        *length = match &*length {
            Amount::Number(length) => Amount::Number(length * factor as f64),
            sum if sum.to_string().contains(' ') => Amount::Text(format!("{factor} * ({sum})")),
            name => Amount::Text(format!("{factor} * {name}")),
        };
        Self::new(draft, self.shape, self.workload.name(), self.planner)
    }

    /// The scale at which a software renderer can run it, as far as the size decides that.
    fn bearable(&self) -> Option<(f64, Probe)> {
        let is_heavy =
            |probe: &Probe| probe.runs_too_long || probe.operations() > MAX_SMALL_OPERATIONS;
        let mut scales =
            (0..).map(|halvings| 0.5_f64.powi(halvings)).take_while(|&scale| scale >= LEAST_SCALE);
        let mut best = scales.find_map(|scale| Some((scale, self.probe(scale, CAREFUL)?)))?;
        let mut scale = best.0;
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
        Some(best)
    }

    /// Lengthens the buffers whose indexes the guess could not bound, where that ends their strays.
    fn in_bounds(mut self, scale: f64, mut probe: Probe) -> (Self, Probe) {
        for name in probe.strays.keys().take(MAX_TRIES).cloned().collect::<Vec<_>>() {
            let longer = || {
                let length = probe.plan.find(&name)?.1.layout.rows.count.max(1);
                let reach = *probe.strays.get(&name)?;
                let factor = Some(reach.div_ceil(length).max(1) + 1)
                    .filter(|&factor| factor <= MAX_LENGTHENING);
                let longer = self.lengthened(&name, factor?)?;
                let next = longer.probe(scale, CAREFUL)?;
                let is_mended =
                    !next.strays.contains_key(&name) && next.strays_no_more_than(&probe);
                (is_mended && !next.runs_too_long).then_some((longer, next))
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
        while self.shape.scaled(scale) > least {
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
        // The power of `n` by which one invocation's work grows.
        let each = |probe: &Probe| probe.operations() / Extent::of(&probe.plan).invocations;
        let power = larger
            .map(|larger| (each(larger) / each(small)).log(larger.size as f64 / small.size as f64));
        let power = power.filter(|power| power.is_finite() && *power > 0.2).unwrap_or(0.0);
        let is_blind = small.work.is_none() && small.has_loops();
        // A loop that retries an atomic takes the longer, the more threads contend for it.
        let contends =
            small.has_loops() && small.work.as_ref().is_some_and(|work| work.depends_on_order);
        // A size that is a little larger may just fit into the same workgroups.
        let far_larger = self.plan(self.shape.scaled(16.0 * from));
        let never_grows =
            far_larger.is_none_or(|plan| Extent::of(&plan).invocations == first.invocations);

        let mut best = (from, small.nanoseconds(&first, 1.0).unwrap_or(0.0));
        for scale in (1..=24).map(|step| from * (f64::from(step) / 2.0).exp2()) {
            let size = self.shape.scaled(scale);
            let Some(extent) = self.plan(size).map(|plan| Extent::of(&plan)) else { break };
            let growth = extent.invocations / first.invocations;
            let work = growth * (size as f64 / small.size as f64).powf(power);
            // Work that was not counted is taken to be enough once it fills the GPU.
            let time = small.nanoseconds(&extent, work).unwrap_or(WORTH_NS * extent.steps);
            if time > MAX_CALL_NS
                || !is_within_limits(&extent)
                || is_blind
                    && growth.max(extent.bytes as f64 / first.bytes as f64) > MAX_BLIND_GROWTH
            {
                break;
            }
            // The time is level until every core has a workgroup, but for its rounding.
            if work > 1.0 && time >= best.1 * (1.0 - 1e-9) {
                best = (scale, time);
            }
            let is_full = extent.invocations >= FULL_GPU * extent.steps;
            let is_serial = never_grows && growth == 1.0 && size > small.size;
            if time >= WORTH_NS * extent.steps && (is_full || is_serial) || contends && is_full {
                break;
            }
        }
        best.0
    }
}
