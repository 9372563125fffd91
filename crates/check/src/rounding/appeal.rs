//! One output's appeal to rounding, from the tracing of the baseline to the excuse.

use shader_bench_inspect::Tracer;
use shader_bench_workload::BuildId;

use super::excuse::Excuse;
use super::narrowing::{Candidate, is_refuted};
use super::sifting::sift;
use super::suspects::{State, Suspects};
use crate::host::{EarlierPasses, Host};
use crate::input_set::InputSet;
use crate::output::Output;
use crate::places::Places;

pub(crate) struct Appeal<'a> {
    pub set: &'a InputSet,
    pub outputs: &'a [Output],
    pub output: usize,
    /// The build under test, and the one whose rounding may excuse it.
    pub build: BuildId,
    pub standard: BuildId,
    /// How many values the workload lets be wrong.
    pub outliers: usize,
}

impl<'a> Appeal<'a> {
    fn tracer(&self, build: BuildId, host: &mut dyn Host) -> Option<(Tracer<'a>, Places<'a>)> {
        let plan = self.set.data.plan(build)?;
        let places = Places::new(&self.outputs[self.output], plan)?;
        let call = &self.set.traced_call(self.outputs, build, host).ok()?;
        let device = &mut EarlierPasses { host, call };
        let tracer = Tracer::of_rounding(plan, &call.writes, places.resource, device).ok()??;
        Some((tracer, places))
    }

    /// None if the output is wrong. `suspects` then tell which of its values have no excuse.
    pub fn hear(&self, suspects: &mut Suspects<'_>, host: &mut dyn Host) -> Option<Excuse> {
        let (baseline, places) = self.tracer(self.standard, host)?;
        let (excuse, examples) = sift(suspects, self.outliers, &baseline, &places, host)?;
        if self.build != self.standard
            && let Some((tracer, places)) = &self.tracer(self.build, host)
            && is_refuted(&examples, suspects, &baseline, &Candidate { tracer, places })
                == Some(true)
        {
            suspects.settle(&[State::Explained, State::Loose, State::Unexplained], |_, _| {
                Some(State::Pending)
            });
            return None;
        }
        Some(excuse)
    }
}
