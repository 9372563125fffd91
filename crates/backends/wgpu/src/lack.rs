//! The words for what an adapter lacks.

pub(crate) fn within(
    what: impl FnOnce() -> String,
    value: u64,
    name: &str,
    limit: impl Into<u64>,
) -> Result<(), String> {
    let limit = limit.into();
    if value <= limit {
        Ok(())
    } else {
        Err(format!("{} is {value}, past the adapter's {name} of {limit}", what()))
    }
}

/// Holds a value against the limit of this name.
macro_rules! limit {
    ($limits:expr, $name:ident, $value:expr, $($what:tt)+) => {
        $crate::lack::within(|| format!($($what)+), $value as u64, stringify!($name), $limits.$name)
    };
}
pub(crate) use limit;

/// `name` is wgpu's, for the feature or the flag.
pub(crate) fn needs(has: bool, what: &str, name: impl std::fmt::Display) -> Result<(), String> {
    if has { Ok(()) } else { Err(format!("{what} needs {name}, which the adapter lacks")) }
}
