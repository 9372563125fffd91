//! What the programs of one step must agree on.

use shader_bench_builds::document::{At, InputError};
use shader_bench_shader::Program;

use crate::binding::Binding;
use crate::resource_id::ResourceId;

/// A step's bindings in order. Of two resources at one binding, the driver would see only one.
pub(super) fn one_for_each_place<'a>(
    mut bindings: Vec<Binding>,
    name: impl Fn(ResourceId) -> &'a str,
    at: &At<'_>,
) -> Result<Vec<Binding>, InputError> {
    let place = |bound: &Binding| (bound.group, bound.binding);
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
    vertex: &Program,
    fragment: &Program,
    at: &At<'_>,
) -> Result<(), InputError> {
    for input in fragment.inputs.iter().filter(|input| input.used) {
        let output =
            vertex.outputs.iter().find(|output| output.used && output.location == input.location);
        let how = match output {
            Some(it) if it.texel() == input.texel() && it.components >= input.components => {
                continue;
            }
            Some(_) => " as that type",
            None => "",
        };
        return Err(at.key("fragment").error(format!(
            "{} reads location {}, which {} does not write{how}\n  set `vertex` to a shader that does",
            fragment.label, input.location, vertex.label
        )));
    }
    Ok(())
}
