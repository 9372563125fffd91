//! Sorts the dispatches of all of a program's processes into groups, and counts them.

use std::collections::HashMap;

use indexmap::IndexMap;
use shader_bench_layer::protocol::{self, Dispatch, Interface, Order, Pipeline, Submitted, Taken};
use shader_bench_record::Language;
use shader_bench_shader::{ShaderFile, WgslRules, sha256};

use super::kernel::{Binding, Code, Kernel};
use super::shape::{self, Shape};
use super::snapshots::{Progress, Snapshot, Snapshots};

/// A push constant that is a time or a seed would otherwise give a workload for each dispatch.
const MOST_GROUPS_OF_A_KERNEL: usize = 256;
/// A group is copied in up to this many command buffers at once, since some may never be submitted.
/// It is also copied this often in all, while its dispatches change nothing.
const MOST_TRIES: usize = 4;

pub(super) struct Shader {
    pub file: ShaderFile,
    /// The program's name for the module, or else empty.
    pub name: String,
}

/// The dispatches of one kernel with one shape, or with one reason why they cannot be replayed.
pub(super) struct Group {
    /// None for a shader whose code is not known.
    pub kernel: Option<usize>,
    pub shape: Result<Shape, String>,
    /// How often one of them was submitted.
    pub count: u64,
    /// Or else why there is none.
    pub snapshot: Result<Snapshot, &'static str>,
    tries_left: usize,
}

/// A shader, an entry point, constants, and a subgroup size.
type KernelKey = (usize, String, Vec<(u32, Vec<u8>)>, Option<u32>);
type GroupKey = (Option<usize>, Result<Vec<u8>, String>);

#[derive(Default)]
pub(super) struct Ledger {
    pub adapter: String,
    /// By their hashes.
    pub shaders: IndexMap<String, Shader>,
    pub kernels: IndexMap<KernelKey, Kernel>,
    /// In the order of their first dispatch.
    pub groups: IndexMap<GroupKey, Group>,
    groups_of_kernel: HashMap<Option<usize>, usize>,
    pub draws: u64,
    pub snapshots: Snapshots,
}

impl Group {
    /// Whether its dispatches ran, and had any workgroups.
    pub fn has_work(&self) -> bool {
        let groups = self.shape.as_ref().ok().and_then(|shape| shape.groups);
        self.count > 0 && groups.is_none_or(|groups| !groups.contains(&0))
    }
}

impl Ledger {
    pub fn new(limit: u64) -> Self {
        Self { snapshots: Snapshots::new(limit), ..Self::default() }
    }

    pub fn dispatches(&self) -> u64 {
        self.groups.values().filter(|group| group.has_work()).map(|group| group.count).sum()
    }

    /// Needs a stack of [`shader_bench_shader::STACK_BYTES`].
    pub fn add_pipeline(&mut self, mut pipeline: Pipeline) -> Interface {
        if self.adapter.is_empty() {
            self.adapter.clone_from(&pipeline.adapter);
        }
        let bytes = std::mem::take(&mut pipeline.code);
        let entry = self.shaders.entry(sha256([&bytes]));
        let shader = entry.index();
        let Shader { file, .. } = entry.or_insert_with(|| Shader {
            file: ShaderFile {
                file: "shader.spv".to_owned(),
                label: String::new(),
                language: Language::Spirv,
                bytes,
                rules: WgslRules::default(),
            },
            name: pipeline.module_name.clone(),
        });
        let subgroup_size = pipeline.subgroup_size;
        let key = (shader, pipeline.entry.clone(), pipeline.constants.clone(), subgroup_size);
        let entry = self.kernels.entry(key);
        let index = entry.index() as u32;
        let kernel = entry.or_insert_with(|| Kernel {
            shader,
            code: Code::new(file, &pipeline),
            name: pipeline.name,
            subgroup_size,
        });
        let bindings = kernel.code.iter().flat_map(|code| &code.bindings);
        Interface { pipeline: index, places: bindings.map(Binding::place).collect() }
    }

    /// The index of the group, which is added if it is new.
    fn group(&mut self, kernel: Option<usize>, mut shape: Result<Shape, String>) -> usize {
        let key = |shape: &Result<Shape, String>| {
            (kernel, shape.as_ref().map(Shape::key).map_err(String::clone))
        };
        if let Some(known) = self.groups.get_index_of(&key(&shape)) {
            return known;
        }
        let siblings = self.groups_of_kernel.entry(kernel).or_default();
        *siblings += 1;
        if *siblings > MOST_GROUPS_OF_A_KERNEL && shape.is_ok() {
            shape = Err(format!(
                "its pipeline has more than {MOST_GROUPS_OF_A_KERNEL} shapes or sets of push constants"
            ));
        }
        let entry = self.groups.entry(key(&shape));
        let index = entry.index();
        let snapshot = Err("its data were not read");
        entry.or_insert(Group { kernel, shape, count: 0, snapshot, tries_left: MOST_TRIES });
        index
    }

    /// Answers a dispatch that is being recorded.
    pub fn order(&mut self, process: usize, mut dispatch: Dispatch) -> Order {
        let kernel = dispatch.pipeline.map(|index| index as usize);
        let shape = match kernel.map(|kernel| &self.kernels[kernel].code) {
            None => Err("its shader is no SPIR-V in a pipeline".to_owned()),
            Some(Err(cause)) => Err(cause.clone()),
            Some(Ok(code)) => {
                shape::trim(code, &mut dispatch.bound);
                dispatch.obstacle.clone().map_or_else(|| Shape::of(code, &dispatch), Err)
            }
        };
        let group = self.group(kernel, shape);
        let snapshot = self.snapshot(process, &dispatch, group);
        let code = kernel.and_then(|kernel| self.kernels[kernel].code.as_ref().ok());
        self.snapshots.note_writes(process, &dispatch, code);
        Order { group: group as u32, snapshot }
    }

    fn snapshot(
        &mut self,
        process: usize,
        dispatch: &Dispatch,
        index: usize,
    ) -> Option<protocol::Snapshot> {
        let group = Some(&mut self.groups[index]).filter(|group| group.tries_left > 0)?;
        let code = self.kernels[group.kernel?].code.as_ref().ok()?;
        let shape = group.shape.as_ref().ok()?;
        let awaited = self.snapshots.ordered.values();
        let awaited = Vec::from_iter(
            awaited.filter(|own| own.group == index && own.progress != Progress::Taken),
        );
        let is_coming = awaited.iter().any(|own| {
            own.progress == Progress::Submitted || own.recording == (process, dispatch.recording)
        });
        if is_coming || awaited.len() >= MOST_TRIES {
            return None;
        }
        let order = self.snapshots.order(process, dispatch, index, code, shape);
        if let Err(cause) = &mut group.snapshot {
            *cause = order.as_ref().err().unwrap_or(
                &"its data were not read: the program ended first, or the host had no memory for them",
            );
        }
        order.ok()
    }

    pub fn count(&mut self, submitted: &Submitted) {
        for &(group, count) in &submitted.groups {
            self.groups[group as usize].count += count;
        }
        self.draws += submitted.draws;
        for id in &submitted.snapshots {
            if let Some(ordered) = self.snapshots.ordered.get_mut(id) {
                ordered.progress = Progress::Submitted;
            }
        }
    }

    /// Keeps a group's first snapshot that changes something, or else its first.
    pub fn keep(&mut self, taken: Taken) {
        let Some((group, snapshot)) = self.snapshots.receive(taken) else { return };
        let group = &mut self.groups[group];
        if group.tries_left == 0 {
            return;
        }
        let is_telling = snapshot.is_telling();
        group.tries_left = if is_telling { 0 } else { group.tries_left - 1 };
        if is_telling || group.snapshot.is_err() {
            group.snapshot = Ok(snapshot);
        }
    }
}
