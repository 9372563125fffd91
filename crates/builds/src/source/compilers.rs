//! The user's own compilers: finding them, and their command lines.

use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;

use serde::Deserialize;
use shader_bench_shader::{MAX_SHADER_BYTES, Stage};

use super::job::{Job, Rejection};
use super::{glsl, hlsl, kind, text};
use crate::files::read_limited;
use crate::shell::{self, CommandError, Deadline, Ending};
use crate::variant::arguments;

/// The oldest with subgroups.
const TARGET: &str = "vulkan1.1";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Glsl,
    Hlsl,
    Slang,
    Wesl,
}

/// Only these are run, and from `PATH`, so that a revision's `build.toml` can start nothing else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Compiler {
    GlslangValidator,
    Glslc,
    Dxc,
    Slangc,
    #[serde(skip)]
    Wesl,
}

impl Dialect {
    pub fn of(file: &Path, code: &str) -> Self {
        match file.extension().and_then(|it| it.to_str()) {
            Some("wesl") => Self::Wesl,
            Some("slang") => Self::Slang,
            Some("hlsl") => Self::Hlsl,
            _ if hlsl::is_hlsl(code) => Self::Hlsl,
            _ => Self::Glsl,
        }
    }

    /// The first of these that is installed is used.
    pub fn compilers(self, chosen: Option<Compiler>) -> Vec<Compiler> {
        use Compiler::{Dxc, GlslangValidator, Glslc, Slangc, Wesl};
        match (self, chosen) {
            (Self::Glsl, Some(it @ (GlslangValidator | Glslc))) | (Self::Hlsl, Some(it)) => {
                vec![it]
            }
            (Self::Glsl, _) => vec![GlslangValidator, Glslc],
            (Self::Hlsl, None) => vec![Dxc],
            (Self::Slang, _) => vec![Slangc],
            (Self::Wesl, _) => vec![Wesl],
        }
    }
}

impl Compiler {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::GlslangValidator => "glslangValidator",
            Self::Glslc => "glslc",
            Self::Dxc => "dxc",
            Self::Slangc => "slangc",
            Self::Wesl => "wesl",
        }
    }

    pub(super) fn how_to_get(self) -> &'static str {
        match self {
            Self::GlslangValidator => {
                "`apt-get install glslang-tools`, `brew install glslang`, or the Vulkan SDK"
            }
            Self::Glslc => "`apt-get install glslc`, `brew install shaderc`, or the Vulkan SDK",
            Self::Dxc => "the Vulkan SDK, or github.com/microsoft/DirectXShaderCompiler/releases",
            Self::Slangc => "the Vulkan SDK, or github.com/shader-slang/slang/releases",
            Self::Wesl => "it is built in",
        }
    }

    /// None if it is not installed.
    pub(super) fn version(self, deadline: Deadline<'_>) -> Result<Option<String>, CommandError> {
        if self == Self::Wesl {
            return Ok(Some("0.4.0".to_owned()));
        }
        let option = if self == Self::Slangc { "-v" } else { "--version" };
        match shell::output(Command::new(self.name()).arg(option), deadline) {
            Ok(text) => {
                let line = text.lines().next().unwrap_or_default();
                let version = line.split_once(": ").map_or(line, |it| it.1);
                Ok(Some(version.trim().chars().take(60).collect()))
            }
            Err(CommandError { ending: Ending::NotStarted(cause), .. })
                if cause.kind() == ErrorKind::NotFound =>
            {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    fn options(self, dialect: Dialect, job: &Job<'_>) -> Vec<String> {
        let (stage, entry) = job.entry.map_or((Stage::Compute, ""), |it| (it.0, &it.1));
        let extension = kind::extension_of(stage);
        let mut line = match self {
            Self::GlslangValidator => {
                format!("-V --quiet --target-env {TARGET} -S {extension} --amb --aml")
            }
            Self::Glslc => format!(
                "--target-env={TARGET} -fshader-stage={extension} -fauto-bind-uniforms \
                 -fauto-map-locations"
            ),
            Self::Dxc => format!("-spirv -fspv-target-env={TARGET}"),
            Self::Slangc | Self::Wesl => "-target spirv -O0 -fvk-use-entrypoint-name".to_owned(),
        };
        let profile = match stage {
            Stage::Compute => "cs",
            Stage::Vertex => "vs",
            Stage::Fragment => "ps",
        };
        let has_halves = job.code.contains("16_t");
        line += &match (self, dialect) {
            (Self::GlslangValidator, Dialect::Glsl) => " -R".to_owned(),
            (Self::GlslangValidator, _) => format!(" -D -e {entry} --hlsl-iomap"),
            (Self::Glslc, Dialect::Hlsl) => format!(" -x hlsl -fentry-point={entry} -fhlsl-iomap"),
            (Self::Dxc, _) if has_halves => {
                format!(" -T {profile}_6_6 -E {entry} -enable-16bit-types")
            }
            (Self::Dxc, _) => format!(" -T {profile}_6_6 -E {entry}"),
            _ => String::new(),
        };
        let shifts = if dialect == Dialect::Glsl { Vec::new() } else { hlsl::shifts(job.code) };
        for (register, first) in shifts {
            let class = match register {
                'b' => "cbuffer",
                't' => "texture",
                'u' => "uav",
                _ => "sampler",
            };
            line += &match self {
                Self::GlslangValidator => format!(" --shift-{class}-binding {first}"),
                Self::Glslc => format!(" -f{class}-binding-base {first}"),
                _ => format!(" -fvk-{register}-shift {first} all"),
            };
        }
        line.split_whitespace().map(str::to_owned).collect()
    }

    /// The outer error is no fault of the source. `scratch` is an empty folder.
    pub(super) fn compile(
        self,
        (dialect, job): (Dialect, &Job<'_>),
        scratch: &Path,
        deadline: Deadline<'_>,
    ) -> Result<Result<Vec<u8>, Rejection>, CommandError> {
        let broken =
            |error: std::io::Error| CommandError { ending: error.into(), output: "".into() };
        let (mut input, module) = (Path::new(".").join(job.file), scratch.join("module.spv"));
        if dialect == Dialect::Glsl {
            let text = text::read(&job.root.join(job.file)).map_err(broken)?;
            input = scratch.join("source");
            std::fs::write(&input, glsl::complete(job.file, &text, job.code)).map_err(broken)?;
        }
        let mut command = Command::new(self.name());
        command.current_dir(job.root).args(self.options(dialect, job));
        command.args(job.folders.iter().map(|folder| format!("-I{}", folder.display())));
        command.args(arguments(&job.defines)).args(job.flags);
        if self == Self::Slangc && dialect == Dialect::Hlsl {
            command.args(["-lang", "hlsl"]);
        }
        command.arg(&input);
        if let (Self::Slangc, Some((stage, name))) = (self, job.entry) {
            command.args(["-entry", name, "-stage", &stage.to_string()]);
        }
        command.arg(if self == Self::Dxc { "-Fo" } else { "-o" }).arg(&module);

        let said = match shell::output(&mut command, deadline) {
            Ok(said) => match read_limited(&module, MAX_SHADER_BYTES) {
                Ok(bytes) => return Ok(Ok(bytes)),
                Err(_) => said,
            },
            Err(CommandError { ending: Ending::Failed(_), output }) => output,
            Err(error) => return Err(error),
        };
        let detail = said.replace(&*input.to_string_lossy(), &job.file.to_string_lossy());
        let detail = detail.replace(&*job.root.join("").to_string_lossy(), "");
        let detail = detail.replace(&format!("{}/", crate::files::portable(job.root)), "");
        let first = detail.lines().find(|line| line.to_lowercase().contains("error"));
        let cause =
            format!("{} rejects it: {}", self.name(), first.unwrap_or("it wrote no module"));
        Ok(Err(Rejection { cause, detail }))
    }
}
