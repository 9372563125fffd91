//! Resolved cases, kept in a temporary file until they run, so that memory does not grow with
//! their number.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use shader_bench_builds::BuildError;
use shader_bench_record::Sources;
use shader_bench_runner::{Finished, further_intervals};
use shader_bench_workload::CasePlan;

use crate::machine_code::Programs;

/// Some cases, each resolved for every build.
#[derive(Default, Serialize, Deserialize)]
pub struct Resolved {
    #[serde(with = "shader_bench_workload::pooled")]
    pub planned: Vec<CasePlan>,
    /// For each sweep among those, its case at the shader's own defaults.
    #[serde(with = "shader_bench_workload::pooled")]
    pub defaults: Vec<CasePlan>,
    pub settled: Vec<Settled>,
}

/// A case of which nothing runs.
#[derive(Serialize, Deserialize)]
pub struct Settled {
    /// One for each candidate.
    pub entries: Vec<Finished>,
    pub programs: Programs,
}

impl Settled {
    pub fn id(&self) -> &str {
        self.entries[0].case.shared_id()
    }
}

impl Resolved {
    pub fn extend(&mut self, other: Self) {
        self.planned.extend(other.planned);
        self.defaults.extend(other.defaults);
        self.settled.extend(other.settled);
    }

    fn retain(&mut self, ids: &HashSet<&str>) {
        self.planned.retain(|case| ids.contains(&*case.id));
        self.settled.retain(|case| ids.contains(case.id()));
        let families: HashSet<_> = self.planned.iter().map(|case| &case.family).collect();
        self.defaults.retain(|case| families.contains(&case.family));
    }
}

/// Where a value lies in the file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Extent {
    start: u64,
    length: usize,
}

/// What is kept in memory of a case.
pub struct Listed {
    pub id: String,
    pub family: Option<String>,
    pub workload: String,
    pub workload_sha256: String,
    pub further_intervals: usize,
    /// Whether it is a guess with no alternatives. Those are small, and can be checked side by side.
    pub is_light: bool,
    pub sources: Extent,
    /// Of the `Resolved` that holds it.
    extent: Extent,
}

pub struct Spool {
    file: Mutex<File>,
    /// The cases that fall to this run, alternatives together.
    pub families: Vec<Vec<Listed>>,
}

impl Spool {
    pub fn new() -> Result<Self, BuildError> {
        let file = tempfile::tempfile().map_err(BuildError::Scratch)?;
        Ok(Self { file: Mutex::new(file), families: Vec::new() })
    }

    pub fn add_sources(&self, sources: &Sources) -> Result<Extent, BuildError> {
        self.write(sources).map_err(BuildError::Scratch)
    }

    pub fn sources(&self, extent: Extent) -> Result<Sources, BuildError> {
        self.read(extent).map_err(BuildError::Scratch)
    }

    pub fn add(&self, resolved: &Resolved, sources: Extent) -> Result<Vec<Listed>, BuildError> {
        let extent = self.write(resolved).map_err(BuildError::Scratch)?;
        let planned = resolved.planned.iter().map(|case| Listed {
            id: case.id.clone(),
            family: case.family.clone(),
            workload: case.workload.clone(),
            workload_sha256: case.workload_sha256.clone(),
            further_intervals: further_intervals(case),
            is_light: case.shader.is_some() && case.family.is_none(),
            sources,
            extent,
        });
        let settled = resolved.settled.iter().map(|case| Listed {
            id: case.id().to_owned(),
            family: None,
            workload: case.entries[0].case.workload.clone(),
            workload_sha256: String::new(),
            further_intervals: 0,
            is_light: true,
            sources,
            extent,
        });
        Ok(planned.chain(settled).collect())
    }

    /// The listed cases, in that order.
    pub fn cases(&self, listed: &[&Listed]) -> Result<Resolved, BuildError> {
        let mut wanted = BTreeMap::<_, HashSet<_>>::new();
        for case in listed {
            wanted.entry(case.extent).or_default().insert(&*case.id);
        }
        let mut all = Resolved::default();
        for (extent, ids) in wanted {
            let mut some: Resolved = self.read(extent).map_err(BuildError::Scratch)?;
            some.retain(&ids);
            all.extend(some);
        }
        let positions: BTreeMap<_, _> = listed.iter().map(|case| &case.id).zip(0_usize..).collect();
        all.planned.sort_by_key(|case| positions.get(&case.id).copied());
        Ok(all)
    }

    fn file(&self) -> MutexGuard<'_, File> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self, value: &impl Serialize) -> io::Result<Extent> {
        let bytes = serde_json::to_vec(value)?;
        let mut file = self.file();
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(&bytes)?;
        Ok(Extent { start, length: bytes.len() })
    }

    fn read<T: DeserializeOwned>(&self, extent: Extent) -> io::Result<T> {
        let mut bytes = vec![0; extent.length];
        let mut file = self.file();
        file.seek(SeekFrom::Start(extent.start))?;
        file.read_exact(&mut bytes)?;
        Ok(serde_json::from_slice(&bytes)?)
    }
}
