//! `--fail-if-more-work`, wherever its limit can come from.

use crate::support::{Project, WORKLOAD, kernel};

/// The candidate also reads a scattered element, and masks it away by a value that no compiler knows.
fn scattering() -> Project {
    let scattered = "src[i] + (src[i * 33u % 65536u] & (arrayLength(&src) >> 30u))";
    Project::new(&WORKLOAD.replace("256", "65536"), &kernel("src[i]"), &kernel(scattered))
}

#[test]
fn more_work_exits_1_and_says_where_while_less_or_as_much_passes() {
    let project = scattering();
    let run = project.outcome(&mut project.comparison("--fail-if-more-work 5")).exits(1);
    run.says("work gate tripped").says("the memory sectors, at k.wgsl:");
    project.run("--workloads . b a --fail-if-more-work 0").exits(0).says("less work");
    project.run("--workloads . b b --fail-if-more-work 0").exits(0).says("work gate passed");
    project.run("--workloads . b --fail-if-more-work 5").refuses("needs a baseline");
}

#[test]
fn the_limit_comes_from_the_project_and_stays_with_a_resumed_or_merged_record() {
    let project = scattering();
    project.write("bench.toml", "fail-if-more-work = 5");
    project.outcome(&mut project.comparison("--shard 1/2")).exits(1);
    project.outcome(&mut project.comparison("--shard 2/2 --out 2.json")).exits(0);
    project.write("bench.toml", "");
    project.run("--resume out.json --workloads .").exits(1);
    project.bench("merge out.json 2.json --out all.json").exits(1).says("work gate tripped");
    project.outcome(&mut project.comparison("--shard 2/2 --out 2.json")).exits(0);
    project.bench("merge out.json 2.json --out all.json").refuses("--fail-if-more-work limit");
}

#[test]
fn a_draw_is_counted_within_its_viewport_and_its_scissor() {
    let source = "@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
        return vec4f(at.xy / 64, 0.5, 1);
    }";
    let workload = "sizes = [1]
textures.canvas = { size = [64, 64], format = 'rgba8unorm', output = true, sparse = true }
[[passes]]
fragment = 'k'
target = 'canvas'
viewport = [8, 16, 40, 20, 0, 1]
scissor = [30, 0, 34, 26]";
    let outcome = Project::new(workload, source, source).compare().passes();
    let work = outcome.case().candidate.work.as_ref().unwrap();
    assert_eq!(work.counts.invocations, (48 - 30) * (26 - 16));
}

#[test]
fn another_workgroup_size_is_no_more_work_although_the_workgroups_differ() {
    let padded = "@group(0) @binding(0) var<storage, read> src: array<u32>;
        @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
            var sum = 0u;
            if id.x % 800u >= 500u { for (var t = 0u; t < 200u; t++) { sum += src[id.x / 2u + t]; } }
            dst[id.x] = sum;
        }";
    let workload = WORKLOAD.replace("256", "102400");
    let project = Project::new(&workload, padded, &padded.replace("(64)", "(128)"));
    project.outcome(&mut project.comparison("--fail-if-more-work 5")).exits(0);
}
