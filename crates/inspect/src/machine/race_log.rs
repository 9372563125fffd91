//! Every race on one variable, with the values that each racing read could have got.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use shader_bench_spirv::graph::{Class, SpaceId};

use super::order::{Order, Use};
use super::shadow::{Act, Race};

/// Each access is compared with this many writes to its address at most.
const MAX_WRITES: usize = 32;
/// So many reads are enough to tell whether the data are dull.
const MAX_UNCHANGED_READS: usize = 1 << 14;

/// One load, store or atomic operation of one invocation.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub made: Use,
    pub address: u64,
    pub is_atomic: bool,
    /// What the address held before it, and what it stored, if anything.
    pub old: u64,
    pub new: Option<u64>,
}

impl Access {
    fn reads(&self) -> bool {
        self.is_atomic || self.new.is_none()
    }

    /// It is the same in another run of the same workgroups, even one that branches otherwise.
    pub fn read_id(&self) -> ReadId {
        let Use { workgroup, invocation, epoch, phase, .. } = self.made;
        ([workgroup, invocation, epoch, phase], self.address)
    }
}

pub(crate) type ReadId = ([u32; 4], u64);

/// A read whose result depends on the order of the threads.
#[derive(Clone, Copy)]
pub(crate) struct RacingRead {
    pub id: ReadId,
    pub race: Race,
    /// Two results that it may have.
    pub values: [u64; 2],
}

#[derive(Default)]
struct History {
    reads: Vec<Access>,
    writes: Vec<Access>,
    /// Racing writes of two values, of which nobody knows which is there now.
    clash: Option<(Race, [u64; 2])>,
}

/// The invocations of each race and what they do, by their workgroups.
pub(crate) type RacingPairs = BTreeMap<[[u64; 3]; 2], BTreeSet<[(u32, Act); 2]>>;

pub(crate) struct RaceLog {
    pub(super) space: SpaceId,
    class: Class,
    histories: FxHashMap<u64, History>,
    /// In the order in which they were found to race. A read may be listed more than once.
    pub racing_reads: Vec<RacingRead>,
    /// The reads that race with a write of the value that was there already.
    unchanged_reads: Vec<RacingRead>,
    pub pairs: RacingPairs,
}

impl RaceLog {
    pub fn new(space: SpaceId, class: Class) -> Self {
        let histories = FxHashMap::default();
        Self {
            space,
            class,
            histories,
            racing_reads: Vec::new(),
            unchanged_reads: Vec::new(),
            pairs: RacingPairs::new(),
        }
    }

    /// Racing writes that have left a buffer with one of two values.
    pub fn lasting_clash(&self) -> Option<Race> {
        let clashes = self.histories.values().filter_map(|history| Some(history.clash?.0));
        clashes.filter(|_| self.class == Class::Storage).min_by_key(|race| race.offset)
    }

    /// Racing reads of workgroup memory that are right in any order only because the data are dull:
    /// at several places, all find one value, and all that is written there is that value too.
    pub fn reads_of_dull_data(&self) -> &[RacingRead] {
        let reads = &self.unchanged_reads[..];
        let is_dull = self.class == Class::Workgroup
            && reads.iter().all(|read| read.values == reads[0].values)
            && reads.iter().any(|read| read.race.offset != reads[0].race.offset);
        if is_dull { reads } else { &[] }
    }

    pub(super) fn record(&mut self, order: &Order, access: Access) {
        let history = self.histories.entry(access.address).or_default();
        if self.class == Class::Workgroup {
            let latest = history.reads.last().into_iter().chain(history.writes.last());
            let latest = latest.map(|earlier| (earlier.made.workgroup, earlier.made.epoch)).max();
            match latest {
                Some((workgroup, _)) if workgroup != access.made.workgroup => {
                    *history = History::default()
                }
                Some((_, epoch)) if epoch != access.made.epoch => {
                    history.reads.clear();
                    history.writes.clear();
                }
                _ => {}
            }
        }
        let is_rival = |earlier: &&Access| {
            !(earlier.is_atomic && access.is_atomic)
                && order.are_unordered(self.class, &earlier.made, &access.made)
        };
        let party = |access: &Access| (access.made, access.new.map_or(Act::Reads, |_| Act::Writes));
        let between =
            |earlier: &Access| Race::new(order, access.address, [party(earlier), party(&access)]);
        let unchanged = |read: &Access, earlier: &Access| RacingRead {
            id: read.read_id(),
            race: between(earlier),
            values: [read.old; 2],
        };
        let mut race_with = |earlier: &Access| {
            let race = between(earlier);
            let pair = race.parties.map(|party| (party.made.invocation, party.act));
            self.pairs.entry(race.parties.map(|party| party.workgroup)).or_default().insert(pair);
            race
        };

        // What this access may find: the result of a write that races with it, or an earlier clash.
        let mut doubt = history.clash;
        // What it may leave. Only a plain write settles a clash.
        let mut clash = history.clash.filter(|_| access.reads());
        for write in history.writes.iter().filter(is_rival) {
            let written = write.new.unwrap_or(write.old);
            match access.new {
                None if written != write.old => {
                    doubt = doubt.or(Some((race_with(write), [write.old, written])));
                }
                None => self.unchanged_reads.push(unchanged(&access, write)),
                Some(own) if own != written || access.is_atomic || write.is_atomic => {
                    let race = race_with(write);
                    doubt = doubt.or(Some((race, [write.old, written])));
                    clash = clash.or(Some((race, [written, own])));
                }
                _ => {}
            }
        }
        history.clash = clash;
        if let Some((race, values)) = doubt.filter(|_| access.reads()) {
            self.racing_reads.push(RacingRead { id: access.read_id(), race, values });
        }
        match access.new {
            None => history.reads.push(access),
            Some(_) if history.writes.len() == MAX_WRITES => {}
            Some(new) => {
                for read in history.reads.iter().filter(is_rival) {
                    if read.old == new {
                        self.unchanged_reads.push(unchanged(read, read));
                        continue;
                    }
                    let race = race_with(read);
                    let values = [read.old, new];
                    self.racing_reads.push(RacingRead { id: read.read_id(), race, values });
                }
                history.writes.push(access);
            }
        }
        self.unchanged_reads.truncate(MAX_UNCHANGED_READS);
    }
}
