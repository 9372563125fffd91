//! Finding, parsing and checking workload files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use shader_bench_record::Finding;
use shader_bench_shader::sha256;
use walkdir::WalkDir;

use crate::build_id::BuildId;
use crate::format::{Amount, ReferenceSpec, WorkloadFile};
use crate::{defines, files, fill, lint, variation};
use shader_bench_builds::document::{Document, InputError, choices};

/// A workload file as it was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// The path in the workloads folder, less `.toml`.
    pub name: String,
    pub document: Document,
    /// Where its paths and its reference command start. None for a built-in workload.
    pub folder: Option<PathBuf>,
}

impl Source {
    /// `relative` is the file's path in the workloads folder.
    pub fn read(file: &Path, relative: &Path) -> Result<Self, InputError> {
        let label = shader_bench_builds::files::portable(relative);
        let name = label.strip_suffix(".toml").unwrap_or(&label).to_owned();
        let folder = Path::new(".").join(file).parent().map(Path::to_owned);
        Ok(Self { name, document: Document::read(file, label)?, folder })
    }

    /// A folder also holds `Cargo.toml`, `bench.toml`, profiles and the like. A file with any of a
    /// workload's tables, or one that does not parse, is taken, so that its faults are reported.
    pub fn is_meant_as_workload(&self) -> bool {
        let tables = ["passes", "buffers", "textures"];
        self.document
            .parse::<toml::Table>()
            .map_or(true, |table| tables.iter().any(|key| table.contains_key(*key)))
    }
}

#[derive(Clone, Debug)]
pub struct Workload {
    pub source: Source,
    pub(crate) file: WorkloadFile,
    /// Covers the settings, but no comments, and the data files.
    pub sha256: String,
    /// The same, less what cannot change the time of one case's call.
    pub(crate) timed_sha256: String,
    /// The inputs and expected outputs that it reads from files.
    pub data_files: Vec<PathBuf>,
    /// Whether `--size` has replaced its sizes, which then hold on any adapter.
    pub(crate) has_given_sizes: bool,
    /// What the search for a guess left unchecked, each with the candidate that it concerns.
    pub(crate) findings: Vec<(BuildId, Finding)>,
    /// Whether it is a guess that must not reach a device.
    pub(crate) runs_too_long: bool,
}

impl Workload {
    pub fn new(source: Source) -> Result<Self, InputError> {
        let mut file: WorkloadFile = source.document.parse()?;
        lint::workload(&file, &source.document)?;
        variation::lint(&file, &source.document)?;
        defines::prepare(&mut file, &source.document.root())?;
        if let Some(ReferenceSpec::Builtin { builtin }) = &file.reference {
            let known = || shader_bench_suites::references().map(|(name, _)| name);
            if !known().any(|name| name == builtin) {
                let cause =
                    format!("no built-in reference `{builtin}`\n  {}", choices(builtin, known()));
                return Err(source.document.root().key("reference").error(cause));
            }
        }
        let (sha256, timed_sha256, data_files, has_given_sizes, findings) = Default::default();
        let mut workload = Self {
            source,
            file,
            sha256,
            timed_sha256,
            data_files,
            has_given_sizes,
            findings,
            runs_too_long: false,
        };
        workload.hash()?;
        Ok(workload)
    }

    /// Each of its cases then has these findings, each on the candidate that it is listed with. If it
    /// `runs_too_long`, they have no plans.
    pub fn guessed(self, findings: Vec<(BuildId, Finding)>, runs_too_long: bool) -> Self {
        Self { findings, runs_too_long, ..self }
    }

    /// The built-in suites, by section and then by name.
    pub fn builtin() -> Result<Vec<Arc<Self>>, InputError> {
        Self::all(shader_bench_suites::workloads().map(|(name, text)| {
            let document = Document { label: format!("{name}.toml"), text: text.to_owned() };
            Ok(Source { name: name.to_owned(), document, folder: None })
        }))
    }

    /// One file, or every workload file in a folder and its subfolders.
    pub fn load(path: &Path) -> Result<Vec<Arc<Self>>, InputError> {
        if !path.is_dir() {
            return Self::all([Source::read(path, path.file_name().unwrap_or_default().as_ref())]);
        }
        let visible = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
        };
        let mut sources = Vec::new();
        for entry in WalkDir::new(path).follow_links(true).into_iter().filter_entry(visible) {
            let entry = entry.map_err(|error| InputError(error.to_string()))?;
            let name = entry.file_name().to_string_lossy();
            if entry.file_type().is_file()
                && name.ends_with(".toml")
                && !name.ends_with(".plan.toml")
            {
                let found = Source::read(
                    entry.path(),
                    entry.path().strip_prefix(path).unwrap_or(entry.path()),
                )?;
                sources.extend(found.is_meant_as_workload().then_some(Ok(found)));
            }
        }
        if sources.is_empty() {
            return Err(InputError(format!(
                "{}: it holds no workload file\n  `bench init SHADER` writes one",
                path.display()
            )));
        }
        Self::all(sources)
    }

    fn all(
        sources: impl IntoIterator<Item = Result<Source, InputError>>,
    ) -> Result<Vec<Arc<Self>>, InputError> {
        let all = sources.into_iter().map(|source| Self::new(source?).map(Arc::new));
        let mut all = all.collect::<Result<Vec<_>, _>>()?;
        all.sort_by_cached_key(|workload| {
            (workload.file.section, natural_order(&workload.source.name))
        });
        Ok(all)
    }

    pub(crate) fn small_size(&self) -> Option<u64> {
        self.file.small_size.map(|size| size.get().into())
    }

    /// Gives it the sizes that it has on this kind of adapter.
    pub fn fit_to(self: &mut Arc<Self>, is_software: bool) {
        if let Some(size) = self.small_size().filter(|_| is_software && !self.has_given_sizes) {
            Arc::make_mut(self).file.sizes = Some(vec![Amount::Number(size as f64)]);
        }
    }

    /// Whether the two differ at most in their sizes, their sweeps and their tolerances.
    pub fn is_same_problem(&self, other: &Self) -> bool {
        let expected = |workload: &Self| -> Vec<_> {
            let read = |file: &PathBuf| std::fs::read(file).ok().map(|bytes| sha256([bytes]));
            workload.data_files.iter().map(read).collect()
        };
        self.timed_sha256 == other.timed_sha256
            && self.reference_command() == other.reference_command()
            && expected(self) == expected(other)
    }

    /// Covers all that can change the time of a call, but for the shaders.
    pub fn timed_sha256(&self) -> &str {
        &self.timed_sha256
    }

    pub fn name(&self) -> &str {
        &self.source.name
    }

    pub fn shaders(&self) -> BTreeSet<String> {
        let varied = self.file.variations.values().flat_map(|own| own.passes.iter().flatten());
        let passes = self.file.passes.iter().chain(varied);
        passes.flat_map(|pass| pass.shaders()).map(str::to_owned).collect()
    }

    /// The line that runs in the workload's folder to compute the expected outputs.
    pub fn reference_command(&self) -> Option<&str> {
        match &self.file.reference {
            Some(ReferenceSpec::Command(line)) => Some(line),
            _ => None,
        }
    }

    pub fn folder(&self) -> &Path {
        self.source.folder.as_deref().unwrap_or(Path::new("."))
    }

    fn hash(&mut self) -> Result<(), InputError> {
        let settings: toml::Table = self.source.document.parse()?;
        let json = |table| serde_json::to_string(&table).expect("TOML has only string keys");
        let (mut parts, mut timed) =
            (vec![json(settings.clone())], vec![json(timed_settings(settings))]);
        let root = self.source.document.root();
        let own = [(root.clone(), Timing::Timed, &self.file.buffers, &self.file.textures)];
        let varied = self.file.variations.iter().map(|(name, variation)| {
            let at = root.key("variations").key(name);
            (at, Timing::Untimed, &variation.buffers, &variation.textures)
        });
        let tables = own.into_iter().chain(varied).flat_map(|(at, timing, buffers, textures)| {
            [(at.key("buffers"), timing, buffers), (at.key("textures"), timing, textures)]
        });
        for (table, timing, specs) in tables {
            for (name, spec) in specs {
                let further = self.file.inputs.values().filter_map(|set| set.get(name));
                let fills =
                    spec.fill.iter().chain(&spec.value).chain(further).flat_map(fill::by_member);
                let inputs = fills
                    .filter_map(|(_, fill)| Some(("fill", fill.get("file")?.as_str()?.to_owned())));
                for (key, file) in inputs.chain(spec.expect.clone().map(|file| ("expect", file))) {
                    let at = table.key(name).key(key);
                    let bytes =
                        files::read(self.folder(), &file).map_err(|cause| at.error(cause))?;
                    let hash = sha256([bytes]);
                    timed
                        .extend((key != "expect" && timing == Timing::Timed).then(|| hash.clone()));
                    parts.push(hash);
                    self.data_files.push(self.folder().join(file));
                }
            }
        }
        (self.sha256, self.timed_sha256) = (sha256(parts), sha256(timed));
        Ok(())
    }
}

/// Whether a table belongs to the problem that is timed.
#[derive(Clone, Copy, PartialEq)]
enum Timing {
    Timed,
    Untimed,
}

/// Leaves out what only labels or checks a case, and the lists of cases, of which an id says enough.
fn timed_settings(mut settings: toml::Table) -> toml::Table {
    let untimed = [
        "bytes",
        "elements",
        "section",
        "group",
        "reference",
        "sizes",
        "small_size",
        "sweep",
        "where",
        "expect_inputs",
        "captured_with",
        "left_out",
        "risky_inputs",
        "variations",
    ];
    settings.retain(|key, _| !untimed.contains(&key));
    let tables = settings.iter_mut().filter(|(key, _)| ["buffers", "textures"].contains(&&***key));
    for (_, spec) in tables.filter_map(|(_, table)| table.as_table_mut()).flatten() {
        if let Some(spec) = spec.as_table_mut() {
            spec.retain(|key, _| !["tolerance", "expect", "expect_tolerance"].contains(&key));
        }
    }
    settings
}

/// Puts `size-64` before `size-128`.
fn natural_order(name: &str) -> Vec<u8> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let padded = |run: &[u8]| {
        let zeros = if run[0].is_ascii_digit() { 20usize.saturating_sub(run.len()) } else { 0 };
        [&b"0".repeat(zeros), run].concat()
    };
    runs.flat_map(padded).collect()
}
