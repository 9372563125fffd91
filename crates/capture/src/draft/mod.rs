//! Some passes of a recording, as one workload.

mod items;
mod steps;
mod targets;

use serde_json::{Map, Value, json};

use self::items::Items;
use crate::data::DataFiles;
use crate::recording::{Event, Pass, Recording, Transfer};
use crate::shaders::Shaders;
use crate::{tables, text};

/// The set of inputs that the page had, where the timed one differs.
const PAGE: &str = "page";

pub(crate) struct Draft {
    pub text: String,
    pub files: DataFiles,
    pub notes: Vec<String>,
    pub dispatches: usize,
    pub draws: usize,
    /// Whether an idle shader would fail its check.
    pub is_telling: bool,
}

/// The entries of `[[passes]]` for one pass of the page, and the threads or pixels that it has.
fn entries(items: &mut Items<'_>, pass: &Pass) -> Result<(Vec<Value>, u64), String> {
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
        let (entry, threads) = steps::of(items, pass, step, targets.as_ref().map(|it| it.1))?;
        steps.push(entry);
        elements = elements.saturating_add(threads);
    }
    if steps.is_empty() {
        return Err("it runs no shader".to_owned());
    }
    items.end_pass(pass);
    let Some((mut list, [width, height])) = targets else { return Ok((steps, elements)) };
    list["passes"] = steps.into();
    Ok((vec![list], u64::from(width) * u64::from(height)))
}

/// A typed buffer holds just the range that was bound, and a resource of its variable's name needs
/// no entry.
fn simplify_bindings(step: &mut Value, typed: &[&str]) {
    for inner in step.get_mut("passes").and_then(Value::as_array_mut).into_iter().flatten() {
        simplify_bindings(inner, typed);
    }
    if let Some(Value::Object(bind)) = step.get_mut("bind") {
        bind.retain(|key, part| {
            if let Some(name) = part["name"].as_str().filter(|name| typed.contains(name)) {
                *part = name.into();
            }
            part != key
        });
    }
}

impl Draft {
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
                    let mut later = events[at..].iter().filter_map(|it| it.pass());
                    let Some(blob) =
                        later.find_map(|it| it.before(*to)).filter(|_| !passes.is_empty())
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
        let is_plain =
            |it: &&crate::item::Item| it.texture.as_ref().is_none_or(|it| it.samples == 1);
        let has_plain =
            items.all.iter().filter(is_plain).any(|it| it.is_written && it.last.is_some());
        let (mut files, mut of_page, mut typed) = (DataFiles::default(), Map::new(), Vec::new());
        let (mut buffers, mut textures, mut is_telling) = (Map::new(), Map::new(), false);
        for item in &items.all {
            let table =
                tables::table(item, is_plain(&item) || !has_plain, &recording.blobs, &mut files);
            let list = if item.texture.is_some() { &mut textures } else { &mut buffers };
            list.insert(item.name.clone(), table.keys);
            of_page.extend(table.of_page.map(|fill| (item.name.clone(), fill)));
            typed.extend(table.is_typed.then_some(&*item.name));
            notes.extend(table.note);
            is_telling |= table.is_telling;
        }
        passes.iter_mut().for_each(|step| simplify_bindings(step, &typed));
        let draws = passes.iter().filter_map(|it| Some(it["passes"].as_array()?.len())).sum();
        let dispatches = passes.iter().filter(|it| it["shader"].is_string()).count();
        let is_expected =
            buffers.values().chain(textures.values()).any(|it| it["expect"].is_string());
        let workload = json!({
            "sizes": [1],
            "section": "application",
            "elements": elements.clamp(1, 1 << 48),
            "expect_inputs": (is_expected && !of_page.is_empty()).then_some(PAGE),
            "buffers": buffers,
            "textures": textures,
            "samplers": items.samplers,
            "inputs": (!of_page.is_empty()).then(|| json!({ PAGE: of_page })),
            "passes": passes,
        });
        notes.sort();
        notes.dedup();
        Ok(Self { text: text::table("", &workload), files, notes, dispatches, draws, is_telling })
    }
}
