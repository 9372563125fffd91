//! What the programs of one step must agree on.

use shader_bench_builds::document::{At, InputError};
use shader_bench_shader::Program;

use crate::plan::{Binding, ResourceId};

/// A step's bindings in order. Of two resources at one binding, the driver would see only one.
pub(super) fn one_for_each_place<'a>(
    mut bindings: Vec<Binding>,
    name: impl Fn(ResourceId) -> &'a str,
    at: &At<'_>,
) -> Result<Vec<Binding>, InputError> {
    let place = |it: &Binding| (it.group, it.binding);
    bindings.sort_by_key(place);
    bindings.dedup();
    match bindings.windows(2).find(|pair| place(&pair[0]) == place(&pair[1])) {
        Some([first, second]) => Err(at.error(format!(
            "`{}` and `{}` would both be at group {}, binding {}\n  \
             views of one buffer need one entry here; a texture and a sampler need a binding each",
            name(first.resource),
            name(second.resource),
            first.group,
            first.binding
        ))),
        _ => Ok(bindings),
    }
}

/// Nothing checks this for SPIR-V, which would read whatever lies there.
pub(super) fn inputs_are_supplied(
    vertex: Option<&Program>,
    fragment: &Program,
    at: &At<'_>,
) -> Result<(), InputError> {
    if let Some(vertex) = vertex
        && let Some(location) = vertex.inputs.first()
    {
        return Err(at.key("vertex").error(format!(
            "{} reads a vertex buffer at location {location}, and a workload has none\n  read a storage buffer by the vertex's index",
            vertex.label
        )));
    }
    let supplied = vertex.map_or(&[0][..], |vertex| &vertex.outputs);
    match fragment.inputs.iter().find(|location| !supplied.contains(location)) {
        Some(location) => Err(at.key("fragment").error(format!(
            "{} reads location {location}, which {} does not write\n  set `vertex` to a shader that does",
            fragment.label,
            vertex.map_or("the full-screen triangle", |vertex| &vertex.label)
        ))),
        None => Ok(()),
    }
}
