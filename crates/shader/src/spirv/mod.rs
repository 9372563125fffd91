//! Reflection of SPIR-V. The module itself goes to the driver untranslated and unvalidated, so
//! this is the only check of its interface.

mod attachments;
mod code;
mod constants;
mod cubes;
mod edits;
mod images;
mod layers;
mod locations;
mod needs;
mod rewrite;
mod scalar;
mod types;
mod writer;

use std::collections::BTreeMap;

use shader_bench_spirv::{Declarations, Id, Index, decode};
use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

pub(crate) use self::edits::{embed_sources, moved, with_sources, without_sources};
pub(crate) use self::rewrite::rebound;
use self::types::Types;
use crate::entry::Entry;
use crate::error::{ShaderError, malformed};
use crate::feature::Feature;
use crate::file::ShaderFile;
use crate::program::{Module, Override, Program, Stage, Variable};

pub(crate) fn entry_points(file: &ShaderFile) -> Result<Vec<(Stage, String)>, ShaderError> {
    Ok(listed_entry_points(&Index::new(&decode(&file.bytes)?)?).0)
}

pub(crate) fn overrides(file: &ShaderFile) -> Result<Vec<Override>, ShaderError> {
    Ok(constants::specialisable(&Index::new(&decode(&file.bytes)?)?))
}

pub(crate) fn override_values(
    file: &ShaderFile,
    given: &[(u32, Vec<u8>)],
) -> Result<BTreeMap<String, f64>, ShaderError> {
    constants::decoded(&Index::new(&decode(&file.bytes)?)?, given)
}

pub(crate) fn reflect(file: &ShaderFile, entry: Entry<'_>) -> Result<Program, ShaderError> {
    let words = constants::specialise(&decode(&file.bytes)?, entry.overrides)?;
    let written = Index::new(&words)?;
    let (found, functions) = listed_entry_points(&written);
    let chosen = entry.choose(&found)?;
    // The counts are those of the file, whatever is rewritten for wgpu's sake.
    let (mut code, _) = code::walk(&written, functions[chosen])?;
    let layered = cubes::as_arrays(layers::in_place_of_arrays(&words, &written)?)?;
    let mut words = rewrite::with_samplers_split(&layered, &Index::new(&layered)?)?;
    match entry.stage {
        Stage::Vertex => words = rewrite::with_y_negated(&words, functions[chosen])?,
        Stage::Fragment => words = attachments::as_textures(words, functions[chosen])?,
        Stage::Compute => {}
    }
    let index = Index::new(&words)?;
    let mut features = needs::features(&index, words[1])?;
    let declarations = Declarations::new(&index);
    let types = Types { index: &index, declarations: &declarations };
    let (_, mut usage) = code::walk(&index, functions[chosen])?;
    usage.images.settle();
    if entry.stage == Stage::Compute {
        code.workgroup_size = Some(workgroup_size(&types, functions[chosen])?);
    }

    let mut variables = Vec::new();
    let mut immediates = None;
    for item in index.all(Op::Variable) {
        let id = item.operand(1)?;
        let used = usage.mentioned.contains(&id);
        match StorageClass::from_u32(item.operand(2)?) {
            Some(StorageClass::Workgroup) if used => {
                let bytes = declarations.pointee(item)?.packed_bytes.ok_or_else(|| {
                    ShaderError::new("a workgroup array's length is no positive constant")
                })?;
                code.workgroup_bytes = code.workgroup_bytes.saturating_add(bytes);
            }
            Some(StorageClass::PushConstant) if used => {
                immediates = Some(types.layout(&*declarations.pointee(item)?)?);
            }
            Some(
                StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant,
            ) => {
                let (group, binding) =
                    index.place(id).ok_or_else(|| malformed("a variable has no binding"))?;
                let name = index.name(id, None);
                let access = usage.access(id);
                match types.slot(item, &usage.images) {
                    Ok(slot) => {
                        let is_traced = usage.is_traced(id);
                        variables.push(Variable {
                            name,
                            group,
                            binding,
                            used,
                            access,
                            is_traced,
                            slot,
                        })
                    }
                    Err(error) if used => {
                        return Err(ShaderError::new(format!(
                            "binding {binding}: {}",
                            error.cause
                        )));
                    }
                    Err(_) => {}
                }
            }
            _ => {}
        }
    }
    variables.sort_by_key(|variable| (variable.group, variable.binding));
    images::name_split_samplers(&mut variables);

    let interface = |class| index.interface(functions[chosen], class);
    let used = |class| {
        let ids = interface(class).into_iter().map(|item| item.operands[1]);
        ids.filter(|id| usage.mentioned.contains(id))
    };
    let locations = |class| locations::of(&types, &interface(class), &usage.mentioned);
    features.extend(immediates.as_ref().map(|_| Feature::IMMEDIATES));
    Ok(Program {
        written: None,
        is_outline: false,
        label: file.label.clone(),
        artifact: file.artifact(&found[chosen].1, code),
        file_bytes: file.code().len() as u64,
        stage: entry.stage,
        has_loops: index.functions.values().flatten().any(|item| item.op == Some(Op::LoopMerge)),
        constants: constants::named(&index, &declarations),
        overrides: constants::specialisable(&index),
        module: Module::Spirv(words.as_slice().into()),
        inputs: locations(StorageClass::Input)?,
        outputs: locations(StorageClass::Output)?,
        reads_inputs: used(StorageClass::Input).next().is_some(),
        writes_depth: used(StorageClass::Output).any(|id| {
            index.decoration(id, None, Decoration::BuiltIn) == Some(BuiltIn::FragDepth as u32)
        }),
        modes: locations::modes(&types, functions[chosen], &interface(StorageClass::Output)),
        samplings: usage.images.samplings(&index),
        variables,
        immediates,
        features,
    })
}

/// The stage and name of each entry point that wgpu can run, and the function of each.
pub(crate) fn listed_entry_points(index: &Index<'_>) -> (Vec<(Stage, String)>, Vec<Id>) {
    let points = index.entry_points().filter_map(|point| {
        let stage = match point.model {
            ExecutionModel::GLCompute => Stage::Compute,
            ExecutionModel::Vertex => Stage::Vertex,
            ExecutionModel::Fragment => Stage::Fragment,
            _ => return None,
        };
        Some(((stage, point.name), point.function))
    });
    points.unzip()
}

fn workgroup_size(types: &Types<'_>, function: Id) -> Result<[u32; 3], ShaderError> {
    let index = types.index;
    let mode = |op, mode: ExecutionMode| {
        index.all(op).find_map(|item| item.operands.strip_prefix(&[function, mode as u32]))
    };
    let by_ids = mode(Op::ExecutionModeId, ExecutionMode::LocalSizeId);
    let size = match (constants::marked_size(index), by_ids) {
        (Some(marked), _) => types.declarations.vector(marked.operands[1]),
        (None, Some(ids)) => ids.iter().map(|&id| types.declarations.number(id)).collect(),
        (None, None) => mode(Op::ExecutionMode, ExecutionMode::LocalSize)
            .map(|sides| sides.iter().map(|&side| side.into()).collect()),
    };
    let size = size.and_then(|size| <[f64; 3]>::try_from(size).ok());
    let size = size.map(|size| size.map(|side| side as u32)).filter(|size| !size.contains(&0));
    size.ok_or_else(|| ShaderError::new("its workgroup size is missing, zero or no constant"))
}
