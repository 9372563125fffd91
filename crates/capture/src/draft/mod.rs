//! Some passes of a recording, as one workload.

mod copies;
mod items;
mod steps;
mod targets;

use std::collections::HashSet;

use shader_bench_record::Section;
use shader_bench_workload::format::{Amount, BindSpec, PassSpec};
use shader_bench_workload::{Outcome, WorkloadFile, fingerprint};

use self::items::Items;
use crate::data::DataFiles;
use crate::event::{Event, Pass};
use crate::item::Item;
use crate::recording::Recording;
use crate::shaders::Shaders;
use crate::tables::{self, Check, Start};

/// The name of the workload that has all the passes.
pub(crate) const FRAME: &str = "frame";

/// What a workload is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scope {
    /// One pass, held against the page's result.
    Pass,
    /// All that the page did, from just what it started with.
    Frame,
}

pub(crate) struct Replay {
    pub workload: WorkloadFile,
    pub files: DataFiles,
    pub notes: Vec<String>,
    pub dispatches: usize,
    pub draws: usize,
    /// Whether an idle shader would fail its check.
    pub is_telling: bool,
    /// The page's label for each entry of `passes`.
    pub labels: Vec<String>,
    /// What a frame shows or reads back.
    pub results: Vec<Outcome>,
}

/// The entries of `[[passes]]` for one pass of the page, and the threads or pixels that it has.
fn pass_entries(items: &mut Items<'_>, pass: &Pass) -> Result<(Vec<PassSpec>, u64), String> {
    if !pass.unknown.is_empty() {
        return Err(format!("{} cannot be replayed", pass.unknown.join(" and ")));
    }
    let targets = targets::of(items, pass)?;
    let extent = targets.as_ref().map(|&(_, extent)| extent);
    let mut steps = Vec::new();
    let mut threads = 0u64;
    for step in pass.steps.iter().filter(|step| !steps::is_empty(step, targets.is_some())) {
        let (entry, own) = steps::of(items, step, extent)?;
        steps.push(entry);
        threads = threads.saturating_add(own);
    }
    let Some((mut list, [width, height])) = targets else { return Ok((steps, threads)) };
    list.drop_outputs = targets::lacks_one(items.shaders, pass);
    list.passes = Some(steps);
    Ok((vec![list], u64::from(width) * u64::from(height)))
}

fn entries<'a>(items: &mut Items<'a>, event: &'a Event) -> Result<(Vec<PassSpec>, u64), String> {
    if let Some(refusal) = event.refusal() {
        let line = refusal.lines().next().unwrap_or_default();
        return Err(format!("the browser refused it: {line}"));
    }
    match event {
        Event::Pass(pass) => items.during(&pass.snapshots, |items| pass_entries(items, pass)),
        Event::Copies(run) => items.during(&run.snapshots, |items| {
            let entries = run.transfers.iter().map(|transfer| copies::of(items, transfer));
            Ok((entries.collect::<Result<_, _>>()?, 0))
        }),
        Event::Transfer(bare) => {
            Err(format!("an older script recorded too little of {} to replay it", bare.call))
        }
    }
}

/// A typed buffer holds just the range that was bound, and a resource of its variable's name needs
/// no entry.
fn simplify_bindings(step: &mut PassSpec, typed: &HashSet<&str>) {
    for inner in step.passes.iter_mut().flatten() {
        simplify_bindings(inner, typed);
    }
    step.bind.retain(|key, part| {
        if typed.contains(part.name()) {
            *part = BindSpec::Whole(part.name().to_owned());
        }
        !matches!(part, BindSpec::Whole(name) if name == key)
    });
}

impl Replay {
    pub fn new(
        recording: &Recording,
        shaders: &Shaders,
        events: &[&Event],
        scope: Scope,
    ) -> Result<Self, String> {
        let mut items = Items::new(recording, shaders);
        let mut passes = Vec::new();
        let mut labels = Vec::new();
        let mut elements = 0u64;
        for event in events {
            let (own, count) = entries(&mut items, event)?;
            passes.extend(own);
            labels.resize(passes.len(), event.pass().map_or("", |pass| &pass.label).to_owned());
            elements = elements.saturating_add(count);
        }
        let stages = items.pipelines.iter().flat_map(|&index| shaders.pipelines[index].iter());
        let mut workload = WorkloadFile::default();
        workload.sizes = Some(vec![1.into()]);
        workload.section = Section::Application;
        workload.elements = Some(Amount::Number(elements.clamp(1, 1 << 48) as f64));
        workload.captured_with = Some(fingerprint(stages.flatten().map(|(_, program)| &**program)));
        workload.samplers = std::mem::take(&mut items.samplers);
        workload.passes = passes;
        let passes = workload.passes.iter();
        let mut replay = Self {
            dispatches: passes.clone().filter(|pass| pass.shader.is_some()).count(),
            draws: passes.filter_map(|pass| Some(pass.passes.as_ref()?.len())).sum(),
            workload,
            files: DataFiles::default(),
            notes: Vec::new(),
            is_telling: false,
            labels,
            results: Vec::new(),
        };
        // Small differences between devices grow along a chain of passes.
        let shading = events.iter().filter_map(|event| event.pass());
        let check = match shading.filter(|pass| !pass.steps.is_empty()).count() {
            1 => Check::AgainstPage,
            _ => Check::AgainstBaseline,
        };
        tables::lend_types(&mut items.all);
        replay.add_tables(&items, check, scope);
        if scope == Scope::Frame {
            replay.add_results(&items);
        }
        Ok(replay)
    }

    pub fn has_output(&self) -> bool {
        self.workload
            .buffers
            .values()
            .chain(self.workload.textures.values())
            .any(|spec| spec.output)
    }

    fn add_tables(&mut self, items: &Items<'_>, check: Check, scope: Scope) {
        let Self { workload, files, .. } = self;
        // Samples take much room, and say little that their mean does not.
        let is_plain =
            |item: &&Item| item.texture.as_ref().is_none_or(|texture| texture.samples == 1);
        let has_plain =
            items.all.iter().filter(is_plain).any(|item| item.is_written && item.last.is_some());
        let (start, further) = match scope {
            Scope::Pass => (Start::Blank, "page"),
            Scope::Frame => (Start::AsInPage, "blank"),
        };
        let mut typed = HashSet::new();
        for item in &items.all {
            let check = if is_plain(&item) || !has_plain { check } else { Check::Never };
            let table = tables::table(item, check, start, &items.recording.blobs, files);
            let list =
                if item.texture.is_some() { &mut workload.textures } else { &mut workload.buffers };
            list.insert(item.name.clone(), table.spec);
            if let Some(fill) = table.other_start {
                workload
                    .inputs
                    .entry(further.to_owned())
                    .or_default()
                    .insert(item.name.clone(), fill);
            }
            typed.extend(table.is_typed.then_some(&*item.name));
            self.notes.extend(table.note);
            self.is_telling |= table.is_telling;
        }
        workload.passes.iter_mut().for_each(|step| simplify_bindings(step, &typed));
        let mut specs = workload.buffers.values().chain(workload.textures.values());
        if start == Start::Blank && specs.any(|spec| spec.expect.is_some()) {
            workload.expect_inputs = workload.inputs.keys().next().cloned();
        }
    }

    fn add_results(&mut self, items: &Items<'_>) {
        for (index, kind) in items.results() {
            let item = &items.all[index];
            self.results.push(Outcome {
                kind,
                workload: FRAME.to_owned(),
                item: item.name.clone(),
                file: tables::last_file(item, &items.recording.blobs, &mut self.files),
            });
        }
    }
}
