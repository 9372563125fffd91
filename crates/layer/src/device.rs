//! The program's devices.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

use crate::next::Next;
use crate::tracking::state::State;
use crate::vk::Dispatchable;

/// By [`Dispatchable::owner`].
static DEVICES: RwLock<BTreeMap<usize, Arc<Device>>> = RwLock::new(BTreeMap::new());

pub struct Device {
    pub next: Arc<Next>,
    state: Mutex<State>,
}

impl Device {
    pub fn add(owner: usize, next: Next) {
        let device = Self { next: Arc::new(next), state: Mutex::default() };
        DEVICES.write().unwrap_or_else(PoisonError::into_inner).insert(owner, Arc::new(device));
    }

    pub fn remove(owner: usize) {
        DEVICES.write().unwrap_or_else(PoisonError::into_inner).remove(&owner);
    }

    /// # Safety
    ///
    /// `object` must be a live device, queue or command buffer.
    pub unsafe fn of(object: Dispatchable) -> Arc<Self> {
        // SAFETY: the caller vouches for the object.
        let owner = unsafe { object.owner() };
        let devices = DEVICES.read().unwrap_or_else(PoisonError::into_inner);
        devices.get(&owner).expect("every device is made through the layer").clone()
    }

    /// It must not be held over a call that may block, since another thread may have to end the wait.
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
