//! Asks the interpreter for a second opinion on a wrong output, since a driver may miscompile.
//!
//! Mesa 22.3's lavapipe, for one, runs some loops that `spirv-opt` has rewritten once too often.

use shader_bench_inspect::interpret;
use shader_bench_record::Reference;
use shader_bench_workload::{BuildId, NoVerdict, Plan, ResourceId};

use crate::expected::Probing;
use crate::host::{Call, Host};
use crate::input_set::{InputSet, Results, Setup};
use crate::judge::Judge;
use crate::places::ValueId;

/// The value for which a build was blamed, in a first call.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Blamed {
    pub build: BuildId,
    pub set: usize,
    pub output: usize,
    pub value: ValueId,
}

/// A wrong output that is right once one of the builds is interpreted, or both are.
#[derive(Debug)]
pub struct Dispute {
    /// The build for which the adapter computes something else than the interpreter. None if both do.
    pub miscompiled: Option<BuildId>,
    /// The call of each of the two builds. The interpreter's word holds only if they have no
    /// undefined behaviour, which is for the caller to find out.
    pub calls: [Call; 2],
}

struct Interpreter<'a>(&'a Plan);

impl Host for Interpreter<'_> {
    fn call(&mut self, call: &Call) -> Result<Vec<Vec<u8>>, NoVerdict> {
        interpret(self.0, &call.writes, &call.reads).map_err(NoVerdict::failed)
    }

    fn run_steps(
        &mut self,
        _: &Call,
        _: std::ops::Range<usize>,
        _: &[ResourceId],
    ) -> Result<Vec<Vec<u8>>, NoVerdict> {
        Err(NoVerdict::failed("the interpreter runs only whole calls"))
    }
}

impl Blamed {
    /// How far apart two results have the blamed value. A NaN is infinitely far from any number.
    fn distance(&self, results: [&Results; 2]) -> Option<f64> {
        let [one, other] = results.map(|results| {
            let column = &results.outputs[self.output].1[self.value.member];
            (self.value.index < column.len())
                .then(|| column.number.value(column.get(self.value.index)))
        });
        let distance = (one? - other?).abs();
        Some(if distance.is_nan() { f64::INFINITY } else { distance })
    }

    pub fn dispute(
        &self,
        judge: &mut Judge,
        set: &mut InputSet,
        host: &mut dyn Host,
    ) -> Option<Dispute> {
        let standard = judge.standard.filter(|&standard| standard != self.build)?;
        let outputs = &judge.outputs;
        let interpreted = |build| {
            set.run(outputs, build, Setup::FRESH, &mut Interpreter(set.data.plan(build)?)).ok()
        };
        let mut own = interpreted(self.build)?;
        let other = interpreted(standard)?;
        let mut own_on_device = set.run(outputs, self.build, Setup::FRESH, host).ok()?;
        let apart = self.distance([&own, &other])?;
        let astray = |results| self.distance([results, &own_on_device]).unwrap_or(0.0);
        let wanted = &set.expectations[self.output].as_ref()?.members[self.value.member].values;
        let wanted = wanted.number.value(wanted.get(self.value.index));
        let found = &own_on_device.outputs[self.output].1[self.value.member];
        let error = (found.number.value(found.get(self.value.index)) - wanted).abs();
        // A build that is wrong is mostly as wrong in the interpreter, and that settles it.
        if apart.is_infinite() || 2.0 * apart >= error {
            return None;
        }
        let is_own_astray = 2.0 * astray(&own) >= error.min(f64::MAX);

        let calls = [standard, self.build].map(|build| set.call(outputs, build, Setup::FRESH));
        let mut lent = InputSet::new(set.origin.clone(), set.data.clone());
        lent.expectations.resize_with(outputs.len(), || None);
        lent.probing = Probing { nudge: 0.0, is_final: true };
        lent.adopt(outputs, &other);
        let can_lend = judge.sources(&set.origin).iter().all(|&own| own == Reference::Baseline);
        let mut fits = |set: &mut InputSet, results: &mut Results| {
            judge.difference(set, Some(self.build), &mut results.outputs, host).is_none()
        };
        let miscompiled = match is_own_astray {
            true if fits(set, &mut own) => Some(self.build),
            false if can_lend && fits(&mut lent, &mut own_on_device) => Some(standard),
            _ if can_lend && fits(&mut lent, &mut own) => None,
            _ => return None,
        };
        Some(Dispute { miscompiled, calls })
    }
}
