//! From flags to the engine's options. The command line outranks a resumed record, which outranks
//! `bench.toml`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use shader_bench_builds::document::Document;
use shader_bench_engine::{
    BuildSpec, Define, FlagSet, Options, Origin, Setting, Workloads, parse_size,
};
use shader_bench_record::{Acceptance, Record, RuntimeChecks, RuntimeName};

use crate::flags::{Flags, window};

pub const PROJECT_FILE: &str = "bench.toml";

/// All that one run of `bench` is to do.
pub struct Invocation {
    pub options: Options,
    pub out: Option<PathBuf>,
    pub html: Option<PathBuf>,
    pub resume: Option<PathBuf>,
    pub watch: bool,
}

impl Invocation {
    pub fn new(typed: &Flags) -> Result<Self> {
        let path = Path::new(PROJECT_FILE);
        let project: Flags = match path.exists() {
            true => Document::read(path, PROJECT_FILE.to_owned())?.parse()?,
            false => Flags::default(),
        };
        for entry in project.accept.iter().map(Acceptance::from) {
            entry.validate().map_err(|cause| anyhow!("{PROJECT_FILE}: [[accept]]: {cause}"))?;
        }
        let resume = typed.resume.clone().or(project.resume.clone());
        let mut options = Options::default();
        apply(&project, &mut options)?;
        if let Some(path) = &resume {
            options.resume(Record::read(path)?);
        }
        apply(typed, &mut options)?;
        if let Some(builds) = builds(typed, options.resumed.as_ref(), &project)? {
            options.builds = builds;
        } else if options.runtimes != [RuntimeName::Wgpu] {
            // Only wgpu can turn its checks off, so the built-in kernels are compared with themselves.
            options.builds = vec![Origin::Builtin(RuntimeChecks::ALL).into(); 2];
        }
        // A project may compare both its shaders and its pages, and each has settings of its own.
        if options.has_applications() {
            options.workloads = typed.workloads.clone().map(Workloads::Path).unwrap_or_default();
            options.build_command.clone_from(&typed.build_command);
        } else {
            options.max_flip = typed.max_flip;
        }
        if !options.builds.iter().any(|spec| matches!(spec.origin, Origin::Url(_))) {
            options.frame = typed.frame;
            options.window = options.window.filter(|_| typed.window.is_some());
        }
        // A project's gate is for its comparisons, and must not keep one build from being measured.
        if matches!(&options.builds[..], [only] if !only.is_range()) {
            options.only_changed &= typed.only_changed.is_some();
            options.fail_if_slower = typed.fail_if_slower.and(options.fail_if_slower);
            options.fail_if_more_work = typed.fail_if_more_work.and(options.fail_if_more_work);
        }
        Ok(Self {
            options,
            out: typed.out.clone().or(resume.clone()).or(project.out),
            html: typed.html.clone().or(project.html),
            watch: typed.watch.or(project.watch).unwrap_or(false),
            resume,
        })
    }
}

/// Sets the options that these flags give, but for the builds.
fn apply(flags: &Flags, options: &mut Options) -> Result<()> {
    fn set<T>(option: &mut T, given: Option<impl Into<T>>) {
        given.into_iter().for_each(|value| *option = value.into());
    }
    let shard =
        flags.shard.as_ref().map(|text| parse::<shader_bench_engine::Shard>("--shard ", text));
    set(&mut options.profile, flags.profile.clone());
    set(&mut options.build_command, flags.build_command.clone());
    set(&mut options.build_timeout, seconds(flags.build_timeout, "build-timeout")?);
    set(&mut options.workloads, flags.workloads.clone().map(Workloads::Path));
    set(&mut options.filter, flags.filter.clone());
    set(&mut options.shard, shard.transpose()?);
    set(&mut options.only_changed, flags.only_changed);
    set(&mut options.with_unchanged, flags.only_changed.map(|only| !only));
    set(&mut options.corpus, flags.corpus);
    set(&mut options.jobs, flags.jobs);
    let runtimes =
        flags.on.iter().flat_map(|list| list.split(',')).map(|name| parse("--on ", name.trim()));
    let runtimes: Vec<RuntimeName> = runtimes.collect::<Result<_>>()?;
    set(&mut options.runtimes, Some(runtimes).filter(|runtimes| !runtimes.is_empty()));
    set(&mut options.browser, flags.browser.clone());
    options.browser_flags.extend(flags.browser_flag.iter().cloned());
    let sides = |text: &String| window(text).map_err(|cause| anyhow!("--window {text}: {cause}"));
    set(&mut options.frame, flags.frame);
    set(&mut options.window, flags.window.as_ref().map(sides).transpose()?);
    set(&mut options.max_flip, flags.max_flip);
    set(&mut options.adapter, flags.adapter.clone());
    set(&mut options.seed, flags.seed);
    set(&mut options.timeout, seconds(flags.timeout, "timeout")?);
    set(&mut options.cache, flags.cache);
    set(&mut options.fail_if_slower, flags.fail_if_slower.map(|percent| percent / 100.0));
    set(&mut options.fail_if_more_work, flags.fail_if_more_work.map(|percent| percent / 100.0));
    set(&mut options.targets, Some(flags.target.clone()).filter(|targets| !targets.is_empty()));
    let plans: Vec<_> =
        flags.plan.iter().map(|text| parse("--plan ", text)).collect::<Result<_>>()?;
    set(&mut options.plans, Some(plans).filter(|plans| !plans.is_empty()));
    let size = |text: &String| parse_size(text).map_err(|cause| anyhow!("--size {text}: {cause}"));
    let sizes: Vec<_> = flags.size.iter().map(size).collect::<Result<_>>()?;
    set(&mut options.sizes, Some(sizes).filter(|sizes| !sizes.is_empty()));
    let given: Vec<Setting> =
        flags.set.iter().map(|text| parse("--set ", text)).collect::<Result<_>>()?;
    options.settings.retain(|earlier| given.iter().all(|setting| setting.name() != earlier.name()));
    options.settings.extend(given);
    options.accept.extend(flags.accept.iter().map(Acceptance::from));
    options.accept.extend(flags.accept_everywhere.iter().copied().map(Acceptance::everywhere));
    for text in &flags.define {
        let define: Define = parse("-D ", text)?;
        options.defines.retain(|earlier| earlier.name != define.name);
        options.defines.push(define);
    }
    Ok(())
}

/// None if no build is named anywhere.
fn builds(
    typed: &Flags,
    record: Option<&Record>,
    project: &Flags,
) -> Result<Option<Vec<BuildSpec>>> {
    let specs = |flag, texts: &[String]| -> Result<Vec<BuildSpec>> {
        texts.iter().map(|text| parse(flag, text)).collect()
    };
    let sets = if typed.flags.is_empty() { &project.flags } else { &typed.flags };
    let sets: Vec<FlagSet> =
        sets.iter().map(|text| parse("--flags ", text)).collect::<Result<_>>()?;
    let mut sources = specs("--baseline ", typed.baseline.as_slice())?;
    let mut candidates = specs("--candidate ", &typed.candidate)?;

    if typed.builds.is_empty() {
        // A record lists each build under each set of flags, and not the sources.
        let recorded =
            record.filter(|_| sets.is_empty()).into_iter().flat_map(|earlier| earlier.all_builds());
        let mut recorded = recorded.map(BuildSpec::recorded);
        let first = recorded.next().flatten();
        let others = recorded.collect::<Option<Vec<_>>>();
        if sources.is_empty() {
            sources = match first {
                Some(first) => vec![first],
                None => specs("bench.toml: baseline ", project.baseline.as_slice())?,
            };
        }
        if candidates.is_empty() {
            candidates = match others.filter(|_| record.is_some() && sets.is_empty()) {
                Some(others) if others.is_empty() && !sources.is_empty() => {
                    return Ok(Some(sources));
                }
                Some(others) => others,
                None => specs("bench.toml: candidate ", &project.candidate)?,
            };
        }
        match (sources.is_empty(), candidates.is_empty(), sets.is_empty()) {
            (true, true, true) => return Ok(None),
            (true, true, false) => sources.push(BuildSpec::path(".")),
            (false, true, true) if !sources[0].is_range() => {
                bail!(
                    "--baseline needs --candidate\n  name both, or measure one alone: bench BUILD"
                )
            }
            (true, false, _) => {
                bail!(
                    "--candidate needs --baseline\n  name both, or measure one alone: bench BUILD"
                )
            }
            _ => {}
        }
    }
    sources.extend(specs("", &typed.builds)?.into_iter().chain(candidates));
    if sets.is_empty() {
        return Ok(Some(sources));
    }
    let under_each_set = |source: &BuildSpec| -> Vec<_> {
        sets.iter().map(|set| source.clone().with_flags(set.clone())).collect()
    };
    Ok(Some(sources.iter().flat_map(under_each_set).collect()))
}

fn parse<T: std::str::FromStr<Err: std::fmt::Display>>(flag: &str, text: &str) -> Result<T> {
    text.parse().map_err(|cause| anyhow!("{flag}{text}: {cause}"))
}

fn seconds(value: Option<f64>, flag: &str) -> Result<Option<Duration>> {
    let Some(value) = value else { return Ok(None) };
    ensure!(
        value > 0.0 && value <= 1e9,
        "--{flag} {value}: expected seconds above 0, and at most 1e9"
    );
    Ok(Some(Duration::from_secs_f64(value)))
}
