//! Workloads and data from a program's own memory.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use npyz::{AutoSerialize, WriteOptions, WriterBuilder};
use shader_bench_builds::document::{Document, InputError};
use shader_bench_workload::{Source, Workload};

/// The text of a workload file, and the data files that it names.
#[derive(Clone, Debug)]
pub struct InlineWorkload {
    name: String,
    text: String,
    files: BTreeMap<String, Arc<[u8]>>,
}

impl InlineWorkload {
    /// The ids of its cases begin with `name`. `text` is TOML, as in a workload file.
    pub fn new(name: &str, text: impl Into<String>) -> Self {
        Self { name: name.to_owned(), text: text.into(), files: BTreeMap::new() }
    }

    /// Provides the numbers that the text calls `file`, as in `fill = { file = "x.npy" }` or
    /// `expect = "y.npy"`. Vectors and matrices are given flat.
    pub fn array<T: AutoSerialize>(self, file: &str, values: &[T]) -> Self {
        let mut bytes = Vec::new();
        let header = WriteOptions::<T>::new().default_dtype().shape(&[values.len() as u64]);
        let written = header.writer(&mut bytes).begin_nd().and_then(|mut writer| {
            values.iter().try_for_each(|value| writer.push(value))?;
            writer.finish()
        });
        written.expect("memory takes every write");
        self.file(file, bytes)
    }

    /// Provides any other file that the text names: a PNG, or a reference command's script.
    pub fn file(mut self, file: &str, bytes: impl Into<Arc<[u8]>>) -> Self {
        self.files.insert(file.to_owned(), bytes.into());
        self
    }

    /// The worker and a reference command read the files from `folder`, which this makes.
    pub(crate) fn unpack(&self, folder: &Path) -> Result<Workload, InputError> {
        let write = |file: &str, bytes| match Path::new(file).file_name() {
            Some(name) if name == file => fs::write(folder.join(name), bytes),
            _ => Err(io::Error::other("expected a file's name, without a folder")),
        };
        let failed = |file: &str, cause| InputError(format!("{}: {file}: {cause}", self.name));
        fs::create_dir(folder).map_err(|cause| failed("its folder", cause))?;
        for (file, bytes) in &self.files {
            write(file, bytes).map_err(|cause| failed(file, cause))?;
        }
        let document = Document { label: self.name.clone(), text: self.text.clone() };
        Workload::new(Source { name: self.name.clone(), document, folder: Some(folder.to_owned()) })
    }
}
