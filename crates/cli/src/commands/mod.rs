//! One file for each subcommand.

pub mod adapters;
pub mod capture;
mod capture_program;
pub mod compare;
pub mod completions;
pub mod diff;
pub mod export;
pub mod init;
pub mod list;
pub mod merge;
pub mod report;
pub mod schema;
pub mod selftest;
pub mod submit;
