//! Tells shader code from the other files of a project, whether or not it can be run here.

use std::path::Path;

use crate::source::kind::language_of;

/// Stages and languages that cannot be run.
const FOREIGN: &[&str] = &[
    "geom", "tesc", "tese", "rgen", "rint", "rahit", "rchit", "rmiss", "rcall", "metal", "msl",
    "spvasm", "spirv", "fx", "compute", "shader", "gdshader", "usf", "vsh", "fsh", "psh", "gsh",
    "csh", "vshader", "fshader", "vertex", "fragment", "dxil", "dxbc", "cso", "metallib",
    "raytrace",
];

/// Files that shaders include.
const HEADERS: &[&str] =
    &["hlsli", "glsli", "glslh", "wgsli", "slangh", "fxh", "cginc", "ush", "gdshaderinc"];

/// Extensions that shaders share with other things, such as C, C#, F# and models.
const SHARED: &[&str] =
    &["h", "inc", "inl", "cs", "vs", "fs", "gs", "ps", "hs", "ds", "mesh", "task"];

/// One of these on a line of its own language settles a shared extension.
const DIRECTIVES: &[&str] =
    &["#version", "#extension", "layout", "uniform ", "cbuffer ", "[numthreads"];
const WORDS: &[&str] = &["gl_Position", "gl_Frag", "gl_Global", "gl_Local", ": SV_", "@compute"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Likeness {
    /// It could be run.
    Runnable,
    Foreign,
    Header,
    /// Only its text, or a shader that includes it, can tell.
    Shared,
}

/// Going by the file's name alone.
pub(crate) fn likeness(path: &Path) -> Option<Likeness> {
    // macOS keeps a file's attributes in `._NAME`, and Emacs its lock in `.#NAME`.
    path.file_name()?.to_str().filter(|name| !name.starts_with("._") && !name.starts_with(".#"))?;
    let extension = path.extension()?.to_str()?.to_ascii_lowercase();
    let lists =
        [(FOREIGN, Likeness::Foreign), (HEADERS, Likeness::Header), (SHARED, Likeness::Shared)];
    let listed = lists.into_iter().find(|(list, _)| list.contains(&&*extension));
    language_of(path).map(|_| Likeness::Runnable).or(listed.map(|(_, likeness)| likeness))
}

/// Whether a text has the marks of GLSL, HLSL or WGSL. A shader in a host program's string has none,
/// as long as each of its lines is quoted.
pub(crate) fn reads_like_a_shader(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim_start).filter(|line| !line.contains('"'));
    lines.any(|line| {
        let is_directive = |mark: &&str| match line.strip_prefix(*mark) {
            Some(rest) if *mark == "layout" => rest.trim_start().starts_with('('),
            other => other.is_some(),
        };
        DIRECTIVES.iter().any(is_directive) || WORDS.iter().any(|word| line.contains(word))
    })
}

/// The last part of each path that a text's `#include` lines name. It is only for files that no
/// compiler reads, and takes no heed of conditions.
pub(crate) fn included_names(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| {
        let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
        rest.split(['"', '<', '>']).nth(1)?.rsplit(['/', '\\']).next()
    })
}
