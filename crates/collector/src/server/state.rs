//! What all requests share.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ipnet::IpNet;
use tokio::sync::Semaphore;

use super::PublicUrl;
use super::writer::Writer;
use crate::limiter::Limiter;
use crate::{Clock, Store, StoreError};

/// How many bodies of the largest size may be in memory together.
const BODIES_IN_MEMORY: usize = 3;

#[derive(Clone)]
pub struct Settings {
    pub max_body_bytes: usize,
    pub max_database_bytes: u64,
    /// Posts that one sender may make in an hour of the clock.
    pub hourly_limit: u32,
    /// The peers whose `X-Forwarded-For` counts.
    pub trusted_proxies: Vec<IpNet>,
    /// The address that readers reach it by. Without a proxy, each request tells that.
    pub public_url: Option<PublicUrl>,
    /// How long a client may take over its headers, or send nothing of its body.
    pub stall_timeout: Duration,
    pub clock: Clock,
}

impl Settings {
    /// Holds 1,000 cases with 2,048 samples a build, each written with all 17 digits.
    pub const MAX_BODY_MIB: u32 = 100;
    pub const MAX_DATABASE_MIB: u32 = 16 << 10;
    pub const HOURLY_LIMIT: u32 = 60;
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            max_body_bytes: (Self::MAX_BODY_MIB as usize) << 20,
            max_database_bytes: u64::from(Self::MAX_DATABASE_MIB) << 20,
            hourly_limit: Self::HOURLY_LIMIT,
            trusted_proxies: Vec::new(),
            public_url: None,
            stall_timeout: Duration::from_secs(20),
            clock: Clock::system(),
        }
    }
}

/// A collector with its database open.
pub struct Server {
    pub(super) settings: Settings,
    pub(super) limiter: Mutex<Limiter>,
    pub(super) writer: Writer,
    /// One page is made at a time, so that readers cannot take every core from submissions.
    pub(super) reader: Arc<tokio::sync::Mutex<Store>>,
    /// One permit for each byte of a body that is held.
    pub(super) memory: Arc<Semaphore>,
    /// One permit for each body that is being parsed.
    pub(super) cores: Arc<Semaphore>,
    pub(super) opened_at: u64,
}

impl Server {
    /// Opens or creates the database, and deletes the records that have expired.
    pub async fn open(database: &Path, settings: Settings) -> Result<Self, StoreError> {
        let store = Store::create(database)?;
        store.limit_size(settings.max_database_bytes)?;
        let opened_at = settings.clock.now();
        let writer = Writer::start(store, settings.clock.clone())?;
        writer.delete_expired().await?;
        let memory = settings.max_body_bytes.saturating_mul(BODIES_IN_MEMORY);
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        Ok(Self {
            limiter: Mutex::new(Limiter::new(settings.hourly_limit)),
            writer,
            reader: Arc::new(Store::open(database)?.into()),
            memory: Arc::new(Semaphore::new(memory.min(Semaphore::MAX_PERMITS))),
            cores: Arc::new(Semaphore::new(cores)),
            opened_at,
            settings,
        })
    }

    pub(super) fn limiter(&self) -> MutexGuard<'_, Limiter> {
        self.limiter.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
