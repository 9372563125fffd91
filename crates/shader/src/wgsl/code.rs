//! Static counts over naga's form of an entry point.

use std::collections::BTreeSet;

use naga::{AddressSpace, Expression, ShaderStage, Statement};
use shader_bench_record::Code;

/// `module` has its overrides resolved, so that sizes are known.
pub(super) fn count(module: &naga::Module, entry: &str) -> Code {
    let point = module.entry_points.iter().find(|point| point.name == entry);
    let point = point.expect("resolving overrides keeps the entry point");
    let workgroup_size = (point.stage == ShaderStage::Compute).then_some(point.workgroup_size);
    let mut code = Code { workgroup_size, ..Code::default() };
    let mut called = BTreeSet::new();
    let mut globals = BTreeSet::new();
    let mut pending = vec![&point.function];
    while let Some(function) = pending.pop() {
        globals.extend(function.expressions.iter().filter_map(
            |(_, expression)| match *expression {
                Expression::GlobalVariable(global) => Some(global),
                _ => None,
            },
        ));
        naga::proc::any_statement(&function.body, &mut |statement| {
            tally(&mut code, function, statement);
            if let Statement::Call { function, .. } = *statement
                && called.insert(function)
            {
                pending.push(&module.functions[function]);
            }
            false
        });
    }
    code.workgroup_bytes = globals
        .into_iter()
        .map(|global| &module.global_variables[global])
        .filter(|global| global.space == AddressSpace::WorkGroup)
        .map(|global| u64::from(module.types[global.ty].inner.size(module.to_ctx())))
        .sum();
    code
}

fn tally(code: &mut Code, function: &naga::Function, statement: &Statement) {
    match statement {
        Statement::Block(_) => return,
        Statement::Emit(range) => {
            for handle in range.clone() {
                code.instructions += 1;
                code.loads += u64::from(matches!(
                    function.expressions[handle],
                    Expression::Load { .. }
                        | Expression::ImageLoad { .. }
                        | Expression::ImageSample { .. }
                ));
            }
            return;
        }
        Statement::Store { .. } | Statement::ImageStore { .. } => code.stores += 1,
        Statement::If { .. } | Statement::Switch { .. } => code.branches += 1,
        Statement::Loop { break_if: Some(_), .. } => code.branches += 1,
        Statement::Atomic { .. } | Statement::ImageAtomic { .. } => code.atomics += 1,
        Statement::ControlBarrier(_)
        | Statement::MemoryBarrier(_)
        | Statement::WorkGroupUniformLoad { .. } => code.barriers += 1,
        _ => {}
    }
    code.instructions += 1;
}

pub(super) fn has_loops(module: &naga::Module) -> bool {
    let functions = module.functions.iter().map(|(_, function)| function);
    functions.chain(module.entry_points.iter().map(|point| &point.function)).any(|function| {
        naga::proc::any_statement(&function.body, &mut |statement| {
            matches!(statement, Statement::Loop { .. })
        })
    })
}
