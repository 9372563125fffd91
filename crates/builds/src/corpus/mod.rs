//! Folders whose shaders are paired by their paths. Only hashes are kept; a shader is read, and
//! compiled, when it is asked for.

mod pairing;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use shader_bench_record::{FileFinding, Language};
use shader_bench_shader::sha256;

use crate::build::{Build, Plans};
use crate::counterparts::Opened;
use crate::defines::Defines;
use crate::error::BuildError;
use crate::files::{portable, resolve};
use crate::folder::{Folder, is_plan};
use crate::git;
use crate::git_runner::ask;
use crate::load::{Reader, Request};
use crate::outputs::{Output, Variants};
use crate::shell::Deadline;
use crate::source::compilers::Installed;
use crate::source::kind::{self, is_source, is_stageless_source, language_of};
use crate::source::make::{Order, Tools, files_of, in_parallel, make};
use crate::source::reading::{Files, digest};
use crate::spec::{BuildSpec, Origin};
use crate::take::{self, Wanted, read_shader};

/// Fewer shaders than this may have the names of built-in kernels, such as `blur`, by chance.
const FEW_NAMES: usize = 4;

/// Its files last as long as the [`Reader`] that found them.
pub struct Corpus {
    members: Vec<Member>,
    /// By name: the path, less an extension that is not needed to tell files apart.
    pub shaders: BTreeMap<String, Paired>,
    pub notes: Vec<String>,
    /// On the changed files that are no shader of the corpus, and that none includes.
    pub file_findings: Vec<FileFinding>,
    names: HashMap<PathBuf, String>,
    defines: Defines,
    installed: Installed,
}

/// One shader in every build.
pub struct Paired {
    /// None where a build lacks it.
    files: Vec<Option<PathBuf>>,
    /// Of all that decides what runs. None where there is no file that can be read.
    hashes: Vec<Option<String>>,
    /// The builds in which git shows that its source was deleted.
    deleted_in: Vec<usize>,
}

impl Paired {
    fn absent(builds: usize) -> Self {
        Self { files: vec![None; builds], hashes: vec![None; builds], deleted_in: Vec::new() }
    }

    pub fn is_in(&self, build: usize) -> bool {
        self.files[build].is_some()
    }

    /// Whether it is the baseline's in this build, or was deleted on purpose.
    pub fn needs_no_check(&self, build: usize) -> bool {
        self.hashes[0].is_some() && self.hashes[build] == self.hashes[0]
            || self.deleted_in.contains(&build)
    }

    pub fn is_equal(&self) -> bool {
        self.hashes.iter().all(|hash| hash.is_some() && *hash == self.hashes[0])
    }
}

struct Member {
    /// With its settings, and no shader.
    build: Build,
    /// Those that it is given from outside.
    plans: Plans,
    /// None for a commit whose build command failed.
    folder: Option<Folder>,
    files: Vec<PathBuf>,
    /// What its sources have been seen to include, by their paths from the folder.
    included: Mutex<BTreeSet<PathBuf>>,
    /// Those that hold workloads.
    subfolders: Mutex<HashMap<PathBuf, Arc<Folder>>>,
}

impl Member {
    fn shader_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().filter(|file| language_of(file).is_some())
    }

    /// With the other files that a source includes, by their absolute paths. None if the file
    /// cannot be read.
    fn hash(
        &self,
        file: &Path,
        tools: Tools<'_>,
    ) -> Result<Option<(String, BTreeSet<PathBuf>)>, BuildError> {
        let Some(root) = self.root()? else { return Ok(None) };
        let Ok((language, bytes)) = read_shader(&root.join(file)) else { return Ok(None) };
        let checks = (language == Language::Wgsl).then_some(self.build.info.checks);
        if !is_source(file) {
            return Ok(Some((sha256([format!("{checks:?}").into(), bytes]), BTreeSet::new())));
        }
        let compile = &self.build.compile;
        let mut included = files_of((&root, file), compile, tools)?;
        included.remove(file);
        self.included().extend(included.keys().cloned());
        let settings = format!("{checks:?} {compile:?} {:?}", file.extension());
        let hash = sha256([settings.into(), bytes, digest(&included).into()]);
        Ok(Some((hash, included.keys().flat_map(|own| resolve(&root.join(own))).collect())))
    }

    /// Its folder: absolute, and without links.
    fn root(&self) -> Result<Option<PathBuf>, BuildError> {
        let root =
            |own: &Folder| resolve(&own.root).map_err(|error| BuildError::file(&own.shown, error));
        self.folder.as_ref().map(root).transpose()
    }

    fn included(&self) -> MutexGuard<'_, BTreeSet<PathBuf>> {
        self.included.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `read` are the files that were read for the build's shaders.
    fn note_includes(&self, build: &Build, read: impl IntoIterator<Item = PathBuf>) {
        let is_shader =
            |file: &Path| build.shaders.values().any(|own| file == Path::new(&own.file));
        self.included().extend(read.into_iter().filter(|file| !is_shader(file)));
    }

    fn subfolder(&self, top: &Folder, place: &Path) -> Arc<Folder> {
        let new =
            || Folder::new(&top.root.join(place), &top.shown.join(place), top.gaps.clone()).into();
        let mut known = self.subfolders.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(place.to_owned()).or_insert_with(new).clone()
    }
}

impl Reader {
    /// None if the builds hold no shader, or else the built-in kernels and `is_meant` is false.
    /// With `is_filtered`, even a single built-in kernel counts as such.
    pub fn corpus(
        &mut self,
        specs: &[BuildSpec],
        request: Request<'_>,
        (is_meant, is_filtered): (bool, bool),
    ) -> Result<Option<Corpus>, BuildError> {
        let mut notes = Vec::new();
        let mut members = Vec::new();
        for (Opened { build, folder }, _) in self.open(specs, request, &mut notes)? {
            let mut files = Vec::new();
            if let Some(folder) = &folder {
                let baseline = members.first().map_or(&[][..], |first: &Member| &first.files);
                let is_ignored = |file: &PathBuf| {
                    file.ancestors().any(|place| folder.ignored.contains(place))
                        && !baseline.contains(file)
                };
                files.extend(folder.all_files()?.filter(|file| !is_ignored(file)).cloned());
            }
            members.push(Member {
                build,
                plans: Plans::new(),
                folder,
                files,
                included: Mutex::default(),
                subfolders: Mutex::default(),
            });
        }
        let kernels: HashSet<_> =
            shader_bench_suites::kernels().map(|(kernel, _)| kernel).collect();
        let holds_kernels = |member: &Member| {
            let stems = member
                .shader_files()
                .filter_map(|file| file.file_name()?.to_str()?.split('.').next());
            let stems: HashSet<_> = stems.collect();
            let known = stems.intersection(&kernels).count();
            known * 2 > stems.len().min(kernels.len()) && (known >= FEW_NAMES || is_filtered)
        };
        let is_empty = |member: &Member| member.shader_files().next().is_none();
        if !is_meant && (members.iter().any(holds_kernels) || members.iter().all(is_empty)) {
            return Ok(None);
        }
        for (member, spec) in members.iter_mut().zip(specs) {
            let files: Vec<_> = member.shader_files().cloned().collect();
            let Some(folder) = &member.folder else { continue };
            if files.is_empty() && spec.subject.is_none() {
                let place = if request.command.is_some() { "$BENCH_OUT" } else { "it" };
                let cause =
                    format!("{place} holds no shader\n  expected .wgsl, .spv or source files");
                return Err(BuildError::file(Path::new(&spec.origin.to_string()), cause));
            }
            take::settings_of(&mut member.build, folder, &files)?;
            member.build.compile.flags.extend(request.compiler_flags(spec));
            if let (Origin::Path(path), None) = (&spec.origin, request.command) {
                let names = files.iter().flat_map(|file| file.to_str());
                member.build.info.revision =
                    ask(request.deadline, |git| git::describe(git, path, names))?;
            }
            let root = resolve(&folder.root).unwrap_or_default();
            let noun = member.build.noun();
            let gaps = folder.gaps.iter().filter_map(|gap| gap.path.strip_prefix(&root).ok());
            notes.extend(gaps.map(|gap| format!("{} cannot be read in {noun}", gap.display())));
        }
        let mut corpus = Corpus {
            members,
            shaders: BTreeMap::new(),
            notes,
            file_findings: Vec::new(),
            names: HashMap::new(),
            defines: request.defines.clone(),
            installed: Installed::default(),
        };
        in_parallel(usize::MAX, || corpus.pair(request.deadline))?;
        for (index, spec) in specs.iter().enumerate().skip(1) {
            ask(request.deadline, |git| corpus.find_deleted(git, index, spec, request))?;
        }
        Ok(Some(corpus))
    }
}

impl Corpus {
    /// The builds with their settings and hashes, and no shaders.
    pub fn builds(&self) -> Vec<Build> {
        self.members.iter().map(|member| member.build.clone()).collect()
    }

    /// Gives each build plans from outside it.
    pub fn give_plans(&mut self, all: &[Plans]) {
        self.members.iter_mut().zip(all).for_each(|(member, plans)| member.plans.clone_from(plans));
    }

    /// Whether a build has a shader that must be compiled.
    pub fn has_sources(&self, index: usize) -> bool {
        self.members[index].shader_files().any(|file| is_source(file))
    }

    /// Whether a file of a build may be meant for others to include, and so need not compile alone.
    pub fn may_be_header(&self, index: usize, name: &str) -> bool {
        let (Some(folder), Some(file)) =
            (&self.members[index].folder, &self.shaders[name].files[index])
        else {
            return false;
        };
        let Ok((Language::Spirv, bytes)) = read_shader(&folder.root.join(file)) else {
            return false;
        };
        kind::may_be_header(file, &bytes)
    }

    /// The TOML files that may be workloads, by their paths in a build. Each is of the first build
    /// that has it, and comes with that build's index.
    pub fn documents(&self) -> BTreeMap<&Path, (usize, PathBuf)> {
        let mut found = BTreeMap::new();
        for (index, Member { folder, files, .. }) in self.members.iter().enumerate().rev() {
            let others = files.iter().filter(|file| language_of(file).is_none());
            for file in others.filter(|file| !is_plan(file)) {
                found.extend(
                    folder.as_ref().map(|folder| (&**file, (index, folder.root.join(file)))),
                );
            }
        }
        found
    }

    /// The SHA-256 of a shader's file in the first build that has it, as `sha256sum` prints it for
    /// a file with Unix line ends.
    pub fn file_sha256(&self, name: &str) -> Option<String> {
        let mut files = self.members.iter().zip(&self.shaders.get(name)?.files);
        let path = files
            .find_map(|(member, file)| Some(member.folder.as_ref()?.root.join(file.as_ref()?)))?;
        Some(sha256([read_shader(&path).ok()?.1]))
    }

    /// The name of the shader in a file.
    pub fn name_of(&self, file: &str) -> Option<&str> {
        self.names.get(Path::new(file)).map(String::as_str)
    }

    /// The names of a build's shaders, with those of their other stages.
    pub fn names_in(&self, build: &Build) -> Vec<&str> {
        let files =
            build.shaders.values().flat_map(|shader| kind::with_other_stages(shader.file.as_ref()));
        files.filter_map(|file| self.names.get(&file)).map(String::as_str).collect()
    }

    /// A build with one shader, if it has that.
    pub fn with_shader(&self, index: usize, name: &str) -> Result<Build, BuildError> {
        let Member { build, folder, .. } = &self.members[index];
        let folder = folder
            .as_ref()
            .ok_or_else(|| BuildError::file(Path::new(&build.label), "its build command failed"))?;
        let mut build = build.clone();
        if let Some(file) = &self.shaders[name].files[index] {
            let label = Path::new(&build.label).join(file);
            let (language, bytes) = read_shader(&folder.root.join(file))
                .map_err(|error| BuildError::file(&label, error))?;
            build.add(name, portable(file), language, bytes);
        }
        Ok(build)
    }

    /// Each build with a workload's shaders and plan. A shader that was renamed keeps its workload.
    pub fn with_workload(
        &self,
        workload: &str,
        shaders: &BTreeSet<String>,
    ) -> Result<Vec<Build>, BuildError> {
        let mut builds = vec![self.take_workload(0, workload, shaders)?];
        for (index, member) in self.members.iter().enumerate().skip(1) {
            let mut build = self.take_workload(index, workload, shaders)?;
            for (name, shader) in &builds[0].shaders {
                let paired = self.name_of(&shader.file).map(|name| &self.shaders[name]);
                let file = paired.and_then(|paired| paired.files[index].as_ref());
                if let Some((folder, file)) = member.folder.as_ref().zip(file)
                    && !build.shaders.contains_key(name)
                    && !build.plans.contains_key(workload)
                {
                    take::add_file(&mut build, name, folder, file)?;
                }
            }
            builds.push(build);
        }
        Ok(builds)
    }

    /// The shaders beside the workload's file go first.
    fn take_workload(
        &self,
        index: usize,
        workload: &str,
        shaders: &BTreeSet<String>,
    ) -> Result<Build, BuildError> {
        let member = &self.members[index];
        let Some(top) = &member.folder else { return Ok(member.build.clone()) };
        let take = |folder: &Folder, name: &str| {
            let mut build = member.build.clone();
            build
                .plans
                .extend(member.plans.get(workload).map(|plan| (name.to_owned(), plan.clone())));
            let wanted = [(name.to_owned(), shaders.clone())].into();
            take::shaders_and_plans(&mut build, folder, &wanted, &mut Vec::new()).map(|()| build)
        };
        if let Some((place, name)) = workload.rsplit_once('/') {
            let mut near = take(&member.subfolder(top, place.as_ref()), name)?;
            for shader in near.shaders.values_mut() {
                shader.file = format!("{place}/{}", shader.file);
                shader.label = format!("{}/{}", near.label, shader.file);
            }
            near.plans = near.plans.into_values().map(|plan| (workload.to_owned(), plan)).collect();
            if !near.shaders.is_empty() {
                return Ok(near);
            }
        }
        take(top, workload)
    }

    /// Compiles the sources of a build that came from here.
    pub fn compile(
        &self,
        (index, build): (usize, &mut Build),
        variants: &Variants,
        deadline: Deadline<'_>,
    ) -> Result<(), BuildError> {
        let orders = self.orders((index, build), variants)?;
        make(&mut [&mut *build], &orders, self.tools(deadline))?;
        self.members[index].note_includes(build, build.files_read());
        Ok(())
    }

    /// Whether the sources of these builds, which are equal by [`Paired::is_equal`], also include
    /// the same text under a workload's defines.
    pub fn include_the_same(
        &self,
        builds: &[Build],
        variants: &Variants,
        deadline: Deadline<'_>,
    ) -> Result<bool, BuildError> {
        if variants.values().flatten().all(|variant| *variant == Default::default()) {
            return Ok(true);
        }
        let mut digests = HashSet::new();
        for (index, build) in builds.iter().enumerate() {
            let mut files = Files::new();
            for order in self.orders((index, build), variants)? {
                files.extend(order.files(self.tools(deadline))?);
            }
            self.members[index].note_includes(build, files.keys().cloned());
            digests.insert(digest(&files));
        }
        Ok(digests.len() == 1)
    }

    /// Whether a source of a build includes this file: under the command line's defines, or under
    /// those of a workload that has been compiled.
    pub fn includes(&self, index: usize, file: &Path) -> bool {
        self.members[index].included().contains(file)
    }

    /// Whether what was taken for a shader has since turned out to be a header.
    pub fn is_header(&self, name: &str) -> bool {
        let mut files = self.shaders[name].files.iter().enumerate();
        files.all(|(index, file)| {
            file.as_ref().is_none_or(|file| is_stageless_source(file) && self.includes(index, file))
        })
    }

    /// All that a build's sources have been seen to include, by absolute paths.
    pub fn included_paths(&self, index: usize) -> Vec<PathBuf> {
        let Ok(Some(root)) = self.members[index].root() else { return Vec::new() };
        self.members[index].included().iter().map(|file| root.join(file)).collect()
    }

    fn orders(
        &self,
        (index, build): (usize, &Build),
        variants: &Variants,
    ) -> Result<Vec<Order>, BuildError> {
        let Some(root) = self.members[index].root()? else { return Ok(Vec::new()) };
        let names: BTreeSet<_> = build.shaders.keys().cloned().collect();
        let wanted: Wanted =
            variants.keys().map(|workload| (workload.clone(), names.clone())).collect();
        Ok(Output::own(root).orders((0, build), (&wanted, variants)))
    }

    fn tools<'a>(&'a self, deadline: Deadline<'a>) -> Tools<'a> {
        Tools { installed: &self.installed, defines: &self.defines, deadline }
    }
}
