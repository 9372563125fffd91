//! The front end, on modules from glslang and the assembler, and on damaged copies of them.

mod property;

use std::process::Command;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use shader_bench_spirv::alu::Alu;
use shader_bench_spirv::graph::{Graph, Kind, Style, Written};
use shader_bench_spirv::{Error, Functions, Index, Sources, decode, lower};

fn compiled(command: &str, source: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.comp"), source).unwrap();
    let mut words = command.split(' ');
    let mut compiler = Command::new(words.next().unwrap());
    compiler.args(words).args(["k.comp", "-o", "k.spv"]).current_dir(&folder);
    let output = compiler.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    std::fs::read(folder.path().join("k.spv")).unwrap()
}

fn kernel(body: &str) -> String {
    format!(
        "#version 450
        #extension GL_KHR_shader_subgroup_arithmetic : enable
        layout(local_size_x = 64) in;
        layout(constant_id = 0) const uint TAPS = 3;
        layout(binding = 0) buffer B {{ layout(row_major) mat2 turn; uint words[]; }};
        layout(binding = 1) uniform sampler2D picture;
        shared uint tile[TAPS * 2 + 1];
        uint third(uint x) {{ if (x > 2u) return x / 3u; return x; }}
        void main() {{ uint i = gl_GlobalInvocationID.x; {body} }}"
    )
}

fn graph(bytes: &[u8], style: Style) -> Result<Graph, Error> {
    let words = decode(bytes)?;
    let index = Index::new(&words)?;
    let entry = index.entry_points().next().unwrap().function;
    lower(&index, &Functions::new(&index)?, entry, style)
}

fn count(graph: &Graph, is_wanted: impl Fn(Kind) -> bool) -> usize {
    graph.nodes.iter().filter(|(_, node)| is_wanted(node.kind)).count()
}

#[test]
fn a_switch_on_64_bits_takes_the_case_with_both_its_words() {
    for (selector, stored) in [(0x1_0000_0002_u64, 11), (2, 22), (0x2_0000_0002, 33)] {
        let source = format!(
            "OpCapability Shader\nOpCapability Int64\nOpMemoryModel Logical GLSL450
             OpEntryPoint GLCompute %main \"main\"\nOpExecutionMode %main LocalSize 1 1 1
             %void = OpTypeVoid\n%function = OpTypeFunction %void\n%long = OpTypeInt 64 0
             %pointer = OpTypePointer Workgroup %long\n%out = OpVariable %pointer Workgroup
             %given = OpConstant %long {selector}
             %a = OpConstant %long 11\n%b = OpConstant %long 22\n%c = OpConstant %long 33
             %main = OpFunction %void None %function\n%start = OpLabel
             %selector = OpCopyObject %long %given\nOpSelectionMerge %end None
             OpSwitch %selector %other 4294967298 %high 2 %low
             %high = OpLabel\nOpStore %out %a\nOpBranch %end
             %low = OpLabel\nOpStore %out %b\nOpBranch %end
             %other = OpLabel\nOpStore %out %c\nOpBranch %end
             %end = OpLabel\nOpReturn\nOpFunctionEnd"
        );
        let graph = graph(&compiled("spirv-as", &source), Style::Compiled).unwrap();
        let stores = graph.nodes.iter().filter(|(_, node)| matches!(node.kind, Kind::Store(_)));
        let values: Vec<_> = stores.map(|(_, node)| graph.as_constant(node.operands[1])).collect();
        assert_eq!(values, [Some(stored)]);
    }
}

#[test]
fn embedded_source_is_the_file_itself_in_every_kind_of_debug_information() {
    let source = kernel("words[i] = 1u;").replace("#extension", "//");
    for options in ["-g", "-g --target-env vulkan1.2", "-gVS"] {
        let words = decode(&compiled(&format!("glslangValidator -V {options}"), &source)).unwrap();
        let files = Sources::new(&Index::new(&words).unwrap()).files;
        let texts: Vec<_> = files.iter().map(|file| (&*file.name, file.text.as_deref())).collect();
        assert_eq!(texts, [("k.comp", Some(&*source))], "{options}");
    }
}

#[test]
fn only_compiled_code_is_unrolled_and_simplified() {
    let body = "for (uint k = 0u; k < TAPS; k++) words[i * 4u + k] = k;";
    let bytes = compiled("glslangValidator -V", &kernel(body));
    let is_product = |kind| matches!(kind, Kind::Compute(operation) if operation.alu == Alu::Mul);

    let compiled = graph(&bytes, Style::Compiled).unwrap();
    assert_eq!(count(&compiled, |kind| matches!(kind, Kind::Store(_))), 3);
    assert_eq!(count(&compiled, is_product), 0);

    let written = graph(&bytes, Style::AsWritten).unwrap();
    assert_eq!(written.written.iter().filter(|node| matches!(node, Written::Access(_))).count(), 1);
    assert_eq!(count(&written, is_product), 1);
}

#[test]
fn only_code_as_it_is_written_goes_on_past_an_unknown_instruction() {
    let mut bytes = compiled("glslangValidator -V", &kernel("words[i] = i * 3u;"));
    let multiply = bytes.as_chunks::<4>().0.iter().position(|word| *word == [132, 0, 5, 0]);
    bytes[4 * multiply.unwrap()..][..2].copy_from_slice(&60_000_u16.to_le_bytes());
    assert_eq!(graph(&bytes, Style::Compiled).unwrap_err(), Error::Unknown("opcode 60000".into()));
    let written = graph(&bytes, Style::AsWritten).unwrap().written;
    assert!(
        matches!(&written[..], [Written::Unknown(operands), Written::Access(_)] if operands.len() == 2)
    );
}

#[test]
fn hundreds_of_loops_in_a_row_all_stay_loops() {
    let body = "for (uint k = 0u; k < 100u; k++) words[i] += k;".repeat(300);
    let bytes = compiled("glslangValidator -V", &kernel(&body));
    for style in [Style::AsWritten, Style::CompiledWithLoopGuards] {
        let blocks = graph(&bytes, style).unwrap().blocks;
        assert_eq!(blocks.iter().filter(|block| block.follows_loop).count(), 300);
    }
}

#[test]
fn a_damaged_module_gives_an_error_or_a_sound_graph() {
    let body = "uint a[4]; mat2 m = inverse(turn * mat2(i, 1, 2, words[i]));
        for (uint k = 0u; k < i % 4u; k++) {
            switch (k) { case 1u: a[k] = third(k); break; case 2u: continue; default: tile[k] = k; }
        }
        barrier();
        vec4 texel = textureLod(picture, m[i % 2u], 1.0);
        words[i] = a[i % 4u] + subgroupAdd(tile[0]) + packUnorm4x8(texel.wzyx) + atomicAdd(tile[1], 1u);";
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for options in ["-g0", "-g -Os"] {
        let command = format!("glslangValidator -V --target-env vulkan1.1 {options}");
        let bytes = compiled(&command, &kernel(body));
        assert_eq!(property::read_and_check(&bytes), property::STYLES.len());
        let whole = decode(&bytes).unwrap();
        let mut graphs = 0;
        for _ in 0..1000 {
            let mut words = whole.clone();
            for _ in 0..random.random_range(1..4) {
                let other = whole[random.random_range(0..whole.len())];
                let choices = [random.random(), random.random_range(0..200), other];
                words[random.random_range(0..whole.len())] = choices[random.random_range(0..3)];
            }
            let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            graphs += property::read_and_check(&bytes);
        }
        // Damage that always ended the reading early would test little.
        assert!((400..3600).contains(&graphs), "{graphs}");
    }
}
