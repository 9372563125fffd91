//! What a capture's folder says of its application, beside the shaders and the workloads.

use std::path::Path;

use serde::{Deserialize, Serialize};
use shader_bench_builds::document::InputError;
use shader_bench_builds::read_limited;

const MAX_BYTES: u64 = 64 << 20;

/// The file [`Manifest::FILE`] of a capture.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub source: Captured,
    /// The adapter on which the application ran, as the application saw it.
    pub adapter: String,
    /// Which frame of a page was taken, from 1.
    #[serde(default)]
    pub frame: Option<u32>,
    /// The application's time is the sum of each one's time, multiplied by its count.
    pub timed: Vec<Timed>,
    /// In the order in which the application shows or maps them.
    #[serde(default)]
    pub results: Vec<Outcome>,
    #[serde(default)]
    pub left_out: Vec<LeftOut>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Captured {
    /// One frame of a web page.
    #[default]
    Page,
    /// The dispatches of a native program.
    Program,
}

/// A workload that is part of the application's time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timed {
    /// Its file's name, less `.toml`.
    pub workload: String,
    /// How often the application ran it.
    pub count: u64,
    /// The application's own label for each top-level entry of `[[passes]]`. Any may be empty.
    #[serde(default)]
    pub labels: Vec<String>,
}

/// Something that the application shows or reads back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub kind: Use,
    /// One of the timed workloads.
    pub workload: String,
    /// The buffer or texture that holds it when that workload ends. A buffer's floats are allowed
    /// to round only if the workload knows them for floats.
    pub item: String,
    /// What that item held in the application itself, in a data file as `expect` takes it.
    #[serde(default)]
    pub file: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Use {
    /// A picture whose alpha is ignored.
    Shown,
    /// A picture with premultiplied alpha, through which the page shows.
    ShownWithAlpha,
    ReadBack,
}

/// Passes or dispatches that cannot be replayed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LeftOut {
    pub label: String,
    pub count: u64,
    pub cause: String,
}

impl Manifest {
    pub const FILE: &str = "capture.json";

    /// Reads that of the capture in `folder`.
    pub fn read(folder: &Path) -> Result<Self, InputError> {
        let path = folder.join(Self::FILE);
        let failed = |cause: String| InputError(format!("{}: {cause}", path.display()));
        let bytes = read_limited(&path, MAX_BYTES).map_err(|error| failed(error.to_string()))?;
        serde_json::from_slice(&bytes).map_err(|error| failed(error.to_string()))
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a manifest has only string keys") + "\n"
    }
}
