//! Real compilers' output against its source, on the device.

use shader_bench_record::Status;

use crate::support::{Project, WORKLOAD, kernel};

fn turning(members: &str, value: &str) -> String {
    format!("struct Args {{ {members} }} @group(0) @binding(2) var<uniform> args: Args;\n")
        + &kernel(value)
}

const VALUES: &str = "[buffers.args]\nvalue = { bias = 7, gain = 3, m = [1, 2, 3, 4] }";

#[test]
fn a_nameless_build_with_a_split_matrix_passes_either_way_and_a_swap_in_it_does_not() {
    let value = "src[i] * args.gain + args.bias + u32((args.m * vec2f(1, 10)).x)";
    let source = turning("m: mat2x2f, gain: u32, bias: u32", value);
    let project = Project::new(&format!("{WORKLOAD}{VALUES}"), &source, &source);
    let compile = "naga b/k.wgsl k.spv && spirv-opt -O --strip-debug k.spv -o b/k.spv; rm b/k.wgsl";
    project.shell(compile);
    project.compare().passes();
    project.run("--workloads w.toml --baseline b --candidate a").passes();

    let swapped = source.replace("args.gain + args.bias", "args.bias + args.gain");
    project.write("b/k.wgsl", swapped).shell(compile);
    project.compare().fails(Status::WrongOutput, "`dst[");
}
