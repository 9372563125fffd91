//! Typed ids for devices and contestants.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};
use shader_bench_workload::BuildId;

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

    /// Where a build is checked before timing. Builds alternate, and change sides for the check after it.
    pub(crate) fn home_of(build: BuildId) -> Self {
        Self::alternating().nth(build.index()).expect("the devices alternate without end")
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
