//! Captures the dispatches of a native Vulkan program.
//!
//! [`launch`] runs it under the layer, and a [`ledger`] answers the layer's reports: it sorts
//! dispatches into groups, and has one of each copied. [`folder`] then writes a workload for each.

// Where no program can be launched, nothing reports to the ledger.
#![cfg_attr(not(unix), allow(dead_code))]

mod folder;
mod formats;
mod kernel;
#[cfg_attr(not(unix), path = "no_launch.rs")]
mod launch;
mod ledger;
mod request;
mod shape;
mod snapshots;
mod tables;
mod workload;

pub use folder::ProgramSummary;
pub use launch::run_program;
pub use request::{ProgramRequest, ProgramRun};
