//! Sizes and named numbers that come from outside a workload's file.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use shader_bench_builds::Build;
use shader_bench_builds::document::{InputError, choices};
use shader_bench_shader::sha256;

use crate::format::{Amount, Axis, DefineSpec, PassSpec};
use crate::formula::Formula;
use crate::scope::Scope;
use crate::workload::Workload;

/// What `--size` and `--set` give. They outrank the workloads' files, and count in their hashes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Adjustments {
    /// In place of every workload's own, unless there are none.
    pub sizes: Vec<u64>,
    pub settings: Vec<Setting>,
}

/// Values for a parameter or an override. It parses from `NAME=VALUE[,VALUE...]`, where a value
/// is a number, or arithmetic over `n`. Several values make a sweep.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    name: String,
    values: Vec<Amount>,
}

/// A size as it is typed, such as `4096`, `1e6` or `2^20`.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let size = Scope::default().evaluate(text).ok();
    let size = size.filter(|size| size.fract() == 0.0 && (1.0..=2f64.powi(53)).contains(size));
    size.map(|size| size as u64).ok_or_else(|| "expected a whole number from 1 to 2^53".to_owned())
}

impl FromStr for Setting {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('=').map(|(name, values)| (name.trim(), values));
        let (name, values) =
            parts.filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE[,VALUE...]")?;
        if name == "n" {
            return Err("`n` is the size, which --size sets".to_owned());
        }
        let mut depth = 0;
        let ends_value = |letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            letter == ',' && depth == 0
        };
        let value = |text: &str| match Formula::parse(text)?.variables() {
            [only] if only == "n" => Ok(Amount::Text(text.trim().to_owned())),
            [] => Scope::default().evaluate(text).map(Amount::Number),
            _ => Err(format!("`{text}` is neither a number nor arithmetic over n")),
        };
        let values = values.split(ends_value).map(value).collect::<Result<_, String>>()?;
        Ok(Self { name: name.to_owned(), values })
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}={}",
            self.name,
            Vec::from_iter(self.values.iter().map(Amount::to_string)).join(",")
        )
    }
}

impl Adjustments {
    pub fn is_empty(&self) -> bool {
        self.sizes.is_empty() && self.settings.is_empty()
    }

    /// A setting goes to each workload that has its name, in its file or in one of its shaders.
    pub fn apply(
        &self,
        workloads: &mut [Arc<Workload>],
        builds: &[Build],
    ) -> Result<(), InputError> {
        if self.is_empty() {
            return Ok(());
        }
        let settings = self.merged();
        let mut known = IndexSet::new();
        for workload in workloads {
            let names = settable(workload, builds);
            self.adjust(Arc::make_mut(workload), &settings, &names);
            known.extend(names);
        }
        match settings.iter().find(|setting| !known.contains(&setting.name)) {
            Some(setting @ Setting { name, .. }) => Err(InputError(format!(
                "--set {setting}: no workload has a parameter, and no shader an override, `{name}`\n  {}",
                choices(name, known.iter().map(String::as_str))
            ))),
            None => Ok(()),
        }
    }

    /// The workloads with all but the values of overrides, which is enough to know their defines.
    pub fn before_builds(&self, workloads: &[Arc<Workload>]) -> Vec<Arc<Workload>> {
        let mut workloads = workloads.to_vec();
        let settings = self.merged();
        for workload in workloads.iter_mut().filter(|_| !self.is_empty()) {
            let names = settable(workload, &[]);
            self.adjust(Arc::make_mut(workload), &settings, &names);
        }
        workloads
    }

    fn adjust(&self, workload: &mut Workload, settings: &[Setting], names: &IndexSet<String>) {
        if !self.sizes.is_empty() {
            let sizes: IndexSet<_> = self.sizes.iter().collect();
            workload.sha256 = sha256([format!("{} sizes {sizes:?}", workload.sha256)]);
            workload.has_given_sizes = true;
            workload.file.sizes =
                Some(sizes.into_iter().map(|&size| Amount::Number(size as f64)).collect());
        }
        settings
            .iter()
            .filter(|setting| names.contains(&setting.name))
            .for_each(|setting| setting.apply(workload));
    }

    /// One for each name, sorted, with each value once.
    fn merged(&self) -> Vec<Setting> {
        let mut merged = IndexMap::<_, Vec<_>>::new();
        for Setting { name, values } in &self.settings {
            let known = merged.entry(name.clone()).or_default();
            for value in values {
                known.extend((!known.contains(value)).then(|| value.clone()));
            }
        }
        merged.sort_keys();
        merged.into_iter().map(|(name, values)| Setting { name, values }).collect()
    }
}

/// A shader that does not compile has no overrides to offer, and is reported with its cases.
fn settable(workload: &Workload, builds: &[Build]) -> IndexSet<String> {
    let file = &workload.file;
    let shaders = workload.shaders();
    let swept = file
        .sweep
        .names(&workload.source.document.root())
        .map(|(name, _)| name)
        .collect::<Vec<_>>();
    let files =
        builds.iter().flat_map(|build| shaders.iter().flat_map(|shader| build.modules(shader)));
    let overrides = files.flat_map(|file| file.overrides().unwrap_or_default());
    let named = file.params.keys().chain(file.overrides.keys()).chain(swept);
    let named = named.chain(file.defines.keys()).cloned();
    named.chain(overrides.flat_map(|table| table.keys())).collect()
}

fn drop_override(passes: &mut [PassSpec], name: &str) {
    for pass in passes {
        pass.overrides.shift_remove(name);
        pass.vertex_overrides.shift_remove(name);
        drop_override(pass.passes.as_deref_mut().unwrap_or_default(), name);
    }
}

impl Setting {
    pub fn name(&self) -> &str {
        &self.name
    }

    fn apply(&self, workload: &mut Workload) {
        let file = &mut workload.file;
        let name = &self.name;
        let is_swept = file.sweep.grids().iter().any(|grid| grid.contains_key(name));
        let is_parameter = file.params.contains_key(name);
        if !is_parameter && !is_swept {
            drop_override(&mut file.passes, name);
        }
        workload.sha256 = sha256([format!("{} set {self}", workload.sha256)]);
        file.words.shift_remove(name);
        match &self.values[..] {
            [only] if !is_swept && !is_parameter && file.defines.contains_key(name) => {
                file.defines.insert(name.clone(), DefineSpec::Text(only.to_string()));
                workload.timed_sha256 = sha256([format!("{} set {self}", workload.timed_sha256)]);
            }
            [only] if !is_swept => {
                if is_parameter {
                    file.params.insert(name.clone(), only.clone());
                }
                if !is_parameter || file.overrides.contains_key(name) {
                    file.overrides.insert(name.clone(), only.clone());
                }
                // Unlike a swept value, it is not in the case's id.
                workload.timed_sha256 = sha256([format!("{} set {self}", workload.timed_sha256)]);
            }
            values => {
                for grid in file.sweep.grids_mut() {
                    grid.insert(name.clone(), Axis::Many(values.to_vec()));
                }
            }
        }
    }
}
