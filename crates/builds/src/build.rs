//! A build: its shaders and plans, read once and kept in memory.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use shader_bench_record::{self as record, Language, RuntimeChecks};
use shader_bench_shader::{ShaderFile, sha256};

use crate::document::Document;

/// A snapshot, so that editing a file during a run changes nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Build {
    pub info: record::Build,
    /// What messages call it: `baseline`, `candidate`, or its name where there are several
    /// candidates. The labels of its shaders and plans begin with this.
    pub label: String,
    /// By the name that workloads use.
    pub shaders: BTreeMap<String, ShaderFile>,
    /// By workload.
    pub plans: BTreeMap<String, Document>,
}

impl Build {
    /// A build with nothing in it yet, and all runtime checks.
    pub fn empty(label: &str) -> Self {
        let info = record::Build {
            name: label.to_owned(),
            source: None,
            sha256: String::new(),
            compiler: None,
            revision: None,
            checks: RuntimeChecks::ALL,
        };
        Self { info, label: label.to_owned(), shaders: BTreeMap::new(), plans: BTreeMap::new() }
    }

    /// Adds the shader that workloads call `name`. `file` is its path within the build.
    pub fn add(&mut self, name: &str, file: String, language: Language, bytes: Vec<u8>) {
        let label = format!("{}/{file}", self.label);
        self.shaders.insert(name.to_owned(), ShaderFile { file, label, language, bytes });
    }

    /// The label as part of a sentence.
    pub fn noun(&self) -> String {
        match &*self.label {
            role @ ("baseline" | "candidate") => format!("the {role}"),
            name => format!("`{name}`"),
        }
    }

    pub(crate) fn hash(&self) -> String {
        let shaders =
            self.shaders.iter().map(|(name, shader)| ("shader", name, sha256([&shader.bytes])));
        let plans = self.plans.iter().map(|(name, plan)| ("plan", name, sha256([&plan.text])));
        let lines =
            shaders.chain(plans).map(|(kind, name, hash)| format!("{kind} {hash} {name}\n"));
        let RuntimeChecks { bounds, loop_bounds, integer_division, zero_workgroup_memory } =
            self.info.checks;
        let checks =
            format!("checks {bounds} {loop_bounds} {integer_division} {zero_workgroup_memory}\n");
        sha256(lines.chain([checks]))
    }
}
