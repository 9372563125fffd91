//! A case's status, from what went wrong and in which build.

use serde::{Deserialize, Serialize};
use shader_bench_record::{self as record, Side, Status};
use shader_bench_workload::Rejection;

/// A finished case, with what is for the terminal and the disk but not for the record.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finished {
    pub case: record::Case,
    /// Compilers' and commands' full messages.
    pub details: Vec<String>,
    /// PNG files of a wrong texture, by name.
    pub images: Vec<(String, Vec<u8>)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Fault {
    /// None if neither build is to blame.
    pub side: Option<Side>,
    pub rejection: Rejection,
}

pub(crate) fn blame(side: Side) -> impl Fn(Rejection) -> Fault {
    move |rejection| Fault { side: Some(side), rejection }
}

impl Fault {
    fn message(&self) -> String {
        let message = &self.rejection.message;
        // A message about a file already begins with its build.
        let side = self.side.filter(|side| !message.starts_with(&format!("{side}/")));
        side.map_or_else(|| message.clone(), |side| format!("{side}: {message}"))
    }
}

impl Finished {
    /// A case without a verdict. The faults that decided `status` come first.
    pub(crate) fn without_verdict(
        mut case: record::Case,
        status: Status,
        faults: Vec<Fault>,
    ) -> Self {
        let messages = match &faults[..] {
            [first, second] if first.rejection.message == second.rejection.message => {
                vec![format!("both builds: {}", first.rejection.message)]
            }
            _ => faults.iter().map(Fault::message).collect(),
        };
        (case.status, case.message) = (status, Some(messages.join("\n")));
        let details = faults.iter().filter_map(|fault| fault.rejection.detail.clone()).collect();
        let images = faults.into_iter().flat_map(|Fault { side, rejection }| {
            let prefix = side.map(|side| format!("{side}-")).unwrap_or_default();
            rejection
                .images
                .into_iter()
                .map(move |(name, bytes)| (format!("{prefix}{name}"), bytes))
        });
        Self { case, details, images: images.collect() }
    }

    pub(crate) fn faulted(case: record::Case, fault: Fault) -> Self {
        Self::without_verdict(case, fault.rejection.status, vec![fault])
    }
}

/// What kept a build from passing its first check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    Missing,
    /// A limit or a feature of the adapter.
    Limit,
    Other(Status),
}

/// The status of a case in which at least one build met an obstacle.
/// `is_vouched_for` says that the candidate matched a reference other than the baseline.
pub(crate) fn status(
    baseline: Option<Obstacle>,
    candidate: Option<Obstacle>,
    is_vouched_for: bool,
) -> Status {
    match (baseline, candidate) {
        (Some(Obstacle::Limit | Obstacle::Missing), Some(Obstacle::Limit)) => Status::Unsupported,
        (_, Some(Obstacle::Other(status))) => status,
        (_, Some(Obstacle::Limit | Obstacle::Missing)) => Status::Failed,
        (Some(Obstacle::Missing), None) => Status::New,
        (Some(_), None) if is_vouched_for => Status::Fixed,
        (Some(Obstacle::Other(status)), None) => status,
        (Some(Obstacle::Limit) | None, None) => Status::Failed,
    }
}
