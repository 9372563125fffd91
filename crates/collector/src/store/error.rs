use std::io;

use rusqlite::ErrorCode;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("{0}")]
    Io(io::Error),
    #[error("cannot make its folder: {0}")]
    Folder(io::Error),
    #[error("{0}")]
    Sqlite(rusqlite::Error),
    #[error("the database is at its size limit, or the disk is full")]
    Full,
    #[error("not a bench-collector database; it was left as it is")]
    Foreign,
    #[error(
        "the database has schema {found}, and this release reads up to schema {known}\n  \
         install a newer bench-collector to open it"
    )]
    Newer { found: usize, known: usize },
    #[error("a stored record is damaged: {0}")]
    Damaged(String),
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => Self::Full,
            Some(ErrorCode::NotADatabase) => Self::Foreign,
            _ => Self::Sqlite(error),
        }
    }
}
