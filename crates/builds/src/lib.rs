//! Reads builds of shaders from folders, git revisions and build commands.
//!
//! What that takes is here too, for the crates above: users' files and TOML documents, their
//! commands, and everything that depends on the operating system.

mod build;
mod counterparts;
pub mod document;
mod error;
pub mod files;
mod folder;
mod git;
mod load;
pub mod os;
mod settings;
pub mod shell;
mod spec;
mod take;

pub use build::Build;
pub use error::BuildError;
pub use files::read_limited;
pub use folder::is_searched;
pub use load::{Loaded, Request, load};
pub use spec::{BuildSpec, FlagSet, Origin};
pub use take::{Wanted, read_shader};
