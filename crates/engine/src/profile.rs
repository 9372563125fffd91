//! Profile files.

use std::num::NonZeroU32;
use std::path::Path;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use shader_bench_builds::document::{At, Document, InputError, choices};
use shader_bench_record::Profile;

use crate::compile_time::Compiling;

/// A shader-bench profile.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProfileFile {
    /// The smallest change worth a verdict in a GPU-timed case.
    threshold_percent: f64,
    /// The same for a host-timed case.
    host_threshold_percent: f64,
    /// A case that takes longer has timed out.
    timeout_s: f64,
    /// In a corpus, more cases than this share the sampling time of this many.
    corpus_cases: Option<NonZeroU32>,
    /// For a physical GPU.
    gpu: Limits,
    /// For a software renderer.
    software: Limits,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Limits {
    /// Sizes of the GPU-timed workloads that state none.
    sizes: Vec<u64>,
    /// Sizes of the host-timed workloads that state none.
    host_sizes: Vec<u64>,
    /// The length of a timed batch of calls.
    batch_ms: f64,
    /// The block counts at which sampling may stop, ascending.
    blocks: Vec<u32>,
    /// A case goes on to the next block count only if its sampling would fit in this time.
    sampling_s: f64,
    /// The same for a host-timed case.
    host_sampling_s: f64,
    /// How often each build's changed pipelines are created with no cache, each time in a new process.
    /// Without it, their creation is not timed.
    compile_blocks: Option<u32>,
    /// Times just the pipelines whose first creation took far longer in one build than in the other.
    #[serde(default)]
    compile_suspects_only: bool,
}

/// One profile's limits for either kind of adapter.
pub struct Profiles {
    gpu: Profile,
    software: Profile,
    /// For a GPU, and for a software renderer.
    compiling: [Compiling; 2],
    corpus_cases: Option<NonZeroU32>,
}

impl Profiles {
    pub fn load(name: &str, timeout: Option<Duration>) -> Result<Self, InputError> {
        let path = Path::new(name);
        let (name, document) =
            match shader_bench_profiles::ALL.iter().find(|(known, _)| *known == name) {
                Some((_, text)) => (
                    name.to_owned(),
                    Document { label: format!("{name}.toml"), text: (*text).to_owned() },
                ),
                None if path.exists() || path.extension().is_some() => {
                    // With its extension, so that no file passes for a built-in profile.
                    let file = path
                        .with_extension("toml")
                        .file_name()
                        .unwrap_or_default()
                        .to_string_lossy()
                        .into_owned();
                    (file, Document::read(path, name.to_owned())?)
                }
                None => {
                    return Err(InputError(format!(
                        "there is no profile or file `{name}`\n  {}",
                        choices(name, shader_bench_profiles::ALL.map(|(name, _)| name))
                    )));
                }
            };
        let file = document.parse::<ProfileFile>()?;
        let root = document.root();
        let profile = |limits: &Limits, at: At<'_>| -> Result<Profile, InputError> {
            let nanoseconds =
                |value, scale: f64, at| positive(value, at).map(|value| (value * scale) as u64);
            let own_timeout = nanoseconds(file.timeout_s, 1e9, root.key("timeout_s"))?;
            Ok(Profile {
                name: name.clone(),
                threshold: positive(file.threshold_percent, root.key("threshold_percent"))? / 100.0,
                host_threshold: positive(
                    file.host_threshold_percent,
                    root.key("host_threshold_percent"),
                )? / 100.0,
                sizes: ascending(&limits.sizes, 1..=1 << 53, at.key("sizes"))?,
                host_sizes: ascending(&limits.host_sizes, 1..=1 << 53, at.key("host_sizes"))?,
                batch_ns: nanoseconds(limits.batch_ms, 1e6, at.key("batch_ms"))?,
                blocks: ascending(&limits.blocks, 2..=4096, at.key("blocks"))?,
                sampling_ns: nanoseconds(limits.sampling_s, 1e9, at.key("sampling_s"))?,
                host_sampling_ns: nanoseconds(
                    limits.host_sampling_s,
                    1e9,
                    at.key("host_sampling_s"),
                )?,
                timeout_ns: timeout.map_or(own_timeout, |timeout| timeout.as_nanos() as u64),
            })
        };
        let compiling = |limits: &Limits, at: At<'_>| match limits.compile_blocks {
            Some(blocks) if !(2..=256).contains(&blocks) => {
                Err(at.key("compile_blocks").error("expected a number from 2 to 256"))
            }
            blocks => Ok(Compiling {
                blocks: blocks.unwrap_or(0),
                suspects_only: limits.compile_suspects_only,
            }),
        };
        Ok(Self {
            compiling: [
                compiling(&file.gpu, root.key("gpu"))?,
                compiling(&file.software, root.key("software"))?,
            ],
            corpus_cases: file.corpus_cases,
            gpu: profile(&file.gpu, root.key("gpu"))?,
            software: profile(&file.software, root.key("software"))?,
        })
    }

    pub fn both(&self) -> [&Profile; 2] {
        [&self.gpu, &self.software]
    }

    pub fn compiling(&self, is_software: bool) -> Compiling {
        self.compiling[usize::from(is_software)]
    }

    /// The limits for a corpus of this many cases.
    pub fn for_corpus(&self, is_software: bool, cases: usize) -> Profile {
        let mut profile = self.for_adapter(is_software).clone();
        if let Some(most) = self.corpus_cases.filter(|most| cases > most.get() as usize) {
            profile.sampling_ns =
                profile.sampling_ns.saturating_mul(most.get().into()) / cases as u64;
        }
        profile
    }

    pub fn for_adapter(&self, is_software: bool) -> &Profile {
        if is_software { &self.software } else { &self.gpu }
    }
}

fn positive(value: f64, at: At<'_>) -> Result<f64, InputError> {
    if value > 0.0 && value <= 1e9 {
        Ok(value)
    } else {
        Err(at.error("expected a number above 0, and at most 1e9"))
    }
}

fn ascending<T: Copy + Ord + std::fmt::Display>(
    values: &[T],
    range: std::ops::RangeInclusive<T>,
    at: At<'_>,
) -> Result<Vec<T>, InputError> {
    if values.is_empty()
        || !values.is_sorted_by(|a, b| a < b)
        || !values.iter().all(|value| range.contains(value))
    {
        return Err(at.error(format!(
            "expected ascending numbers from {} to {}",
            range.start(),
            range.end()
        )));
    }
    Ok(values.to_vec())
}
