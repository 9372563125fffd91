//! Expected values from a file, a built-in CPU reference or the user's command.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use rayon::prelude::*;
use shader_bench_builds::shell::{self, Deadline, Ending, Scratch};
use shader_bench_record::{Reference, Side, Status};
use shader_bench_suites as suites;

use super::Rejection;
use super::output::{Member, Output};
use crate::column::Column;
use crate::files;
use crate::format::ReferenceSpec;
use crate::layout::join;
use crate::number::Number;
use crate::{Case, Data};

/// For each output: where its expected values come from, and those values unless that is the baseline.
pub(super) type Independent = Vec<(Reference, Option<Vec<Column>>)>;

/// A filled member, with its shape and whether it lies in rows that make up the whole buffer.
struct Input<'a> {
    buffer: &'a str,
    member: &'a str,
    column: &'a Column,
    shape: Vec<u64>,
    by_row: bool,
}

/// The members that either build declares, buffer by buffer.
fn inputs<'a>(case: &'a Case, data: &'a Data) -> Vec<Input<'a>> {
    let file = &case.workload.file;
    let mut inputs = Vec::<Input<'_>>::new();
    for buffer in file.buffers.keys().chain(file.textures.keys()) {
        for side in Side::BOTH {
            let Some((_, resource)) = data.find(side, buffer) else { continue };
            for field in &resource.layout.fields {
                let is_new = !inputs
                    .iter()
                    .any(|input| input.buffer == buffer && input.member == field.name);
                let column = data.column(side, resource, field).filter(|_| is_new);
                let (shape, by_row) = (
                    resource.layout.shape(field),
                    field.in_rows && resource.layout.rows.start == 0,
                );
                inputs.extend(column.map(|column| Input {
                    buffer,
                    member: &field.name,
                    column,
                    shape,
                    by_row,
                }));
            }
        }
    }
    inputs
}

pub(super) fn from_files(
    folder: &Path,
    file: &str,
    output: &Output,
) -> Result<Vec<Column>, String> {
    let column = |Member { field, layout, .. }: &Member| {
        files::read_column(folder, file, &field.name, layout, field, output.counter.is_some())
    };
    output.members.iter().map(column).collect()
}

pub(super) fn compute(
    case: &Case,
    data: &Data,
    outputs: &[Output],
    deadline: Deadline<'_>,
) -> Result<Independent, Rejection> {
    let open: Vec<_> = outputs.iter().filter(|output| output.spec.expect.is_none()).collect();
    let (kind, computed) = match &case.workload.file.reference {
        _ if open.is_empty() => (Reference::Baseline, Vec::new()),
        Some(ReferenceSpec::Builtin { builtin }) => {
            let computed = from_cpu(case, builtin, &inputs(case, data), &open);
            (
                Reference::Cpu,
                computed.map_err(|cause| {
                    Rejection::failed(format!("the reference `{builtin}`: {cause}"))
                })?,
            )
        }
        Some(ReferenceSpec::Command(line)) => {
            (Reference::Command, from_command(case, line, &inputs(case, data), &open, deadline)?)
        }
        None => (Reference::Baseline, Vec::new()),
    };
    let mut computed = computed.into_iter();
    let expected = |output: &Output| match &output.spec.expect {
        Some(file) => Ok((
            Reference::File,
            Some(from_files(case.workload.folder(), file, output).map_err(Rejection::failed)?),
        )),
        None => Ok((kind, computed.next())),
    };
    outputs.iter().map(expected).collect()
}

fn from_cpu(
    case: &Case,
    name: &str,
    inputs: &[Input<'_>],
    outputs: &[&Output],
) -> Result<Vec<Vec<Column>>, String> {
    let (_, reference) =
        suites::references().find(|(known, _)| *known == name).ok_or("it does not exist")?;
    let convert = |input: &Input<'_>| {
        let (column, number) = (input.column, input.column.number);
        let values = (0..column.len())
            .into_par_iter()
            .with_min_len(crate::column::CHUNK)
            .map(|index| column.get(index));
        let column = match number {
            Number::U32 => suites::Column::U32(values.map(|bits| bits as u32).collect()),
            Number::F32 | Number::Unorm8 => {
                suites::Column::F32(values.map(|bits| number.value(bits) as f32).collect())
            }
            _ => return Err(format!("`{}` holds {number}, not u32 or f32", input.buffer)),
        };
        Ok((join(input.buffer, input.member), column))
    };
    let columns = inputs.iter().map(convert).collect::<Result<_, _>>()?;
    let results = reference(&suites::Inputs { columns, params: case.scope.0.clone() })?;
    let column = |output: &Output, Member { field, layout, .. }: &Member| {
        let name = join(&output.name, &field.name);
        let column = match results.get(&name).ok_or_else(|| format!("it computes no `{name}`"))? {
            suites::Column::U32(values) => {
                Column::from_fn(Number::U32, values.len(), |index| values[index].into())
            }
            suites::Column::F32(values) => {
                Column::from_fn(Number::F32, values.len(), |index| values[index].to_bits().into())
            }
        };
        let (length, all) = (column.len() as u64, layout.values(field));
        if length > all || (length < all && output.counter.is_none()) {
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

fn write_inputs(case: &Case, folder: &Path, inputs: &[Input<'_>]) -> io::Result<()> {
    fs::create_dir(folder.join("expected"))?;
    fs::write(folder.join("params.json"), serde_json::to_vec(&case.scope.0)?)?;
    for members in inputs.chunk_by(|a, b| a.buffer == b.buffer) {
        let mut file =
            BufWriter::new(File::create(folder.join(format!("{}.npy", members[0].buffer)))?);
        let by_row = members.iter().all(|it| it.by_row && it.shape[0] == members[0].shape[0]);
        let members: Vec<_> =
            members.iter().map(|it| (it.member, it.column, it.shape.clone())).collect();
        files::npy::write(&mut file, &members, by_row)?;
        file.flush()?;
    }
    Ok(())
}

fn from_command(
    case: &Case,
    line: &str,
    inputs: &[Input<'_>],
    outputs: &[&Output],
    deadline: Deadline<'_>,
) -> Result<Vec<Vec<Column>>, Rejection> {
    let unwritable = |error| {
        Rejection::failed(format!("cannot write the inputs of the reference command: {error}"))
    };
    let scratch = Scratch::new().map_err(|error| unwritable(error.kind()))?;
    write_inputs(case, scratch.path(), inputs).map_err(|error| unwritable(error.kind()))?;
    let mut command =
        shell::command(&format!("{} \"$1\"", line.trim_end()), case.workload.folder());
    shell::run(command.arg(scratch.path()), deadline).map_err(|error| Rejection {
        status: if matches!(error.ending, Ending::TimedOut(_)) {
            Status::TimedOut
        } else {
            Status::Failed
        },
        detail: Some(format!("`{line}` printed:\n{}", error.output)),
        ..Rejection::failed(format!("the reference command {error}"))
    })?;
    let read = |output: &&Output| {
        from_files(scratch.path(), &format!("expected/{}.npy", output.name), output)
    };
    outputs
        .iter()
        .map(read)
        .collect::<Result<_, _>>()
        .map_err(|cause| Rejection::failed(format!("the reference command's {cause}")))
}
