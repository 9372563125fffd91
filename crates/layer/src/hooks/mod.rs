//! The commands that the layer sees on their way to the driver.
//!
//! Each hook has the type of its command, and passes its arguments on. All rest on one promise: that
//! the program keeps Vulkan's rules. Its objects are then alive, and its arrays as long as it says.

mod commands;
mod descriptors;
mod pipelines;
mod queues;
mod resources;
mod table;

pub fn all() -> impl Iterator<Item = table::Hook> {
    let modules = [
        commands::HOOKS,
        commands::TRANSFERS,
        commands::DRAWS,
        descriptors::HOOKS,
        pipelines::HOOKS,
        queues::HOOKS,
        queues::RESETS,
        queues::WAITS,
        resources::HOOKS,
    ];
    modules.into_iter().flatten().copied()
}
