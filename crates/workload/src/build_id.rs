//! The ids of a run's builds, and lists that go by those.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

/// One build of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BuildId(usize);

impl BuildId {
    /// Also one build alone.
    pub const BASELINE: Self = Self(0);

    /// The build at this place in the order that the user gave.
    pub const fn at(index: usize) -> Self {
        Self(index)
    }

    pub fn index(self) -> usize {
        self.0
    }
}

/// One value for each build, the baseline's first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PerBuild<T>(Vec<T>);

impl<T> PerBuild<T> {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn has_candidates(&self) -> bool {
        self.count() > 1
    }

    pub fn baseline(&self) -> &T {
        &self[BuildId::BASELINE]
    }

    pub fn candidates(&self) -> &[T] {
        &self.0[1..]
    }

    pub fn ids(&self) -> impl Iterator<Item = BuildId> + use<T> {
        (0..self.count()).map(BuildId)
    }

    pub fn with_ids(&self) -> impl Iterator<Item = (BuildId, &T)> {
        self.ids().zip(&self.0)
    }

    pub fn iter(&self) -> std::slice::Iter<'_, T> {
        self.0.iter()
    }

    pub fn iter_mut(&mut self) -> std::slice::IterMut<'_, T> {
        self.0.iter_mut()
    }

    pub fn map<U>(&self, value: impl FnMut(&T) -> U) -> PerBuild<U> {
        self.iter().map(value).collect()
    }
}

/// The values must come in the order of the builds.
impl<T> FromIterator<T> for PerBuild<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

impl<T> Index<BuildId> for PerBuild<T> {
    type Output = T;

    fn index(&self, build: BuildId) -> &T {
        &self.0[build.0]
    }
}

impl<T> IndexMut<BuildId> for PerBuild<T> {
    fn index_mut(&mut self, build: BuildId) -> &mut T {
        &mut self.0[build.0]
    }
}
