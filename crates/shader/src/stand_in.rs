//! The shaders that stand in for a stage that a draw lacks.

use crate::pipeline::Interpolation;
use crate::program::{Location, Program, Scalar, Texel};
use crate::wgsl;

/// A module with one entry point, `main`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StandIn {
    Wgsl(String),
    Spirv(Vec<u32>),
}

/// How the full-screen triangle lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Screen {
    /// At depth 0, with a w of 1.
    Flat,
    /// Its depth varies, and its w is not 1, so that all of a fragment's position matters.
    Slanted,
}

impl Screen {
    /// Each component of its position in clip space, as [`Location::varying`] gives one.
    pub fn position(self) -> [[f64; 3]; 4] {
        let (depth, w) = match self {
            Self::Flat => ([0.0; 3], 1.0),
            Self::Slanted => ([0.25, 0.25, 0.125], 4.0),
        };
        let planes = [[-1.0, 2.0, 0.0], [1.0, 0.0, -2.0], depth, [1.0, 0.0, 0.0]];
        planes.map(|plane| plane.map(|term| term * w))
    }
}

impl Location {
    /// The kind of texture that can be its target.
    pub fn texel(&self) -> Texel {
        match self.scalar {
            Scalar::F16 | Scalar::F32 | Scalar::F64 => Texel::Float,
            Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => Texel::Sint,
            _ => Texel::Uint,
        }
    }

    /// What the full-screen triangle gives one component: `a + b * u + c * v`, as `[a, b, c]`.
    /// It depends on the place alone, so that all builds get the same, and no two places are alike.
    pub fn varying(&self, component: u32) -> [f64; 3] {
        let place = f64::from(self.stands_for) * 4.0 + f64::from(component);
        // Steps of an irrational size never come back to the same value.
        let unit = |step: f64| ((place + 1.0) * step).fract();
        let angle = unit(0.618_034) * std::f64::consts::TAU;
        let middle = 0.35 + 0.3 * unit(0.414_214);
        let (across, down) = (0.42 * angle.cos(), 0.42 * angle.sin());
        match (self.texel(), self.stands_for, component) {
            (Texel::Sint | Texel::Uint, ..) => {
                [1.0 + (place + f64::from(self.stands_for % 2)) % 3.0, 0.0, 0.0]
            }
            _ if self.interpolation.is_flat() => [middle, 0.0, 0.0],
            (_, 0, 0) => [0.0, 1.0, 0.0],
            (_, 0, 1) => [0.0, 0.0, 1.0],
            _ => [middle - (across + down) / 2.0, across, down],
        }
    }

    fn scalar_name(&self) -> &'static str {
        match self.texel() {
            _ if self.scalar == Scalar::F16 => "f16",
            Texel::Sint => "i32",
            Texel::Uint => "u32",
            Texel::Float | Texel::Depth => "f32",
        }
    }

    fn type_name(&self) -> String {
        match self.components {
            1 => self.scalar_name().to_owned(),
            count => format!("vec{count}<{}>", self.scalar_name()),
        }
    }
}

/// The struct `Varyings`, with a position and a member `at_N` for each location.
fn varyings(locations: &[Location]) -> String {
    let has_halves = locations.iter().any(|location| location.scalar == Scalar::F16);
    let member = |location: &Location| {
        let needs_flat = location.texel() != Texel::Float && !location.interpolation.is_flat();
        let how = if needs_flat { Interpolation::FLAT } else { location.interpolation };
        format!(
            "@location({0}) @interpolate({how}) at_{0}: {1},\n",
            location.location,
            location.type_name()
        )
    };
    format!(
        "{}struct Varyings {{\n@builtin(position) position: vec4f,\n{}}}\n",
        if has_halves { "enable f16;\n" } else { "" },
        locations.iter().map(member).collect::<String>()
    )
}

impl Program {
    /// A vertex shader that covers the target with one triangle, and supplies this fragment shader.
    pub fn full_screen_wgsl(&self, screen: Screen) -> String {
        let plane = |[a, b, c]: [f64; 3]| format!("{a:.6} + {b:.6} * uv.x + {c:.6} * uv.y");
        let value = |input: &Location| {
            let parts = (0..input.components).map(|component| {
                format!("{}({})", input.scalar_name(), plane(input.varying(component)))
            });
            format!(", {}({})", input.type_name(), parts.collect::<Vec<_>>().join(", "))
        };
        format!(
            "{}@vertex fn main(@builtin(vertex_index) index: u32) -> Varyings {{
                let uv = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0;
                return Varyings(vec4f({}){});
            }}",
            varyings(&self.inputs),
            screen.position().map(plane).join(", "),
            self.inputs.iter().map(value).collect::<String>()
        )
    }

    /// A fragment shader that shows what this vertex shader writes, as floats, in `targets` targets.
    /// Locations past the last target begin again at the first, each round with a weight of its own.
    /// wgpu cannot match WGSL's inputs with SPIR-V's outputs, so it is in this shader's language.
    pub fn showing(&self, targets: u32) -> StandIn {
        let source = self.showing_wgsl(targets);
        let words = self
            .is_spirv()
            .then(|| wgsl::lower::wgsl_to_spirv(&source, "main", &[], &Default::default()).ok())
            .flatten();
        words.map_or(StandIn::Wgsl(source), StandIn::Spirv)
    }

    fn showing_wgsl(&self, targets: u32) -> String {
        let term = |input: &Location| {
            let count = input.components;
            let weight = 1.0 / f64::from(input.stands_for / targets + 1);
            let floats = if count == 1 { "f32".to_owned() } else { format!("vec{count}f") };
            let zeros = ", 0.0".repeat(4 - count as usize);
            format!(" + {weight:.6} * vec4f({floats}(given.at_{}){zeros})", input.location)
        };
        let colour = |target| {
            let own = self
                .outputs
                .iter()
                .filter(|output| output.used && output.stands_for % targets == target);
            format!("vec4f(){},", own.map(term).collect::<String>())
        };
        let member = |target| format!("@location({target}) at_{target}: vec4f,");
        format!(
            "{}struct Colours {{ {} }}
            @fragment fn main(given: Varyings) -> Colours {{ return Colours({}); }}",
            varyings(&self.outputs),
            (0..targets).map(member).collect::<String>(),
            (0..targets).map(colour).collect::<String>()
        )
    }
}
