use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::case::Section;
use crate::change::Change;

/// The geometric mean change of the `ok` cases of a section, or of the whole run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Mean {
    /// With several candidates, the one that it is of.
    #[serde(default)]
    pub candidate_name: Option<String>,
    /// Null for the whole run.
    pub section: Option<Section>,
    pub cases: u32,
    /// The means' intervals hold together with 99% confidence, for these cases and no others.
    pub change: Change,
}
