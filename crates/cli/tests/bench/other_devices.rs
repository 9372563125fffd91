//! `expect` files that another device made.

use shader_bench_record::{Reference, Status};

use crate::support::{Project, shader};

const WORKLOAD: &str = "sizes = [64]
[buffers.y]
length = 64
output = true
expect = 'y.bin'
expect_tolerance = { rel = 1e-2 }
[[passes]]
shader = 'k'
threads = [64]
";

fn kernel(value: &str) -> String {
    shader(
        "@group(0) @binding(0) var<storage, read_write> y: array<f32>;",
        &format!("y[i] = {value};"),
    )
}

/// The file is 0.3% above what the baseline gives.
fn project(baseline: &str, candidate: &str) -> Project {
    let project = Project::new(WORKLOAD, &kernel(baseline), &kernel(candidate));
    let values = (1..=64).flat_map(|i| (i as f32 * 1.003).to_le_bytes());
    project.write("y.bin", values.collect::<Vec<_>>());
    project
}

#[test]
fn the_file_is_matched_loosely_and_the_baseline_closely() {
    let outcome = project("f32(i + 1)", "f32(i) + 1").compare().passes();
    assert_eq!(outcome.case().candidate.check.as_ref().unwrap().reference, Reference::File);
    project("f32(i + 1)", "f32(i + 1) * 1.003")
        .compare()
        .fails(Status::WrongOutput, "candidate: `y[0]` is 1.003");
    let both_wrong = project("f32(i + 1) * 1.05", "f32(i + 1) * 1.05");
    both_wrong.compare().fails(Status::WrongOutput, "both builds: against its `expect` file");
}

#[test]
fn the_file_may_hold_for_another_set_of_inputs() {
    let project = project("y[i] + f32(i)", "f32(i) + y[i]");
    project.replace("w.toml", "output = true", "output = true\nfill = 9");
    project.replace("w.toml", "[[passes]]", "[inputs.seen]\ny = 1\n[[passes]]");
    project.compare().fails(Status::WrongOutput, "against its `expect` file");
    project.replace("w.toml", "sizes", "expect_inputs = 'seen'\nsizes").compare().passes();
    project
        .replace("w.toml", "= 'seen'", "= 'unseen'")
        .compare()
        .refuses("must name a set under [inputs]");
}

#[test]
fn draw_state_that_cannot_be_is_refused_with_its_key() {
    let source =
        "@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f { return at / 8; }";
    for (key, cause) in [
        ("scissor = [4, 0, 5, 8]", "`scissor` reaches past the targets"),
        ("viewport = [0, 0, 8, 8, 1, 0]", "`viewport` takes x, y"),
        ("viewport = [nan, 0, 8, 8, 0, 1]", "`viewport` must be finite"),
        ("write_mask = 'rgx'", "some of the letters"),
        ("write_mask = ['r', 'g']", "one entry for each of the 1 targets"),
        ("depth_bias = { constant = 1 }", "`depth_bias` needs `depth`"),
        ("alpha_to_coverage = true", "needs targets with `samples`"),
    ] {
        let workload = format!(
            "[textures.o]\nsize = [8, 8]\noutput = true\n[[passes]]\nfragment = 'k'\ntarget = 'o'\n{key}"
        );
        Project::new(&workload, source, source).compare().refuses(cause);
    }
}
