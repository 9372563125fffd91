//! Tests of the built binary. They run real shaders on lavapipe, and fail where it is missing.

mod cases;
mod checks;
mod commands;
mod compilers;
mod continuing;
mod declarations;
mod docs;
mod drivers;
mod faults;
mod finding;
mod git;
mod guesses;
mod init;
mod input;
mod library;
mod outputs;
mod passes;
mod release;
mod selection;
mod suites;
mod support;
mod sweeps;
mod textures;
mod tuning;
mod types;
mod watch;
