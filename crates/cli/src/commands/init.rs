use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use anyhow::Result;
use shader_bench_builds::shell::Deadline;
use shader_bench_builds::{BuildSpec, Define, Request, load};
use shader_bench_engine::Options;
use shader_bench_engine::store::write_new;
use shader_bench_shader::STACK_BYTES;
use shader_bench_workload::starter_of;

use crate::exit::Exit;
use crate::terminal;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A file of WGSL, SPIR-V, GLSL, HLSL, Slang or WESL
    shader: PathBuf,
    /// Write a pass for this entry point alone
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// A define for the compiler, which the workload keeps. May be repeated
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]")]
    define: Vec<Define>,
}

fn workload(Args { shader, entry, define }: &Args, name: &str) -> Result<String> {
    let defines = define.iter().map(|it| (it.name.clone(), it.value.clone())).collect();
    let timeout = Options::default().build_timeout;
    let request = Request {
        wanted: &[(name.to_owned(), BTreeSet::from([name.to_owned()]))].into(),
        variants: &Default::default(),
        defines: &defines,
        command: None,
        deadline: Deadline { timeout, cancelled: &AtomicBool::new(false) },
        notes_unused_changes: false,
    };
    let builds = load(&[BuildSpec::path(shader)], request)?.builds;
    let mut text = starter_of(&builds[0], name, entry.as_deref())?;
    text.extend((!defines.is_empty()).then_some("\n[defines]\n"));
    for (name, value) in defines {
        let number = value.parse::<i64>().ok().filter(|it| it.to_string() == value);
        let value = number.map_or(toml::Value::from(value), toml::Value::from);
        text += &format!("{name} = {value}\n");
    }
    Ok(text)
}

pub fn run(args @ Args { shader: path, .. }: &Args) -> Result<Exit> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let text = stacker::grow(STACK_BYTES, || workload(args, &name))?;

    // These names mean something else to shader-bench, or to the tools around it.
    let lower = name.to_lowercase();
    let is_reserved =
        ["build", "bench", "cargo", "pyproject"].contains(&&*lower) || lower.ends_with(".plan");
    let file = format!("{name}{}.toml", if is_reserved { "-workload" } else { "" });
    let workload = path.with_file_name(&file).display().to_string();
    write_new(path.parent().unwrap_or(Path::new("")), &[(file, text)])?;
    let is_plain = workload.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    let quoted =
        if is_plain { workload.clone() } else { format!("'{}'", workload.replace('\'', r"'\''")) };
    terminal::print_lines([
        format!("Wrote {workload}. Check its sizes and uniforms, edit the shader, and then run:"),
        format!("  bench --workloads {quoted} --baseline git:HEAD --candidate ."),
    ])?;
    Ok(Exit::Passed)
}
