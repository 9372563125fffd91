//! What is asked of a shader: an entry point, and values for its overrides.

use std::collections::BTreeMap;

use crate::error::ShaderError;
use crate::program::Stage;

/// Which entry point to reflect.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    pub stage: Stage,
    /// May be left out where the stage has one entry point.
    pub name: Option<&'a str>,
    /// By name or decimal id. Those that the shader does not declare are passed over.
    pub overrides: &'a BTreeMap<String, f64>,
}

/// The value given for one override under any of its names.
pub(crate) fn given_value(
    given: &BTreeMap<String, f64>,
    keys: impl Iterator<Item = String>,
) -> Result<Option<(&str, f64)>, ShaderError> {
    let mut values = keys.filter_map(|key| given.get_key_value(&key));
    let Some((key, value)) = values.next() else { return Ok(None) };
    match values.find(|(_, other)| *other != value) {
        Some((other, _)) => Err(ShaderError::request(format!(
            "`{key}` and `{other}` are one override, with two values"
        ))),
        None => Ok(Some((key, *value))),
    }
}

impl Entry<'_> {
    /// The position of the wanted entry point among `found`.
    pub fn choose(&self, found: &[(Stage, String)]) -> Result<usize, ShaderError> {
        let stage = self.stage;
        let fitting: Vec<_> = (0..found.len()).filter(|&index| found[index].0 == stage).collect();
        let names = fitting.iter().map(|&index| &*found[index].1).collect::<Vec<_>>().join(", ");
        match (self.name, &fitting[..]) {
            (_, []) => Err(ShaderError::new(format!("it has no {stage} entry point"))),
            (None, &[only]) => Ok(only),
            (None, _) => Err(ShaderError::request(format!(
                "it has several {stage} entry points\n  set `entry` to one of: {names}"
            ))),
            (Some(name), _) => {
                fitting.into_iter().find(|&index| found[index].1 == name).ok_or_else(|| {
                    ShaderError::request(format!(
                        "it has no {stage} entry point `{name}`\n  it has: {names}"
                    ))
                })
            }
        }
    }
}
