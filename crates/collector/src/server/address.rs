//! The address of this collector, for the commands that readers paste into a shell.

use std::fmt;
use std::str::FromStr;

use axum::http::{HeaderMap, header};

/// An `http` or `https` address that is safe to paste into a shell.
#[derive(Clone, Debug)]
pub struct PublicUrl(String);

impl FromStr for PublicUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let rest = text.strip_prefix("http://").or(text.strip_prefix("https://"));
        let is_safe = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~:/%[]".contains(&byte);
        match rest {
            Some(rest) if !rest.is_empty() && rest.bytes().all(is_safe) => {
                Ok(Self(text.to_owned()))
            }
            _ => Err("give a plain address, such as https://example.org/gpu/"),
        }
    }
}

impl PublicUrl {
    /// The address by which a request came. A proxy hides that, and may even change the path.
    pub(super) fn of_request(headers: &HeaderMap) -> Option<Self> {
        let has_proxy =
            ["x-forwarded-for", "forwarded"].iter().any(|name| headers.contains_key(*name));
        let host = headers.get(header::HOST).filter(|_| !has_proxy)?.to_str().ok()?;
        format!("http://{host}").parse().ok()
    }
}

/// As one word of a command. A shell reads the brackets of an IPv6 address as a pattern.
impl fmt::Display for PublicUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quote = if self.0.contains(['[', ']']) { "\"" } else { "" };
        write!(formatter, "{quote}{}{quote}", self.0)
    }
}
