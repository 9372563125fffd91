//! One shader file, and the way into its reflection.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use shader_bench_record::{Artifact, Code, Language};

use crate::{Program, ShaderError, Stage, spirv, wgsl};

/// The largest shader file that is read.
pub const MAX_SHADER_BYTES: u64 = 64 << 20;

/// The stack that reflecting and compiling the most deeply nested shader needs.
pub const STACK_BYTES: usize = 256 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShaderFile {
    /// The path within its build.
    pub file: String,
    /// The file as messages name it.
    pub label: String,
    pub language: Language,
    pub bytes: Vec<u8>,
}

/// Which entry point to reflect.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    pub stage: Stage,
    /// May be left out where the stage has one entry point.
    pub name: Option<&'a str>,
    /// By name or decimal id. Those that the shader does not declare are passed over.
    pub overrides: &'a BTreeMap<String, f64>,
}

impl ShaderFile {
    /// The language that a file's extension stands for.
    pub fn language_of(path: &Path) -> Option<Language> {
        match path.extension()?.to_str()? {
            "wgsl" => Some(Language::Wgsl),
            "spv" => Some(Language::Spirv),
            _ => None,
        }
    }

    pub fn reflect(&self, entry: Entry<'_>) -> Result<Program, ShaderError> {
        self.labelled(match self.language {
            Language::Wgsl => wgsl::reflect(self, entry),
            Language::Spirv => spirv::reflect(self, entry),
        })
    }

    /// The stage and name of every compute, vertex and fragment entry point.
    pub fn entry_points(&self) -> Result<Vec<(Stage, String)>, ShaderError> {
        self.labelled(match self.language {
            Language::Wgsl => wgsl::entry_points(self),
            Language::Spirv => spirv::entry_points(self),
        })
    }

    /// The names of the overrides that have no default, and so must be given.
    pub fn required_overrides(&self) -> Result<Vec<String>, ShaderError> {
        self.labelled(match self.language {
            Language::Wgsl => wgsl::required_overrides(self),
            Language::Spirv => Ok(Vec::new()),
        })
    }

    fn labelled<T>(&self, result: Result<T, ShaderError>) -> Result<T, ShaderError> {
        result.map_err(|error| ShaderError { label: self.label.clone(), ..error })
    }

    pub(crate) fn artifact(&self, entry: &str, code: Code) -> Artifact {
        let (file, sha256) = (self.file.clone(), sha256([&self.bytes]));
        Artifact { file, entry: entry.to_owned(), language: self.language, sha256, code }
    }
}

/// The value given for one override under any of its names.
pub(crate) fn given_value(
    given: &BTreeMap<String, f64>,
    keys: impl Iterator<Item = String>,
) -> Result<Option<(&str, f64)>, ShaderError> {
    let mut values = keys.filter_map(|key| given.get_key_value(&key));
    let Some((key, value)) = values.next() else { return Ok(None) };
    match values.find(|(_, other)| *other != value) {
        Some((other, _)) => Err(ShaderError::request(format!(
            "`{key}` and `{other}` are one override, with two values"
        ))),
        None => Ok(Some((key, *value))),
    }
}

impl Entry<'_> {
    /// The position of the wanted entry point among `found`.
    pub(crate) fn choose(&self, found: &[(Stage, String)]) -> Result<usize, ShaderError> {
        let stage = self.stage;
        let fitting: Vec<_> = (0..found.len()).filter(|&index| found[index].0 == stage).collect();
        let names = fitting.iter().map(|&index| &*found[index].1).collect::<Vec<_>>().join(", ");
        match (self.name, &fitting[..]) {
            (_, []) => Err(ShaderError::new(format!("it has no {stage} entry point"))),
            (None, &[only]) => Ok(only),
            (None, _) => Err(ShaderError::request(format!(
                "it has several {stage} entry points\n  set `entry` to one of: {names}"
            ))),
            (Some(name), _) => {
                fitting.into_iter().find(|&index| found[index].1 == name).ok_or_else(|| {
                    ShaderError::request(format!(
                        "it has no {stage} entry point `{name}`\n  it has: {names}"
                    ))
                })
            }
        }
    }
}

/// The SHA-256 of the parts, one after another, in hexadecimal.
pub fn sha256(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let hasher = parts.into_iter().fold(Sha256::new(), Sha256::chain_update);
    format!("{:x}", hasher.finalize())
}
