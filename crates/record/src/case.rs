//! What a record says of one case.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::application::Applications;
use crate::change::Change;
use crate::finding::Finding;
use crate::pair::{Pair, Side};
use crate::series::Series;
use crate::side::Measured;
use crate::words::words;

/// One workload at one size and one point of its sweep.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Case {
    /// With several candidates, it ends in `@` and the candidate's name.
    pub id: String,
    /// With several candidates, the one that this entry is of.
    #[serde(default)]
    pub candidate_name: Option<String>,
    /// With several runtimes, an id has an entry for each.
    #[serde(default)]
    pub runtime: RuntimeName,
    pub workload: String,
    /// In a corpus, the shader that this case stands for, unless a workload was written for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shader: Option<String>,
    pub section: Section,
    pub kind: Kind,
    pub size: u64,
    /// The swept parameters and overrides, with their values here.
    pub point: BTreeMap<String, f64>,
    /// Shared by alternatives: the points of a sweep, or the workloads of a group, at one size.
    pub family: Option<String>,
    /// How its output compares with those of its family.
    #[serde(default)]
    pub agreement: Option<Agreement>,
    /// Shared by cases whose blocks were interleaved, so that equal block numbers are close in time.
    pub sampled_with: Option<String>,
    /// Covers the workload's settings and input data.
    pub workload_sha256: String,
    /// The same, less what cannot change the time of a call, such as `bytes` and tolerances.
    #[serde(default)]
    pub timed_work_sha256: Option<String>,
    pub status: Status,
    /// Whether it failed because the host had too little memory. `--resume` tries it again.
    #[serde(default)]
    pub short_of_memory: bool,
    /// The kind of cause, where the status is `not-runnable`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_runnable: Option<Unrunnable>,
    /// Why the status is not `ok`.
    pub message: Option<String>,
    /// Facts that a reader needs to interpret this case.
    pub notes: Vec<String>,
    /// What this case left open, beyond what its status says. The record's `findings` has them all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// In a corpus, whether the case needs no check: its code is equal in both builds, or git shows
    /// that its source was deleted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_no_check: bool,
    /// Whose workload it is, where the builds do not agree on that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub standing: Option<Standing>,
    /// The clock that decides the verdict.
    pub metric: Metric,
    #[serde(default)]
    pub comparison: Comparison,
    pub verdict: Option<Verdict>,
    /// With the interval that holds together with every other interval of the run.
    pub change: Option<Change>,
    /// With the 95% interval of this case taken alone. It never decides a verdict.
    pub change_95: Option<Change>,
    /// Where both clocks are judged, the verdict on the passes alone.
    #[serde(default)]
    pub gpu_verdict: Option<Verdict>,
    #[serde(default)]
    pub gpu_change: Option<Change>,
    /// The change of estimated cost, as a fraction: what `--fail-if-more-work` judges.
    #[serde(default)]
    pub work_change: Option<f64>,
    /// The least and the greatest that it may be, given the error of a sample of the workgroups, and
    /// that any one part of a GPU may be twice or half as fast as the model has it.
    #[serde(default)]
    pub work_range: Option<[f64; 2]>,
    /// The blocks that were taken before sampling could first stop. The means use just these.
    #[serde(default)]
    pub first_stop: Option<u32>,
    /// What the steps of a call would take with next to no work in them. Where that is most of the
    /// call, the verdict is `unclear` in place of `same`.
    #[serde(default)]
    pub launch_ns: Option<f64>,
    /// On the time that it takes to create the pipelines, from each build's `pipeline_ns`.
    #[serde(default)]
    pub compile_verdict: Option<Verdict>,
    /// With the interval that holds together with those of all other pipelines of the run.
    #[serde(default)]
    pub compile_change: Option<Change>,
    pub ranges: Option<Ranges>,
    /// The slowest block's mean time over the fastest block's, minus one, both builds together.
    pub drift: Option<f64>,
    /// Calls in each timed batch. Samples are times for one call.
    pub calls_per_batch: Option<u32>,
    /// Elements that one call processes.
    pub elements: Option<u64>,
    /// Whether those are the pixels of its render passes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub counts_pixels: bool,
    /// Bytes that one call reads and writes, where the workload states them.
    pub bytes_moved: Option<u64>,
    /// The build that was set up first. The other may find the driver's shader cache warm.
    pub first_built: Option<Side>,
    /// Wall time spent on this case, with its data and checks.
    pub elapsed_ns: Option<u64>,
    /// The part of it spent on calibration and samples.
    pub sampling_ns: Option<u64>,
    /// The part of it spent looking inside the builds.
    #[serde(default)]
    pub inside_ns: Option<u64>,
    pub baseline: Measured,
    pub candidate: Measured,
    /// Where WGSL builds differ in their loops: the same case, timed without wgpu's runtime checks.
    /// It has samples, a change and a verdict. No gate reads it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub without_checks: Option<Box<Case>>,
    /// Where each build is an application. Such a case keeps its times and its `change` if it is
    /// `wrong-output`, but gets no verdict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub applications: Option<Applications>,
}

impl Case {
    pub fn sides(&self) -> Pair<&Measured> {
        Pair { baseline: &self.baseline, candidate: &self.candidate }
    }

    pub fn side_mut(&mut self, side: Side) -> &mut Measured {
        match side {
            Side::Baseline => &mut self.baseline,
            Side::Candidate => &mut self.candidate,
        }
    }

    /// One build's samples on the clock that decides.
    pub fn times(&self, side: Side) -> Option<&Series> {
        self.times_on(self.metric, side)
    }

    pub fn times_on(&self, metric: Metric, side: Side) -> Option<&Series> {
        let measured = self.sides()[side];
        match metric {
            Metric::GpuNs => measured.gpu_ns.as_ref(),
            Metric::HostNs => measured.host_ns.as_ref(),
        }
    }

    /// Whether both builds ran the same files. The runtime checks may still differ.
    pub fn has_equal_hashes(&self) -> bool {
        let hashes = self.sides().map(Measured::identities);
        !hashes.baseline.is_empty() && hashes.baseline == hashes.candidate
    }

    /// Whether the candidate's shaders or plan differ from the baseline's, and so need a check.
    pub fn is_changed(&self) -> bool {
        let has_equal_plans = self.baseline.plan_sha256 == self.candidate.plan_sha256;
        let is_equal = self.has_equal_hashes() && has_equal_plans;
        !(is_equal || self.needs_no_check || self.comparison == Comparison::Alone)
    }

    /// Whether the builds are applications whose results differ, and which are timed all the same.
    pub fn has_other_results(&self) -> bool {
        self.status == Status::WrongOutput && self.applications.is_some()
    }

    /// The changes that `--fail-if-slower` judges. Either may trip it.
    pub fn gated_changes(&self) -> impl Iterator<Item = Change> {
        self.change
            .filter(|_| self.comparison != Comparison::SameWork && !self.has_other_results())
            .into_iter()
            .chain(self.gpu_change)
    }

    /// The change that `--fail-if-more-work` judges.
    pub fn gated_work(&self) -> Option<f64> {
        self.work_change
            .filter(|_| self.status == Status::Ok && self.comparison != Comparison::SameWork)
    }

    /// The id that the entries of all candidates share.
    pub fn shared_id(&self) -> &str {
        let own = self.candidate_name.as_ref().and_then(|name| self.id.strip_suffix(&**name));
        own.and_then(|id| id.strip_suffix('@')).unwrap_or(&self.id)
    }

    /// An id or a family, as it reads in the entry of one of several candidates.
    pub fn qualified(shared: &str, candidate_name: Option<&str>) -> String {
        candidate_name.map_or_else(|| shared.to_owned(), |name| format!("{shared}@{name}"))
    }
}

/// How a case's output compares with those of its alternatives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Agreement {
    /// A hash of the problem's types and lengths. Only cases of one shape are ranked together.
    pub shape: String,
    /// The id of the first case that gave this output. Null if a reference vouches for it.
    pub same_as: Option<String>,
    /// Whether that output is what the shader's own defaults give, or a case with a reference.
    pub is_trusted: bool,
    /// The id of the first case whose output is another, and where the two differ.
    pub difference: Option<(String, String)>,
}

words! {
    /// What `--on` chooses.
    #[derive(Default)]
    RuntimeName {
        #[default]
        Wgpu = "wgpu",
        /// The installed Chromium or Chrome, without a window.
        Chrome = "chrome",
        /// Dawn's own build for Node.
        Dawn = "dawn",
        /// Whichever browser opened the printed address.
        Browser = "browser",
    }
}

impl std::str::FromStr for RuntimeName {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        let known = Self::ALL.iter().find(|name| name.word() == word);
        known.copied().ok_or("expected wgpu, chrome, dawn or browser")
    }
}

words! {
    #[derive(Default)]
    Section {
        Application = "application",
        Memory = "memory",
        Computation = "computation",
        Execution = "execution",
        #[default]
        Custom = "custom",
    }
}

words! {
    /// What one timed call consists of.
    #[derive(Default)]
    Kind {
        /// The passes, on data that is already on the GPU.
        #[default]
        Kernel = "kernel",
        /// Validate, pack, upload, run the passes, read back.
        Application = "application",
        /// An application, with validation and packing also timed in probes.
        FieldReads = "field-reads",
        /// A chain of passes on resident data, with the readback timed in a probe.
        Chain = "chain",
        /// Writing the inputs to the GPU.
        Upload = "upload",
        /// Reading the outputs from the GPU.
        Readback = "readback",
        /// Encoding the passes, submitting them together and waiting.
        OneSubmission = "one-submission",
        /// Encoding and submitting each pass by itself, then waiting.
        Submissions = "submissions",
    }
}

impl Kind {
    /// The clock that decides, given a working GPU timer.
    pub fn metric(self) -> Metric {
        match self {
            Self::Kernel | Self::Chain => Metric::GpuNs,
            _ => Metric::HostNs,
        }
    }
}

words! {
    #[derive(Default)]
    Status {
        Ok = "ok",
        WrongOutput = "wrong-output",
        #[default]
        Failed = "failed",
        TimedOut = "timed-out",
        /// The adapter can run neither build.
        Unsupported = "unsupported",
        /// Only the baseline lacks the kernel.
        New = "new",
        /// The baseline fails, and the candidate matches an independent reference.
        Fixed = "fixed",
        /// A point of a sweep that does not compile or does not divide, though another does.
        Skipped = "skipped",
        /// A shader of a corpus that no guess can run in the baseline. Nothing was checked.
        NotRunnable = "not-runnable",
        /// A shader of a corpus that only the baseline has.
        Removed = "removed",
    }
}

words! {
    /// Why no guess can run a shader in the baseline.
    Unrunnable {
        NoEntryPoint = "no-entry-point",
        NoOutput = "no-output",
        /// Its compiler is not installed.
        NoCompiler = "no-compiler",
        /// Or it uses what cannot be bound.
        DoesNotCompile = "does-not-compile",
        /// The guessed workload does not fit it.
        NoGuess = "no-guess",
        /// The adapter lacks a feature, or it is past a limit.
        Unsupported = "unsupported",
        ProvesNothing = "proves-nothing",
        /// Its output differs from one call to the next.
        NotDeterministic = "not-deterministic",
        TimedOut = "timed-out",
        /// wgpu or the driver rejected it, or crashed.
        Failed = "failed",
    }
}

words! {
    /// A build has no say in its own check, so a workload that it brings or edits counts for less.
    Standing {
        /// Only the candidate has it, for a shader that the baseline has. It can fail the
        /// candidate, but it does not count as checking the change.
        CandidatesOwn = "candidates-own",
        /// The baseline's copy of a workload whose tolerances or sizes were edited. It still decides.
        BaselinesRules = "baselines-rules",
        /// The baseline's copy of a workload that now states another problem. If the candidate
        /// fails it, the change is unchecked.
        Superseded = "superseded",
    }
}

impl Status {
    /// Whether this status fails the run.
    pub fn is_fault(self) -> bool {
        matches!(self, Self::WrongOutput | Self::Failed | Self::TimedOut)
    }
}

words! {
    #[derive(Default)]
    Metric {
        #[default]
        GpuNs = "gpu_ns",
        HostNs = "host_ns",
    }
}

words! {
    Verdict { Faster = "faster", Slower = "slower", Same = "same", Unclear = "unclear" }
}

words! {
    /// Where the candidate's p10–p90 range lies, against the baseline's.
    Ranges { Overlap = "overlap", Lower = "lower", Higher = "higher" }
}

words! {
    /// What is compared with what.
    #[derive(Default)]
    Comparison {
        /// The builds, on the clock that `metric` names.
        #[default]
        OneClock = "one-clock",
        /// The builds give the host different work, so the whole call and the passes are both judged.
        BothClocks = "both-clocks",
        /// What is timed is the same work in both builds, such as an upload of the same bytes.
        SameWork = "same-work",
        /// Nothing: the run has one build, whose figures stand under `candidate`.
        Alone = "alone",
    }
}

impl Unrunnable {
    /// Whether other inputs than the guessed ones may well run.
    pub fn is_of_the_guess(self) -> bool {
        matches!(self, Self::ProvesNothing | Self::NotDeterministic | Self::TimedOut)
    }
}
