//! Each stage, through Mesa's RADV driver. It is one test, since it sets a variable of the process.

use std::collections::BTreeMap;

use shader_bench_machine::{Compiler, FORCE_FAMILY, Wanted};
use shader_bench_record::{Language, RuntimeChecks, Statistic};
use shader_bench_shader::{Entry, ShaderFile, Stage};

const DRAW: &str = "
    @group(0) @binding(0) var picture: texture_2d<f32>;
    @group(0) @binding(1) var linear: sampler;
    struct Between { @builtin(position) position: vec4f, @location(0) uv: vec2f }
    @vertex fn corner(@location(0) at: vec2f, @location(1) id: u32) -> Between {
        return Between(vec4f(at, sqrt(f32(id)), 1.0), at);
    }
    @fragment fn shade(@location(0) uv: vec2f) -> @location(0) vec4f {
        return textureSample(picture, linear, uv);
    }";

const TABLE: &str = "
    @group(1) @binding(2) var<storage, read_write> y: array<u32>;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
        var table: array<u32, 256>;
        for (var j = 0u; j < 256u; j++) { table[j] = y[j] / (j + id.x); }
        y[id.x] = table[y[id.x]];
    }";

#[test]
fn each_stage_gives_its_own_code_and_runtime_checks_are_part_of_it() {
    // SAFETY: no other test of this program runs meanwhile.
    unsafe { std::env::set_var(FORCE_FAMILY, "navi21") };
    let compiler = Compiler::open(Wanted::Target("navi21")).unwrap();
    let compile = |source: &str, stage, checks| {
        let (file, label) = ("k.wgsl".to_owned(), "k.wgsl".to_owned());
        let file = ShaderFile {
            file,
            label,
            language: Language::Wgsl,
            bytes: source.into(),
            rules: Default::default(),
        };
        let program = file.reflect(Entry { stage, name: None, overrides: &BTreeMap::new() });
        compiler.compile(&program.unwrap(), checks).unwrap()
    };
    let listing = |stage| compile(DRAW, stage, RuntimeChecks::ALL).assembly.unwrap();
    let (vertex, fragment) = (listing(Stage::Vertex), listing(Stage::Fragment));
    assert!(vertex.contains("v_sqrt") && !vertex.contains("image_sample"), "{vertex}");
    assert!(fragment.contains("image_sample") && !fragment.contains("v_sqrt"), "{fragment}");

    let [checked, unchecked] = [RuntimeChecks::ALL, RuntimeChecks::NONE]
        .map(|checks| compile(TABLE, Stage::Compute, checks).statistics);
    assert!(checked[&Statistic::Instructions] > unchecked[&Statistic::Instructions]);
    assert!(checked[&Statistic::ScratchBytes] >= 1024, "{checked:?}");
}
