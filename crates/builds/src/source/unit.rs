//! One source file with its compiler, which preprocesses and compiles it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use shader_bench_shader::{MAX_SHADER_BYTES, Stage};

use super::command::{Invocation, TARGETS};
use super::compilers::{Compiler, Dialect, Installed};
use super::glsl::{self, Form};
use super::reading::{self, Files, Reading, Rejection};
use super::text::{self, pattern};
use super::{hlsl, kind, paths, wesl};
use crate::defines::Defines;
use crate::error::BuildError;
use crate::files::{portable, read_limited};
use crate::os;
use crate::settings::Compile;
use crate::shell::{self, CommandError, Deadline, Ending, Scratch};

/// glslang follows a cycle of includes until memory runs out, which under this limit takes about a
/// second. It needs less than a third of this for a source of a megabyte.
const GLSLANG_PREPROCESSOR_BYTES: u64 = 192 << 20;

/// The limit in its place, on systems that cannot limit memory.
const GLSLANG_PREPROCESSOR_TIME: Duration = Duration::from_secs(20);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Unit {
    /// The build's folder: absolute, and without links.
    pub root: PathBuf,
    /// From `root`.
    pub(super) file: PathBuf,
    pub(super) settings: Compile,
    pub(super) dialect: Dialect,
    pub(super) compiler: Compiler,
    pub(super) version: String,
}

/// The inner error is the source's fault, and the outer one is not.
pub(super) type Outcome<T> = Result<Result<T, Rejection>, BuildError>;

impl Unit {
    /// The inner error lists the compilers that could compile the file, none of which is installed.
    pub(super) fn new(
        (root, file): (&Path, &Path),
        settings: &Compile,
        installed: &Installed,
        deadline: Deadline<'_>,
    ) -> Result<Result<Self, Vec<Compiler>>, BuildError> {
        let in_dialect = |dialect: Dialect| -> Result<_, BuildError> {
            let able = dialect.compilers(settings.with);
            let unit = installed.first_of(&able, deadline)?.map(|(compiler, version)| Self {
                root: root.to_owned(),
                file: file.to_owned(),
                settings: settings.clone(),
                dialect,
                compiler,
                version,
            });
            Ok(unit.ok_or(able))
        };
        let dialect = Dialect::of_name(file);
        let source = text::read(&root.join(file)).unwrap_or_default();
        if dialect != Dialect::Glsl || glsl::version(&source).is_some() {
            return in_dialect(dialect);
        }
        // Without a `#version`, only the code tells GLSL from HLSL.
        let code = match in_dialect(Dialect::Glsl)? {
            Ok(unit) => {
                unit.preprocess(&Defines::new(), Stage::Fragment, Form::Whole, deadline)?.code.ok()
            }
            Err(_) => None,
        };
        let is_hlsl = hlsl::is_hlsl(&code.unwrap_or(source));
        in_dialect(if is_hlsl { Dialect::Hlsl } else { Dialect::Glsl })
    }

    /// Has the compiler preprocess the source, as the stage that its name or code shows.
    pub(super) fn read(
        &self,
        defines: &Defines,
        deadline: Deadline<'_>,
    ) -> Result<Reading, BuildError> {
        let usual = if self.dialect == Dialect::Glsl { Stage::Fragment } else { Stage::Compute };
        let stage = kind::stage_of(&self.file).unwrap_or(usual);
        let mut reading = self.preprocess(defines, stage, Form::Whole, deadline)?;
        if let (Dialect::Glsl, Ok(code)) = (self.dialect, &reading.code) {
            let own_stage = glsl::stage(&self.file, code);
            let form = Form::of(code);
            if own_stage != stage || form != Form::Whole {
                reading = self.preprocess(defines, own_stage, form, deadline)?;
            }
        }
        let mut fault = reading::in_utf_16(&reading.files);
        if self.is_glslang() {
            fault = fault.or(reading::with_byte_order_mark(&reading.files, &self.file));
        }
        Ok(Reading { code: fault.map_or(reading.code, Err), ..reading })
    }

    pub(super) fn preprocess(
        &self,
        defines: &Defines,
        stage: Stage,
        form: Form,
        deadline: Deadline<'_>,
    ) -> Result<Reading, BuildError> {
        let start = Instant::now();
        let (code, names) = match self.dialect {
            Dialect::Wesl => wesl::link(&self.root, &self.file, defines),
            _ => self.run_preprocessor(defines, stage, form, deadline)?,
        };
        let time = start.elapsed();
        let included = names.iter().filter_map(|name| paths::within(&self.root, name));
        let mut files = Files::new();
        for file in included.chain([self.file.clone()]) {
            let bytes = read_limited(&self.root.join(&file), MAX_SHADER_BYTES);
            files.extend(bytes.ok().map(|bytes| (file, bytes.into())));
        }
        Ok(Reading { defines: defines.clone(), stage, form, code, files, time })
    }

    /// The preprocessed code, and the names by which the compiler knows the files that it read.
    /// The wrapper and the copy that it may have been given are gone on return.
    fn run_preprocessor(
        &self,
        defines: &Defines,
        stage: Stage,
        form: Form,
        deadline: Deadline<'_>,
    ) -> Result<(Result<String, Rejection>, Vec<String>), BuildError> {
        let scratch = Scratch::new().map_err(BuildError::Scratch)?;
        let invocation = self.invocation(defines, stage, form, scratch.path())?;
        let output = scratch.path().join("preprocessed");
        let mut command = invocation.preprocess(&output);
        let mut limit = deadline;
        if self.is_glslang() && !os::limit_memory(&mut command, GLSLANG_PREPROCESSOR_BYTES) {
            limit.timeout = limit.timeout.min(GLSLANG_PREPROCESSOR_TIME);
        }
        let (code, mut names) = match shell::stdout(&mut command, limit) {
            Ok(printed) => {
                let code = text::read(&output).unwrap_or_else(|_| text::decode(&printed));
                let names = BTreeSet::from_iter(paths::of_line_directives(&code));
                let lines = code.split_inclusive('\n');
                let lines = lines.filter(|line| !line.trim_start().starts_with("#line"));
                (Ok(lines.collect()), Vec::from_iter(names))
            }
            Err(error) if self.is_glslang() && ran_away(&error, deadline) => {
                let cause = format!(
                    "its includes form a cycle, which {} follows without end; \
                     give each header an `#ifndef` guard",
                    self.compiler.name()
                );
                (Err(Rejection::new(cause)), Vec::new())
            }
            Err(CommandError { ending: Ending::Failed(_), output }) => {
                (Err(self.rejection(&output, scratch.path())), paths::of_messages(&output))
            }
            Err(error) => return Err(self.broken(error)),
        };
        if self.compiler == Compiler::Slangc {
            let rule = scratch.path().join("rule");
            let said = self.messages(&mut invocation.list_imports(&rule), deadline)?;
            names.extend(paths::of_messages(&said.unwrap_or_else(|said| said)));
            names.extend(paths::of_make_rule(&text::read(&rule).unwrap_or_default()));
        }
        Ok((code, names))
    }

    /// One for each module that is to be made. None stands for all that the source has.
    pub(super) fn entry_points(&self, reading: &Reading) -> Vec<Option<(Stage, String)>> {
        match (self.dialect, &reading.code) {
            (Dialect::Glsl, _) => vec![Some((reading.stage, "main".to_owned()))],
            (Dialect::Wesl, _) | (_, Err(_)) => vec![None],
            (Dialect::Slang, Ok(code)) if hlsl::marks_entry_points(code) => vec![None],
            (_, Ok(code)) => {
                let found = hlsl::entry_points(&self.file, code);
                // Slang's `__include` brings in entry points that its preprocessor does not show.
                let mut texts = reading.files.values().map(|bytes| text::decode(bytes));
                let may_be_marked = self.dialect == Dialect::Slang && found.is_empty();
                if may_be_marked && texts.any(|text| hlsl::marks_entry_points(&text)) {
                    return vec![None];
                }
                found.into_iter().map(Some).collect()
            }
        }
    }

    pub(super) fn compile(
        &self,
        reading: &Reading,
        entry: Option<&(Stage, String)>,
        deadline: Deadline<'_>,
    ) -> Outcome<Vec<u8>> {
        let code = match &reading.code {
            Err(rejection) => return Ok(Err(rejection.clone())),
            Ok(linked) if self.dialect == Dialect::Wesl => return Ok(Ok(linked.clone().into())),
            Ok(code) => code,
        };
        let scratch = Scratch::new().map_err(BuildError::Scratch)?;
        let stage = entry.map_or(reading.stage, |(stage, _)| *stage);
        let mut invocation =
            self.invocation(&reading.defines, stage, reading.form, scratch.path())?;
        let module = scratch.path().join("module.spv");
        let mut said = Err(String::new());
        for environment in TARGETS {
            invocation.environment = environment;
            let mut command = invocation.compile(entry.map(|(_, name)| &**name), code, &module);
            said = self.messages(&mut command, deadline)?;
            if said.is_ok() || self.dialect != Dialect::Glsl {
                break;
            }
        }
        let bytes = said.and_then(|said| read_limited(&module, MAX_SHADER_BYTES).map_err(|_| said));
        Ok(bytes.map_err(|said| self.rejection(&said, scratch.path())))
    }

    fn invocation<'a>(
        &'a self,
        defines: &'a Defines,
        stage: Stage,
        form: Form,
        scratch: &Path,
    ) -> Result<Invocation<'a>, BuildError> {
        let Self { root, file, settings, dialect, compiler, .. } = self;
        let input = match dialect {
            Dialect::Glsl => glsl::input((root, file), *compiler, form, scratch)
                .map_err(|error| BuildError::file(file, error))?,
            _ => Path::new(".").join(file),
        };
        let dialect = *dialect;
        let compiler = *compiler;
        Ok(Invocation {
            compiler,
            dialect,
            root,
            file,
            input,
            stage,
            environment: TARGETS[0],
            defines,
            settings,
        })
    }

    /// What the compiler said: as `Ok` if it succeeded, and as `Err` if it failed.
    fn messages(
        &self,
        command: &mut Command,
        deadline: Deadline<'_>,
    ) -> Result<Result<String, String>, BuildError> {
        match shell::output(command, deadline) {
            Ok(said) => Ok(Ok(said)),
            Err(CommandError { ending: Ending::Failed(_), output }) => Ok(Err(output)),
            Err(error) => Err(self.broken(error)),
        }
    }

    fn is_glslang(&self) -> bool {
        matches!(self.compiler, Compiler::GlslangValidator | Compiler::Glslc)
    }

    fn broken(&self, error: CommandError) -> BuildError {
        BuildError::Compiler { name: self.compiler.name(), error }
    }

    /// The compiler's messages, with paths that start at the build's folder.
    fn rejection(&self, said: &str, scratch: &Path) -> Rejection {
        let mut detail = said.to_owned();
        for folder in [&paths::mirrored(scratch, &self.root), &self.root] {
            detail = detail.replace(&*folder.join("").to_string_lossy(), "");
            detail = detail.replace(&format!("{}/", portable(folder)), "");
        }
        let detail = pattern(r"(?m)(^|\s)(?:\./)+").replace_all(&detail, "$1").into_owned();
        let first = detail.lines().find(|line| line.to_lowercase().contains("error"));
        let first = first.unwrap_or("it wrote no module");
        Rejection { cause: format!("{} rejects it: {first}", self.compiler.name()), detail }
    }
}

/// Whether the preprocessor was stopped by its limit on memory or on time. When memory runs out,
/// glslangValidator ends by a signal, and glslc without a word.
fn ran_away(error: &CommandError, deadline: Deadline<'_>) -> bool {
    match error.ending {
        Ending::Failed(status) => status.code().is_none() || error.output.is_empty(),
        Ending::TimedOut(limit) => limit < deadline.timeout,
        Ending::NotStarted(_) | Ending::Cancelled => false,
    }
}

/// A source under one set of defines, as its compiler read it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Run {
    pub unit: Arc<Unit>,
    pub reading: Arc<Reading>,
    /// Whether it gave any module.
    pub(super) is_compiled: bool,
}
