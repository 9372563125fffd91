//! The draws of a guessed workload: which stages go together, their targets and their vertices.

use shader_bench_shader::{Access, Location, Program, Slot, Texel};

use crate::names::{DIRECTIONS, fresh, is_plain, says};
use crate::reading::Reading;
use crate::sizes::Sizes;
use crate::values::{random, scattered};
use shader_bench_workload::format::{
    AttributeSpec, BlendSpec, BlendsSpec, DataSpec, PassSpec, TargetSpec, TargetTable, TargetsSpec,
    ToleranceSpec, VertexBufferSpec,
};
use shader_bench_workload::{
    Blend, BlendFactor, BlendOperation, Compare, Draft, Format, Heading, Topology,
};

/// Random triangles that leave a good part of the picture both covered and bare.
const VERTICES: u32 = 48;
/// What the outputs of a vertex shader alone are shown in.
const MOST_SHOWING: u32 = 4;
/// A vertex that moves by a rounding error can put a pixel on the other side of an edge.
pub(crate) const OUTLIERS_AT_EDGES: f64 = 0.002;
const DEPTH_ABS: f64 = 1e-4;
/// Shows both sources of a shader that has two.
const DUAL_SOURCE_BLEND: Blend = Blend {
    color: [BlendFactor::Src1, BlendFactor::Zero],
    alpha: None,
    operation: BlendOperation::Add,
    alpha_operation: None,
};

/// The vertex shader that supplies a fragment shader: of several, the one most like it in name.
pub(crate) fn supplier(fragment: &Program, vertices: &[Program]) -> Option<usize> {
    // One that reads no input puts all corners in one place, and so draws nothing.
    let supplies = |vertex: &Program| {
        vertex.reads_inputs
            && fragment.inputs.iter().filter(|input| input.used).all(|input| {
                let mut outputs = vertex
                    .outputs
                    .iter()
                    .filter(|output| output.used && output.location == input.location);
                outputs.any(|output| {
                    output.texel() == input.texel() && output.components >= input.components
                })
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
            self.sizes.items.iter().any(|item| item.name == name)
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
            let outputs = self
                .vertex
                .iter()
                .flat_map(|vertex| &vertex.0.outputs)
                .filter(|output| output.used);
            let count =
                outputs.map(|output| output.location + 1).max().unwrap_or(0).min(MOST_SHOWING);
            return (0..count).map(|location| (location, "rgba16float".to_owned())).collect();
        };
        // Neither filtering nor interpolation is more exact than 16 bits.
        let bits = if self.sizes.has_sampler() || self.is_mesh() || self.is_dual_source() {
            16
        } else {
            32
        };
        let outputs =
            fragment.outputs.iter().filter(|output| output.used && !output.is_second_source);
        outputs.map(|output| (output.location, Format::name_for(fragment, output, bits))).collect()
    }

    fn is_dual_source(&self) -> bool {
        self.fragment
            .iter()
            .flat_map(|fragment| &fragment.outputs)
            .any(|output| output.is_second_source)
    }

    /// Whether all pixels are alike, and their only results go to storage.
    fn only_stores(&self) -> bool {
        self.vertex.is_none()
            && self
                .fragment
                .is_some_and(|fragment| !fragment.reads_inputs && !fragment.writes_depth)
            && self.colours().is_empty()
            && self.sizes.items.iter().any(|item| item.access != Access::Read)
    }

    /// Adds a target, and gives its name. `abs` is the absolute tolerance that a mesh needs there.
    fn add_target(
        &self,
        draft: &mut Draft,
        noun: &str,
        format: String,
        abs: Option<f64>,
    ) -> String {
        let name = self.name(noun);
        let heading = Heading::Resource(name.clone());
        let [width, height, _] = self.sizes.sides(None).map(|side| side.amount());
        let mut spec = DataSpec {
            size: Some(vec![width, height]),
            format: Some(format),
            output: !self.only_stores(),
            ..DataSpec::default()
        };
        if self.only_stores() {
            spec.check = Some(false);
            draft.comment(
                &heading,
                "check",
                "a draw needs a target, and the shader gives it nothing",
            );
        } else if self.is_mesh() {
            let outliers = Some(OUTLIERS_AT_EDGES);
            spec.tolerance = Some(ToleranceSpec { abs, outliers, ..ToleranceSpec::default() });
            draft.comment(&heading, "tolerance", "for pixels at the edges of triangles");
        } else if self.vertex.is_none() && self.fragment.is_some_and(|own| !own.reads_inputs) {
            spec.sparse = true;
            draft.comment(&heading, "sparse", "the shader reads no input, so all pixels are alike");
        }
        draft.file.textures.insert(name.clone(), spec);
        name
    }

    /// Adds the tables that the draw needs, and gives its pass.
    pub fn pass(&self, draft: &mut Draft) -> PassSpec {
        let mut targets = Vec::new();
        for (position, (location, format)) in (0..).zip(self.colours()) {
            let noun =
                if location == 0 { "target".to_owned() } else { format!("target_{location}") };
            let name = self.add_target(draft, &noun, format, None);
            targets.push(match position == location {
                true => TargetSpec::Named(name),
                false => TargetSpec::Table(Box::new(TargetTable {
                    name,
                    location: u8::try_from(location).ok(),
                    ..TargetTable::default()
                })),
            });
        }
        let blend = BlendsSpec::All(BlendSpec::Factors(DUAL_SOURCE_BLEND));
        let mut pass = PassSpec {
            fragment: self.fragment.map(|_| self.shader.to_owned()),
            blend: self.is_dual_source().then_some(blend),
            ..PassSpec::default()
        };
        if self.is_mesh() || targets.is_empty() || self.fragment.is_some_and(|own| own.writes_depth)
        {
            let name = self.add_target(draft, "depth", "depth32float".to_owned(), Some(DEPTH_ABS));
            pass.depth = Some(TargetSpec::Named(name));
            // Among triangles in one plane, rounding would decide which one a depth test lets through.
            pass.depth_compare = Some(Compare::Always);
        }
        pass.target = match targets.len() {
            0 | 1 => targets.pop().map(TargetsSpec::One),
            _ => Some(TargetsSpec::Many(targets)),
        };
        let Some((vertex, reading)) = self.vertex else {
            pass.slanted = self.fragment.is_some_and(|own| own.reads_inputs).then_some(true);
            return pass;
        };
        pass.vertex = Some(self.shader.to_owned());
        pass.vertex_entry = Some(vertex.artifact.entry.clone());
        pass.instances = reading.flow.reads_instance.then(|| 3.into());
        if vertex.inputs.is_empty() {
            let (count, topology) = self.corners(reading);
            pass.vertices = Some(count.into());
            pass.topology = topology;
        } else {
            let name = self.name("vertices");
            draft.file.buffers.insert(name.clone(), vertex_buffer(&vertex.inputs));
            pass.vertex_buffers = Some(vec![VertexBufferSpec::Named(name)]);
        }
        pass
    }

    /// Corners are often listed in the shader: three for a triangle, and six or four for a quad.
    fn corners(&self, reading: &Reading<'_>) -> (u32, Option<Topology>) {
        let lengths = || reading.flow.fixed_indexes.iter().map(|&(_, length)| length);
        let is_array = |&(item, _): &(usize, _)| {
            matches!(self.sizes.items[item].slot, Slot::Storage { .. })
                && self.sizes.items[item].is_open
        };
        match lengths().filter(|length| length.is_multiple_of(3) && *length <= 36).max() {
            Some(count) => (count as u32, None),
            None if lengths().any(|length| length == 4) => (4, Some(Topology::TriangleStrip)),
            None if reading.uses.values().any(is_array) => (VERTICES, None),
            None => (3, None),
        }
    }
}

fn vertex_buffer(inputs: &[Location]) -> DataSpec {
    let vectors =
        || inputs.iter().filter(|input| input.texel() == Texel::Float && input.components > 1);
    let is_named = |input: &&Location| {
        input.name.as_deref().is_some_and(|name| says(name, &["pos", "position"]))
    };
    let position = vectors().find(is_named).or(vectors().min_by_key(|input| input.location));
    let mut spec = DataSpec { length: Some(VERTICES.into()), ..DataSpec::default() };
    let mut fills = toml::Table::new();
    for input @ &Location { location, components, .. } in inputs {
        let name = input.name.clone().filter(|name| is_plain(name));
        let name =
            fresh(&name.unwrap_or(format!("at_{location}")), |name| fills.contains_key(name));
        let number = match input.texel() {
            Texel::Uint => "uint32",
            Texel::Sint => "sint32",
            Texel::Float | Texel::Depth => "float32",
        };
        let format =
            if components > 1 { format!("{number}x{components}") } else { number.to_owned() };
        let fill = match position == Some(input) {
            _ if input.texel() != Texel::Float => random(0, 4),
            true if components == 4 => {
                format!("i % 4 == 3 ? 1 : {} % 2 - 1", scattered(location as usize)).into()
            }
            is_position if is_position || says(&name, DIRECTIONS) => random(-1.0, 1.0),
            _ => random(0.05, 1.0),
        };
        let location = u16::try_from(location).ok();
        spec.attributes
            .insert(name.clone(), AttributeSpec::Table { format, location, offset: None });
        fills.insert(name, fill);
    }
    DataSpec { fill: Some(fills.into()), ..spec }
}
