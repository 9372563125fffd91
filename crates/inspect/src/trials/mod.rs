//! Finds out whether something that looks wrong matters, by running a few workgroups again.
//!
//! A value is undefined if a GPU may give any value in its place. Many right kernels read one and
//! then throw it away, as a matrix product does with the unfilled part of a tile. So a trial runs
//! the workgroups once as they are, and then with other values in place of the undefined ones.
//! The kernel is at fault if that changes what it writes.

mod approximations;
mod operands;
mod races;
mod replay;
mod subgroups;
mod undefined;

pub(crate) use self::approximations::certain_subjects;
pub(crate) use self::operands::{HarmfulBreach, try_operands};
pub(crate) use self::races::{HarmfulRace, try_race};
pub(crate) use self::replay::{Outcome, Setting};
pub(crate) use self::subgroups::try_subgroup_sizes;
pub(crate) use self::undefined::{Takers, try_derivatives, try_unset, try_unwritten};
