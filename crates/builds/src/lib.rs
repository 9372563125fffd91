//! Reads builds of shaders from folders, git revisions and build commands, and compiles sources.
//!
//! What that takes is here too, for the crates above: users' files and TOML documents, and
//! their commands.

mod apart;
mod baseline_copy;
mod build;
mod changes;
mod checkout;
mod corpus;
mod counterparts;
mod defines;
mod deleted;
pub mod document;
mod edits;
mod error;
pub mod files;
mod folder;
mod git;
mod git_runner;
mod load;
mod outputs;
mod range;
mod renames;
mod settings;
mod shader_like;
pub mod shell;
mod source;
mod spec;
mod take;
pub mod validation;
mod variant;

pub use apart::load_apart;
pub use build::{Build, Plans};
pub use corpus::{Corpus, Paired};
pub use defines::{Define, Defines};
pub use error::BuildError;
pub use files::read_limited;
pub use folder::is_searched;
pub use load::{Loaded, Reader, Request, load};
pub use outputs::Variants;
pub use range::with_commits;
pub use settings::without_paths;
pub use shader_bench_os as os;
pub use source::dropped::DroppedChanges;
pub use source::interface::Unnumbered;
pub use source::kind::is_source;
pub use spec::{BuildSpec, FlagSet, Origin, names as build_names};
pub use take::{Wanted, read_shader};
pub use variant::{Made, Part, Variant};
