//! Compiles every variant of the builds' sources, each once and all in parallel.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use rayon::prelude::*;
use shader_bench_record as record;
use shader_bench_shader::{STACK_BYTES, ShaderError, ShaderFile, Stage, sha256};

use super::compilers::{Compiler, Dialect};
use super::job::{Job, Rejection};
use super::text::{self, Closure};
use super::{glsl, hlsl, kind};
use crate::build::Build;
use crate::error::BuildError;
use crate::files::folder_of;
use crate::settings::{Compile, without_paths};
use crate::shell::{Deadline, Scratch};
use crate::variant::{Defines, Made, Part, Variant};

/// One source of one build, with the variants that the workloads ask of it.
pub(crate) struct Order {
    pub build: usize,
    pub name: String,
    pub shader: ShaderFile,
    pub root: PathBuf,
    pub compile: Compile,
    pub variants: BTreeSet<Variant>,
}

/// One file of a source, as its compiler is to see it.
struct Unit<'a> {
    order: &'a Order,
    file: PathBuf,
    dialect: Dialect,
    compiler: Compiler,
    folders: Vec<PathBuf>,
    closure: Closure,
    entries: Vec<Option<(Stage, String)>>,
}

/// Each compiler's version, or none if it is not installed.
pub(crate) type Versions = BTreeMap<Compiler, Option<String>>;

/// A source's dialect, the folders above it, and all that it includes.
pub(crate) fn gather(
    root: &Path,
    file: &Path,
    compile: &Compile,
) -> (Dialect, Vec<PathBuf>, Closure) {
    let above = folder_of(file).ancestors().map(|folder| Path::new(".").join(folder));
    let folders: Vec<_> = above.collect();
    let stated = compile.flags.iter().filter_map(|flag| flag.strip_prefix("-I"));
    let all = folders.iter().map(|it| &**it).chain(stated.map(Path::new));
    let all: Vec<_> = all.map(|folder| root.join(folder)).collect();
    let closure = Closure::of(&root.join(file), &all);
    match Dialect::of(file, &closure.code) {
        Dialect::Wesl => (Dialect::Wesl, folders, super::wesl::closure(root, file)),
        dialect => (dialect, folders, closure),
    }
}

impl<'a> Unit<'a> {
    fn new(
        order: &'a Order,
        file: PathBuf,
        versions: &mut Versions,
        deadline: Deadline<'_>,
    ) -> Result<Self, BuildError> {
        let (dialect, folders, closure) = gather(&order.root, &file, &order.compile);
        let entries = match dialect {
            Dialect::Glsl => vec![Some((glsl::stage(&file, &closure.code), "main".to_owned()))],
            Dialect::Wesl => vec![None],
            Dialect::Slang if closure.code.contains("[shader(") => vec![None],
            _ => hlsl::entry_points(&file, &closure.code).into_iter().map(Some).collect(),
        };

        let able = dialect.compilers(order.compile.with);
        for &compiler in &able {
            if let Entry::Vacant(unknown) = versions.entry(compiler) {
                let version = compiler
                    .version(deadline)
                    .map_err(|error| BuildError::Compiler { name: compiler.name(), error })?;
                unknown.insert(version);
            }
            if versions[&compiler].is_some() {
                return Ok(Self { order, file, dialect, compiler, folders, closure, entries });
            }
        }
        let cause = format!(
            "it needs {}, which is not installed\n  get it with {}",
            Vec::from_iter(able.iter().map(|it| it.name())).join(" or "),
            able[0].how_to_get()
        );
        Err(BuildError::file(Path::new(&order.shader.label), cause))
    }

    fn compile(
        &self,
        entry: Option<&(Stage, String)>,
        defines: Defines,
        scratch: &Path,
        deadline: Deadline<'_>,
    ) -> Result<Part, BuildError> {
        let Self { order, file, folders, .. } = self;
        let (root, flags, code) = (&*order.root, &*order.compile.flags, &*self.closure.code);
        let job = Job { root, file, entry, defines, folders, flags, code };
        let outcome = match self.dialect {
            Dialect::Wesl => super::wesl::link(root, file, &job.defines),
            dialect => {
                std::fs::create_dir(scratch).map_err(BuildError::Scratch)?;
                let compiled = self.compiler.compile((dialect, &job), scratch, deadline);
                compiled
                    .map_err(|error| BuildError::Compiler { name: self.compiler.name(), error })?
            }
        };
        let file = crate::files::portable(file);
        let label = order.shader.label.strip_suffix(&order.shader.file).unwrap_or("").to_owned();
        let label = label + &file;
        let module = match outcome {
            Ok(bytes) => {
                let is_linked = self.dialect == Dialect::Wesl;
                let label = if is_linked { format!("{label} (linked)") } else { label };
                Ok(ShaderFile { file, label, language: order.shader.language, bytes })
            }
            Err(Rejection { cause, detail }) => {
                let error = ShaderError::new(without_paths(&cause));
                Err(ShaderError { label, detail: Some(detail), ..error })
            }
        };
        Ok(Part { entry: entry.cloned(), module })
    }
}

fn outline(units: &[Unit<'_>]) -> Made {
    let (mut macros, mut words) = (BTreeSet::new(), BTreeSet::new());
    for Unit { dialect, closure, .. } in units {
        words.extend(text::words(&closure.code).map(str::to_owned));
        macros.extend(match dialect {
            Dialect::Wesl => text::features(&closure.code),
            _ => text::macros(&closure.code),
        });
    }
    Made { macros, words: Some(words), parts: BTreeMap::new() }
}

/// Fills in what is made of each order, and which compilers made it. `defines` outrank the
/// variants' own. Returns, for each build, the files that its sources are and include.
pub(crate) fn make(
    builds: &mut [&mut Build],
    orders: &[Order],
    known: &Mutex<Versions>,
    defines: &Defines,
    deadline: Deadline<'_>,
) -> Result<Vec<BTreeSet<PathBuf>>, BuildError> {
    let mut read = vec![BTreeSet::new(); builds.len()];
    if orders.is_empty() {
        return Ok(read);
    }
    let known = || known.lock().unwrap_or_else(PoisonError::into_inner);
    let (mut versions, mut sources) = (known().clone(), Vec::new());
    for order in orders {
        // A name that states its stage means that file alone.
        let files = kind::with_other_stages(order.shader.file.as_ref()).into_iter();
        let files = files.take(if kind::stage_of(order.name.as_ref()).is_some() { 1 } else { 3 });
        let files = files.filter(|file| order.root.join(file).is_file());
        let units = files.map(|file| Unit::new(order, file, &mut versions, deadline));
        let units = units.collect::<Result<Vec<_>, _>>()?;
        read[order.build].extend(units.iter().flat_map(|unit| unit.closure.files.clone()));
        sources.push((outline(&units), units));
    }
    known().extend(versions.clone());

    let mut jobs = Vec::new();
    for (index, (order, (made, units))) in orders.iter().zip(&sources).enumerate() {
        let keys: BTreeSet<_> = order.variants.iter().map(|variant| made.key(variant)).collect();
        let entries =
            || units.iter().flat_map(|unit| unit.entries.iter().map(move |it| (unit, it)));
        if entries().next().is_none() {
            let cause = "no entry point was found in it\n  one has `[numthreads]`, or returns \
                         `SV_Position` or `SV_Target`";
            return Err(BuildError::file(Path::new(&order.shader.label), cause));
        }
        jobs.extend(keys.iter().flat_map(|key| entries().map(move |it| (index, key.clone(), it))));
    }
    let scratch = Scratch::new().map_err(BuildError::Scratch)?;
    let threads = jobs.len().min(rayon::current_num_threads());
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).num_threads(threads).build();
    let pool = pool.map_err(|error| BuildError::Scratch(std::io::Error::other(error)))?;
    let parts = pool.install(|| {
        let parts = jobs.par_iter().enumerate().map(|(number, (_, key, (unit, entry)))| {
            let all = key.clone().into_iter().chain(defines.clone()).collect();
            let (folder, start) = (scratch.path().join(number.to_string()), Instant::now());
            unit.compile(entry.as_ref(), all, &folder, deadline).map(|it| (it, start.elapsed()))
        });
        parts.collect::<Result<Vec<_>, _>>()
    })?;

    for (order, (made, _)) in orders.iter().zip(&sources) {
        builds[order.build].made.entry(order.name.clone()).or_insert_with(|| made.clone());
    }
    for ((index, key, _), (part, time)) in jobs.into_iter().zip(parts) {
        let times = part.module.iter().map(|it| (sha256([&it.bytes]), time.as_nanos() as u64));
        builds[orders[index].build].compiler_ns.extend(times);
        let made = builds[orders[index].build].made.entry(orders[index].name.clone()).or_default();
        made.parts.entry(key).or_default().push(part);
    }
    for (index, build) in builds.iter_mut().enumerate() {
        let units = sources.iter().flat_map(|it| &it.1).filter(|unit| unit.order.build == index);
        name_compilers(&mut build.info, units.map(|unit| unit.compiler).collect(), &versions);
    }
    Ok(read)
}

/// What `build.toml` states is the step before these, such as a generator.
fn name_compilers(info: &mut record::Build, used: BTreeSet<Compiler>, versions: &Versions) {
    for compiler in used {
        let stated = info.compiler.get_or_insert_default();
        let version = without_paths(versions[&compiler].as_deref().unwrap_or_default());
        for (field, own) in [(&mut stated.name, compiler.name()), (&mut stated.version, &version)] {
            *field = Some(field.as_ref().map_or(own.to_owned(), |it| format!("{it} + {own}")));
        }
    }
}
