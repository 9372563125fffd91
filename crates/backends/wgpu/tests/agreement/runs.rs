//! Runs one program on lavapipe and in the interpreter, and compares what they leave.

use std::sync::Arc;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use shader_bench_builds::Build;
use shader_bench_check::timed_data;
use shader_bench_inspect::{BareDispatch, Budget, Inspector, Loads, NoDevice, Scope};
use shader_bench_record::{Cache, FIXED_SEED, Kind, Language, Record};
use shader_bench_runner::{
    Backend, CallMode, CheckedCall, ContestantId, ContestantSpec, DeviceId, Reset, Venue,
};
use shader_bench_shader::Module;
use shader_bench_spirv::graph::Style;
use shader_bench_wgpu::WgpuBackend;
use shader_bench_workload::{
    BuildId, Bytes, CasePlan, CaseSpec, Data, Document, Plan, ResourceId, Source, Workload,
};

use crate::memory::{Buffer, CELL_WORDS, TABLE_WORDS};
use crate::operands::{INPUT_ROWS, edgy_bits};
use crate::outputs::SLOTS;
use crate::program::Program;
use crate::writer::{INVOCATIONS, Operands, WORKGROUPS};

const NAMES: [&str; 4] = ["inputs", "outputs", "cells", "table"];

/// Each way in which the interpreter compiles a shader.
const KERNELS: [(Style, Scope); 5] = [
    (Style::Compiled, Scope::Steering),
    (Style::Compiled, Scope::Everything),
    (Style::CompiledWithLoopGuards, Scope::Steering),
    (Style::CompiledWithLoopGuards, Scope::Everything),
    (Style::CompiledForWideSubgroups, Scope::Everything),
];

/// A case with the buffers of every program. Each program takes the place of its shader.
fn template() -> CasePlan {
    let source = format!(
        "@group(0) @binding(0) var<storage, read> inputs: array<u32>;
        @group(0) @binding(1) var<storage, read_write> outputs: array<u32>;
        @group(0) @binding(2) var<storage, read_write> cells: array<u32>;
        @group(0) @binding(3) var<uniform> table: array<vec4f, {}>;
        @compute @workgroup_size(1) fn main() {{
            outputs[0] = inputs[0];
            cells[0] = u32(table[0].x);
        }}",
        TABLE_WORDS / 4
    );
    let text = format!(
        "sizes = [1]
        buffers.inputs = {{ length = {}, fill = 0 }}
        buffers.outputs = {{ length = {}, output = true }}
        buffers.cells = {{ length = {CELL_WORDS}, output = true }}
        buffers.table = {{ fill = 0 }}
        passes = [{{ shader = 'k', groups = [{WORKGROUPS}] }}]",
        INPUT_ROWS * INVOCATIONS,
        SLOTS * INVOCATIONS,
    );
    let mut build = Build::empty("generated");
    build.add("k", "k.wgsl".to_owned(), Language::Wgsl, source.into());
    let document = Document { label: "generated.toml".to_owned(), text };
    let source = Source { name: "generated".to_owned(), document, folder: Some(".".into()) };
    let record = Record::from_json(include_str!("../../../../record/tests/fixtures/schema-1.json"));
    let workloads = [Arc::new(Workload::new(source).unwrap())];
    CaseSpec::all(&workloads, &record.unwrap().profile).unwrap()[0].resolve(&[build]).unwrap()
}

/// What the buffers hold at first, in the order of their bindings.
fn contents(seed: u64) -> [Bytes; 4] {
    let mut random = ChaCha8Rng::seed_from_u64(!seed);
    let mut integers =
        |count| Vec::from_iter((0..count).map(|_| edgy_bits(&mut random, 32) as u32));
    let inputs = integers(INPUT_ROWS * INVOCATIONS);
    let cells = integers(CELL_WORDS);
    let table =
        (0..TABLE_WORDS).map(|_| (f32::from(random.random_range(-16_i8..16)) / 8.0).to_bits());
    [inputs, vec![0; (SLOTS * INVOCATIONS) as usize], cells, table.collect()]
        .map(|words| Arc::new(words.into_iter().flat_map(u32::to_le_bytes).collect()))
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))
}

pub struct Referee {
    backend: WgpuBackend,
    case: CasePlan,
    data: Data,
}

impl Referee {
    pub fn new() -> Self {
        let case = template();
        let plans = [case.builds.baseline().clone().ok()];
        let data = timed_data(&case.checks, &plans, FIXED_SEED).unwrap();
        Self { backend: WgpuBackend::open(Some("llvmpipe"), None).unwrap().0, case, data }
    }

    fn plan(&self, program: &Program) -> Arc<Plan> {
        let mut plan = Plan::clone(self.case.builds.baseline().as_ref().unwrap());
        let shader = Arc::make_mut(&mut plan.programs[0]);
        shader.module = Module::Spirv(program.words.as_slice().into());
        shader.artifact.code.workgroup_size = Some(program.workgroup_size);
        Arc::new(plan)
    }

    /// What the buffers `outputs` and `cells` hold afterwards.
    fn on_lavapipe(&self, plan: &Arc<Plan>, writes: &[(ResourceId, Bytes)]) -> Vec<Vec<u8>> {
        let id = ContestantId(0);
        let mode = CallMode { kind: Kind::Kernel, cache: Cache::Warm, reset: Reset::default() };
        let spec = ContestantSpec::new(
            plan.clone(),
            mode,
            &self.case.checks,
            &self.data,
            BuildId::BASELINE,
        );
        self.backend.compile(id, spec).unwrap();
        let reads = &[Buffer::Outputs, Buffer::Cells].map(|buffer| writes[buffer as usize].0);
        let venue = Venue::Own(DeviceId::First);
        let call = CheckedCall { venue, writes, wipes: &[], steps: 0..1, reads };
        let returned = self.backend.call(id, &call).unwrap();
        self.backend.release(id);
        returned.contents
    }

    /// Says what is wrong, if the interpreter blames the program or computes something else.
    pub fn judge(&self, program: &Program, seed: u64) -> Result<(), String> {
        let plan = self.plan(program);
        let buffers = contents(seed);
        let ids = NAMES.map(|name| plan.find(name).unwrap().0);
        let writes: Vec<_> = ids.into_iter().zip(buffers.clone()).collect();
        let inspection =
            Inspector::new(&plan).inspect(&writes, &mut NoDevice::default(), Budget::FAULTS);
        if let Some(fault) = inspection.judge(None, Loads::Unchecked).unexcused.first() {
            return Err(format!("it is blamed: {fault}"));
        }

        let hidden = self.plan(&Program::generate(seed, Operands::Hidden));
        let expected = self.on_lavapipe(&hidden, &writes);
        let dispatch = BareDispatch {
            words: &program.words,
            workgroups: [WORKGROUPS.into(), 1, 1],
            workgroup_size: program.workgroup_size,
            subgroup_size: words(&expected[0]).next().unwrap() as usize,
            buffers: &buffers,
        };
        for (style, scope) in KERNELS {
            let found = dispatch.run(style, scope).map_err(|obstacle| obstacle.to_string())?;
            compare(program, &expected, &found)
                .map_err(|difference| format!("{difference} ({style:?}, {scope:?})"))?;
        }
        Ok(())
    }
}

fn compare(program: &Program, expected: &[Vec<u8>], found: &[Bytes]) -> Result<(), String> {
    let outputs = words(&expected[0]).zip(words(&found[Buffer::Outputs as usize]));
    let slots = program.slots.iter().flat_map(|slot| (0..INVOCATIONS).map(move |at| (slot, at)));
    for ((slot, invocation), (expected, found)) in slots.zip(outputs) {
        if !slot.agrees(expected, found) {
            return Err(format!(
                "{:?} is {} in invocation {invocation}, and {} on lavapipe",
                slot.value,
                slot.show(found),
                slot.show(expected),
            ));
        }
    }
    let mut cells = words(&expected[1]).zip(words(&found[Buffer::Cells as usize]));
    match cells.position(|(expected, found)| expected != found) {
        Some(word) => Err(format!("word {word} of `cells` differs")),
        None => Ok(()),
    }
}
