//! Links WESL into WGSL.
//!
//! The linker takes a package that two others import for two packages. So it is shown only one,
//! whose first level of modules are the real packages.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use regex_lite::Captures;
use wesl::syntax::{Ident, ModulePath, PathOrigin, TranslationUnit};
use wesl::{EscapeMangler, Mangler, ResolveError, Resolver};
use wgsl_parse::SyntaxNode;

use super::reading::Rejection;
use super::text::{self, pattern};
use super::wesl_conditions;
use crate::defines::Defines;
use crate::files::resolve;

/// The name of the shader's own package, whatever its folder is called in this build.
const OWN: &str = "own";

/// Where the modules of the package in `folder` begin, if there is one.
fn modules_in(folder: &Path) -> Option<PathBuf> {
    if let Ok(settings) = text::read(&folder.join("wesl.toml")) {
        let settings: toml::Table = settings.parse().unwrap_or_default();
        let root = settings
            .get("root")
            .or(settings.get("package").and_then(|package| package.get("root")));
        return resolve(&folder.join(root.and_then(|root| root.as_str()).unwrap_or("shaders")))
            .ok();
    }
    folder.join("Cargo.toml").is_file().then(|| folder.join("src"))
}

struct Packages<'a> {
    /// Where the modules of the shader's own package begin.
    own: PathBuf,
    defines: &'a Defines,
    /// By name, each that was looked for.
    others: RefCell<BTreeMap<String, Option<PathBuf>>>,
    /// The files that the linker asked for.
    read: RefCell<BTreeSet<PathBuf>>,
}

impl<'a> Packages<'a> {
    /// With the module that `file` is.
    fn around(root: &Path, file: &Path, defines: &'a Defines) -> (Self, ModulePath) {
        let root = resolve(root).unwrap_or(root.to_owned());
        let file = root.join(file);
        let own = file
            .ancestors()
            .skip(1)
            .filter_map(modules_in)
            .find(|modules| file.starts_with(modules));
        let own = own.unwrap_or(root);
        let inner = file.strip_prefix(&own).unwrap_or(&file).with_extension("");
        let names = inner.iter().map(|name| name.to_string_lossy().into_owned());
        let module = [OWN.to_owned()].into_iter().chain(names).collect();
        let packages = Self { own, defines, others: RefCell::default(), read: RefCell::default() };
        (packages, ModulePath::new(PathOrigin::Absolute, module))
    }

    /// A package is a folder of its name beside the shader's package, or beside a folder above.
    fn find(&self, name: &str) -> Option<PathBuf> {
        if name == OWN {
            return Some(self.own.clone());
        }
        let look = || {
            let names = [name.to_owned(), name.replace('_', "-"), format!("crates/{name}")];
            let mut places = self
                .own
                .ancestors()
                .flat_map(|ancestor| names.iter().map(|name| ancestor.join(name)));
            places.find_map(|folder| modules_in(&folder))
        };
        self.others.borrow_mut().entry(name.to_owned()).or_insert_with(look).clone()
    }

    fn file(&self, module: &ModulePath) -> Option<PathBuf> {
        let (package, names) = module.components.split_first()?;
        let folder = self.find(package).filter(|_| module.origin == PathOrigin::Absolute)?;
        let name = if names.is_empty() { "package".to_owned() } else { names.join("/") };
        ["wesl", "wgsl"]
            .map(|extension| folder.join(format!("{name}.{extension}")))
            .into_iter()
            .find(|path| path.is_file())
    }

    /// The text of a module of `package`, with each path from a package spelt from the one root.
    fn rooted(&self, package: &str, source: &str) -> String {
        let start = pattern(r"(::\s*|[{,]\s*)?\b(\w+)::");
        let rooted = start.replace_all(source, |found: &Captures<'_>| {
            let before = found.get(1).map_or("", |found| found.as_str());
            let name = &found[2];
            let real = match name {
                _ if before.starts_with("::") || name == OWN => None,
                "package" => Some(package),
                _ => self.find(name).map(|folder| if folder == self.own { OWN } else { name }),
            };
            real.map_or(found[0].to_owned(), |real| format!("{before}package::{real}::"))
        });
        // A collection's paths cannot begin with `package`, so that goes before it.
        let hoist =
            |found: &Captures<'_>| format!("import package::{}", found[1].replace("package::", ""));
        pattern(r"\bimport\s*(\{[^;]*)").replace_all(&rooted, hoist).into_owned()
    }
}

impl Resolver for Packages<'_> {
    fn resolve_source<'a>(&'a self, module: &ModulePath) -> Result<Cow<'a, str>, ResolveError> {
        if module.origin == PathOrigin::Package("constants".to_owned()) {
            let is_literal = |value: &str| {
                value.trim_end_matches(['u', 'i', 'f', 'h']).parse::<f64>().is_ok()
                    || ["true", "false"].contains(&value)
            };
            let literals = self.defines.iter().filter(|(_, value)| is_literal(value));
            return Ok(literals
                .map(|(name, value)| format!("const {name} = {value};\n"))
                .collect());
        }
        let absent = |cause: String| ResolveError::ModuleNotFound(module.clone(), cause);
        let file = self.file(module).ok_or_else(|| absent("no file has its path".to_owned()))?;
        let source = text::read(&file).map_err(|error| absent(error.to_string()))?;
        self.read.borrow_mut().insert(file);
        let source = wesl_conditions::without_global_blocks(&source, self.defines);
        Ok(self.rooted(&module.components[0], &source).into())
    }

    fn display_name(&self, module: &ModulePath) -> Option<String> {
        let file = self.file(module)?;
        let package = self.find(&module.components[0])?;
        file.strip_prefix(package).ok().map(crate::files::portable)
    }
}

/// Remembers what each name was.
#[derive(Default)]
struct Names(RefCell<BTreeMap<String, String>>);

impl Mangler for Names {
    fn mangle(&self, module: &ModulePath, item: &str) -> String {
        let mangled = EscapeMangler.mangle(module, item);
        self.0.borrow_mut().insert(mangled.clone(), item.to_owned());
        mangled
    }
}

impl Names {
    /// Gives imported resources and overrides their names back, for workloads to use, wherever
    /// nothing else has that name.
    fn restore(self, mut wgsl: String) -> String {
        let declared = pattern(r"\b(?:var(?:<[^>]*>)?|override)\s+(\w+)");
        let declared: Vec<_> =
            declared.captures_iter(&wgsl).map(|found| found[1].to_owned()).collect();
        let names = self.0.into_inner();
        for (mangled, plain) in
            declared.iter().filter_map(|declaration| names.get_key_value(declaration))
        {
            if !pattern(&format!(r"[^.\w]{}\b", regex_lite::escape(plain))).is_match(&wgsl) {
                let mangled = pattern(&format!(r"\b{}\b", regex_lite::escape(mangled)));
                wgsl = mangled.replace_all(&wgsl, &**plain).into_owned();
            }
        }
        wgsl
    }
}

/// The linked WGSL, and the paths of the files that the linker read.
pub(super) fn link(
    root: &Path,
    file: &Path,
    defines: &Defines,
) -> (Result<String, Rejection>, Vec<String>) {
    let (packages, module) = Packages::around(root, file, defines);
    let names = Names::default();
    let options = wesl_conditions::options(defines);
    let wgsl = match wesl::compile_sourcemap(&module, &packages, &names, &options) {
        Ok(linked) => Ok(in_order(linked.syntax, names)),
        Err(error) => {
            let colour = pattern("\x1b\\[[0-9;]*m");
            let detail = colour.replace_all(&error.to_string(), "").into_owned();
            let cause = format!("wesl rejects it: {}", detail.lines().next().unwrap_or_default());
            Err(Rejection { cause, detail })
        }
    };
    let read = packages.read.into_inner();
    (wgsl, read.iter().map(|file| file.to_string_lossy().into_owned()).collect())
}

/// The linker's order of modules changes from run to run. So imported declarations are sorted, and
/// follow those of the shader's own file, whose entry points run in the order that they have there.
fn in_order(mut syntax: TranslationUnit, names: Names) -> String {
    syntax.global_directives.sort_by_cached_key(ToString::to_string);
    syntax.global_declarations.sort_by_cached_key(|declaration| {
        let is_imported = |name: Ident| names.0.borrow().contains_key(&*name.name());
        declaration.ident().is_none_or(is_imported).then(|| declaration.to_string())
    });
    names.restore(syntax.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packages_link_once_under_defines_and_resources_keep_their_names() {
        let top = tempfile::tempdir().unwrap();
        for (file, text) in [
            ("base/Cargo.toml", ""),
            ("base/src/types.wesl", "struct Pair { a: u32 }"),
            ("mid/Cargo.toml", ""),
            (
                "mid/src/io.wesl",
                "import base::types::Pair; @group(0) @binding(0) var<uniform> pair: Pair;",
            ),
            ("app/wesl.toml", "root = 'code'"),
            ("app/code/gain.wesl", "@if(FAST) const GAIN = constants::FAST; @else const GAIN = 1;"),
            (
                "app/code/k.wesl",
                "import {base::types::Pair, mid::io::pair}; import super::gain::GAIN;
                 @compute @workgroup_size(GAIN) fn main() { let own: Pair = pair; }",
            ),
        ] {
            std::fs::create_dir_all(top.path().join(file).parent().unwrap()).unwrap();
            std::fs::write(top.path().join(file), text).unwrap();
        }
        let file = Path::new("app/code/k.wesl");
        let linked = |fast: &str| {
            let (wgsl, read) =
                link(top.path(), file, &[("FAST".to_owned(), fast.to_owned())].into());
            assert_eq!(read.len(), 4);
            wgsl.unwrap()
        };
        let fast = linked("7");
        assert_eq!(fast.matches("struct").count(), 1, "{fast}");
        assert!(fast.contains("var<uniform> pair:") && fast.contains("= 7;"), "{fast}");
        assert_eq!(fast, linked("7"));
        assert!(linked("0").contains("= 1;"));
    }

    fn linked_alone(source: &str, define: &str) -> String {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("k.wesl"), source).unwrap();
        let defines = [(define.to_owned(), "1".to_owned())].into();
        link(folder.path(), "k.wesl".as_ref(), &defines).0.unwrap()
    }

    #[test]
    fn entry_points_keep_the_order_of_their_file() {
        let names = ["second_to_none", "after", "last"];
        let source = names.map(|name| format!("@compute @workgroup_size(1) fn {name}() {{}}\n"));
        let wgsl = linked_alone(&source.concat(), "UNUSED");
        assert!(names.map(|name| wgsl.find(name).unwrap()).is_sorted(), "{wgsl}");
    }

    #[test]
    fn a_block_of_global_declarations_follows_its_condition() {
        let source = "@if(A) { const x = 11; @if(B) { const y = 12; } @else const y = 13; }
            @elif(B) { const x = 21; const y = array<array<u32, 1>, 1>()[0][0]; } // @else {
            @else { const x = 31; const y = 32; }
            @compute @workgroup_size(1) fn main() { @if(A) { _ = 14; } _ = x + y; }";
        let numbers = |define| {
            let wgsl = linked_alone(source, define);
            Vec::from_iter((10..40).filter(|number| text::has_word(&wgsl, &number.to_string())))
        };
        assert_eq!(["A", "B", "C"].map(numbers), [vec![11, 13, 14], vec![21], vec![31, 32]]);
    }
}
