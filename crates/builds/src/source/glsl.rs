//! What a GLSL file needs around it to compile for Vulkan.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use shader_bench_shader::{MAX_SHADER_BYTES, Stage};

use super::compilers::Compiler;
use super::text::{self, BYTE_ORDER_MARK, has_word, pattern};
use super::{kind, paths};
use crate::files::read_limited;

/// glslc has this on by itself, and sources that were written for it do not ask.
const INCLUDES: &str = "#extension GL_GOOGLE_include_directive : enable\n";

/// Shadertoy's dialect does not reserve these words.
const FREE_WORDS: [&str; 4] = ["buffer", "shared", "sampler", "precise"];

const SHADERTOY_INPUTS: &str = "\
#define HW_PERFORMANCE 1
layout(binding = 0) uniform Shadertoy {
    vec3 iResolution;
    float iTime;
    vec4 iMouse;
    vec4 iDate;
    float iTimeDelta;
    float iFrameRate;
    int iFrame;
    float iSampleRate;
    float iChannelTime[4];
} shadertoy;
layout(location = 0) out vec4 shadertoy_colour;
";

const SHADERTOY_NAMES: [&str; 9] = [
    "iResolution",
    "iTime",
    "iMouse",
    "iDate",
    "iTimeDelta",
    "iFrameRate",
    "iFrame",
    "iSampleRate",
    "iChannelTime",
];

/// On the site, rows count from the bottom, for `gl_FragCoord` and derivatives too.
const SHADERTOY_ROWS: &str = "\
vec4 shadertoy_position() {
    return vec4(gl_FragCoord.x, shadertoy.iResolution.y - gl_FragCoord.y, gl_FragCoord.zw);
}
#define gl_FragCoord shadertoy_position()
#define dFdy(value) (-dFdy(value))
";

/// The site shows no alpha.
const SHADERTOY_MAIN: &str = "\
void main() {
    vec4 shadertoy_value = vec4(0.0);
    mainImage(shadertoy_value, gl_FragCoord.xy);
    shadertoy_colour = vec4(shadertoy_value.rgb, 1.0);
}
";

/// The name of the file that includes a source which cannot be compiled by itself.
const WRAPPER: &str = "shader-bench.glsl";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Form {
    #[default]
    Whole,
    /// It says for each of the four channels whether the code uses it.
    Shadertoy([bool; 4]),
}

impl Form {
    /// `code` is preprocessed.
    pub fn of(code: &str) -> Self {
        if !has_word(code, "mainImage") || has_word(code, "main") {
            return Self::Whole;
        }
        Self::Shadertoy(std::array::from_fn(|index| has_word(code, &format!("iChannel{index}"))))
    }
}

/// `code` is preprocessed.
pub(super) fn stage(file: &Path, code: &str) -> Stage {
    let pragma = pattern(r"^\s*#\s*pragma\s+shader_stage\s*\(\s*(\w+)");
    let stated = code.lines().find_map(|line| pragma.captures(line));
    kind::stage_of(file).unwrap_or(match stated.as_ref().map(|found| &found[1]) {
        Some("compute") => Stage::Compute,
        Some("vertex") => Stage::Vertex,
        None if code.contains("local_size_") => Stage::Compute,
        None if has_word(code, "gl_Position") => Stage::Vertex,
        _ => Stage::Fragment,
    })
}

/// The place of the `#version` directive. Only comments and white space may stand before it.
pub(super) fn version(text: &str) -> Option<Range<usize>> {
    let start = pattern(concat!(
        r"\A(?:\s|//[^\n]*\n|/\*(?:[^*]|\*+[^*/])*\*+/)*",
        r"(#[ \t]*version[ \t]+\d+(?:[ \t]+[a-z]+)?)"
    ));
    Some(start.captures(text)?.get(1)?.range())
}

/// The source's `#version` directive, or else the one that it is given.
pub(super) fn version_line(text: &str) -> &str {
    version(text).map_or("#version 450", |place| &text[place])
}

/// The file to name to the compiler. That is the source itself, unless it lacks a `#version`, the
/// extension for includes, a `main` or the newline after an `#include`, or begins with a byte order mark.
///
/// Then it is a wrapper that includes a copy, since GLSL allows nothing before `#version`. The copy
/// lacks only the mark and that directive, so its lines and comments are the source's.
pub(super) fn input(
    (root, file): (&Path, &Path),
    compiler: Compiler,
    form: Form,
    scratch: &Path,
) -> io::Result<PathBuf> {
    let bytes = read_limited(&root.join(file), MAX_SHADER_BYTES)?;
    let mut text = text::decode(&bytes);
    let lacks_extension = compiler == Compiler::GlslangValidator
        && text.contains("include")
        && !text.lines().any(|line| line.starts_with("#extension GL_GOOGLE_include_directive"));
    let ends_in_include = pattern(r"#[ \t]*include[^\n]*\z").is_match(&text);
    let is_complete =
        form == Form::Whole && version(&text).is_some() && !lacks_extension && !ends_in_include;
    if is_complete && !bytes.starts_with(BYTE_ORDER_MARK) {
        return Ok(Path::new(".").join(file));
    }

    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let name = name.replace(['"', '\\', '\n'], "_");
    let include = format!("#include \"{name}\"\n");
    let wrapper = match form {
        Form::Whole => format!("{}\n{INCLUDES}{include}", version_line(&text)),
        Form::Shadertoy(channels) => shadertoy_head(channels) + &include + SHADERTOY_MAIN,
    };
    text.replace_range(version(&text).unwrap_or_default(), "");
    let copy = paths::mirrored(scratch, &root.join(file)).with_file_name(name);
    paths::write(&copy, text + "\n")?;
    paths::write(&copy.with_file_name(WRAPPER), wrapper)?;
    Ok(copy.with_file_name(WRAPPER))
}

fn shadertoy_head(channels: [bool; 4]) -> String {
    let mut head = format!("#version 450\n{INCLUDES}{SHADERTOY_INPUTS}{SHADERTOY_ROWS}");
    head.extend(SHADERTOY_NAMES.map(|name| format!("#define {name} shadertoy.{name}\n")));
    head.extend(FREE_WORDS.map(|word| format!("#define {word} {word}_\n")));
    let mut sizes = ["vec3(0)"; 4].map(str::to_owned);
    for index in (0..4).filter(|&index| channels[index]) {
        head += &format!("layout(binding = {}) uniform sampler2D iChannel{index};\n", index + 1);
        sizes[index] = format!("vec3(textureSize(iChannel{index}, 0), 1)");
    }
    head + &format!("#define iChannelResolution (vec3[4]({}))\n", sizes.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_in_a_comment_is_not_the_sources() {
        let text = "/* was\n#version 100 **/ // #version 110\n  #version 310 es // now\n";
        assert_eq!(version_line(text), "#version 310 es");
        assert_eq!(version("// #version 330\nvoid main() {}"), None);
    }
}
