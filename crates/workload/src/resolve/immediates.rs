//! The immediates, or push constants, of one step.

use std::sync::Arc;

use shader_bench_builds::document::{At, InputError};
use shader_bench_shader::{Program, Type};

use super::hosted;
use super::members::{Hints, Named};
use super::unrolled::Fitting;
use crate::files::Reader;
use crate::fill::{self, Fill};
use crate::format::PassSpec;
use crate::layout::{EXCESS_BYTE, Layout};
use crate::scope::Scope;

const MAX_BYTES: u64 = 4096;

fn unfit(program: &Program, cause: &str, at: &At<'_>) -> InputError {
    at.key("immediates").error(format!("the immediates of {}: {cause}", program.label))
}

/// The layout of a program's immediates, named after `model`, which is the guide's.
pub(super) fn layout(
    pass: &PassSpec,
    program: &Program,
    model: Option<&Layout>,
    at: &At<'_>,
) -> Result<Option<Named>, InputError> {
    let Some(ty) = &program.immediates else { return Ok(None) };
    let (mut layout, _) = Layout::of(ty);
    layout.close().map_err(|cause| unfit(program, cause, at))?;
    if layout.bytes > MAX_BYTES {
        let cause = format!("they are larger than the limit of {MAX_BYTES} bytes");
        return Err(unfit(program, &cause, at));
    }
    let hints = Hints::new(pass.immediates.as_ref(), None);
    let absent = hints.absent_from(model.into_iter().chain([&layout]));
    let named = Named::new(layout, &hints, &absent).after(model.as_slice(), &hints);
    named.map(Some).map_err(|cause| unfit(program, &cause, at))
}

/// One block of bytes for all of a step's stages, each of which may declare a part of it.
pub(super) fn bytes(
    pass: &PassSpec,
    stages: &[(Arc<Fitting>, Scope)],
    at: &At<'_>,
) -> Result<Vec<u8>, InputError> {
    let pack = |(fitting, scope): &(Arc<Fitting>, Scope), bytes: &mut Vec<u8>| {
        let packed = fitting
            .immediates
            .as_ref()
            .map_or(Ok(()), |immediates| pack(pass, immediates, scope, bytes));
        packed.map_err(|cause| unfit(&fitting.program, &cause, at))
    };
    let mut bytes = Vec::new();
    stages.iter().try_for_each(|stage| pack(stage, &mut bytes))?;
    if let [first, _] = stages {
        let mut again = bytes.clone();
        pack(first, &mut again)?;
        if again != bytes {
            let cause = "the two stages put different values in the same bytes";
            return Err(at.key("immediates").error(cause));
        }
    }
    // A candidate that gets the baseline's bytes may declare more than those.
    for program in stages.iter().map(|(fitting, _)| &fitting.program) {
        let declared = program.immediates.as_ref().map_or(0, Type::size);
        let excess = hosted::excess(bytes.len() as u64, declared, program);
        let excess = excess.filter(|&excess| excess == 0 || !bytes.is_empty());
        let excess = excess.ok_or_else(|| unfit(program, "they outgrow the baseline's", at))?;
        bytes.resize(bytes.len() + excess as usize, EXCESS_BYTE);
    }
    Ok(bytes)
}

fn pack(
    pass: &PassSpec,
    layout: &Layout,
    scope: &Scope,
    bytes: &mut Vec<u8>,
) -> Result<(), String> {
    let fills =
        fill::for_layout(pass.immediates.as_ref().ok_or("the pass gives none")?, layout, scope)?;
    let column = |(fill, field): (&Fill, _)| match fill {
        Fill::Cycle(_) => fill.generate(layout, field, "", 0, &mut Reader::new(".".as_ref())),
        _ => Err("they take numbers and arithmetic only".to_owned()),
    };
    let columns = fills.iter().zip(&layout.fields).map(column).collect::<Result<Vec<_>, _>>()?;
    bytes.resize(bytes.len().max(layout.bytes as usize), 0);
    layout.pack(&columns, &mut bytes[..layout.bytes as usize], false);
    Ok(())
}
