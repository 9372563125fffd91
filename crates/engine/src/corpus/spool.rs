//! Resolved cases, kept in a temporary file until they run.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use shader_bench_record::Sources;
use shader_bench_runner::{Finished, further_intervals};
use shader_bench_workload::CasePlan;

use crate::machine_code::Programs;

#[derive(Serialize, Deserialize)]
pub enum Resolved {
    /// With its sweep's case at the shader's own defaults, if it is the first point.
    Planned(Box<CasePlan>, Option<Box<CasePlan>>),
    /// Nothing of it runs. It has an entry for each candidate.
    Settled(Vec<Finished>, Programs),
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
    /// The start and the length in the file.
    place: (u64, usize),
}

pub struct Spool {
    file: Mutex<File>,
    /// The cases that fall to this run, alternatives together.
    pub families: Vec<Vec<Listed>>,
}

impl Spool {
    pub fn new() -> io::Result<Self> {
        Ok(Self { file: Mutex::new(tempfile::tempfile()?), families: Vec::new() })
    }

    fn file(&self) -> MutexGuard<'_, File> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, resolved: &Resolved, sources: &Sources) -> io::Result<Listed> {
        let (bytes, mut file) = (serde_json::to_vec(&(resolved, sources))?, self.file());
        let place = (file.seek(SeekFrom::End(0))?, bytes.len());
        file.write_all(&bytes)?;
        Ok(match resolved {
            Resolved::Planned(case, _) => Listed {
                id: case.id.clone(),
                family: case.family.clone(),
                workload: case.workload.clone(),
                workload_sha256: case.workload_sha256.clone(),
                further_intervals: further_intervals(std::slice::from_ref(&**case)),
                is_light: case.shader.is_some() && case.family.is_none(),
                place,
            },
            Resolved::Settled(entries, _) => Listed {
                id: entries[0].case.shared_id().to_owned(),
                family: None,
                workload: entries[0].case.workload.clone(),
                workload_sha256: String::new(),
                further_intervals: 0,
                is_light: true,
                place,
            },
        })
    }

    pub fn read(&self, listed: &Listed) -> io::Result<(Resolved, Sources)> {
        let (mut bytes, mut file) = (vec![0; listed.place.1], self.file());
        file.seek(SeekFrom::Start(listed.place.0))?;
        file.read_exact(&mut bytes)?;
        Ok(serde_json::from_slice(&bytes)?)
    }
}
