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

impl std::fmt::Display for Amount {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(value) => value.fmt(f),
            Self::Flag(on) => on.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}
