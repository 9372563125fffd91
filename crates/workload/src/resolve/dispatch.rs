//! The workgroup counts of a dispatch.

use shader_bench_builds::document::{At, InputError};
use shader_bench_shader::Program;

use super::programs::workgroup_size;
use crate::format::{Amount, PassSpec};
use crate::scope::Scope;

/// The groups in one dimension that every adapter allows.
const PORTABLE_GROUPS: u64 = 65_535;

pub(super) fn groups(
    pass: &PassSpec,
    program: &Program,
    scope: &Scope,
    at: &At<'_>,
) -> Result<[u64; 3], InputError> {
    let extent = |amounts: &[Amount], key| {
        let mut extent = [1; 3];
        for (value, amount) in extent.iter_mut().zip(amounts) {
            *value = scope.whole(amount, 1, &at.key(key))?;
        }
        Ok(extent)
    };
    let mut groups = extent(pass.groups.as_deref().unwrap_or_default(), "groups")?;
    if let Some(amounts) = &pass.threads {
        let threads = extent(amounts, "threads")?;
        let size = workgroup_size(program).map(u64::from);
        groups = [0, 1, 2].map(|axis| threads[axis].div_ceil(size[axis]));
    }
    if pass.fold {
        let rows = groups[0].div_ceil(PORTABLE_GROUPS);
        groups = [groups[0].div_ceil(rows), rows, 1];
    }
    Ok(groups)
}
