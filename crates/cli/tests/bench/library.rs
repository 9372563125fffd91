//! The library as a program uses it. A test has no `main` of its own, so `bench` is the worker.

use std::time::Duration;

use shader_bench_engine::record::{Record, Reference, RunStatus, Status};
use shader_bench_engine::store::{Kind, Store};
use shader_bench_engine::{
    BuildSpec, Cancellation, Error, InlineWorkload, Options, Progress, Run, Workloads, compare,
};

use crate::support::{BENCH, BRIEF};

const WORKLOAD: &str = r#"
sizes = [256]
buffers.x = { length = "n", fill = { file = "x.npy" } }
buffers.y = { length = "n", output = true, expect = "y.npy" }
passes = [{ shader = "k", threads = ["n"] }]
"#;

fn source(body: &str) -> String {
    format!(
        "@group(0) @binding(0) var<storage, read> x: array<u32>;
         @group(0) @binding(1) var<storage, read_write> y: array<u32>;
         @compute @workgroup_size(64)
         fn main(@builtin(global_invocation_id) id: vec3u) {{ let i = id.x % 256u; {body} }}"
    )
}

fn doubling(name: &str, text: &str) -> InlineWorkload {
    let x: Vec<u32> = (0..256).map(|index| index * index + 5).collect();
    let y: Vec<u32> = x.iter().map(|value| value * 2).collect();
    InlineWorkload::new(name, text).array("x.npy", &x).array("y.npy", &y)
}

fn options(candidate: &str, workloads: Vec<InlineWorkload>) -> Options {
    Options {
        builds: vec![
            BuildSpec::wgsl("old", source("y[i] = x[i] * 2u;")),
            BuildSpec::wgsl("new", source(candidate)),
        ],
        workloads: Workloads::Inline(workloads),
        profile: BRIEF.into(),
        worker: Some(BENCH.into()),
        adapter: Some("llvmpipe".into()),
        seed: Some(1),
        ..Options::default()
    }
}

fn statuses(record: &Record) -> Vec<Status> {
    record.cases.iter().map(|case| case.status).collect()
}

#[test]
fn strings_and_files_are_compared_on_the_programs_own_numbers() {
    let mut options = options("y[i] = x[i] + x[i] + u32(i == 3u);", vec![doubling("w", WORKLOAD)]);
    let wrong = compare(&options).unwrap();
    assert_eq!(statuses(&wrong), [Status::WrongOutput]);
    assert!(wrong.cases[0].message.as_ref().unwrap().contains("is 29, expected 28"), "{wrong:?}");

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.wgsl"), source("y[i] = x[i] << 1u;")).unwrap();
    options.builds[1] = BuildSpec::path(folder.path());
    let right = compare(&options).unwrap();
    assert_eq!((statuses(&right), &*right.builds.baseline.name), (vec![Status::Ok], "old"));
    assert_eq!(right.cases[0].candidate.check.as_ref().unwrap().reference, Reference::File);
    assert_eq!(right.cases[0].workload_sha256, wrong.cases[0].workload_sha256);
}

#[test]
fn a_kernel_that_never_ends_costs_one_case_and_not_the_program() {
    let body = "var v = x[i];
        if id.y > 0u { loop { v = v * 3u + 1u; if v == i && v != i + x[0] * 0u { break; } } }
        y[i] = v * 2u;";
    let stuck = WORKLOAD.replace("threads = [\"n\"]", "groups = [65535, 4]");
    let mut options = options(body, vec![doubling("stuck", &stuck), doubling("w", WORKLOAD)]);
    options.timeout = Some(Duration::from_secs(15));
    assert_eq!(statuses(&compare(&options).unwrap()), [Status::TimedOut, Status::Ok]);
}

#[test]
fn a_cancelled_run_keeps_its_finished_cases_and_can_be_resumed() {
    let folder = tempfile::tempdir().unwrap();
    let (path, go) = (folder.path().join("record.json"), folder.path().join("go"));
    let script =
        format!("while [ ! -e '{}' ]; do sleep 0.05; done; cp y.npy \"$1/expected\"", go.display());
    let text = format!("reference = 'sh wait.sh'{}", WORKLOAD.replace(", expect = \"y.npy\"", ""));
    let waiting = doubling("second", &text).file("wait.sh", script.into_bytes());
    let mut options = options("y[i] = x[i] << 1u;", vec![doubling("first", WORKLOAD), waiting]);

    let (cancellation, mut heard) = (Cancellation::default(), Vec::new());
    let mut store = Store::claim(&path, Kind::RECORD).unwrap();
    let run =
        Run::new(&options).cancelled_by(&cancellation).on_progress(|progress| match progress {
            Progress::Started(cases) => heard.push(cases.to_string()),
            Progress::Finished(case) => {
                heard.push(case.id.clone());
                cancellation.cancel();
            }
            _ => {}
        });
    let outcome = run.saved_to(&mut store).compare().unwrap();
    assert_eq!(heard, ["2", "first/256"]);
    assert_eq!(outcome.record.status, RunStatus::Interrupted);
    assert_eq!(Record::read(&path).unwrap(), outcome.record);

    std::fs::write(go, "").unwrap();
    options.resume(outcome.record.clone());
    let whole = compare(&options).unwrap();
    assert_eq!(
        (statuses(&whole), &whole.cases[0]),
        (vec![Status::Ok; 2], &outcome.record.cases[0])
    );
    let again = Run::new(&options).cancelled_by(&cancellation).compare();
    assert!(matches!(again, Err(Error::Cancelled)));
}

#[test]
fn bad_input_is_an_error_that_names_it() {
    let refusal = |workload| compare(&options("", vec![workload])).unwrap_err().to_string();
    assert!(refusal(InlineWorkload::new("w", WORKLOAD)).starts_with("w:3: x.npy"));
    assert!(refusal(doubling("w", WORKLOAD).file("../x", [])).contains("without a folder"));
    let none = Options { builds: Vec::new(), ..Options::default() };
    assert!(matches!(compare(&none), Err(Error::Options(_))));
}

#[test]
fn a_program_that_cannot_be_its_own_worker_is_told_what_to_add() {
    let error = compare(&Options::default()).unwrap_err();
    assert!(error.to_string().contains("serve_if_worker()"), "{error}");
}
