//! A build: its shaders and plans, read once and kept in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use shader_bench_record::{self as record, Finding, Language, RuntimeChecks};
use shader_bench_shader::{Blame, Entry, ShaderError, ShaderFile, WgslRules, sha256};

use crate::document::Document;
use crate::error::BuildError;
use crate::files::resolve;
use crate::settings::Compile;
use crate::source::kind::is_source;
use crate::variant::{Made, Variant};

/// By workload.
pub type Plans = BTreeMap<String, Document>;

/// A snapshot, so that editing a file during a run changes nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Build {
    pub info: record::Build,
    /// What messages call it: `baseline`, `candidate`, or its name where there are several
    /// candidates. The labels of its shaders and plans begin with this.
    pub label: String,
    /// By the name that workloads use. Of a source this is the text: see [`Self::module`].
    pub shaders: BTreeMap<String, ShaderFile>,
    /// For the shaders that are compiled, or that a command writes anew for some defines.
    pub made: BTreeMap<String, Made>,
    pub(crate) compile: Compile,
    pub plans: Plans,
    /// What its compiler took for each module that was made from a source, by the module's hash.
    pub compiler_ns: BTreeMap<String, u64>,
    /// What all runs of the build command took.
    pub command_ns: Option<u64>,
    pub(crate) validation: Validation,
    /// For the shaders that are added.
    pub(crate) rules: WgslRules,
}

/// What `spirv-val` found amiss with a build's modules.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Validation {
    /// By the hash of the module's bytes.
    pub rejected: BTreeMap<String, ShaderError>,
    /// By the module's file.
    pub unjudged: BTreeMap<String, Finding>,
}

impl Validation {
    fn passed<'a>(&self, module: &'a ShaderFile) -> Result<&'a ShaderFile, ShaderError> {
        let has_any = !self.rejected.is_empty();
        match has_any.then(|| self.rejected.get(&sha256([&module.bytes]))).flatten() {
            Some(error) => Err(ShaderError { label: module.label.clone(), ..error.clone() }),
            None => Ok(module),
        }
    }
}

impl Build {
    /// A build with nothing in it yet, and all runtime checks.
    pub fn empty(label: &str) -> Self {
        let info = record::Build {
            name: label.to_owned(),
            source: None,
            sha256: String::new(),
            compiler: None,
            revision: None,
            subject: None,
            checks: RuntimeChecks::ALL,
        };
        let (shaders, made, compile, plans, compiler_ns, command_ns) = Default::default();
        Self {
            info,
            label: label.to_owned(),
            shaders,
            made,
            compile,
            plans,
            compiler_ns,
            command_ns,
            validation: Validation::default(),
            rules: WgslRules::default(),
        }
    }

    /// The WGSL or SPIR-V that holds an entry point. None if the build lacks the shader.
    pub fn module(
        &self,
        name: &str,
        variant: &Variant,
        entry: Entry<'_>,
    ) -> Option<Result<&ShaderFile, ShaderError>> {
        let shader = self.shaders.get(name)?;
        let module = match self.made.get(name) {
            Some(made) => match made.part(variant, entry)? {
                Ok(part) => part.module.as_ref().map_err(Clone::clone),
                Err(error) => Err(ShaderError { label: shader.label.clone(), ..error }),
            },
            None => Ok(shader),
        };
        Some(module.and_then(|module| self.validation.passed(module)))
    }

    /// Why `spirv-val` rejected a module of this build, if it did.
    pub fn rejection(&self) -> Option<&ShaderError> {
        self.validation.rejected.values().next()
    }

    /// The finding on a changed file that `spirv-val` could not judge.
    pub fn unvalidated(&self, file: &str) -> Option<&Finding> {
        self.validation.unjudged.get(file)
    }

    /// Fails if one of its sources needs a compiler that is not installed.
    pub fn require_compilers(&self) -> Result<(), BuildError> {
        let parts = self.made.values().flat_map(|made| made.parts.values().flatten());
        let mut errors = parts.filter_map(|part| part.module.as_ref().err());
        match errors.find(|error| error.blame == Blame::Machine) {
            Some(error) => Err(BuildError::file(error.label.as_ref(), &error.cause)),
            None => Ok(()),
        }
    }

    /// The files that compilers read for its sources under any defines, even if they then failed:
    /// each source, and all that it includes or imports. Their paths start at the build's folder.
    pub fn files_read(&self) -> BTreeSet<PathBuf> {
        let runs = self.made.values().flat_map(|made| &made.runs);
        runs.flat_map(|run| run.reading.files.keys().cloned()).collect()
    }

    /// The same files by their absolute paths, without links.
    pub(crate) fn paths_read(&self) -> BTreeSet<PathBuf> {
        let runs = self.made.values().flat_map(|made| &made.runs);
        let paths =
            runs.flat_map(|run| run.reading.files.keys().map(|file| run.unit.root.join(file)));
        paths.filter_map(|path| resolve(&path).ok()).collect()
    }

    /// Every module of a shader that compiles, in any variant.
    pub fn modules(&self, name: &str) -> Vec<&ShaderFile> {
        match self.made.get(name) {
            Some(made) => made.parts.values().flatten().flat_map(|part| &part.module).collect(),
            None => Vec::from_iter(
                self.shaders.get(name).filter(|shader| !is_source(shader.file.as_ref())),
            ),
        }
    }

    /// Why a shader does not compile or cannot be read, if that is so.
    pub(crate) fn fault_of(&self, name: &str) -> Option<ShaderError> {
        let parts = self.made.get(name).into_iter().flat_map(|made| made.parts.values().flatten());
        let of_source = parts.filter_map(|part| part.module.clone().err());
        let modules = self.modules(name).into_iter();
        of_source.chain(modules.filter_map(|module| module.entry_points().err())).next()
    }

    /// Adds the shader that workloads call `name`. `file` is its path within the build.
    pub fn add(&mut self, name: &str, file: String, language: Language, bytes: Vec<u8>) {
        let label = format!("{}/{file}", self.label);
        self.shaders.insert(
            name.to_owned(),
            ShaderFile { file, label, language, bytes, rules: self.rules },
        );
    }

    /// The label as part of a sentence.
    pub fn noun(&self) -> String {
        match &*self.label {
            role @ ("baseline" | "candidate") => format!("the {role}"),
            name => format!("`{name}`"),
        }
    }

    pub(crate) fn hash(&self) -> String {
        let shaders =
            self.shaders.iter().map(|(name, shader)| ("shader", name, sha256([&shader.bytes])));
        let plans = self.plans.iter().map(|(name, plan)| ("plan", name, sha256([&plan.text])));
        let made = self.made.keys().map(|name| {
            ("made", name, sha256(self.modules(name).into_iter().map(ShaderFile::code)))
        });
        let lines = shaders.chain(made).chain(plans);
        let lines = lines.map(|(kind, name, hash)| format!("{kind} {hash} {name}\n"));
        let RuntimeChecks { bounds, loop_bounds, integer_division, zero_workgroup_memory } =
            self.info.checks;
        let checks =
            format!("checks {bounds} {loop_bounds} {integer_division} {zero_workgroup_memory}\n");
        sha256(lines.chain([checks]))
    }
}
