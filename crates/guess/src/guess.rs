//! A workload from reading a shader, which lacks only its sizes.

use std::collections::BTreeMap;

use shader_bench_builds::document::choices;
use shader_bench_shader::{Entry, Program, ShaderError, ShaderFile, Stage};

use crate::contents::Set;
use crate::draws::Drawing;
use crate::names::{key, quoted};
use crate::passes::{Kept, Way};
use crate::reading::Reading;
use crate::shape::{Family, Shape};
use crate::sizes::Sizes;
use crate::tables::{Amendments, Tables};
use crate::{draws, items, passes};

/// A workload that lacks only its sizes. All of its lengths follow from `n`.
#[derive(Clone)]
pub(crate) struct Guess<'a> {
    shader: &'a ShaderFile,
    name: &'a str,
    entry: Option<&'a str>,
    amendments: Amendments,
    shape: Shape,
    body: String,
}

impl Guess<'_> {
    /// An `n` that suits the code, of about `scale` times the usual small one.
    pub fn size(&self, scale: f64) -> u64 {
        self.shape.scaled(scale)
    }

    /// The same with one buffer `factor` times as long.
    pub fn lengthened(&self, buffer: &str, factor: u64) -> Result<Self, ShaderError> {
        let mut amendments = self.amendments.clone();
        *amendments.factors.entry(buffer.to_owned()).or_insert(1) *= factor;
        for_entry(self.shader, self.name, self.entry, amendments)
    }

    /// The same with no 0 among the integers that steer it.
    pub fn without_zeros(&self) -> Result<Self, ShaderError> {
        let amendments = Amendments { avoids_zero: true, ..self.amendments.clone() };
        for_entry(self.shader, self.name, self.entry, amendments)
    }

    /// The workload's file, with one size for a GPU and one for a software renderer.
    pub fn text(&self, size: u64, small_size: u64) -> String {
        let reason = match self.shape.family {
            Family::Odd => "odd, so that it ends within a workgroup",
            Family::Multiples(_) => "whole workgroups and tiles, as the code needs",
            Family::PowersOfTwo => "a power of two, as the code needs",
        };
        let small = match small_size < size {
            true => format!(
                "small_size = {small_size} # n on a software renderer, and for the further inputs\n"
            ),
            false => String::new(),
        };
        format!(
            "# Guessed from the shader's code: check each line, above all the uniforms.\n\
             # Without `expect` or `reference`, the candidate is checked against the baseline.\n\n\
             # One case for each size, called n. This one is {reason}.\n\
             sizes = [{size}]\n{small}\
             # reference = \"python3 reference.py\"\n{}",
            self.body
        )
    }
}

pub(crate) fn for_entry<'a>(
    shader: &'a ShaderFile,
    name: &'a str,
    only: Option<&'a str>,
    amendments: Amendments,
) -> Result<Guess<'a>, ShaderError> {
    let required = shader.required_overrides()?;
    // They are often the sides of the workgroup, which must then stay small together.
    let guesses: &[f64] = match required.len() {
        1 => &[64.0],
        2 => &[16.0, 8.0],
        _ => &[8.0, 4.0, 2.0],
    };
    let overrides: BTreeMap<_, _> =
        required.into_iter().zip(guesses.iter().copied().cycle()).collect();
    let mut points = shader.entry_points()?;
    if let Some(only) = only {
        let Some(&(stage, _)) = points.iter().find(|it| it.1 == only) else {
            let valid = choices(only, points.iter().map(|it| &*it.1));
            let error = ShaderError::new(format!("it has no entry point `{only}`\n  {valid}"));
            return Err(ShaderError { label: shader.label.clone(), ..error });
        };
        points.retain(|it| it.1 == only || (stage, it.0) == (Stage::Fragment, Stage::Vertex));
    }
    let named = |stage| points.iter().filter(move |it| it.0 == stage).map(|it| Some(&*it.1));
    let reflect = |stage, name| shader.reflect(Entry { stage, name, overrides: &overrides });
    let mut programs = Vec::new();
    for stage in [Stage::Compute, Stage::Fragment] {
        for name in named(stage) {
            programs.push(reflect(stage, name)?);
        }
    }
    let vertices = named(Stage::Vertex).map(|name| reflect(Stage::Vertex, name));
    let vertices = vertices.collect::<Result<Vec<_>, _>>()?;
    if programs.is_empty() && vertices.is_empty() {
        programs.push(reflect(Stage::Compute, None)?);
    }
    let entries: Vec<_> = programs.iter().map(|it| it.artifact.entry.clone()).collect();

    let all: Vec<_> = programs.iter().chain(&vertices).collect();
    let flows: Vec<_> = all.iter().map(|program| program.flow()).collect();
    let (mut items, uses) = items::gather(&all, programs.len() <= 1 && vertices.len() <= 1);
    items::find_settings(&mut items, &flows, &uses);
    let readings = (0..all.len()).map(|at| Reading::new(all[at], &flows[at], &uses[at], &items));
    let readings: Vec<_> = readings.collect();
    let limits: Vec<_> = readings.iter().map(Reading::limits).collect();
    let taken = all.iter().flat_map(|program| program.overridable()).collect();
    let tables = Tables::new(Sizes::new(&items, &readings, &limits, taken), &all, &amendments);
    let kept = passes::kept(&items, &uses, &entries);

    let mut text = preamble(&tables.sizes, &overrides);
    let mut order: Vec<_> = (0..items.len()).collect();
    order.sort_by_key(|&item| items[item].place);
    text.extend(order.into_iter().map(|item| tables.item(item, None)));
    text.extend(kept.iter().map(|kept| tables.item(kept.item, Some(kept))));
    let supplier = |program: &Program| {
        let at = draws::supplier(program, &vertices).filter(|_| program.stage == Stage::Fragment);
        at.map(|at| programs.len() + at)
    };
    let mut steps: Vec<_> = programs.iter().map(supplier).enumerate().collect();
    let alone = (programs.len()..all.len()).filter(|&at| steps.iter().all(|it| it.1 != Some(at)));
    steps.extend(alone.map(|at| (at, Some(at))).collect::<Vec<_>>());
    let draws = steps.iter().filter(|it| all[it.0].stage != Stage::Compute).count();
    let writer = Writer {
        tables: &tables,
        shader: name,
        has_several_draws: draws > 1,
        names_entry: only.is_some(),
        kept: &kept,
    };
    let is_asked = |at: usize| only.is_none_or(|only| all[at].artifact.entry == only);
    steps.retain(|step| is_asked(step.0));
    text.extend(steps.into_iter().map(|(entry, vertex)| writer.passes(entry, vertex)));
    let (shape, body) = (tables.sizes.shape, text + &tables.inputs());
    Ok(Guess { shader, name, entry: only, amendments, shape, body })
}

fn preamble(sizes: &Sizes<'_>, overrides: &BTreeMap<String, f64>) -> String {
    let mut text = String::new();
    if !sizes.params.is_empty() {
        text += "\n[params]\n";
        text.extend(
            sizes.params.iter().map(|(name, value)| format!("{name} = {}\n", value.toml())),
        );
    }
    if !overrides.is_empty() {
        text += "\n[overrides]\n";
        text.extend(
            overrides
                .iter()
                .map(|(name, value)| format!("{} = {value} # it has no default\n", key(name))),
        );
    }
    text
}

struct Writer<'a> {
    tables: &'a Tables<'a>,
    shader: &'a str,
    has_several_draws: bool,
    names_entry: bool,
    kept: &'a [Kept],
}

impl Writer<'_> {
    /// An entry point's pass, with its target and with what keeps its results. A vertex shader that
    /// no fragment shader follows is its own `vertex`.
    fn passes(&self, entry: usize, vertex: Option<usize>) -> String {
        let (sizes, programs) = (&self.tables.sizes, self.tables.programs);
        let program = programs[entry];
        let (reading, shader) = (&sizes.readings[entry], quoted(self.shader));
        let (mut text, mut pass) = (String::new(), String::from("\n[[passes]]\n"));
        let has_siblings = programs.iter().filter(|it| it.stage == program.stage).count() > 1;
        let mut immediates = reading.uses.get(&None);
        if program.stage == Stage::Compute {
            pass += &format!("shader = {shader} # its file in each build, less the extension\n");
            pass += &passes::dispatch(&sizes.launches[entry], reading.size);
        } else {
            let own = program.artifact.entry.replace(|c: char| !c.is_alphanumeric(), "_");
            let drawing = Drawing {
                sizes,
                shader: self.shader,
                vertex: vertex.map(|at| (programs[at], &sizes.readings[at])),
                fragment: Some(program).filter(|it| it.stage == Stage::Fragment),
                suffix: if self.has_several_draws { format!("_{own}") } else { String::new() },
            };
            let (tables, lines) = drawing.written();
            (text, pass) = (tables, pass + &lines);
            immediates = immediates.or(drawing.vertex.and_then(|it| it.1.uses.get(&None)));
        }
        if (has_siblings || self.names_entry) && program.stage != Stage::Vertex {
            pass += &format!("entry = {}\n", quoted(&program.artifact.entry));
        }
        if let Some(&(item, _)) = immediates {
            pass += &format!("immediates = {}\n", self.tables.contents[item][&Set::Timed]);
        }
        let kept = |way| self.kept.iter().filter(move |it| it.entry == entry && it.way == way);
        let bound = |kept: Vec<&Kept>| {
            let pair =
                |it: &&Kept| format!("{} = {}", key(&sizes.items[it.item].name), quoted(&it.name));
            match kept.iter().map(pair).collect::<Vec<_>>().join(", ") {
                pairs if pairs.is_empty() => pass.clone(),
                pairs => format!("{pass}bind = {{ {pairs} }} # a later pass would overwrite it\n"),
            }
        };
        if kept(Way::Repeated).count() > 0 {
            text += &bound(kept(Way::Repeated).chain(kept(Way::Apart)).collect());
        }
        text += &bound(kept(Way::Apart).collect());
        text.extend(kept(Way::Copied).map(|it| {
            let (from, to) = (quoted(&sizes.items[it.item].name), quoted(&it.name));
            format!("\n[[passes]] # keeps this result for the check; delete it to time the kernels alone\ncopy = {{ from = {from}, to = {to} }}\n")
        }));
        text
    }
}
