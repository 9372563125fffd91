//! What to compare, and how.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use regex_lite::Regex;
use shader_bench_builds::{BuildSpec, Define, Origin};
use shader_bench_record::{Acceptance, Cache, Record, RuntimeChecks, RuntimeName};
use shader_bench_shader::WgslRules;
use shader_bench_workload::{Adjustments, Setting};

use crate::error::Error;
use crate::inline::InlineWorkload;
use crate::plans::OutsidePlan;

/// The options of a comparison. The defaults are those of `bench` without arguments.
#[derive(Clone, Debug)]
pub struct Options {
    /// One or more. The first is the baseline, against which each other one is checked and timed.
    pub builds: Vec<BuildSpec>,
    /// Plans for builds that do not hold them, as an old revision does not.
    pub plans: Vec<OutsidePlan>,
    /// Runs in the folder of each build that has one, and writes the shaders to `$BENCH_OUT`.
    pub build_command: Option<String>,
    pub build_timeout: Duration,
    /// For every build's compiler or command. They outrank those of the workloads.
    pub defines: Vec<Define>,
    pub workloads: Workloads,
    /// In place of every workload's own sizes, unless there are none.
    pub sizes: Vec<u64>,
    /// Values for parameters and overrides, which outrank those of the workloads.
    pub settings: Vec<Setting>,
    /// `quick`, `standard`, `extended`, or the path of a profile file.
    pub profile: String,
    /// The limit of one case, in place of the profile's.
    pub timeout: Option<Duration>,
    /// A regular expression. Only the cases whose id matches run.
    pub filter: Option<String>,
    pub shard: Option<Shard>,
    /// Leaves out the cases in which the builds do not differ.
    pub only_changed: bool,
    /// Whether the builds are a corpus, whose shaders are paired by path, and guessed where they
    /// have no workload. By default, folders are unless they hold the built-in kernels.
    pub corpus: Option<bool>,
    /// Runs a corpus's equal shaders too. Without it they run only if no other does.
    pub with_unchanged: bool,
    /// How many of a corpus's guesses are compiled and checked at once. Timing is always alone.
    /// By default, one for every two cores, and at most 8.
    pub jobs: Option<usize>,
    /// The runtimes to compare the builds on, one after another. The record is the first one's, and
    /// holds those of the others.
    pub runtimes: Vec<RuntimeName>,
    /// For pages and the runtime `chrome`: a Chromium or a Chrome, in place of the installed one, and its further flags.
    pub browser: Option<PathBuf>,
    pub browser_flags: Vec<String>,
    /// For builds that are pages: the frame to take, from 1, and the width and height of the window.
    /// By default, the first frame that has settled in all of them, at 800 by 600.
    pub frame: Option<u32>,
    pub window: Option<[u32; 2]>,
    /// For builds that are applications: the mean FLIP error up to which a picture passes. By default
    /// it passes if nobody could see a difference.
    pub max_flip: Option<f64>,
    /// Any part of the adapter's name.
    pub adapter: Option<String>,
    /// For data and order. Without it the data is always the same, and the order is drawn anew.
    pub seed: Option<u64>,
    pub cache: Cache,
    /// The limit of the gate, as a fraction. A case is sampled on while its interval contains it.
    pub fail_if_slower: Option<f64>,
    /// The limit of the gate on estimated work, as a fraction. [`Record::trips_a_gate`] applies both.
    pub fail_if_more_work: Option<f64>,
    /// The findings that pass. [`Record::has_unchecked_change`] says whether others are left.
    pub accept: Vec<Acceptance>,
    /// AMD GPUs to compile for as well, such as `navi21`. They need not be there.
    pub targets: Vec<String>,
    /// An unfinished record of the same comparison. Set it with [`Self::resume`].
    pub resumed: Option<Record>,
    /// The program to start as the worker, such as `bench` of the same version. By default it is
    /// this program, which must then call [`serve_if_worker`](crate::serve_if_worker).
    pub worker: Option<PathBuf>,
}

#[derive(Clone, Debug, Default)]
pub enum Workloads {
    /// A guess from the baseline if every build is one shader, what a corpus holds or needs, and
    /// else the built-in suites.
    #[default]
    Automatic,
    /// A workload file, or a folder of them.
    Path(PathBuf),
    Inline(Vec<InlineWorkload>),
}

/// Part `index` of `count`, from 1. It parses from `I/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub(crate) index: u32,
    pub(crate) count: u32,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shard = text.split_once('/').and_then(|(index, count)| {
            Some(Self { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
        });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("expected I/N with I from 1 to N, such as 2/4")
    }
}

impl Default for Options {
    fn default() -> Self {
        let builtin = |checks| Origin::Builtin(checks).into();
        Self {
            builds: vec![builtin(RuntimeChecks::ALL), builtin(RuntimeChecks::NONE)],
            plans: Vec::new(),
            build_command: None,
            build_timeout: Duration::from_secs(1800),
            defines: Vec::new(),
            workloads: Workloads::Automatic,
            sizes: Vec::new(),
            settings: Vec::new(),
            profile: "quick".to_owned(),
            timeout: None,
            filter: None,
            shard: None,
            only_changed: false,
            corpus: None,
            with_unchanged: false,
            jobs: None,
            runtimes: vec![RuntimeName::Wgpu],
            browser: None,
            browser_flags: Vec::new(),
            frame: None,
            window: None,
            max_flip: None,
            adapter: None,
            seed: None,
            cache: Cache::default(),
            fail_if_slower: None,
            fail_if_more_work: None,
            accept: Vec::new(),
            targets: Vec::new(),
            resumed: None,
            worker: None,
        }
    }
}

impl Options {
    /// Goes on with an unfinished record, under its settings and with its choice of cases.
    ///
    /// A record holds no command and no absolute path, so the builds, the workloads and a profile
    /// file stay as they are set here. [`BuildSpec::recorded`] gives what it knows of a build.
    pub fn resume(&mut self, record: Record) {
        if shader_bench_profiles::ALL.iter().any(|(known, _)| *known == record.profile.name) {
            self.profile.clone_from(&record.profile.name);
        }
        self.runtimes = record.each_runtime().map(|own| own.runtime.name).collect();
        self.adapter = None;
        self.seed = Some(record.seed);
        self.timeout = Some(Duration::from_nanos(record.profile.timeout_ns));
        self.cache = record.cache;
        self.fail_if_slower = record.fail_if_slower;
        self.sizes.clone_from(&record.selection.sizes);
        // One that does not parse is left out, and the workloads' hash then differs.
        self.settings =
            record.selection.settings.iter().flat_map(|setting| setting.parse()).collect();
        self.fail_if_more_work = record.fail_if_more_work;
        let lacking = record.accept.iter().filter(|entry| !self.accept.contains(entry));
        self.accept.extend(Vec::from_iter(lacking.cloned()));
        self.targets.clone_from(&record.targets);
        self.corpus = Some(record.selection.corpus.is_some());
        self.resumed = Some(record);
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        let has_folder =
            |spec: &BuildSpec| matches!(spec.origin, Origin::Path(_) | Origin::Git { .. });
        let has_command = self.build_command.is_some();
        let is_gpu_name = |name: &String| {
            !name.is_empty()
                && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        };
        self.accept.iter().try_for_each(Acceptance::validate).map_err(Error::Options)?;
        let faults = [
            (self.builds.is_empty(), "there is no build"),
            (self.runtimes.is_empty(), "there is no runtime"),
            (
                BTreeSet::from_iter(&self.runtimes).len() < self.runtimes.len(),
                "--on names a runtime twice",
            ),
            (
                !self.targets.is_empty() && !self.runtimes.contains(&RuntimeName::Wgpu),
                "--target shows what wgpu's SPIR-V compiles to, so --on must name wgpu",
            ),
            (
                self.max_flip.is_some_and(|mean| !(0.0..=1.0).contains(&mean)),
                "--max-flip must be 0 to 1",
            ),
            (self.frame == Some(0), "--frame counts from 1"),
            (
                (self.frame.is_some() || self.window.is_some())
                    && !self.builds.iter().any(|spec| matches!(spec.origin, Origin::Url(_))),
                "--frame and --window need a build that is a URL",
            ),
            (self.jobs.is_some_and(|jobs| !(1..=64).contains(&jobs)), "--jobs must be 1 to 64"),
            (
                self.corpus == Some(true) && !self.builds.iter().all(BuildSpec::is_folder),
                "--corpus needs builds that are folders or revisions",
            ),
            (
                self.sizes.iter().any(|size| !(1..=1 << 53).contains(size)),
                "a size must be 1 to 2^53",
            ),
            (
                has_command && !self.builds.iter().any(has_folder),
                "--build-command has no build to run in\n  name --baseline and --candidate",
            ),
            (
                self.only_changed && self.builds.len() == 1,
                "--only-changed needs a baseline and a candidate",
            ),
            (
                self.fail_if_slower.is_some() && self.builds.len() == 1,
                "--fail-if-slower needs a baseline and a candidate",
            ),
            (
                self.fail_if_slower.is_some_and(|percent| !percent.is_finite() || percent < 0.0),
                "fail-if-slower must be a percentage of 0 or more",
            ),
            (
                self.fail_if_more_work.is_some() && self.builds.len() == 1,
                "--fail-if-more-work needs a baseline and a candidate",
            ),
            (
                self.fail_if_more_work.is_some_and(|percent| !percent.is_finite() || percent < 0.0),
                "fail-if-more-work must be a percentage of 0 or more",
            ),
            (
                !self.target_names().iter().all(is_gpu_name) || self.targets.len() > 16,
                "--target takes an AMD GPU's code name, such as navi21, up to 16 times",
            ),
        ];
        match faults.into_iter().find(|(is_so, _)| *is_so) {
            Some((_, cause)) => Err(Error::Options(cause.to_owned())),
            None => self.pattern().map(drop),
        }
    }

    pub(crate) fn wgsl_rules(&self) -> WgslRules {
        if self.runtimes == [RuntimeName::Wgpu] {
            WgslRules::OfNaga
        } else {
            WgslRules::OfTheRuntime
        }
    }

    /// The options of the part of the run that is on one runtime.
    pub(crate) fn on(&self, runtime: RuntimeName) -> Self {
        let resumed = self
            .resumed
            .iter()
            .flat_map(Record::by_runtime)
            .find(|own| own.runtime.name == runtime);
        let earlier_adapter = resumed
            .iter()
            .flat_map(|own| &own.devices)
            .next()
            .map(|device| device.adapter.name.clone());
        Self {
            runtimes: vec![runtime],
            adapter: self.adapter.clone().or(earlier_adapter),
            // Workers that share a GPU would each need a browser.
            jobs: if runtime == RuntimeName::Wgpu { self.jobs } else { Some(1) },
            resumed: resumed.map(Cow::into_owned),
            ..self.clone()
        }
    }

    /// For options that [`Self::on`] gave.
    pub(crate) fn runtime(&self) -> RuntimeName {
        self.runtimes[0]
    }

    pub(crate) fn adjustments(&self) -> Adjustments {
        Adjustments { sizes: self.sizes.clone(), settings: self.settings.clone() }
    }

    /// Each once, as the driver spells it.
    pub(crate) fn target_names(&self) -> Vec<String> {
        let names = self.targets.iter().map(|name| name.trim().to_lowercase());
        BTreeSet::from_iter(names).into_iter().collect()
    }

    pub(crate) fn pattern(&self) -> Result<Option<Regex>, Error> {
        let compile = |text: &str| {
            Regex::new(text).map_err(|cause| Error::Options(format!("--filter {text}: {cause}")))
        };
        self.filter.as_deref().map(compile).transpose()
    }
}
