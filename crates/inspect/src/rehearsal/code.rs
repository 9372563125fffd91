//! A program that is ready to be rehearsed, and the statements in which two builds differ.

use std::collections::BTreeSet;

use shader_bench_record::{RuntimeChecks, Unit};
use shader_bench_shader::Program;
use shader_bench_spirv::graph::{Graph, Kind, PerNode};
use shader_bench_spirv::{Id, Site, Sources};

use crate::coverage::Coverage;
use crate::kernel::{Kernel, Scope};
use crate::section::Action;
use crate::shader::Shader;

pub struct Code {
    pub(super) shader: Shader,
    /// A complete kernel that looks for no fault, and so is quicker.
    pub(super) unwatched: Kernel,
    /// The register of each node in both kernels, or 0 if it has none.
    pub(super) registers: PerNode<usize>,
}

impl Code {
    /// None if it cannot be interpreted.
    pub fn new(program: &Program, checks: RuntimeChecks) -> Option<Self> {
        let shader = Shader::new(program, checks).ok()?;
        let mut unwatched = Kernel::new(&shader.graph, program.stage, Scope::Everything);
        for section in &mut unwatched.sections {
            section.steps.retain(|step| {
                matches!(step.action, Action::Run(kind) if !matches!(kind, Kind::Check { .. } | Kind::Operands(_)))
            });
        }
        let mut registers = shader.graph.nodes.map(|_| 0);
        unwatched.nodes.iter().zip(0..).for_each(|(&node, register)| registers[node] = register);
        Some(Self { shader, unwatched, registers })
    }

    pub fn graph(&self) -> &Graph {
        &self.shader.graph
    }

    pub fn sources(&self) -> &Sources {
        &self.shader.sources
    }

    pub fn is_of_vertices(&self) -> bool {
        self.unwatched.is_of_vertices
    }
}

/// The statements of one build that another lacks.
#[derive(Default)]
pub struct Change {
    /// By file and number.
    pub lines: BTreeSet<(String, u32)>,
    /// Where neither build has its source, the labels of blocks.
    labels: BTreeSet<Id>,
}

impl Change {
    pub fn new(own: &[&Code], other: &[&Code]) -> Self {
        let [own, other] = [own, other].map(|codes| {
            let mut coverage = Coverage::default();
            for Code { shader, .. } in codes {
                coverage.add(shader, shader.sites.iter().copied(), true);
            }
            coverage
        });
        let mut change = Self::default();
        for changed in own.changed_lines(&other) {
            let numbers = changed.reached.iter().copied();
            match changed.unit {
                Unit::Line => change.lines.extend(numbers.map(|line| (changed.file.clone(), line))),
                Unit::Block => change.labels.extend(numbers),
            }
        }
        change
    }

    /// Those of a program's statements and blocks that belong to the change.
    pub fn sites(&self, code: &Code) -> BTreeSet<Site> {
        let sources = code.sources();
        let mut is_on_changed_line = false;
        let mut found = BTreeSet::new();
        // A block's own site follows those of its statements.
        for &site in &code.shader.sites {
            if let Some((file, line)) = sources.line(site) {
                is_on_changed_line = self.lines.contains(&(file.to_owned(), line));
            }
            let is_listed =
                sources.block(site).is_some_and(|(label, _)| self.labels.contains(&label));
            found.extend((is_on_changed_line || is_listed).then_some(site));
        }
        found
    }
}
