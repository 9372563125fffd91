//! The parts of a pass that name a piece of a resource, or that only a draw has, as they are written.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::amount::Amount;
use crate::state::{Blend, BlendFactor, BlendOperation, StepMode, Wrap};

/// A key with its default is not written.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a name, or a table of `name` with `offset` and `bytes`, or with `level`, `levels`, `layer` and `layers`"
)]
pub enum BindSpec {
    Whole(String),
    Part(Box<PartSpec>),
}

/// A range of a buffer, or a view of a texture.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PartSpec {
    pub name: String,
    /// In bytes.
    pub offset: Option<Amount>,
    /// Default: all that the shader's type takes, or else the rest.
    pub bytes: Option<Amount>,
    /// The first mip level, which is then the only one unless `levels` says more.
    pub level: Option<Amount>,
    pub levels: Option<Amount>,
    /// The first layer, which is then the only one, or the only cube, unless `layers` says more.
    pub layer: Option<Amount>,
    pub layers: Option<Amount>,
}

impl BindSpec {
    pub fn name(&self) -> &str {
        match self {
            Self::Whole(name) => name,
            Self::Part(part) => &part.name,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a texture's name, a table of `name` with `level`, `layer`, `clear`, `keep`, `resolve` and `location`, or a list of those"
)]
pub enum TargetsSpec {
    /// By location.
    Many(Vec<TargetSpec>),
    One(TargetSpec),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a texture's name, or a table of `name` with `level`, `layer`, `clear` and `keep`"
)]
pub enum TargetSpec {
    Named(String),
    Table(Box<TargetTable>),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TargetTable {
    pub name: String,
    /// Default: the one after the target before it.
    pub location: Option<u8>,
    pub level: Option<Amount>,
    pub layer: Option<Amount>,
    /// One number or one for each channel. Default: 0, and 1 for a depth.
    pub clear: Option<ClearSpec>,
    /// Draws over what the texture holds, instead of clearing it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub keep: bool,
    /// The texture that takes the mean of each pixel's samples.
    pub resolve: Option<BindSpec>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum ClearSpec {
    All(Amount),
    Each(Vec<Amount>),
}

impl TargetSpec {
    pub(crate) fn table(&self) -> TargetTable {
        match self {
            Self::Named(name) => TargetTable { name: name.clone(), ..TargetTable::default() },
            Self::Table(table) => (**table).clone(),
        }
    }
}

impl TargetsSpec {
    pub(crate) fn list(&self) -> &[TargetSpec] {
        match self {
            Self::Many(targets) => targets,
            Self::One(target) => std::slice::from_ref(target),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected \"none\", \"alpha\", \"premultiplied\", \"add\", { color = [FACTOR, FACTOR], alpha = […], operation = … } with WebGPU's words, or a list of those"
)]
pub enum BlendsSpec {
    /// One for each target.
    Each(Vec<BlendSpec>),
    All(BlendSpec),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum BlendSpec {
    Named(NamedBlend),
    Factors(Blend),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum NamedBlend {
    None,
    Alpha,
    Premultiplied,
    Add,
}

impl BlendSpec {
    pub(crate) fn blend(self) -> Option<Blend> {
        use BlendFactor::{One, OneMinusSrcAlpha, SrcAlpha};
        let over = [One, OneMinusSrcAlpha];
        let (color, alpha) = match self {
            Self::Factors(blend) => return Some(blend),
            Self::Named(NamedBlend::None) => return None,
            Self::Named(NamedBlend::Alpha) => ([SrcAlpha, OneMinusSrcAlpha], Some(over)),
            Self::Named(NamedBlend::Premultiplied) => (over, None),
            Self::Named(NamedBlend::Add) => ([One, One], None),
        };
        Some(Blend { color, alpha, operation: BlendOperation::Add, alpha_operation: None })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected a vertex format such as \"float32x3\", or a table of `format`, `location` and `offset`"
)]
pub enum AttributeSpec {
    Format(String),
    Table {
        format: String,
        /// Default: the one after the attribute before it.
        location: Option<u16>,
        /// In bytes. Default: where the attribute before it ends.
        offset: Option<u16>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected a buffer's name, or a table of `name` and `attributes` with `offset`, `stride` and `step`"
)]
pub enum VertexBufferSpec {
    Named(String),
    /// How this draw reads a buffer's bytes, whatever else they are.
    Table {
        name: String,
        attributes: IndexMap<String, AttributeSpec>,
        /// Of the first element, in bytes.
        #[serde(default, skip_serializing_if = "is_default")]
        offset: u32,
        stride: Option<u16>,
        #[serde(default, skip_serializing_if = "is_default")]
        step: StepMode,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected channels such as \"rgb\", or a list of those")]
pub enum MasksSpec {
    Each(Vec<String>),
    All(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected \"clamp\", \"repeat\" or \"mirror\", or a list of three")]
pub enum WrapSpec {
    All(Wrap),
    /// Along u, v and w.
    Each([Wrap; 3]),
}

impl WrapSpec {
    pub(crate) fn each(self) -> [Wrap; 3] {
        match self {
            Self::All(wrap) => [wrap; 3],
            Self::Each(wraps) => wraps,
        }
    }
}
