//! What is stored of a submission: the submission itself, and a small summary for the page.
//!
//! These types are part of the database's schema. A change to them needs a migration.

use serde::{Deserialize, Serialize};
use shader_bench_record::{Cache, Metric, Pair, Runtime, RuntimeName};
use shader_bench_submission::{Build, Case, Profile, Submission};

use crate::digest::{json, sha256};
use crate::lineage::Origin;
use crate::outcome::CaseResult;

pub struct Entry {
    /// The hash of `json`, so that a retry has the same id however it was formatted.
    pub id: String,
    pub json: String,
    /// The hash of both builds and the cache mode. Records are pooled only if they share it.
    pub comparison: String,
    /// A hash of what all records of one run have in common, and all that can move a verdict.
    pub settings: String,
    pub origin: Origin,
    pub subject: Subject,
    pub adapter: AdapterKey,
    /// With the version of a runtime other than wgpu, which also compiles the shaders.
    pub driver: String,
    /// Null unless the workloads are the built-in suites.
    pub recipe: Option<Recipe>,
    pub cases: Vec<CaseKey>,
    /// Parallel to `cases`.
    pub results: Vec<CaseResult>,
}

/// What was compared.
#[derive(Debug, Serialize, Deserialize)]
pub struct Subject {
    pub builds: Pair<Build>,
    pub cache: Cache,
}

/// A column of the grid.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AdapterKey {
    pub software: bool,
    pub name: String,
    pub backend: String,
    #[serde(default, skip_serializing_if = "is_wgpu")]
    pub runtime: RuntimeName,
    /// The runtime `browser` stands for any browser, so each gets a column of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub browser: Option<String>,
}

/// A row of the grid. Cases with one id but other data or another clock are not pooled.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CaseKey {
    pub id: String,
    pub workload_sha256: Option<String>,
    pub metric: Metric,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Recipe {
    pub profile: Option<Profile>,
    pub seed: u64,
}

impl Entry {
    /// Computes the statistics of a validated submission.
    pub fn of(submission: Submission) -> Self {
        let (text, origin) = (submission.to_json(), Origin::of(&submission));
        let results =
            submission.cases.iter().map(|case| CaseResult::of(case, &submission)).collect();
        let Submission { adapter, builds, cache, cases, judging, profile, seed, .. } = submission;
        let mode = if cache == Cache::Cold { "cold" } else { "warm" };
        let key = |case: Case| CaseKey {
            id: case.id,
            workload_sha256: case.workload_sha256,
            metric: case.metric,
        };
        let comparison =
            sha256(&format!("{} {} {mode}", builds.baseline.sha256, builds.candidate.sha256));
        let settings = (&comparison, &adapter, submission.software_renderer, &submission.runtime);
        let settings = sha256(&json(&(settings, judging, profile, seed)));
        let runtime = submission.runtime.as_ref().map(|runtime| runtime.name).unwrap_or_default();
        let mut version = submission.runtime.and_then(|runtime| runtime.version);
        let browser = version.take_if(|_| runtime == RuntimeName::Browser);
        let driver = format!("{} {}", adapter.driver, adapter.driver_info).trim().to_owned();
        let driver = version.into_iter().chain([driver]).filter(|part| !part.is_empty());
        Self {
            id: sha256(&text),
            json: text,
            settings,
            origin,
            comparison,
            subject: Subject { builds, cache },
            driver: Vec::from_iter(driver).join(", "),
            adapter: AdapterKey {
                software: submission.software_renderer || adapter.device_type == "cpu",
                name: adapter.name,
                backend: adapter.backend,
                runtime,
                browser,
            },
            recipe: submission.builtin_workloads.then_some(Recipe { profile, seed }),
            results,
            cases: cases.into_iter().map(key).collect(),
        }
    }

    pub fn packed_outcomes(&self) -> Vec<u8> {
        self.results.iter().flat_map(|result| result.packed_outcome()).collect()
    }

    pub fn packed_details(&self) -> Vec<u8> {
        self.results.iter().flat_map(|result| result.packed_details()).collect()
    }
}

impl AdapterKey {
    /// Such as `wgpu`, or `browser (Firefox 140.0)`.
    pub fn runtime_label(&self) -> String {
        Runtime { name: self.runtime, version: self.browser.clone() }.to_string()
    }
}

fn is_wgpu(runtime: &RuntimeName) -> bool {
    *runtime == RuntimeName::Wgpu
}
