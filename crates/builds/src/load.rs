//! From the builds as they were named to the builds in memory.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use shader_bench_record::{FileFinding, Language};
use shader_bench_shader::WgslRules;

use crate::build::{Build, Plans};
use crate::changes;
use crate::checkout::{Checkout, Needs, check_out};
use crate::counterparts::{self, Opened};
use crate::defines::{self, Defines};
use crate::error::BuildError;
use crate::files::{folder_of, resolve};
use crate::folder::{Folder, Gap};
use crate::git;
use crate::git_runner::ask;
use crate::outputs::{Output, Variants};
use crate::shell::{self, Deadline, Ending, Scratch};
use crate::source::make::{Tools, make};
use crate::spec::{self, BuildSpec, Origin};
use crate::take::{self, Wanted};

/// What to take from each build, and how.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub wanted: &'a Wanted,
    pub variants: &'a Variants,
    /// For every variant, whose own they outrank.
    pub defines: &'a Defines,
    /// Writes the shaders to `$BENCH_OUT`.
    pub command: Option<&'a str>,
    pub deadline: Deadline<'a>,
    pub rules: WgslRules,
}

impl Request<'_> {
    /// A build command takes the flags for itself.
    pub(crate) fn compiler_flags(&self, spec: &BuildSpec) -> Vec<String> {
        let sets = spec.flags.iter().filter(|_| self.command.is_none());
        sets.flat_map(|set| set.flags.split_whitespace()).map(Into::into).collect()
    }
}

pub struct Loaded {
    pub builds: Vec<Build>,
    /// What a reader must know of how the builds' files were matched.
    pub notes: Vec<String>,
    /// The sources in the working tree, and all that they include.
    pub sources: Vec<PathBuf>,
    /// On the changed files that no shader of the builds is or includes.
    pub file_findings: Vec<FileFinding>,
}

/// Keeps checkouts and commands' output, so that builds can be read twice and are made once.
#[derive(Default)]
pub struct Reader {
    /// For each build, the plans that it is given from outside.
    pub plans: Vec<Plans>,
    scratch: Vec<Scratch>,
    /// By a build's index.
    checkouts: HashMap<usize, Checkout>,
    command_ns: HashMap<usize, u64>,
    written: HashMap<(usize, Defines), PathBuf>,
}

/// Reads every build. The first is the baseline.
pub fn load(specs: &[BuildSpec], request: Request<'_>) -> Result<Loaded, BuildError> {
    Reader::default().load(specs, request)
}

fn role(index: usize, specs: &[BuildSpec]) -> &'static str {
    if index == 0 && specs.len() > 1 { "baseline" } else { "candidate" }
}

/// Each build with its name and its label, and nothing in it yet.
pub(crate) fn empty_builds(
    specs: &[BuildSpec],
    rules: WgslRules,
) -> Result<Vec<Build>, BuildError> {
    let empty = |(index, (spec, name)): (usize, (&BuildSpec, String))| {
        let is_one_of_several = index > 0 && specs.len() > 2;
        let mut build = Build::empty(if is_one_of_several { &name } else { role(index, specs) });
        build.rules = rules;
        build.info.source = Some(spec.source()).filter(|source| *source != name);
        build.info.name = name;
        build.info.subject.clone_from(&spec.subject);
        build
    };
    Ok(specs.iter().zip(spec::names(specs)?).enumerate().map(empty).collect())
}

impl Reader {
    pub(crate) fn new_scratch(&mut self) -> Result<PathBuf, BuildError> {
        let scratch = Scratch::new().map_err(BuildError::Scratch)?;
        let path = resolve(scratch.path()).map_err(BuildError::Scratch)?;
        self.scratch.push(scratch);
        Ok(path)
    }

    /// Each build with what is wanted of it, and its outputs. A commit of a range that cannot be
    /// built is left empty, so that it fails its own cases and no others.
    pub(crate) fn open(
        &mut self,
        specs: &[BuildSpec],
        request: Request<'_>,
        notes: &mut Vec<String>,
    ) -> Result<Vec<(Opened, Vec<Output>)>, BuildError> {
        let mut all = Vec::new();
        let builds = empty_builds(specs, request.rules)?;
        for (index, (spec, mut build)) in specs.iter().zip(builds).enumerate() {
            let role = role(index, specs);
            build.plans = self.plans.get(index).cloned().unwrap_or_default();
            let mut loader = Loader { request, index, reader: self, notes, outputs: Vec::new() };
            let mut folder = match loader.fill(&mut build, spec, role) {
                Err(BuildError::Command { error, .. })
                    if index > 0
                        && spec.subject.is_some()
                        && !matches!(error.ending, Ending::Cancelled) =>
                {
                    loader.notes.push(format!("the build command for {} {error}", build.noun()));
                    None
                }
                other => other?,
            };
            let follows_a_revision = matches!(specs[0].origin, Origin::Git { .. });
            if let (Some(folder), Origin::Path(path), None) =
                (&mut folder, &spec.origin, request.command)
                && follows_a_revision
            {
                folder.ignored = ask(request.deadline, |git| git::ignored(git, path))?;
            }
            all.push((Opened { build, folder }, loader.outputs));
        }
        Ok(all)
    }

    pub fn load(
        &mut self,
        specs: &[BuildSpec],
        request: Request<'_>,
    ) -> Result<Loaded, BuildError> {
        let mut all_notes = Vec::new();
        let notes = &mut all_notes;
        let (mut opened, outputs): (Vec<_>, Vec<_>) =
            self.open(specs, request, notes)?.into_iter().unzip();
        if let [baseline, candidates @ ..] = &mut opened[..] {
            for candidate in candidates {
                counterparts::reject_stand_ins(baseline, candidate, notes)?;
                counterparts::follow_renames(baseline, candidate, request.wanted, notes)?;
            }
        }
        let asked = (request.wanted, request.variants);
        let mut orders = Vec::new();
        for (index, (Opened { build, folder }, spec)) in opened.iter_mut().zip(specs).enumerate() {
            let may_be_empty = request.wanted.is_empty() || index > 0 && spec.subject.is_some();
            if build.shaders.is_empty() && !may_be_empty {
                return Err(has_no_kernel(build, spec, request, notes));
            }
            folder.iter().try_for_each(|folder| take::settings(build, folder))?;
            build.compile.flags.extend(request.compiler_flags(spec));
            orders.extend(
                outputs[index].iter().flat_map(|output| output.orders((index, build), asked)),
            );
        }
        let mut builds: Vec<_> = opened.iter_mut().map(|taken| &mut taken.build).collect();
        let Request { defines, deadline, .. } = request;
        make(&mut builds, &orders, Tools { installed: &Default::default(), defines, deadline })?;
        builds.iter().try_for_each(|build| build.require_compilers())?;
        let included: Vec<_> = builds.iter().map(|build| build.paths_read()).collect();
        for (build, outputs) in builds.into_iter().zip(&outputs) {
            outputs.iter().for_each(|output| output.keep(build, asked));
            build.info.sha256 = build.hash();
        }
        let mut file_findings = Vec::new();
        for (candidate, included) in opened.iter().zip(&included).skip(1) {
            let own = candidate.build.shaders.values().map(|shader| PathBuf::from(&shader.file));
            let read = own.chain(included.iter().cloned()).collect();
            let name = (specs.len() > 2).then_some(&*candidate.build.label);
            if let Some((before, after)) = opened[0].folder.as_ref().zip(candidate.folder.as_ref())
            {
                file_findings.extend(changes::unread(before, after, &read, name));
            }
        }

        let lasts =
            |spec: &BuildSpec| matches!(spec.origin, Origin::Path(_)) && request.command.is_none();
        let sources = included
            .into_iter()
            .zip(specs)
            .filter(|(_, spec)| lasts(spec))
            .flat_map(|(files, _)| files);
        let builds = opened.into_iter().map(|taken| taken.build).collect();
        Ok(Loaded { builds, notes: all_notes, sources: sources.collect(), file_findings })
    }
}

fn has_no_kernel(
    build: &Build,
    spec: &BuildSpec,
    request: Request<'_>,
    notes: &[String],
) -> BuildError {
    let cause = format!(
        "{} has none of the kernels\n  {} should hold NAME.wgsl, NAME.spv or a source for: {}{}",
        build.noun(),
        if request.command.is_some() { "$BENCH_OUT" } else { "it" },
        Vec::from_iter(take::shader_names(request.wanted)).join(", "),
        indented(notes)
    );
    BuildError::file(Path::new(&spec.origin.to_string()), cause)
}

fn indented<'a>(lines: impl IntoIterator<Item = &'a String>) -> String {
    lines.into_iter().map(|line| format!("\n  {line}")).collect()
}

/// Reads one build.
struct Loader<'a> {
    request: Request<'a>,
    index: usize,
    reader: &'a mut Reader,
    outputs: Vec<Output>,
    notes: &'a mut Vec<String>,
}

impl Loader<'_> {
    /// Returns the folder that the shaders are from, if the build is one.
    fn fill(
        &mut self,
        build: &mut Build,
        spec: &BuildSpec,
        role: &str,
    ) -> Result<Option<Folder>, BuildError> {
        let Request { wanted, command, deadline, .. } = self.request;
        let shown = PathBuf::from(spec.origin.to_string());
        let failed = |cause: String| BuildError::file(&shown, cause);
        let mut add = |name: &str, language, bytes: &[u8]| {
            let extension = if language == Language::Wgsl { "wgsl" } else { "spv" };
            build.add(name, format!("{name}.{extension}"), language, bytes.to_owned());
        };
        let names = take::shader_names(wanted);
        match &spec.origin {
            Origin::Builtin(checks) => {
                let kernels =
                    shader_bench_suites::kernels().filter(|(kernel, _)| names.contains(kernel));
                kernels.for_each(|(name, text)| add(name, Language::Wgsl, text.as_bytes()));
                build.info.checks = *checks;
            }
            Origin::Shader(language, bytes) => {
                add(take::name_of_single(Path::new(""), wanted).map_err(failed)?, *language, bytes);
            }
            Origin::Shaders(shaders) => {
                for (name, (language, bytes)) in shaders {
                    if names.contains(&**name) {
                        add(name, *language, bytes);
                    }
                }
            }
            Origin::Url(_) => return Err(failed("a page must be captured first".to_owned())),
            Origin::Path(path) => {
                let gaps = ask(deadline, |git| git::empty_submodules(git, path))?;
                let place = OnDisk { path, shown: &shown, gaps };
                let folder = self.produce(build, place, spec, role)?;
                let files = build.shaders.values().map(|shader| &*shader.file);
                let files = files.filter(|_| command.is_none());
                build.info.revision = ask(deadline, |git| git::describe(git, path, files))?;
                return Ok(folder);
            }
            Origin::Git { revision, folder } => {
                if !self.reader.checkouts.contains_key(&self.index) {
                    let scratch = self.reader.new_scratch()?;
                    let needs = match command {
                        Some(_) => Needs::Everything,
                        // Where no workload has been named, the revision may hold its own.
                        None if wanted.is_empty() => Needs::Workloads,
                        None => Needs::Shaders,
                    };
                    let checkout =
                        ask(deadline, |git| check_out(git, revision, folder, &scratch, needs))?;
                    let absent = || format!("that revision has no shaders at {}", folder.display());
                    let checkout = checkout.and_then(|found| found.ok_or_else(absent));
                    self.reader.checkouts.insert(self.index, checkout.map_err(failed)?);
                }
                let checkout = self.reader.checkouts[&self.index].clone();
                build.info.revision = Some(checkout.revision);
                let place = OnDisk { path: &checkout.path, shown: &shown, gaps: checkout.gaps };
                return self.produce(build, place, spec, role);
            }
        }
        Ok(None)
    }

    /// Reads the place, or what the build command makes of it.
    fn produce(
        &mut self,
        build: &mut Build,
        OnDisk { path, shown, gaps }: OnDisk<'_>,
        spec: &BuildSpec,
        role: &str,
    ) -> Result<Option<Folder>, BuildError> {
        let Request { wanted, command, .. } = self.request;
        let failed = |cause: String| BuildError::file(shown, cause);
        let is_folder = path.metadata().map_err(|error| failed(error.to_string()))?.is_dir();
        let source = match is_folder {
            true => Folder::new(path, shown, gaps),
            false => Folder::new(folder_of(path), shown.parent().unwrap_or(shown), gaps),
        };
        let Some(line) = command else {
            let root = resolve(&source.root).map_err(|error| failed(error.to_string()))?;
            self.outputs.push(Output::own(root));
            if is_folder {
                take::shaders_and_plans(build, &source, wanted, self.notes)?;
                return Ok(Some(source));
            }
            let (language, bytes) =
                take::read_shader(path).map_err(|error| failed(error.to_string()))?;
            let file = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            build.add(take::name_of_single(path, wanted).map_err(failed)?, file, language, bytes);
            return take::settings(build, &source).map(|()| None);
        };

        let absolute = std::path::absolute(path).map_err(|error| failed(error.to_string()))?;
        let command = |arguments: &[String]| {
            let mut command = crate::os::shell(line, arguments);
            command.current_dir(&source.root);
            command.env("BENCH_SOURCE", &absolute).env("BENCH_SIDE", role);
            command.env("BENCH_FLAGS", spec.flags.as_ref().map_or("", |set| &set.flags));
            command
        };
        let folder = self.run_for_each_variant(build, &source, command)?;
        // A command that compiles whatever it finds passes over a gap without a word.
        for name in take::missing(build, wanted).iter().filter(|_| !source.gaps.is_empty()) {
            source.confirm_absence(name)?;
        }
        Ok(Some(folder))
    }

    /// One run after another, since they share a folder. Returns the output of the first that
    /// succeeds. If any does, a failure is the fault of its defines.
    fn run_for_each_variant(
        &mut self,
        build: &mut Build,
        source: &Folder,
        command: impl Fn(&[String]) -> Command,
    ) -> Result<Folder, BuildError> {
        let Request { wanted, variants, defines, deadline, .. } = self.request;
        let mut sets: BTreeSet<_> =
            variants.values().flatten().map(|variant| &variant.defines).collect();
        let none = Defines::new();
        sets.extend(sets.is_empty().then_some(&none));
        let is_varied = sets.iter().any(|defines| !defines.is_empty());
        let count = sets.len();
        let mut first = None;
        for (index, set) in sets.into_iter().enumerate() {
            let key = (self.index, set.clone());
            let earlier = self.reader.written.get(&key).cloned();
            let root = earlier.clone().map_or_else(|| self.reader.new_scratch(), Ok)?;
            let all = set.clone().into_iter().chain(defines.clone()).collect();
            let arguments: Vec<_> = defines::arguments(&all).collect();
            let mut command = command(&arguments);
            command.env("BENCH_OUT", &root).env("BENCH_NAME", &build.info.name);
            command.env("BENCH_DEFINES", arguments.join(" "));
            let start = Instant::now();
            let ending = earlier.map_or_else(|| shell::run(&mut command, deadline), |_| Ok(()));
            let spent_ns = self.reader.command_ns.entry(self.index).or_default();
            *spent_ns += start.elapsed().as_nanos() as u64;
            build.command_ns = Some(*spent_ns);
            let shaders = match ending {
                Ok(()) => {
                    self.reader.written.insert(key, root.clone());
                    let folder = Folder::new(&root, Path::new("$BENCH_OUT"), Vec::new());
                    let mut own = Build {
                        rules: build.rules,
                        plans: build.plans.clone(),
                        ..Build::empty(&build.label)
                    };
                    let mut notes = Vec::new();
                    take::shaders_and_plans(&mut own, &folder, wanted, &mut notes)?;
                    self.notes.extend(notes.into_iter().filter(|_| first.is_none()));
                    first.get_or_insert(folder);
                    build.plans = own.plans.into_iter().chain(build.plans.clone()).collect();
                    build.shaders =
                        own.shaders.clone().into_iter().chain(build.shaders.clone()).collect();
                    Ok(is_varied.then_some(own.shaders))
                }
                Err(error)
                    if matches!(error.ending, Ending::Failed(_))
                        && (first.is_some() || index + 1 < count) =>
                {
                    Err(error)
                }
                Err(error) => {
                    let hints = indented(source.gaps.iter().map(|gap| &gap.cause));
                    return Err(BuildError::Command { build: build.noun(), error, hints });
                }
            };
            self.outputs.push(Output { defines: is_varied.then(|| set.clone()), root, shaders });
        }
        Ok(first.expect("the last run succeeded, or else an earlier one did"))
    }
}

/// A folder or a file on the disk.
struct OnDisk<'a> {
    path: &'a Path,
    /// As errors name it.
    shown: &'a Path,
    gaps: Vec<Gap>,
}
