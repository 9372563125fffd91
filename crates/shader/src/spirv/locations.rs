//! An entry point's inputs and outputs, taken apart into one scalar or vector for each location.

use std::collections::{BTreeMap, HashSet};

use shader_bench_spirv::types::{Form, Type};
use shader_bench_spirv::{Id, Index, Instruction};
use spirv::{BuiltIn, Decoration, ExecutionMode, Op};

use super::scalar::scalar;
use super::types::Types;
use crate::error::{ShaderError, malformed};
use crate::pipeline::{Interpolation, InterpolationKind, PipelineMode, Sampling};
use crate::program::{Location, MAX_TYPE_DEPTH, Scalar};

/// Far more than any adapter has.
const MAX_LOCATIONS: u32 = 256;

struct Walk<'a> {
    types: &'a Types<'a>,
    found: BTreeMap<(u32, bool), Location>,
    steps: u32,
}

pub(super) fn of(
    types: &Types<'_>,
    variables: &[Instruction<'_>],
    mentioned: &HashSet<Id>,
) -> Result<Vec<Location>, ShaderError> {
    let index = types.index;
    let mut walk = Walk { types, found: BTreeMap::new(), steps: 0 };
    for &variable in variables {
        let id = variable.operand(1)?;
        let ty = types.declarations.pointee(variable)?;
        let first = index.decoration(id, None, Decoration::Location);
        let Some(location) = first.or(index.decoration(ty.id, Some(0), Decoration::Location))
        else {
            continue;
        };
        let mut next = Location {
            location,
            // DXC writes `in.var.POSITION`.
            name: index.name(id, None).and_then(|path| path.rsplit('.').next().map(str::to_owned)),
            scalar: Scalar::F32,
            components: index.decoration(id, None, Decoration::Component).unwrap_or(0),
            interpolation: interpolation(index, id, None, Interpolation::default()),
            stands_for: location,
            used: mentioned.contains(&id),
            is_second_source: index.decoration(id, None, Decoration::Index) == Some(1),
        };
        walk.add(&ty, &mut next, 0)?;
    }
    Ok(walk.found.into_values().collect())
}

/// That of a variable or of a member. `outer` is that of what holds it.
fn interpolation(
    index: &Index<'_>,
    id: Id,
    member: Option<u32>,
    outer: Interpolation,
) -> Interpolation {
    let has = |decoration| index.decoration(id, member, decoration).is_some();
    let kind = match () {
        _ if has(Decoration::Flat) => InterpolationKind::Flat,
        _ if has(Decoration::NoPerspective) => InterpolationKind::Linear,
        _ => outer.kind,
    };
    let sampling = match () {
        _ if has(Decoration::Sample) => Some(Sampling::Sample),
        _ if has(Decoration::Centroid) => Some(Sampling::Centroid),
        _ => outer.sampling,
    };
    Interpolation { kind, sampling }.normalised()
}

/// The modes of the entry point `function`, whose output variables are `outputs`.
pub(super) fn modes(
    types: &Types<'_>,
    function: Id,
    outputs: &[Instruction<'_>],
) -> Vec<PipelineMode> {
    let index = types.index;
    let is_invariant_position = |id, member| {
        index.decoration(id, member, Decoration::BuiltIn) == Some(BuiltIn::Position as u32)
            && index.decoration(id, member, Decoration::Invariant).is_some()
    };
    // The position is a variable, or one of the four members of `gl_PerVertex`.
    let is_invariant = outputs.iter().any(|&variable| {
        let is_in_block = |block| (0..4).any(|member| is_invariant_position(block, Some(member)));
        variable.operand(1).is_ok_and(|id| is_invariant_position(id, None))
            || types.declarations.pointee(variable).is_ok_and(|block| is_in_block(block.id))
    });
    let stated = index.all(Op::ExecutionMode).filter_map(|instruction| {
        match ExecutionMode::from_u32(*instruction.operands.strip_prefix(&[function])?.first()?)? {
            ExecutionMode::EarlyFragmentTests => Some(PipelineMode::EarlyTests),
            ExecutionMode::DepthGreater => Some(PipelineMode::DepthGreater),
            ExecutionMode::DepthLess => Some(PipelineMode::DepthLess),
            ExecutionMode::DepthUnchanged => Some(PipelineMode::DepthUnchanged),
            _ => None,
        }
    });
    is_invariant.then_some(PipelineMode::InvariantPosition).into_iter().chain(stated).collect()
}

impl Walk<'_> {
    /// `next` has the location to take, and as its `components` those that are skipped there.
    fn add(&mut self, ty: &Type, next: &mut Location, depth: u32) -> Result<(), ShaderError> {
        let index = self.types.index;
        self.steps += 1;
        if depth > MAX_TYPE_DEPTH
            || next.location >= MAX_LOCATIONS
            || self.steps > 64 * MAX_LOCATIONS
        {
            return Err(ShaderError::new(format!(
                "it has more locations than the limit of {MAX_LOCATIONS}"
            )));
        }
        let (scalar, count) = match &ty.form {
            Form::Matrix(parts) | Form::Array(parts) => {
                return (0..parts.count).try_for_each(|_| self.add(&parts.ty, next, depth + 1));
            }
            Form::Struct(members) => {
                for (position, member) in (0..).zip(members) {
                    let decoration =
                        |decoration| index.decoration(ty.id, Some(position), decoration);

                    let mut own = Location {
                        location: decoration(Decoration::Location).unwrap_or(next.location),
                        name: index.name(ty.id, Some(position)),
                        components: decoration(Decoration::Component).unwrap_or(0),
                        interpolation: interpolation(
                            index,
                            ty.id,
                            Some(position),
                            next.interpolation,
                        ),
                        ..next.clone()
                    };
                    self.add(&member.ty, &mut own, depth + 1)?;
                    next.location = own.location;
                }
                return Ok(());
            }
            Form::Vector(components) => (scalar(&components.ty)?, components.count as u32),
            _ => (scalar(ty)?, 1),
        };
        let components =
            Some(next.components.saturating_add(count)).filter(|total| (1..=4).contains(total));
        let components = components.ok_or_else(|| malformed("a location has more than 4 parts"))?;
        let known = self.found.entry((next.location, next.is_second_source));
        let known = known.or_insert(Location {
            scalar,
            components,
            stands_for: next.location,
            ..next.clone()
        });
        (known.components, known.used) =
            (known.components.max(components), known.used || next.used);
        next.location += 1;
        Ok(())
    }
}
