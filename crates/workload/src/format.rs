//! Workload and plan files as they are written. The doc comments become the JSON Schema.

use std::num::NonZeroU32;

use indexmap::{IndexMap, IndexSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shader_bench_record::{Kind, Section};

pub use crate::amount::Amount;
pub use crate::copy_format::{CopySpec, SiteSpec, SiteTable};
use crate::draw_format::is_default;
pub use crate::draw_format::{
    AttributeSpec, BindSpec, BlendSpec, BlendsSpec, ClearSpec, MasksSpec, NamedBlend, PartSpec,
    TargetSpec, TargetTable, TargetsSpec, VertexBufferSpec, WrapSpec,
};
use crate::state::{
    Compare, Cull, DepthBias, Filter, Sampler, Stencil, StepMode, Topology, Winding,
};

/// A shader-bench workload.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkloadFile {
    /// One case for each size, called `n`. Default: the profile's sizes.
    pub sizes: Option<Vec<Amount>>,
    /// The `n` at which the further sets of inputs are checked, where a case is larger. A software
    /// renderer runs this size alone.
    pub small_size: Option<NonZeroU32>,
    /// What is timed. Default: kernel.
    #[serde(default, skip_serializing_if = "is_default")]
    pub kind: Kind,
    /// Default: custom.
    #[serde(default, skip_serializing_if = "is_default")]
    pub section: Section,
    /// Workloads of one group are alternatives, which are sampled against each other.
    pub group: Option<String>,
    pub reference: Option<ReferenceSpec>,
    /// The default of every buffer's `restore`.
    pub restore: Option<bool>,
    /// Elements that one call processes. Default: `n`, or the pixels drawn if it ends in a draw.
    pub elements: Option<Amount>,
    /// Bytes that one call reads and writes.
    pub bytes: Option<Amount>,
    /// Named numbers. Each may use `n`, the sweep and those before it.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub params: IndexMap<String, Amount>,
    /// One case for each combination, or for each point listed. A key is a parameter, an override,
    /// or both.
    #[serde(default, skip_serializing_if = "SweepSpec::is_empty")]
    pub sweep: SweepSpec,
    /// Points for which this is false are no cases. It may use `n`, the sweep and the parameters.
    #[serde(rename = "where")]
    pub condition: Option<Amount>,
    /// Overrides and specialisation constants, by name or id, for every shader that has them.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub overrides: IndexMap<String, Amount>,
    /// For the compilers of sources, and for a build command. A sweep may vary them.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub defines: IndexMap<String, DefineSpec>,
    /// For each define that is swept over words, those words. A point holds a word's position.
    #[serde(skip)]
    pub(crate) words: IndexMap<String, IndexSet<String>>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub buffers: IndexMap<String, DataSpec>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub textures: IndexMap<String, DataSpec>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub samplers: IndexMap<String, SamplerSpec>,
    /// Further sets of inputs, which are checked and not timed. Each gives some buffers and
    /// textures other contents, written like a `fill`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    #[schemars(with = "IndexMap<String, IndexMap<String, serde_json::Value>>")]
    pub inputs: IndexMap<String, IndexMap<String, toml::Value>>,
    /// The sets of `inputs` on which a loop may never end. Each runs only where the interpreter has
    /// seen it end.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub risky_inputs: Vec<String>,
    /// The set of `inputs` that the `expect` files hold for. Default: the timed inputs.
    pub expect_inputs: Option<String>,
    /// A hash of the shaders that a captured application ran. Where those very shaders fail their
    /// check, the case is unchecked, and no build is blamed.
    pub captured_with: Option<String>,
    /// The passes of a captured frame that cannot be replayed. They leave the case unchecked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub passes: Vec<PassSpec>,
    /// Further problems for the same shaders, which are checked and not timed.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub variations: IndexMap<String, VariationSpec>,
}

/// The workload with some of its parts replaced.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VariationSpec {
    /// Its `n`. Default: `small_size`, or else the case's own.
    pub size: Option<NonZeroU32>,
    /// Those of the workload's sets of `inputs` that are checked here too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<String>,
    /// They outrank the workload's.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub overrides: IndexMap<String, Amount>,
    /// Each takes the place of the workload's whole table of that name.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub buffers: IndexMap<String, DataSpec>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub textures: IndexMap<String, DataSpec>,
    /// In place of all of the workload's passes.
    pub passes: Option<Vec<PassSpec>>,
}

/// A build's own passes and scratch for one workload.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlanSpec {
    /// Scratch, and `members` or `binding` for the workload's own buffers.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub buffers: IndexMap<String, DataSpec>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub textures: IndexMap<String, DataSpec>,
    pub passes: Option<Vec<PassSpec>>,
}

/// `false` leaves the name undefined. Text is taken as it is, unless it is arithmetic over the
/// workload's names.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, true, false or text")]
pub enum DefineSpec {
    Flag(bool),
    Integer(i64),
    Float(f64),
    Text(String),
}

/// Swept names, each with its values.
pub type Grid = IndexMap<String, Axis>;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected [sweep] or [[sweep]], with a number or a list of numbers for each name"
)]
pub enum SweepSpec {
    Grid(Grid),
    /// For axes that move together.
    Listed(Vec<Grid>),
}

impl SweepSpec {
    fn is_empty(&self) -> bool {
        matches!(self, Self::Grid(grid) if grid.is_empty())
    }
}

impl Default for SweepSpec {
    fn default() -> Self {
        Self::Grid(Grid::new())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Axis {
    One(Amount),
    Many(Vec<Amount>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a command, or { builtin = \"NAME\" }")]
pub enum ReferenceSpec {
    /// Gets a folder with the inputs as NAME.npy, and writes expected/NAME.npy there.
    Command(String),
    Builtin {
        builtin: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a binding's number, or [group, binding]")]
pub enum BindingSpec {
    InFirstGroup(u32),
    InGroup([u32; 2]),
}

impl BindingSpec {
    pub fn place(self) -> [u32; 2] {
        match self {
            Self::InFirstGroup(binding) => [0, binding],
            Self::InGroup(place) => place,
        }
    }
}

/// A buffer or a texture.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DataSpec {
    /// Needed only where the compiler drops names.
    pub binding: Option<BindingSpec>,
    /// A buffer's elements.
    pub length: Option<Amount>,
    /// Makes a buffer an array of this scalar, whatever the shaders read it as.
    #[serde(rename = "type")]
    pub scalar: Option<crate::number::Number>,
    /// A struct's members in order, where the compiler drops names.
    pub members: Option<Vec<String>>,
    /// A vertex buffer's attributes, in the order in which they lie in each element.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub attributes: IndexMap<String, AttributeSpec>,
    /// A vertex buffer's bytes from one element to the next.
    pub stride: Option<u16>,
    /// Whether a vertex buffer has an element for each vertex or for each instance.
    pub step: Option<StepMode>,
    /// A texture's width, height, and layers or depth. Default: the width and height of its PNG.
    pub size: Option<Vec<Amount>>,
    /// A texture's mip levels, or "all". Default: 1.
    pub levels: Option<Amount>,
    /// A texture's samples in each pixel. Default: 1.
    pub samples: Option<Amount>,
    /// A texture's format. Default: the shader's, or rgba8unorm.
    pub format: Option<String>,
    /// The contents: a number, arithmetic, a list, or a table by member.
    #[schemars(with = "Option<serde_json::Value>")]
    pub value: Option<toml::Value>,
    /// Like `value`; also "index", "bits", { random = [low, high] }, { magnitudes = [low, high] },
    /// { f16_bits = [low, high] }, { f32_bits = [low, high] } and { file = "x.npy" }.
    #[schemars(with = "Option<serde_json::Value>")]
    pub fill: Option<toml::Value>,
    /// Checked after a call. With a fill as well, updated in place.
    #[serde(default, skip_serializing_if = "is_default")]
    pub output: bool,
    pub tolerance: Option<ToleranceSpec>,
    /// A .npy, .png or .bin file with the right output.
    pub expect: Option<String>,
    /// For an `expect` file that another device made. Each build is held against the file with
    /// this, and against the baseline with `tolerance`.
    pub expect_tolerance: Option<ToleranceSpec>,
    /// The elements may come in any order.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unordered: bool,
    /// The output is meant to be nearly all unwritten, unchanged or constant.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sparse: bool,
    /// What the output's integers hold, so that they are compared as that and take a tolerance.
    pub packed: Option<PackedSpec>,
    /// The integer, as BUFFER or BUFFER.MEMBER, that says how many elements are output.
    pub count: Option<String>,
    /// Members of an output that are not compared.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<String>,
    /// False for state that may change and may differ between runs.
    pub check: Option<bool>,
    /// False lets timed calls start from what the last call left.
    pub restore: Option<bool>,
}

impl DataSpec {
    /// Those that are stated, each with its key.
    pub(crate) fn tolerances(&self) -> impl Iterator<Item = (&'static str, ToleranceSpec)> {
        let all = [("tolerance", self.tolerance), ("expect_tolerance", self.expect_tolerance)];
        all.into_iter().filter_map(|(key, tolerance)| Some((key, tolerance?)))
    }
}

/// A float passes when |actual - expected| <= abs + rel * |expected|, or within `ulp` steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ToleranceSpec {
    pub rel: Option<f64>,
    pub abs: Option<f64>,
    pub ulp: Option<f64>,
    /// In place of all the others, the normalised mean squared error that a member may have: the
    /// sum of its squared errors over the sum of its squared expected values.
    pub nmse: Option<f64>,
    /// The share of values that may lie outside the other bounds.
    pub outliers: Option<f64>,
}

impl ToleranceSpec {
    /// Whether it says how far a value may be off, and does not leave that to the default.
    pub fn has_bound(&self) -> bool {
        self.rel.or(self.abs).or(self.ulp).or(self.nmse).is_some()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected \"f32\", \"f16\" or \"unorm8\", or a table of those by member"
)]
pub enum PackedSpec {
    All(Packing),
    ByMember(IndexMap<String, Packing>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Packing {
    /// As a bitcast and floatBitsToUint give.
    F32,
    /// As pack2x16float and packHalf2x16 give.
    F16,
    /// As pack4x8unorm and packUnorm4x8 give.
    Unorm8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SamplerSpec {
    pub binding: Option<BindingSpec>,
    #[serde(default)]
    pub filter: Filter,
    /// Where texels are smaller than pixels. Default: as `filter`.
    pub minify: Option<Filter>,
    /// Between mip levels. Default: as `filter`.
    pub mipmap: Option<Filter>,
    pub wrap: Option<WrapSpec>,
    /// The least and the greatest level of detail. Default: [0, 32].
    pub lod: Option<[f32; 2]>,
    /// Makes it a comparison sampler.
    pub compare: Option<Compare>,
    /// From 1 to 16. It needs linear filters.
    pub anisotropy: Option<u16>,
}

impl SamplerSpec {
    pub(crate) fn sampler(&self) -> Sampler {
        let Self { filter, lod, compare, anisotropy, .. } = *self;
        let [minify, mipmap] =
            [self.minify, self.mipmap].map(|own_filter| own_filter.unwrap_or(filter));
        let wrap = self.wrap.map(WrapSpec::each).unwrap_or_default();
        Sampler { filter, minify, mipmap, wrap, lod, compare, anisotropy }
    }
}

/// A dispatch (`shader`), a draw (`fragment` or `vertex`), a `copy`, a `clear`, or a list of `passes` to loop over.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PassSpec {
    /// NAME.wgsl, NAME.spv, or a source such as NAME.comp, in each build.
    pub shader: Option<String>,
    /// The compute or fragment entry point; optional where there is one.
    pub entry: Option<String>,
    /// Divided by each build's own workgroup size, rounding up.
    pub threads: Option<Vec<Amount>>,
    /// May use each build's own constants and overrides, and workgroup_x, _y and _z.
    pub groups: Option<Vec<Amount>>,
    /// Spreads more than 65,535 groups over x and y. The kernel must undo that.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fold: bool,
    /// The buffer that holds the three group counts, or a draw's four or five.
    pub indirect: Option<String>,
    /// Where they begin in it, in bytes.
    pub indirect_offset: Option<Amount>,
    pub fragment: Option<String>,
    /// Default: a full-screen triangle.
    pub vertex: Option<String>,
    pub vertex_entry: Option<String>,
    /// The colour textures to draw to. Beside `passes`, all draws inside share one render pass.
    pub target: Option<TargetsSpec>,
    /// The texture that depths and stencil values are tested against.
    pub depth: Option<TargetSpec>,
    /// Drops what a fragment shader writes where there is no target. Default: it gets one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub drop_outputs: bool,
    /// Default: the buffers whose `attributes` have a location that the vertex shader reads.
    pub vertex_buffers: Option<Vec<VertexBufferSpec>>,
    /// A buffer of u32, or with `type = "u16"`.
    pub indices: Option<String>,
    /// Default: all of the indices, or else of the vertex buffers, or else 3.
    pub vertices: Option<Amount>,
    /// Default: all that the instance buffers hold, or else 1.
    pub instances: Option<Amount>,
    /// The first vertex, or the first index.
    pub first: Option<Amount>,
    /// Added to each index.
    pub base_vertex: Option<Amount>,
    pub first_instance: Option<Amount>,
    /// Default: triangle-list.
    pub topology: Option<Topology>,
    pub cull: Option<Cull>,
    /// The winding of a triangle's front. Default: ccw.
    pub front: Option<Winding>,
    pub blend: Option<BlendsSpec>,
    /// Default: less.
    pub depth_compare: Option<Compare>,
    /// Default: true.
    pub depth_write: Option<bool>,
    pub depth_bias: Option<DepthBias>,
    pub stencil: Option<Stencil>,
    /// What the blend factor `constant` is.
    pub blend_constant: Option<[f32; 4]>,
    /// The channels that are written, such as "rgb", or a list with one entry for each target.
    pub write_mask: Option<MasksSpec>,
    /// A bit for each sample that may be written.
    pub sample_mask: Option<u32>,
    pub alpha_to_coverage: Option<bool>,
    /// x, y, width, height, least depth and greatest depth.
    pub viewport: Option<[f32; 6]>,
    /// x, y, width and height.
    pub scissor: Option<[u32; 4]>,
    /// For a fragment shader alone: its triangle has depths from 0.25 to 0.625, and a w of 4.
    pub slanted: Option<bool>,
    pub copy: Option<CopySpec>,
    /// A buffer, or a range of one, that is set to zeros.
    pub clear: Option<BindSpec>,
    /// Beside `target` or `depth`, an empty list is a render pass that only clears and resolves.
    pub passes: Option<Vec<PassSpec>>,
    /// Shader variable, or "BINDING" or "GROUP:BINDING", = buffer, where the names differ or only
    /// a part of it is bound.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub bind: IndexMap<String, BindSpec>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub overrides: IndexMap<String, Amount>,
    /// For the vertex shader alone. They outrank `overrides`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub vertex_overrides: IndexMap<String, Amount>,
    /// Immediates or push constants, written like a buffer's `value`.
    #[schemars(with = "Option<serde_json::Value>")]
    pub immediates: Option<toml::Value>,
    /// Loop variables, outermost first. A buffer's `value` may use them.
    #[serde(default, rename = "for", skip_serializing_if = "IndexMap::is_empty")]
    pub loops: IndexMap<String, LoopSpec>,
    /// Variables that are set anew at each turn of the loops.
    #[serde(default, rename = "let", skip_serializing_if = "IndexMap::is_empty")]
    pub locals: IndexMap<String, Amount>,
    pub repeat: Option<Amount>,
    /// Two buffers that trade names after each turn.
    pub swap: Option<[String; 2]>,
}

/// Both ends are included.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LoopSpec {
    pub from: Amount,
    pub to: Amount,
    /// Default: 1.
    pub step: Option<Amount>,
}

impl PassSpec {
    pub(crate) fn is_draw(&self) -> bool {
        self.fragment.is_some() || self.vertex.is_some()
    }

    /// The shaders of this pass and of those inside it.
    pub(crate) fn shaders(&self) -> Vec<&str> {
        let own = [&self.shader, &self.vertex, &self.fragment].into_iter().flatten();
        own.map(String::as_str)
            .chain(self.passes.iter().flatten().flat_map(Self::shaders))
            .collect()
    }
}
