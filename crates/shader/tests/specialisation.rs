//! Specialisation-constant operations, as glslang and the assembler write them.

use std::process::Command;

use shader_bench_record::Language;
use shader_bench_shader::{Entry, Program, ShaderError, ShaderFile, Stage};

fn reflect(
    command: &[&str],
    source: &str,
    overrides: &[(&str, f64)],
) -> Result<Program, ShaderError> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.comp"), source).unwrap();
    let mut compiler = Command::new(command[0]);
    compiler.args(&command[1..]).args(["k.comp", "-o", "k.spv"]).current_dir(&folder);
    let output = compiler.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let bytes = std::fs::read(folder.path().join("k.spv")).unwrap();
    let file = ShaderFile {
        file: "k".into(),
        label: "k".into(),
        language: Language::Spirv,
        bytes,
        rules: Default::default(),
    };
    let overrides = &overrides.iter().map(|&(name, value)| (name.to_owned(), value)).collect();
    file.reflect(Entry { stage: Stage::Compute, name: None, overrides })
}

#[test]
fn each_operation_gives_the_value_that_the_specification_defines() {
    let operations = [
        ("int SNegate %seven", -7.0),
        ("int Not %seven", -8.0),
        ("uint IAdd %minus %seven", 4.0),
        ("uint ISub %minus %seven", 4_294_967_286.0),
        ("int IMul %minus %seven", -21.0),
        ("uint UDiv %minus %seven", 613_566_756.0),
        ("int SDiv %seven %minus", -2.0),
        ("uint UMod %minus %seven", 1.0),
        ("int SRem %seven %minus", 1.0),
        ("int SMod %seven %minus", -2.0),
        ("int SMod %minus %seven", 4.0),
        ("int ShiftLeftLogical %minus %seven", -384.0),
        ("int ShiftRightLogical %minus %seven", 33_554_431.0),
        ("int ShiftRightArithmetic %minus %seven", -1.0),
        ("int BitwiseAnd %minus %seven", 5.0),
        ("int BitwiseOr %minus %seven", -1.0),
        ("int BitwiseXor %minus %seven", -6.0),
        ("long SConvert %minus", -3.0),
        ("long UConvert %minus", 4_294_967_293.0),
        ("bool IEqual %minus %seven", 0.0),
        ("bool INotEqual %minus %seven", 1.0),
        ("bool ULessThan %minus %seven", 0.0),
        ("bool SLessThan %minus %seven", 1.0),
        ("bool UGreaterThan %minus %seven", 1.0),
        ("bool SGreaterThan %minus %seven", 0.0),
        ("bool ULessThanEqual %seven %seven", 1.0),
        ("bool SLessThanEqual %seven %minus", 0.0),
        ("bool UGreaterThanEqual %seven %minus", 0.0),
        ("bool SGreaterThanEqual %seven %seven", 1.0),
        ("bool LogicalAnd %yes %no", 0.0),
        ("bool LogicalOr %yes %no", 1.0),
        ("bool LogicalNot %no", 1.0),
        ("bool LogicalEqual %no %no", 1.0),
        ("bool LogicalNotEqual %no %no", 0.0),
        ("int Select %no %minus %seven", 7.0),
        ("int CompositeExtract %sum 1", -6.0),
        ("int CompositeExtract %shuffled 0", -3.0),
        ("int CompositeExtract %inserted 0", 0.0),
        ("int CompositeExtract %inserted 1", 7.0),
        ("float QuantizeToF16 %odd", 2048.0),
        ("double FConvert %odd", 2048.5),
        ("int ConvertFToS %odd", 2048.0),
        ("float ConvertSToF %minus", -3.0),
        ("float FAdd %odd %odd", 4097.0),
    ];
    let lines = |line: &dyn Fn(usize, &str) -> String| {
        String::from_iter(
            operations.iter().enumerate().map(|(at, operation)| line(at, operation.0)),
        )
    };
    let names = lines(&|at, _| format!("OpName %r{at} \"r{at}\"\n"));
    let results = lines(&|at, operation| format!("%r{at} = OpSpecConstantOp %{operation}\n"));
    let source = format!(
        "OpCapability Shader\nOpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\"\nOpExecutionMode %main LocalSize 1 1 1
         {names} OpDecorate %seven SpecId 0
         %void = OpTypeVoid\n%function = OpTypeFunction %void\n%bool = OpTypeBool
         %int = OpTypeInt 32 1\n%uint = OpTypeInt 32 0\n%long = OpTypeInt 64 1
         %float = OpTypeFloat 32\n%double = OpTypeFloat 64\n%two = OpTypeVector %int 2
         %seven = OpSpecConstant %int 1\n%minus = OpConstant %int -3\n%odd = OpConstant %float 2048.5
         %yes = OpSpecConstantTrue %bool\n%no = OpConstantFalse %bool\n%null = OpConstantNull %two
         %pair = OpSpecConstantComposite %two %seven %minus
         %sum = OpSpecConstantOp %two IAdd %pair %pair
         %shuffled = OpSpecConstantOp %two VectorShuffle %sum %pair 3 0
         %inserted = OpSpecConstantOp %two CompositeInsert %seven %null 1
         {results} %main = OpFunction %void None %function\n%start = OpLabel\nOpReturn\nOpFunctionEnd"
    );
    let program = reflect(&["spirv-as"], &source, &[("0", 7.0)]).unwrap();
    for (at, (operation, value)) in operations.into_iter().enumerate() {
        assert_eq!(program.constant(&format!("r{at}")), Some(value), "{operation}");
    }
}

#[test]
fn a_workgroup_array_is_counted_whatever_gives_its_length_and_never_as_nothing() {
    let source = "#version 450
        layout(local_size_x = 4) in;
        layout(constant_id = 0) const uint TAPS = 99997;
        layout(constant_id = 1) const uint PARTS = 1;
        shared float tile[TAPS > 8u ? ((TAPS + 3u) & ~3u) / PARTS : gl_WorkGroupSize.x];
        layout(binding = 0) buffer B { float y[]; };
        void main() { tile[gl_LocalInvocationID.x] = y[1]; y[0] = tile[0]; }";
    let bytes = |overrides: &[(&str, f64)]| {
        reflect(&["glslangValidator", "-V"], source, overrides)
            .map(|program| program.artifact.code.workgroup_bytes)
    };
    assert_eq!((bytes(&[]), bytes(&[("TAPS", 2.0)])), (Ok(400_000), Ok(16)));
    assert!(bytes(&[("PARTS", 0.0)]).unwrap_err().cause.contains("no positive constant"));
}
