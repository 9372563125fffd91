//! The names and values that a compiler gets with `-D`.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

/// Values by name.
pub type Defines = BTreeMap<String, String>;

/// It parses from `NAME[=VALUE]`. The value is 1 by default.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Define {
    pub name: String,
    pub value: String,
}

impl Define {
    /// A compiler would read anything else as further directives or options.
    pub fn new(name: &str, value: &str) -> Result<Self, String> {
        let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_word || !name.starts_with(|c: char| !c.is_ascii_digit()) {
            return Err(format!("`{name}` is no name for a define\n  use letters, digits and `_`"));
        }
        if value.contains(char::is_control) {
            return Err("a define's value must be one line".to_owned());
        }
        Ok(Self { name: name.to_owned(), value: value.to_owned() })
    }
}

impl FromStr for Define {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once('=').unwrap_or((text, "1"));
        Self::new(name.trim(), value)
    }
}

impl fmt::Display for Define {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.name, self.value)
    }
}

/// As compilers take them.
pub(crate) fn arguments(defines: &Defines) -> impl Iterator<Item = String> {
    defines.iter().map(|(name, value)| format!("-D{name}={value}"))
}
