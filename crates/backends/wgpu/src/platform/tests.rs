//! What would be sent on Metal and on DirectX 12. Metal's rules are tried on lavapipe.

use std::sync::Arc;

use shader_bench_builds::Build;
use shader_bench_check::timed_data;
use shader_bench_record::{Cache, Kind, Language, Record};
use shader_bench_runner::{CallMode, ContestantSpec, DeviceId, Reset, Work};
use shader_bench_workload::{BuildId, CaseSpec, Document, Source, Workload};
use wgpu::{Backend, Backends, InstanceFlags};

use super::{Platform, instances};
use crate::arena::Arena;
use crate::call::Caller;
use crate::device::{Gpu, Sent};
use crate::devices::GpuId;
use crate::pipelines::Compiled;
use crate::{adapter, visit};

const DRAW: &str = "@fragment fn main() -> @location(0) vec4f { return vec4f(1.0); }";

/// A call that is `passes` render passes.
fn drawing(passes: u32, cache: Cache) -> ContestantSpec {
    let text = format!(
        "sizes = [1]
        textures.canvas = {{ size = [1, 1], output = true }}
        passes = [{{ fragment = 'k', target = {{ name = 'canvas', clear = [0, 0, 0, 0] }}, repeat = {passes} }}]"
    );
    let document = Document { label: "k.toml".to_owned(), text };
    let workload = Workload::new(Source { name: "k".to_owned(), document, folder: None }).unwrap();
    let mut build = Build::empty("build");
    build.add("k", "k.wgsl".to_owned(), Language::Wgsl, DRAW.into());
    let record = Record::from_json(include_str!("../../../../record/tests/fixtures/schema-1.json"));
    let specs = CaseSpec::all(&[Arc::new(workload)], &record.unwrap().profile).unwrap();
    let case = specs[0].resolve(&[build]).unwrap();
    let plan = case.builds.baseline().clone().unwrap();
    let data = timed_data(&case.checks, &[Some(plan.clone())], 1).unwrap();
    let mode = CallMode { kind: Kind::Kernel, cache, reset: Reset::default() };
    ContestantSpec::new(plan, mode, &case.checks, &data, BuildId::BASELINE)
}

/// All that one stamped batch sends under an API's rules.
fn sent(backend: Backend, spec: &ContestantSpec, calls: u32) -> Vec<Sent> {
    let mut gpu = Gpu::open(&adapter::choose(Some("llvmpipe")).unwrap()[0]).unwrap();
    gpu.platform = Platform::of(backend);
    let gpu = &gpu;
    let arena =
        &mut Arena::new(gpu, GpuId::usual(DeviceId::First), std::slice::from_ref(&spec.plan));
    let bound =
        &Compiled::new(gpu, &spec.plan).unwrap().bind(gpu, arena.places(&spec.plan)).unwrap();
    gpu.sent.take();
    Caller { gpu, arena, spec, bound }.batch(Work::Passes, calls).unwrap();
    assert!(gpu.stopwatch.borrow_mut().read().iter().all(Result::is_ok));
    gpu.sent.take()
}

#[test]
fn on_metal_the_queue_is_empty_before_and_after_each_prepared_call() {
    let spec = drawing(1, Cache::Cold);
    let submission = |passes| [Sent::Submission { passes }, Sent::Wait];
    let eviction_then_call = [submission(0), submission(1)].concat();
    assert_eq!(sent(Backend::Metal, &spec, 2)[..8], eviction_then_call.repeat(2));
    assert_eq!(sent(Backend::Vulkan, &spec, 2), submission(2));
}

#[test]
fn on_metal_no_submission_has_more_passes_than_its_command_buffers_allow() {
    let submissions = [1024, 1024, 52].map(|passes| Sent::Submission { passes });
    assert_eq!(sent(Backend::Metal, &drawing(2100, Cache::Warm), 1)[..3], submissions);
    // A batch is kept to one submission where it can be, so that its lap has no gap.
    let spec = drawing(100, Cache::Warm);
    assert_eq!(visit::most_calls(&spec, 5, Platform::of(Backend::Metal)), 10);
    assert_eq!(visit::most_calls(&spec, 5, Platform::of(Backend::Vulkan)), 131);
}

#[test]
fn directx_12_alone_gets_the_flag_that_gives_indirect_calls_their_built_ins() {
    let indirect = InstanceFlags::VALIDATION_INDIRECT_CALL;
    assert_eq!(
        instances(Backends::VULKAN | Backends::METAL | Backends::DX12),
        [(Backends::VULKAN | Backends::METAL, InstanceFlags::empty()), (Backends::DX12, indirect)]
    );
}
