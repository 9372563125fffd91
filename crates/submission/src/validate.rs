//! The rules that a sender and a collector both apply.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use shader_bench_record::{RUN_CONFIDENCE, Status};

use crate::text::{MAX_LABEL_CHARS, is_unprintable, printable};
use crate::{Build, Case, FORMAT, Submission};

/// The most cases in one submission.
pub const MAX_CASES: usize = 5000;

const MAX_ID_CHARS: usize = 512;

/// From a femtosecond to eleven days, which keeps every ratio of two times finite.
const TIMES_NS: RangeInclusive<f64> = 1e-6..=1e15;

/// Why something cannot be submitted. The message is one line, safe to show in a terminal.
#[derive(Debug, thiserror::Error)]
pub enum Invalid {
    #[error("not a shader-bench submission or record: {0}")]
    Malformed(String),
    #[error("the {what} has version {found}, and this release reads version {known}")]
    Version { what: &'static str, found: u32, known: u32 },
    #[error("the run finished no case, so there is nothing to submit")]
    Empty,
    #[error("{0} cases are more than the limit of {MAX_CASES}; run and submit them in shards")]
    TooManyCases(usize),
    #[error("`{field}`: {cause}")]
    Field { field: String, cause: &'static str },
    #[error("case `{id}`: {cause}")]
    Case { id: String, cause: &'static str },
}

impl Invalid {
    pub(crate) fn field(field: impl Into<String>, cause: &'static str) -> Self {
        Self::Field { field: field.into(), cause }
    }

    pub(crate) fn case(id: &str, cause: &'static str) -> Self {
        Self::Case { id: printable(id, 120), cause }
    }

    /// A parser's message quotes the input, which may be of any length.
    pub(crate) fn malformed(cause: impl ToString) -> Self {
        Self::Malformed(printable(&cause.to_string(), 300))
    }
}

impl Submission {
    /// Checks that a run could have produced this. It cannot check that one did.
    pub fn validate(&self) -> Result<(), Invalid> {
        if self.format != FORMAT {
            return Err(Invalid::Version { what: "submission", found: self.format, known: FORMAT });
        }
        self.validate_run()?;
        for (side, build) in self.builds.iter() {
            validate_build(build).map_err(|(field, cause)| {
                Invalid::field(format!("builds.{side}.{field}"), cause)
            })?;
        }
        match self.cases.len() {
            0 => return Err(Invalid::Empty),
            count if count > MAX_CASES => return Err(Invalid::TooManyCases(count)),
            _ => {}
        }
        let mut ids = HashSet::new();
        for case in &self.cases {
            validate_case(case).map_err(|cause| Invalid::case(&case.id, cause))?;
            if !ids.insert(&case.id) {
                return Err(Invalid::case(&case.id, "it appears twice"));
            }
        }
        Ok(())
    }

    fn validate_run(&self) -> Result<(), Invalid> {
        let adapter = &self.adapter;
        let judging = &self.judging;
        let threshold = |value: f64| {
            require(value.is_finite() && value >= 0.0, "must be a fraction, zero or more")
        };
        let risks = 1e-12..=1.0 - RUN_CONFIDENCE;
        let is_part = self.shard.is_none_or(|shard| (1..=shard.count).contains(&shard.index));
        let runtime_version = self.runtime.as_ref().and_then(|runtime| runtime.version.as_deref());
        let results = [
            ("runtime.version", label(runtime_version.unwrap_or_default())),
            ("version", label(&self.version)),
            ("run", sha256(&self.run)),
            ("shard", require(is_part, "its index must be 1 to its count")),
            ("judging.threshold", threshold(judging.threshold)),
            ("judging.host_threshold", threshold(judging.host_threshold)),
            ("judging.risk", require(risks.contains(&judging.risk), "must be 1e-12 to 0.01")),
            ("adapter.name", require(!adapter.name.trim().is_empty(), "must not be empty")),
            ("adapter.name", label(&adapter.name)),
            ("adapter.device_type", label(&adapter.device_type)),
            ("adapter.backend", label(&adapter.backend)),
            ("adapter.driver", label(&adapter.driver)),
            ("adapter.driver_info", label(&adapter.driver_info)),
        ];
        results
            .into_iter()
            .try_for_each(|(field, result)| result.map_err(|cause| Invalid::field(field, cause)))
    }
}

type Checked = Result<(), &'static str>;

fn validate_build(build: &Build) -> Result<(), (&'static str, &'static str)> {
    sha256(&build.sha256).map_err(|cause| ("sha256", cause))?;
    if build.commit.as_ref().is_some_and(|commit| !is_hex(commit, 7..=64)) {
        return Err(("commit", "must be 7 to 64 lower-case hexadecimal digits"));
    }
    let stated = build
        .compiler
        .iter()
        .flat_map(|compiler| [&compiler.name, &compiler.version, &compiler.commit]);
    stated.flatten().try_for_each(|text| label(text)).map_err(|cause| ("compiler", cause))
}

fn validate_case(case: &Case) -> Checked {
    require(
        !case.id.is_empty() && is_line(&case.id, MAX_ID_CHARS),
        "an id must be 1 to 512 characters, with no control characters",
    )?;
    require(
        case.workload_sha256.as_deref().is_none_or(|hash| sha256(hash).is_ok()),
        "`workload_sha256` must be 64 lower-case hexadecimal digits",
    )?;
    require(
        !matches!(case.status, Status::Skipped | Status::NotRunnable | Status::Removed),
        "this format has no status `skipped`, `not-runnable` or `removed`",
    )?;
    let sides = [&case.baseline, &case.candidate];
    let mut times = sides.iter().flat_map(|side| &side.blocks_ns).flatten();
    require(times.all(|time| TIMES_NS.contains(time)), "a time must be 1e-6 to 1e15 ns")?;
    if case.status != Status::Ok {
        return Ok(());
    }
    require(
        sides.iter().filter_map(|side| side.check).all(|check| check.passed),
        "it is `ok` although a check failed",
    )?;
    let pairs = case.baseline.blocks_ns.iter().zip(&case.candidate.blocks_ns);
    require(
        pairs.filter(|(first, second)| !first.is_empty() && !second.is_empty()).count() >= 2,
        "it is `ok` without two blocks of samples from both builds",
    )
}

fn require(holds: bool, cause: &'static str) -> Checked {
    holds.then_some(()).ok_or(cause)
}

fn label(text: &str) -> Checked {
    require(
        is_line(text, MAX_LABEL_CHARS),
        "must be at most 256 characters, with no control characters",
    )
}

fn sha256(text: &str) -> Checked {
    require(is_hex(text, 64..=64), "must be 64 lower-case hexadecimal digits")
}

fn is_line(text: &str, limit: usize) -> bool {
    text.chars().nth(limit).is_none() && !text.contains(is_unprintable)
}

fn is_hex(text: &str, lengths: RangeInclusive<usize>) -> bool {
    lengths.contains(&text.len()) && text.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'))
}
