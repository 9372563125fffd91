//! A copy or a clear of a plan.

use serde::{Deserialize, Serialize};

use crate::resource_id::ResourceId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transfer {
    /// None for a clear, which writes zeros to a buffer.
    pub from: Option<Site>,
    pub to: Site,
    pub extent: Extent,
}

/// Where one end of a transfer begins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    pub resource: ResourceId,
    /// In a buffer, in bytes.
    pub offset: u64,
    /// How texels lie in a buffer whose other end is a texture.
    pub bytes_per_row: u32,
    pub rows_per_image: u32,
    /// In a texture.
    pub level: u32,
    /// The column, the row, and the layer or slice.
    pub origin: [u32; 3],
}

/// While a plan is being made, 0 stands for a count that was left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Extent {
    /// Where neither end is a texture.
    Bytes(u64),
    Texels([u32; 3]),
}

impl Site {
    pub fn start_of(resource: ResourceId) -> Self {
        Self { resource, ..Self::default() }
    }
}

impl Transfer {
    /// Copies the first `bytes` of one buffer to the start of another.
    pub fn between_starts(from: ResourceId, to: ResourceId, bytes: u64) -> Self {
        Self {
            from: Some(Site::start_of(from)),
            to: Site::start_of(to),
            extent: Extent::Bytes(bytes),
        }
    }

    pub fn source(&self) -> Option<ResourceId> {
        self.from.map(|site| site.resource)
    }

    pub fn resources(&self) -> impl Iterator<Item = ResourceId> + use<> {
        self.source().into_iter().chain([self.to.resource])
    }
}
