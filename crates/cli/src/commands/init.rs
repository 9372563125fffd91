use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use anyhow::{Result, ensure};
use shader_bench_builds::shell::Deadline;
use shader_bench_builds::{Build, BuildSpec, Define, Request, load};
use shader_bench_engine::store::write_new;
use shader_bench_engine::{Error, Options, Outcome, Progress, Run, guess};
use shader_bench_record::Status;
use shader_bench_shader::{STACK_BYTES, ShaderFile};
use shader_bench_workload::Draft;
use shader_bench_workload::format::DefineSpec;

use crate::exit::Exit;
use crate::{progress, signals, terminal};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A file of WGSL, SPIR-V, GLSL, HLSL, Slang or WESL, or a folder of them
    shader: PathBuf,
    /// Write a pass for this entry point alone
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// A define for the compiler, which the workload keeps. May be repeated
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]")]
    define: Vec<Define>,
}

/// The build at `path` with the shader `name` alone, compiled under these defines.
fn compiled(path: &Path, name: &str, defines: &[Define], cancelled: &AtomicBool) -> Result<Build> {
    let defines = defines.iter().map(|define| (define.name.clone(), define.value.clone()));
    let request = Request {
        rules: Default::default(),
        wanted: &[(name.to_owned(), BTreeSet::from([name.to_owned()]))].into(),
        variants: &Default::default(),
        defines: &defines.collect(),
        command: None,
        deadline: Deadline { timeout: Options::default().build_timeout, cancelled },
    };
    Ok(load(&[BuildSpec::path(path)], request)?.builds.remove(0))
}

fn workload(Args { shader, entry, define }: &Args, name: &str) -> Result<String> {
    let build = compiled(shader, name, define, &AtomicBool::new(false))?;
    Ok(with_defines(guess(&build, name, entry.as_deref())?.text(), define))
}

/// Those of the defines without which the compiler makes other code of a folder's shader.
fn needed_defines(
    folder: &Path,
    name: &str,
    all: &[Define],
    cancelled: &AtomicBool,
) -> Vec<Define> {
    let code = |defines: &[Define]| {
        let build = compiled(folder, name, defines, cancelled).ok()?;
        Some(Vec::from_iter(build.modules(name).into_iter().map(ShaderFile::sha256)))
    };
    let mut needed = all.to_vec();
    let Some(with_all) = (!all.is_empty()).then(|| code(all)).flatten() else { return needed };
    for define in all {
        let others: Vec<_> = needed.iter().filter(|own| own.name != define.name).cloned().collect();
        if code(&others).as_ref() == Some(&with_all) {
            needed = others;
        }
    }
    needed
}

/// A workload's text, with a table of defines at its end.
fn with_defines(text: String, defines: &[Define]) -> String {
    let mut table = Draft::default();
    for Define { name, value } in defines {
        let number = value.parse::<i64>().ok().filter(|number| number.to_string() == *value);
        let value = number.map_or_else(|| DefineSpec::Text(value.clone()), DefineSpec::Integer);
        table.file.defines.insert(name.clone(), value);
    }
    table.file.defines.sort_keys();
    if defines.is_empty() { text } else { format!("{text}\n{}", table.text()) }
}

/// Some names mean something else to shader-bench, or to the tools around it.
fn stem_for(name: &str) -> String {
    let lower = name.rsplit('/').next().unwrap_or(name).to_lowercase();
    let is_reserved =
        ["build", "bench", "cargo", "pyproject"].contains(&&*lower) || lower.ends_with(".plan");
    format!("{name}{}", if is_reserved { "-workload" } else { "" })
}

pub fn run(args @ Args { shader: path, .. }: &Args) -> Result<Exit> {
    if path.is_dir() {
        return for_folder(args);
    }
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let text = stacker::grow(STACK_BYTES, || workload(args, &name))?;
    let file = format!("{}.toml", stem_for(&name));
    let workload = path.with_file_name(&file);
    write_new(path.parent().unwrap_or(Path::new("")), &[(file, text)])?;
    terminal::print_lines([
        format!(
            "Wrote {}. Check its sizes and uniforms, edit the shader, and then run:",
            workload.display()
        ),
        format!(
            "  bench --workloads {} --baseline git:HEAD --candidate .",
            terminal::quoted(&workload)
        ),
    ])?;
    Ok(Exit::Passed)
}

/// Runs a guess for each shader that has no workload, and writes those that pass their checks.
fn for_folder(Args { shader: folder, entry, define }: &Args) -> Result<Exit> {
    ensure!(
        entry.is_none(),
        "--entry is for one shader; in a folder, each entry point gets a workload"
    );
    let options = Options {
        builds: vec![BuildSpec::path(folder)],
        corpus: Some(true),
        defines: define.clone(),
        ..Options::default()
    };
    let cancellation = signals::catch()?;
    let mut display = progress::display();
    let mut texts = HashMap::new();
    let observer = |progress: Progress<'_>| match progress {
        Progress::GuessedInCorpus(name, text) => {
            drop(texts.insert(name.to_owned(), text.to_owned()))
        }
        other => display(other),
    };
    let run = Run::new(&options)
        .cancelled_by(&cancellation)
        .on_progress(signals::ending_planning(observer));
    let Outcome { record, stopped_by, .. } = run.compare()?;
    drop(display);
    if let Some(error) = stopped_by.or(cancellation.is_cancelled().then_some(Error::Cancelled)) {
        return Err(error.into());
    }

    let mut files = Vec::new();
    let mut lines = Vec::new();
    let mut names = HashSet::new();
    let guessed: Vec<_> = record.cases.iter().filter(|case| case.shader.is_some()).collect();
    for case in guessed.iter().filter(|case| case.status != Status::Ok) {
        let cause =
            case.message.as_deref().and_then(|message| message.lines().next()).unwrap_or_default();
        let cause = cause.trim_start_matches("both builds: ").trim_start_matches("candidate: ");
        if texts.remove(&case.workload).is_some() || case.size == 0 {
            lines.push(format!("Left out {}: {cause}", case.workload));
        }
    }
    for case in &guessed {
        let Some(text) = texts.remove(&case.workload) else { continue };
        let shader = case.shader.as_deref().unwrap_or_default();
        let stem = stem_for(&format!(
            "{shader}{}",
            case.workload[shader.len()..].replace([':', '/'], "-")
        ));
        let numbered = (2..).map(|number| format!("{stem}-{number}.toml"));
        let is_free = |file: &String| {
            folder.join(file).symlink_metadata().is_err() && names.insert(file.to_lowercase())
        };
        let file =
            [format!("{stem}.toml")].into_iter().chain(numbered).find(is_free).unwrap_or_default();
        let defines = needed_defines(folder, shader, define, cancellation.flag());
        files.push((file, with_defines(text, &defines)));
    }
    write_new(folder, &files)?;
    let has_any = !files.is_empty() || guessed.len() < record.cases.len();
    lines.push(match files.len() {
        0 if has_any => "Wrote nothing: each shader that can run has a workload.".to_owned(),
        0 => "Wrote nothing: no guess can run any of the shaders.".to_owned(),
        count => format!(
            "Wrote {count} workload{}, each beside its shader. Check their sizes and uniforms, and then run:\n  bench OLD {}",
            if count == 1 { "" } else { "s" },
            terminal::quoted(folder)
        ),
    });
    terminal::print_lines(lines.iter().flat_map(|line| line.lines()).map(str::to_owned))?;
    Ok(if has_any { Exit::Passed } else { Exit::Faulty })
}
