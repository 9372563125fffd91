//! The files that a reference command names.

use std::path::PathBuf;

use shader_bench_builds::read_limited;
use shader_bench_shader::sha256;
use shader_bench_workload::{MAX_DATA_BYTES, Workload};

/// The words of a command line that could name a file that it reads.
fn names(line: &str) -> Vec<String> {
    let words = shlex::split(&line.replace(std::path::MAIN_SEPARATOR, "/")).unwrap_or_default();
    let mut names = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let before = index.checked_sub(1).map_or("", |index| &words[index]);
        if before == "-m" {
            names.push(word.replace('.', "/") + ".py");
        } else if !before.ends_with('>') && before != "tee" {
            let read = word.split('>').next().unwrap_or(word);
            names.extend(read.split(['=', ';', '&', '|', '<', '(', ')']).map(str::to_owned));
        }
    }
    names
}

/// Each with the hash of its contents.
pub fn of(workload: &Workload) -> Vec<(PathBuf, String)> {
    let names = names(workload.reference_command().unwrap_or_default());
    let here = workload.folder();
    // The command may change to any folder that it names.
    let folders = names.iter().map(|name| here.join(name)).filter(|path| path.is_dir());
    let mut paths: Vec<_> = [here.to_owned()]
        .into_iter()
        .chain(folders)
        .flat_map(|folder| names.iter().map(move |name| folder.join(name)))
        .collect();
    let mut seen = std::collections::HashSet::new();
    paths.retain(|path| path.canonicalize().is_ok_and(|real| seen.insert(real)));
    let hashed = |path: PathBuf| {
        let bytes = read_limited(&path, MAX_DATA_BYTES).ok()?;
        // An interpreter differs from one shard's machine to the next, and changes no result.
        let name = path.file_name()?.to_string_lossy();
        let is_interpreter =
            bytes.contains(&0) && (!path.starts_with(here) || name.starts_with("python"));
        (!is_interpreter).then(|| (path, sha256([bytes])))
    };
    paths.into_iter().filter_map(hashed).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn scripts_are_named_in_many_ways_and_logs_are_not_among_them() {
        let names = super::names("sh 'a b.sh'&&run --with=c.py -m d.e <in 2>log > out | tee copy");
        for read in ["a b.sh", "c.py", "d/e.py", "in"] {
            assert!(names.iter().any(|name| name == read), "{read}");
        }
        assert!(!names.iter().any(|name| ["log", "out", "copy"].contains(&&**name)));
    }
}
