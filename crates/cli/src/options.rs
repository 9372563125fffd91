//! The options of a comparison, validated.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use regex_lite::Regex;
use shader_bench_builds::{BuildSpec, Origin};
use shader_bench_record::{Cache, Pair, Record, RuntimeChecks};

use crate::args::Flags;
use crate::profile::Profiles;

const DEFAULT_SEED: u64 = 7;
const DEFAULT_BUILD_TIMEOUT_S: f64 = 1800.0;

pub struct Options {
    pub profiles: Profiles,
    pub builds: Pair<BuildSpec>,
    pub build_command: Option<String>,
    pub build_timeout: Duration,
    pub workloads: Option<PathBuf>,
    pub filter: Option<Regex>,
    /// The index, from 1, and the count.
    pub shard: Option<(u32, u32)>,
    pub only_changed: bool,
    pub adapter: Option<String>,
    pub seed: u64,
    /// Drawn anew if none.
    pub order_seed: Option<u64>,
    pub cache: Cache,
    /// As a fraction.
    pub fail_if_slower: Option<f64>,
    pub out: Option<PathBuf>,
    pub html: Option<PathBuf>,
    pub resume: Option<(PathBuf, Record)>,
}

impl Options {
    /// The command line outranks a resumed record, which outranks `bench.toml`.
    pub fn with_defaults(flags: Flags) -> Result<Self> {
        let project = Flags::of_project()?;
        let Some(path) = flags.resume.clone().or(project.resume.clone()) else {
            return Self::new(flags.or(project));
        };
        let record = Record::read(&path)?;
        let has_own_limit = flags.fail_if_slower.is_some();
        let mut options = Self::new(flags.or(flags_of(&record, &path)).or(project))?;
        if !has_own_limit {
            options.fail_if_slower = record.fail_if_slower;
        }
        Ok(Self { order_seed: Some(record.order_seed), resume: Some((path, record)), ..options })
    }

    pub fn new(flags: Flags) -> Result<Self> {
        let build =
            |text: &str, flag| text.parse().map_err(|cause| anyhow!("--{flag} {text}: {cause}"));
        let builds: Pair<BuildSpec> = match (&flags.baseline, &flags.candidate) {
            (Some(baseline), Some(candidate)) => Pair {
                baseline: build(baseline, "baseline")?,
                candidate: build(candidate, "candidate")?,
            },
            (None, None) => Pair { baseline: RuntimeChecks::ALL, candidate: RuntimeChecks::NONE }
                .map(|checks| Origin::Builtin(checks).into()),
            (Some(_), None) => {
                bail!("--baseline needs --candidate\n  name both builds, or neither")
            }
            (None, Some(_)) => {
                bail!("--candidate needs --baseline\n  name both builds, or neither")
            }
        };
        let is_builtin = builds.iter().all(|(_, build)| matches!(build.origin, Origin::Builtin(_)));
        ensure!(
            flags.build_command.is_none() || !is_builtin,
            "--build-command has no build to run in\n  name --baseline and --candidate"
        );
        ensure!(
            flags.fail_if_slower.is_none_or(|it| it.is_finite() && it >= 0.0),
            "fail-if-slower must be a percentage of 0 or more"
        );
        ensure!(
            flags.html.is_none() || flags.html != flags.out,
            "--html and --out name the same file"
        );
        let timeout = flags.timeout.map(|it| seconds(it, "timeout")).transpose()?;
        let filter = flags
            .filter
            .map(|text| Regex::new(&text).with_context(|| format!("--filter {text}")))
            .transpose()?;
        Ok(Self {
            profiles: Profiles::load(flags.profile.as_deref().unwrap_or("quick"), timeout)?,
            builds,
            build_command: flags.build_command,
            build_timeout: seconds(
                flags.build_timeout.unwrap_or(DEFAULT_BUILD_TIMEOUT_S),
                "build-timeout",
            )?,
            workloads: flags.workloads,
            filter,
            shard: flags.shard.as_deref().map(shard).transpose()?,
            only_changed: flags.only_changed.unwrap_or(false),
            adapter: flags.adapter,
            seed: flags.seed.unwrap_or(DEFAULT_SEED),
            order_seed: flags.seed,
            cache: flags.cache.unwrap_or_default(),
            fail_if_slower: flags.fail_if_slower.map(|percent| percent / 100.0),
            out: flags.out,
            html: flags.html,
            resume: None,
        })
    }
}

/// What a record tells of the command that made it. It holds no absolute path and no command.
fn flags_of(record: &Record, path: &std::path::Path) -> Flags {
    let builds = record.builds.as_ref().map(|build| {
        Some(build.source.clone().unwrap_or(build.name.clone()))
            .filter(|name| !name.starts_with('…'))
    });
    let profile = &record.profile.name;
    Flags {
        profile: Some(profile.clone())
            .filter(|name| shader_bench_profiles::ALL.iter().any(|(known, _)| known == name)),
        baseline: builds.baseline,
        candidate: builds.candidate,
        adapter: record.devices.first().map(|device| device.adapter.name.clone()),
        seed: Some(record.seed),
        timeout: Some(Duration::from_nanos(record.profile.timeout_ns).as_secs_f64()),
        cache: Some(record.cache),
        out: Some(path.to_owned()),
        ..Flags::default()
    }
}

fn seconds(value: f64, flag: &str) -> Result<Duration> {
    ensure!(
        value > 0.0 && value <= 1e9,
        "--{flag} {value}: expected seconds above 0, and at most 1e9"
    );
    Ok(Duration::from_secs_f64(value))
}

fn shard(text: &str) -> Result<(u32, u32)> {
    let parsed = text
        .split_once('/')
        .and_then(|(index, count)| Some((index.trim().parse().ok()?, count.trim().parse().ok()?)));
    let valid = parsed.filter(|&(index, count)| (1..=count).contains(&index));
    valid.with_context(|| format!("--shard {text}: expected I/N with I from 1 to N, such as 2/4"))
}
