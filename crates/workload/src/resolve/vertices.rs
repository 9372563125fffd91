//! A draw's vertex buffers, indices and counts, once its buffers have their layouts.

use shader_bench_builds::document::{At, InputError};
use shader_bench_shader::Program;

use super::merged::MergedSpec;
use crate::attributes::{self, Described};
use crate::draw::{Attribute, Draw, DrawCount, VertexBuffer};
use crate::number::Number;
use crate::plan::{Plan, Resource};
use crate::state::StepMode;

/// Completes a `buffer` that is only named. Where a shader declares the buffer,
/// an attribute lies where the member of its name does.
fn lay_out(
    buffer: &mut VertexBuffer,
    Resource { layout, .. }: &Resource,
    vertex: &Program,
    spec: &MergedSpec<'_>,
) -> Result<(), InputError> {
    let name = &buffer.item;
    let item = &spec.items[&buffer.item];
    let mut all = attributes::described(&item.spec.attributes, &item.at)?;
    let is_struct = layout.fields.iter().filter(|field| field.in_rows).count() > 1;
    for Described { field, .. } in all.iter_mut().filter(|attribute| !attribute.is_placed) {
        match layout.field(&field.name).filter(|own| own.in_rows) {
            Some(member) => field.offset = member.offset,
            None if is_struct => {
                let cause = format!(
                    "`{name}` has no member `{}`\n  give the attribute an `offset`",
                    field.name
                );
                return Err(item.at.key("attributes").error(cause));
            }
            None => {}
        }
    }
    let least = attributes::least_stride(&all);
    let stride = item.spec.stride.map_or(least.max(layout.rows.stride), u64::from);
    describe(buffer, all, stride, vertex, &item.at)?;
    (buffer.offset, buffer.step) = (layout.rows.start, item.spec.step.unwrap_or_default());
    Ok(())
}

/// Gives `buffer` its stride, and those of the attributes that the shader reads.
pub(super) fn describe(
    buffer: &mut VertexBuffer,
    all: Vec<Described>,
    stride: u64,
    vertex: &Program,
    at: &At<'_>,
) -> Result<(), InputError> {
    let name = &buffer.item;
    let least = attributes::least_stride(&all).max(4);
    if stride < least || !stride.is_multiple_of(4) {
        let cause = format!("the stride of `{name}` must be a multiple of 4, and at least {least}");
        return Err(at.key("stride").error(cause));
    }
    if !buffer.offset.is_multiple_of(4) {
        return Err(at.error(format!("the offset in `{name}` must be a multiple of 4")));
    }
    for attribute in all {
        let input = vertex.inputs.iter().find(|input| input.stands_for == attribute.location);
        if input.is_some_and(|input| input.texel() != attribute.texel()) {
            return Err(at.key("attributes").error(format!(
                "`{name}.{}` is {}, but {} reads another kind of number at location {}",
                attribute.field.name,
                attributes::name_of(attribute.format),
                vertex.label,
                attribute.location
            )));
        }
        let Described { format, field, .. } = attribute;
        buffer.attributes.extend(input.map(|input| Attribute {
            location: input.location,
            format,
            offset: field.offset,
        }));
    }
    (buffer.stride, buffer.element_bytes) = (stride, least);
    Ok(())
}

fn inputs_have_one_source(draw: &Draw, vertex: &Program, at: &At<'_>) -> Result<(), InputError> {
    for input in &vertex.inputs {
        let label = &vertex.label;
        let location = input.location;
        let sources = draw.vertex_buffers.iter().flat_map(|buffer| {
            buffer
                .attributes
                .iter()
                .filter(|attribute| attribute.location == location)
                .map(|_| &buffer.item)
        });
        let cause = match sources.collect::<Vec<_>>()[..] {
            [] if input.used => format!(
                "{label} reads a vertex buffer at location {location}, and none has it\n  give a buffer `attributes = {{ {} = {{ location = {location}, format = \"…\" }} }}`",
                input.name.as_deref().unwrap_or("NAME")
            ),
            [first, second, ..] => format!(
                "`{first}` and `{second}` both have location {location}\n  set `location` on an attribute, or choose with `vertex_buffers`"
            ),
            _ => continue,
        };
        return Err(at.key("vertex").error(cause));
    }
    Ok(())
}

pub(super) fn settle(
    draw: &mut Draw,
    plan: &Plan,
    spec: &MergedSpec<'_>,
    at: &At<'_>,
) -> Result<(), InputError> {
    // The buffer that ends first, for vertices and for instances.
    let mut vertex_room = None;
    let mut instance_room = None;
    if let Some(vertex) = draw.vertex.map(|program| &plan.programs[program]) {
        for buffer in &mut draw.vertex_buffers {
            let resource = &plan.resources[buffer.resource];
            if !buffer.is_stated {
                lay_out(buffer, resource, vertex, spec)?;
            }
            let room = resource.layout.bytes.checked_sub(buffer.offset + buffer.element_bytes);
            let held = (room.map_or(0, |room| room / buffer.stride + 1), resource.item());
            let room =
                if buffer.step == StepMode::Vertex { &mut vertex_room } else { &mut instance_room };
            *room = Some(room.map_or(held, |least| held.min(least)));
        }
        inputs_have_one_source(draw, vertex, at)?;
    }
    if let Some(indices) = &mut draw.indices {
        let resource @ Resource { layout, .. } = &plan.resources[indices.resource];
        let number = layout.fields.first().map_or(Number::U32, |field| field.number);
        if !matches!(number, Number::U16 | Number::U32) || layout.fields.len() > 1 {
            return Err(at
                .key("indices")
                .error(format!("`{}` must hold u16 or u32 to be indices", resource.item())));
        }
        indices.are_short = number == Number::U16;
        let held = layout.fields.first().map_or(layout.bytes / 4, |field| layout.values(field));
        vertex_room = Some((held, resource.item()));
    }
    let fit = |first: u32, count: &mut u32, room: Option<(u64, &str)>, (key, default)| {
        if *count == 0 {
            let rest =
                room.map(|(held, _)| held.saturating_sub(first.into()).clamp(1, u32::MAX.into()));
            *count = rest.map_or(default, |rest| rest as u32);
        }
        let end = u64::from(first) + u64::from(*count);
        match room {
            Some((held, name)) if end > held => Err(at
                .key(key)
                .error(format!("the draw needs {end} elements of `{name}`, which has {held}"))),
            _ if end > u32::MAX.into() => Err(at.key(key).error("that is past the limit of 2^32")),
            _ => Ok(()),
        }
    };
    match &mut draw.count {
        DrawCount::Direct { first, vertices, first_instance, instances, .. } => {
            fit(*first, vertices, vertex_room, ("vertices", 3))?;
            fit(*first_instance, instances, instance_room, ("instances", 1))
        }
        &mut DrawCount::Indirect { resource, offset } => {
            counts_fit(&plan.resources[resource], offset, 4 + u64::from(draw.indices.is_some()), at)
        }
    }
}

/// For an indirect dispatch or draw.
pub(super) fn counts_fit(
    buffer: &Resource,
    offset: u64,
    counts: u64,
    at: &At<'_>,
) -> Result<(), InputError> {
    let size = buffer.shape.bytes();
    if offset.is_multiple_of(4) && offset + 4 * counts <= size {
        return Ok(());
    }
    Err(at.key("indirect").error(format!(
        "`{}` has {size} bytes, so it holds no {} aligned counts at offset {offset}",
        buffer.name,
        ["three", "four", "five"][counts as usize - 3]
    )))
}
