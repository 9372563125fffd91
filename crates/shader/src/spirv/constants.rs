//! Specialisation constants: their names, and the patching of their values.

use std::collections::BTreeMap;

use shader_bench_spirv::{Declarations, Id, Index, Instruction};
use spirv::{BuiltIn, Decoration, ExecutionMode, Op};

use super::scalar::scalar;
use crate::entry::given_value;
use crate::error::ShaderError;
use crate::program::{Override, Scalar};

/// The specialisation constants by id. Several may share one: glslang gives a workgroup size a
/// nameless constant beside the named one.
fn by_id<'a>(index: &Index<'a>) -> BTreeMap<u32, Vec<Instruction<'a>>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for item in [Op::SpecConstant, Op::SpecConstantTrue, Op::SpecConstantFalse]
        .into_iter()
        .flat_map(|op| index.all(op))
    {
        if let Some(id) = index.decoration(item.operands[1], None, Decoration::SpecId) {
            found.entry(id).or_default().push(item);
        }
    }
    found
}

fn described(index: &Index<'_>, id: u32, items: &[Instruction<'_>]) -> Override {
    let names = items.iter().flat_map(|item| index.all_names(item.operands[1]));
    Override { id: Some(id), names: names.collect() }
}

pub(super) fn specialisable(index: &Index<'_>) -> Vec<Override> {
    by_id(index).iter().map(|(&id, items)| described(index, id, items)).collect()
}

/// The values that a Vulkan program's bytes stand for. Ids that the module lacks are passed over.
pub(super) fn decoded(
    index: &Index<'_>,
    given: &[(u32, Vec<u8>)],
) -> Result<BTreeMap<String, f64>, ShaderError> {
    let declarations = Declarations::new(index);
    let constants = by_id(index);
    let mut values = BTreeMap::new();
    for (id, bytes) in given {
        let Some(item) = constants.get(id).and_then(|items| items.first()) else { continue };
        let bits = bytes.iter().rev().fold(0, |bits: u64, &byte| bits << 8 | u64::from(byte));
        let ty = declarations.ty(item.operand(0)?)?;
        let value = match ty.number().filter(|_| item.op == Some(Op::SpecConstant)) {
            Some(number) => number.value(bits, ty.bits),
            None => f64::from(bits != 0),
        };
        values.insert(id.to_string(), value);
    }
    Ok(values)
}

/// Every scalar constant with a name, and each specialisation constant by its id as well.
pub(super) fn named(index: &Index<'_>, values: &Declarations) -> BTreeMap<String, f64> {
    let mut numbers: Vec<_> = values.numbers().collect();
    numbers.sort_by_key(|&(id, _)| id);
    let keys = |(id, value)| {
        let number = index.decoration(id, None, Decoration::SpecId).map(|id| id.to_string());
        index.all_names(id).chain(number).map(move |key| (key, value))
    };
    numbers.into_iter().flat_map(keys).collect()
}

/// The constant that is marked as the workgroup size, which outranks the execution mode.
pub(super) fn marked_size<'a>(index: &Index<'a>) -> Option<Instruction<'a>> {
    index.preamble.iter().copied().find(|item| {
        item.op.is_some_and(|op| op.is_constant())
            && index.decoration(item.operands[1], None, Decoration::BuiltIn)
                == Some(BuiltIn::WorkgroupSize as u32)
    })
}

/// The constants that are a side of some workgroup.
fn workgroup_sides(index: &Index<'_>) -> Vec<Id> {
    let modes = index.all(Op::ExecutionModeId);
    let modes =
        modes.filter(|mode| mode.operands.get(1) == Some(&(ExecutionMode::LocalSizeId as u32)));
    // Beside the mode, glslang writes `gl_WorkGroupSize` as an unmarked composite of its own.
    let composites = index.all(Op::SpecConstantComposite);
    modes.chain(composites).flat_map(|item| &item.operands[2..]).copied().collect()
}

/// The one value for constants that share an id and differ in their defaults. glslang gives the
/// nameless side of a workgroup the default 1 where the source states none, so that one yields.
fn common_default(
    index: &Index<'_>,
    (defaults, sides): (&Declarations, &[Id]),
    name: &str,
    items: &[Instruction<'_>],
) -> Result<Option<f64>, ShaderError> {
    let ids = items.iter().map(|item| item.operands[1]);
    let all: Vec<_> = ids.filter_map(|id| Some((id, defaults.number(id)?))).collect();
    if all.iter().all(|(_, value)| value.to_bits() == all[0].1.to_bits()) {
        return Ok(None);
    }
    let yields = |id, value| value == 1.0 && sides.contains(&id) && index.name(id, None).is_none();
    let mut stated = all.iter().filter(|&&(id, value)| !yields(id, value)).map(|(_, value)| *value);
    let first = stated.next();
    match first.zip(stated.find(|&other| Some(other) != first)) {
        Some((first, other)) => Err(ShaderError::request(format!(
            "specialisation constant `{name}` has two defaults, {first} and {other}\n  \
             give it a value under [overrides]"
        ))),
        None => Ok(first),
    }
}

/// wgpu hands a passthrough module no specialisation info, so the defaults are rewritten.
pub(super) fn specialise(
    words: &[u32],
    given: &BTreeMap<String, f64>,
) -> Result<Vec<u32>, ShaderError> {
    let index = Index::new(words)?;
    let mut patched = words.to_vec();
    let defaults = Declarations::new(&index);
    let sides = workgroup_sides(&index);
    for (id, items) in by_id(&index) {
        let constant = described(&index, id, &items);
        let name = constant.keys().last().unwrap_or_default();
        let (key, value) = match given_value(given, constant.keys())? {
            Some(given) => given,
            None => match common_default(&index, (&defaults, &sides), &name, &items)? {
                Some(value) => (&*name, value),
                None => continue,
            },
        };
        let unfit =
            || ShaderError::request(format!("specialisation constant `{key}` cannot hold {value}"));
        for item in items {
            if item.op == Some(Op::SpecConstant) {
                let bits =
                    encode(scalar(&*defaults.ty(item.operand(0)?)?)?, value).ok_or_else(unfit)?;
                let halves = [bits as u32, (bits >> 32) as u32];
                for (word, half) in
                    patched[item.position..][2..item.operands.len()].iter_mut().zip(halves)
                {
                    *word = half;
                }
            } else {
                let op = if value == 0.0 { Op::SpecConstantFalse } else { Op::SpecConstantTrue };
                patched[item.position - 1] = patched[item.position - 1] & 0xffff_0000 | op as u32;
            }
        }
    }
    Ok(patched)
}

fn encode(scalar: Scalar, value: f64) -> Option<u64> {
    let width = scalar.bytes() as i32 * 8;
    let range = match scalar {
        Scalar::F16 => return Some(half::f16::from_f64(value).to_bits().into()),
        Scalar::F32 => return Some((value as f32).to_bits().into()),
        Scalar::F64 => return Some(value.to_bits()),
        Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64 => 0.0..2f64.powi(width),
        Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => {
            -(2f64.powi(width - 1))..2f64.powi(width - 1)
        }
    };
    (value.fract() == 0.0 && range.contains(&value)).then_some(value as i128 as u64)
}
