//! What is guessed for each WGSL shader of this repository, so that a change to it shows as a diff.
//!
//! `UPDATE_SNAPSHOTS=1 cargo test --test snapshots` writes them anew.

use std::fs;
use std::path::{Path, PathBuf};

use shader_bench_builds::Build;
use shader_bench_guess::guess;
use shader_bench_record::Language;

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

fn guessed(shader: &Path) -> String {
    let name = shader.file_stem().unwrap().to_str().unwrap();
    let mut build = Build::empty("baseline");
    build.add(name, format!("{name}.wgsl"), Language::Wgsl, fs::read(shader).unwrap());
    guess(&build, name, None).unwrap().text()
}

/// `snapshot` holds the guesses for all shaders in `folders`, one after another.
fn assert_unchanged(snapshot: &str, folders: &[PathBuf]) {
    let mut shaders: Vec<_> = folders.iter().flat_map(|folder| entries(folder)).collect();
    shaders.retain(|path| path.extension().is_some_and(|extension| extension == "wgsl"));
    shaders.sort_by_key(|path| path.file_name().map(ToOwned::to_owned));
    let mut text = String::new();
    for shader in &shaders {
        text += &format!("==== {}\n{}\n", shader.file_name().unwrap().display(), guessed(shader));
    }
    let file = here().join(format!("snapshots/{snapshot}.txt"));
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        fs::write(&file, &text).unwrap();
    }
    let stored = fs::read_to_string(&file).unwrap();
    for (new, old) in text.split("==== ").zip(stored.split("==== ")) {
        assert!(new == old, "a guess changed. It was:\n{old}\nIt is now:\n{new}");
    }
    assert_eq!(text.len(), stored.len(), "a shader was added or removed");
}

fn here() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests")
}

fn repository() -> PathBuf {
    here().join("../../..")
}

#[test]
fn the_built_in_kernels() {
    let suites = entries(&repository().join("workloads")).filter(|path| path.is_dir());
    assert_unchanged("built-in", &Vec::from_iter(suites));
}

#[test]
fn the_kernels_of_the_mutation_benchmark() {
    assert_unchanged("mutation", &[repository().join("scripts/mutation/kernels")]);
}

#[test]
fn draws_chains_of_passes_and_the_example_of_the_readme() {
    assert_unchanged("others", &[here().join("shaders"), repository().join("examples/smooth")]);
}
