//! One program of a plan, compiled for the interpreter.

use shader_bench_record::RuntimeChecks;
use shader_bench_shader::{self as shader, Program};
use shader_bench_spirv::graph::Style;
use shader_bench_spirv::{Functions, Index, Site, Sources, lower};

use crate::kernel::Kernel;
use crate::obstacle::{Obstacle, Result};

pub(crate) struct Shader {
    pub kernel: Kernel,
    /// As in the record's artifacts.
    pub file: String,
    /// Covers the code whose labels `sources` has.
    pub sha256: String,
    pub sources: Sources,
    /// Every statement of the entry point and of the functions that it calls.
    pub sites: Vec<Site>,
}

impl Shader {
    pub fn new(program: &Program, checks: RuntimeChecks) -> Result<Self> {
        let words =
            program.as_spirv().ok_or(Obstacle::Unknown("WGSL with no SPIR-V form".to_owned()))?;
        let index = Index::new(&words)?;
        let functions = Functions::new(&index)?;
        let entry = program.function(&index).ok_or(Obstacle::Malformed)?;
        let has_guards = checks.loop_bounds && !program.is_spirv();
        let style = if has_guards { Style::CompiledWithLoopGuards } else { Style::Compiled };
        let kernel = Kernel::new(&lower(&index, &functions, entry, style)?, program.stage);
        let file = program.artifact.file.clone();
        let sha256 = shader::sha256([&program.artifact.sha256, &program.artifact.entry]);
        let sites = functions.sites_under(entry);
        let mut sources = functions.sources;
        if let (shader::Module::Wgsl { source, .. }, [only]) =
            (&program.module, &mut sources.files[..])
        {
            (only.name, only.text) = (file.clone(), Some(source.to_string()));
        }
        Ok(Self { kernel, file, sha256, sources, sites })
    }

    /// A file and, if the module has debug lines, a line.
    pub fn place(&self, site: Site) -> String {
        self.sources
            .line(site)
            .map_or_else(|| self.file.clone(), |(file, line)| format!("{file}:{line}"))
    }
}
