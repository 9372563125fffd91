//! Holds the interpreter against lavapipe, on seeded programs that are valid and have no race.
//!
//! `PROGRAMS=0..10000 cargo test --workspace --test agreement` tries other seeds. A program that
//! fails is left in `target/tmp`.

mod arithmetic;
mod composites;
mod known;
mod lanes;
mod memory;
mod module;
mod operands;
mod outputs;
mod program;
mod runs;
mod types;
mod writer;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use spirv::{GlslStd450Op as Glsl, Op};

use crate::known::{instructions_of, known_instructions};
use crate::module::Instruction;
use crate::program::Program;
use crate::runs::Referee;
use crate::writer::Operands;

const USUAL_SEEDS: Range<u64> = 0..300;

/// The instructions that the interpreter knows and that no program has, with the reason.
#[rustfmt::skip]
const NEVER_GENERATED: [(&str, &[Op]); 4] = { use Op::*; [
    (
        "Textures are only approximated, but for a plain load.",
        &[
            TypeImage, TypeSampler, TypeSampledImage, SampledImage, Image, ImageFetch, ImageRead,
            ImageWrite, ImageGather, ImageDrefGather, ImageSampleImplicitLod, ImageSampleExplicitLod,
            ImageSampleDrefImplicitLod, ImageSampleDrefExplicitLod, ImageSampleProjImplicitLod,
            ImageSampleProjExplicitLod, ImageSampleProjDrefImplicitLod, ImageSampleProjDrefExplicitLod,
            ImageQuerySize, ImageQuerySizeLod, ImageQueryLevels, ImageQuerySamples, ImageQueryLod,
            ImageTexelPointer,
        ],
    ),
    (
        "Only a fragment shader may have it.",
        &[
            DPdx, DPdy, Fwidth, DPdxFine, DPdyFine, FwidthFine, DPdxCoarse, DPdyCoarse, FwidthCoarse,
            Kill, TerminateInvocation, DemoteToHelperInvocation, IsHelperInvocationEXT,
        ],
    ),
    ("The lavapipe of Mesa 22.3 lacks its extension.", &[FmaKHR, GroupNonUniformRotateKHR, ExpectKHR, AssumeTrueKHR]),
    ("Vulkan does not allow it.", &[AtomicCompareExchangeWeak]),
]};

/// Only a fragment shader may have these.
const FUNCTIONS_NEVER_GENERATED: [Glsl; 3] =
    [Glsl::InterpolateAtCentroid, Glsl::InterpolateAtSample, Glsl::InterpolateAtOffset];

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("PROGRAMS") else { return USUAL_SEEDS };
    let (first, end) = text.split_once("..").expect("PROGRAMS is a range, such as 0..10000");
    first.parse().unwrap()..end.parse().unwrap()
}

fn validate(file: &Path) -> Result<(), String> {
    let mut validator = Command::new("spirv-val");
    let output = validator.args(["--target-env", "vulkan1.2"]).arg(file).output().unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    if output.status.success() { Ok(()) } else { Err(format!("it is not valid: {complaint}")) }
}

#[test]
fn the_interpreter_computes_what_lavapipe_does_and_blames_nothing() {
    let referee = Referee::new();
    let mut failures = Vec::new();
    for seed in seeds() {
        let program = Program::generate(seed, Operands::Plain);
        let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("program-{seed}.spv"));
        let bytes: Vec<_> = program.words.iter().flat_map(|word| word.to_le_bytes()).collect();
        std::fs::write(&file, bytes).unwrap();
        match validate(&file).and_then(|()| referee.judge(&program, seed)) {
            Ok(()) => std::fs::remove_file(file).unwrap(),
            Err(failure) => failures.push(format!("program {seed}: {failure}")),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_usual_programs_have_every_instruction_that_the_interpreter_knows() {
    let mut generated = BTreeSet::new();
    for seed in USUAL_SEEDS {
        generated.extend(instructions_of(&Program::generate(seed, Operands::Plain).words));
    }
    let missing: BTreeSet<_> = known_instructions().difference(&generated).copied().collect();
    let excused = NEVER_GENERATED.iter().flat_map(|(_, ops)| *ops).copied().map(Instruction::Core);
    let excused = excused.chain(FUNCTIONS_NEVER_GENERATED.map(Instruction::Glsl));
    let unexpected = Vec::from_iter(missing.symmetric_difference(&excused.collect()).copied());
    assert_eq!(unexpected, []);
}
