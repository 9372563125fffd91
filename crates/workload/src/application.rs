//! A captured application, resolved: the workloads that replay it, and what it shows or reads back.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shader_bench_record::Finding;

use crate::build_id::PerBuild;
use crate::checks::CheckSpec;
use crate::data::Bytes;
use crate::files::Reader;
use crate::manifest::{Captured, Outcome};
use crate::no_verdict::NoVerdict;
use crate::plan::{Plan, Resource};

/// The builds of a case, where each is an application with passes and data of its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Applications {
    pub builds: PerBuild<Application>,
    /// The mean FLIP error up to which a picture passes although the difference can be seen.
    pub max_flip: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Application {
    pub source: Captured,
    /// The adapter and the frame that were captured.
    pub adapter: String,
    pub frame: Option<u32>,
    /// Covers what is timed: the workloads, their data and their counts, but no shader.
    pub timed_sha256: String,
    /// Its time is the sum of theirs. There is at least one.
    pub timed: Vec<TimedPart>,
    /// The passes of a page one by one, each with the page's own inputs and results.
    pub single_passes: Vec<Replay>,
    /// What the capture leaves unchecked.
    pub findings: Vec<Finding>,
}

/// One workload of a capture, resolved for that capture's shaders alone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replay {
    pub workload: String,
    pub plan: Result<Arc<Plan>, NoVerdict>,
    /// Its `expect` files hold the application's own results.
    pub checks: CheckSpec,
}

/// A workload that is part of an application's time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TimedPart {
    pub replay: Replay,
    pub count: u64,
    /// The application's label for each pass. Any may be empty or missing.
    pub labels: Vec<String>,
    pub results: Vec<Outcome>,
}

impl Application {
    /// The plan of the first timed part that has one.
    pub(crate) fn first_plan(&self) -> Result<Arc<Plan>, NoVerdict> {
        let plans = self.timed.iter().map(|part| part.replay.plan.clone());
        plans.reduce(Result::or).expect("an application has a timed part")
    }

    pub(crate) fn plans_mut(&mut self) -> impl Iterator<Item = &mut Arc<Plan>> {
        let timed = self.timed.iter_mut().map(|part| &mut part.replay);
        timed.chain(&mut self.single_passes).flat_map(|replay| &mut replay.plan)
    }
}

impl Resource {
    /// Its contents as a data file has them. The file's path starts at `folder`.
    pub fn contents_in(&self, folder: &Path, file: &str) -> Result<Bytes, String> {
        let mut reader = Reader::new(folder);
        let fields = self.layout.fields.iter();
        let columns =
            fields.map(|field| reader.column(file, &field.name, (&self.layout, field), false));
        Ok(self.layout.packed(&columns.collect::<Result<Vec<_>, _>>()?))
    }
}
