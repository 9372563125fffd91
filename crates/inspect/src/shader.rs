//! One program of a plan, compiled for the interpreter.

use std::sync::{Arc, OnceLock};

use shader_bench_record::RuntimeChecks;
use shader_bench_shader::{self as shader, Program, Stage};
use shader_bench_spirv::alu::Alu;
use shader_bench_spirv::domain::Domain;
use shader_bench_spirv::graph::{Class, Graph, Kind, Node, Style};
use shader_bench_spirv::{Functions, Id, Index, Site, Sources, lower};
use spirv::{Op, SourceLanguage};

use crate::kernel::{Kernel, Scope};
use crate::obstacle::{Obstacle, Result};

pub(crate) struct Shader {
    /// It computes only what steers.
    pub kernel: Kernel,
    pub graph: Graph,
    /// As in the record's artifacts.
    pub file: String,
    /// Covers the code whose labels `sources` has.
    pub sha256: String,
    pub sources: Sources,
    /// Every statement of the entry point and of the functions that it calls.
    pub sites: Vec<Site>,
    stage: Stage,
    words: Arc<[u32]>,
    entry: Id,
    complete: OnceLock<Kernel>,
    for_any_subgroup: OnceLock<Option<Kernel>>,
}

/// Takes away the marks of the instructions that a language defines for all operands.
fn define_operands(graph: &mut Graph, is_defined: impl Fn(Domain) -> bool) {
    graph.nodes = graph.nodes.map(|&node| match node.kind {
        Kind::Operands(domain) if is_defined(domain) => Node { kind: Kind::Nothing, ..node },
        _ => node,
    });
}

fn is_of(domain: Domain, alus: &[Alu]) -> bool {
    matches!(domain, Domain::Of(operation) if alus.contains(&operation.alu))
}

/// HLSL uses only the low bits of a shift's count.
fn apply_rules_of_hlsl(graph: &mut Graph) {
    define_operands(graph, |domain| is_of(domain, &[Alu::Shl, Alu::Shr, Alu::Sar]));
}

/// WGSL defines what its SPIR-V does not show: what workgroup memory holds at first, that `discard`
/// leaves a helper, and a result for all operands. A build may turn off the first, and division's.
fn apply_rules_of_wgsl(graph: &mut Graph, checks: RuntimeChecks) {
    for space in graph.spaces.iter_mut().filter(|space| space.class == Class::Workgroup) {
        space.may_be_unwritten &= !checks.zero_workgroup_memory;
    }
    let divisions = [Alu::UDiv, Alu::SDiv, Alu::URem, Alu::SRem];
    define_operands(graph, |domain| checks.integer_division || !is_of(domain, &divisions));
    graph.nodes = graph.nodes.map(|&(mut node)| {
        if let Kind::Discard { stays_as_helper } = &mut node.kind {
            *stays_as_helper = true;
        }
        node
    });
}

impl Shader {
    pub fn new(program: &Program, checks: RuntimeChecks) -> Result<Self> {
        Self::in_style(program, checks, Style::Compiled)
    }

    /// `unguarded` is the style for loops without wgpu's guard.
    pub fn in_style(program: &Program, checks: RuntimeChecks, unguarded: Style) -> Result<Self> {
        let lack = if program.is_outline {
            "WGSL that naga cannot read"
        } else {
            "WGSL with no SPIR-V form"
        };
        let words = program.as_spirv().ok_or(Obstacle::Unknown(lack.to_owned()))?;
        let index = Index::new(&words)?;
        let functions = Functions::new(&index)?;
        let entry = program.function(&index).ok_or(Obstacle::Malformed)?;
        let has_guards = checks.loop_bounds && !program.is_spirv();
        let style = if has_guards { Style::CompiledWithLoopGuards } else { unguarded };
        let mut graph = lower(&index, &functions, entry, style)?;
        let file = program.artifact.file.clone();
        let sha256 = shader::sha256([&program.artifact.sha256, &program.artifact.entry]);
        let sites = functions.sites_under(entry);
        let mut sources = functions.sources;
        if index.all(Op::Source).any(|source| source.operand(0) == Ok(SourceLanguage::HLSL as u32))
        {
            apply_rules_of_hlsl(&mut graph);
        }
        if let shader::Module::Wgsl { source, .. } = &program.module {
            apply_rules_of_wgsl(&mut graph, checks);
            if let [only] = &mut sources.files[..] {
                only.name = file.clone();
                only.text = Some(source.to_string());
            }
        }
        Ok(Self {
            kernel: Kernel::new(&graph, program.stage, Scope::Steering),
            graph,
            file,
            sha256,
            sources,
            sites,
            stage: program.stage,
            words,
            entry,
            complete: OnceLock::new(),
            for_any_subgroup: OnceLock::new(),
        })
    }

    /// The kernel that computes every value. It has the same spaces as the other.
    pub fn complete(&self) -> &Kernel {
        self.complete.get_or_init(|| Kernel::new(&self.graph, self.stage, Scope::Everything))
    }

    /// A complete kernel for subgroups of any size, with spaces of its own. None if it is too large.
    pub fn for_any_subgroup(&self) -> Option<&Kernel> {
        let compile = || {
            let index = Index::new(&self.words).ok()?;
            let functions = Functions::new(&index).ok()?;
            let graph =
                lower(&index, &functions, self.entry, Style::CompiledForWideSubgroups).ok()?;
            Some(Kernel::new(&graph, self.stage, Scope::Everything))
        };
        self.for_any_subgroup.get_or_init(compile).as_ref()
    }

    /// A file and, if the module has debug lines, a line.
    pub fn place(&self, site: Site) -> String {
        self.sources
            .line(site)
            .map_or_else(|| self.file.clone(), |(file, line)| format!("{file}:{line}"))
    }
}
