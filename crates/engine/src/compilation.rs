//! What drivers say of the shaders apart from running them: their machine code and compile times.
//!
//! Other processes do that work. They begin while cases are checked, and are idle during samples.

use std::collections::{HashMap, HashSet};

use shader_bench_record::Record;
use shader_bench_workload::CasePlan;

use crate::compile_time::Compiling;
use crate::error::Error;
use crate::machine_code::{Compilers, programs_of};
use crate::options::Options;
use crate::progress::Cancellation;
use crate::spool::Spool;
use crate::timers::Timers;

const CASES_COMPILED_AT_ONCE: usize = 64;
/// Each such round of timing pipelines starts its processes anew.
const CASES_CREATED_AT_ONCE: usize = 256;

pub struct Compilation {
    compilers: Compilers,
    compiling: Compiling,
    timers: Timers,
}

impl Compilation {
    pub fn new(compilers: Compilers, compiling: Compiling) -> Self {
        Self { compilers, compiling, timers: Timers::default() }
    }

    /// Starts on what these cases will need if they pass.
    pub fn begin(&mut self, cases: &[CasePlan], record: &Record, options: &Options) {
        let is_vulkan = record.devices.iter().all(|device| device.adapter.backend == "vulkan");
        if !is_vulkan {
            return;
        }
        if !record.software_renderer {
            self.compilers.begin(cases);
        }
        if cases.iter().any(|case| self.compiling.expects(case)) {
            self.timers.open_ahead(self.compiling.blocks, options);
        }
    }

    pub fn is_busy(&self) -> bool {
        self.compilers.is_busy() || self.timers.is_busy()
    }

    /// Returns once no process is busy. What fails here is tried again at the end, and reported then.
    pub fn wait(&mut self, record: &Record, options: &Options, cancellation: &Cancellation) {
        self.compilers.wait(record, options, cancellation);
        self.timers.wait(record, cancellation);
    }

    /// For when all samples have been taken.
    pub fn add_to(
        &mut self,
        record: &mut Record,
        spool: &Spool,
        options: &Options,
        cancellation: &Cancellation,
    ) -> Result<(), Error> {
        let all = Vec::from_iter(spool.families.iter().flatten());
        for cases in all.chunks(CASES_COMPILED_AT_ONCE) {
            let resolved = spool.cases(cases)?;
            let planned = resolved.planned.iter().map(|case| (case.id.clone(), programs_of(case)));
            let settled =
                resolved.settled.into_iter().map(|case| (case.id().to_owned(), case.programs));
            let programs: HashMap<_, _> = planned.chain(settled).collect();
            self.compilers.add_to(record, &programs, options, cancellation);
        }
        let entries = record.cases.iter().filter(|entry| self.compiling.wants(entry, record));
        let wanted: HashSet<_> = entries.map(|entry| entry.shared_id().to_owned()).collect();
        let wanted = Vec::from_iter(all.into_iter().filter(|listed| wanted.contains(&listed.id)));
        let rounds = wanted.chunks(CASES_CREATED_AT_ONCE);
        for listed in rounds.take_while(|_| !cancellation.is_cancelled()) {
            let cases = spool.cases(listed)?.planned;
            self.compiling.add_to(record, &cases, &mut self.timers, options, cancellation);
        }
        Ok(())
    }
}
