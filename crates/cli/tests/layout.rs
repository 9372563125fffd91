//! The shape of the source: no files of a crate import each other in a circle.
//!
//! A name that is imported through a re-export counts as imported from the file that defines it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

/// A module's path from the crate's root.
type Module = Vec<String>;

struct Source {
    file: PathBuf,
    /// Each path that the code names from `crate`, `super`, `self` or a child, and if it is re-exported.
    paths: Vec<(Module, bool)>,
}

/// `a::{b, c::{d, e}}` is `a::b`, `a::c::d` and `a::c::e`.
fn expand(tree: &str) -> Vec<String> {
    let Some((head, rest)) = tree.split_once('{') else {
        return vec![tree.split(" as ").next().unwrap().trim().to_owned()];
    };
    let mut depth = 0;
    let branches = rest[..rest.rfind('}').unwrap()].split(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    });
    let leaves = branches.filter(|branch| !branch.trim().is_empty()).flat_map(expand);
    leaves.map(|leaf| format!("{}{leaf}", head.trim())).collect()
}

fn read(file: PathBuf, module: &Module, sources: &mut BTreeMap<Module, Source>) {
    let text = fs::read_to_string(&file).unwrap();
    let text = Regex::new(r"(?s)//[^\n]*|#\[cfg\(test\)\]\s*mod \w+(;| \{.*)")
        .unwrap()
        .replace_all(&text, "");
    let is_root = ["lib", "main", "mod"].iter().any(|name| file.file_stem().unwrap() == *name);
    let folder = if is_root { file.parent().unwrap().to_owned() } else { file.with_extension("") };
    let mut children = Vec::new();
    for child in Regex::new(r"\bmod (\w+);").unwrap().captures_iter(&text) {
        let files = [format!("{}.rs", &child[1]), format!("{}/mod.rs", &child[1])];
        let file = files
            .map(|candidate| folder.join(candidate))
            .into_iter()
            .find(|path| path.exists())
            .unwrap();
        read(file, &[&module[..], &[child[1].to_owned()]].concat(), sources);
        children.push(child[1].to_owned());
    }
    let mut paths = Vec::new();
    for found in Regex::new(r"(?m)^ *(pub\S* )?use ([\w\s:{},*]+);|(\w+(?:::\w+)+)")
        .unwrap()
        .captures_iter(&text)
    {
        for path in expand(found.get(2).or(found.get(3)).unwrap().as_str()) {
            let first = path.split("::").next().unwrap();
            if !["crate", "super", "self"].contains(&first)
                && !children.iter().any(|child| child == first)
            {
                continue;
            }
            let mut whole = module.clone();
            for part in path.split("::") {
                match part {
                    "crate" => whole.clear(),
                    "super" => drop(whole.pop()),
                    "self" => {}
                    name => whole.push(name.to_owned()),
                }
            }
            paths.push((whole, found.get(1).is_some()));
        }
    }
    sources.insert(module.clone(), Source { file, paths });
}

fn definer<'a>(path: &[String], sources: &'a BTreeMap<Module, Source>) -> &'a Path {
    let length = (0..=path.len()).rfind(|&length| sources.contains_key(&path[..length])).unwrap();
    let source = &sources[&path[..length]];
    let exported = source
        .paths
        .iter()
        .find(|(other, is_export)| *is_export && other.last() == path.get(length));
    exported.map_or(&source.file, |(path, _)| definer(path, sources))
}

/// The sets of files that all reach each other.
fn circles(root: PathBuf) -> BTreeSet<Vec<PathBuf>> {
    let mut sources = BTreeMap::new();
    read(root, &Module::new(), &mut sources);
    let mut reached = BTreeMap::<&Path, BTreeSet<&Path>>::new();
    for source in sources.values() {
        let imports = source.paths.iter().filter(|(_, is_export)| !is_export);
        reached.insert(&source.file, imports.map(|(path, _)| definer(path, &sources)).collect());
    }
    for source in sources.values() {
        let further = reached[&*source.file].clone();
        reached
            .values_mut()
            .filter(|files| files.contains(&*source.file))
            .for_each(|files| files.extend(&further));
    }
    let circle = |(file, others): (&&Path, &BTreeSet<&Path>)| -> Vec<_> {
        others
            .iter()
            .filter(|other| reached[*other].contains(file))
            .map(|other| other.to_path_buf())
            .collect()
    };
    reached.iter().map(circle).filter(|files| files.len() > 1).collect()
}

#[test]
fn no_files_of_a_crate_import_each_other_in_a_circle() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let entries = [crates, &crates.join("backends")].map(|parent| fs::read_dir(parent).unwrap());
    let folders = entries.into_iter().flatten().map(|entry| entry.unwrap().path());
    let roots =
        folders.flat_map(|folder| ["src/lib.rs", "src/main.rs"].map(|root| folder.join(root)));
    let found: Vec<_> = roots.filter(|root| root.exists()).flat_map(circles).collect();
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn a_circle_is_found_through_a_re_export() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, text| fs::write(folder.path().join(name), text).unwrap();
    write("lib.rs", "mod a; mod b;\npub use a::{A, Other};\npub use b::B;");
    write("a.rs", "use crate::{B};");
    write("b.rs", "");
    assert!(circles(folder.path().join("lib.rs")).is_empty());
    write("b.rs", "fn f(_: super::A) {}");
    assert_eq!(circles(folder.path().join("lib.rs")).len(), 1);
}
