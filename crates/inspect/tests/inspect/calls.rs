//! Calls of several steps.

use shader_bench_inspect::{Budget, Loads};
use shader_bench_record::Count;

use crate::support::{Scripted, Shader, WORKLOAD, assert_says, inspect, wgsl};

const TWO_PASSES: &str = "entry = 'first'\n[[passes]]\nshader = 'k'\nentry = 'main'\nthreads = ['n']\n[buffers.between]\nlength = 'n'\n";

fn two_passes(second: &str) -> Shader {
    let first = "@group(0) @binding(2) var<storage, read_write> between: array<u32>; \
        @compute @workgroup_size(32) fn first(@builtin(global_invocation_id) id: vec3u) { between[id.x] = src[id.x]; }";
    wgsl(first, second)
}

#[test]
fn the_device_is_asked_only_for_what_steers() {
    let (workload, mut device) = (
        WORKLOAD.to_owned() + TWO_PASSES,
        Scripted { words: vec![777; 256], requests: Vec::new() },
    );
    let plain = inspect(
        &two_passes("dst[i] = between[i] * 3u;").plan(&workload),
        &mut device,
        Budget::COUNTING,
    );
    let passes = plain.work(None).unwrap().passes;
    let listed = passes
        .iter()
        .map(|pass| (pass.pass, pass.entry.as_deref(), pass.counts.get(&Count::Arithmetic)));
    assert_eq!(Vec::from_iter(listed), [(1, Some("first"), None), (2, Some("main"), Some(&256))]);
    assert!(device.requests.is_empty());

    let steered = inspect(
        &two_passes("dst[between[i]] = 1u;").plan(&workload),
        &mut device,
        Budget::COUNTING,
    );
    assert_eq!(
        Vec::from_iter(device.requests.iter().map(|request| (request.start, request.end))),
        [(0, 1)]
    );
    assert_says(&steered.judge(None, Loads::Unchecked).unexcused, "index 777 of `dst`");
}

#[test]
fn an_indirect_dispatch_has_the_size_that_the_device_wrote() {
    let workload =
        WORKLOAD.to_owned() + &TWO_PASSES.replace("threads = ['n']", "indirect = 'between'");
    let mut device = Scripted { words: [3, 1, 1, 0].repeat(64), requests: Vec::new() };
    let inspection =
        inspect(&two_passes("dst[i] = 1u;").plan(&workload), &mut device, Budget::COUNTING);
    assert_eq!(inspection.work(None).unwrap().counts.invocations, 256 + 3 * 64);
}

#[test]
fn repeated_passes_are_exact_and_listed_once() {
    let work = wgsl("", "dst[i] = src[i] * 3u;").work_on(&(WORKLOAD.to_owned() + "repeat = 100"));
    assert_eq!((work.counts.arithmetic, work.is_sampled), (25_600, false));
    assert_eq!(Vec::from_iter(work.passes.iter().map(|pass| (pass.pass, pass.times))), [(1, 100)]);
    assert_eq!(work.lines[0].counts[&Count::Arithmetic], 25_600);
}
