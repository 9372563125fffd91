//! What the addresses of one access by a group of lanes mean to caches and banks.

use shader_bench_record::Count;
use shader_bench_spirv::graph::{Cell, SpaceId};

use super::memory::Image;
use crate::cost::{Demand, LINE, Rereads, Tally};
use crate::lanes::{LANES, Lanes, lanes_of};
use crate::section::Mode;

const SECTOR: u64 = 32;
/// Atomic updates within this many bytes wait for each other.
const SLICE: u64 = 512;
const BANKS: usize = 32;
/// The most bytes that one lane gets in a turn, even if all lanes read one address.
const CACHE_WIDTH: u32 = 4;
const WORKGROUP_WIDTH: u32 = 8;
/// The first-level cache looks up one line in its first turn, and this many in each further one.
const LINES_IN_A_TURN: u32 = 4;
/// A store takes the time of this many sectors for each line, however little of it is written.
const LEAST_SECTORS_OF_A_STORE: u32 = 2;
const CACHED_SECTORS: usize = 4096;
const COUNTERS: usize = 1024;

/// How far one warp has come, as the cache sees it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reader {
    /// Its first invocation.
    pub warp: usize,
    /// The sections that it has entered, and the cache lines that it has read.
    pub visits: u64,
    pub lines: u64,
    /// Those lines that it was the first of its workgroup to read.
    pub new_lines: u64,
}

/// A sector in the cache, and who read it last.
#[derive(Clone, Copy, Default)]
struct Cached {
    sector: u64,
    workgroup: u64,
    reader: Reader,
    /// Whether several warps have. They then keep it in the cache for each other.
    is_shared: bool,
}

/// The distinct words of one access, and the most of them that lie in one bank.
struct BankUse {
    words: u32,
    turns: u32,
}

pub(super) struct Traffic {
    cache: Vec<Cached>,
    rereads: Rereads,
    workgroup: u64,
    /// Atomic updates, by a hash of the slice.
    updates: Vec<u64>,
    addresses: Vec<u64>,
}

fn slot(key: u64, slots: usize) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize % slots
}

fn key(space: SpaceId, sector: u64) -> u64 {
    sector ^ (space as u64) << 44
}

/// The distinct pieces of `size` bytes that accesses at ascending addresses touch.
fn pieces(addresses: &[u64], bytes: u8, size: u64, mut each: impl FnMut(u64)) {
    let shift = size.trailing_zeros();
    let mut next = 0;
    for &address in addresses {
        let end = (address.saturating_add(u64::from(bytes) - 1) >> shift) + 1;
        (next.max(address >> shift)..end).for_each(&mut each);
        next = end;
    }
}

/// The most lanes that have one address.
fn most_alike(addresses: &[u64]) -> u64 {
    addresses.chunk_by(|a, b| a == b).map(|alike| alike.len() as u64).max().unwrap_or(0)
}

impl Traffic {
    pub fn new() -> Self {
        let cache = vec![Cached::default(); CACHED_SECTORS];
        let updates = vec![0; COUNTERS];
        Self {
            cache,
            rereads: Rereads::default(),
            workgroup: 0,
            updates,
            addresses: Vec::with_capacity(LANES),
        }
    }

    /// Workgroups are taken to share no part of a large buffer in the first-level cache.
    pub fn begin_workgroup(&mut self) {
        self.workgroup += 1;
    }

    /// The updates of the busiest slice since the last call.
    pub fn take_contention(&mut self) -> u64 {
        self.updates.iter_mut().map(std::mem::take).max().unwrap_or(0)
    }

    /// Those since the last call.
    pub fn take_rereads(&mut self) -> Rereads {
        std::mem::take(&mut self.rereads)
    }

    fn gather(&mut self, mask: u32, address: impl Fn(usize) -> u64) {
        self.addresses.clear();
        match mask {
            u32::MAX => self.addresses.extend((0..LANES).map(address)),
            _ => self.addresses.extend(lanes_of(mask).map(address)),
        }
        if !self.addresses.is_sorted() {
            self.addresses.sort_unstable();
        }
    }

    /// Sends the gathered addresses to the far memory, and gives the count of their sectors.
    fn fetch(&mut self, cell: Cell, mode: Mode, reader: &mut Reader, tally: &mut Tally) -> u32 {
        let before = *reader;
        let mut sectors = 0;
        let mut missed = 0;
        let mut new_lines = 0;
        pieces(&self.addresses, cell.bytes, SECTOR, |sector| {
            sectors += 1;
            if mode != Mode::Read {
                return;
            }
            let reader = before;
            let (sector, workgroup) = (key(cell.space, sector), self.workgroup);
            let is_cached = |sector: u64| {
                let cached = &self.cache[slot(sector, CACHED_SECTORS)];
                (cached.sector, cached.workgroup) == (sector, workgroup)
            };
            let is_hit = is_cached(sector);
            new_lines += u64::from(!is_hit && !(1..LINE / SECTOR).any(|at| is_cached(sector ^ at)));
            let cached = &mut self.cache[slot(sector, CACHED_SECTORS)];
            let is_shared = is_hit && (cached.is_shared || cached.reader.warp != reader.warp);
            let old = std::mem::replace(cached, Cached { sector, workgroup, reader, is_shared });
            missed += u64::from(!is_hit);
            if is_hit && !is_shared && old.reader.visits != reader.visits {
                // It may have read the same few lines again and again.
                let distinct = (reader.lines - old.reader.lines).min(reader.new_lines);
                let distance = distinct.max(1).ilog2() as usize;
                self.rereads[distance.min(self.rereads.len() - 1)] += 1.0;
            }
        });
        tally[Demand::SectorsRead] += missed as f64;
        reader.new_lines += new_lines;
        sectors
    }

    /// Charges the first-level cache for the gathered addresses, and gives the count of their lines.
    fn pass_near(&self, cell: Cell, tally: &mut Tally) -> u32 {
        let mut lines = 0_u32;
        pieces(&self.addresses, cell.bytes, LINE, |_| lines += 1);
        let turns = match lines {
            0 | 1 => lines,
            _ => self.banks(cell).turns.max(1 + (lines - 1).div_ceil(LINES_IN_A_TURN)),
        };
        tally[Demand::Wavefronts] += f64::from(turns.max(u32::from(cell.bytes) / CACHE_WIDTH));
        lines
    }

    fn banks(&self, cell: Cell) -> BankUse {
        let mut banks = [0_u32; BANKS];
        pieces(&self.addresses, cell.bytes, 4, |word| banks[word as usize % BANKS] += 1);
        BankUse { words: banks.iter().sum(), turns: banks.into_iter().max().unwrap_or(0) }
    }

    /// A read of a buffer that stays in the first-level cache.
    pub fn near_storage(&mut self, cell: Cell, bases: &Lanes, mask: u32, tally: &mut Tally) {
        self.gather(mask, |lane| bases[lane].wrapping_add(cell.offset));
        pieces(&self.addresses, cell.bytes, SECTOR, |_| tally[Count::MemorySectors] += 1.0);
        self.pass_near(cell, tally);
    }

    /// Sends the gathered addresses through both caches, and gives the count of their sectors.
    fn pass_both(&mut self, cell: Cell, mode: Mode, reader: &mut Reader, tally: &mut Tally) -> u32 {
        let sectors = self.fetch(cell, mode, reader, tally);
        let lines = self.pass_near(cell, tally);
        match mode {
            Mode::Read => reader.lines += u64::from(lines),
            Mode::Write(_) => {
                tally[Demand::SectorsWritten] +=
                    f64::from(sectors.max(LEAST_SECTORS_OF_A_STORE * lines));
            }
            Mode::Atomic { .. } => {}
        }
        sectors
    }

    /// An access to a local array of `bytes`. It lies in memory word by word, with the lanes side by side.
    pub fn local(
        &mut self,
        (cell, mode): (Cell, Mode),
        bytes: u64,
        bases: &Lanes,
        mask: u32,
        reader: &mut Reader,
        tally: &mut Tally,
    ) {
        let start = bytes.wrapping_mul(reader.warp as u64);
        for word in 0..u64::from(cell.bytes).div_ceil(4) {
            let row = |lane: usize| bases[lane].wrapping_add(cell.offset) % bytes / 4 + word;
            self.gather(mask, |lane| start.wrapping_add(row(lane) * LINE + 4 * lane as u64));
            self.pass_both(Cell { bytes: 4, ..cell }, mode, reader, tally);
        }
    }

    pub fn storage(
        &mut self,
        (cell, mode): (Cell, Mode),
        bases: &Lanes,
        mask: u32,
        reader: &mut Reader,
        tally: &mut Tally,
    ) {
        self.gather(mask, |lane| bases[lane].wrapping_add(cell.offset));
        let sectors = self.pass_both(cell, mode, reader, tally);
        tally[Count::MemorySectors] += f64::from(sectors);
        let Mode::Atomic { is_uniform } = mode else { return };
        for sector in self.addresses.chunk_by(|a, b| a / SECTOR == b / SECTOR) {
            let updates = if is_uniform { 1 } else { most_alike(sector) };
            self.updates[slot(key(cell.space, sector[0] / SLICE), COUNTERS)] += updates;
            tally[Demand::Atomics] += updates as f64;
        }
    }

    /// A sector holds a part of two rows.
    pub fn texture(
        &mut self,
        cell: Cell,
        mode: Mode,
        image: Image,
        at: [&Lanes; 2],
        mask: u32,
        tally: &mut Tally,
    ) {
        let texel = image.channels * image.number.bytes() as u64;
        self.gather(mask, |lane| (at[1][lane] / 2) << 24 | (at[0][lane] * texel * 2) & 0xff_ffff);
        let sectors = self.fetch(cell, mode, &mut Reader::default(), tally);
        tally[Demand::SectorsWritten] += if mode == Mode::Read { 0.0 } else { sectors.into() };
    }

    /// A constant buffer serves one address at a time.
    pub fn constant(&mut self, bases: &Lanes, mask: u32, tally: &mut Tally) {
        self.gather(mask, |lane| bases[lane]);
        tally[Demand::Wavefronts] += self.addresses.chunk_by(|a, b| a == b).count() as f64;
    }

    pub fn workgroup(
        &mut self,
        cell: Cell,
        mode: Mode,
        bases: &Lanes,
        mask: u32,
        tally: &mut Tally,
    ) {
        self.gather(mask, |lane| bases[lane].wrapping_add(cell.offset));
        let BankUse { words, turns } = self.banks(cell);
        tally[Count::BankConflicts] += f64::from(turns - words.div_ceil(BANKS as u32));
        tally[Demand::Wavefronts] += match mode {
            Mode::Atomic { is_uniform: false } => {
                1.0 + most_alike(&self.addresses).max(turns.into()) as f64
            }
            Mode::Atomic { is_uniform: true } => 3.0,
            _ => turns.max(u32::from(cell.bytes) / WORKGROUP_WIDTH).into(),
        };
    }
}
