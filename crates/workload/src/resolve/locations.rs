//! Attributes, varyings and colours that a candidate has at other locations than the baseline.

use std::collections::BTreeSet;
use std::sync::Arc;

use shader_bench_shader::{Location, Program};

use crate::draw::Draw;

/// Makes each location stand for the baseline's of the same name. An array or a matrix has several
/// locations under one name, which pair up in order.
fn paired(own: &[Location], baseline: &[Location]) -> Vec<Location> {
    let pair = |(position, location): (usize, &Location)| {
        let is_namesake = |other: &&Location| other.name.is_some() && other.name == location.name;
        let earlier = own[..position].iter().filter(is_namesake).count();
        let twin = baseline.iter().filter(is_namesake).nth(earlier);
        Location { stands_for: twin.unwrap_or(location).location, ..location.clone() }
    };
    let paired: Vec<_> = own.iter().enumerate().map(pair).collect();
    let mut taken = BTreeSet::new();
    let are_distinct = paired
        .iter()
        .all(|location| taken.insert((location.stands_for, location.is_second_source)));
    if are_distinct { paired } else { own.to_vec() }
}

/// `program`, with its locations standing for those of the same names in `baseline`.
pub(super) fn named_after(program: Arc<Program>, baseline: &Program) -> Arc<Program> {
    let inputs = paired(&program.inputs, &baseline.inputs);
    let outputs = paired(&program.outputs, &baseline.outputs);
    if inputs == program.inputs && outputs == program.outputs {
        return program;
    }
    let mut program = Arc::unwrap_or_clone(program);
    program.inputs = inputs;
    program.outputs = outputs;
    Arc::new(program)
}

/// Moves a draw's targets from the locations that the workload gives them to those at which
/// `fragment` writes them.
pub(super) fn move_targets(draw: &mut Draw, fragment: &Program) {
    let mut held = Vec::from_iter(0..draw.pass.colours.len());
    for output in fragment.outputs.iter().filter(|output| output.stands_for != output.location) {
        let to = output.location as usize;
        held.extend(held.len()..=to);
        let Some(from) = held.iter().position(|&first| first == output.stands_for as usize) else {
            continue;
        };
        held.swap(from, to);
        swap(&mut draw.pass.colours, from, to);
        swap(&mut draw.state.blends, from, to);
        swap(&mut draw.state.masked, from, to);
    }
}

fn swap<T: Default>(list: &mut Vec<T>, from: usize, to: usize) {
    list.resize_with(list.len().max(from.max(to) + 1), T::default);
    list.swap(from, to);
}
