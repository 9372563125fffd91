//! Who has used each piece of a workgroup variable since the last barrier.

use shader_bench_spirv::Site;
use shader_bench_spirv::graph::NodeId;

use crate::kernel::Mode;
use crate::lanes::LANES;

/// One invocation's use of a piece.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Use {
    /// Its index in the workgroup.
    pub invocation: u32,
    /// Counts workgroups and their barriers, from 1.
    pub epoch: u32,
    /// Counts the barriers of its subgroup.
    pub phase: u32,
    pub site: Site,
}

impl Use {
    fn subgroup(&self) -> u32 {
        self.invocation / LANES as u32
    }

    /// Whether nothing makes sure which of the two comes first.
    fn is_unordered_with(&self, later: &Self) -> bool {
        let is_apart = self.subgroup() == later.subgroup() && self.phase != later.phase;
        self.epoch == later.epoch && self.invocation != later.invocation && !is_apart
    }
}

/// The last use and one by another invocation, if possible of another subgroup. Whatever races
/// with any use races with one of these.
#[derive(Clone, Copy, Default)]
struct Uses([Use; 2]);

impl Uses {
    fn add(&mut self, new: Use) {
        let [other, last] = &mut self.0;
        let is_worth_more = other.epoch == new.epoch && other.subgroup() != last.subgroup();
        if last.invocation != new.invocation && !is_worth_more {
            *other = *last;
        }
        *last = new;
    }

    fn unordered_with(&self, later: &Use) -> Option<Use> {
        self.0.into_iter().find(|it| it.is_unordered_with(later))
    }
}

#[derive(Clone, Copy, Default)]
struct Piece {
    reads: Uses,
    writes: Uses,
    atomics: Uses,
    /// What was written last, if all invocations would write the same.
    value: Option<NodeId>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Race {
    /// In bytes.
    pub offset: u64,
    /// Each use, and whether it writes.
    pub uses: [(Use, bool); 2],
}

#[derive(Default)]
pub(super) struct Shadow {
    pieces: Vec<Piece>,
    /// A piece has `1 << shift` bytes.
    shift: u32,
}

impl Shadow {
    /// `piece` is the size of the variable's smallest scalar.
    pub fn new(bytes: u64, piece: u8) -> Self {
        let shift = piece.trailing_zeros();
        Self { pieces: vec![Piece::default(); (bytes >> shift) as usize], shift }
    }

    /// Writes of one value do not race with each other, since their order cannot show.
    pub fn record(&mut self, offset: u64, mode: Mode, new: Use) -> Option<Race> {
        let piece = self.pieces.get_mut((offset >> self.shift) as usize)?;
        let is_same = matches!(mode, Mode::Write(Some(value)) if piece.value == Some(value));
        let write = piece.writes.unordered_with(&new).filter(|_| !is_same);
        let write = write.or_else(|| {
            piece.atomics.unordered_with(&new).filter(|_| !matches!(mode, Mode::Atomic { .. }))
        });
        let read = || piece.reads.unordered_with(&new).filter(|_| mode != Mode::Read && !is_same);
        let earlier = write.map(|it| (it, true)).or_else(|| read().map(|it| (it, false)));
        match mode {
            Mode::Read => piece.reads.add(new),
            Mode::Atomic { .. } => piece.atomics.add(new),
            Mode::Write(value) => {
                piece.writes.add(new);
                piece.value = value;
            }
        }
        earlier.map(|earlier| Race { offset, uses: [earlier, (new, mode != Mode::Read)] })
    }
}
