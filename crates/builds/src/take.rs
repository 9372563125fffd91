//! Takes from a build's folder what the workloads need: shaders, plans and settings.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use shader_bench_record::Language;
use shader_bench_shader::MAX_SHADER_BYTES;

use crate::build::Build;
use crate::document::Document;
use crate::error::BuildError;
use crate::files::{portable, read_limited};
use crate::folder::Folder;
use crate::settings;
use crate::source::kind::{self, SUFFIXES, is_source};

/// The names of the shaders that each workload runs. Other files are not read, and not hashed.
pub type Wanted = BTreeMap<String, BTreeSet<String>>;

const SETTINGS: &str = "build.toml";

pub(crate) fn shader_names(wanted: &Wanted) -> BTreeSet<&str> {
    wanted.values().flatten().map(String::as_str).collect()
}

/// Git and editors change the line ends of a text, so they are no part of it. The language of a
/// source is the one that it is compiled to.
pub fn read_shader(path: &Path) -> io::Result<(Language, Vec<u8>)> {
    let language = kind::language_of(path).ok_or_else(|| {
        io::Error::other(
            "not a .wgsl, .spv, .comp, .frag, .vert, .glsl, .hlsl, .slang or .wesl file\n  \
             compile it first, or pass --build-command",
        )
    })?;
    let bytes = read_limited(path, MAX_SHADER_BYTES)?;
    Ok(match str::from_utf8(&bytes) {
        Ok(text) if language == Language::Wgsl || is_source(path) => {
            (language, text.replace("\r\n", "\n").into())
        }
        _ => (language, bytes),
    })
}

pub(crate) fn add_file(
    build: &mut Build,
    name: &str,
    folder: &Folder,
    file: &Path,
) -> Result<(), BuildError> {
    let (language, bytes) =
        read_shader(&folder.root.join(file)).map_err(|error| folder.error(file, error))?;
    build.add(name, portable(file), language, bytes);
    Ok(())
}

/// The shader that one file stands for: that of its name, or else the workloads' only one.
pub(crate) fn name_of_single<'a>(file: &Path, wanted: &'a Wanted) -> Result<&'a str, String> {
    let names = Vec::from_iter(shader_names(wanted));
    let by_stem = names.iter().find(|name| file.file_stem().is_some_and(|stem| stem == **name));
    by_stem.or(names.first().filter(|_| names.len() == 1)).copied().ok_or_else(|| {
        format!(
            "one file stands for one shader, but the workloads use {}\n  \
             pass a folder with a file for each of: {}",
            names.len(),
            names.join(", ")
        )
    })
}

/// Whether a file's path spells out more of another of the `names` than of `name`:
/// `x/a.wgsl` is the shader `x/a` if there is one, and only otherwise the shader `a`.
fn belongs_to_another<'a>(
    file: &Path,
    name: &str,
    mut names: impl Iterator<Item = &'a str>,
    suffix: &str,
) -> bool {
    names.any(|other| other.len() > name.len() && file.ends_with(format!("{other}{suffix}")))
}

/// The files that could be the shader, by some suffixes. Those of one shader's stages count once.
fn candidates(
    folder: &Folder,
    (name, suffixes): (&str, &[&str]),
    wanted: &Wanted,
) -> Result<Vec<PathBuf>, BuildError> {
    let is_free = |file: &Path| {
        let names = || wanted.values().flatten().map(String::as_str);
        !suffixes.iter().any(|suffix| belongs_to_another(file, name, names(), suffix))
    };
    let files: Vec<PathBuf> =
        suffixes.iter().map(|suffix| format!("{name}{suffix}").into()).collect();
    let files: Vec<_> =
        files.into_iter().filter(|file| kind::language_of(file).is_some()).collect();
    let mut found = folder.find(&files, is_free)?;
    let stages = found.first().map(|first| kind::with_other_stages(first)).unwrap_or_default();
    found.retain(|file| !stages[1..].contains(file));
    Ok(found)
}

fn find_shader(
    folder: &Folder,
    name: &str,
    wanted: &Wanted,
) -> Result<Option<PathBuf>, BuildError> {
    for suffixes in SUFFIXES {
        if let Some(file) = folder.only(candidates(folder, (name, suffixes), wanted)?)? {
            return Ok(Some(file));
        }
    }
    Ok(None)
}

/// An edit of a source would go unseen while a module that was compiled from it earlier is run.
fn note_passed_sources(build: &Build, folder: &Folder, notes: &mut Vec<String>) {
    let mut passed = Vec::new();
    for (name, shader) in
        build.shaders.iter().filter(|(_, shader)| !is_source(shader.file.as_ref()))
    {
        let stem = Path::new(&shader.file).with_extension("").display().to_string();
        let suffixes = SUFFIXES[1..].iter().copied().flatten();
        let mut files =
            suffixes.flat_map(|suffix| [format!("{stem}{suffix}"), format!("{name}{suffix}")]);
        let is_there = |file: &String| is_source(file.as_ref()) && folder.root.join(file).is_file();
        passed.extend(files.find(is_there).map(|file| format!("{} and not {file}", shader.file)));
    }
    if !passed.is_empty() {
        let noun = build.noun();
        let passed = passed.join(", ");
        notes.push(format!("a compiled file goes before its source, so {noun} runs {passed}"));
    }
}

/// The shaders that a plan's passes name, at any depth.
fn shaders_of(table: &toml::Table) -> Vec<String> {
    let own =
        ["shader", "vertex", "fragment"].into_iter().filter_map(|key| table.get(key)?.as_str());
    let passes = table.get("passes").and_then(toml::Value::as_array).into_iter().flatten();
    own.map(str::to_owned)
        .chain(passes.filter_map(toml::Value::as_table).flat_map(shaders_of))
        .collect()
}

/// A plan that does not parse names none. It is reported, with its line, when it is resolved.
fn planned_shaders(plan: &Document) -> Vec<String> {
    plan.parse().iter().flat_map(shaders_of).collect()
}

pub(crate) fn all_planned_shaders(build: &Build) -> BTreeSet<String> {
    build.plans.values().flat_map(planned_shaders).collect()
}

/// A workload's plan lies at the top, or in a subfolder that holds the workload's shaders.
fn find_plan(
    build: &Build,
    folder: &Folder,
    (workload, wanted): (&str, &Wanted),
    notes: &mut Vec<String>,
) -> Result<Option<Document>, BuildError> {
    let name = PathBuf::from(format!("{workload}.plan.toml"));
    let read = |file: &Path| -> Result<_, BuildError> {
        folder.has(file)?;
        let label = format!("{}/{}", build.label, portable(file));
        let Document { label, text } = Document::read(&folder.root.join(file), label)?;
        Ok(Document { label, text: text.replace("\r\n", "\n") })
    };
    if folder.has(&name)? {
        return read(&name).map(Some);
    }
    let mut files: BTreeSet<_> = folder.plan_files().cloned().collect();
    // Shaders may lie behind a link to a folder, where the listing does not go.
    for shader in wanted[workload].iter().filter_map(|name| build.shaders.get(name)) {
        for place in Path::new(&shader.file).ancestors().skip(1) {
            files.extend(folder.has(&place.join(&name))?.then(|| place.join(&name)));
        }
    }
    let mut fitting = Vec::new();
    for file in files.into_iter().filter(|file| file.ends_with(&name)) {
        if belongs_to_another(&file, workload, wanted.keys().map(String::as_str), ".plan.toml") {
            continue;
        }
        let place = file.ancestors().nth(name.components().count()).unwrap_or(&file);
        let mut shaders = Vec::new();
        for shader in wanted[workload].iter().chain(&planned_shaders(&read(&file)?)) {
            shaders.extend(find_shader(folder, shader, wanted)?);
        }
        if !shaders.is_empty() && shaders.iter().all(|shader| shader.starts_with(place)) {
            fitting.push(file);
        } else {
            notes.push(format!(
                "{}/{} is not taken as the plan of `{workload}`, since it lies neither at the top \
                 of the build nor with that workload's shaders",
                build.label,
                file.display()
            ));
        }
    }
    folder.only(fitting)?.as_deref().map(read).transpose()
}

pub(crate) fn shaders_and_plans(
    build: &mut Build,
    folder: &Folder,
    wanted: &Wanted,
    notes: &mut Vec<String>,
) -> Result<(), BuildError> {
    let add = |build: &mut Build, name: &str| match find_shader(folder, name, wanted)? {
        Some(file) => add_file(build, name, folder, &file),
        None => Ok(()),
    };
    shader_names(wanted).into_iter().try_for_each(|name| add(build, name))?;
    for workload in wanted.keys() {
        // A plan that the build was given from outside goes before its own.
        let plan = match build.plans.remove(workload) {
            Some(given) => Some(given),
            None => find_plan(build, folder, (workload, wanted), notes)?,
        };
        let Some(plan) = plan else { continue };
        planned_shaders(&plan).iter().try_for_each(|name| add(build, name))?;
        build.plans.insert(workload.clone(), plan);
    }
    note_passed_sources(build, folder, notes);
    missing(build, wanted).iter().try_for_each(|name| folder.confirm_absence(name))
}

/// The shaders that the build needs for a workload, by its own plan or else by the workload.
pub(crate) fn needed(build: &Build, wanted: &Wanted, workload: &str) -> BTreeSet<String> {
    let own = build.plans.get(workload).map(planned_shaders).filter(|own| !own.is_empty());
    own.map_or_else(|| wanted[workload].clone(), BTreeSet::from_iter)
}

pub(crate) fn missing(build: &Build, wanted: &Wanted) -> BTreeSet<String> {
    let needed = wanted.keys().flat_map(|workload| needed(build, wanted, workload));
    needed.filter(|name| !build.shaders.contains_key(name)).collect()
}

/// Applies the `build.toml` at the top, or in a folder on the way to the shaders.
pub(crate) fn settings(build: &mut Build, folder: &Folder) -> Result<(), BuildError> {
    let shaders: Vec<_> =
        build.shaders.values().map(|shader| PathBuf::from(&shader.file)).collect();
    settings_of(build, folder, &shaders)
}

pub(crate) fn settings_of(
    build: &mut Build,
    folder: &Folder,
    shaders: &[PathBuf],
) -> Result<(), BuildError> {
    let places: BTreeSet<_> = shaders.iter().flat_map(|file| file.ancestors().skip(1)).collect();
    let mut found = Vec::new();
    for place in places {
        found.extend(folder.has(&place.join(SETTINGS))?.then(|| place.join(SETTINGS)));
    }
    let Some(file) = folder.only(found)? else { return Ok(()) };
    let place = file.parent().unwrap_or(&file);
    if let Some(outside) = shaders.iter().find(|shader| !shader.starts_with(place)) {
        let cause = format!(
            "its settings hold for a whole build, but {} lies outside its folder\n  \
             move it to the top of the build",
            outside.display()
        );
        return Err(folder.error(&file, cause));
    }
    let label = folder.shown.join(&file).display().to_string();
    let document = Document::read(&folder.root.join(&file), label)?;
    build.compile = settings::apply(&document, &mut build.info)?;
    Ok(())
}
