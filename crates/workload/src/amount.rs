use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

/// A number, or arithmetic in a string.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, or arithmetic in a string")]
pub enum Amount {
    Number(f64),
    Flag(bool),
    Text(String),
}

impl From<u32> for Amount {
    fn from(count: u32) -> Self {
        Self::Number(count.into())
    }
}

/// A whole number is written without a fraction.
impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Number(value) if (value as i64 as f64).to_bits() == value.to_bits() => {
                serializer.serialize_i64(value as i64)
            }
            Self::Number(value) => serializer.serialize_f64(value),
            Self::Flag(on) => serializer.serialize_bool(on),
            Self::Text(ref text) => serializer.serialize_str(text),
        }
    }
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
