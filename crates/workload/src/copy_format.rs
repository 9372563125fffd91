//! A pass's `copy`, as it is written.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::amount::Amount;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CopySpec {
    pub from: SiteSpec,
    pub to: SiteSpec,
    /// Between buffers. Default: the rest of both, which must then be of one size.
    pub bytes: Option<Amount>,
    /// To or from a texture: the width, the height and the layers. Default: the rest of the level.
    pub size: Option<[Amount; 3]>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a name, or a table of `name` with `offset`, `bytes_per_row` and `rows_per_image`, or with `level` and `origin`"
)]
pub enum SiteSpec {
    Named(String),
    Table(Box<SiteTable>),
}

/// Where a copy begins in a buffer or in a texture.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SiteTable {
    pub name: String,
    /// In bytes.
    pub offset: Option<Amount>,
    /// Of texels in a buffer. Default: the least multiple of 256 that holds a row.
    pub bytes_per_row: Option<Amount>,
    /// Default: the rows that are copied.
    pub rows_per_image: Option<Amount>,
    pub level: Option<Amount>,
    /// The first column, row and layer.
    pub origin: Option<[Amount; 3]>,
}

impl CopySpec {
    /// All of one resource to another of its size.
    pub fn whole(from: String, to: String) -> Self {
        Self { from: SiteSpec::Named(from), to: SiteSpec::Named(to), bytes: None, size: None }
    }
}

impl SiteSpec {
    pub(crate) fn table(&self) -> SiteTable {
        match self {
            Self::Named(name) => SiteTable { name: name.clone(), ..SiteTable::default() },
            Self::Table(table) => (**table).clone(),
        }
    }
}
