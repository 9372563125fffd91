//! A user's folder, and what `bench` does in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use shader_bench_record::{Case, Record, Status};

pub const BENCH: &str = env!("CARGO_BIN_EXE_bench");
pub const BRIEF: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/brief.toml");

/// A workload for [`kernel`].
pub const WORKLOAD: &str = r#"sizes = [256]

[buffers.src]
length = "n"
fill = "bits"

[buffers.dst]
length = "n"
output = true

[[passes]]
shader = "k"
threads = ["n"]
"#;

/// A compute shader that runs `body` for each `i`.
pub fn shader(declarations: &str, body: &str) -> String {
    format!(
        "{declarations}
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {{
    let i = id.x;
    {body}
}}
"
    )
}

/// A shader from `src` to `dst`.
pub fn kernel(value: &str) -> String {
    shader(
        "@group(0) @binding(0) var<storage, read> src: array<u32>;
@group(0) @binding(1) var<storage, read_write> dst: array<u32>;",
        &format!("if i < arrayLength(&dst) {{ dst[i] = {value}; }}"),
    )
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// The limit only keeps a broken build from blocking the tests forever.
#[track_caller]
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(180), "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub struct Project(tempfile::TempDir);

impl Project {
    pub fn empty() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        for folder in ["tmp", "my projét"] {
            fs::create_dir(project.0.path().join(folder)).unwrap();
        }
        project
    }

    /// With `w.toml`, and `k.wgsl` in the builds `a` and `b`.
    pub fn new(workload: &str, baseline: &str, candidate: &str) -> Self {
        let project = Self::empty();
        project.write("w.toml", workload).write("a/k.wgsl", baseline).write("b/k.wgsl", candidate);
        project
    }

    /// Both builds copy `src` to `dst`.
    pub fn copying() -> Self {
        Self::new(WORKLOAD, &kernel("src[i]"), &kernel("src[i] + 0u"))
    }

    /// Both builds are `source`. `reference` is Python with `load(name)`, `save(name, array)` and `n`.
    pub fn against_numpy(workload: &str, source: &str, reference: &str) -> Self {
        let project = Self::new(&format!("reference = 'python3 r.py'\n{workload}"), source, source);
        let prelude = "import json, sys, numpy as np
load = lambda name: np.load(f'{sys.argv[1]}/{name}.npy')
save = lambda name, array: np.save(f'{sys.argv[1]}/expected/{name}.npy', array)
params = json.load(open(f'{sys.argv[1]}/params.json'))
n = int(params['n'])
";
        project.write("r.py", format!("{prelude}{reference}\n"));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("my projét").join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn replace(&self, name: &str, old: &str, new: &str) -> &Self {
        let text = self.read(name);
        assert!(text.contains(old), "{name} lacks `{old}`");
        self.write(name, text.replace(old, new))
    }

    /// A program in this folder, with `bench` and the examples on its path and a temporary folder of its own.
    pub fn program(&self, program: &str) -> Command {
        let bin = Path::new(BENCH).parent().unwrap().display();
        let mut command = Command::new(program);
        command.current_dir(self.path("")).stdin(Stdio::null());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command.env("PATH", format!("{bin}:{bin}/examples:{}", std::env::var("PATH").unwrap()));
        command.env("TMPDIR", self.0.path().join("tmp")).env_remove("XDG_RUNTIME_DIR");
        command.env_remove("RUST_LOG");
        // Some tests run kernels that never end, which must not reach a physical GPU.
        command.env("WGPU_ADAPTER_NAME", "llvmpipe").env_remove("WGPU_BACKEND");
        command.env("GIT_CONFIG_GLOBAL", "/dev/null");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "test");
            command.env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
        }
        command
    }

    /// Returns the standard output of a script that must succeed.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        self.outcome(self.program("bash").args(["-euo", "pipefail", "-c", script])).exits(0).stdout
    }

    /// `bench` with exactly these arguments, split at spaces.
    pub fn bench(&self, arguments: &str) -> Outcome {
        self.outcome(self.program(BENCH).args(arguments.split_whitespace()))
    }

    /// A comparison. Unless the arguments say otherwise it is brief, seeded and kept as `out.json`.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(BENCH);
        for (flag, default) in [("--profile", BRIEF), ("--seed", "1"), ("--out", "out.json")] {
            if !arguments.contains(flag) {
                command.args([flag, default]);
            }
        }
        command.args(arguments.split_whitespace());
        command
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        self.outcome(&mut self.command(arguments))
    }

    /// Compares `a` with `b` on the workloads in this folder.
    pub fn comparison(&self, arguments: &str) -> Command {
        self.command(&format!("--workloads . --baseline a --candidate b {arguments}"))
    }

    pub fn compare(&self) -> Outcome {
        self.outcome(&mut self.comparison(""))
    }

    pub fn outcome(&self, command: &mut Command) -> Outcome {
        self.finish(command.spawn().unwrap())
    }

    pub fn finish(&self, child: Child) -> Outcome {
        let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
        let [stdout, stderr] =
            [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(!stderr.contains("panicked"), "{stderr}");
        Outcome { code: status.code(), stdout, stderr, record: self.record("out.json") }
    }

    pub fn record(&self, name: &str) -> Option<Record> {
        Record::read(&self.path(name)).ok()
    }

    /// Waits for every process that was started here to end, and for their files to go.
    #[track_caller]
    pub fn assert_nothing_is_left(&self) {
        let temporary = self.0.path().join("tmp");
        let mark = format!("TMPDIR={}", temporary.display());
        let is_ours = |process: fs::DirEntry| {
            let variables = fs::read(process.path().join("environ")).unwrap_or_default();
            variables.split(|&byte| byte == 0).any(|variable| variable == mark.as_bytes())
        };
        wait_until("every process ended", || {
            !fs::read_dir("/proc").unwrap().flatten().any(is_ours)
        });
        let files: Vec<_> = fs::read_dir(temporary).unwrap().collect();
        assert!(files.is_empty(), "{files:?}");
    }
}

pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// `out.json`, as it stood afterwards.
    pub record: Option<Record>,
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Line breaks and indents do not count, since reports wrap their text.
    #[track_caller]
    pub fn says(self, wanted: &str) -> Self {
        let all = format!("{}\n{}", self.stdout, self.stderr);
        let flat = all.split_whitespace().collect::<Vec<_>>().join(" ");
        // A note begins with a capital in a report, and not in a record.
        let is_said = flat.to_lowercase().contains(&wanted.to_lowercase());
        assert!(is_said, "`{wanted}` is not in:\n{all}");
        self
    }

    #[track_caller]
    pub fn refuses(self, wanted: &str) -> Self {
        assert!(self.stdout.is_empty(), "{}", self.stdout);
        self.exits(2).says(wanted)
    }

    /// Every case is `ok`.
    #[track_caller]
    pub fn passes(self) -> Self {
        let outcome = self.exits(0);
        assert!(!outcome.cases().is_empty());
        assert!(
            outcome.statuses().iter().all(|status| *status == Status::Ok),
            "{}",
            outcome.stdout
        );
        outcome
    }

    /// The first case has this status, no verdict, and `wanted` in its message.
    #[track_caller]
    pub fn fails(self, status: Status, wanted: &str) -> Self {
        let outcome = self.exits(3);
        let case = outcome.case();
        assert_eq!(
            (case.status, case.verdict, case.change),
            (status, None, None),
            "{}",
            outcome.stdout
        );
        assert!(case.message.as_ref().unwrap().contains(wanted), "{}", outcome.stdout);
        outcome
    }

    /// The run exits 5, and these are the subjects of its open findings, each with words of its message.
    #[track_caller]
    pub fn leaves_unchecked(self, wanted: &[(&str, &str)]) -> Self {
        let outcome = self.exits(5);
        let open: Vec<_> =
            outcome.record().findings.iter().filter(|ruling| ruling.is_unchecked()).collect();
        let subjects: Vec<_> = open.iter().map(|ruling| &*ruling.subject).collect();
        let wanted_subjects: Vec<_> = wanted.iter().map(|(subject, _)| *subject).collect();
        assert_eq!(subjects, wanted_subjects, "{}", outcome.stdout);
        for (ruling, (_, words)) in open.iter().zip(wanted) {
            assert!(ruling.finding.message.contains(words), "`{words}` is not in {ruling:?}");
        }
        outcome
    }

    pub fn record(&self) -> &Record {
        self.record.as_ref().expect("there is a record")
    }

    pub fn cases(&self) -> &[Case] {
        &self.record().cases
    }

    pub fn case(&self) -> &Case {
        &self.cases()[0]
    }

    pub fn statuses(&self) -> Vec<Status> {
        self.cases().iter().map(|case| case.status).collect()
    }

    pub fn ids(&self) -> Vec<&str> {
        self.cases().iter().map(|case| &*case.id).collect()
    }
}
