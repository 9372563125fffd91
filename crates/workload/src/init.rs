//! Writes a first workload file from a shader's reflection.

use std::collections::BTreeMap;
use std::fmt::Write;

use shader_bench_shader::{
    Access, Entry, Program, ShaderError, ShaderFile, Slot, Stage, Texel, Type, Variable,
};

use crate::layout::{Field, Layout, variable_names};

/// Small, since a kernel may be quadratic.
const THREADS: u64 = 4096;

/// Words that make an integer uniform an extent, and so `n`.
const EXTENTS: [&str; 18] = [
    "n", "m", "k", "w", "h", "count", "size", "len", "length", "num", "total", "width", "height",
    "rows", "cols", "dim", "dims", "stride",
];

/// The text of a workload that runs every entry point of `shader`, which builds hold as `name`.
pub fn starter(shader: &ShaderFile, name: &str) -> Result<String, ShaderError> {
    let required = shader.required_overrides()?;
    // They are often the sides of the workgroup, which must then stay small together.
    let guess = [64.0, 64.0, 8.0].get(required.len()).copied().unwrap_or(4.0);
    let overrides: BTreeMap<_, _> = required.into_iter().map(|name| (name, guess)).collect();
    let points = shader.entry_points()?;
    let stage = if points.iter().any(|(stage, _)| *stage == Stage::Fragment) {
        Stage::Fragment
    } else {
        Stage::Compute
    };
    let mut names: Vec<_> =
        points.iter().filter(|point| point.0 == stage).map(|point| Some(&*point.1)).collect();
    if names.len() <= 1 {
        names = vec![None];
    }
    let reflect = |stage, name| shader.reflect(Entry { stage, name, overrides: &overrides });
    let programs = names.iter().map(|&name| reflect(stage, name)).collect::<Result<Vec<_>, _>>()?;
    let vertex = points.iter().find(|point| point.0 == Stage::Vertex && stage == Stage::Fragment);
    let vertex = vertex.map(|(_, name)| reflect(Stage::Vertex, Some(name))).transpose()?;

    let variables = merged_variables(programs.iter().chain(&vertex), programs.len() == 1);
    let sizes: Vec<_> =
        programs.iter().map(|it| it.artifact.code.workgroup_size.unwrap_or([1, 2, 1])).collect();
    let has_texture = variables
        .iter()
        .any(|it| matches!(it.slot, Slot::Texture(_) | Slot::StorageTexture { .. }));
    let dimensions =
        |size: &[u32; 3]| size.iter().rposition(|&side| side > 1).map_or(1, |axis| axis + 1);
    let dimensions =
        sizes.iter().map(dimensions).max().unwrap_or(1).max(1 + usize::from(has_texture));
    let side = (THREADS as f64).powf(1.0 / dimensions as f64).round() as u64;
    let fits = |n: &u64| sizes.iter().flatten().all(|&size| n.is_multiple_of(size.into()));
    let n = (side..side * 64).find(fits).unwrap_or(side);
    let writer = Writer {
        elements: vec!["n"; dimensions].join(" * "),
        has_atomics: programs.iter().any(|it| it.artifact.code.atomics > 0),
    };

    let mut text = format!(
        "# Guessed from the shader's interface: check each line, above all the uniforms.\n\
         # Without `expect` or `reference`, the candidate is checked against the baseline.\n\n\
         # One case for each size, called n. This one is small and a multiple of the workgroup;\n\
         # a GPU needs about a million threads before the kernel, not its launch, is what is timed.\n\
         sizes = [{n}]\n\
         # reference = \"python3 reference.py\"\n"
    );
    if !overrides.is_empty() {
        text += "\n[overrides]\n";
        text.extend(
            overrides
                .iter()
                .map(|(name, value)| format!("{} = {value} # it has no default\n", key(name))),
        );
    }
    text.extend(variables.iter().map(|variable| writer.variable(variable)));
    if stage == Stage::Fragment {
        text +=
            "\n[textures.target]\nsize = [\"n\", \"n\"]\nformat = \"rgba8unorm\"\noutput = true\n";
    }
    for (program, entry) in programs.iter().zip(names) {
        text += &writer.pass(program, name, entry, vertex.as_ref(), dimensions);
    }
    Ok(text)
}

/// The variables that any entry point uses, with all that is done to them. Within one step,
/// those at one binding `are_views` of one buffer.
fn merged_variables<'a>(
    programs: impl Iterator<Item = &'a Program>,
    are_views: bool,
) -> Vec<Variable> {
    let mut merged = Vec::<Variable>::new();
    let storage_place =
        |it: &Variable| matches!(it.slot, Slot::Storage { .. }).then_some((it.group, it.binding));
    let is_same = |a: &Variable, b: &Variable| {
        item_name(a) == item_name(b)
            || (are_views && storage_place(a).is_some() && storage_place(a) == storage_place(b))
    };
    for variable in programs.flat_map(|program| &program.variables).filter(|variable| variable.used)
    {
        match merged.iter_mut().find(|known| is_same(known, variable)) {
            Some(known) if known.access == Access::Read && variable.access != Access::Read => {
                known.access = Access::ReadWrite
            }
            Some(_) => {}
            None => merged.push(variable.clone()),
        }
    }
    merged.sort_by_key(|variable| (variable.group, variable.binding));
    merged
}

fn item_name(variable: &Variable) -> String {
    let name = variable_names(variable)
        .into_iter()
        .find(|name| name.chars().all(|c| c.is_alphanumeric() || c == '_'));
    name.map_or_else(|| format!("binding_{}_{}", variable.group, variable.binding), str::to_owned)
}

fn key(name: &str) -> String {
    let is_bare = name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
    if is_bare { name.to_owned() } else { quoted(name) }
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

struct Writer {
    /// How many elements an array gets.
    elements: String,
    has_atomics: bool,
}

impl Writer {
    fn variable(&self, variable: &Variable) -> String {
        let output = "output = true\n";
        let (table, body) = match &variable.slot {
            Slot::Sampler => ("samplers", "filter = \"linear\"\nwrap = \"clamp\"\n".to_owned()),
            Slot::Texture(texel) => {
                let format = match texel {
                    Texel::Float => "rgba8unorm",
                    Texel::Uint => "rgba8uint",
                    Texel::Sint => "rgba8sint",
                };
                (
                    "textures",
                    format!(
                        "size = [\"n\", \"n\"]\nformat = \"{format}\"\nfill = \"bits\" # or {{ file = \"image.png\" }}\n"
                    ),
                )
            }
            Slot::StorageTexture { format, access } => {
                let bounds = if format.ends_with("int") { "0, 100" } else { "0.0, 1.0" };
                let fill = if *access == Access::Write {
                    String::new()
                } else {
                    format!("fill = {{ random = [{bounds}] }}\n")
                };
                (
                    "textures",
                    format!(
                        "size = [\"n\", \"n\"]\n{fill}{}",
                        if *access == Access::Read { "" } else { output }
                    ),
                )
            }
            Slot::Uniform(ty) => {
                ("buffers", format!("value = {}\n", self.contents(ty, |field| self.setting(field))))
            }
            Slot::Storage { ty, .. } => {
                let length = if Layout::of(ty).1 {
                    format!("length = \"{}\"\n", self.elements)
                } else {
                    String::new()
                };
                let fill = format!(
                    "fill = {}\n",
                    self.contents(ty, |field| self.fill(field, variable.access))
                );
                (
                    "buffers",
                    match variable.access {
                        Access::Read => length + &fill,
                        Access::Write => length + output,
                        Access::ReadWrite => format!(
                            "{length}{fill}output = true # updated in place, and restored before each call\n"
                        ),
                    },
                )
            }
        };
        let name = item_name(variable);
        let binding = match variable.group {
            0 => variable.binding.to_string(),
            group => format!("[{group}, {}]", variable.binding),
        };
        format!("\n[{table}.{}]\nbinding = {binding}\n{body}", key(&name))
    }

    /// One value for a plain type, and a table for a struct.
    fn contents(&self, ty: &Type, value: impl Fn(&Field) -> String) -> String {
        match &Layout::of(ty).0.fields[..] {
            [only] if only.name.is_empty() || only.nameless => value(only),
            fields => {
                let member = |(position, field): (usize, &Field)| {
                    let name =
                        if field.nameless { format!("f{position}") } else { key(&field.name) };
                    format!("{name} = {}", value(field))
                };
                format!(
                    "{{ {} }}",
                    fields.iter().enumerate().map(member).collect::<Vec<_>>().join(", ")
                )
            }
        }
    }

    fn setting(&self, field: &Field) -> String {
        let mut words = String::new();
        for (letter, before) in field.name.chars().zip(" ".chars().chain(field.name.chars())) {
            words.extend((letter.is_uppercase() && before.is_lowercase()).then_some('_'));
            words.extend(letter.to_lowercase());
        }
        let has = |wanted: &[&str]| words.split(['_', '.']).any(|word| wanted.contains(&word));
        match field.number.is_integer() {
            _ if has(&["offset", "pad", "padding", "start"]) => "0",
            true if field.nameless || field.name.is_empty() || has(&EXTENTS) => "\"n\"",
            true => "1",
            false if has(&["width", "height", "resolution"]) => "\"n\"",
            false => "0.5",
        }
        .to_owned()
    }

    fn fill(&self, field: &Field, access: Access) -> String {
        match field.number.is_integer() {
            true if self.has_atomics && access == Access::ReadWrite => "0".to_owned(),
            _ if !field.in_rows && field.width() <= 4 => self.setting(field),
            // Any of these is a safe index.
            true => "{ random = [0, \"n\"] }".to_owned(),
            false => "{ random = [-1.0, 1.0] }".to_owned(),
        }
    }

    fn pass(
        &self,
        program: &Program,
        shader: &str,
        entry: Option<&str>,
        vertex: Option<&Program>,
        dimensions: usize,
    ) -> String {
        let mut text = String::from("\n[[passes]]\n");
        let mut line = |key: &str, value: String| {
            writeln!(text, "{key} = {value}").expect("a string takes any write")
        };
        if program.stage == Stage::Compute {
            line("shader", format!("{} # NAME.wgsl or NAME.spv in each build", quoted(shader)));
            line(
                "threads",
                format!(
                    "[{}] # divided by each build's own workgroup size",
                    vec!["\"n\""; dimensions].join(", ")
                ),
            );
        } else {
            line("fragment", quoted(shader));
            line("target", quoted("target"));
        }
        if let Some(vertex) = vertex {
            line("vertex", quoted(shader));
            line("vertex_entry", quoted(&vertex.artifact.entry));
            line("vertices", "3".to_owned());
        }
        if let Some(entry) = entry {
            line("entry", quoted(entry));
        }
        if let Some(ty) =
            program.immediates.as_ref().or(vertex.and_then(|it| it.immediates.as_ref()))
        {
            line("immediates", self.contents(ty, |field| self.setting(field)));
        }
        text
    }
}
