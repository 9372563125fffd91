//! A recording's modules as a build, and what each pipeline declares.

use std::collections::HashMap;
use std::sync::Arc;

use shader_bench_builds::Build;
use shader_bench_record::Language;
use shader_bench_shader::flow::Node;
use shader_bench_shader::{Entry, Program, Slot, Stage as StageKind, with_pictures_for_videos};
use shader_bench_workload::variable_names;

use crate::names::{Names, plain};
use crate::recording::{Module, Pipeline, Recording, Stage};

/// A stage, with the name of its shader.
pub(crate) type NamedProgram = (String, Arc<Program>);

pub(crate) struct Shaders {
    pub build: Build,
    /// For each pipeline, its stages in order.
    pub pipelines: Vec<Result<Vec<NamedProgram>, String>>,
    /// For each pipeline, what a dispatch of it is counted in.
    pub units: Vec<Unit>,
    /// By each name that it goes by, what each variable is that its entry point does not use.
    unused: HashMap<String, Vec<Slot>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Unit {
    /// A candidate may then change its workgroup size.
    Threads,
    /// For a shader that uses the id or the number of its workgroups.
    Groups,
}

impl Unit {
    fn of(stages: &[NamedProgram]) -> Self {
        let [(_, program)] = stages else { return Self::Threads };
        if program.stage != StageKind::Compute {
            return Self::Threads;
        }
        Self::of_dispatch(program)
    }

    pub fn of_dispatch(program: &Program) -> Self {
        // Code that is too long to follow has no nodes.
        let nodes = program.flow().nodes;
        let counts_groups = |node: &Node| matches!(node, Node::Group(_) | Node::Groups(_));
        if nodes.is_empty() || nodes.iter().any(counts_groups) {
            Self::Groups
        } else {
            Self::Threads
        }
    }
}

/// What a module is called, by its own label, or else by its first pipeline's or entry point's.
fn wished_name(module: &Module, pipeline: &Pipeline, (kind, stage): (StageKind, &Stage)) -> String {
    let is_shared = pipeline.stages().filter(|(_, other)| other.module == stage.module).count() > 1;
    let role = if is_shared { "draw".to_owned() } else { format!("{kind}") };
    let of_pipeline = format!("{} {role}", pipeline.label);
    let of_entry = stage.entry_point.as_deref().filter(|&entry| entry != "main" && !is_shared);
    let labels =
        [Some(&*module.label), of_entry.filter(|_| pipeline.label.is_empty()), Some(&of_pipeline)];
    plain(labels.into_iter().flatten().map(|label| label.trim_end_matches(".wgsl")))
}

impl Shaders {
    pub fn new(recording: &Recording) -> Self {
        let mut build = Build::empty("shaders");
        let mut names = Names::default();
        let mut by_code = HashMap::new();
        let mut reflected = HashMap::new();
        let mut unused = HashMap::<_, Vec<_>>::new();
        let mut reflect = |pipeline: &Pipeline, (kind, stage): (StageKind, &Stage)| {
            let module = &recording.modules[stage.module];
            let name: &mut String = by_code.entry(&module.code).or_insert_with(|| {
                let name = names.take(wished_name(module, pipeline, (kind, stage)), true);
                let code = with_pictures_for_videos(&module.code);
                build.add(&name, format!("{name}.wgsl"), Language::Wgsl, code.into());
                name
            });
            let key =
                (name.clone(), kind, stage.entry_point.clone(), format!("{:?}", stage.constants));
            let program = reflected.entry(key).or_insert_with(|| {
                let entry = Entry {
                    stage: kind,
                    name: stage.entry_point.as_deref(),
                    overrides: &stage.constants,
                };
                let program = build.shaders[&*name].reflect(entry);
                let program = program.map_err(|error| format!("wgpu refuses {error}"))?;
                for variable in program.variables.iter().filter(|variable| !variable.used) {
                    for name in variable_names(variable) {
                        unused.entry(name.to_owned()).or_default().push(variable.slot.clone());
                    }
                }
                Ok::<_, String>(Arc::new(program))
            });
            Ok((name.clone(), program.clone()?))
        };
        let stages =
            |pipeline| Pipeline::stages(pipeline).map(|stage| reflect(pipeline, stage)).collect();
        let pipelines: Vec<Result<Vec<_>, _>> = recording.pipelines.iter().map(stages).collect();
        let units = pipelines.iter().map(|stages| Unit::of(stages.as_deref().unwrap_or_default()));
        Self { build, units: units.collect(), pipelines, unused }
    }

    /// Whether a resource of this name would be taken for a variable of another type. Those in use
    /// are all bound, but the others go by their names.
    pub fn would_mistake(&self, name: &str, slot: Option<&Slot>) -> bool {
        self.unused.get(name).into_iter().flatten().any(|own| Some(own) != slot)
    }
}
