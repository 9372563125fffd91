//! How long a group of lanes waits for its own results.

use std::ops::{Add, AddAssign, Mul};

/// Cycles until a result is there.
pub(crate) mod latency {
    /// The least between two instructions of one group, even if they are independent.
    pub const ISSUE: f64 = 2.0;
    pub const ARITHMETIC: f64 = 4.0;
    /// Of workgroup memory, the first-level cache, the units for special functions and a barrier.
    pub const NEAR: f64 = 24.0;
    /// Of a turn's count and branches, in a loop with wgpu's guard.
    pub const GUARD: f64 = 100.0;
    /// From a workgroup's last instruction to the first of the one that takes its place, and what
    /// each of its warps adds to that.
    pub const WORKGROUP: f64 = 600.0;
    pub const WARP: f64 = 20.0;
    /// What the last cache adds to a load, and what the device's memory adds to that.
    pub const FAR: f64 = 200.0;
    pub const UNCACHED: f64 = 500.0;
}

/// The longest chain of dependent instructions in some code.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Wait {
    /// If the first-level cache serves every load.
    pub cycles: f64,
    /// The loads of buffers on the chain that may have to go farther.
    pub loads: f64,
}

impl Wait {
    pub fn of(cycles: f64) -> Self {
        Self { cycles, loads: 0.0 }
    }

    /// In cycles, if each of its loads takes `latency` more.
    pub fn with_loads_of(self, latency: f64) -> f64 {
        self.cycles + self.loads * latency
    }

    pub fn max(self, other: Self) -> Self {
        Self { cycles: self.cycles.max(other.cycles), loads: self.loads.max(other.loads) }
    }
}

impl Add for Wait {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { cycles: self.cycles + other.cycles, loads: self.loads + other.loads }
    }
}

impl AddAssign for Wait {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul<f64> for Wait {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self { cycles: self.cycles * factor, loads: self.loads * factor }
    }
}
