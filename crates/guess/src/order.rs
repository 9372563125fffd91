//! The order in which a module's compute entry points run.

use shader_bench_shader::{Access, Program, Slot};

/// The group and the binding of each buffer and texture that a program uses, and what it does there.
fn accesses(program: &Program) -> impl Iterator<Item = ((u32, u32), Access)> {
    program.variables.iter().filter(|variable| variable.used).map(|variable| {
        let access = match variable.slot {
            Slot::StorageTexture { access, .. } => access,
            Slot::Storage { .. } => variable.access,
            _ => Access::Read,
        };
        ((variable.group, variable.binding), access)
    })
}

/// Whether `writer` writes something that `reader` reads, in a way that `is_reading` accepts.
fn feeds(writer: &Program, reader: &Program, is_reading: fn(Access) -> bool) -> bool {
    let mut written = accesses(writer).filter(|(_, access)| *access != Access::Read);
    written
        .any(|(place, _)| accesses(reader).any(|(own, access)| own == place && is_reading(access)))
}

/// The order of the file, except that a program waits for those that write what it only reads.
/// Where two feed each other, the file decides.
pub(crate) fn by_data_flow(mut programs: Vec<Program>) -> Vec<Program> {
    let waits_for = |own: &Program, other: &Program| {
        feeds(other, own, |access| access == Access::Read)
            && !feeds(own, other, |access| access != Access::Write)
    };
    let mut ordered = Vec::new();
    while !programs.is_empty() {
        let is_ready = |own: &Program| !programs.iter().any(|other| waits_for(own, other));
        ordered.push(programs.remove(programs.iter().position(is_ready).unwrap_or(0)));
    }
    ordered
}
