//! The values of a WGSL module's constants and overrides.

use std::collections::BTreeMap;

use naga::{Expression, Handle, Literal, ScalarKind};

use crate::entry::given_value;
use crate::error::ShaderError;
use crate::program::Override;

pub(super) fn described(item: &naga::Override) -> Override {
    Override { id: item.id.map(u32::from), names: item.name.iter().cloned().collect() }
}

/// Keyed as wgpu knows them: by the id if there is one, and otherwise by the name.
pub(super) fn given_overrides(
    module: &naga::Module,
    given: &BTreeMap<String, f64>,
) -> Result<Vec<(String, f64)>, ShaderError> {
    let mut overrides = Vec::new();
    for (_, item) in module.overrides.iter() {
        let Some((key, value)) = given_value(given, described(item).keys())? else { continue };
        let is_float = module.types[item.ty].inner.scalar_kind() == Some(ScalarKind::Float);
        if !is_float && value.fract() != 0.0 {
            return Err(ShaderError::request(format!("override `{key}` cannot hold {value}")));
        }
        overrides.extend(described(item).keys().next().map(|key| (key, value)));
    }
    Ok(overrides)
}

/// `resolved` lacks what the entry point does not use, which the module as parsed still has.
pub(super) fn values(
    module: &naga::Module,
    resolved: &naga::Module,
    given: &BTreeMap<String, f64>,
) -> BTreeMap<String, f64> {
    let overrides = module.overrides.iter().filter_map(|(_, item)| {
        let given = described(item).keys().find_map(|key| given.get(&key).copied());
        Some((item.name.clone()?, given.or_else(|| scalar_value(module, item.init?))?))
    });
    let constants = [module, resolved].into_iter().flat_map(|module| {
        let constants = module.constants.iter();
        constants
            .filter_map(|(_, item)| Some((item.name.clone()?, scalar_value(module, item.init)?)))
    });
    overrides.chain(constants).collect()
}

/// naga folds a constant without a stated type away, so a typed one is declared to catch its value.
pub(crate) fn folded(source: &str, name: &str) -> Option<f64> {
    const PROBE: &str = "shader_bench_probe";
    let probing = format!("enable wgpu_f64;\n{source}\nconst {PROBE} = f64({name});");
    let module = naga::front::wgsl::parse_str(&probing).ok()?;
    let (_, probe) =
        module.constants.iter().find(|(_, item)| item.name.as_deref() == Some(PROBE))?;
    scalar_value(&module, probe.init)
}

fn scalar_value(module: &naga::Module, expression: Handle<Expression>) -> Option<f64> {
    match module.global_expressions[expression] {
        Expression::Constant(handle) => scalar_value(module, module.constants[handle].init),
        Expression::ZeroValue(ty) => {
            matches!(module.types[ty].inner, naga::TypeInner::Scalar(_)).then_some(0.0)
        }
        Expression::Literal(literal) => Some(match literal {
            Literal::F64(value) | Literal::AbstractFloat(value) => value,
            Literal::F32(value) => value.into(),
            Literal::F16(value) => value.into(),
            Literal::U16(value) => value.into(),
            Literal::I16(value) => value.into(),
            Literal::U32(value) => value.into(),
            Literal::I32(value) => value.into(),
            Literal::U64(value) => value as f64,
            Literal::I64(value) | Literal::AbstractInt(value) => value as f64,
            Literal::Bool(value) => u8::from(value).into(),
        }),
        _ => None,
    }
}
