//! What `--filter`, `--shard` and a resumed record say of which cases run.

use std::collections::HashSet;

use regex_lite::Regex;
use shader_bench_builds::Build;
use shader_bench_record::Case;

use crate::error::Error;
use crate::options::Options;

pub struct Choice<'a> {
    options: &'a Options,
    builds: &'a [Build],
    /// The ids of a resumed record, which take the filter's place.
    recorded: Option<HashSet<&'a String>>,
    filter: Option<Regex>,
}

/// The ids of a case's entries, one for each candidate.
pub fn entry_ids(builds: &[Build], case: &str) -> Vec<String> {
    match &builds[1..] {
        several @ [_, _, ..] => {
            several.iter().map(|build| Case::qualified(case, Some(&build.label))).collect()
        }
        _ => vec![case.to_owned()],
    }
}

impl<'a> Choice<'a> {
    pub fn new(options: &'a Options, builds: &'a [Build]) -> Result<Self, Error> {
        let resumed = options.resumed.as_ref();
        let recorded = resumed.map(|record| record.selection.cases.iter().collect());
        let filter = options.pattern()?.filter(|_| resumed.is_none());
        Ok(Self { options, builds, recorded, filter })
    }

    pub fn entry_ids(&self, case: &str) -> Vec<String> {
        entry_ids(self.builds, case)
    }

    pub fn takes_all(&self) -> bool {
        self.recorded.is_none() && self.filter.is_none()
    }

    pub fn takes(&self, case: &str) -> bool {
        self.recorded.as_ref().is_none_or(|ids| ids.contains(&self.entry_ids(case)[0]))
            && self.takes_file(case)
    }

    /// A file that has no case goes by its path.
    pub fn takes_file(&self, path: &str) -> bool {
        self.filter.as_ref().is_none_or(|filter| filter.is_match(path))
    }

    /// Whether a case in which the builds do not differ is left out. A resumed record has chosen.
    pub fn leaves_out_unchanged(&self) -> bool {
        self.options.only_changed && self.recorded.is_none()
    }

    /// The index, from 1, and the count.
    pub fn shard(&self) -> Option<(u32, u32)> {
        match &self.options.resumed {
            Some(record) => record.selection.shard.as_ref().map(|shard| (shard.index, shard.count)),
            None => self.options.shard.map(|shard| (shard.index, shard.count)),
        }
    }

    /// Call this if no case was taken. `examples` are ids of those that there are.
    pub fn refuse_idle_filter(&self, examples: &[String]) -> Result<(), Error> {
        let Some(filter) = &self.filter else { return Ok(()) };
        Err(Error::Options(format!(
            "--filter {filter} selects no case\n  ids look like {}; `bench list` prints them all",
            examples.join(", ")
        )))
    }
}
