//! The draws of a guessed workload: which stages go together, their targets and their vertices.

use shader_bench_shader::{Access, Location, Program, Slot, Texel};

use crate::contents::scattered;
use crate::names::{DIRECTIONS, fresh, key, quoted, says};
use crate::reading::Reading;
use crate::sizes::Sizes;
use shader_bench_workload::Format;

/// Random triangles that leave a good part of the picture both covered and bare.
const VERTICES: u32 = 48;
/// What the outputs of a vertex shader alone are shown in.
const MOST_SHOWING: u32 = 4;
/// A vertex that moves by a rounding error can put a pixel on the other side of an edge.
const AT_EDGES: &str = "outliers = 0.002";

/// The vertex shader that supplies a fragment shader: of several, the one most like it in name.
pub(crate) fn supplier(fragment: &Program, vertices: &[Program]) -> Option<usize> {
    // One that reads no input puts all corners in one place, and so draws nothing.
    let supplies = |vertex: &Program| {
        vertex.reads_inputs
            && fragment.inputs.iter().filter(|it| it.used).all(|input| {
                let mut outputs =
                    vertex.outputs.iter().filter(|it| it.used && it.location == input.location);
                outputs.any(|it| it.texel() == input.texel() && it.components >= input.components)
            })
    };
    let distance =
        |&at: &usize| strsim::levenshtein(&vertices[at].artifact.entry, &fragment.artifact.entry);
    (0..vertices.len()).filter(|&at| supplies(&vertices[at])).min_by_key(distance)
}

pub(crate) struct Drawing<'a> {
    pub sizes: &'a Sizes<'a>,
    pub shader: &'a str,
    pub vertex: Option<(&'a Program, &'a Reading<'a>)>,
    pub fragment: Option<&'a Program>,
    /// Tells its tables from those of the file's other draws. It may be empty.
    pub suffix: String,
}

impl Drawing<'_> {
    fn name(&self, noun: &str) -> String {
        fresh(&format!("{noun}{}", self.suffix), |name| {
            self.sizes.items.iter().any(|it| it.name == name)
        })
    }

    /// Whether its corners come from data, and so lie anywhere.
    fn is_mesh(&self) -> bool {
        self.vertex
            .is_some_and(|(vertex, reading)| !vertex.inputs.is_empty() || !reading.uses.is_empty())
    }

    /// For each target, its location and a format that neither clamps nor rounds what it gets.
    fn colours(&self) -> Vec<(u32, String)> {
        let Some(fragment) = self.fragment else {
            let outputs = self.vertex.iter().flat_map(|it| &it.0.outputs).filter(|it| it.used);
            let count = outputs.map(|it| it.location + 1).max().unwrap_or(0).min(MOST_SHOWING);
            return (0..count).map(|location| (location, "rgba16float".to_owned())).collect();
        };
        // Neither filtering nor interpolation is more exact than 16 bits.
        let bits = if self.sizes.has_sampler() || self.is_mesh() || self.is_dual_source() {
            16
        } else {
            32
        };
        let outputs = fragment.outputs.iter().filter(|it| it.used && !it.is_second_source);
        outputs.map(|it| (it.location, Format::name_for(fragment, it, bits))).collect()
    }

    fn is_dual_source(&self) -> bool {
        self.fragment.iter().flat_map(|it| &it.outputs).any(|it| it.is_second_source)
    }

    /// Whether all pixels are alike, and their only results go to storage.
    fn only_stores(&self) -> bool {
        self.vertex.is_none()
            && self.fragment.is_some_and(|it| !it.reads_inputs && !it.writes_depth)
            && self.colours().is_empty()
            && self.sizes.items.iter().any(|it| it.access != Access::Read)
    }

    fn target(&self, name: &str, format: &str, bound: &str) -> String {
        let [width, height, _] = self.sizes.sides(None).map(|side| side.toml());
        let mut text = format!(
            "\n[textures.{}]\nsize = [{width}, {height}]\nformat = \"{format}\"\n",
            key(name)
        );
        if self.only_stores() {
            return text
                + "check = false # a draw needs a target, and the shader gives it nothing\n";
        }
        text += "output = true\n";
        if self.is_mesh() {
            text += &format!(
                "tolerance = {{ {bound}{AT_EDGES} }} # for pixels at the edges of triangles\n"
            );
        } else if self.vertex.is_none() && self.fragment.is_some_and(|it| !it.reads_inputs) {
            text += "sparse = true # the shader reads no input, so all pixels are alike\n";
        }
        text
    }

    /// The tables that the draw needs, and the lines of its pass.
    pub fn written(&self) -> (String, String) {
        let (mut tables, mut pass, shader) = (String::new(), String::new(), quoted(self.shader));
        let mut targets = Vec::new();
        for (position, (location, format)) in (0..).zip(self.colours()) {
            let name = self.name(&if location == 0 {
                "target".to_owned()
            } else {
                format!("target_{location}")
            });
            tables += &self.target(&name, &format, "");
            targets.push(match position == location {
                true => quoted(&name),
                false => format!("{{ name = {}, location = {location} }}", quoted(&name)),
            });
        }
        pass.extend(self.fragment.map(|_| format!("fragment = {shader}\n")));
        match &targets[..] {
            [] => {}
            [only] => pass += &format!("target = {only}\n"),
            _ => pass += &format!("target = [{}]\n", targets.join(", ")),
        }
        if self.is_dual_source() {
            pass += "blend = { color = [\"src1\", \"zero\"] } # so that both sources show\n";
        }
        if self.is_mesh() || targets.is_empty() || self.fragment.is_some_and(|it| it.writes_depth) {
            let name = self.name("depth");
            tables += &self.target(&name, "depth32float", "abs = 1e-4, ");
            pass += &format!("depth = {}\ndepth_compare = \"less-equal\"\n", quoted(&name));
        }
        if let Some((vertex, reading)) = self.vertex {
            pass +=
                &format!("vertex = {shader}\nvertex_entry = {}\n", quoted(&vertex.artifact.entry));
            if vertex.inputs.is_empty() {
                pass += &self.corners(reading);
            } else {
                let name = self.name("vertices");
                tables += &vertex_buffer(&name, &vertex.inputs);
                pass += &format!("vertex_buffers = [{}]\n", quoted(&name));
            }
            pass.extend(reading.flow.reads_instance.then_some("instances = 3\n"));
        }
        (tables, pass)
    }

    /// Corners are often listed in the shader: three for a triangle, and six or four for a quad.
    fn corners(&self, reading: &Reading<'_>) -> String {
        let lengths = || reading.flow.fixed_indexes.iter().map(|it| it.1);
        let is_array = |&(item, _): &(usize, _)| {
            matches!(self.sizes.items[item].slot, Slot::Storage { .. })
                && self.sizes.items[item].is_open
        };
        match lengths().filter(|it| it.is_multiple_of(3) && *it <= 36).max() {
            Some(count) => format!("vertices = {count}\n"),
            None if lengths().any(|it| it == 4) => {
                "vertices = 4\ntopology = \"triangle-strip\"\n".to_owned()
            }
            None if reading.uses.values().any(is_array) => format!("vertices = {VERTICES}\n"),
            None => "vertices = 3\n".to_owned(),
        }
    }
}

fn vertex_buffer(name: &str, inputs: &[Location]) -> String {
    let floats = || inputs.iter().filter(|it| it.texel() == Texel::Float && it.components > 1);
    let is_named =
        |it: &&Location| it.name.as_deref().is_some_and(|it| says(it, &["pos", "position"]));
    let position = floats().find(is_named).or(floats().min_by_key(|it| it.location));
    let (mut names, mut attributes, mut fills) =
        (Vec::<String>::new(), String::new(), String::new());
    for input in inputs {
        let (location, count) = (input.location, input.components);
        let own = input.name.clone().filter(|it| key(it) == *it && !it.is_empty());
        let own = fresh(&own.unwrap_or(format!("at_{location}")), |it| {
            names.iter().any(|name| name == it)
        });
        let number = match input.texel() {
            Texel::Uint => "uint32",
            Texel::Sint => "sint32",
            Texel::Float | Texel::Depth => "float32",
        };
        let format = if count > 1 { format!("{number}x{count}") } else { number.to_owned() };
        let fill = match position == Some(input) {
            _ if input.texel() != Texel::Float => "{ random = [0, 4] }".to_owned(),
            true if count == 4 => {
                format!("\"i % 4 == 3 ? 1 : {} % 2 - 1\"", scattered(location as usize))
            }
            is_position if is_position || says(&own, DIRECTIONS) => {
                "{ random = [-1.0, 1.0] }".to_owned()
            }
            _ => "{ random = [0.05, 1.0] }".to_owned(),
        };
        attributes +=
            &format!("attributes.{own} = {{ location = {location}, format = \"{format}\" }}\n");
        fills += &format!("fill.{own} = {fill}\n");
        names.push(own);
    }
    format!("\n[buffers.{}]\nlength = {VERTICES}\n{attributes}{fills}", key(name))
}
