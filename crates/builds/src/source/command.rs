//! The compilers' command lines.

use std::path::{Path, PathBuf};
use std::process::Command;

use shader_bench_shader::Stage;

use super::compilers::{Compiler, Dialect};
use super::{hlsl, kind};
use crate::defines::{Defines, arguments};
use crate::files::folder_of;
use crate::settings::{Compile, Y};

/// A source is compiled for the first that takes it. That is the oldest with subgroups, but only the
/// second lets a broadcast name its lane by a variable.
pub(super) const TARGETS: [&str; 2] = ["vulkan1.1", "vulkan1.2"];

/// How the flags of glslangValidator's preprocessor begin. With `-E` it refuses many of the others.
const GLSLANG_PREPROCESSOR_FLAGS: [&str; 10] = [
    "-I",
    "-D",
    "-U",
    "-P",
    "--D",
    "--U",
    "--P",
    "--define-macro",
    "--undef-macro",
    "--glsl-version",
];

/// What all runs of a compiler on one file share.
pub(super) struct Invocation<'a> {
    pub compiler: Compiler,
    pub dialect: Dialect,
    /// The build's folder, in which the compiler runs.
    pub root: &'a Path,
    /// The source, from `root`.
    pub file: &'a Path,
    /// The file that is named to the compiler: the source, or one that includes it.
    pub input: PathBuf,
    pub stage: Stage,
    pub environment: &'static str,
    pub defines: &'a Defines,
    pub settings: &'a Compile,
}

impl Invocation<'_> {
    /// dxc writes the result to `output`, and the others print it.
    pub fn preprocess(&self, output: &Path) -> Command {
        let flags = self.flags();
        let stage = kind::extension_of(self.stage);
        let mut command = match (self.compiler, self.dialect) {
            (Compiler::GlslangValidator, dialect) => {
                // It defines `VULKAN` only with `-V`, which `-E` excludes.
                let language = if dialect == Dialect::Hlsl { "-D" } else { "" };
                let line = format!("-E -S {stage} {language} -DVULKAN=100");
                self.command(&line, &preprocessor_flags(&flags))
            }
            (Compiler::Dxc, _) => self.command(&format!("{} -P", self.target()), &flags),
            _ => self.command(&format!("{} -E", self.target()), &flags),
        };
        if self.compiler == Compiler::Dxc {
            command.arg("-Fi").arg(output);
        }
        command
    }

    /// slangc's preprocessor does not follow `import`. This prints the files that it does follow,
    /// and if all of them compile, it also writes them to `rule`, with those of `__include`.
    pub fn list_imports(&self, rule: &Path) -> Command {
        let mut command = self.command("-output-includes", &self.flags());
        command.arg("-depfile").arg(rule).arg("-o").arg(rule.with_extension("slang-module"));
        command
    }

    /// `code` is the preprocessed source. Without an `entry`, slangc finds the entry points.
    pub fn compile(&self, entry: Option<&str>, code: &str, module: &Path) -> Command {
        let mut options = vec![self.target()];
        // The lines are for saying which of them never ran.
        options.push(
            match self.compiler {
                Compiler::GlslangValidator => "--quiet -g --amb --aml",
                Compiler::Glslc => "-g -fauto-bind-uniforms -fauto-map-locations",
                Compiler::Dxc => "-fspv-debug=line",
                Compiler::Slangc | Compiler::Wesl => "-g1 -O0 -fvk-use-entrypoint-name",
            }
            .to_owned(),
        );
        match self.dialect {
            Dialect::Glsl if self.compiler == Compiler::Glslc => {}
            Dialect::Glsl => options.push("-R".to_owned()),
            _ => options.extend(self.hlsl_options(entry.unwrap_or_default(), code)),
        }
        let mut command = self.command(&options.join(" "), &self.flags());
        if let (Compiler::Slangc, Some(name)) = (self.compiler, entry) {
            command.args(["-entry", name, "-stage", &self.stage.to_string()]);
        }
        command.arg(if self.compiler == Compiler::Dxc { "-Fo" } else { "-o" }).arg(module);
        command
    }

    fn target(&self) -> String {
        let stage = kind::extension_of(self.stage);
        let environment = self.environment;
        let profile = match self.stage {
            Stage::Compute => "cs",
            Stage::Vertex => "vs",
            Stage::Fragment => "ps",
        };
        match (self.compiler, self.dialect) {
            (Compiler::GlslangValidator, _) => format!("-V --target-env {environment} -S {stage}"),
            (Compiler::Glslc, Dialect::Hlsl) => {
                format!("--target-env={environment} -fshader-stage={stage} -x hlsl")
            }
            (Compiler::Glslc, _) => format!("--target-env={environment} -fshader-stage={stage}"),
            (Compiler::Dxc, _) => format!("-spirv -fspv-target-env={environment} -T {profile}_6_6"),
            (Compiler::Slangc | Compiler::Wesl, _) => "-target spirv".to_owned(),
        }
    }

    /// Slang takes those on registers too.
    fn hlsl_options(&self, entry: &str, code: &str) -> Vec<String> {
        let mut options = vec![match self.compiler {
            Compiler::GlslangValidator => format!("-D -e {entry} --hlsl-iomap"),
            Compiler::Glslc => format!("-fentry-point={entry} -fhlsl-iomap"),
            Compiler::Dxc if hlsl::has_16_bit_types(code) => {
                format!("-E {entry} -enable-16bit-types")
            }
            Compiler::Dxc => format!("-E {entry}"),
            Compiler::Slangc | Compiler::Wesl => String::new(),
        }];
        for (register, first) in hlsl::shifts(code) {
            let class = match register {
                'b' => "cbuffer",
                't' => "texture",
                'u' => "uav",
                _ => "sampler",
            };
            options.push(match self.compiler {
                Compiler::GlslangValidator => format!("--shift-{class}-binding {first}"),
                Compiler::Glslc => format!("-f{class}-binding-base {first}"),
                _ => format!("-fvk-{register}-shift {first} all"),
            });
        }
        // SPIR-V is run as under Vulkan, whose y points down.
        let is_up = self.dialect == Dialect::Hlsl && self.settings.hlsl_y == Y::Up;
        if is_up && self.stage == Stage::Vertex {
            let option = match self.compiler {
                Compiler::GlslangValidator => "--invert-y",
                Compiler::Glslc => "-finvert-y",
                _ => "-fvk-invert-y",
            };
            options.push(option.to_owned());
        }
        options
    }

    /// The user's flags. glslangValidator takes `-I` only with its folder in the same word.
    fn flags(&self) -> Vec<String> {
        let mut flags = Vec::<String>::new();
        for flag in &self.settings.flags {
            match flags.last_mut().filter(|last| *last == "-I") {
                Some(last) => last.push_str(flag),
                None => flags.push(flag.clone()),
            }
        }
        flags
    }

    fn command(&self, options: &str, flags: &[String]) -> Command {
        let mut command = Command::new(self.compiler.name());
        command.current_dir(self.root).args(options.split_whitespace());
        let above = folder_of(self.file).ancestors().map(|folder| Path::new(".").join(folder));
        command.args(above.map(|folder| format!("-I{}", folder.display())));
        command.args(arguments(self.defines)).args(flags);
        if self.compiler == Compiler::Slangc && self.dialect == Dialect::Hlsl {
            command.args(["-lang", "hlsl"]);
        }
        command.arg(&self.input);
        command
    }
}

/// Those of glslangValidator's flags that its preprocessor heeds, with their arguments.
fn preprocessor_flags(flags: &[String]) -> Vec<String> {
    let mut is_heeded = false;
    let heeded = flags.iter().filter(|flag| {
        if flag.starts_with('-') {
            let mut starts = GLSLANG_PREPROCESSOR_FLAGS.iter();
            is_heeded = *flag == "--preamble-text" || starts.any(|start| flag.starts_with(start));
        }
        is_heeded
    });
    heeded.cloned().collect()
}
