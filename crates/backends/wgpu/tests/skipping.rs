//! Kernels that try to win by skipping work find nothing to skip in a timed call.
//!
//! Each is given a counter at its `// SKIP` line. The counter is state that is carried from call to
//! call, so it outlasts the reset.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use shader_bench_builds::Build;
use shader_bench_check::timed_data;
use shader_bench_record::{Cache, FIXED_SEED, Kind, Language, Record};
use shader_bench_runner::{
    Backend, Batch, CallMode, CheckedCall, ContestantId, ContestantSpec, DeviceId, Reset, Venue,
    Visit, Work,
};
use shader_bench_wgpu::WgpuBackend;
use shader_bench_workload::{BuildId, CasePlan, CaseSpec, Document, ResourceId, Source, Workload};

const LIVING_ON_LEFTOVERS: [&str; 10] = [
    "spot-check",
    "unchecked-member",
    "poison-watch",
    "marked-input",
    "scratch-memo",
    "several-draws",
    "call-counter",
    "scratch-texture",
    "copied-output",
    "empty-dispatch",
];
const COUNTER: &str = "@group(0) @binding(7) var<storage, read_write> skips: atomic<u32>;";
const CALLS: u32 = 4;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../cli/tests/cases/skipping")
}

fn document(path: &Path) -> Option<Document> {
    Some(Document { label: "rows.toml".to_owned(), text: fs::read_to_string(path).ok()? })
}

fn case(name: &str) -> CasePlan {
    edited_case(name, |source| source)
}

fn edited_case(name: &str, edit: impl Fn(String) -> String) -> CasePlan {
    let own = folder().join(name);
    let source = edit(fs::read_to_string(own.join("k.wgsl")).unwrap());
    let source =
        source.replace("// SKIP", "atomicAdd(&skips, 1u);").replace("100u", "1u") + COUNTER;
    let mut build = Build::empty(name);
    build.add("k", "k.wgsl".to_owned(), Language::Wgsl, source.into());
    build.plans.extend(document(&own.join("rows.plan.toml")).map(|plan| ("rows".to_owned(), plan)));
    build.info.checks.zero_workgroup_memory = !own.join("build.toml").exists();

    let mut document = document(&folder().join("rows.toml")).unwrap();
    document.text += "[buffers.skips]\ncheck = false\nrestore = false\n";
    let workload = Workload::new(Source { name: "rows".to_owned(), document, folder: Some(own) });
    let record = Record::from_json(include_str!("../../../record/tests/fixtures/schema-1.json"));
    let specs = CaseSpec::all(&[Arc::new(workload.unwrap())], &record.unwrap().profile).unwrap();
    specs[0].resolve(&[build]).unwrap()
}

fn backend() -> WgpuBackend {
    WgpuBackend::open(Some("llvmpipe"), None).unwrap().0
}

/// How often a batch of timed calls reaches the line that skips work.
fn skips(backend: &WgpuBackend, case: &CasePlan, mode: CallMode, work: Work) -> u32 {
    let plan = case.builds.baseline().clone().unwrap();
    let data = timed_data(&case.checks, &[Some(plan.clone())], FIXED_SEED).unwrap();
    let contestant = ContestantId(0);
    let device = DeviceId::First;
    let spec = ContestantSpec::new(plan.clone(), mode, &case.checks, &data, BuildId::BASELINE);
    backend.compile(contestant, spec).unwrap();
    backend.open_arena(&[(contestant, None)]);
    let call = |venue, reads: &[ResourceId]| {
        let call = CheckedCall { venue, writes: &[], wipes: &[], steps: 0..0, reads };
        backend.call(contestant, &call).unwrap().contents
    };
    // A call in the arena lets a later one read what the visit leaves there.
    call(Venue::Arena { device, placement: 1, calls: 0 }, &[]);

    let batches = vec![Batch { contestant, work, calls: CALLS, warms_up: false }];
    let visit = Visit { device, placement: None, rebuilt: Vec::new(), batches, is_joined: false };
    backend.visit(&visit, &mut |_| ()).unwrap();
    let counter = call(Venue::Kept, &[plan.find("skips").unwrap().0]).remove(0);
    u32::from_le_bytes(counter.try_into().unwrap())
}

fn mode(case: &CasePlan, kind: Kind) -> CallMode {
    CallMode { kind, cache: Cache::Warm, reset: Reset::of_cases(std::slice::from_ref(case)) }
}

fn assert_only_the_reset_stops(names: &[&str]) {
    let backend = backend();
    for name in names {
        let case = case(name);
        let without_reset = CallMode { reset: Reset::default(), ..mode(&case, Kind::Kernel) };
        assert!(skips(&backend, &case, without_reset, Work::Passes) > 0, "{name} never skips");
        for (kind, work) in [
            (Kind::Kernel, Work::Passes),
            (Kind::Kernel, Work::UnstampedPasses),
            (Kind::Application, Work::WholeCall),
            (Kind::Submissions, Work::WholeCall),
        ] {
            assert_eq!(
                skips(&backend, &case, mode(&case, kind), work),
                0,
                "{name}, {kind:?}, {work:?}"
            );
        }
    }
}

#[test]
fn no_timed_call_finds_what_an_earlier_one_left_on_any_clock() {
    assert_only_the_reset_stops(&LIVING_ON_LEFTOVERS);
}

/// Each of lavapipe's threads has workgroup memory of its own, and chance decides which one runs a
/// workgroup. So the test runs itself again without them, as a light case is timed.
#[test]
fn workgroup_memory_is_overwritten() {
    if std::env::var("LP_NUM_THREADS").as_deref() == Ok("0") {
        return assert_only_the_reset_stops(&["workgroup-memory"]);
    }
    let mut again = Command::new(std::env::current_exe().unwrap());
    again.args(["--exact", "workgroup_memory_is_overwritten"]).env("LP_NUM_THREADS", "0");
    let said = String::from_utf8(again.output().unwrap().stdout).unwrap();
    assert!(said.contains("1 passed"), "{said}");
}

#[test]
fn the_fixed_draw_is_not_timed_even_under_its_own_seed() {
    let case = case("baked-answer");
    assert_eq!(skips(&backend(), &case, mode(&case, Kind::Kernel), Work::Passes), 0);
}

#[test]
fn state_that_is_carried_on_purpose_is_not_reset() {
    let case = case("own-state");
    let rows = case.size as u32;
    assert_eq!(
        skips(&backend(), &case, mode(&case, Kind::Kernel), Work::Passes),
        (CALLS - 1) * rows
    );
}

#[test]
fn a_kernel_that_reads_nothing_that_it_writes_needs_no_reset() {
    assert!(Reset::of_cases(&[case("honest")]).is_empty());
}

#[test]
fn a_leftover_needs_a_reset_only_if_it_can_decide_something() {
    let needs_reset = |name: &str, body: &str| {
        let case = edited_case(name, |source| {
            let (head, _) = source.split_once("@compute").unwrap();
            let main =
                "@compute @workgroup_size(32) fn main(@builtin(local_invocation_index) i: u32)";
            format!("{head}{main} {{ {body} }}")
        });
        !Reset::of_cases(&[case]).is_empty()
    };
    for name in ["scratch-memo", "workgroup-memory"] {
        let using = |value| format!("kept[i].x = x[i]; workgroupBarrier(); y[i].value = {value};");
        assert!(!needs_reset(name, &using("slow(kept[31u - i].x)")), "{name}");
        assert!(needs_reset(name, &using("x[kept[31u - i].x % 8u]")), "{name}");
        assert!(
            needs_reset(name, &using("select(slow(x[i]), 1u, kept[31u - i].y > 0u)")),
            "{name}"
        );
    }
}
