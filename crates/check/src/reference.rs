//! Expected values from a file, a built-in CPU reference or the user's command.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use bytemuck::{cast_slice, try_cast_slice};
use rayon::prelude::*;
use shader_bench_builds::os;
use shader_bench_builds::shell::{self, Deadline, Ending, Scratch};
use shader_bench_record::Reference;
use shader_bench_suites as suites;
use shader_bench_workload::{
    CHUNK, Cause, CheckSpec, Column, Data, NoVerdict, Number, Plan, ReferenceSpec, Role, files,
    join,
};

use crate::output::{Member, Output};

/// A filled member, with its shape and whether it lies in rows that make up the whole buffer.
struct Input<'a> {
    buffer: &'a str,
    member: &'a str,
    column: &'a Column,
    shape: Vec<u64>,
    by_row: bool,
}

/// The members that any build declares, buffer by buffer. An input whose value varies with a loop
/// is left out.
fn inputs(data: &Data) -> Vec<Input<'_>> {
    let mut inputs = Vec::new();
    let mut seen = HashSet::new();
    for (build, plan) in data.plans() {
        for (id, resource) in plan.resources.with_ids() {
            let buffer = resource.item();
            let layout = &resource.layout;
            for (field, column) in layout.fields.iter().zip(data.columns(build, id)) {
                if buffer == resource.name && seen.insert((buffer, &field.name)) {
                    let by_row = field.in_rows && layout.rows.start == 0;
                    inputs.push(Input {
                        buffer,
                        member: &field.name,
                        column,
                        shape: layout.shape(field),
                        by_row,
                    });
                }
            }
        }
    }
    inputs.sort_by_key(|input| input.buffer);
    inputs
}

/// Where an output's values come from. The `expect` files hold for one set of inputs only.
pub(crate) fn source(spec: &CheckSpec, output: &Output, has_files: bool) -> Reference {
    match spec.reference {
        _ if output.spec.is_implied => Reference::Baseline,
        _ if output.spec.expect.is_some() && has_files => Reference::File,
        _ if output.spec.expect.is_some() => Reference::Baseline,
        Some(ReferenceSpec::Builtin { .. }) => Reference::Cpu,
        Some(ReferenceSpec::Command(_)) => Reference::Command,
        None => Reference::Baseline,
    }
}

/// For each output, its members' values cut to the count, unless they come from the baseline.
pub(crate) fn compute(
    spec: &CheckSpec,
    outputs: &[Output],
    data: &Data,
    has_files: bool,
    timeout: Duration,
) -> Result<Vec<Option<Vec<Column>>>, NoVerdict> {
    let plans: Vec<_> = data.plans().map(|(_, plan)| plan).collect();
    let open: Vec<_> = outputs
        .iter()
        .filter(|output| output.spec.expect.is_none() && !output.spec.is_implied)
        .collect();
    let computed = match &spec.reference {
        Some(ReferenceSpec::Builtin { builtin }) if !open.is_empty() => {
            from_cpu(spec, builtin, &inputs(data), &open)
                .map_err(|cause| NoVerdict::failed(format!("the reference `{builtin}`: {cause}")))?
        }
        Some(ReferenceSpec::Command(line)) if !open.is_empty() => {
            from_command(spec, line, &inputs(data), (&open, &plans), timeout)?
        }
        _ => Vec::new(),
    };
    let mut computed = computed.into_iter();
    let stated = |output: &Output| match &output.spec.expect {
        Some(file) if has_files => output.spec.read(&plans, &spec.folder, file).map(Some),
        Some(_) => Ok(None),
        None if output.spec.is_implied => Ok(None),
        None => Ok(computed.next()),
    };
    let mut all: Vec<_> =
        outputs.iter().map(stated).collect::<Result<_, _>>().map_err(NoVerdict::failed)?;
    let counts: Vec<_> = outputs.iter().map(|output| count(output, outputs, &all, data)).collect();
    for ((output, columns), count) in outputs.iter().zip(&mut all).zip(counts) {
        let Some(columns) = columns else { continue };
        output
            .members
            .iter()
            .zip(&mut *columns)
            .for_each(|(member, whole)| *whole = member.view(whole));
        output.cut(columns, count);
    }
    Ok(all)
}

/// How many of an output's rows count, as the reference or an input says.
fn count(
    output: &Output,
    outputs: &[Output],
    stated: &[Option<Vec<Column>>],
    data: &Data,
) -> Option<u64> {
    let (buffer, member) = output.spec.counter.as_ref()?;
    let computed =
        outputs.iter().zip(stated).find(|(output, _)| output.spec.name == *buffer).and_then(
            |(output, columns)| {
                Some(
                    &columns.as_ref()?
                        [output.members.iter().position(|own| own.field.name == *member)?],
                )
            },
        );
    let given = data.plans().find_map(|(build, plan)| {
        let (id, input) = plan.find(buffer).filter(|(_, resource)| resource.role == Role::Input)?;
        Some(
            &data.columns(build, id)
                [input.layout.fields.iter().position(|field| field.name == *member)?],
        )
    });
    computed.or(given).filter(|column| column.len() == 1).map(|column| column.get(0))
}

/// Values that have the reference's type already are not copied.
fn for_cpu<'a>(input: &Input<'a>) -> Result<(String, suites::Column<'a>), String> {
    let Column { number, bytes } = input.column;
    let indexes = (0..input.column.len()).into_par_iter().with_min_len(CHUNK);
    let values = indexes.map(|index| input.column.get(index));
    let column = match (number, try_cast_slice::<u8, u32>(bytes)) {
        (Number::U32, Ok(words)) => suites::Column::U32(words.into()),
        (Number::F32, Ok(words)) => suites::Column::F32(cast_slice(words).into()),
        (Number::U16 | Number::U32, _) => values.map(|bits| bits as u32).collect::<Vec<_>>().into(),
        _ if *number == Number::F32 || number.is_normalised() => {
            values.map(|bits| number.value(bits) as f32).collect::<Vec<_>>().into()
        }
        _ => return Err(format!("`{}` holds {number}, not u32 or f32", input.buffer)),
    };
    Ok((join(input.buffer, input.member), column))
}

fn from_cpu(
    spec: &CheckSpec,
    name: &str,
    inputs: &[Input<'_>],
    outputs: &[&Output],
) -> Result<Vec<Vec<Column>>, String> {
    let (_, reference) =
        suites::references().find(|(known, _)| *known == name).ok_or("it does not exist")?;
    let columns = inputs.iter().map(for_cpu).collect::<Result<_, _>>()?;
    let results = reference(&suites::Inputs { columns, params: spec.params.clone() })?;
    let column = |output: &Output, Member { field, layout, .. }: &Member| {
        let name = join(&output.spec.name, &field.name);
        let column = match results.get(&name).ok_or_else(|| format!("it computes no `{name}`"))? {
            suites::Column::U32(values) => {
                Column::from_fn(Number::U32, values.len(), |index| values[index].into())
            }
            suites::Column::F32(values) => {
                Column::from_fn(Number::F32, values.len(), |index| values[index].to_bits().into())
            }
        };
        let length = column.len() as u64;
        let all = layout.values(field);
        if length > all || (length < all && output.spec.counter.is_none()) {
            return Err(format!(
                "it computes {length} values of `{name}`, but the buffer has {all}"
            ));
        }
        column.convert(field.number)
    };
    outputs
        .iter()
        .map(|output| output.members.iter().map(|member| column(output, member)).collect())
        .collect()
}

fn write_inputs(spec: &CheckSpec, folder: &Path, inputs: &[Input<'_>]) -> io::Result<()> {
    fs::create_dir(folder.join("expected"))?;
    fs::write(folder.join("params.json"), serde_json::to_vec(&spec.params)?)?;
    for members in inputs.chunk_by(|a, b| a.buffer == b.buffer) {
        let mut file =
            BufWriter::new(File::create(folder.join(format!("{}.npy", members[0].buffer)))?);
        let by_row =
            members.iter().all(|member| member.by_row && member.shape[0] == members[0].shape[0]);
        let members: Vec<_> = members
            .iter()
            .map(|member| (member.member, member.column, member.shape.clone()))
            .collect();
        files::npy::write(&mut file, &members, by_row)?;
        file.flush()?;
    }
    Ok(())
}

fn from_command(
    spec: &CheckSpec,
    line: &str,
    inputs: &[Input<'_>],
    (outputs, plans): (&[&Output], &[&Plan]),
    timeout: Duration,
) -> Result<Vec<Vec<Column>>, NoVerdict> {
    let unwritable = |error| {
        NoVerdict::failed(format!("cannot write the inputs of the reference command: {error}"))
    };
    let scratch = Scratch::new().map_err(|error| unwritable(error.kind()))?;
    write_inputs(spec, scratch.path(), inputs).map_err(|error| unwritable(error.kind()))?;
    let mut command = os::shell_on(line, scratch.path());
    let deadline = Deadline { timeout, cancelled: &AtomicBool::new(false) };
    shell::run(command.current_dir(&spec.folder), deadline).map_err(|error| NoVerdict {
        cause: if matches!(error.ending, Ending::TimedOut(_)) {
            Cause::TimedOut
        } else {
            Cause::Failed
        },
        detail: Some(format!("`{line}` printed:\n{}", error.output)),
        ..NoVerdict::failed(format!("the reference command {error}"))
    })?;
    let read = |output: &&Output| {
        output.spec.read(plans, scratch.path(), &format!("expected/{}.npy", output.spec.name))
    };
    outputs
        .iter()
        .map(read)
        .collect::<Result<_, _>>()
        .map_err(|cause| NoVerdict::failed(format!("the reference command's {cause}")))
}
