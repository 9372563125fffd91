//! The ids of a plan's buffers, textures and samplers, and lists that go by those.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

/// One resource of one plan. It means nothing in another plan.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct ResourceId(pub(crate) usize);

/// One value for each resource of a plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PerResource<T>(Vec<T>);

impl<T> PerResource<T> {
    pub fn iter(&self) -> std::slice::Iter<'_, T> {
        self.0.iter()
    }

    pub fn ids(&self) -> impl Iterator<Item = ResourceId> + use<T> {
        (0..self.0.len()).map(ResourceId)
    }

    pub fn with_ids(&self) -> impl Iterator<Item = (ResourceId, &T)> {
        self.ids().zip(&self.0)
    }

    pub fn map<U>(&self, value: impl FnMut(&T) -> U) -> PerResource<U> {
        self.iter().map(value).collect()
    }
}

impl<T> Default for PerResource<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// The values must come in the order of the plan's resources.
impl<T> FromIterator<T> for PerResource<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

impl<'a, T> IntoIterator for &'a PerResource<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T> Index<ResourceId> for PerResource<T> {
    type Output = T;

    fn index(&self, id: ResourceId) -> &T {
        &self.0[id.0]
    }
}

impl<T> IndexMut<ResourceId> for PerResource<T> {
    fn index_mut(&mut self, id: ResourceId) -> &mut T {
        &mut self.0[id.0]
    }
}
