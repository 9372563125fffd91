//! Time, in seconds since the Unix epoch.

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub const HOUR: u64 = 3600;
pub const DAY: u64 = 24 * HOUR;

/// How long a record is kept after it first arrives.
pub const RETENTION_DAYS: u64 = 90;

/// The source of the time for expiry and for the hourly limit.
#[derive(Clone)]
pub struct Clock(Arc<dyn Fn() -> u64 + Send + Sync>);

impl Clock {
    pub fn system() -> Self {
        Self::new(|| SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs())
    }

    pub fn new(now: impl Fn() -> u64 + Send + Sync + 'static) -> Self {
        Self(Arc::new(now))
    }

    pub fn now(&self) -> u64 {
        self.0()
    }
}

/// RFC 3339 has no year after 9999.
const LAST_SECOND: u64 = 253_402_300_799;

/// The day in UTC, as `YYYY-MM-DD`.
pub fn date(seconds: u64) -> String {
    let moment = UNIX_EPOCH + Duration::from_secs(seconds.min(LAST_SECOND));
    humantime::format_rfc3339_seconds(moment).to_string()[.."YYYY-MM-DD".len()].to_owned()
}
