//! One program of a plan, compiled for the interpreter.

use shader_bench_shader::{self as shader, Program, Stage};
use spirv::ExecutionModel;

use crate::kernel::Kernel;
use crate::lower::{entry_point, lower};
use crate::module::{Module, Site, Sources};
use crate::obstacle::{Obstacle, Result};

pub(crate) struct Shader {
    pub kernel: Kernel,
    /// As in the record's artifacts.
    pub file: String,
    pub sources: Sources,
    /// Every statement of the entry point and of the functions that it calls.
    pub sites: Vec<Site>,
}

impl Shader {
    /// `guards_loops` says that wgpu gives each loop of WGSL a counter of its own.
    pub fn new(program: &Program, guards_loops: bool) -> Result<Self> {
        let words =
            program.as_spirv().ok_or(Obstacle::Unknown("WGSL with no SPIR-V form".to_owned()))?;
        let module = Module::parse(&words)?;
        let model = match program.stage {
            Stage::Compute => ExecutionModel::GLCompute,
            Stage::Vertex => ExecutionModel::Vertex,
            Stage::Fragment => ExecutionModel::Fragment,
        };
        let entry = entry_point(&module, model, &program.artifact.entry)?;
        let kernel = Kernel::new(
            &lower(&module, entry, guards_loops && !program.is_spirv())?,
            program.stage == Stage::Vertex,
        );
        let (file, sites) = (program.artifact.file.clone(), module.sites_under(entry));
        let mut sources = module.sources;
        if let (shader::Module::Wgsl { source, .. }, [only]) =
            (&program.module, &mut sources.files[..])
        {
            (only.name, only.text) = (file.clone(), Some(source.to_string()));
        }
        Ok(Self { kernel, file, sources, sites })
    }

    /// A file and, if the module has debug lines, a line.
    pub fn place(&self, site: Site) -> String {
        self.sources
            .line(site)
            .map_or_else(|| self.file.clone(), |(file, line)| format!("{file}:{line}"))
    }
}
