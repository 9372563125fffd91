//! The numbers of one step: its workgroup counts and its immediates.

use std::sync::Arc;

use shader_bench_shader::Program;

use super::layouts::name_by_value;
use crate::fill;
use crate::format::{Amount, PassSpec};
use crate::layout::Layout;
use crate::scope::Scope;
use shader_bench_builds::document::{At, InputError};

/// The groups in one dimension that every adapter allows.
const PORTABLE_GROUPS: u64 = 65_535;

const ROUNDED_UP: &str =
    "`threads` rounds up to whole workgroups, so the kernel needs a bounds guard";

fn workgroup_size(program: &Program) -> [u32; 3] {
    program.artifact.code.workgroup_size.unwrap_or([1; 3])
}

/// The value that a name has in this build's shader.
pub(super) fn shader_value(program: &Program, name: &str) -> Option<f64> {
    let axis = ["workgroup_x", "workgroup_y", "workgroup_z"].iter().position(|axis| *axis == name);
    axis.map(|axis| workgroup_size(program)[axis].into()).or_else(|| program.constant(name))
}

/// The groups of a direct dispatch, and a note if that runs more threads than were asked for.
pub(super) fn groups(
    pass: &PassSpec,
    program: &Program,
    scope: &Scope,
    at: &At<'_>,
) -> Result<([u64; 3], Option<String>), InputError> {
    let extent = |amounts: &[Amount], key| {
        let mut extent = [1; 3];
        for (value, amount) in extent.iter_mut().zip(amounts) {
            *value = scope.whole(amount, 1, &at.key(key))?;
        }
        Ok(extent)
    };
    let (mut groups, mut note) =
        (extent(pass.groups.as_deref().unwrap_or_default(), "groups")?, None);
    if let Some(amounts) = &pass.threads {
        let (threads, size) = (extent(amounts, "threads")?, workgroup_size(program).map(u64::from));
        groups = [0, 1, 2].map(|axis| threads[axis].div_ceil(size[axis]));
        let rounds_up = (0..3).any(|axis| threads[axis] % size[axis] != 0);
        note = rounds_up.then(|| ROUNDED_UP.to_owned());
    }
    if pass.fold {
        let rows = groups[0].div_ceil(PORTABLE_GROUPS);
        groups = [groups[0].div_ceil(rows), rows, 1];
    }
    Ok((groups, note))
}

/// The layout of a program's immediates, named as `immediates` is written where it has no names.
pub(super) fn immediates_layout(
    pass: &PassSpec,
    program: &Program,
) -> Option<Result<Layout, String>> {
    let (mut layout, _) = Layout::of(program.immediates.as_ref()?);
    let named = pass.immediates.as_ref().map_or(Ok(()), |value| name_by_value(&mut layout, value));
    Some(named.and_then(|()| Ok(layout.close()?)).map(|()| layout))
}

/// One block of bytes for all of a step's stages, each of which may declare a part of it.
pub(super) fn immediates(
    pass: &PassSpec,
    stages: &[(Arc<Program>, Scope)],
    at: &At<'_>,
) -> Result<Vec<u8>, InputError> {
    let pack = |(program, scope): &(Arc<Program>, Scope), bytes: &mut Vec<u8>| {
        pack_immediates(pass, program, scope, bytes).map_err(|cause| {
            at.key("immediates").error(format!("the immediates of {}: {cause}", program.label))
        })
    };
    let mut bytes = Vec::new();
    stages.iter().try_for_each(|stage| pack(stage, &mut bytes))?;
    if let [first, _] = stages {
        let mut again = bytes.clone();
        pack(first, &mut again)?;
        if again != bytes {
            return Err(at
                .key("immediates")
                .error("the two stages put different values in the same bytes"));
        }
    }
    Ok(bytes)
}

fn pack_immediates(
    pass: &PassSpec,
    program: &Program,
    scope: &Scope,
    bytes: &mut Vec<u8>,
) -> Result<(), String> {
    const MAX_BYTES: u64 = 4096;
    let Some(layout) = immediates_layout(pass, program).transpose()? else { return Ok(()) };
    if layout.bytes > MAX_BYTES {
        return Err(format!("they are larger than the limit of {MAX_BYTES} bytes"));
    }
    let fills =
        fill::for_layout(pass.immediates.as_ref().ok_or("the pass gives none")?, &layout, scope)?;
    let column = |(fill, field): (&fill::Fill, _)| match fill {
        fill::Fill::Cycle(_) => fill.generate(&layout, field, "", 0, ".".as_ref()),
        _ => Err("they take numbers and arithmetic only".to_owned()),
    };
    let columns = fills.iter().zip(&layout.fields).map(column).collect::<Result<Vec<_>, _>>()?;
    bytes.resize(bytes.len().max(layout.bytes as usize), 0);
    layout.pack(&columns, &mut bytes[..layout.bytes as usize], false);
    Ok(())
}
