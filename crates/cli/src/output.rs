//! What `--out` and `--html` name: a file, or a stream that is only ever added to.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use shader_bench_builds::files::resolve;
use shader_bench_builds::os::{self, FileId};
use shader_bench_engine::store::{Kind, Store, StoreError};
use shader_bench_record::Record;
use shader_bench_report::{Format, brief, plain};

use crate::terminal::Standard;

pub enum Output {
    Standard(Standard),
    /// A pipe, a device or an inherited descriptor. It is written once, at the end.
    Stream(PathBuf),
    File(Store),
}

/// The standard stream that a path stands for, or that the shell has sent to that very file.
fn standard(path: &Path) -> Option<Standard> {
    match FileId::at(path) {
        _ if path == Path::new("-") => Some(Standard::Output),
        None => None,
        _ if os::is_sink(path) => None,
        id if id == FileId::behind(io::stdout()) => Some(Standard::Output),
        id if id == FileId::behind(io::stderr()) => Some(Standard::Error),
        _ => None,
    }
}

/// Whether writing to one path would spoil or replace what the other stands for.
pub fn collide(first: &Path, second: &Path) -> bool {
    if standard(first).is_some() || standard(second).is_some() {
        return standard(first) == standard(second);
    }
    let (Ok(first), Ok(second)) = (resolve(first), resolve(second)) else { return false };
    let is_one_file = FileId::at(&first).is_some_and(|id| Some(id) == FileId::at(&second));
    !os::is_sink(&first)
        && (is_one_file || first.starts_with(&second) || second.starts_with(&first))
}

impl Output {
    pub fn for_record(path: &Path) -> Result<Self, StoreError> {
        Self::claim(path, Kind::RECORD)
    }

    pub fn for_report(path: &Path, format: Format) -> Result<Self, StoreError> {
        Self::claim(path, Kind { noun: format.noun(), recognises: &|text| format.recognises(text) })
    }

    fn claim(path: &Path, kind: Kind<'_>) -> Result<Self, StoreError> {
        Ok(match standard(path) {
            Some(standard) => Self::Standard(standard),
            None if os::is_stream(path) => Self::Stream(path.to_owned()),
            None => Self::File(Store::claim(path, kind)?),
        })
    }

    pub fn store(&mut self) -> Option<&mut Store> {
        if let Self::File(store) = self { Some(store) } else { None }
    }

    pub fn write(&mut self, contents: &str) -> Result<(), StoreError> {
        match self {
            Self::Standard(standard) => standard.print(contents),
            Self::Stream(path) => File::options()
                .append(true)
                .open(&path)
                .and_then(|mut stream| stream.write_all(contents.as_bytes()))
                .map_err(StoreError::failed(path)),
            Self::File(store) => store.write(contents),
        }
    }
}

/// Prints the record as text, and where each output went, given how its writing ended. The text
/// gives way to an output on standard output. Returns what could not be written.
pub fn summarise(
    record: &Record,
    outputs: Vec<(&str, &Output, Result<(), StoreError>)>,
) -> Vec<StoreError> {
    let is_taken =
        outputs.iter().any(|(_, output, _)| matches!(output, Output::Standard(Standard::Output)));
    let screen = if is_taken { Standard::Error } else { Standard::Output };
    let mut text = brief(record, screen.has_colour());
    let mut failures = Vec::new();
    for (noun, output, written) in outputs {
        match (written, output) {
            (Err(error), _) => failures.push(error),
            (Ok(()), Output::File(store)) => {
                text += &(plain(&format!("{noun}: {}", store.path().display())) + "\n");
            }
            (Ok(()), _) => {}
        }
    }
    failures.extend(screen.print(&text).err());
    failures
}
