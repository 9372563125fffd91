//! The passes of a timed part: what the record says of each, and what its partner is found by.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;

use shader_bench_record::Pass;
use shader_bench_shader::{Likeness, Slot, sha256};
use shader_bench_workload::{
    Binding, DrawCount, Groups, Part, PerResource, Plan, Role, Step, Target, TimedPart,
};

use super::replay::{Counted, OWN};
use crate::contestant::Contestant;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum PassKind {
    #[default]
    Render,
    Dispatch,
    Copy,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Described {
    pub pass: Pass,
    pub kind: PassKind,
    pub steps: Range<usize>,
    /// Of all its shaders together.
    pub opcode_pairs: BTreeMap<[u16; 2], u32>,
    /// Of its targets.
    pub formats: BTreeSet<String>,
    /// The pixels of its targets, or else the bytes that it can write.
    pub extent: u64,
    /// The digests of the inputs that it reads.
    pub inputs: BTreeSet<u64>,
}

/// Tells contents apart within one process.
pub(super) fn digest(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

/// A render pass has all its draws. Any other step stands alone.
fn ranges(plan: &Plan) -> Vec<Range<usize>> {
    let mut ranges = Vec::<Range<usize>>::new();
    for (index, step) in plan.steps.iter().enumerate() {
        match ranges.last_mut().filter(|_| step.draw().is_some_and(|draw| draw.continues)) {
            Some(last) => last.end += 1,
            None => ranges.push(index..index + 1),
        }
    }
    ranges
}

fn bound_bytes(plan: &Plan, binding: &Binding) -> u64 {
    match binding.part {
        Part::Range { bytes, .. } => bytes,
        Part::Whole | Part::View(_) => plan.resources[binding.resource].shape.bytes(),
    }
}

/// No resource counts for more than its size, however many ranges of it are bound.
fn bytes(plan: &Plan, steps: &[Step]) -> u64 {
    if let [Step::Copy(transfer)] = steps {
        return transfer.bytes(plan);
    }
    let mut used = BTreeMap::<_, u64>::new();
    let mut seen = HashSet::new();
    for step in steps {
        for binding in step.bindings().iter().filter(|own| seen.insert((own.resource, own.part))) {
            *used.entry(binding.resource).or_default() += bound_bytes(plan, binding);
        }
        for unbound in step.resources().into_iter().skip(step.bindings().len()) {
            used.insert(unbound, plan.resources[unbound].shape.bytes());
        }
    }
    used.into_iter().map(|(id, bytes)| bytes.min(plan.resources[id].shape.bytes())).sum()
}

fn writable_bytes(plan: &Plan, step: &Step) -> u64 {
    let is_writable = |slot: &Slot| {
        matches!(slot, Slot::Storage { writable: true, .. } | Slot::StorageTexture { .. })
    };
    let writable = plan.slots(step).filter(|(_, slot)| is_writable(slot));
    writable.map(|(binding, _)| bound_bytes(plan, binding)).sum()
}

fn target_name(plan: &Plan, target: &Target) -> String {
    let texture = plan.texture(target.image.resource);
    let [width, height, _] = texture.size_at(target.image.level);
    let samples =
        if texture.samples > 1 { format!(" ×{}", texture.samples) } else { String::new() };
    format!("{width}×{height} {}{samples}", texture.format)
}

fn vertices(step: &Step) -> u64 {
    match step.draw().map(|draw| draw.count) {
        Some(DrawCount::Direct { vertices, instances, .. }) => {
            u64::from(vertices) * u64::from(instances)
        }
        _ => 0,
    }
}

fn workgroups(step: &Step) -> u64 {
    match step {
        Step::Dispatch { groups: Groups::Direct(sides), .. } => {
            sides.iter().copied().fold(1, u64::saturating_mul)
        }
        _ => 0,
    }
}

/// What a pass is called where the application gave it no label.
fn name_by_shader(plan: &Plan, steps: &[Step]) -> String {
    match steps.iter().find_map(|step| step.programs().pop()) {
        Some(program) => {
            let file = &plan.programs[program].artifact.file;
            file.rsplit_once('.').map_or(&**file, |(stem, _)| stem).to_owned()
        }
        None => match &steps[0] {
            Step::Copy(transfer) if transfer.source().is_some() => "copy".to_owned(),
            _ => "clear".to_owned(),
        },
    }
}

/// What all passes of a part are described from.
struct Source<'a> {
    plan: &'a Plan,
    count: u64,
    counted: &'a Counted,
    /// For each program.
    likenesses: Vec<Likeness>,
    /// For each input that holds more than zeros.
    digests: PerResource<Option<u64>>,
}

impl Source<'_> {
    fn describe(&self, range: Range<usize>, label: &str) -> Described {
        let Self { plan, count, .. } = *self;
        let steps = &plan.steps[range.clone()];
        let total = |amount: &dyn Fn(&Step) -> u64| {
            steps.iter().map(amount).fold(0, u64::saturating_add).saturating_mul(count)
        };
        let programs = steps.iter().flat_map(Step::programs).map(|index| &self.likenesses[index]);
        let codes: BTreeMap<_, _> = programs.map(|code| (&code.sha256, code)).collect();
        let mut opcode_pairs = BTreeMap::new();
        for (&pair, times) in codes.values().flat_map(|code| &code.opcode_pairs) {
            *opcode_pairs.entry(pair).or_default() += times;
        }
        let render_pass = steps[0].draw().map(|draw| &draw.pass);
        let targets = || render_pass.into_iter().flat_map(|pass| pass.targets());
        let costs = self.counted[range.clone()].iter().map(|step| Some(step.as_ref().ok()?.cost));
        let pass = Pass {
            position: 0,
            label: if label.is_empty() { name_by_shader(plan, steps) } else { label.to_owned() },
            count,
            time_ns: None,
            draws: total(&|step| u64::from(step.draw().is_some_and(|draw| !draw.is_empty()))),
            dispatches: total(&|step| u64::from(matches!(step, Step::Dispatch { .. }))),
            vertices: total(&vertices),
            workgroups: total(&workgroups),
            bytes: bytes(plan, steps).saturating_mul(count),
            targets: targets().map(|target| target_name(plan, target)).collect(),
            code_sha256: sha256(codes.keys()),
            cost: costs.sum::<Option<f64>>().map(|cost| (cost * count as f64).round()),
        };
        let (kind, extent) = match (render_pass, &steps[0]) {
            (Some(pass), _) => {
                (PassKind::Render, plan.extent(pass).map(u64::from).iter().product())
            }
            (None, step @ Step::Dispatch { .. }) => {
                (PassKind::Dispatch, writable_bytes(plan, step))
            }
            (None, _) => (PassKind::Copy, bytes(plan, steps)),
        };
        let formats =
            targets().map(|target| plan.texture(target.image.resource).format.to_string());
        let inputs = steps.iter().flat_map(Step::resources).filter_map(|id| self.digests[id]);
        Described {
            pass,
            kind,
            steps: range,
            opcode_pairs,
            formats: formats.collect(),
            extent,
            inputs: inputs.collect(),
        }
    }
}

pub(super) fn of(timed: &TimedPart, contestant: &Contestant, counted: &Counted) -> Vec<Described> {
    let Contestant { plan, data, .. } = contestant;
    let input_digest = |id| {
        let contents = data.contents(OWN, id).filter(|_| plan.resources[id].role == Role::Input)?;
        contents.iter().any(|&byte| byte != 0).then(|| digest(contents))
    };
    let source = Source {
        plan,
        count: timed.count,
        counted,
        likenesses: plan.programs.iter().map(|program| program.likeness()).collect(),
        digests: plan.resources.ids().map(input_digest).collect(),
    };
    let ranges = ranges(plan);
    // A workload that was edited may no longer have the passes that were labelled.
    let labels = if timed.labels.len() == ranges.len() { &timed.labels[..] } else { &[] };
    let label = |index: usize| labels.get(index).map_or("", String::as_str);
    let described = ranges.into_iter().enumerate();
    described.map(|(index, range)| source.describe(range, label(index))).collect()
}
