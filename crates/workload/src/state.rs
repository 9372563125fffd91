//! The settings of samplers and draws. Files and plans write them alike, with WebGPU's words.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An enum whose first word is the default.
macro_rules! words {
    ($name:ident: $first:ident $(, $word:ident)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        pub enum $name { #[default] $first, $($word),* }
    };
}

words!(Filter: Nearest, Linear);
words!(Wrap: Clamp, Repeat, Mirror);
words!(Compare: Always, Never, Less, LessEqual, Equal, NotEqual, GreaterEqual, Greater);
words!(Topology: TriangleList, TriangleStrip, LineList, LineStrip, PointList);
words!(Cull: None, Back, Front);
words!(Winding: Ccw, Cw);
words!(StepMode: Vertex, Instance);
words!(BlendOperation: Add, Subtract, ReverseSubtract, Min, Max);
words!(BlendFactor: One, Zero, Src, OneMinusSrc, SrcAlpha, OneMinusSrcAlpha, Dst, OneMinusDst,
    DstAlpha, OneMinusDstAlpha, SrcAlphaSaturated, Src1, OneMinusSrc1, Src1Alpha, OneMinusSrc1Alpha);
words!(StencilOperation: Keep, Zero, Replace, Invert, IncrementClamp, DecrementClamp, IncrementWrap,
    DecrementWrap);

/// The result is `operation` of what the shader returns times the first factor, and what is in the
/// target times the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Blend {
    pub color: [BlendFactor; 2],
    /// Default: as `color`.
    pub alpha: Option<[BlendFactor; 2]>,
    #[serde(default)]
    pub operation: BlendOperation,
}

impl Blend {
    pub fn factors(&self) -> impl Iterator<Item = BlendFactor> {
        self.color.into_iter().chain(self.alpha.into_iter().flatten())
    }

    pub fn is_dual_source(&self) -> bool {
        use BlendFactor::*;
        self.factors().any(|it| matches!(it, Src1 | OneMinusSrc1 | Src1Alpha | OneMinusSrc1Alpha))
    }
}

/// For both faces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Stencil {
    pub compare: Compare,
    pub reference: u8,
    pub pass: StencilOperation,
    pub fail: StencilOperation,
    pub depth_fail: StencilOperation,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sampler {
    pub filter: Filter,
    pub mipmap: Filter,
    pub wrap: Wrap,
    pub compare: Option<Compare>,
    pub anisotropy: Option<u16>,
}

impl Sampler {
    pub fn filters(&self) -> bool {
        self.filter == Filter::Linear || self.mipmap == Filter::Linear
    }
}
