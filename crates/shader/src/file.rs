//! One shader file.

use std::borrow::Cow;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use shader_bench_record::{Artifact, Code, Language};
use shader_bench_spirv::{Index, Sources, decode};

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
    pub rules: WgslRules,
}

/// Who says whether WGSL is valid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum WgslRules {
    #[default]
    OfNaga,
    /// Where naga refuses a function's body, only the declarations are read, and the runtime decides.
    OfTheRuntime,
}

impl ShaderFile {
    /// The language that a file's extension stands for.
    pub fn language_of(path: &Path) -> Option<Language> {
        match &*path.extension()?.to_str()?.to_ascii_lowercase() {
            "wgsl" => Some(Language::Wgsl),
            "spv" => Some(Language::Spirv),
            _ => None,
        }
    }

    /// Its source, by the names that lines give. SPIR-V has one only if its compiler embedded it.
    pub fn texts(&self) -> Vec<(String, String)> {
        match self.language {
            Language::Wgsl => {
                vec![(self.file.clone(), String::from_utf8_lossy(&self.bytes).into())]
            }
            Language::Spirv => embedded_sources(&self.bytes).unwrap_or_default(),
        }
    }

    /// Embeds the text of its source files, if its compiler gave only their paths and lines.
    pub fn embed_sources(&mut self, text_of: impl Fn(&str) -> Option<String>) {
        if self.texts().is_empty()
            && let Ok(bytes) = crate::spirv::with_sources(&self.bytes, text_of)
        {
            self.bytes = bytes;
        }
    }

    /// What its hash and size are taken of. A module that was compiled here has the name of its
    /// source, and carries that source's text and lines. Those are left out, so that neither a
    /// comment nor the build's folder makes it another module.
    pub fn code(&self) -> Cow<'_, [u8]> {
        let file = Path::new(&self.file);
        let is_compiled_here = self.language == Language::Spirv
            && file.extension().is_some()
            && Self::language_of(file).is_none();
        match is_compiled_here.then(|| crate::spirv::without_sources(&self.bytes)) {
            Some(Ok(code)) => code.into(),
            _ => self.bytes.as_slice().into(),
        }
    }

    pub fn sha256(&self) -> String {
        sha256([self.code()])
    }

    pub(crate) fn artifact(&self, entry: &str, code: Code) -> Artifact {
        let file = self.file.clone();
        let sha256 = self.sha256();
        Artifact { file, entry: entry.to_owned(), language: self.language, sha256, code }
    }
}

fn embedded_sources(bytes: &[u8]) -> Option<Vec<(String, String)>> {
    let words = decode(bytes).ok()?;
    let files = Sources::new(&Index::new(&words).ok()?).files;
    Some(files.into_iter().filter_map(|file| Some((file.name, file.text?))).collect())
}

/// The SHA-256 of the parts, one after another, in hexadecimal.
pub fn sha256(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let hasher = parts.into_iter().fold(Sha256::new(), Sha256::chain_update);
    format!("{:x}", hasher.finalize())
}
