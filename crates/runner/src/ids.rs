//! Typed ids for builds, devices and contestants.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

/// One build of a run. Plans, faults and the checker tell it by its [`Self::index`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BuildId(usize);

impl BuildId {
    /// Also one build alone.
    pub const BASELINE: Self = Self(0);

    pub fn at(index: usize) -> Self {
        Self(index)
    }

    pub fn index(self) -> usize {
        self.0
    }

    /// Where it is checked before timing. Builds alternate, and change sides for the check after it.
    pub fn home_device(self) -> DeviceId {
        DeviceId::alternating().nth(self.0).expect("the devices alternate without end")
    }
}

/// One value for each build, the baseline's first.
#[derive(Clone, Debug)]
pub(crate) struct PerBuild<T>(Vec<T>);

impl<T> PerBuild<T> {
    pub fn from_fn(count: usize, value: impl FnMut(BuildId) -> T) -> Self {
        Self((0..count).map(BuildId).map(value).collect())
    }

    pub fn ids(&self) -> impl Iterator<Item = BuildId> + use<T> {
        (0..self.0.len()).map(BuildId)
    }

    pub fn has_candidates(&self) -> bool {
        self.0.len() > 1
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.0.iter()
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut()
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

/// One of the two isolated devices that a backend opens on its adapter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum DeviceId {
    First,
    Second,
}

impl DeviceId {
    pub const BOTH: [Self; 2] = [Self::First, Self::Second];

    pub fn other(self) -> Self {
        match self {
            Self::First => Self::Second,
            Self::Second => Self::First,
        }
    }

    /// The devices in turn, without end.
    pub(crate) fn alternating() -> impl Iterator<Item = Self> {
        Self::BOTH.into_iter().cycle()
    }
}

/// One value for each device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PerDevice<T>(pub [T; 2]);

impl<T> PerDevice<T> {
    pub fn from_fn(value: impl FnMut(DeviceId) -> T) -> Self {
        Self(DeviceId::BOTH.map(value))
    }
}

impl<T> Index<DeviceId> for PerDevice<T> {
    type Output = T;

    fn index(&self, device: DeviceId) -> &T {
        &self.0[device as usize]
    }
}

impl<T> IndexMut<DeviceId> for PerDevice<T> {
    fn index_mut(&mut self, device: DeviceId) -> &mut T {
        &mut self.0[device as usize]
    }
}

/// One build of one case, from when a backend compiles it until it is released.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ContestantId(pub u64);
