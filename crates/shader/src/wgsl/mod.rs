//! Reflection of WGSL, through naga.

mod code;
pub(crate) mod constants;
pub(crate) mod external;
mod items;
mod lines;
pub(crate) mod loops;
pub(crate) mod lower;
mod needs;
mod outline;
mod parsing;
mod types;

use std::error::Error;
use std::rc::Rc;

use naga::back::pipeline_constants::{PipelineConstantError, process_overrides};
use naga::valid::{Capabilities, GlobalUse, ModuleInfo};
use naga::{AddressSpace, Handle, ShaderStage};

use self::constants::{described, given_overrides};
use crate::entry::Entry;
use crate::error::ShaderError;
use crate::file::{ShaderFile, WgslRules};
use crate::program::{Access, Module, Override, Program, Stage, Variable};

/// naga recurses once for each operator of a chain, and a stack overflow cannot be caught.
const MAX_OPERATORS: usize = 10_000;

pub(crate) fn reflect(file: &ShaderFile, entry: Entry<'_>) -> Result<Program, ShaderError> {
    let text = text(file)?;
    let source = &*text.for_naga;
    let module = parse_text(file, source)?;
    let info = validate(file, source, &module)?;
    let found = listed_entry_points(&module);
    let name = &found[entry.choose(&found)?].1;
    let index = module.entry_points.iter().position(|point| &point.name == name);
    let index = index.expect("the name was listed from this module");
    let stage = module.entry_points[index].stage;

    let overrides = given_overrides(&module, entry.overrides)?;
    let constants = overrides.iter().cloned().collect();
    let (resolved, _) = process_overrides(&module, &info, Some((stage, name)), &constants)
        .map_err(|error| match error {
            PipelineConstantError::MissingValue(name) => ShaderError::request(format!(
                "override `{name}` has no default\n  give it a value under [overrides]"
            )),
            other => ShaderError::request(format!("the overrides do not fit: {}", causes(&other))),
        })?;

    let usage = info.get_entry_point(index);
    let named = if text.is_outline { outline::used_names(text.written, name) } else { Vec::new() };
    let mut variables = Vec::new();
    let mut immediates = None;
    for (handle, global) in module.global_variables.iter() {
        let used = !usage[handle].is_empty()
            || global.name.as_ref().is_some_and(|name| named.contains(name));
        let name = global.name.clone();
        let unfit = |cause| {
            let line = module.global_variables.get_span(handle).location(source).line_number;
            let cause = format!("variable `{}`: {cause}", global.name.as_deref().unwrap_or("?"));
            ShaderError { line: Some(line), ..ShaderError::new(cause) }
        };
        match (&global.binding, types::slot(&module, global)) {
            (Some(at), Ok(slot)) => {
                let does = |any| usage[handle].intersects(any | GlobalUse::ATOMIC);
                let access = Access::new(does(GlobalUse::READ), does(GlobalUse::WRITE));
                let (group, binding) = (at.group, at.binding);
                // naga lets no function take a pointer to a bound variable.
                let is_traced = true;
                variables.push(Variable { name, group, binding, used, access, is_traced, slot });
            }
            (Some(_), Err(cause)) if used => return Err(unfit(cause)),
            (None, _) if used && global.space == AddressSpace::Immediate => {
                immediates = Some(types::layout(&module, global.ty, 0).map_err(unfit)?);
            }
            _ => {}
        }
    }
    variables.sort_by_key(|variable| (variable.group, variable.binding));

    let function = &module.entry_points[index].function;
    let arguments = function
        .arguments
        .iter()
        .map(|argument| (argument.name.as_ref(), argument.ty, &argument.binding));
    let inputs = arguments.flat_map(|argument| types::bound_parts(&module, argument));
    let result = function.result.iter().map(|result| (None, result.ty, &result.binding));
    let outputs: Vec<_> = result.flat_map(|result| types::bound_parts(&module, result)).collect();
    let is_read = |(handle, expression): (Handle<naga::Expression>, &naga::Expression)| {
        matches!(expression, naga::Expression::FunctionArgument(_)) && usage[handle].ref_count > 0
    };
    let place = |handle: Handle<naga::GlobalVariable>| {
        module.global_variables[handle].binding.map(|binding| (binding.group, binding.binding))
    };
    let samplings = usage.sampling_set.iter();
    let mut samplings: Vec<_> = samplings
        .filter_map(|sampling| Some([place(sampling.image)?, place(sampling.sampler)?]))
        .collect();
    samplings.sort_unstable();
    let (least, features) = needs::least(source, &module, name);
    let mut program = Program {
        inputs: inputs.filter_map(|input| types::location(&module, input)).collect(),
        outputs: outputs.iter().filter_map(|&output| types::location(&module, output)).collect(),
        file_bytes: file.bytes.len() as u64,
        reads_inputs: function.expressions.iter().any(is_read),
        writes_depth: outputs
            .iter()
            .any(|output| *output.2 == naga::Binding::BuiltIn(naga::BuiltIn::FragDepth)),
        modes: types::modes(&module.entry_points[index], outputs.iter().map(|output| output.2)),
        samplings,
        label: file.label.clone(),
        artifact: file.artifact(name, code::count(&resolved, name)),
        stage: entry.stage,
        constants: constants::values(&module, &resolved, entry.overrides),
        overrides: module.overrides.iter().map(|(_, item)| described(item)).collect(),
        has_loops: code::has_loops(&resolved),
        features,
        written: (least != text.written).then(|| text.written.into()),
        is_outline: text.is_outline,
        module: Module::Wgsl { source: least.into(), overrides },
        variables,
        immediates,
    };
    if text.is_outline {
        outline::assume_the_most(&mut program);
    }
    Ok(program)
}

pub(crate) fn entry_points(file: &ShaderFile) -> Result<Vec<(Stage, String)>, ShaderError> {
    Ok(listed_entry_points(&*parse(file)?))
}

pub(crate) fn overrides(file: &ShaderFile) -> Result<Vec<Override>, ShaderError> {
    Ok(parse(file)?.overrides.iter().map(|(_, item)| described(item)).collect())
}

pub(crate) fn required_overrides(file: &ShaderFile) -> Result<Vec<String>, ShaderError> {
    let module = parse(file)?;
    let required = module.overrides.iter().filter(|(_, item)| item.init.is_none());
    Ok(required.filter_map(|(_, item)| item.name.clone()).collect())
}

struct Text<'a> {
    written: &'a str,
    for_naga: String,
    is_outline: bool,
}

fn text(file: &ShaderFile) -> Result<Text<'_>, ShaderError> {
    let written = std::str::from_utf8(&file.bytes)
        .map_err(|error| ShaderError::new(format!("not UTF-8 text: {error}")))?;
    let written = written.trim_start_matches('\u{feff}');
    let whole = needs::without_directives_for_browsers(written);
    let is_taken = |source: &String| {
        parse_text(file, source).is_ok_and(|module| validate(file, source, &module).is_ok())
    };
    let needs_outline = file.rules == WgslRules::OfTheRuntime && !is_taken(&whole);
    let outline = needs_outline.then(|| outline::outline(written)).filter(is_taken);
    Ok(Text { written, is_outline: outline.is_some(), for_naga: outline.unwrap_or(whole) })
}

fn parse(file: &ShaderFile) -> Result<Rc<naga::Module>, ShaderError> {
    parse_text(file, &text(file)?.for_naga)
}

fn parse_text(file: &ShaderFile, source: &str) -> Result<Rc<naga::Module>, ShaderError> {
    let operators =
        |part: &str| part.bytes().filter(|byte| b"+-*/%&|^<>!~.[".contains(byte)).count();
    if source.split([';', ',', '{', '}']).any(|part| operators(part) > MAX_OPERATORS) {
        let cause = format!("an expression has more operators than the limit of {MAX_OPERATORS}");
        return Err(ShaderError::new(cause));
    }
    parsing::parsed(source).map_err(|error| {
        let line = error.location(source).map(|place| place.line_number);
        let failing = line.and_then(|line| source.lines().nth(line as usize - 1)).unwrap_or("");
        let cause = if failing.trim_start().starts_with('#') {
            "WGSL has no `#include`, `#import` or other directive\n  \
             expand the source with --build-command, which writes plain WGSL to $BENCH_OUT"
        } else {
            error.message()
        };
        let detail = Some(error.emit_to_string_with_path(source, &file.label));
        ShaderError { line, detail, ..ShaderError::new(cause) }
    })
}

fn validate(
    file: &ShaderFile,
    source: &str,
    module: &naga::Module,
) -> Result<ModuleInfo, ShaderError> {
    needs::validator(Capabilities::all()).validate(module).map_err(|error| ShaderError {
        line: error.spans().last().map(|(span, _)| span.location(source).line_number),
        detail: Some(error.emit_to_string_with_path(source, &file.label)),
        ..ShaderError::new(causes(error.as_inner()))
    })
}

fn causes(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

fn listed_entry_points(module: &naga::Module) -> Vec<(Stage, String)> {
    let stage = |stage| match stage {
        ShaderStage::Compute => Some(Stage::Compute),
        ShaderStage::Vertex => Some(Stage::Vertex),
        ShaderStage::Fragment => Some(Stage::Fragment),
        _ => None,
    };
    let points = module.entry_points.iter();
    points.filter_map(|point| Some((stage(point.stage)?, point.name.clone()))).collect()
}
