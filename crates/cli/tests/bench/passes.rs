//! What real kernels need of a workload's passes.

use shader_bench_record::Status;

use crate::support::{BRIEF, Project, WORKLOAD, kernel, shader};

#[test]
fn a_matrix_product_takes_its_groups_from_each_builds_own_constants() {
    let scalar = "const TILE = 8u; const WIDTH = 1u;
        struct Dims { m: u32, n: u32, k: u32 }
        @group(0) @binding(0) var<uniform> dims: Dims;
        @group(0) @binding(1) var<storage, read> a: array<f32>;
        @group(0) @binding(2) var<storage, read> b: array<ELEMENT>;
        @group(0) @binding(3) var<storage, read_write> c: array<ELEMENT>;
        @compute @workgroup_size(TILE, TILE)
        fn main(@builtin(global_invocation_id) id: vec3u) {
            let columns = dims.n / WIDTH;
            if id.x >= columns || id.y >= dims.m { return; }
            var sum = ELEMENT();
            for (var k = 0u; k < dims.k; k++) { sum += a[id.y * dims.k + k] * b[k * columns + id.x]; }
            c[id.y * columns + id.x] = sum;
        }";
    let workload = "sizes = [48]
        [params]\nm = 20\nk = 'n / 2'
        [buffers.dims]\nvalue = { m = 'm', n = 'n', k = 'k' }
        [buffers.a]\nlength = 'm * k'\nfill = { random = [-1, 1] }
        [buffers.b]\ntype = 'f32'\nlength = 'k * n'\nfill = { random = [-1, 1] }
        [buffers.c]\ntype = 'f32'\nlength = 'm * n'\noutput = true
        [[passes]]\nshader = 'k'\ngroups = ['ceil_div(n, TILE * WIDTH)', 'ceil_div(m, TILE)']";
    let reference = "save('c', load('a').reshape(int(params['m']), -1) @ load('b').reshape(-1, n))";
    let project = Project::against_numpy(workload, &scalar.replace("ELEMENT", "f32"), reference);
    let vector = scalar.replace("ELEMENT", "vec4f").replace("8u", "4u").replace("1u", "4u");
    let outcome = project.write("b/k.wgsl", vector).compare().passes();
    let groups = outcome.case().sides().map(|side| side.groups[0]);
    assert_eq!((groups.baseline, groups.candidate), ([6, 3, 1], [3, 5, 1]));
}

#[test]
fn a_bitonic_sort_runs_136_steps_each_with_its_own_uniforms() {
    let source = shader(
        "struct Step { block: u32, distance: u32 }
         @group(0) @binding(0) var<uniform> step: Step;
         @group(0) @binding(1) var<storage, read_write> dst: array<u32>;",
        "let other = i ^ step.distance;
         if other > i && (dst[i] > dst[other]) == ((i & step.block) == 0u) {
             let kept = dst[i]; dst[i] = dst[other]; dst[other] = kept;
         }",
    );
    let workload = "sizes = [65536]
        [buffers.step]\nvalue = { block = '2 ^ stage', distance = '2 ^ level' }
        [buffers.src]\nlength = 'n'\nfill = 'bits'
        [buffers.dst]\nlength = 'n'\noutput = true
        [[passes]]\ncopy = { from = 'src', to = 'dst' }
        [[passes]]\nshader = 'k'\nthreads = ['n']
        for.stage = { from = 1, to = 'log2(n)' }
        for.level = { from = 'stage - 1', to = 0, step = -1 }";
    let project = Project::against_numpy(workload, &source, "save('dst', np.sort(load('src')))");
    assert_eq!(project.compare().passes().case().candidate.allocations, Some(136 + 2));
}

fn compaction() -> Project {
    let source = shader(
        "struct Kept { value: u32, slot: u32 }
         struct Counter { count: atomic<u32>, last: u32 }
         @group(0) @binding(0) var<storage, read> src: array<u32>;
         @group(0) @binding(1) var<storage, read_write> counter: Counter;
         @group(0) @binding(2) var<storage, read_write> kept: array<Kept>;",
        "let value = src[i];
         if value % 3u == 0u {
             let slot = atomicAdd(&counter.count, 1u);
             kept[slot] = Kept(value, slot);
             counter.last = value;
         }",
    );
    let workload = "sizes = [1024]
        [buffers.src]\nlength = 'n'\nfill = 'bits'
        [buffers.counter]\nfill = 0\noutput = true\nunchecked = ['last']
        [buffers.kept]\nlength = 'n'\noutput = true
        unordered = true\nunchecked = ['slot']\ncount = 'counter.count'
        [[passes]]\nshader = 'k'\nthreads = ['n']";
    let reference = "s = load('src')\ns = s[s % 3 == 0]
save('counter', np.array((len(s),), [('count', 'u4')]))
save('kept', s.view([('value', 'u4')]))";
    let project = Project::against_numpy(workload, &source, reference);
    project.replace("b/k.wgsl", "src[i]", "src[1023u - i]");
    project
}

#[test]
fn a_stream_compaction_passes_in_any_order() {
    let outcome = compaction().compare().passes();
    let values = outcome.case().candidate.check.as_ref().unwrap().values;
    assert!((250..450).contains(&values), "{values}");
}

#[test]
fn an_unordered_output_with_one_wrong_element_fails() {
    let project = compaction();
    project.replace("b/k.wgsl", "Kept(value,", "Kept(value + u32(slot == 7u),");
    project.compare().fails(Status::WrongOutput, "after sorting");
}

#[test]
fn an_update_in_place_is_checked_from_its_fill() {
    let source =
        shader("@group(0) @binding(0) var<storage, read_write> dst: array<u32>;", "dst[i] *= 3u;");
    let workload = "sizes = [64]
        [buffers.dst]\nlength = 'n'\nfill = 'i + 1'\noutput = true
        [[passes]]\nshader = 'k'\nthreads = ['n']";
    Project::against_numpy(workload, &source, "save('dst', 3 * np.arange(1, n + 1))")
        .compare()
        .passes();
}

#[test]
fn state_is_restored_before_each_timed_call_unless_the_workload_says_otherwise() {
    // Once a call has found the state of an earlier one, the candidate's output shows it for good.
    let source = |value: &str| {
        let state = "@group(0) @binding(2) var<storage, read_write> done: array<u32>;
            @group(0) @binding(3) var<storage, read_write> found: array<u32>;";
        state.to_owned()
            + &kernel(value).replace("if i <", "found[i] |= done[i] >> 1u; done[i] += 1u; if i <")
    };
    let compare = |restore: bool| {
        let state = format!("[buffers.done]\nlength = 'n'\ncheck = false\nrestore = {restore}");
        let workload = format!("{WORKLOAD}{state}\n[buffers.found]\nlength = 'n'");
        let project = Project::new(&workload, &source("src[i]"), &source("src[i] + found[i]"));
        // Batches of many calls, whatever the machine's speed.
        let profile =
            std::fs::read_to_string(BRIEF).unwrap().replace("batch_ms = 0.01", "batch_ms = 100");
        project.write("long.conf", profile).outcome(&mut project.comparison("--profile long.conf"))
    };
    compare(true).passes();
    compare(false).fails(Status::WrongOutput, "after timing");
}

#[test]
fn repeats_trade_their_buffers() {
    let workload = "sizes = [256]
        [buffers.src]\nlength = 'n'\nfill = 'index'\ncheck = false
        [buffers.dst]\nlength = 'n'\noutput = true
        [[passes]]\nshader = 'k'\nthreads = ['n']\nrepeat = 5\nswap = ['src', 'dst']";
    let source = kernel("src[(i + 1u) % 256u] * 2u");
    let reference = "save('dst', np.roll(np.arange(n), -5) * 32)";
    Project::against_numpy(workload, &source, reference).compare().passes();
}

#[test]
fn a_dispatch_in_three_dimensions_says_when_threads_round_up() {
    let source =
        kernel("src[i] + 1u").replace("workgroup_size(64)", "workgroup_size(4, 2, 2)").replace(
            "let i = id.x;",
            "if id.y >= 5u { return; } let i = (id.z * 5u + id.y) * 8u + id.x;",
        );
    let workload = WORKLOAD.replace("[256]", "[240]").replace(r#"["n"]"#, "[8, 5, 6]");
    let project =
        Project::against_numpy(&workload, &source, "save('dst', load('src') + np.uint32(1))");
    let outcome = project.compare().passes();
    assert_eq!(outcome.case().candidate.groups, [[2, 3, 3]]);
}

#[test]
fn an_indirect_dispatch_takes_the_counts_that_an_earlier_pass_wrote() {
    let source = kernel("src[i]")
        + "@group(0) @binding(2) var<storage, read_write> counts: array<u32, 4>;
           @compute @workgroup_size(1) fn count() { counts = array(0u, 4u, 1u, 1u); }";
    let passes = "[buffers.counts]
        [[passes]]\nshader = 'k'\nentry = 'count'\ngroups = [1]
        [[passes]]\nshader = 'k'\nentry = 'main'\nindirect = 'counts'\nindirect_offset = 4";
    let workload = WORKLOAD.split("[[passes]]").next().unwrap().to_owned() + passes;
    let project = Project::against_numpy(&workload, &source, "save('dst', load('src'))");
    project.compare().passes();
    project.replace("b/k.wgsl", "4u, 1u", "3u, 1u");
    project.compare().fails(Status::WrongOutput, "`dst[192]` was never written");
}

#[test]
fn more_groups_than_one_dimension_holds_are_folded() {
    let source = kernel("src[i]")
        .replace("workgroup_size(64)", "workgroup_size(1)")
        .replace("id: vec3u", "id: vec3u, @builtin(num_workgroups) groups: vec3u")
        .replace("= id.x", "= id.y * groups.x + id.x");
    let workload = WORKLOAD.replace("[256]", "[70001]") + "fold = true";
    let outcome = Project::against_numpy(&workload, &source, "save('dst', load('src'))").compare();
    assert_eq!(outcome.passes().case().candidate.groups, [[35_001, 2, 1]]);
}

#[test]
fn a_call_of_several_passes_is_traced_warm_with_each_entry_point_named() {
    let entry = |name| format!("@compute @workgroup_size(1) fn {name}() {{ dst[0] += src[0]; }}");
    let source = [kernel("src[i]"), entry("again")].concat();
    let buffers = WORKLOAD.split("[[passes]]").next().unwrap();
    let workload = format!(
        "{buffers}[[passes]]\nshader = 'k'\nentry = 'main'\nthreads = ['n']
        [[passes]]\nshader = 'k'\nentry = 'again'\ngroups = [1]"
    );
    let outcome = Project::new(&workload, &source, &source).compare().passes();
    for (_, measured) in outcome.case().sides().iter() {
        let labels = measured.warm_timeline.iter().map(|span| &*span.label);
        let steps = labels.filter(|label| !["encode", "submit", "wait"].contains(label));
        assert_eq!(Vec::from_iter(steps), ["k.wgsl:main", "k.wgsl:again"]);
    }
}
