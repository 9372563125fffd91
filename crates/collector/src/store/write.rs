//! Adding and deleting records.

use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};

use super::{Store, StoreError, cutoff, runs};
use crate::digest::{json, sha256};
use crate::entry::Entry;

#[derive(Clone, Copy, Debug)]
pub struct Stored {
    pub duplicate: bool,
    /// When the record first arrived. Sending it again does not extend its life.
    pub received_at: u64,
}

impl Store {
    /// Stores all of the entries or none, and returns once they are on the disk.
    pub(crate) fn insert<'a>(
        &mut self,
        entries: impl Iterator<Item = &'a Entry>,
        now: u64,
    ) -> Result<Vec<Stored>, StoreError> {
        let transaction = self.0.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let stored = entries.map(|entry| insert(&transaction, entry, now));
        let stored = stored.collect::<Result<_, _>>()?;
        transaction.commit()?;
        Ok(stored)
    }

    /// Deletes one record. Returns whether it was there.
    pub fn delete(&self, id: &str) -> Result<bool, StoreError> {
        let deleted = self.0.execute("DELETE FROM records WHERE id = ?", [id])?;
        self.empty_log()?;
        Ok(deleted > 0)
    }

    /// Deletes a few expired records, so that other writes need not wait for all of them.
    /// Returns how many: call it until that is 0.
    pub(crate) fn delete_some_expired(&self, now: u64) -> Result<usize, StoreError> {
        let deleted = self.0.execute(
            "DELETE FROM records WHERE number IN
             (SELECT number FROM records WHERE received_at <= ? LIMIT 64)",
            [cutoff(now)],
        )?;
        if deleted == 0 {
            self.empty_log()?;
        }
        Ok(deleted)
    }

    /// Deleted text stays in the write-ahead log and the file until a checkpoint.
    fn empty_log(&self) -> Result<(), StoreError> {
        Ok(self.0.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
    }
}

fn insert(connection: &Connection, entry: &Entry, now: u64) -> rusqlite::Result<Stored> {
    let earlier: Option<i64> = connection
        .prepare_cached("SELECT received_at FROM records WHERE id = ?")?
        .query_row([&entry.id], |row| row.get(0))
        .optional()?;
    match earlier {
        Some(time) if time > cutoff(now) => {
            return Ok(Stored { duplicate: true, received_at: time as u64 });
        }
        Some(_) => drop(connection.execute("DELETE FROM records WHERE id = ?", [&entry.id])?),
        None => {}
    }
    let cases = json(&entry.cases);
    let case_list = sha256(&cases);
    connection
        .prepare_cached("INSERT OR IGNORE INTO case_lists (sha256, cases) VALUES (?, ?)")?
        .execute([&case_list, &cases])?;
    let number = connection
        .prepare_cached(
            "INSERT INTO records
             (id, received_at, comparison, subject, adapter, driver, recipe, case_list, outcomes)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        )?
        .insert(params![
            entry.id,
            now as i64,
            entry.comparison,
            json(&entry.subject),
            json(&entry.adapter),
            entry.driver,
            entry.recipe.as_ref().map(json),
            case_list,
            entry.packed_outcomes(),
        ])?;
    connection
        .prepare_cached("INSERT INTO submissions (number, json) VALUES (?, ?)")?
        .execute(params![number, entry.json])?;
    runs::place(connection, number, entry)?;
    Ok(Stored { duplicate: false, received_at: now })
}
