use std::collections::BTreeMap;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use shader_bench_record::Language;
use shader_bench_shader::{
    Access, Entry, Module, Program, ShaderError, ShaderFile, Slot, Stage, Type,
};

const SOURCE: &str = "
    struct Item { weight: f32, turn: mat3x2f, tags: array<vec3u, 2> }
    struct Items { count: atomic<u32>, all: array<Item> }
    @group(0) @binding(0) var<uniform> scale: vec2f;
    @group(1) @binding(4) var<storage, read_write> items: Items;
    @group(1) @binding(6) var<storage, read_write> sums: array<f32>;
    var<workgroup> shared_sum: array<f32, 8>;

    fn weigh(i: u32) -> f32 { return items.all[i].weight * scale.x; }

    @compute @workgroup_size(4, 2)
    fn main(@builtin(local_invocation_index) i: u32) {
        shared_sum[i] = weigh(i);
        workgroupBarrier();
        sums[atomicAdd(&items.count, 1u)] = shared_sum[7u - i];
    }";

fn reflect(language: Language, bytes: &[u8]) -> Result<Program, ShaderError> {
    let file = ShaderFile {
        file: "k".into(),
        label: "build/k".into(),
        language,
        bytes: bytes.to_vec(),
        rules: Default::default(),
    };
    file.reflect(Entry { stage: Stage::Compute, name: None, overrides: &BTreeMap::new() })
}

fn spirv() -> Vec<u32> {
    let module = naga::front::wgsl::parse_str(SOURCE).unwrap();
    let mut validator = naga::valid::Validator::new(Default::default(), Default::default());
    let options = naga::back::spv::Options {
        flags: naga::back::spv::WriterFlags::DEBUG,
        zero_initialize_workgroup_memory: naga::back::spv::ZeroInitializeWorkgroupMemoryMode::None,
        ..Default::default()
    };
    naga::back::spv::write_vec(&module, &validator.validate(&module).unwrap(), &options, None)
        .unwrap()
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[test]
fn both_languages_show_the_same_interface_and_the_same_costly_instructions() {
    let wgsl = reflect(Language::Wgsl, SOURCE.as_bytes()).unwrap();
    let spirv = reflect(Language::Spirv, &bytes(&spirv())).unwrap();
    for program in [&wgsl, &spirv] {
        let variables = program.variables.iter().map(|variable| {
            (variable.name.as_deref().unwrap(), variable.group, variable.binding, variable.access)
        });
        assert!(variables.eq([
            ("scale", 0, 0, Access::Read),
            ("items", 1, 4, Access::ReadWrite),
            ("sums", 1, 6, Access::Write)
        ]));
        let code = program.artifact.code;
        assert_eq!((code.stores, code.atomics, code.barriers, code.workgroup_bytes), (2, 1, 1, 32));
        assert_eq!(code.workgroup_size, Some([4, 2, 1]));
    }
    let Slot::Storage { ty: Type::Struct { members, .. }, .. } = &wgsl.variables[1].slot else {
        panic!()
    };
    assert!(
        matches!(members[1].ty, Type::Array { length: None, stride: 64, .. })
            && members[1].offset == 16
    );
    assert_eq!(wgsl.variables[1].slot, spirv.variables[1].slot);
}

#[test]
fn spirv_reaches_the_driver_word_for_word_in_either_byte_order() {
    let swapped: Vec<_> = spirv().iter().map(|word| word.swap_bytes()).collect();
    for words in [spirv(), swapped] {
        assert_eq!(
            reflect(Language::Spirv, &bytes(&words)).unwrap().module,
            Module::Spirv(spirv().into())
        );
    }
}

#[test]
fn spirv_cut_at_any_byte_is_an_error_that_names_the_file() {
    let whole = bytes(&spirv());
    for length in 0..whole.len() {
        assert!(
            reflect(Language::Spirv, &whole[..length])
                .unwrap_err()
                .to_string()
                .starts_with("build/k: ")
        );
    }
}

#[test]
fn damaged_spirv_never_panics() {
    let (whole, mut rng, mut refused) = (spirv(), ChaCha8Rng::seed_from_u64(1), 0);
    for _ in 0..20_000 {
        let mut words = whole.clone();
        for _ in 0..rng.random_range(1..4) {
            let other =
                [rng.random(), rng.random_range(0..60), whole[rng.random_range(0..whole.len())]];
            words[rng.random_range(0..whole.len())] = other[rng.random_range(0..3)];
        }
        refused += u32::from(reflect(Language::Spirv, &bytes(&words)).is_err());
    }
    assert!(refused > 2000);
}

#[test]
fn a_buffer_that_is_read_by_other_means_than_a_load_is_not_traced() {
    const STORE: u32 = 3 << 16 | 62;
    const COPY_MEMORY: u32 = 3 << 16 | 63;
    let is_sums_traced = |words: &[u32]| {
        let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        reflect(Language::Spirv, &bytes).unwrap().variables[2].is_traced
    };
    let mut words = spirv();
    assert!(is_sums_traced(&words));
    // The last store is the one to `sums`, and becomes a copy from there.
    let at = words.iter().rposition(|&word| word == STORE).unwrap();
    words[at] = COPY_MEMORY;
    words.swap(at + 1, at + 2);
    assert!(!is_sums_traced(&words));
}
