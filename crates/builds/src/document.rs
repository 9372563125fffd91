//! A user's TOML file, and errors that point into it.

use std::fmt::Display;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::de::{DeTable, DeValue};

use crate::files::read_limited;

/// The largest TOML file that is read.
pub const MAX_TOML_BYTES: u64 = 32 << 20;

/// Bad input: the file, the place, the cause and the way out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InputError(pub String);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Document {
    /// The file as messages name it.
    pub label: String,
    pub text: String,
}

impl Document {
    pub fn read(path: &Path, label: String) -> Result<Self, InputError> {
        let failed = |cause: String| InputError(format!("{}: {cause}", path.display()));
        let bytes =
            read_limited(path, MAX_TOML_BYTES).map_err(|error| failed(error.to_string()))?;
        let text =
            String::from_utf8(bytes).map_err(|error| failed(format!("not UTF-8 text: {error}")))?;
        Ok(Self { label, text })
    }

    /// An unknown key or word is answered with the nearest valid one.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, InputError> {
        toml::from_str(&self.text).map_err(|error| {
            let message = error.message().trim_end();
            let mut quoted = message.split('`').skip(1).step_by(2);
            let cause = match (message.split_once(", expected"), quoted.next()) {
                (Some((head, _)), Some(unknown)) if head.starts_with("unknown") => {
                    format!("{}\n  {}", head.replacen("field", "key", 1), choices(unknown, quoted))
                }
                _ => message.to_owned(),
            };
            self.error(error.span().map(|span| span.start), cause)
        })
    }

    pub fn root(&self) -> At<'_> {
        At { document: self, path: Vec::new() }
    }

    fn error(&self, offset: Option<usize>, cause: impl Display) -> InputError {
        let before = self.text.bytes().take(offset.unwrap_or(0));
        let line = before.filter(|&byte| byte == b'\n').count() + 1;
        InputError(format!("{}:{line}: {cause}", self.label))
    }
}

/// A key of a document. Its line is looked up only when there is an error.
#[derive(Clone, Debug)]
pub struct At<'a> {
    document: &'a Document,
    path: Vec<String>,
}

impl At<'_> {
    /// One level down, by a table's key or an array's index.
    pub fn key(&self, key: impl ToString) -> Self {
        let path = self.path.iter().cloned().chain([key.to_string()]).collect();
        Self { document: self.document, path }
    }

    /// Points to the key, or to the nearest table around it if the key is absent.
    pub fn error(&self, cause: impl Display) -> InputError {
        let root =
            DeTable::parse(&self.document.text).map(|root| DeValue::Table(root.into_inner()));
        let mut value = root.as_ref().ok();
        let mut offset = None;
        for key in &self.path {
            let inner = value.and_then(|value| {
                value.get(&**key).or_else(|| value.get(key.parse::<usize>().ok()?))
            });
            offset = inner.map(|inner| inner.span().start).or(offset);
            value = inner.map(|inner| inner.get_ref());
        }
        self.document.error(offset, cause)
    }
}

/// The way out of a misspelling: the nearest valid name, and then the others.
pub fn choices<'a>(unknown: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    let mut seen = std::collections::HashSet::new();
    let valid: Vec<_> = valid.into_iter().filter(|name| seen.insert(*name)).collect();
    let distance =
        |name: &&&str| strsim::damerau_levenshtein(&unknown.to_lowercase(), &name.to_lowercase());
    match valid.iter().min_by_key(distance) {
        None => "there are none".to_owned(),
        Some(only) if valid.len() == 1 => format!("the only valid name is `{only}`"),
        Some(nearest) => format!("the nearest valid name is `{nearest}`, of: {}", valid.join(", ")),
    }
}
