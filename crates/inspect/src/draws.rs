//! A plan's draws, as vertices and fragments.

use shader_bench_workload::Draw;
use spirv::BuiltIn;

use crate::alu::float_bits;
use crate::graph::Port;
use crate::obstacle::{Obstacle, Result};
use crate::raster::{Fragments, Varyings, Vertices};
use crate::resources::Resources;

/// The vertex stage cannot be sampled, since any vertex may matter to the fragments.
const MAX_VERTICES: u64 = 1 << 18;

pub(crate) fn vertices(draw: &Draw) -> Result<Vertices> {
    if u64::from(draw.vertices) * u64::from(draw.instances.max(1)) > MAX_VERTICES {
        return Err(Obstacle::TooMany("vertices"));
    }
    let (indices, instances) = ((0..draw.vertices).collect(), 0..draw.instances.into());
    Ok(Vertices { indices, instances, attribute: Box::new(|_, _, _| None) })
}

/// The outputs of the vertex shader that stands in where a draw has none.
fn full_screen() -> Varyings {
    let corners = |value: fn(f64, f64) -> f64| {
        [(0.0, 0.0), (2.0, 0.0), (0.0, 2.0)].map(|(u, v)| float_bits(value(u, v), 32)).to_vec()
    };
    let uv = |component| Port::Location { location: 0, component, is_flat: false };
    Varyings::from([
        (Port::BuiltIn(BuiltIn::Position, 0), corners(|u, _| 2.0 * u - 1.0)),
        (Port::BuiltIn(BuiltIn::Position, 1), corners(|_, v| 1.0 - 2.0 * v)),
        (Port::BuiltIn(BuiltIn::Position, 3), corners(|_, _| 1.0)),
        (uv(0), corners(|u, _| u)),
        (uv(1), corners(|_, v| v)),
    ])
}

/// `drawn` has the draw's own vertices and their outputs, if it has any.
pub(crate) fn fragments(
    draw: &Draw,
    drawn: Option<(&Vertices, Varyings)>,
    resources: &Resources<'_>,
) -> Result<Fragments> {
    let [width, height, _] = resources.whole(draw.target).image.ok_or(Obstacle::Malformed)?.size;
    let (each, instances, varyings) = match drawn {
        Some((vertices, varyings)) => (vertices.indices.len(), draw.instances as usize, varyings),
        None => (3, 1, full_screen()),
    };
    let firsts =
        (0..instances).flat_map(|instance| (0..each / 3).map(move |at| instance * each + 3 * at));
    let triangles = firsts.map(|first| [first, first + 1, first + 2]);
    Fragments::new([width.into(), height.into()], varyings, triangles, |_| true)
        .ok_or(Obstacle::TooMany("fragments"))
}
