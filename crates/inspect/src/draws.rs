//! A plan's draws, as vertices and fragments.

use shader_bench_shader::{Program, Screen, Texel};
use shader_bench_spirv::alu::float_bits;
use shader_bench_spirv::graph::Port;
use shader_bench_workload::{
    Cull, Draw, DrawCount, Number, StepMode, Topology, Winding, vertex_number,
};
use spirv::BuiltIn;

use crate::machine::Memory;
use crate::obstacle::{Obstacle, Result};
use crate::raster::{Fragments, Varyings, Vertices, Window};
use crate::resources::Resources;

/// The attributes of the two packed formats are not known.
fn attribute(
    draw: &Draw,
    buffers: &[Memory],
    port: Port,
    index: u64,
    instance: u64,
) -> Option<u64> {
    let Port::Location { location, component, .. } = port else { return None };
    let (buffer, memory, attribute) =
        draw.vertex_buffers.iter().zip(buffers).find_map(|(buffer, memory)| {
            Some((
                buffer,
                memory,
                buffer.attributes.iter().find(|attribute| attribute.location == location)?,
            ))
        })?;
    let number = vertex_number(attribute.format)?;
    let bytes = number.bytes() as u64;
    let element = if buffer.step == StepMode::Vertex { index } else { instance };
    let start = buffer.offset + element * buffer.stride + attribute.offset;
    let stored = match u64::from(component) < attribute.format.size() / bytes {
        true => memory.read(start + bytes * u64::from(component), bytes as _),
        false => number.nearest(f64::from(component == 3)),
    };
    Some(match number {
        Number::F32 => stored,
        _ if number.is_integer() => u64::from(number.integer(stored) as u32),
        _ => float_bits(number.value(stored), 32),
    })
}

pub(crate) fn vertices(draw: &Draw, resources: &Resources<'_>, most: u64) -> Result<Vertices> {
    let [count, instances, first, base, first_instance] = match draw.count {
        DrawCount::Direct { first, vertices, base_vertex, first_instance, instances } => {
            [vertices, instances, first, base_vertex, first_instance].map(u64::from)
        }
        DrawCount::Indirect { resource, offset } => {
            let [count, instances, first, fourth, fifth] =
                [0, 4, 8, 12, 16].map(|at| resources.whole(resource).read(offset + at, 4));
            match draw.indices {
                Some(_) => [count, instances, first, fourth, fifth],
                None => [count, instances, first, 0, fourth],
            }
        }
    };
    if count * instances.max(1) > most {
        return Err(Obstacle::TooMany("vertices"));
    }
    let list = draw
        .indices
        .map(|indices| (resources.whole(indices.resource), if indices.are_short { 2 } else { 4 }));
    let index = |at: u64| match &list {
        Some((memory, bytes)) => (memory.read(at * u64::from(*bytes), *bytes) + base) as u32,
        None => at as u32,
    };
    let buffers: Vec<_> =
        draw.vertex_buffers.iter().map(|buffer| resources.whole(buffer.resource)).collect();
    let draw = draw.clone();
    Ok(Vertices {
        indices: (first..first + count).map(index).collect(),
        instances: first_instance..first_instance + instances,
        attribute: Box::new(move |port, index, instance| {
            attribute(&draw, &buffers, port, index, instance)
        }),
    })
}

/// The outputs of the vertex shader that stands in where a draw has none.
fn full_screen(fragment: &Program, screen: Screen) -> Varyings {
    let corners = |[a, b, c]: [f64; 3], is_float: bool| {
        let values = [a, a + 2.0 * b, a + 2.0 * c];
        values.map(|value| if is_float { float_bits(value, 32) } else { value as u64 }).to_vec()
    };
    let position = (0..).zip(screen.position());
    let mut varyings = Varyings::from_iter(
        position
            .map(|(axis, plane)| (Port::BuiltIn(BuiltIn::Position, axis), corners(plane, true))),
    );
    for input in &fragment.inputs {
        for component in 0..input.components {
            let port = Port::Location { location: input.location, component, is_flat: false };
            varyings.insert(port, corners(input.varying(component), input.texel() == Texel::Float));
        }
    }
    varyings
}

/// `drawn` has the draw's own vertices and their outputs, if it has any.
pub(crate) fn fragments(
    draw: &Draw,
    fragment: &Program,
    drawn: Option<(&Vertices, Varyings)>,
    size: [u32; 2],
) -> Result<Fragments> {
    let (each, instances, varyings) = match drawn {
        Some((assembled, varyings)) => {
            (assembled.indices.len(), assembled.instances.clone().count(), varyings)
        }
        None => (3, 1, full_screen(fragment, draw.state.screen())),
    };
    let step = match draw.state.topology {
        Topology::TriangleList => 3,
        Topology::TriangleStrip => 1,
        _ => return Err(Obstacle::Unknown("points or lines".to_owned())),
    };
    let triangles = (0..instances).flat_map(|instance| {
        (0..each.saturating_sub(2)).step_by(step).map(move |at| {
            let first = instance * each + at;
            let turn = usize::from(step == 1 && at % 2 == 1);
            [first, first + 1 + turn, first + 2 - turn]
        })
    });
    let is_drawn = |is_counter_clockwise| {
        let is_front = is_counter_clockwise == (draw.state.front == Winding::Ccw);
        draw.state.cull != if is_front { Cull::Front } else { Cull::Back }
    };
    Fragments::new(Window::of(&draw.state, size), varyings, triangles, is_drawn)
        .ok_or(Obstacle::TooMany("fragments"))
}
