//! Other numbers for a stage's bindings and inputs, so that it fits another stage.

use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Moves {
    /// By group and binding, the new binding in that group.
    pub bindings: BTreeMap<(u32, u32), u32>,
    /// By location, the new location.
    pub inputs: BTreeMap<u32, u32>,
}
