//! The latest uses of each piece of a variable that invocations share.
//!
//! This is enough to see that there is a race, or a read of what nothing wrote, in constant time
//! for each access. Whether that matters is left to a trial.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use shader_bench_spirv::graph::{Class, NodeId};

use super::order::{Order, Use};
use crate::section::Mode;

/// The last use and one by another invocation, as far from it as can be: of another workgroup, or
/// else of another subgroup. Whatever races with any use races with one of these.
#[derive(Clone, Copy, Default)]
struct Uses([Use; 2]);

impl Uses {
    fn add(&mut self, class: Class, new: Use) {
        let [other, last] = &mut self.0;
        let is_other_farther = if other.workgroup == new.workgroup {
            other.epoch == new.epoch && other.subgroup() != last.subgroup()
        } else {
            class == Class::Storage && other.workgroup > 0 && last.workgroup == new.workgroup
        };
        if (last.workgroup, last.invocation) != (new.workgroup, new.invocation) && !is_other_farther
        {
            *other = *last;
        }
        *last = new;
    }

    fn last(&self) -> &Use {
        &self.0[1]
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

impl Piece {
    fn add(&mut self, class: Class, mode: Mode, new: Use) {
        match mode {
            Mode::Read => self.reads.add(class, new),
            Mode::Atomic { .. } => self.atomics.add(class, new),
            Mode::Write(value) => {
                self.writes.add(class, new);
                self.value = value;
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Act {
    Reads,
    Writes,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Party {
    pub workgroup: [u64; 3],
    pub made: Use,
    pub act: Act,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Race {
    /// In bytes.
    pub offset: u64,
    /// In the order in which they ran here.
    pub parties: [Party; 2],
}

impl Race {
    pub(super) fn new(order: &Order, offset: u64, uses: [(Use, Act); 2]) -> Self {
        let parties = uses.map(|(made, act)| Party { workgroup: order.place(&made), made, act });
        Self { offset, parties }
    }
}

/// What is wrong with one access.
#[derive(Default)]
pub(super) struct Alarm {
    pub race: Option<Race>,
    /// Whether it reads a piece of workgroup memory that its workgroup has not written.
    pub is_unwritten: bool,
}

enum Pieces {
    All(Vec<Piece>),
    /// A buffer is large, and few of its pieces are watched.
    Used(FxHashMap<u64, Used>),
}

/// Most pieces of a buffer are used once, and then need little memory.
enum Used {
    Once(Mode, Use),
    Often(Box<Piece>),
}

impl Used {
    fn piece(&mut self, class: Class) -> &mut Piece {
        match self {
            Self::Often(piece) => piece,
            &mut Self::Once(mode, first) => {
                let mut piece = Box::<Piece>::default();
                piece.add(class, mode, first);
                *self = Self::Often(piece);
                self.piece(class)
            }
        }
    }
}

pub(super) struct Shadow {
    class: Class,
    pieces: Pieces,
    /// A piece has `1 << shift` bytes.
    shift: u32,
}

impl Shadow {
    /// `piece` is the size of the variable's smallest scalar.
    pub fn new(class: Class, bytes: u64, piece: u8) -> Self {
        let shift = piece.trailing_zeros();
        let pieces = match class {
            Class::Workgroup => Pieces::All(vec![Piece::default(); (bytes >> shift) as usize]),
            _ => Pieces::Used(FxHashMap::default()),
        };
        Self { class, pieces, shift }
    }

    /// Takes in an access to `bytes` bytes. Writes of one value do not race with each other, since
    /// their order cannot show.
    #[inline]
    pub fn record(&mut self, order: &Order, offset: u64, bytes: u8, mode: Mode, new: Use) -> Alarm {
        let class = self.class;
        let mut alarm = Alarm::default();
        let first = offset >> self.shift;
        for index in first..first.saturating_add(u64::from(bytes) >> self.shift) {
            let piece = match &mut self.pieces {
                Pieces::All(pieces) => pieces.get_mut(index as usize),
                Pieces::Used(pieces) => match pieces.entry(index) {
                    Entry::Occupied(used) => Some(used.into_mut().piece(class)),
                    Entry::Vacant(unused) => {
                        unused.insert(Used::Once(mode, new));
                        continue;
                    }
                },
            };
            let Some(piece) = piece else { break };
            let rival = |uses: &Uses, act| {
                let found = uses.0.iter().find(|earlier| order.are_unordered(class, earlier, &new));
                found.map(|&earlier| (earlier, act))
            };
            let earlier =
                match mode {
                    Mode::Read => rival(&piece.writes, Act::Writes)
                        .or_else(|| rival(&piece.atomics, Act::Writes)),
                    Mode::Write(Some(value)) if piece.value == Some(value) => {
                        rival(&piece.atomics, Act::Writes)
                    }
                    Mode::Write(_) => rival(&piece.writes, Act::Writes)
                        .or_else(|| rival(&piece.atomics, Act::Writes))
                        .or_else(|| rival(&piece.reads, Act::Reads)),
                    Mode::Atomic { .. } => rival(&piece.writes, Act::Writes)
                        .or_else(|| rival(&piece.reads, Act::Reads)),
                };
            if let Some(earlier) = earlier {
                let act = if mode == Mode::Read { Act::Reads } else { Act::Writes };
                alarm.race = Some(Race::new(order, offset, [earlier, (new, act)]));
            }
            alarm.is_unwritten |= !matches!(mode, Mode::Write(_))
                && piece.writes.last().workgroup != new.workgroup
                && piece.atomics.last().workgroup != new.workgroup;
            piece.add(class, mode, new);
        }
        alarm
    }
}
