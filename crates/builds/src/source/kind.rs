//! What a file's name says about the shader in it.

use std::path::{Path, PathBuf};

use shader_bench_record::Language;
use shader_bench_shader::{ShaderFile, Stage};

/// What may follow a shader's name in its file's. Each list goes before the next, since a module
/// may lie beside its source, and a `.glsl` file beside the stages that include it.
pub(crate) const SUFFIXES: [&[&str]; 3] = [
    &[".wgsl", ".spv"],
    &[
        "",
        ".comp",
        ".frag",
        ".vert",
        ".comp.glsl",
        ".frag.glsl",
        ".vert.glsl",
        ".comp.hlsl",
        ".frag.hlsl",
        ".vert.hlsl",
    ],
    &[".glsl", ".hlsl", ".slang", ".wesl"],
];

const EXTENSIONS: [&str; 7] = ["comp", "frag", "vert", "glsl", "hlsl", "slang", "wesl"];

const STAGES: [(&str, Stage); 3] =
    [("comp", Stage::Compute), ("frag", Stage::Fragment), ("vert", Stage::Vertex)];

/// Whether the file must be compiled before it can run.
pub fn is_source(path: &Path) -> bool {
    path.extension()
        .is_some_and(|own| EXTENSIONS.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

/// What the file is, or becomes once it is compiled.
pub(crate) fn language_of(path: &Path) -> Option<Language> {
    let is_wesl = path.extension()?.eq_ignore_ascii_case("wesl");
    let compiled = if is_wesl { Language::Wgsl } else { Language::Spirv };
    ShaderFile::language_of(path).or(is_source(path).then_some(compiled))
}

pub(crate) fn extension_of(stage: Stage) -> &'static str {
    STAGES.iter().find(|(_, known)| *known == stage).map_or("", |(extension, _)| extension)
}

/// The stage that the name states, as `k.frag` and `k.frag.glsl` do, with the name around it.
fn split(path: &Path) -> Option<(Stage, &str, &str)> {
    let name = path.file_name()?.to_str()?;
    let (before, last) = name.rsplit_once('.')?;
    let is_dialect = ["glsl", "hlsl"].iter().any(|dialect| last.eq_ignore_ascii_case(dialect));
    let bare = if is_dialect { before } else { name };
    let (stem, own) = bare.rsplit_once('.')?;
    let (_, stage) = STAGES.iter().find(|(extension, _)| own.eq_ignore_ascii_case(extension))?;
    Some((*stage, stem, &name[bare.len()..]))
}

pub(crate) fn stage_of(path: &Path) -> Option<Stage> {
    Some(split(path)?.0)
}

/// A source whose name states no stage, as a header's does not.
pub(crate) fn is_stageless_source(path: &Path) -> bool {
    is_source(path) && stage_of(path).is_none()
}

/// Whether a file may be meant for others to include, and so need not compile alone.
pub(crate) fn may_be_header(path: &Path, bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes).to_lowercase();
    let mut words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let has_entry_point = words.any(|word| word == "main" || word == "mainimage")
        || ["numthreads", "[shader", "sv_"].iter().any(|mark| text.contains(mark));
    is_stageless_source(path) && !has_entry_point
}

/// The file, and then the names that the shader's other stages would have.
pub(crate) fn with_other_stages(path: &Path) -> Vec<PathBuf> {
    let others = split(path).into_iter().flat_map(|(own, stem, rest)| {
        let stages = STAGES.iter().filter(move |(_, other)| *other != own);
        stages.map(move |(extension, _)| path.with_file_name(format!("{stem}.{extension}{rest}")))
    });
    [path.to_owned()].into_iter().chain(others).collect()
}
