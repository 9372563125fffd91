use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use shader_bench_builds::Build;
use shader_bench_builds::document::Document;
use shader_bench_check::{Call, Checker, Draws, Host, Memory};
use shader_bench_record::{Language, Profile};
use shader_bench_workload::{
    BuildId, CasePlan, CaseSpec, Cause, NoVerdict, Plan, Source, Workload,
};

pub const N: usize = 4096;
pub const SIGNED: &str = "fill = { random = [-1.0, 1.0] }";

/// One build's buffers, by name.
#[derive(Default)]
pub struct Buffers(HashMap<String, Vec<u8>>);

impl Buffers {
    pub fn words(&self, name: &str) -> Vec<u32> {
        self.0[name].as_chunks().0.iter().map(|bytes| u32::from_le_bytes(*bytes)).collect()
    }

    pub fn floats(&self, name: &str) -> Vec<f32> {
        self.words(name).into_iter().map(f32::from_bits).collect()
    }

    pub fn store(&mut self, name: &str, index: usize, word: u32) {
        self.0.get_mut(name).unwrap()[4 * index..][..4].copy_from_slice(&word.to_le_bytes());
    }
}

pub type Kernel<'a> = &'a dyn Fn(&mut Buffers);

/// Sets each `y[i]` from `x`, the old `y` and `i`. None leaves it unwritten.
pub fn partly(value: impl Fn(&[f32], &[f32], usize) -> Option<f32>) -> impl Fn(&mut Buffers) {
    move |buffers| {
        let (x, y) = (buffers.floats("x"), buffers.floats("y"));
        for index in 0..y.len() {
            value(&x, &y, index)
                .into_iter()
                .for_each(|result| buffers.store("y", index, result.to_bits()));
        }
    }
}

pub fn map(value: impl Fn(&[f32], usize) -> f32) -> impl Fn(&mut Buffers) {
    partly(move |x, _, index| Some(value(x, index)))
}

struct Cpu<'a> {
    plans: Vec<Arc<Plan>>,
    kernels: [Kernel<'a>; 2],
    buffers: [Buffers; 2],
}

impl Host for Cpu<'_> {
    fn call(&mut self, call: &Call) -> Result<Vec<Vec<u8>>, NoVerdict> {
        let (resources, buffers) =
            (&self.plans[call.build.index()].resources, &mut self.buffers[call.build.index()]);
        if call.memory != Memory::Kept {
            buffers.0 = resources
                .iter()
                .map(|resource| (resource.name.clone(), vec![0; resource.shape.bytes() as usize]))
                .collect();
        }
        for (id, bytes) in &call.writes {
            buffers.0.insert(resources[*id].name.clone(), bytes.to_vec());
        }
        for (id, range) in &call.wipes {
            buffers.0.get_mut(&resources[*id].name).unwrap()
                [range.start as usize..range.end as usize]
                .fill(0);
        }
        for _ in 0..if call.memory == Memory::Timed { 9 } else { 1 } {
            self.kernels[call.build.index()](buffers);
        }
        Ok(call.reads.iter().map(|&id| buffers.0[&resources[id].name].clone()).collect())
    }

    fn run_steps(
        &mut self,
        _: &Call,
        _: std::ops::Range<usize>,
        _: &[shader_bench_workload::ResourceId],
    ) -> Result<Vec<Vec<u8>>, NoVerdict> {
        unreachable!("these plans have one step")
    }
}

/// A case of `N` threads, whose buffers are arrays.
pub struct Lab(CasePlan);

impl Lab {
    /// Each buffer has a name, an element type and its settings. `N` is the default length.
    pub fn new(top: &str, buffers: &[(&str, &str, &str)], rest: &str) -> Self {
        let (mut text, mut source, mut body) =
            (format!("sizes = [{N}]\n{top}\n"), String::new(), String::new());
        for (binding, (name, element, settings)) in buffers.iter().enumerate() {
            let length = if settings.contains("length") { "" } else { "length = 'n'" };
            text += &format!("[buffers.{name}]\n{length}\n{settings}\n");
            source += &format!(
                "@group(0) @binding({binding}) var<storage, read_write> {name}: array<{element}>;\n"
            );
            body += &if element.starts_with("atomic") {
                format!("atomicAdd(&{name}[0], 1u);")
            } else {
                format!("_ = {name}[0];")
            };
        }
        source += &format!("@compute @workgroup_size(64) fn main() {{ {body} }}");
        let threads = if rest.contains("threads") { "" } else { "threads = ['n']" };
        text += &format!("[[passes]]\nshader = 'k'\n{threads}\n{rest}");
        Self(plan(text, &source))
    }

    /// Signed floats `x`, and an output `y` with these further settings.
    pub fn floats(settings: &str) -> Self {
        Self::new(
            "",
            &[("x", "f32", SIGNED), ("y", "f32", &format!("output = true\n{settings}"))],
            "",
        )
    }

    /// All that a run does with two builds.
    pub fn check(&self, baseline: Kernel<'_>, candidate: Kernel<'_>) -> Result<Checker, NoVerdict> {
        let plans: Vec<_> = self.0.builds.iter().map(|plan| plan.clone().unwrap()).collect();
        let runnable: Vec<_> = plans.iter().cloned().map(Some).collect();
        let mut checker = Checker::new(
            &self.0.checks,
            Draws::new(&self.0.checks, runnable, 7)?,
            Duration::from_secs(600),
        )?;
        let mut host = Cpu { plans, kernels: [baseline, candidate], buffers: Default::default() };
        self.0.builds.ids().try_for_each(|build| checker.check(build, &mut host))?;
        checker.reject_vacuous()?;
        self.0
            .builds
            .ids()
            .try_for_each(|build| checker.check_in_sequence(build, Memory::Timed, &mut host))?;
        Ok(checker)
    }

    #[track_caller]
    pub fn passes(&self, baseline: Kernel<'_>, candidate: Kernel<'_>) {
        assert_eq!(self.check(baseline, candidate).err(), None);
    }

    /// The baseline passes against itself, and the candidate is wrong. Gives the message.
    #[track_caller]
    pub fn catches(&self, baseline: Kernel<'_>, candidate: Kernel<'_>) -> String {
        self.passes(baseline, baseline);
        let fault = self.check(baseline, candidate).err().expect("the candidate passed");
        assert_eq!(
            (fault.cause, fault.build),
            (Cause::WrongOutput, Some(BuildId::at(1))),
            "{fault}"
        );
        fault.message
    }

    #[track_caller]
    pub fn proves_nothing(&self, kernel: Kernel<'_>, wanted: &str) {
        let fault = self.check(kernel, kernel).err().expect("it passed");
        assert!(fault.cause == Cause::ProvesNothing && fault.message.contains(wanted), "{fault}");
    }
}

fn plan(text: String, source: &str) -> CasePlan {
    let document = Document { label: "w.toml".to_owned(), text };
    let workload =
        Workload::new(Source { name: "w".to_owned(), document, folder: Some(".".into()) }).unwrap();
    let record = shader_bench_record::Record::from_json(include_str!(
        "../../../record/tests/fixtures/schema-1.json"
    ));
    let profile: Profile = record.unwrap().profile;
    let builds = ["baseline", "candidate"].map(|label| {
        let mut build = Build::empty(label);
        build.add("k", "k.wgsl".to_owned(), Language::Wgsl, source.into());
        build
    });
    CaseSpec::all(&[Arc::new(workload)], &profile).unwrap()[0].resolve(&builds).unwrap()
}
