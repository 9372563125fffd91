//! From what a pass asks of each part of a GPU to one estimate, in cycles of one of its cores.
//!
//! The parts work at the same time, so the busiest of them decides most of the cost. The weights are
//! those of an H200. The figure `core` measures several of them, and the others are fitted on half of
//! the pairs of the figure `work`, and on `fitted-ladders`. [`crate::wait`] has the latencies.

use std::ops::{AddAssign, Index, IndexMut};

use shader_bench_record::{Count, Counts, Work};

use crate::wait::{Wait, latency};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Demand {
    /// For a group of 32 lanes, as are the next nine.
    Instructions,
    /// Those that all lanes agree on, which unrolling or a scalar unit mostly removes.
    UniformInstructions,
    /// Those of `Instructions` that run at half the rate: logic, shifts, comparisons and choices.
    LogicInstructions,
    SlowInstructions,
    /// Those of `Instructions` that are in loops which a compiler may unroll in part.
    InShortLoops,
    /// Of loops with wgpu's guard.
    Turns,
    Barriers,
    /// Turns of the first-level cache and of workgroup memory.
    Wavefronts,
    /// Those of them that a compiler may save by joining accesses.
    JoinableWavefronts,
    /// Loads and stores of values for which there is no register.
    Spills,
    /// Sectors that a workgroup reads for the first time.
    SectorsRead,
    SectorsWritten,
    /// Updates of a sector of a storage buffer.
    Atomics,
}

const DEMANDS: usize = Demand::Atomics as usize + 1;

/// Counts and demands. Those of a sample are scaled up, so they need not be whole.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Tally {
    counts: [f64; Count::ALL.len()],
    demands: [f64; DEMANDS],
}

macro_rules! indexes {
    ($key:ty, $field:ident) => {
        impl Index<$key> for Tally {
            type Output = f64;

            fn index(&self, key: $key) -> &f64 {
                &self.$field[key as usize]
            }
        }

        impl IndexMut<$key> for Tally {
            fn index_mut(&mut self, key: $key) -> &mut f64 {
                &mut self.$field[key as usize]
            }
        }
    };
}

indexes!(Count, counts);
indexes!(Demand, demands);

/// The sectors that a warp alone reads again in a later turn, by the base-2 logarithm of the cache
/// lines that it has read in between.
pub(crate) type Rereads = [f64; 12];

/// What a pass asks as a whole, and no line of it does.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Occupation {
    pub workgroups: f64,
    /// How many of them a core holds at once.
    pub resident: f64,
    pub warps_in_a_workgroup: f64,
    pub rereads: Rereads,
    /// How long each would take on a core by itself, added up.
    pub latency: Wait,
    /// That of the slowest, which the pass cannot end before.
    pub longest: Wait,
    /// The atomic updates of the slice of memory that gets the most.
    pub contention: f64,
    /// Of the buffers and textures that it binds.
    pub data_bytes: f64,
}

/// The parts of a GPU that a pass can keep busy. The first few follow from its counts alone.
const PARTS: usize = 10;
const COUNTED_PARTS: usize = 6;
const ISSUE: usize = 0;
const NEAR_MEMORIES: usize = 2;
const FAR_MEMORIES: usize = 3;
const DOUBTS: usize = 2 * PARTS + 3;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    pub cycles: f64,
    parts: [f64; PARTS],
    /// Those of the near memories if a compiler joins all the accesses that it can.
    joined_near: f64,
    /// The cycles on other GPUs and with other compilers. See [`Tally::doubts`].
    doubted: [f64; DOUBTS],
    /// The cycles if each core has more work, as it would at a small case's real size.
    crowded: f64,
    /// The warps that its work is dealt out to.
    warps: f64,
    /// The cycles on a GPU that is not scaled down to the data.
    at_full_size: f64,
    /// How far the work exceeds what keeps that GPU busy. It is negative for light passes.
    surplus: f64,
}

const CORES: f64 = 132.0;
const WARPS_OF_A_CORE: u32 = 64;
/// All the warps of a core share them.
const REGISTERS_OF_A_LANE: u32 = 2048;
const CYCLES_IN_A_NANOSECOND: f64 = 1.98;
const BYTES_FOR_A_CORE: f64 = 32_768.0;
const PASS: f64 = 2600.0;
const WORKGROUP: f64 = 160.0;
const CONTENDED_ATOMIC: f64 = 1.5;
/// The data of a pass stays in the last cache up to this size, and none of it at half as much again.
const CACHE: f64 = 32.0 * 1024.0 * 1024.0;
/// The workgroup memory of a core, and its first-level cache. Under Vulkan the split is fixed, as the
/// figure `core` shows, although CUDA can give a kernel 228 KiB.
const WORKGROUP_BYTES: u64 = 48 * 1024;
const NEAR_BYTES: f64 = 192.0 * 1024.0;
/// A buffer up to this size keeps its place there while other data streams by.
const TABLE_BYTES: f64 = 32.0 * 1024.0;
pub(crate) const LINE: u64 = 128;
const READ_SECTOR: f64 = 1.2;
const UNCACHED_SECTOR: f64 = 2.4;
/// How far the time of any one part may be off.
const DOUBT: f64 = 2.0;
/// A part that changes by a smaller share of the cost neither gains nor loses.
const SLIGHT: f64 = 0.01;
/// From this ratio of warps on, each thread has another job.
const RECAST: f64 = 1.5;
/// How far the whole time may then be off. On the ladders, four modest steps in five are within it.
const DOUBT_IF_RECAST: f64 = 1.25;
/// How many times as much work each core may have at a small case's real size.
const CROWDING: f64 = 8.0;
/// Work of this many launches keeps the whole GPU busy, however little data it has.
const HEAVY: f64 = 4.0;
/// How far the busiest part hides the others. With 1 they would add up.
const OVERLAP: f64 = 3.0;

/// The GPU is taken to be as large as the data can keep busy, so that a case that was made small
/// for a software renderer is judged as a large one would be.
pub(crate) fn cores(largest_buffer: u64) -> f64 {
    (largest_buffer as f64 / BYTES_FOR_A_CORE).clamp(1.0, CORES)
}

/// Whether a buffer stays in the first-level cache, which shrinks with the GPU.
pub(crate) fn stays_near(bytes: u64, cores: f64) -> bool {
    bytes as f64 <= TABLE_BYTES * cores / CORES
}

/// What a pass costs that does nothing.
pub(crate) fn launch(cores: f64) -> f64 {
    PASS * cores
}

/// What a call takes beyond its launches on the whole GPU, if it does `scale` times `work` in this
/// many workgroups. It is right to within a factor of two or so, which is enough to choose a size.
pub fn nanoseconds(work: &Work, scale: f64, workgroups: f64) -> f64 {
    (work.cost - work.launch_cost) * scale / workgroups.clamp(1.0, CORES) / CYCLES_IN_A_NANOSECOND
}

/// How many workgroups a core holds at once. `registers` are those of an invocation.
pub(crate) fn resident(warps: u32, workgroup_bytes: u64, registers: u32) -> f64 {
    let warps_held = (REGISTERS_OF_A_LANE / registers.next_multiple_of(8)).min(WARPS_OF_A_CORE);
    let for_memory = WORKGROUP_BYTES / workgroup_bytes.max(1);
    u64::from(warps_held / warps.max(1)).min(for_memory).clamp(1, 32) as f64
}

impl Occupation {
    /// The sectors that leave the first-level cache before they are read again. The warps of a core
    /// take turns, so each has only its share of that cache.
    fn evicted(&self, cores: f64) -> f64 {
        let held = (self.workgroups / cores).min(self.resident).max(1.0);
        let lines = NEAR_BYTES / LINE as f64;
        let share = lines / (held * self.warps_in_a_workgroup).max(1.0);
        // The distances of a class lie between its own and twice that.
        let lost = |class: u32| (f64::from(2 << class) / share - 1.0).clamp(0.0, 1.0);
        (0..).zip(self.rereads).map(|(class, sectors)| sectors * lost(class)).sum()
    }
}

impl Tally {
    /// `lanes` scales the counts, and `warps` the demands.
    pub fn add(&mut self, other: &Self, lanes: f64, warps: f64) {
        self.counts.iter_mut().zip(other.counts).for_each(|(sum, count)| *sum += count * lanes);
        self.demands.iter_mut().zip(other.demands).for_each(|(sum, demand)| *sum += demand * warps);
    }

    /// The cycles of each part: issue, special functions, the near memories, the far ones, atomics, logic.
    pub fn cycles(&self) -> [f64; COUNTED_PARTS] {
        use Demand::*;
        let issued = self[Instructions] + 0.25 * self[UniformInstructions] + 10.0 * self[Turns];
        [
            0.27 * issued + 1.5 * self[Barriers],
            2.0 * self[SlowInstructions],
            self[Wavefronts] + 3.7 * self[Spills],
            READ_SECTOR * self[SectorsRead] + 2.2 * self[SectorsWritten],
            7.5 * self[Atomics],
            0.5 * self[LogicInstructions],
        ]
    }

    /// The part of a pass's cost that falls to this part of its work. The busiest parts weigh most.
    pub fn share_of(&self, whole: &Self) -> f64 {
        let weighed = |tally: &Self| {
            let parts = tally.cycles().into_iter().zip(whole.cycles());
            parts.map(|(own, all)| own * libm::pow(all, OVERLAP - 1.0)).sum::<f64>()
        };
        weighed(self) / weighed(whole).max(f64::MIN_POSITIVE)
    }

    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        Count::ALL.iter().for_each(|&count| counts[count] = self[count].round() as u64);
        counts
    }

    fn parts(&self, occupation: &Occupation, cores: f64) -> [f64; PARTS] {
        let workgroups = occupation.workgroups.max(1.0);
        let idleness = (cores / workgroups).max(1.0);
        let waves = (workgroups / occupation.resident.max(1.0)).max(cores);
        let sectors = self[Demand::SectorsRead] + self[Demand::SectorsWritten];
        let uncached = ((occupation.data_bytes - CACHE) / (CACHE / 2.0)).clamp(0.0, 1.0);
        let [all, longest] = [occupation.latency, occupation.longest]
            .map(|wait| wait.with_loads_of(latency::FAR + uncached * latency::UNCACHED));
        let turnover = latency::WORKGROUP + latency::WARP * occupation.warps_in_a_workgroup;
        let whole = [
            WORKGROUP * occupation.workgroups,
            ((all / workgroups + turnover) * waves).max(longest * cores),
            CONTENDED_ATOMIC * occupation.contention * cores,
            UNCACHED_SECTOR * uncached * sectors.min(occupation.data_bytes / 32.0),
        ];
        let mut counted = self.cycles();
        counted[FAR_MEMORIES] += READ_SECTOR * occupation.evicted(cores);
        let mut parts = counted.map(|cycles| cycles * idleness).into_iter().chain(whole);
        [(); PARTS].map(|()| parts.next().unwrap_or(0.0))
    }

    /// The share of the near memories' cycles that no compiler can save by joining accesses.
    fn left_by_joining(&self) -> f64 {
        1.0 - self[Demand::JoinableWavefronts] / self.cycles()[NEAR_MEMORIES].max(1.0)
    }

    /// The cycles of the parts under each assumption that may be as true as the usual one.
    fn doubts(&self, usual: [f64; PARTS]) -> [[f64; PARTS]; DOUBTS] {
        let mut doubts = [usual; DOUBTS];
        let [joined, unrolled, in_turn, other_gpus @ ..] = &mut doubts;
        // No part hides another, as if they were one.
        *in_turn = [0.0; PARTS];
        in_turn[ISSUE] = usual.iter().sum();
        // Unrolling drops most of the counting of short loops, and joins the loads of their turns.
        let saved = self[Demand::InShortLoops] / self[Demand::Instructions].max(1.0) / DOUBT;
        [ISSUE, NEAR_MEMORIES].into_iter().for_each(|part| unrolled[part] *= 1.0 - saved);
        joined[NEAR_MEMORIES] *= self.left_by_joining();
        for (index, parts) in other_gpus.iter_mut().enumerate() {
            parts[index / 2] *= [DOUBT, DOUBT.recip()][index % 2];
        }
        doubts
    }

    pub fn cost(&self, occupation: &Occupation, cores: f64) -> Cost {
        let parts = self.parts(occupation, cores);
        let fewer_cores = if cores < CORES { cores / CROWDING } else { cores };
        Cost {
            cycles: overlapped(parts, cores),
            parts,
            joined_near: parts[NEAR_MEMORIES] * self.left_by_joining(),
            doubted: self.doubts(parts).map(|parts| overlapped(parts, cores)),
            crowded: overlapped(self.parts(occupation, fewer_cores), cores),
            warps: occupation.workgroups * occupation.warps_in_a_workgroup,
            at_full_size: overlapped(self.parts(occupation, CORES), CORES),
            surplus: self.cycles().into_iter().fold(0.0, f64::max) - HEAVY * launch(CORES),
        }
    }
}

/// The cycles of a pass whose parts work at the same time.
fn overlapped(parts: [f64; PARTS], cores: f64) -> f64 {
    let powers = parts.into_iter().map(|part| libm::pow(part, OVERLAP));
    launch(cores) + libm::pow(powers.sum(), OVERLAP.recip())
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.cycles += other.cycles;
        self.joined_near += other.joined_near;
        self.crowded += other.crowded;
        self.warps += other.warps;
        self.at_full_size += other.at_full_size;
        self.surplus += other.surplus;
        self.parts.iter_mut().zip(other.parts).for_each(|(sum, own)| *sum += own);
        self.doubted.iter_mut().zip(other.doubted).for_each(|(sum, own)| *sum += own);
    }
}

impl Cost {
    /// Whether some part is busier than in `other`, by enough to matter.
    fn asks_more_than(&self, other: &Self) -> bool {
        let mut both = self.parts.iter().zip(other.parts);
        both.any(|(own, other)| own - other > SLIGHT * self.cycles)
    }

    /// The least and the greatest change from `baseline` on any of the GPUs, as fractions. A change
    /// that only adds work, or only saves it, counts for no less than on the usual GPU, unless it gives
    /// each thread another job. One that only regroups the same work counts for just that.
    pub fn changes_from(&self, baseline: &Self) -> [f64; 2] {
        let own = self.cycles / baseline.cycles - 1.0;
        let is_a_trade = self.asks_more_than(baseline) && baseline.asks_more_than(self);
        let others = self.doubted.iter().zip(baseline.doubted).map(|(new, old)| new / old - 1.0);
        let at_full_size = self.at_full_size / baseline.at_full_size - 1.0;
        let others = others.chain((baseline.surplus > 0.0).then_some(at_full_size));
        let counted = self.parts.iter().zip(baseline.parts).take(COUNTED_PARTS);
        let mut counted = counted.chain([(&self.joined_near, baseline.joined_near)]);
        let is_other_work = counted.any(|(new, old)| (new - old).abs() > SLIGHT * self.cycles);
        let counts = |other: &f64| is_a_trade || other.abs() > own.abs() || other * own < 0.0;
        let is_recast = self.warps.max(baseline.warps) > RECAST * self.warps.min(baseline.warps);
        let recast = [DOUBT_IF_RECAST, DOUBT_IF_RECAST.recip()].map(|off| (1.0 + own) * off - 1.0);
        let others = others.filter(counts).chain(recast.into_iter().filter(|_| is_recast));
        // A small case may wait where the real one is busy, so that its change has no sure size.
        let others = others.chain([self.crowded / baseline.crowded - 1.0]);
        let others = others.filter(|_| is_other_work);
        others.fold([own; 2], |[low, high], change| [low.min(change), high.max(change)])
    }
}
