//! What a vertex or fragment shader declares to the fixed parts of its pipeline.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How a varying gets its value between the corners of a primitive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Interpolation {
    pub kind: InterpolationKind,
    /// None where the shader leaves it to the default.
    pub sampling: Option<Sampling>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum InterpolationKind {
    #[default]
    Perspective,
    /// GLSL's `noperspective`.
    Linear,
    Flat,
    PerVertex,
}

/// Where in a pixel a varying is taken, or which corner gives a flat one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sampling {
    Center,
    Centroid,
    Sample,
    First,
    Either,
}

impl Interpolation {
    pub const FLAT: Self = Self { kind: InterpolationKind::Flat, sampling: None };

    pub fn is_flat(self) -> bool {
        self.kind == InterpolationKind::Flat
    }

    /// Leaves out a sampling that changes no value, so that equal meanings compare as equal.
    pub fn normalised(self) -> Self {
        let matters = |sampling: &Sampling| {
            matches!(sampling, Sampling::Centroid | Sampling::Sample) && !self.is_flat()
        };
        Self { sampling: self.sampling.filter(matters), ..self }
    }
}

/// As WGSL writes it in `@interpolate`.
impl fmt::Display for Interpolation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.kind {
            InterpolationKind::Perspective => "perspective",
            InterpolationKind::Linear => "linear",
            InterpolationKind::Flat => "flat",
            InterpolationKind::PerVertex => "per_vertex",
        })?;
        f.write_str(match self.sampling {
            None => "",
            Some(Sampling::Center) => ", center",
            Some(Sampling::Centroid) => ", centroid",
            Some(Sampling::Sample) => ", sample",
            Some(Sampling::First) => ", first",
            Some(Sampling::Either) => ", either",
        })
    }
}

/// A setting of a whole entry point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PipelineMode {
    /// Other shaders that compute the position in the same way get the same bits.
    InvariantPosition,
    /// The depth and stencil tests run before the fragment shader.
    EarlyTests,
    /// Promises about the depth that the fragment shader writes, against the rasteriser's.
    DepthGreater,
    DepthLess,
    DepthUnchanged,
}

impl fmt::Display for PipelineMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::InvariantPosition => "an invariant position",
            Self::EarlyTests => "early fragment tests",
            Self::DepthGreater => "a depth that only grows",
            Self::DepthLess => "a depth that only shrinks",
            Self::DepthUnchanged => "an unchanged depth",
        })
    }
}
