//! What a variable is bound to.

use serde::{Deserialize, Serialize};

use crate::resource_id::ResourceId;

/// One used variable of a step's programs, and what it is bound to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Binding {
    pub group: u32,
    pub binding: u32,
    pub resource: ResourceId,
    pub part: Part,
}

/// While a plan is being made, a count of 0 stands for one that was left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Part {
    /// Never of a texture, in a finished plan.
    Whole,
    Range {
        offset: u64,
        bytes: u64,
    },
    View(View),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct View {
    pub level: u32,
    pub levels: u32,
    pub layer: u32,
    pub layers: u32,
}

impl View {
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let meet = |(a, many): (u32, u32), (b, count): (u32, u32)| a < b + count && b < a + many;
        meet((self.level, self.levels), (other.level, other.levels))
            && meet((self.layer, self.layers), (other.layer, other.layers))
    }
}
