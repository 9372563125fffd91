//! From the builds as they were named to the builds in memory.

use std::path::{Path, PathBuf};

use shader_bench_record::Language;

use crate::build::Build;
use crate::counterparts::{self, Opened};
use crate::error::BuildError;
use crate::files::folder_of;
use crate::folder::{Folder, Gap};
use crate::git;
use crate::shell::{self, Deadline, Scratch};
use crate::spec::{self, BuildSpec, Origin};
use crate::take::{self, Wanted};

/// What to take from each build, and how.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub wanted: &'a Wanted,
    /// Writes the shaders to `$BENCH_OUT`.
    pub command: Option<&'a str>,
    pub deadline: Deadline<'a>,
    /// Whether to look for changed shaders that no workload runs.
    pub notes_unused_changes: bool,
}

pub struct Loaded {
    pub builds: Vec<Build>,
    /// What a reader must know of how the builds' files were matched.
    pub notes: Vec<String>,
}

/// Reads every build. The first is the baseline.
pub fn load(specs: &[BuildSpec], request: Request<'_>) -> Result<Loaded, BuildError> {
    let mut loader = Loader { request, scratch: Vec::new(), notes: Vec::new() };
    let mut opened = Vec::new();
    for (index, (spec, name)) in specs.iter().zip(spec::names(specs)?).enumerate() {
        let role = if index == 0 && specs.len() > 1 { "baseline" } else { "candidate" };
        let mut build = Build::empty(if index > 0 && specs.len() > 2 { &name } else { role });
        build.info.source = Some(spec.source()).filter(|source| *source != name);
        build.info.name = name;
        let folder = loader.fill(&mut build, spec, role)?;
        opened.push(Opened { build, folder });
    }

    let notes = &mut loader.notes;
    if let [baseline, candidates @ ..] = &mut opened[..] {
        for candidate in candidates {
            counterparts::reject_stand_ins(baseline, candidate, notes)?;
            counterparts::follow_renames(baseline, candidate, request.wanted, notes)?;
            if request.notes_unused_changes {
                counterparts::note_unused_changes(baseline, candidate, notes)?;
            }
        }
    }
    let finish = |(Opened { mut build, folder }, spec): (Opened, &BuildSpec)| {
        if build.shaders.is_empty() && !request.wanted.is_empty() {
            return Err(has_no_kernel(&build, spec, request, notes));
        }
        folder.map_or(Ok(()), |folder| take::settings(&mut build, &folder))?;
        build.info.sha256 = build.hash();
        Ok(build)
    };
    let builds = opened.into_iter().zip(specs).map(finish).collect::<Result<_, _>>()?;
    Ok(Loaded { builds, notes: loader.notes })
}

fn has_no_kernel(
    build: &Build,
    spec: &BuildSpec,
    request: Request<'_>,
    notes: &[String],
) -> BuildError {
    let cause = format!(
        "{} has none of the kernels\n  {} should hold NAME.wgsl or NAME.spv for: {}{}",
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

struct Loader<'a> {
    request: Request<'a>,
    /// Checkouts and commands' output, which stay until the builds have been seen together.
    scratch: Vec<Scratch>,
    notes: Vec<String>,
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
                let kernels = shader_bench_suites::kernels().filter(|it| names.contains(it.0));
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
            Origin::Path(path) => {
                let place = Place { path, shown: &shown, gaps: git::empty_submodules(path) };
                let folder = self.produce(build, place, spec, role)?;
                let files = build.shaders.values().map(|shader| &*shader.file);
                build.info.revision = git::describe(path, files.filter(|_| command.is_none()));
                return Ok(folder);
            }
            Origin::Git { revision, folder } => {
                let scratch = self.new_scratch()?;
                let checkout =
                    git::check_out(revision, folder, &scratch, command.is_some(), deadline)
                        .map_err(failed)?;
                build.info.revision = Some(checkout.revision);
                let place = Place { path: &checkout.path, shown: &shown, gaps: checkout.gaps };
                return self.produce(build, place, spec, role);
            }
        }
        Ok(None)
    }

    fn new_scratch(&mut self) -> Result<PathBuf, BuildError> {
        let scratch = Scratch::new().map_err(BuildError::Scratch)?;
        let path = scratch.path().canonicalize().map_err(BuildError::Scratch)?;
        self.scratch.push(scratch);
        Ok(path)
    }

    /// Reads the place, or what the build command makes of it.
    fn produce(
        &mut self,
        build: &mut Build,
        Place { path, shown, gaps }: Place<'_>,
        spec: &BuildSpec,
        role: &str,
    ) -> Result<Option<Folder>, BuildError> {
        let Request { wanted, command, deadline, .. } = self.request;
        let failed = |cause: String| BuildError::file(shown, cause);
        let is_folder = path.metadata().map_err(|error| failed(error.to_string()))?.is_dir();
        let source = match is_folder {
            true => Folder::new(path, shown, gaps),
            false => Folder::new(folder_of(path), shown.parent().unwrap_or(shown), gaps),
        };
        let Some(line) = command else {
            if is_folder {
                take::shaders_and_plans(build, &source, wanted, &mut self.notes)?;
                return Ok(Some(source));
            }
            let (language, bytes) = take::read_shader(path).map_err(|it| failed(it.to_string()))?;
            let file = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            build.add(take::name_of_single(path, wanted).map_err(failed)?, file, language, bytes);
            return take::settings(build, &source).map(|()| None);
        };

        let out = self.new_scratch()?;
        let absolute = std::path::absolute(path).map_err(|error| failed(error.to_string()))?;
        let mut command = shell::command(line, &source.root);
        command.env("BENCH_OUT", &out).env("BENCH_SOURCE", absolute);
        command.env("BENCH_SIDE", role).env("BENCH_NAME", &build.info.name);
        command.env("BENCH_FLAGS", spec.flags.as_ref().map_or("", |set| &set.flags));
        shell::run(&mut command, deadline).map_err(|error| BuildError::Command {
            build: build.noun(),
            error,
            hints: indented(source.gaps.iter().map(|gap| &gap.cause)),
        })?;
        let folder = Folder::new(&out, Path::new("$BENCH_OUT"), Vec::new());
        take::shaders_and_plans(build, &folder, wanted, &mut self.notes)?;
        // A command that compiles whatever it finds passes over a gap without a word.
        for name in take::missing(build, wanted).iter().filter(|_| !source.gaps.is_empty()) {
            source.confirm_absence(name)?;
        }
        Ok(Some(folder))
    }
}

/// A folder or a file on the disk.
struct Place<'a> {
    path: &'a Path,
    /// As errors name it.
    shown: &'a Path,
    gaps: Vec<Gap>,
}
