//! A build's `build.toml`.

use serde::Deserialize;
use shader_bench_record::{self as record, Compiler, RuntimeChecks};

use crate::document::{Document, InputError};
use crate::source::compilers;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    name: Option<String>,
    version: Option<String>,
    commit: Option<String>,
    #[serde(default)]
    checks: Checks,
    #[serde(default)]
    compile: Compile,
}

/// How the build's sources are compiled.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Compile {
    pub with: Option<compilers::Compiler>,
    #[serde(default)]
    pub flags: Vec<String>,
    #[serde(default)]
    pub hlsl_y: Y,
}

/// Where y points in the position that a vertex shader gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Y {
    /// As in Direct3D and WebGPU.
    #[default]
    Up,
    /// As in Vulkan.
    Down,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Checks {
    bounds: Option<bool>,
    loop_bounds: Option<bool>,
    integer_division: Option<bool>,
    zero_workgroup_memory: Option<bool>,
}

pub(crate) fn apply(document: &Document, info: &mut record::Build) -> Result<Compile, InputError> {
    let Settings { name, version, commit, checks, compile } = document.parse()?;
    let [name, version, commit] =
        [name, version, commit].map(|text| text.as_deref().map(without_paths));
    info.compiler = Some(Compiler { name, version, commit })
        .filter(|compiler| *compiler != Compiler::default());
    info.checks = RuntimeChecks {
        bounds: checks.bounds.unwrap_or(true),
        loop_bounds: checks.loop_bounds.unwrap_or(true),
        integer_division: checks.integer_division.unwrap_or(true),
        zero_workgroup_memory: checks.zero_workgroup_memory.unwrap_or(true),
    };
    Ok(compile)
}

/// Cuts the folders out of a text, since a script may well write a compiler's path as its name.
/// A folder's name may hold spaces, so all goes from the first path to the last separator.
pub fn without_paths(text: &str) -> String {
    const SEPARATORS: [char; 2] = ['/', '\\'];
    let home = std::env::home_dir().filter(|home| home.parent().is_some());
    let text = home.map_or(text.to_owned(), |home| text.replace(&*home.to_string_lossy(), "/~"));
    let is_path = |word: &str| {
        let is_deep = word.matches(SEPARATORS).count() > 1 && word.contains(char::is_alphabetic);
        let is_rooted = ["/", "~/", "./", "../"].iter().any(|root| word.starts_with(root));
        !word.starts_with("http") && (is_deep || is_rooted && word.len() > 1 || word.contains('\\'))
    };
    let mut start = 0;
    for word in text.split_inclusive(|c: char| c.is_whitespace() || "=([<'\",".contains(c)) {
        if let Some(end) = text.rfind(SEPARATORS).filter(|_| is_path(word.trim_end())) {
            return format!("{}…/{}", &text[..start], &text[end + 1..]);
        }
        start += word.len();
    }
    text
}

#[cfg(test)]
mod tests {
    use super::without_paths;

    #[test]
    fn a_path_keeps_only_its_last_part() {
        for (stated, recorded) in [
            ("/opt/Jo Doe/bin/cc", "…/cc"),
            ("cc 17 (~/src/llvm)", "cc 17 (…/llvm)"),
            ("cc --prefix=/opt/secret/x -O", "cc --prefix=…/x -O"),
            (r"C:\Users\jo\dxc.exe", "…/dxc.exe"),
            ("secret/release/cc", "…/cc"),
        ] {
            assert_eq!(without_paths(stated), recorded);
        }
        for plain in ["naga/spirv-opt", "a / b", "2025/01/02", "https://example.org/cc"] {
            assert_eq!(without_paths(plain), plain);
        }
    }
}
