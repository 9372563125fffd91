//! One binary for all scenarios, as each would otherwise link the server anew.

mod aggregates;
mod binary;
mod browser;
mod contribute;
mod corpus;
mod expiry;
mod findings;
mod intake;
mod limits;
#[cfg(target_os = "linux")]
mod nginx;
mod precision;
mod process;
mod real_run;
#[path = "../../../submission/tests/common/mod.rs"]
mod records;
mod runs;
mod runtimes;
mod support;
