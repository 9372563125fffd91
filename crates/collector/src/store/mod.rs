//! The database file. Every read takes the time, and leaves out what has expired by then.

mod error;
mod read;
mod runs;
mod schema;
mod write;

use std::fs::{self, OpenOptions};
use std::io;
use std::path::{self, Path};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

pub use self::error::StoreError;
pub use self::read::Listed;
pub(crate) use self::read::{Snapshot, Summary};
pub(crate) use self::write::Stored;
use crate::{DAY, RETENTION_DAYS};

/// One connection. Several, in any processes, may use a file at once.
pub struct Store(Connection);

impl Store {
    /// Opens the file, first making it, readable by its owner alone, if it is not there.
    pub fn create(path: &Path) -> Result<Self, StoreError> {
        path.parent().map_or(Ok(()), fs::create_dir_all).map_err(StoreError::Folder)?;
        let mut options = OpenOptions::new();
        shader_bench_os::for_owner_only(&mut options);
        // Closing any descriptor of an existing file would drop this process's locks on it.
        match options.write(true).create_new(true).open(path).map(drop) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                Err(StoreError::Io(error))
            }
            _ => Self::open(path),
        }
    }

    /// Opens an existing file, and brings its schema up to date.
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        // SQLite would read `:memory:` and `file:…` as something other than a file's name.
        let path = path::absolute(path).map_err(StoreError::Io)?;
        if !path.metadata().map_err(StoreError::Io)?.is_file() {
            return Err(StoreError::Foreign);
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut connection = Connection::open_with_flags(path, flags)?;
        connection.busy_timeout(Duration::from_secs(10))?;
        // A submission spans many pages. This has no effect on a file that has tables.
        connection.pragma_update(None, "page_size", 16384)?;
        // A step that rebuilds `records` must not cascade into deleting every submission.
        connection.pragma_update(None, "foreign_keys", false)?;
        connection.pragma_update(None, "secure_delete", true)?;
        schema::migrate(&mut connection, schema::MIGRATIONS)?;
        connection.execute_batch(
            "PRAGMA journal_mode = WAL;
             PRAGMA synchronous = FULL;
             PRAGMA journal_size_limit = 67108864;
             PRAGMA foreign_keys = ON;",
        )?;
        runs::place_earlier(&mut connection)?;
        Ok(Self(connection))
    }

    /// Makes this connection's writes fail with [`StoreError::Full`] past `bytes`.
    pub(crate) fn limit_size(&self, bytes: u64) -> Result<(), StoreError> {
        let page: u32 = self.0.pragma_query_value(None, "page_size", |row| row.get(0))?;
        let pages = (bytes / u64::from(page)).clamp(1, i32::MAX as u64) as i64;
        Ok(self.0.pragma_update(None, "max_page_count", pages)?)
    }
}

/// A record that arrived at or before this time has expired.
fn cutoff(now: u64) -> i64 {
    now as i64 - (RETENTION_DAYS * DAY) as i64
}
