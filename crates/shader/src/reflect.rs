//! The way into a shader's reflection, whatever its language.

use std::collections::BTreeMap;
use std::sync::Arc;

use naga::back::spv;
use shader_bench_record::Language;
use shader_bench_spirv::graph::Style;
use shader_bench_spirv::{Functions, Id, Index, lower};

use crate::entry::Entry;
use crate::error::ShaderError;
use crate::file::ShaderFile;
use crate::flow::{self, Flow};
use crate::likeness::Likeness;
use crate::moves::Moves;
use crate::program::{Module, Override, Program, Stage, Variable};
use crate::{spirv, wgsl};

impl ShaderFile {
    pub fn reflect(&self, entry: Entry<'_>) -> Result<Program, ShaderError> {
        self.labelled(match self.language {
            Language::Wgsl => wgsl::reflect(self, entry),
            Language::Spirv => spirv::reflect(self, entry),
        })
    }

    /// Reflects SPIR-V whose bindings and inputs were moved. The result has this file's hash.
    pub fn reflect_moved(&self, entry: Entry<'_>, moves: &Moves) -> Result<Program, ShaderError> {
        if *moves == Moves::default() {
            return self.reflect(entry);
        }
        let bytes = self.labelled(spirv::moved(&self.bytes, moves))?;
        let mut program = Self { bytes, ..self.clone() }.reflect(entry)?;
        program.artifact.sha256 = self.sha256();
        Ok(program)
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

    /// Every override or specialisation constant of the file.
    pub fn overrides(&self) -> Result<Vec<Override>, ShaderError> {
        self.labelled(match self.language {
            Language::Wgsl => wgsl::overrides(self),
            Language::Spirv => spirv::overrides(self),
        })
    }

    /// The overrides, by id, that a Vulkan program's specialisation constants give this SPIR-V.
    pub fn override_values(
        &self,
        given: &[(u32, Vec<u8>)],
    ) -> Result<BTreeMap<String, f64>, ShaderError> {
        self.labelled(spirv::override_values(self, given))
    }

    fn labelled<T>(&self, result: Result<T, ShaderError>) -> Result<T, ShaderError> {
        result.map_err(|error| ShaderError { label: self.label.clone(), ..error })
    }
}

impl Program {
    /// Gives the sampler that was split off at `group` and `binding` another binding in that group.
    pub fn move_sampler(&mut self, (group, binding): (u32, u32), to: u32) {
        let is_there =
            |variable: &&mut Variable| (variable.group, variable.binding) == (group, binding);
        self.variables.iter_mut().filter(is_there).for_each(|variable| variable.binding = to);
        let places = self.samplings.iter_mut().flatten();
        places.filter(|place| **place == (group, binding)).for_each(|place| place.1 = to);
        if let Module::Spirv(words) = &mut self.module {
            *words = spirv::rebound(words, (group, binding), to).into();
        }
    }

    /// The value of a scalar constant or override by name, or of a specialisation constant by id.
    pub fn constant(&self, name: &str) -> Option<f64> {
        self.constants.get(name).copied().or_else(|| match &self.module {
            Module::Wgsl { source, .. } => wgsl::constants::folded(source, name),
            Module::Spirv(_) => None,
        })
    }

    /// Equal for two programs whose WGSL runs the same loops. None for SPIR-V, or without a loop.
    pub fn loops_sha256(&self) -> Option<String> {
        let Module::Wgsl { source, overrides } = &self.module else { return None };
        let words =
            self.has_loops.then(|| wgsl::loops::looped_words(source, &self.artifact.entry))?;
        (!words.is_empty())
            .then(|| crate::file::sha256([words.join(" "), format!("{overrides:?}")]))
    }

    /// WGSL gets debug lines, and none of the checks that wgpu would add.
    pub fn as_spirv(&self) -> Option<Arc<[u32]>> {
        self.words(Lines::Kept)
    }

    /// WGSL that has no SPIR-V form is like nothing but its own text.
    pub fn likeness(&self) -> Likeness {
        let Some(words) = self.words(Lines::Dropped) else {
            let sha256 = crate::file::sha256([&self.artifact.sha256, &self.artifact.entry]);
            return Likeness { sha256, ..Likeness::default() };
        };
        Likeness::of(&words, Index::new(&words).ok().and_then(|index| self.function(&index)))
    }

    fn words(&self, lines: Lines) -> Option<Arc<[u32]>> {
        let (source, overrides) = match &self.module {
            Module::Spirv(words) => return Some(words.clone()),
            Module::Wgsl { .. } if self.is_outline => return None,
            Module::Wgsl { source, overrides } => (source, overrides),
        };
        let debug_info = (lines == Lines::Kept).then_some(spv::DebugInfo {
            source_code: source,
            file_name: &self.artifact.file,
            language: spv::SourceLanguage::WGSL,
        });
        let options = wgsl::lower::unchecked(debug_info);
        wgsl::lower::wgsl_to_spirv(source, &self.artifact.entry, overrides, &options)
            .ok()
            .map(Arc::from)
    }

    /// The function of this entry point, in the index of its SPIR-V.
    pub fn function(&self, index: &Index<'_>) -> Option<Id> {
        let (points, functions) = spirv::listed_entry_points(index);
        let is_own =
            |(stage, name): &(Stage, String)| (*stage, name) == (self.stage, &self.artifact.entry);
        Some(functions[points.iter().position(is_own)?])
    }

    /// A hash that the file's comments and its other entry points do not enter, as far as its
    /// language lets them be told apart.
    pub fn code_sha256(&self) -> String {
        let lowered = match &self.module {
            Module::Wgsl { .. } => self.words(Lines::Dropped),
            Module::Spirv(_) => None,
        };
        match lowered {
            Some(words) => crate::file::sha256(words.iter().map(|word| word.to_le_bytes())),
            None => self.artifact.sha256.clone(),
        }
    }

    /// Empty for code that is malformed, or too long to follow.
    pub fn flow(&self) -> Flow {
        let read = || {
            let words = self.words(Lines::Dropped)?;
            let index = Index::new(&words).ok()?;
            let functions = Functions::new(&index).ok()?;
            let graph = lower(&index, &functions, self.function(&index)?, Style::AsWritten).ok()?;
            flow::read(&graph, self)
        };
        read().unwrap_or_default()
    }
}

/// naga finds each statement's line by a search from the start, which is slow in a long shader.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lines {
    Kept,
    Dropped,
}
