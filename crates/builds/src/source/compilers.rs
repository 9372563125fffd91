//! The user's own compilers, and which of them are installed.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use serde::Deserialize;

use crate::error::BuildError;
use crate::shell::{self, CommandError, Deadline, Ending};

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
    /// Some projects give HLSL the extensions of GLSL, so `Glsl` is only a first guess.
    pub fn of_name(file: &Path) -> Self {
        match &*file.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
            "wesl" => Self::Wesl,
            "slang" => Self::Slang,
            "hlsl" => Self::Hlsl,
            _ => Self::Glsl,
        }
    }

    /// The first of these that is installed is used.
    pub fn compilers(self, chosen: Option<Compiler>) -> Vec<Compiler> {
        use Compiler::{Dxc, GlslangValidator, Glslc, Slangc, Wesl};
        match (self, chosen) {
            (Self::Glsl, Some(own @ (GlslangValidator | Glslc))) | (Self::Hlsl, Some(own)) => {
                vec![own]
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
    fn version(self, deadline: Deadline<'_>) -> Result<Option<String>, CommandError> {
        if self == Self::Wesl {
            return Ok(Some("0.4.0".to_owned()));
        }
        let option = if self == Self::Slangc { "-v" } else { "--version" };
        match shell::output(Command::new(self.name()).arg(option), deadline) {
            Ok(text) => {
                let line = text.lines().next().unwrap_or_default();
                let version = line.split_once(": ").map_or(line, |(_, rest)| rest);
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
}

/// Asks each compiler for its version once.
#[derive(Default)]
pub(crate) struct Installed(Mutex<BTreeMap<Compiler, Option<String>>>);

impl Installed {
    /// The first of these compilers that is installed, with its version.
    pub(super) fn first_of(
        &self,
        compilers: &[Compiler],
        deadline: Deadline<'_>,
    ) -> Result<Option<(Compiler, String)>, BuildError> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for &compiler in compilers {
            let failed = |error| BuildError::Compiler { name: compiler.name(), error };
            let version = match known.get(&compiler) {
                Some(version) => version.clone(),
                None => compiler.version(deadline).map_err(failed)?,
            };
            known.insert(compiler, version.clone());
            if let Some(version) = version {
                return Ok(Some((compiler, version)));
            }
        }
        Ok(None)
    }
}
