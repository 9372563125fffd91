//! What a CPU reference takes and gives.

use std::borrow::Cow;
use std::collections::BTreeMap;

/// Every value of one buffer, or of one member of a buffer's structs, without padding.
#[derive(Clone, Debug, PartialEq)]
pub enum Column<'a> {
    U32(Cow<'a, [u32]>),
    F32(Cow<'a, [f32]>),
}

impl From<Vec<u32>> for Column<'_> {
    fn from(values: Vec<u32>) -> Self {
        Self::U32(values.into())
    }
}

impl From<Vec<f32>> for Column<'_> {
    fn from(values: Vec<f32>) -> Self {
        Self::F32(values.into())
    }
}

/// Columns by name: `x` for a buffer of scalars or vectors, `bodies.mass` for a struct's member.
/// A texture gives its channels in row order, as floats unless its format holds integers.
pub type Columns = BTreeMap<String, Column<'static>>;

pub struct Inputs<'a> {
    /// Named as in [`Columns`].
    pub columns: BTreeMap<String, Column<'a>>,
    /// `n` and the workload's parameters.
    pub params: BTreeMap<String, f64>,
}

/// Computes a workload's outputs from its inputs. The error says which input is missing or unfit.
pub type Reference = fn(&Inputs) -> Result<Columns, String>;

impl Inputs<'_> {
    pub(crate) fn integers(&self, name: &str) -> Result<&[u32], String> {
        match self.columns.get(name) {
            Some(Column::U32(values)) if !values.is_empty() => Ok(values),
            _ => Err(format!("it needs `{name}` as u32, which neither build declares")),
        }
    }

    pub(crate) fn floats(&self, name: &str) -> Result<&[f32], String> {
        match self.columns.get(name) {
            Some(Column::F32(values)) if !values.is_empty() => Ok(values),
            _ => Err(format!("it needs `{name}` as f32, which neither build declares")),
        }
    }

    /// A parameter, or a uniform's member.
    pub(crate) fn whole(&self, name: &str) -> Result<usize, String> {
        self.params
            .get(name)
            .map_or_else(|| Ok(self.integers(name)?[0] as usize), |&value| Ok(value as usize))
    }

    pub(crate) fn float(&self, name: &str) -> Result<f64, String> {
        Ok(self.floats(name)?[0].into())
    }
}

pub(crate) fn outputs<const N: usize>(
    columns: [(&str, Column<'static>); N],
) -> Result<Columns, String> {
    Ok(columns.into_iter().map(|(name, column)| (name.to_owned(), column)).collect())
}
