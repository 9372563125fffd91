//! What a GLSL file needs around it to compile for Vulkan.

use std::path::Path;

use shader_bench_shader::Stage;

use super::kind;
use super::text::{pattern, without_comments, words};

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

/// Its rows count from the bottom, and it shows no alpha.
const SHADERTOY_MAIN: &str = "
void main() {
    vec4 shadertoy_value = vec4(0.0);
    mainImage(shadertoy_value, vec2(gl_FragCoord.x, iResolution.y - gl_FragCoord.y));
    shadertoy_colour = vec4(shadertoy_value.rgb, 1.0);
}
";

fn has(code: &str, word: &str) -> bool {
    words(code).any(|own| own == word)
}

pub(super) fn stage(file: &Path, code: &str) -> Stage {
    let stated = pattern(r"#\s*pragma\s+shader_stage\s*\(\s*(\w+)").captures(code);
    kind::stage_of(file).unwrap_or(match stated.as_ref().map(|it| &it[1]) {
        Some("compute") => Stage::Compute,
        Some("vertex") => Stage::Vertex,
        None if code.contains("local_size_") => Stage::Compute,
        None if has(code, "gl_Position") => Stage::Vertex,
        _ => Stage::Fragment,
    })
}

/// The text to compile in place of `text`, with the lines of `file`. `code` has its includes too.
pub(super) fn complete(file: &Path, text: &str, code: &str) -> String {
    let bare = without_comments(text);
    let is_version = |line: &str| line.trim_start().starts_with('#') && has(line, "version");
    let version = bare.lines().enumerate().find(|(_, line)| is_version(line));
    let mut lines: Vec<_> = bare.lines().collect();
    version.iter().for_each(|&(index, _)| lines[index] = "");
    let name = crate::files::portable(file).replace(['"', '\\', '\n'], "_");
    let body = format!("#line 1 \"{name}\"\n{}\n", lines.join("\n"));
    if !has(code, "mainImage") || has(code, "main") {
        return format!("{}\n{INCLUDES}{body}", version.map_or("#version 450", |it| it.1));
    }

    let mut head = format!("#version 450\n{INCLUDES}{SHADERTOY_INPUTS}");
    head.extend(SHADERTOY_NAMES.map(|name| format!("#define {name} shadertoy.{name}\n")));
    head.extend(FREE_WORDS.map(|word| format!("#define {word} {word}_\n")));
    let mut sizes = ["vec3(0)"; 4].map(str::to_owned);
    for (index, size) in sizes.iter_mut().enumerate() {
        let channel = format!("iChannel{index}");
        if has(code, &channel) {
            head += &format!("layout(binding = {}) uniform sampler2D {channel};\n", index + 1);
            *size = format!("vec3(textureSize({channel}, 0), 1)");
        }
    }
    head += &format!("#define iChannelResolution (vec3[4]({}))\n", sizes.join(", "));
    head + &body + SHADERTOY_MAIN
}
