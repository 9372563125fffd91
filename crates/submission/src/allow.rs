//! The one place where a record's fields are copied into a submission.

use std::collections::{BTreeSet, HashMap};

use shader_bench_record::{
    self as record, Comparison, FindingKind, Metric, Pair, Record, Ruling, RuntimeName, Side,
    Status,
};

use crate::json::sha256;
use crate::names::PublicIds;
use crate::text::{MAX_LABEL_CHARS, printable};
use crate::{
    Adapter, Build, Builtin, Case, Check, Checks, Compiler, FORMAT, Invalid, Judging, Measured,
    Profile, Runtime, Shard, Submission,
};

/// All that is sent of the findings on a case or on some files.
#[derive(Clone, Default, PartialEq)]
struct Findings {
    unchecked: bool,
    accepted: BTreeSet<FindingKind>,
}

impl Findings {
    fn add(&mut self, ruling: &Ruling) {
        self.unchecked |= ruling.is_unchecked();
        self.accepted.extend(ruling.accepted.as_ref().map(|_| ruling.finding.kind));
    }
}

impl Submission {
    /// One for each runtime and candidate, since a collector pools the results of pairs of builds.
    pub fn all_from_record(record: &Record) -> Result<Vec<Self>, Invalid> {
        let mut pairs = Vec::new();
        for own in record.by_runtime() {
            let mut own = own.into_owned();
            own.cases = finished(&own).cloned().collect();
            // An interrupted run may not have come to its later runtimes.
            if pairs.is_empty() || !own.cases.is_empty() {
                pairs.extend(own.by_candidate());
            }
        }
        pairs.iter().map(Self::from_record).collect()
    }

    /// Takes the allowed fields, and checks them as a collector will.
    pub fn from_record(record: &Record) -> Result<Self, Invalid> {
        if record.all_builds().len() > 2 {
            let cause = "a submission has one; `bench submit` sends one for each";
            return Err(Invalid::field("candidates", cause));
        }
        if !record.further_runtimes.is_empty() {
            let cause = "a submission has one runtime; `bench submit` sends one for each";
            return Err(Invalid::field("further_runtimes", cause));
        }
        let device =
            record.devices.first().ok_or(Invalid::field("devices", "no adapter was opened"))?;
        let ids = PublicIds::new(record);
        let rulings = record.rulings();
        let mut findings = HashMap::<&str, Findings>::new();
        for ruling in &rulings {
            findings.entry(&ruling.subject).or_default().add(ruling);
        }
        let cases = finished(record).flat_map(|case| {
            let own = findings.get(&*case.id).cloned().unwrap_or_default();
            judged(case, ids.of(case)).map(move |case| {
                Ok(Case { unchecked: own.unchecked, accepted: own.accepted.clone(), ..case? })
            })
        });
        let runtime = (record.runtime.name != RuntimeName::Wgpu).then(|| Runtime {
            name: record.runtime.name,
            version: record.runtime.version.as_deref().map(label),
        });
        let submission = Self {
            format: FORMAT,
            runtime,
            version: label(&record.version),
            run: sha256(format!("{} {}", record.started_at, record.order_seed).as_bytes()),
            status: record.status,
            shard: record
                .selection
                .shard
                .as_ref()
                .map(|shard| Shard { index: shard.index, count: shard.count }),
            seed: record.stated_seed(),
            profile: Profile::ALL.into_iter().find(|known| known.name() == record.profile.name),
            cache: record.cache,
            judging: Judging {
                threshold: record.profile.threshold,
                host_threshold: record.profile.host_threshold,
                risk: record.rule(Metric::GpuNs).risk,
            },
            software_renderer: record.software_renderer,
            adapter: adapter(&device.adapter),
            builds: record.builds.as_ref().map(build),
            builtin_workloads: record.selection.builtin_workloads,
            cases: cases
                .chain(changed_files(record, &rulings).map(Ok))
                .collect::<Result<_, Invalid>>()?,
        };
        submission.validate()?;
        Ok(submission)
    }
}

/// Leaves out what `--resume` would run again, so that a resumed record only adds to what was sent.
fn finished(record: &Record) -> impl Iterator<Item = &record::Case> {
    let retried = record.cases.iter().filter(|case| case.short_of_memory);
    let retried = BTreeSet::from_iter(retried.map(record::Case::shared_id));
    record.cases.iter().filter(move |case| !retried.contains(case.shared_id()))
}

/// One case stands for all changed files that had none, since their names are the user's own.
/// Every shard knows of them, so only the first sends it.
fn changed_files(record: &Record, rulings: &[Ruling]) -> Option<Case> {
    let is_first = record.selection.shard.as_ref().is_none_or(|shard| shard.index == 1);
    let files: BTreeSet<_> = record.file_findings.iter().map(|found| &found.file).collect();
    let mut findings = Findings::default();
    for ruling in rulings.iter().filter(|ruling| files.contains(&ruling.subject)) {
        findings.add(ruling);
    }
    let nothing = Measured { check: None, blocks_ns: Vec::new() };
    (is_first && findings != Findings::default()).then(|| Case {
        id: "(changed files with no case)".to_owned(),
        workload_sha256: None,
        status: Status::Unsupported,
        unchecked: findings.unchecked,
        accepted: findings.accepted,
        metric: Metric::GpuNs,
        launch_ns: None,
        baseline: nothing.clone(),
        candidate: nothing,
    })
}

/// The user cannot change what a driver calls itself, so such text is mended and not refused.
fn label(text: &str) -> String {
    printable(text, MAX_LABEL_CHARS)
}

fn adapter(adapter: &record::Adapter) -> Adapter {
    Adapter {
        name: label(&adapter.name),
        vendor: adapter.vendor,
        device: adapter.device,
        device_type: label(&adapter.device_type),
        backend: label(&adapter.backend),
        driver: label(&adapter.driver),
        driver_info: label(&adapter.driver_info),
    }
}

fn build(build: &record::Build) -> Build {
    // A script that writes build.toml may well give the compiler's path as its name.
    let stated = |value: &Option<String>| {
        value.as_deref().filter(|text| !text.contains(['/', '\\'])).map(label)
    };
    Build {
        builtin: Builtin::ALL.into_iter().find(|known| known.name() == build.name),
        sha256: build.sha256.clone(),
        compiler: build.compiler.as_ref().map(|compiler| Compiler {
            name: stated(&compiler.name),
            version: stated(&compiler.version),
            commit: stated(&compiler.commit),
        }),
        commit: build.revision.as_ref().map(|revision| revision.commit.clone()),
        dirty: build.revision.as_ref().is_some_and(|revision| revision.dirty),
        checks: Checks {
            bounds: build.checks.bounds,
            loop_bounds: build.checks.loop_bounds,
            integer_division: build.checks.integer_division,
            zero_workgroup_memory: build.checks.zero_workgroup_memory,
        },
    }
}

/// A submitted case has one clock. Where both are judged, the passes go as a case of their own.
fn judged(own: &record::Case, id: String) -> impl Iterator<Item = Result<Case, Invalid>> + use<> {
    let passes = own.gpu_verdict.map(|_| case(own, format!("{id} (passes)"), Metric::GpuNs));
    [case(own, id, own.metric)].into_iter().chain(passes)
}

fn case(case: &record::Case, id: String, metric: Metric) -> Result<Case, Invalid> {
    let samples = Pair::try_from_fn(|side| samples(case, metric, side))?;
    let numbers = samples.baseline.iter().chain(&samples.candidate).map(|&(block, _)| block);
    let numbers = Vec::from_iter(BTreeSet::from_iter(numbers));
    let Pair { baseline, candidate } =
        Pair::from_fn(|side| measured(case.sides()[side], &samples[side], &numbers));
    Ok(Case {
        id,
        workload_sha256: Some(case.workload_sha256.clone()).filter(|hash| !hash.is_empty()),
        status: match case.status {
            // It was checked, and there is no baseline's kernel to time it against.
            Status::Ok if case.comparison == Comparison::Alone => Status::New,
            // The format has none of these, and they too were not run and fail nothing.
            Status::Skipped | Status::NotRunnable | Status::Removed => Status::Unsupported,
            status => status,
        },
        unchecked: false,
        accepted: BTreeSet::new(),
        metric,
        launch_ns: case.launch_ns.filter(|_| metric == Metric::GpuNs),
        baseline,
        candidate,
    })
}

/// Each with its block. The host's clock may have stopped before the last turn.
fn samples(case: &record::Case, metric: Metric, side: Side) -> Result<Vec<(u32, f64)>, Invalid> {
    let blocks = &case.sides()[side].turns.block;
    let times = case.times_on(metric, side).map_or(&[][..], |times| &times.samples);
    if times.len() > blocks.len() {
        return Err(Invalid::case(&case.id, "its samples and their turns differ in number"));
    }
    Ok(blocks.iter().copied().zip(times.iter().copied()).collect())
}

/// `numbers` holds the block numbers of both builds, ascending.
fn measured(own: &record::Measured, samples: &[(u32, f64)], numbers: &[u32]) -> Measured {
    let mut blocks_ns = vec![Vec::new(); if samples.is_empty() { 0 } else { numbers.len() }];
    for (block, time) in samples {
        blocks_ns[numbers.partition_point(|number| number < block)].push(*time);
    }
    let check =
        own.check.as_ref().map(|check| Check { passed: check.passed, reference: check.reference });
    Measured { check, blocks_ns }
}
