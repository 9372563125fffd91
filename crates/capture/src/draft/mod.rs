//! Some passes of a recording, as one workload.

mod items;
mod steps;
mod targets;

use indexmap::IndexMap;
use shader_bench_record::Section;
use shader_bench_workload::WorkloadFile;
use shader_bench_workload::format::{Amount, BindSpec, PassSpec};

use self::items::Items;
use crate::data::DataFiles;
use crate::recording::{Event, Pass, Recording, Transfer};
use crate::shaders::Shaders;
use crate::tables;

/// The set of inputs that the page had, where the timed one differs.
const PAGE: &str = "page";

pub(crate) struct Replay {
    pub workload: WorkloadFile,
    pub files: DataFiles,
    pub notes: Vec<String>,
    pub dispatches: usize,
    pub draws: usize,
    /// Whether an idle shader would fail its check.
    pub is_telling: bool,
}

/// The entries of `[[passes]]` for one pass of the page, and the threads or pixels that it has.
fn entries(items: &mut Items<'_>, pass: &Pass) -> Result<(Vec<PassSpec>, u64), String> {
    if let Some(refusal) = &pass.refusal {
        return Err(format!(
            "the browser refused it: {}",
            refusal.lines().next().unwrap_or_default()
        ));
    }
    if !pass.unknown.is_empty() {
        return Err(format!("{} cannot be replayed", pass.unknown.join(" and ")));
    }
    let targets = targets::of(items, pass)?;
    let (mut steps, mut elements) = (Vec::new(), 0u64);
    for step in pass.steps.iter().filter(|step| !steps::is_empty(step, targets.is_some())) {
        let (entry, threads) =
            steps::of(items, pass, step, targets.as_ref().map(|&(_, picture)| picture))?;
        steps.push(entry);
        elements = elements.saturating_add(threads);
    }
    if steps.is_empty() {
        return Err("it runs no shader".to_owned());
    }
    items.end_pass(pass);
    let Some((mut list, [width, height])) = targets else { return Ok((steps, elements)) };
    list.passes = Some(steps);
    Ok((vec![list], u64::from(width) * u64::from(height)))
}

/// A typed buffer holds just the range that was bound, and a resource of its variable's name needs
/// no entry.
fn simplify_bindings(step: &mut PassSpec, typed: &[&str]) {
    for inner in step.passes.iter_mut().flatten() {
        simplify_bindings(inner, typed);
    }
    step.bind.retain(|key, part| {
        if typed.contains(&part.name()) {
            *part = BindSpec::Whole(part.name().to_owned());
        }
        !matches!(part, BindSpec::Whole(name) if name == key)
    });
}

impl Replay {
    /// `events` are passes, and the transfers between them.
    pub fn new(
        recording: &Recording,
        shaders: &Shaders,
        events: &[&Event],
    ) -> Result<Self, String> {
        let (mut items, mut passes, mut notes) =
            (Items::new(recording, shaders), Vec::new(), Vec::new());
        let mut elements = 0u64;
        for (at, event) in events.iter().enumerate() {
            match event {
                Event::Pass(pass) => {
                    let (own, count) = entries(&mut items, pass)?;
                    passes.extend(own);
                    elements = elements.saturating_add(count);
                }
                Event::Transfer(Transfer { call, to, from }) => {
                    let mut later = events[at..].iter().filter_map(|event| event.pass());
                    let Some(blob) = later
                        .find_map(|later_pass| later_pass.before(*to))
                        .filter(|_| !passes.is_empty())
                    else {
                        continue;
                    };
                    match from.and_then(|from| items.copy(from, *to, blob)) {
                        Some(copy) => passes.push(copy),
                        None => notes.push(format!("{call} between passes is not replayed: its result in the page is an input")),
                    }
                }
            }
        }

        // Samples take much room, and say little that their mean does not.
        let is_plain = |item: &&crate::item::Item| {
            item.texture.as_ref().is_none_or(|texture| texture.samples == 1)
        };
        let has_plain =
            items.all.iter().filter(is_plain).any(|item| item.is_written && item.last.is_some());
        let mut workload = WorkloadFile::default();
        let mut files = DataFiles::default();
        let mut of_page = IndexMap::new();
        let mut typed = Vec::new();
        let mut is_telling = false;
        for item in &items.all {
            let table =
                tables::table(item, is_plain(&item) || !has_plain, &recording.blobs, &mut files);
            let list =
                if item.texture.is_some() { &mut workload.textures } else { &mut workload.buffers };
            list.insert(item.name.clone(), table.spec);
            of_page.extend(table.of_page.map(|fill| (item.name.clone(), fill)));
            typed.extend(table.is_typed.then_some(&*item.name));
            notes.extend(table.note);
            is_telling |= table.is_telling;
        }
        passes.iter_mut().for_each(|step| simplify_bindings(step, &typed));
        let draws = passes.iter().filter_map(|pass| Some(pass.passes.as_ref()?.len())).sum();
        let dispatches = passes.iter().filter(|pass| pass.shader.is_some()).count();
        if !of_page.is_empty() {
            let mut specs = workload.buffers.values().chain(workload.textures.values());
            workload.expect_inputs =
                specs.any(|spec| spec.expect.is_some()).then(|| PAGE.to_owned());
            workload.inputs.insert(PAGE.to_owned(), of_page);
        }
        workload.sizes = Some(vec![1.into()]);
        workload.section = Section::Application;
        workload.elements = Some(Amount::Number(elements.clamp(1, 1 << 48) as f64));
        workload.samplers = items.samplers;
        workload.passes = passes;
        notes.sort();
        notes.dedup();
        Ok(Self { workload, files, notes, dispatches, draws, is_telling })
    }
}
