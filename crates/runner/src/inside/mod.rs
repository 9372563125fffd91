//! Looks inside each build of a case as it is checked.

mod ahead;
mod builds;
mod endless;
mod entry;
mod second_opinion;
mod seen;

pub(crate) use self::builds::Inside;
