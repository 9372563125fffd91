//! Has SPIRV-Tools judge the SPIR-V files that a candidate changed, since a driver may run a module
//! that is invalid and that another driver refuses.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::process::Command;

use rayon::prelude::*;
use shader_bench_record::{Finding, Language};
use shader_bench_shader::{ShaderError, ShaderFile, sha256};

use crate::build::{Build, Validation};
use crate::shell::{self, CommandError, Deadline, Ending, Scratch};
use crate::source::kind::is_source;

/// The most that any Vulkan device allows, so that no module is blamed for needing a feature.
const RULES: [&str; 4] =
    ["--target-env", "vulkan1.3", "--scalar-block-layout", "--workgroup-scalar-block-layout"];

/// How `spirv-val` says that it does not know a capability. It has no exit code for that.
const UNKNOWN_CAPABILITY: &str = "Invalid capability operand";

const INSTALL: &str = "install SPIRV-Tools: `apt-get install spirv-tools`, `brew install spirv-tools`, \
                       or the Vulkan SDK";
const UPDATE: &str = "install a newer SPIRV-Tools, as the Vulkan SDK has";

/// What `spirv-val` makes of a module.
pub enum Validity {
    Valid,
    /// With all that it printed, which may quote the module.
    Invalid(String),
    /// `cause` continues a sentence that begins with "spirv-val".
    Unknown {
        cause: String,
        remedy: &'static str,
    },
}

pub fn validity(module: &[u8], deadline: Deadline<'_>) -> Validity {
    let unknown = |cause: String, remedy| Validity::Unknown { cause, remedy };
    let written = Scratch::new().and_then(|scratch| {
        std::fs::write(scratch.path().join("module.spv"), module).map(|()| scratch)
    });
    let scratch = match written {
        Ok(scratch) => scratch,
        Err(error) => {
            let cause = format!("could not be given the module: {}", error.kind());
            return unknown(cause, "make room in the temporary folder");
        }
    };
    let run = |argument: &str| {
        let mut command = Command::new("spirv-val");
        shell::run(command.current_dir(scratch.path()).args(RULES).arg(argument), deadline)
    };
    let Err(CommandError { ending, output }) = run("module.spv") else { return Validity::Valid };
    match ending {
        Ending::NotStarted(error) if error.kind() == ErrorKind::NotFound => {
            unknown("is not installed".to_owned(), INSTALL)
        }
        // A release that lacks one of the options fails in the same way as for an invalid module.
        Ending::Failed(status) if status.code() == Some(1) => {
            match output.contains(UNKNOWN_CAPABILITY) || run("--version").is_err() {
                true => unknown("is too old for it".to_owned(), UPDATE),
                false => Validity::Invalid(output),
            }
        }
        ending => unknown(ending.to_string(), UPDATE),
    }
}

/// The modules of a shader that a build holds as SPIR-V, and not as a source.
fn binaries<'a>(build: &'a Build, name: &str) -> Vec<&'a ShaderFile> {
    let is_binary = |module: &&ShaderFile| {
        module.language == Language::Spirv && !is_source(module.file.as_ref())
    };
    build.modules(name).into_iter().filter(is_binary).collect()
}

fn validation(candidate: &Build, baseline: &Build, deadline: Deadline<'_>) -> Validation {
    let mut seen = BTreeSet::new();
    let mut changed = Vec::new();
    for name in candidate.shaders.keys() {
        let old = baseline.modules(name);
        let is_new = |module: &&ShaderFile| old.iter().all(|other| other.bytes != module.bytes);
        let own = binaries(candidate, name).into_iter().filter(is_new);
        changed
            .extend(own.filter(|module| seen.insert((name, &module.bytes))).map(|own| (name, own)));
    }
    let judged = changed.into_par_iter().map(|(name, module)| {
        let is_invalid =
            |other: &ShaderFile| matches!(validity(&other.bytes, deadline), Validity::Invalid(_));
        match validity(&module.bytes, deadline) {
            // A fault that the baseline has too is none of this change's.
            Validity::Invalid(_) if binaries(baseline, name).into_iter().any(is_invalid) => {
                (module, Validity::Valid)
            }
            validity => (module, validity),
        }
    });
    let mut validation = Validation::default();
    for (module, validity) in judged.collect::<Vec<_>>() {
        match validity {
            Validity::Valid => {}
            Validity::Invalid(said) => {
                let first = said.lines().next().unwrap_or_default().trim_start_matches("error: ");
                let error = ShaderError::new(format!("spirv-val rejects it: {first}"));
                let error =
                    ShaderError { label: module.label.clone(), detail: Some(said), ..error };
                validation.rejected.insert(sha256([&module.bytes]), error);
            }
            Validity::Unknown { cause, remedy } => {
                let message = format!("{} was not validated, since spirv-val {cause}", module.file);
                validation
                    .unjudged
                    .insert(module.file.clone(), Finding::unchecked(message, remedy));
            }
        }
    }
    validation
}

/// Validates what each candidate changed. [`Build::module`] then refuses a module that is invalid.
pub fn validate(builds: &mut [Build], deadline: Deadline<'_>) {
    let [baseline, candidates @ ..] = builds else { return };
    for candidate in candidates {
        candidate.validation = validation(candidate, baseline, deadline);
    }
}
