//! Compiles every variant of the builds' sources, each once and all in parallel.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use shader_bench_record as record;
use shader_bench_shader::{Blame, MAX_SHADER_BYTES, STACK_BYTES, ShaderError, ShaderFile, Stage};

use super::comments;
use super::compilers::{Compiler, Dialect, Installed};
use super::interface::Unnumbered;
use super::reading::{Files, Reading, Rejection};
use super::tokens::Line;
use super::unit::{Run, Unit};
use super::{kind, paths, text};
use crate::build::Build;
use crate::defines::Defines;
use crate::error::BuildError;
use crate::files::{portable, read_limited};
use crate::settings::{Compile, without_paths};
use crate::shell::Deadline;
use crate::variant::{Made, Part, Variant};

/// One source of one build, with the variants that the workloads ask of it.
pub(crate) struct Order {
    pub build: usize,
    pub name: String,
    pub shader: ShaderFile,
    pub root: PathBuf,
    pub compile: Compile,
    pub variants: BTreeSet<Variant>,
}

/// What all sources of a comparison are compiled with.
#[derive(Clone, Copy)]
pub(crate) struct Tools<'a> {
    pub installed: &'a Installed,
    /// They outrank a variant's own.
    pub defines: &'a Defines,
    pub deadline: Deadline<'a>,
}

type UnitReading = (Arc<Unit>, Arc<Reading>);

/// An order whose files have been preprocessed.
struct Preprocessed {
    /// With no parts yet.
    made: Made,
    /// For each set of defines, one for each of the shader's files.
    readings: BTreeMap<Defines, Vec<UnitReading>>,
}

/// Runs `work` on at most this many threads, whose stacks hold the most deeply nested WESL.
pub(crate) fn in_parallel<T: Send>(
    threads: usize,
    work: impl FnOnce() -> Result<T, BuildError> + Send,
) -> Result<T, BuildError> {
    let threads = threads.clamp(1, rayon::current_num_threads());
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).num_threads(threads).build();
    pool.map_err(|error| BuildError::Scratch(std::io::Error::other(error)))?.install(work)
}

/// Fills in what is made of each order, and which compilers made it.
pub(crate) fn make(
    builds: &mut [&mut Build],
    orders: &[Order],
    tools: Tools<'_>,
) -> Result<(), BuildError> {
    if orders.is_empty() {
        return Ok(());
    }
    let variants = orders.iter().map(|order| order.variants.len()).sum();
    let results: Vec<_> = in_parallel(variants, || {
        Ok(orders.par_iter().map(|order| order.compile(tools)).collect())
    })?;
    for (order, result) in orders.iter().zip(results) {
        let (made, times) = result?;
        let build = &mut *builds[order.build];
        build.compiler_ns.extend(times);
        match build.made.get_mut(&order.name) {
            Some(earlier) => earlier.extend(made),
            None => drop(build.made.insert(order.name.clone(), made)),
        }
    }
    for build in builds {
        let units = build.made.values().flat_map(|made| &made.runs).map(|run| &run.unit);
        name_compilers(
            &mut build.info,
            units.map(|unit| (unit.compiler, &*unit.version)).collect(),
        );
    }
    Ok(())
}

/// The files that the compiler reads for one source, under the command line's defines alone. If the
/// compiler is missing, that is only the source.
pub(crate) fn files_of(
    (root, file): (&Path, &Path),
    settings: &Compile,
    tools: Tools<'_>,
) -> Result<Files, BuildError> {
    let bytes = read_limited(&root.join(file), MAX_SHADER_BYTES).unwrap_or_default();
    // Most sources stand alone, and asking a compiler takes a tenth of a second.
    let texts = [text::decode(&bytes), settings.flags.concat()];
    let may_read_others = Dialect::of_name(file) == Dialect::Wesl
        || texts.iter().any(|text| text.contains("include") || text.contains("import"));
    if may_read_others
        && let Ok(unit) = Unit::new((root, file), settings, tools.installed, tools.deadline)?
    {
        return Ok(unit.read(tools.defines, tools.deadline)?.files);
    }
    Ok([(file.to_owned(), bytes.into())].into())
}

impl Order {
    /// The files that the compiler reads under any of the variants. None are known without it.
    pub fn files(&self, tools: Tools<'_>) -> Result<Files, BuildError> {
        let Ok(units) = self.units(tools)? else { return Ok(Files::new()) };
        let readings = self.preprocess(&units, tools)?.readings.into_values().flatten();
        Ok(readings.flat_map(|(_, reading)| reading.files.clone()).collect())
    }

    /// The inner error says that a compiler is missing.
    fn units(&self, tools: Tools<'_>) -> Result<Result<Vec<Arc<Unit>>, ShaderError>, BuildError> {
        // A name that states its stage means that file alone.
        let count = if kind::stage_of(self.name.as_ref()).is_some() { 1 } else { usize::MAX };
        let files = kind::with_other_stages(self.shader.file.as_ref()).into_iter().take(count);
        let missing = |able: Vec<Compiler>| {
            let cause = format!(
                "it needs {}, which is not installed\n  get it with {}",
                Vec::from_iter(able.iter().map(|compiler| compiler.name())).join(" or "),
                able[0].how_to_get()
            );
            let label = self.shader.label.clone();
            ShaderError { label, blame: Blame::Machine, ..ShaderError::new(cause) }
        };
        let unit = |file: PathBuf| {
            let unit =
                Unit::new((&self.root, &file), &self.compile, tools.installed, tools.deadline)?;
            Ok(unit.map(Arc::new).map_err(missing))
        };
        files.filter(|file| self.root.join(file).is_file()).map(unit).collect()
    }

    /// Whether a swept name is a define depends on the files that are read, and those depend on
    /// the defines. So this goes on until it finds no new set of defines.
    fn preprocess(
        &self,
        units: &[Arc<Unit>],
        tools: Tools<'_>,
    ) -> Result<Preprocessed, BuildError> {
        let mut made = Made { words: Some(BTreeSet::new()), ..Made::default() };
        let mut readings = BTreeMap::<Defines, Vec<_>>::new();
        let mut files = Files::new();
        loop {
            let keys: BTreeSet<_> = self.variants.iter().map(|variant| made.key(variant)).collect();
            readings.retain(|key, _| keys.contains(key));
            let new: Vec<_> = keys.into_iter().filter(|key| !readings.contains_key(key)).collect();
            let read = |key: Defines| {
                let all = key.clone().into_iter().chain(tools.defines.clone()).collect();
                let read = |unit: &Arc<Unit>| {
                    Ok((unit.clone(), Arc::new(unit.read(&all, tools.deadline)?)))
                };
                Ok((key, units.iter().map(read).collect::<Result<Vec<_>, BuildError>>()?))
            };
            readings.extend(new.into_par_iter().map(read).collect::<Result<Vec<_>, BuildError>>()?);
            let known = files.len();
            files.extend(readings.values().flatten().flat_map(|(_, own)| own.files.clone()));
            if files.len() == known {
                return Ok(Preprocessed { made, readings });
            }
            self.learn_names(&mut made, &units[0], &files, tools.deadline)?;
        }
    }

    /// Adds the names that the files use, and those of them that are macros.
    fn learn_names(
        &self,
        made: &mut Made,
        unit: &Unit,
        files: &Files,
        deadline: Deadline<'_>,
    ) -> Result<(), BuildError> {
        let is_swept =
            self.variants.len() > 1 || self.variants.iter().any(|own| !own.swept.is_empty());
        let code = if is_swept && unit.dialect != Dialect::Wesl {
            let lines = comments::code_of(unit, files, deadline)?;
            Vec::from_iter(lines.iter().flatten().map(Line::code)).join("\n")
        } else {
            Vec::from_iter(files.values().map(|bytes| text::decode(bytes))).join("\n")
        };
        made.words.get_or_insert_default().extend(text::words(&code).map(str::to_owned));
        made.macros = match unit.dialect {
            Dialect::Wesl => text::features(&code),
            _ => text::macros(&code),
        };
        Ok(())
    }

    /// With the compiler's time for each module, by the module's hash.
    fn compile(&self, tools: Tools<'_>) -> Result<(Made, BTreeMap<String, u64>), BuildError> {
        let Preprocessed { mut made, readings } = match self.units(tools)? {
            Ok(units) => self.preprocess(&units, tools)?,
            Err(missing) => {
                let parts = |variant: &Variant| {
                    (variant.defines.clone(), vec![Part::whole(Err(missing.clone()))])
                };
                let parts = self.variants.iter().map(parts).collect();
                return Ok((Made { parts, ..Made::default() }, BTreeMap::new()));
            }
        };
        let jobs = readings.iter().flat_map(|(key, own)| own.iter().map(move |read| (key, read)));
        let compile = |(_, (unit, reading)): &(_, &UnitReading)| {
            let entries = unit.entry_points(reading).into_par_iter();
            entries.map(|entry| self.part(unit, reading, entry, tools.deadline)).collect()
        };
        let jobs: Vec<_> = jobs.collect();
        let results: Vec<Vec<_>> =
            jobs.par_iter().map(compile).collect::<Result<_, BuildError>>()?;

        let mut times = BTreeMap::new();
        for ((key, (unit, reading)), results) in jobs.into_iter().zip(results) {
            let is_compiled = results.iter().any(|(part, _)| part.module.is_ok());
            made.runs.push(Run { unit: unit.clone(), reading: reading.clone(), is_compiled });
            let parts = made.parts.entry(key.clone()).or_default();
            for (part, time) in results {
                times.extend(
                    part.module.iter().map(|module| (module.sha256(), time.as_nanos() as u64)),
                );
                parts.push(part);
            }
        }
        let cause = "no entry point was found in it\n  one has `[numthreads]`, or returns \
                     `SV_Position` or `SV_Target`";
        if made.parts.values().all(Vec::is_empty) {
            return Err(BuildError::file(Path::new(&self.shader.label), cause));
        }
        for parts in made.parts.values_mut().filter(|parts| parts.is_empty()) {
            let error = ShaderError { label: self.shader.label.clone(), ..ShaderError::new(cause) };
            parts.push(Part::whole(Err(error)));
        }
        Ok((made, times))
    }

    /// With the time that the compiler took.
    fn part(
        &self,
        unit: &Unit,
        reading: &Reading,
        entry: Option<(Stage, String)>,
        deadline: Deadline<'_>,
    ) -> Result<(Part, Duration), BuildError> {
        let start = Instant::now();
        let outcome = unit.compile(reading, entry.as_ref(), deadline)?;
        // WESL is linked as it is read.
        let time = if unit.dialect == Dialect::Wesl { reading.time } else { start.elapsed() };
        let file = portable(&unit.file);
        let label =
            self.shader.label.strip_suffix(&self.shader.file).unwrap_or("").to_owned() + &file;
        let module = match outcome {
            Ok(bytes) => {
                let is_linked = unit.dialect == Dialect::Wesl;
                let label = if is_linked { format!("{label} (linked)") } else { label };
                let mut module = ShaderFile {
                    file,
                    label,
                    language: self.shader.language,
                    bytes,
                    rules: self.shader.rules,
                };
                module.embed_sources(|path| {
                    Some(text::decode(reading.files.get(&paths::within(&unit.root, path)?)?))
                });
                Ok(module)
            }
            Err(Rejection { cause, detail }) => {
                let detail = Some(detail).filter(|detail| !detail.is_empty());
                Err(ShaderError { label, detail, ..ShaderError::new(without_paths(&cause)) })
            }
        };
        let unnumbered = match (&entry, &reading.code) {
            (Some((stage, _)), Ok(code)) => Unnumbered::of(unit.dialect, *stage, code),
            _ => Unnumbered::default(),
        };
        Ok((Part { entry, module, unnumbered }, time))
    }
}

/// What `build.toml` states is the step before these, such as a generator.
fn name_compilers(info: &mut record::Build, versions: BTreeMap<Compiler, &str>) {
    for (compiler, version) in versions {
        let stated = info.compiler.get_or_insert_default();
        let version = without_paths(version);
        for (field, own) in [(&mut stated.name, compiler.name()), (&mut stated.version, &version)] {
            *field =
                Some(field.as_ref().map_or(own.to_owned(), |first| format!("{first} + {own}")));
        }
    }
}
