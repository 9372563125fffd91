//! Builds from sources and from real compilers, and plans in a form that is easy to compare.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use shader_bench_builds::Build;
use shader_bench_record::{Language, Profile};
use shader_bench_workload::{
    CasePlan, CaseSpec, Document, Groups, Plan, Planner, Source, Step, Workload,
};

/// From `src` to `dst`.
pub const WORKLOAD: &str = "sizes = [256]

[buffers.src]
length = 'n'
fill = 'bits'

[buffers.dst]
length = 'n'
output = true

[[passes]]
shader = 'k'
threads = ['n']
";

pub const BUFFERS: &str = "@group(0) @binding(0) var<storage, read> src: array<u32>;
    @group(0) @binding(1) var<storage, read_write> dst: array<u32>;";

#[derive(Clone)]
pub struct Shader(Language, pub Vec<u8>);

/// A compute shader that runs `body` for each `i`.
pub fn wgsl(declarations: &str, body: &str) -> Shader {
    let main = "@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u)";
    Shader::wgsl(&format!("{declarations}\n{main} {{ let i = id.x; {body} }}"))
}

pub const GLSL_BUFFERS: &str = "layout(binding = 0) buffer A { uint src[]; };
    layout(binding = 1) buffer B { uint dst[]; };";

/// Copies `src` to `dst`.
pub fn copying() -> Shader {
    wgsl(BUFFERS, "dst[i] = src[i];")
}

/// A compute shader from glslang that runs `body` for each `i`.
pub fn glsl(declarations: &str, body: &str) -> Shader {
    let size =
        if declarations.contains("local_size") { "" } else { "layout(local_size_x = 64) in;" };
    let main = format!("void main() {{ uint i = gl_GlobalInvocationID.x; {body} }}");
    Shader::glsl("comp", &format!("{size}\n{declarations}\n{main}"))
}

fn through(program: &str, arguments: &str, input: &[u8]) -> Shader {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in"), input).unwrap();
    let mut command = Command::new(program);
    command.args(arguments.split(' ')).args(["in", "-o", "out"]).current_dir(&folder);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    Shader(Language::Spirv, std::fs::read(folder.path().join("out")).unwrap())
}

impl Shader {
    pub fn wgsl(source: &str) -> Self {
        Self(Language::Wgsl, source.into())
    }

    pub fn glsl(stage: &str, source: &str) -> Self {
        let source = format!("#version 450\n{source}");
        through("glslangValidator", &format!("-V -S {stage}"), source.as_bytes())
    }

    pub fn replace(&self, old: &str, new: &str) -> Self {
        let source = std::str::from_utf8(&self.1).unwrap();
        assert!(source.contains(old), "the shader lacks `{old}`");
        Self::wgsl(&source.replace(old, new))
    }

    /// WGSL as naga's SPIR-V.
    pub fn by_naga(&self, keeps_names: bool) -> Self {
        use naga::back::spv::{Options, WriterFlags, write_vec};
        let module = naga::front::wgsl::parse_str(std::str::from_utf8(&self.1).unwrap()).unwrap();
        let mut validator =
            naga::valid::Validator::new(Default::default(), naga::valid::Capabilities::all());
        let flags = if keeps_names { WriterFlags::DEBUG } else { WriterFlags::empty() };
        let options = Options { flags, ..Options::default() };
        let words = write_vec(&module, &validator.validate(&module).unwrap(), &options, None);
        Self(Language::Spirv, words.unwrap().into_iter().flat_map(u32::to_le_bytes).collect())
    }

    pub fn by_spirv_opt(&self, flags: &str) -> Self {
        through("spirv-opt", flags, &self.1)
    }

    pub fn stripped(&self) -> Self {
        self.by_spirv_opt("-O --strip-debug")
    }
}

pub fn build(label: &str, shaders: &[(&str, &Shader)]) -> Build {
    let mut build = Build::empty(label);
    for (name, Shader(language, bytes)) in shaders {
        let file = format!("{name}.{}", if *language == Language::Wgsl { "wgsl" } else { "spv" });
        build.add(name, file, *language, bytes.clone());
    }
    build
}

/// A build for each shader, which it holds as `k`.
pub fn builds(shaders: &[&Shader]) -> Vec<Build> {
    let label = |index| if index == 0 { "baseline" } else { "candidate" };
    shaders
        .iter()
        .enumerate()
        .map(|(index, shader)| build(label(index), &[("k", shader)]))
        .collect()
}

pub fn profile() -> Profile {
    Profile {
        name: "test".into(),
        threshold: 0.01,
        host_threshold: 0.01,
        sizes: vec![1000],
        host_sizes: vec![100],
        batch_ns: 1,
        blocks: vec![2],
        sampling_ns: 1,
        host_sampling_ns: 1,
        timeout_ns: 1,
    }
}

pub fn workload_in(folder: &Path, name: &str, text: &str) -> Result<Arc<Workload>, String> {
    let document = Document { label: format!("{name}.toml"), text: text.into() };
    let source = Source { name: name.into(), document, folder: Some(folder.into()) };
    Workload::new(source).map(Arc::new).map_err(|error| error.to_string())
}

pub fn cases(workload: &str) -> Result<Vec<CaseSpec>, String> {
    CaseSpec::all(&[workload_in(".".as_ref(), "w", workload)?], &profile())
        .map_err(|error| error.to_string())
}

pub fn resolve_all(workload: &str, builds: &[Build]) -> Result<Vec<CasePlan>, String> {
    let planner = Planner::new(builds);
    cases(workload)?
        .iter()
        .map(|case| planner.resolve(case).map_err(|error| error.to_string()))
        .collect()
}

/// The first case: for each build, its message, or else the plan that is most its own.
pub fn resolve(workload: &str, builds: &[Build]) -> Result<Vec<Result<Plan, String>>, String> {
    let mut case = resolve_all(workload, builds)?.remove(0);
    for build in case.builds.ids() {
        while case.fallbacks.iter().any(|next| next.build == build && next.finding.is_some()) {
            case.fall_back(build);
        }
    }
    let plans = case.builds.iter().cloned();
    Ok(plans.map(|plan| plan.map(Arc::unwrap_or_clone).map_err(|fault| fault.message)).collect())
}

#[track_caller]
pub fn plans<const N: usize>(workload: &str, shaders: [&Shader; N]) -> [Plan; N] {
    let plans = resolve(workload, &builds(&shaders)).unwrap();
    Vec::from_iter(plans.into_iter().map(Result::unwrap)).try_into().unwrap()
}

/// The plan of `other`, with it as the candidate and as the baseline.
#[track_caller]
pub fn either_way(workload: &str, source: &Shader, other: &Shader) -> [Plan; 2] {
    let ([_, first], [second, _]) =
        (plans(workload, [source, other]), plans(workload, [other, source]));
    [first, second]
}

/// Why the last build alone has no plan.
#[track_caller]
pub fn failure(workload: &str, shaders: &[&Shader]) -> String {
    let mut plans = resolve(workload, &builds(shaders)).unwrap();
    let last = plans.pop().unwrap();
    assert!(plans.iter().all(Result::is_ok), "{plans:?}");
    last.unwrap_err()
}

/// Why the whole run would end.
#[track_caller]
pub fn refusal(workload: &str, shader: &Shader) -> String {
    resolve(workload, &builds(&[shader, shader])).unwrap_err()
}

#[track_caller]
pub fn assert_says(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "`{wanted}` is not in:\n{text}");
}

/// The first step's bindings, as `0=src 1=dst`.
pub fn bound(plan: &Plan) -> String {
    let bindings = plan.steps[0].bindings().iter();
    Vec::from_iter(
        bindings.map(|bound| format!("{}={}", bound.binding, plan.resources[bound.resource].name)),
    )
    .join(" ")
}

/// A buffer's members with their offsets, as `gain@0 bias@4`.
pub fn members(plan: &Plan, buffer: &str) -> String {
    let fields =
        &plan.resources.iter().find(|resource| resource.name == buffer).unwrap().layout.fields;
    Vec::from_iter(fields.iter().map(|field| format!("{}@{}", field.name, field.offset))).join(" ")
}

pub fn groups(plan: &Plan) -> [u64; 3] {
    let Step::Dispatch { groups: Groups::Direct(groups), .. } = plan.steps[0] else { panic!() };
    groups
}

pub fn immediates(plan: &Plan) -> Vec<u32> {
    let bytes = match &plan.steps[0] {
        Step::Dispatch { immediates, .. } => immediates,
        Step::Draw(draw) => &draw.immediates,
        Step::Copy { .. } => panic!(),
    };
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}
