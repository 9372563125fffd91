use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use shader_bench_builds::read_limited;
use shader_bench_engine::store::write_new;
use shader_bench_shader::{MAX_SHADER_BYTES, STACK_BYTES, ShaderFile};
use shader_bench_workload::starter;

use crate::exit::Exit;
use crate::terminal;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A .wgsl or .spv file
    shader: PathBuf,
}

pub fn run(Args { shader: path }: &Args) -> Result<Exit> {
    let label = path.display().to_string();
    let language = ShaderFile::language_of(path)
        .with_context(|| format!("{label}: not a .wgsl or .spv file\n  compile it first"))?;
    let bytes = read_limited(path, MAX_SHADER_BYTES).context(label.clone())?;
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let shader = ShaderFile { file: label.clone(), label, language, bytes };
    let text = stacker::grow(STACK_BYTES, || starter(&shader, &name))
        .map_err(|error| anyhow!("{error}\n{}", error.detail.as_deref().unwrap_or_default()))?;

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
