//! Fits the two stages of a draw together, where their compiler chose bindings and locations.
//!
//! A compiler numbers each stage from 0, in the order of its declarations. OpenGL matches varyings
//! by name, and both it and Direct3D keep the stages' resources apart.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use shader_bench_builds::Unnumbered;
use shader_bench_shader::{Moves, Program, Variable};

/// A stage as it was compiled.
pub(super) struct Unlinked<'a> {
    pub program: Arc<Program>,
    pub unnumbered: &'a Unnumbered,
}

impl Unlinked<'_> {
    /// A sampler that was split off follows its texture.
    fn resources(&self) -> impl Iterator<Item = &Variable> {
        self.program.variables.iter().filter(|variable| !variable.slot.is_combined())
    }
}

/// The moves of the vertex shader, and those of the fragment shader.
pub(super) fn link(vertex: &Unlinked<'_>, fragment: &Unlinked<'_>) -> Result<[Moves; 2], String> {
    let mut vertex_moves = Moves::default();
    let mut fragment_moves = Moves { inputs: varyings(vertex, fragment)?, ..Moves::default() };
    let place = |variable: &Variable| (variable.group, variable.binding);
    let mut taken: BTreeSet<_> =
        vertex.resources().chain(fragment.resources()).map(place).collect();
    for own in fragment.resources().filter(|variable| variable.used) {
        let collides = |other: &&Variable| {
            let is_same = other.name == own.name && other.slot == own.slot;
            other.used && place(other) == place(own) && !is_same
        };
        let moves = match vertex.resources().find(collides) {
            Some(_) if fragment.unnumbered.has_resource(own) => &mut fragment_moves,
            Some(other) if vertex.unnumbered.has_resource(other) => &mut vertex_moves,
            _ => continue,
        };
        let free = (0..).find(|&binding| taken.insert((own.group, binding)));
        moves.bindings.insert(place(own), free.expect("few bindings are taken"));
    }
    Ok([vertex_moves, fragment_moves])
}

/// Gives each input that states no location that of the output of its name.
fn varyings(vertex: &Unlinked<'_>, fragment: &Unlinked<'_>) -> Result<BTreeMap<u32, u32>, String> {
    let inputs = &fragment.program.inputs;
    let mut outputs: Vec<_> = vertex.program.outputs.iter().collect();
    let mut free =
        inputs.iter().chain(outputs.clone()).map(|own| own.location + 1).max().unwrap_or(0);
    let states_locations = !outputs.iter().any(|output| vertex.unnumbered.has_varying(output));
    let mut moves = BTreeMap::new();
    for input in inputs.iter().filter(|input| fragment.unnumbered.has_varying(input)) {
        // A matrix or an array has its name at each of its locations.
        let location = match outputs.iter().position(|output| output.name == input.name) {
            Some(position) => outputs.remove(position).location,
            // The vertex shader states its locations, and then the order of the inputs counts.
            None if states_locations => continue,
            None if input.used => {
                return Err(format!(
                    "{} reads `{}`, which {} does not write\n  \
                     varyings that state no location are matched by name",
                    fragment.program.label,
                    input.name.as_deref().unwrap_or_default(),
                    vertex.program.label
                ));
            }
            None => {
                free += 1;
                free - 1
            }
        };
        moves.extend((location != input.location).then_some((input.location, location)));
    }
    Ok(moves)
}
