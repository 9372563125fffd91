//! From a workload and a shader's source to what the inspector sees in it.

use std::ops::Range;
use std::process::Command;
use std::sync::Arc;

use shader_bench_builds::Build;
use shader_bench_inspect::{Budget, Device, Inspection, Inspector, Judgement, Loads};
use shader_bench_record::{Counts, Language, Profile, Work};
use shader_bench_workload::{
    BuildId, CaseSpec, Data, Document, Plan, Planner, ResourceId, Source, Workload,
};

/// `src` holds its own indexes.
pub const WORKLOAD: &str = "sizes = [256]
[buffers.src]
binding = 0
length = 'n'
fill = 'index'
[buffers.dst]
binding = 1
length = 'n'
output = true
[[passes]]
shader = 'k'
threads = ['n']
";

/// A workload with this comment gets wgpu's guards on its loops.
pub const GUARDED_LOOPS: &str = "# guarded loops\n";

/// A workload with this comment does not have wgpu zero its workgroup memory.
pub const UNZEROED: &str = "# unzeroed\n";

/// A workload with this comment does not have wgpu guard its divisions.
pub const UNCHECKED_DIVISION: &str = "# unchecked division\n";

pub fn sized(n: u64) -> String {
    WORKLOAD.replace("[256]", &format!("[{n}]"))
}

#[derive(Clone)]
pub struct Shader(Language, pub Vec<u8>);

/// Runs `body`, from line 5 on, for each `i` in workgroups of 64. `declarations` are one line.
pub fn wgsl(declarations: &str, body: &str) -> Shader {
    Shader::wgsl(&format!(
        "@group(0) @binding(0) var<storage, read> src: array<u32>;
        @group(0) @binding(1) var<storage, read_write> dst: array<u32>; {declarations}
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u,
            @builtin(local_invocation_index) lane: u32) {{ let i = id.x; _ = &src;
        {body}
        }}"
    ))
}

pub fn kernel(body: &str) -> Shader {
    wgsl("", body)
}

/// The same from glslang, with debug lines.
pub fn glsl(declarations: &str, body: &str) -> Shader {
    let source = format!(
        "#version 450
        #extension GL_KHR_shader_subgroup_ballot : enable
        layout(local_size_x = 64) in; layout(binding = 0) readonly buffer A {{ uint src[]; }};
        layout(binding = 1) buffer B {{ uint dst[]; }}; {declarations}
        void main() {{ uint i = gl_GlobalInvocationID.x, lane = gl_LocalInvocationIndex;
        {body}
        }}"
    );
    through("glslangValidator", "-V -g --target-env vulkan1.1 -S comp", source.as_bytes())
}

pub fn through(program: &str, arguments: &str, input: &[u8]) -> Shader {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("k.in");
    std::fs::write(&file, input).unwrap();
    let mut command = Command::new(program);
    command.args(arguments.split(' ')).arg(file).args(["-o", "out"]).current_dir(&folder);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    Shader(Language::Spirv, std::fs::read(folder.path().join("out")).unwrap())
}

impl Shader {
    pub fn wgsl(source: &str) -> Self {
        Self(Language::Wgsl, source.into())
    }

    pub fn spirv(bytes: &[u8]) -> Self {
        Self(Language::Spirv, bytes.to_vec())
    }

    pub fn replace(&self, old: &str, new: &str) -> Self {
        let source = std::str::from_utf8(&self.1).unwrap();
        assert!(source.contains(old), "the shader lacks `{old}`");
        Self::wgsl(&source.replace(old, new))
    }

    pub fn optimised(&self) -> Self {
        through("spirv-opt", "-O", &self.1)
    }

    #[track_caller]
    pub fn plan(&self, workload: &str) -> Arc<Plan> {
        self.try_plan(workload).unwrap()
    }

    pub fn try_plan(&self, workload: &str) -> Result<Arc<Plan>, String> {
        let file = if self.0 == Language::Wgsl { "k.wgsl" } else { "k.spv" }.to_owned();
        let mut builds = [Build::empty("build")];
        builds[0].add("k", file, self.0, self.1.clone());
        builds[0].info.checks.loop_bounds = workload.contains(GUARDED_LOOPS);
        builds[0].info.checks.zero_workgroup_memory = !workload.contains(UNZEROED);
        builds[0].info.checks.integer_division = !workload.contains(UNCHECKED_DIVISION);
        let profile = Profile {
            name: "test".into(),
            threshold: 0.01,
            host_threshold: 0.01,
            sizes: vec![256],
            host_sizes: vec![256],
            batch_ns: 1,
            blocks: vec![2],
            sampling_ns: 1,
            host_sampling_ns: 1,
            timeout_ns: 1,
        };
        let document = Document { label: "w.toml".into(), text: workload.into() };
        let source = Source { name: "w".into(), document, folder: Some(".".into()) };
        let cases = CaseSpec::all(&[Arc::new(Workload::new(source).unwrap())], &profile).unwrap();
        let case = Planner::new(&builds).resolve(&cases[0]).map_err(|error| error.to_string())?;
        case.builds.baseline().clone().map_err(|fault| fault.message)
    }

    pub fn inspect(&self, workload: &str) -> Inspection {
        inspect(&self.plan(workload), &mut Scripted::default(), Budget::COUNTING)
    }

    #[track_caller]
    pub fn work_on(&self, workload: &str) -> Work {
        let inspection = self.inspect(workload);
        assert_eq!(inspection.obstacle, None);
        inspection.work(None).unwrap()
    }

    #[track_caller]
    pub fn counts(&self) -> Counts {
        self.work_on(WORKLOAD).counts
    }

    /// The messages of all that is certainly wrong in it.
    #[track_caller]
    pub fn faults_on(&self, workload: &str) -> Vec<String> {
        let inspection = self.inspect(workload);
        assert_eq!(inspection.obstacle, None);
        inspection.judge(None, Loads::Unchecked).unexcused
    }

    #[track_caller]
    pub fn faults(&self) -> Vec<String> {
        self.faults_on(WORKLOAD)
    }

    pub fn against(&self, baseline: &Self, workload: &str, loads: Loads) -> Judgement {
        self.inspect(workload).judge(Some(&baseline.inspect(workload)), loads)
    }
}

/// Answers every request with the same words, and notes the requests.
#[derive(Default)]
pub struct Scripted {
    pub words: Vec<u32>,
    pub requests: Vec<Range<usize>>,
}

impl Device for Scripted {
    fn run(&mut self, steps: Range<usize>, reads: &[ResourceId]) -> Result<Vec<Vec<u8>>, String> {
        self.requests.push(steps);
        let bytes: Vec<_> = self.words.iter().flat_map(|word| word.to_le_bytes()).collect();
        if bytes.is_empty() { Err("no device".into()) } else { Ok(vec![bytes; reads.len()]) }
    }
}

pub fn inspect(plan: &Arc<Plan>, device: &mut Scripted, budget: Budget) -> Inspection {
    let data = Data::new(&[Some(plan.clone())], ".".as_ref(), 1, None).unwrap();
    let contents = plan
        .resources
        .ids()
        .filter_map(|id| Some((id, data.contents(BuildId::BASELINE, id)?.clone())));
    Inspector::new(plan).inspect(&contents.collect::<Vec<_>>(), device, budget)
}

#[track_caller]
pub fn assert_says(messages: &[String], wanted: &str) {
    assert!(
        matches!(messages, [only] if only.contains(wanted)),
        "`{wanted}` is not all of {messages:#?}"
    );
}
