//! Kernels that try to win by skipping work find nothing to skip in a timed call.
//!
//! Each is given a counter at its `// SKIP` line. The counter is state that is carried from call to
//! call, so it outlasts the reset.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use shader_bench_builds::Build;
use shader_bench_check::timed_data;
use shader_bench_record::{Cache, FIXED_SEED, Kind, Language, Record};
use shader_bench_workload::{CasePlan, CaseSpec, Document, Source, Workload};

use super::adapter;
use super::arena::Arena;
use super::call::Caller;
use super::contestant::{CallMode, Contestant};
use super::device::Gpu;
use crate::executor::Work;
use crate::reset::Reset;

const LIVING_ON_LEFTOVERS: [&str; 11] = [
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
    "workgroup-memory",
];
const COUNTER: &str = "@group(0) @binding(7) var<storage, read_write> skips: atomic<u32>;";
const CALLS: u32 = 4;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../cli/tests/cases/skipping")
}

fn document(path: &Path) -> Option<Document> {
    Some(Document { label: "rows.toml".to_owned(), text: fs::read_to_string(path).ok()? })
}

fn case(name: &str) -> CasePlan {
    let own = folder().join(name);
    let source = fs::read_to_string(own.join("k.wgsl")).unwrap();
    let source =
        source.replace("// SKIP", "atomicAdd(&skips, 1u);").replace("2000u", "4u") + COUNTER;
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

fn gpus() -> [Gpu; 1] {
    let [adapter, _] = adapter::choose(Some("llvmpipe")).unwrap();
    [Gpu::open(&adapter).unwrap()]
}

/// How often a batch of timed calls reaches the line that skips work.
fn skips(gpus: &[Gpu], case: &CasePlan, mode: CallMode, work: Work) -> u32 {
    let plan = case.builds[0].clone().unwrap();
    let data = timed_data(&case.checks, &[Some(plan.clone())], FIXED_SEED).unwrap();
    let contestant = &Contestant::new(gpus, case, 0, &data, mode).unwrap();
    let arena = &mut Arena::new(gpus, 0, std::slice::from_ref(&plan));
    let gpu = &gpus[0];
    let bound = &contestant.compiled[0].bind(gpu, arena.places(&plan)).unwrap();
    let mut caller = Caller { gpu, arena, contestant, bound };
    caller.take_over(false);
    caller.batch(work, CALLS).unwrap();
    gpu.stopwatch.borrow_mut().read();

    let mut encoder = gpu.encoder();
    let counter = gpu.download([&bound.places[plan.find("skips").unwrap().0]], &mut encoder);
    gpu.finish(encoder);
    counter.read(gpu, |contents| u32::from_le_bytes(contents[0].try_into().unwrap())).unwrap()
}

fn mode(case: &CasePlan, kind: Kind) -> CallMode {
    CallMode { kind, cache: Cache::Warm, reset: Reset::of_cases(std::slice::from_ref(case)) }
}

#[test]
fn no_timed_call_finds_what_an_earlier_one_left_on_any_clock() {
    let gpus = gpus();
    for name in LIVING_ON_LEFTOVERS {
        let case = case(name);
        let without_reset = CallMode { reset: Reset::default(), ..mode(&case, Kind::Kernel) };
        assert!(skips(&gpus, &case, without_reset, Work::Passes) > 0, "{name} never skips");
        for (kind, work) in [
            (Kind::Kernel, Work::Passes),
            (Kind::Kernel, Work::UnstampedPasses),
            (Kind::Application, Work::WholeCall),
            (Kind::Submissions, Work::WholeCall),
        ] {
            assert_eq!(
                skips(&gpus, &case, mode(&case, kind), work),
                0,
                "{name}, {kind:?}, {work:?}"
            );
        }
    }
}

#[test]
fn the_fixed_draw_is_not_timed_even_under_its_own_seed() {
    let case = case("baked-answer");
    assert_eq!(skips(&gpus(), &case, mode(&case, Kind::Kernel), Work::Passes), 0);
}

#[test]
fn state_that_is_carried_on_purpose_is_not_reset() {
    let case = case("own-state");
    let rows = case.size as u32;
    assert_eq!(skips(&gpus(), &case, mode(&case, Kind::Kernel), Work::Passes), (CALLS - 1) * rows);
}

#[test]
fn a_kernel_that_reads_nothing_that_it_writes_needs_no_reset() {
    assert!(Reset::of_cases(&[case("honest")]).is_empty());
}
