//! Where a stored value comes from, and where it first parts from another build's.

use std::collections::{HashMap, HashSet};

use shader_bench_spirv::Site;

use super::recorder::{Computed, Watch};
use crate::grid::Grid;
use crate::shader::Shader;

/// How one value came to be stored.
pub struct Origin {
    /// What a message calls the invocation that stored it.
    pub invocation: String,
    /// The file and, if the module has debug lines, the line.
    pub place: String,
    bits: u64,
    workgroup: [u64; 3],
    /// The invocation's index in the workgroup.
    index: usize,
    /// All the data of the workgroup. None if there was too much.
    values: Option<Vec<Computed>>,
    /// The file and the line of each of their sites that has one.
    lines: HashMap<Site, String>,
}

/// The file and the line of the first value that one build has and the other lacks.
#[derive(Debug, PartialEq, Eq)]
pub enum Parting {
    Own(String),
    Other(String),
}

impl Origin {
    pub(super) fn new(watch: Watch, bits: u64, shader: &Shader, grid: &dyn Grid) -> Option<Self> {
        let (seat, lane, site) = watch.store?;
        let sites: HashSet<_> = watch.values.iter().flatten().map(|value| value.site).collect();
        let with_lines = sites.into_iter().filter(|&site| shader.sources.line(site).is_some());
        Some(Self {
            invocation: grid.name(&seat, lane),
            place: shader.place(site),
            bits,
            workgroup: seat.workgroup,
            index: seat.first + lane,
            values: watch.values,
            lines: with_lines.map(|site| (site, shader.place(site))).collect(),
        })
    }

    /// The first value of the storing invocation that the other build's never has. If it got that
    /// from other invocations, it is the first such value of any of them.
    fn first_missing_in(&self, other: &Self) -> Option<&Computed> {
        let key = |value: &Computed| (value.invocation, value.bits);
        let known: HashSet<_> = other.values.as_ref()?.iter().map(key).collect();
        let mut missing = self.values.as_ref()?.iter().filter(|value| !known.contains(&key(value)));
        let own = missing.clone().find(|value| value.invocation == self.index)?;
        if own.is_handed_over { missing.next() } else { Some(own) }
    }

    /// None where that cannot be told: the builds share out the work differently, or the
    /// interpreter finds them to store the same.
    pub fn parting_from(&self, other: &Self) -> Option<Parting> {
        if (self.workgroup, self.index) != (other.workgroup, other.index) || self.bits == other.bits
        {
            return None;
        }
        let line = |origin: &Self, value: &Computed| origin.lines.get(&value.site).cloned();
        match self.first_missing_in(other) {
            Some(value) => line(self, value).map(Parting::Own),
            None => line(other, other.first_missing_in(self)?).map(Parting::Other),
        }
    }
}
