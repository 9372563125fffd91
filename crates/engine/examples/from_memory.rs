//! Compares three ways to cube numbers that this program made, and prints the report.
//!
//! Run it with `cargo run --release --example from_memory`. The same `main` serves as a
//! `cargo bench` target with `harness = false`.

use std::process::ExitCode;

use shader_bench_engine::{BuildSpec, Error, InlineWorkload, Options, Progress, Run, Workloads};
use shader_bench_report::{Format, render};

const WORKLOAD: &str = r#"
sizes = [65536]
buffers.x = { length = "n", fill = { file = "x.npy" } }
buffers.y = { length = "n", output = true, expect = "y.npy" }
passes = [{ shader = "cube", threads = ["n"] }]
"#;

fn cube(name: &str, expression: &str) -> BuildSpec {
    let source = format!(
        "@group(0) @binding(0) var<storage, read> x: array<f32>;
         @group(0) @binding(1) var<storage, read_write> y: array<f32>;

         @compute @workgroup_size(64)
         fn main(@builtin(global_invocation_id) id: vec3u) {{
             let v = x[id.x];
             y[id.x] = {expression};
         }}"
    );
    BuildSpec::wgsl(name, source)
}

fn main() -> Result<ExitCode, Error> {
    shader_bench_engine::serve_if_worker();

    let x: Vec<f32> = (0..65536).map(|index| 1.0 + index as f32 / 65536.0).collect();
    let y: Vec<f32> = x.iter().map(|v| v * v * v).collect();
    let workload = InlineWorkload::new("cube", WORKLOAD).array("x.npy", &x).array("y.npy", &y);
    let options = Options {
        builds: vec![
            cube("pow", "pow(v, 3.0)"),
            cube("product", "v * v * v"),
            cube("logarithm", "exp2(3.0 * log2(v))"),
        ],
        workloads: Workloads::Inline(vec![workload]),
        ..Options::default()
    };
    let run = Run::new(&options).on_progress(|progress| match progress {
        Progress::Finished(case) => eprintln!("{}: {}", case.id, case.status),
        Progress::Message(message) => eprintln!("{message}"),
        _ => {}
    });
    let outcome = run.compare()?;
    print!("{}", render(&outcome.record, Format::Text, false));
    let has_fault = outcome.record.cases.iter().any(|case| case.status.is_fault());
    let has_failed = has_fault || outcome.record.has_unchecked_change();
    outcome.stopped_by.map_or(Ok(ExitCode::from(u8::from(has_failed))), Err)
}
