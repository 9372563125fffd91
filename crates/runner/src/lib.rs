//! Checks the builds of a case, samples them in a crossover on two isolated devices, and races the
//! points of a sweep. It reaches a runtime only through a [`Backend`].

mod application;
mod backend;
mod build_state;
mod calibration;
mod carried;
mod case_sampler;
mod check_host;
mod checker_ahead;
mod clocks;
mod contestant;
mod context;
mod executor;
mod fallback;
mod family;
mod further_check;
mod host_memory;
mod ids;
mod inside;
mod job;
mod loop_guards;
mod next_case;
mod outcome;
mod peers;
mod prepare;
mod race;
mod reset;
mod run;
mod sampler;
mod samples;
mod schedule;
mod timed_work;
mod track;
mod without_checks;

pub use crate::backend::{
    Backend, Batch, CallMode, Capabilities, CheckedCall, ContestantSpec, FirstCall, Machine,
    Returned, Timing, Venue, Visit, VisitFault, Visited, Work,
};
pub use crate::clocks::{further_intervals, uploads};
pub use crate::ids::{ContestantId, DeviceId, PerDevice};
pub use crate::job::{
    Activity, Family, Finished, Job, Observer, Phase, RacePlan, Settings, Witness,
};
pub use crate::outcome::without_verdict;
pub use crate::reset::Reset;
pub use crate::run::run;
