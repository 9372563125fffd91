//! Defines, and what a compiler or a build command made of a shader under each set of them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use shader_bench_shader::{Entry, ShaderError, ShaderFile, Stage};

/// Values by name.
pub type Defines = BTreeMap<String, String>;

/// It parses from `NAME[=VALUE]`. The value is 1 by default.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Define {
    pub name: String,
    pub value: String,
}

impl Define {
    /// A compiler would read anything else as further directives or options.
    pub fn new(name: &str, value: &str) -> Result<Self, String> {
        let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_word || !name.starts_with(|c: char| !c.is_ascii_digit()) {
            return Err(format!("`{name}` is no name for a define\n  use letters, digits and `_`"));
        }
        if value.contains(char::is_control) {
            return Err("a define's value must be one line".to_owned());
        }
        Ok(Self { name: name.to_owned(), value: value.to_owned() })
    }
}

impl FromStr for Define {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once('=').unwrap_or((text, "1"));
        Self::new(name.trim(), value)
    }
}

impl fmt::Display for Define {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.name, self.value)
    }
}

/// As compilers take them.
pub(crate) fn arguments(defines: &Defines) -> impl Iterator<Item = String> {
    defines.iter().map(|(name, value)| format!("-D{name}={value}"))
}

/// What one case asks of the compilers.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variant {
    pub defines: Defines,
    /// Other swept names. Each is a define for a source that uses it as one.
    pub swept: Defines,
}

/// One module of a shader. HLSL gives one for each entry point, and GLSL one for each stage.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// None if it holds all of the shader's entry points.
    pub entry: Option<(Stage, String)>,
    pub module: Result<ShaderFile, ShaderError>,
}

/// All that was made of one shader.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Made {
    /// The names that its source uses as macros.
    pub(crate) macros: BTreeSet<String>,
    /// Every name in its source. None if a command made it.
    pub(crate) words: Option<BTreeSet<String>>,
    pub(crate) parts: BTreeMap<Defines, Vec<Part>>,
}

impl Made {
    pub(crate) fn key(&self, variant: &Variant) -> Defines {
        let swept = variant.swept.iter().filter(|(name, _)| self.macros.contains(*name));
        swept.chain(&variant.defines).map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    /// Whether a define of this name could change the code. One that is not `listed` as a define
    /// must also be used as a macro.
    pub fn heeds(&self, name: &str, is_listed: bool) -> bool {
        self.macros.contains(name)
            || is_listed && self.words.as_ref().is_none_or(|words| words.contains(name))
    }

    pub fn parts(&self, variant: &Variant) -> &[Part] {
        self.parts.get(&self.key(variant)).map_or(&[], Vec::as_slice)
    }

    /// None if this variant was not made.
    pub(crate) fn module(
        &self,
        variant: &Variant,
        entry: Entry<'_>,
        label: &str,
    ) -> Option<Result<&ShaderFile, ShaderError>> {
        let parts = self.parts(variant);
        let entries: Option<Vec<_>> = parts.iter().map(|part| part.entry.clone()).collect();
        let part = match entries.filter(|it| !it.is_empty()).map(|found| entry.choose(&found)) {
            Some(Err(error)) => return Some(Err(ShaderError { label: label.into(), ..error })),
            Some(Ok(index)) => &parts[index],
            None => parts.first()?,
        };
        Some(part.module.as_ref().map_err(Clone::clone))
    }
}
