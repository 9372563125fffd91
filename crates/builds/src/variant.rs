//! What a compiler or a build command made of a shader, under each set of defines.

use std::collections::{BTreeMap, BTreeSet};

use shader_bench_shader::{Entry, ShaderError, ShaderFile, Stage};

use crate::defines::Defines;
use crate::source::interface::Unnumbered;
use crate::source::unit::Run;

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
    pub unnumbered: Unnumbered,
}

impl Part {
    /// One that holds all of a shader's entry points.
    pub(crate) fn whole(module: Result<ShaderFile, ShaderError>) -> Self {
        Self { entry: None, module, unnumbered: Unnumbered::default() }
    }
}

/// All that was made of one shader.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Made {
    /// The names that its source uses as macros.
    pub(crate) macros: BTreeSet<String>,
    /// Every name in its source. None if a command made it.
    pub(crate) words: Option<BTreeSet<String>>,
    pub(crate) parts: BTreeMap<Defines, Vec<Part>>,
    /// What its compiler read. Empty if a command made it.
    pub(crate) runs: Vec<Run>,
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

    pub(crate) fn extend(&mut self, other: Self) {
        self.parts.extend(other.parts);
        self.runs.extend(other.runs);
    }

    /// The part that holds an entry point. None if this variant was not made.
    pub fn part(&self, variant: &Variant, entry: Entry<'_>) -> Option<Result<&Part, ShaderError>> {
        let parts = self.parts(variant);
        let entries: Option<Vec<_>> = parts.iter().map(|part| part.entry.clone()).collect();
        match entries.filter(|found| !found.is_empty()) {
            Some(found) => Some(entry.choose(&found).map(|index| &parts[index])),
            None => parts.iter().find(|part| part.entry.is_none()).map(Ok),
        }
    }
}
