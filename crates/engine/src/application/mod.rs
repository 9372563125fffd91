//! Builds that are applications: pages, or the folders that `bench capture` wrote.

mod pages;
mod resolve;

use std::path::{Path, PathBuf};

use shader_bench_builds::shell::Scratch;
use shader_bench_builds::{Build, BuildError, BuildSpec, Origin, load_apart};
use shader_bench_shader::sha256;
use shader_bench_workload::{Applications, CasePlan};

use self::resolve::{Capture, SHADERS, WORKLOADS, is_capture};
use crate::edits;
use crate::error::Error;
use crate::options::{Options, Workloads};
use crate::progress::{Cancellation, Observer};

/// The builds of a comparison of applications, and its one case.
pub struct Loaded {
    pub builds: Vec<Build>,
    pub case: CasePlan,
    /// Holds the captures of pages.
    pub scratch: Scratch,
}

fn is_page(spec: &BuildSpec) -> bool {
    matches!(spec.origin, Origin::Url(_))
}

/// The build's folder, if it is a capture. With `--workloads` or `--corpus`, a capture's folder is a
/// folder of shaders as any other.
fn capture_of<'a>(spec: &'a BuildSpec, options: &Options) -> Option<&'a Path> {
    let Origin::Path(path) = &spec.origin else { return None };
    let is_plain =
        matches!(options.workloads, Workloads::Automatic) && options.corpus != Some(true);
    (is_plain && is_capture(path)).then_some(path)
}

fn is_application(spec: &BuildSpec, options: &Options) -> bool {
    is_page(spec) || capture_of(spec, options).is_some()
}

impl Options {
    /// Whether every build is a page or a capture's folder.
    pub fn has_applications(&self) -> bool {
        let is_one = |spec: &BuildSpec| match &spec.origin {
            Origin::Path(path) => is_capture(path),
            _ => is_page(spec),
        };
        self.builds.iter().all(is_one)
    }
}

/// Where a capture is followed by builds of shaders, these are the options that run those shaders
/// and the capture's own on the capture's workloads.
pub fn with_edited_shaders(options: &Options) -> Option<Options> {
    let [baseline, candidates @ ..] = &options.builds[..] else { return None };
    let folder = capture_of(baseline, options)?;
    if candidates.is_empty() || candidates.iter().any(|spec| is_application(spec, options)) {
        return None;
    }
    let mut edited = options.clone();
    edited.builds[0].origin = Origin::Path(folder.join(SHADERS));
    edited.workloads = Workloads::Path(folder.join(WORKLOADS));
    // An edit touches a few of a program's many shaders.
    let is_program = matches!(edits::manifest(&edited), Ok(Some(_)));
    edited.only_changed |= is_program && !options.with_unchanged;
    Some(edited)
}

/// Whether the run compares applications. The error says why it can neither do that nor anything else.
pub fn are_compared(options: &Options) -> Result<bool, Error> {
    let refused = |cause: String| Err(Error::Options(cause));
    if !options.builds.iter().any(|spec| is_application(spec, options)) {
        return match options.max_flip {
            Some(_) => refused("--max-flip needs builds that are pages or captures".to_owned()),
            None => Ok(false),
        };
    }
    let unfit = [
        (!matches!(options.workloads, Workloads::Automatic), "--workloads"),
        (options.corpus == Some(true), "--corpus"),
        (options.build_command.is_some(), "--build-command"),
        (options.builds.iter().any(|spec| spec.flags.is_some()), "--flags"),
        (!options.plans.is_empty(), "--plan"),
        (!options.defines.is_empty(), "-D"),
        (!options.sizes.is_empty(), "--size"),
        (!options.settings.is_empty(), "--set"),
        (!options.targets.is_empty(), "--target"),
    ];
    if let Some((_, flag)) = unfit.into_iter().find(|(is_given, _)| *is_given) {
        return refused(format!(
            "{flag} does not apply to applications, which bring their own shaders, passes and data"
        ));
    }
    match options.builds.iter().find(|spec| !is_application(spec, options)) {
        Some(BuildSpec { origin, .. }) => refused(format!(
            "{origin} is no page and no capture, but another build is one\n  \
             to try edited shaders, name a capture's folder first: bench CAPTURE SHADERS"
        )),
        None => Ok(true),
    }
}

/// Captures the pages, and resolves every workload of every capture.
pub fn load(
    options: &Options,
    cancellation: &Cancellation,
    observer: &mut Observer<'_>,
) -> Result<Loaded, Error> {
    let scratch = Scratch::new().map_err(BuildError::Scratch)?;
    let folder = |(index, spec): (usize, &BuildSpec)| match &spec.origin {
        Origin::Path(path) => path.clone(),
        _ => scratch.path().join(index.to_string()),
    };
    let folders: Vec<PathBuf> = options.builds.iter().enumerate().map(folder).collect();
    pages::capture(options, &folders, cancellation, observer)?;
    let captures = folders.iter().map(|folder| Capture::read(folder));
    let captures = captures.collect::<Result<Vec<_>, _>>()?;
    if captures.iter().any(|capture| capture.manifest.source != captures[0].manifest.source) {
        return Err(Error::Options("a page cannot be compared with a native program".to_owned()));
    }
    let places: Vec<_> = captures.iter().map(Capture::shaders).collect();
    let mut builds = load_apart(&options.builds, &places, options.wgsl_rules())?;
    let mut applications = Vec::new();
    for (capture, build) in captures.iter().zip(&mut builds) {
        cancellation.check()?;
        let application = capture.resolve(build)?;
        build.info.sha256 = sha256([&build.info.sha256, &application.timed_sha256]);
        applications.push(application);
    }
    let applications =
        Applications { builds: applications.into_iter().collect(), max_flip: options.max_flip };
    Ok(Loaded { builds, case: CasePlan::of_applications(applications), scratch })
}
