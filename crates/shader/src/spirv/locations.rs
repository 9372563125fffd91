//! An entry point's inputs and outputs, taken apart into one scalar or vector for each location.

use std::collections::{BTreeMap, HashSet};

use spirv::{Decoration, Op};

use super::types::Types;
use super::words::{Id, Instruction, malformed};
use crate::error::ShaderError;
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
    let (index, mut walk) = (types.index, Walk { types, found: BTreeMap::new(), steps: 0 });
    for &variable in variables {
        let (id, ty) = (variable.operand(1)?, types.pointee(variable)?);
        let first = index.decoration(id, None, Decoration::Location);
        let Some(location) = first.or(index.decoration(ty, Some(0), Decoration::Location)) else {
            continue;
        };
        let mut next = Location {
            location,
            // DXC writes `in.var.POSITION`.
            name: index.name(id, None).and_then(|it| it.rsplit('.').next().map(str::to_owned)),
            scalar: Scalar::F32,
            components: index.decoration(id, None, Decoration::Component).unwrap_or(0),
            interpolation: index.decoration(id, None, Decoration::Flat).map(|_| "flat".to_owned()),
            used: mentioned.contains(&id),
            is_second_source: index.decoration(id, None, Decoration::Index) == Some(1),
        };
        walk.add(ty, &mut next, 0)?;
    }
    Ok(walk.found.into_values().collect())
}

impl Walk<'_> {
    /// `next` has the location to take, and as its `components` those that are skipped there.
    fn add(&mut self, ty: Id, next: &mut Location, depth: u32) -> Result<(), ShaderError> {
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
        let item = index.definition(ty)?;
        let (scalar, count) = match (item.op, item.operands) {
            (Some(Op::TypeMatrix), &[_, column, count]) => {
                return (0..count).try_for_each(|_| self.add(column, next, depth + 1));
            }
            (Some(Op::TypeArray), &[_, element, length]) => {
                let length = self.types.values.number(length).unwrap_or(1.0) as u32;
                return (0..length).try_for_each(|_| self.add(element, next, depth + 1));
            }
            (Some(Op::TypeStruct), [_, members @ ..]) => {
                for (position, &member) in (0..).zip(members) {
                    let decoration = |decoration| index.decoration(ty, Some(position), decoration);
                    let flat = decoration(Decoration::Flat).map(|_| "flat".to_owned());
                    let mut own = Location {
                        location: decoration(Decoration::Location).unwrap_or(next.location),
                        name: index.name(ty, Some(position)),
                        components: decoration(Decoration::Component).unwrap_or(0),
                        interpolation: flat.or(next.interpolation.clone()),
                        ..next.clone()
                    };
                    self.add(member, &mut own, depth + 1)?;
                    next.location = own.location;
                }
                return Ok(());
            }
            (Some(Op::TypeVector), &[_, scalar, count]) => (index.scalar(scalar)?, count),
            _ => (index.scalar(ty)?, 1),
        };
        let components =
            Some(next.components.saturating_add(count)).filter(|it| (1..=4).contains(it));
        let components = components.ok_or_else(|| malformed("a location has more than 4 parts"))?;
        let known = self.found.entry((next.location, next.is_second_source));
        let known = known.or_insert(Location { scalar, components, ..next.clone() });
        (known.components, known.used) =
            (known.components.max(components), known.used || next.used);
        next.location += 1;
        Ok(())
    }
}
