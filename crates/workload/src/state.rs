//! The settings of samplers and draws. Files and plans write them alike, with WebGPU's words.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An enum whose first word is the default. With `as`, it converts to the type of wgpu that has
/// the same words.
macro_rules! words {
    ($name:ident: $first:ident $(, $word:ident)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        pub enum $name { #[default] $first, $($word),* }
    };
    ($name:ident as $twin:ident: $($word:ident),*) => {
        words!($name: $($word),*);

        impl From<$name> for wgpu_types::$twin {
            fn from(word: $name) -> Self {
                match word { $($name::$word => Self::$word),* }
            }
        }
    };
}

words!(Filter as FilterMode: Nearest, Linear);
words!(Wrap: Clamp, Repeat, Mirror);
words!(Compare as CompareFunction: Always, Never, Less, LessEqual, Equal, NotEqual, GreaterEqual, Greater);
words!(Topology as PrimitiveTopology: TriangleList, TriangleStrip, LineList, LineStrip, PointList);
words!(Cull: None, Back, Front);
words!(Winding as FrontFace: Ccw, Cw);
words!(StepMode as VertexStepMode: Vertex, Instance);
words!(BlendOperation as BlendOperation: Add, Subtract, ReverseSubtract, Min, Max);
words!(BlendFactor as BlendFactor: One, Zero, Src, OneMinusSrc, SrcAlpha, OneMinusSrcAlpha, Dst, OneMinusDst,
    DstAlpha, OneMinusDstAlpha, SrcAlphaSaturated, Src1, OneMinusSrc1, Src1Alpha, OneMinusSrc1Alpha,
    Constant, OneMinusConstant);
words!(StencilOperation as StencilOperation: Keep, Zero, Replace, Invert, IncrementClamp, DecrementClamp, IncrementWrap,
    DecrementWrap);

impl From<Filter> for wgpu_types::MipmapFilterMode {
    fn from(filter: Filter) -> Self {
        match filter {
            Filter::Nearest => Self::Nearest,
            Filter::Linear => Self::Linear,
        }
    }
}

impl From<Cull> for Option<wgpu_types::Face> {
    fn from(cull: Cull) -> Self {
        match cull {
            Cull::None => None,
            Cull::Back => Some(wgpu_types::Face::Back),
            Cull::Front => Some(wgpu_types::Face::Front),
        }
    }
}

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
    /// Default: as `operation`.
    pub alpha_operation: Option<BlendOperation>,
}

impl Blend {
    /// The factors and the operation of the colour, and those of the alpha.
    pub fn components(&self) -> [([BlendFactor; 2], BlendOperation); 2] {
        let alpha = self.alpha.unwrap_or(self.color);
        [(self.color, self.operation), (alpha, self.alpha_operation.unwrap_or(self.operation))]
    }

    pub fn factors(&self) -> impl Iterator<Item = BlendFactor> {
        self.color.into_iter().chain(self.alpha.into_iter().flatten())
    }

    pub fn has_constant(&self) -> bool {
        self.factors()
            .any(|factor| matches!(factor, BlendFactor::Constant | BlendFactor::OneMinusConstant))
    }

    pub fn is_dual_source(&self) -> bool {
        use BlendFactor::*;
        self.factors()
            .any(|factor| matches!(factor, Src1 | OneMinusSrc1 | Src1Alpha | OneMinusSrc1Alpha))
    }
}

/// For both faces, unless it has `back`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Stencil {
    pub compare: Compare,
    pub reference: u8,
    pub pass: StencilOperation,
    pub fail: StencilOperation,
    pub depth_fail: StencilOperation,
    pub back: Option<StencilFace>,
    /// The bits that are compared. Default: 255.
    pub read_mask: Option<u8>,
    /// The bits that are written. Default: 255.
    pub write_mask: Option<u8>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StencilFace {
    pub compare: Compare,
    pub pass: StencilOperation,
    pub fail: StencilOperation,
    pub depth_fail: StencilOperation,
}

impl Stencil {
    /// The front, and then the back.
    pub fn faces(&self) -> [StencilFace; 2] {
        let Self { compare, pass, fail, depth_fail, .. } = *self;
        let front = StencilFace { compare, pass, fail, depth_fail };
        [front, self.back.unwrap_or(front)]
    }
}

/// What is added to each depth of a triangle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DepthBias {
    /// In the format's smallest steps.
    pub constant: i32,
    /// Times the triangle's slope.
    pub slope: f32,
    /// The most that is added, unless it is 0.
    pub clamp: f32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sampler {
    pub filter: Filter,
    pub minify: Filter,
    pub mipmap: Filter,
    /// Along u, v and w.
    pub wrap: [Wrap; 3],
    /// The least and the greatest level of detail.
    pub lod: Option<[f32; 2]>,
    pub compare: Option<Compare>,
    pub anisotropy: Option<u16>,
}

impl Sampler {
    pub fn filters(&self) -> bool {
        [self.filter, self.minify, self.mipmap].contains(&Filter::Linear)
    }
}
