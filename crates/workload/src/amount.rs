use schemars::JsonSchema;
use serde::Deserialize;

/// A number, or arithmetic in a string.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, or arithmetic in a string")]
pub enum Amount {
    Number(f64),
    Flag(bool),
    Text(String),
}
