//! How far one build of a case has come.

use shader_bench_record::Measured;
use shader_bench_workload::NoVerdict;

use crate::contestant::Contestant;

pub(crate) struct BuildState {
    /// None until it has been compiled.
    pub contestant: Option<Contestant>,
    /// Why it gets no verdict.
    pub fault: Option<NoVerdict>,
    pub measured: Measured,
}

impl BuildState {
    /// Its contestant, if it is right so far.
    pub fn running(&self) -> Option<&Contestant> {
        self.contestant.as_ref().filter(|_| self.fault.is_none())
    }
}
