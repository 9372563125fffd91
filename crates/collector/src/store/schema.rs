//! The schema's version, and the way from any older one to it.

use rusqlite::{Connection, TransactionBehavior};

use super::StoreError;

/// Step `n` leads from version `n` to `n + 1`. Append a step; never edit a released one.
pub const MIGRATIONS: &[&str] = &[
    include_str!("001-records.sql"),
    include_str!("002-runs.sql"),
    include_str!("003-precision.sql"),
];

/// Marks the file as a collector's, so that a mistyped path cannot alter another database.
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"shbc");

/// Applies the missing steps, all or none.
pub fn migrate(connection: &mut Connection, steps: &[&str]) -> Result<(), StoreError> {
    if version(connection, steps.len())? == steps.len() {
        return Ok(());
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have migrated while this one waited for the lock.
    for step in &steps[version(&transaction, steps.len())?..] {
        transaction.execute_batch(step)?;
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", steps.len() as i64)?;
    Ok(transaction.commit()?)
}

fn version(connection: &Connection, known: usize) -> Result<usize, StoreError> {
    let (application, found, objects): (i32, i32, i64) = connection.query_row(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version",
        [],
        |row| row.try_into(),
    )?;
    match (application, usize::try_from(found)) {
        (0, Ok(0)) if objects == 0 => Ok(0),
        (APPLICATION_ID, Ok(found)) if found <= known => Ok(found),
        (APPLICATION_ID, Ok(found)) => Err(StoreError::Newer { found, known }),
        _ => Err(StoreError::Foreign),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ADD_COLUMN: &str = "ALTER TABLE records ADD COLUMN extra INTEGER DEFAULT 7";

    fn released_database() -> Connection {
        let connection = Connection::open_in_memory().unwrap();
        connection.execute_batch(include_str!("../../tests/fixtures/database-1.sql")).unwrap();
        connection
    }

    fn extra(connection: &Connection) -> rusqlite::Result<i64> {
        connection.query_row("SELECT extra FROM records", [], |row| row.get(0))
    }

    fn layout(connection: &Connection) -> Vec<String> {
        let sql = "SELECT sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY name";
        let mut statement = connection.prepare(sql).unwrap();
        statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }

    #[test]
    fn a_migrated_database_has_the_layout_of_a_new_one() {
        let (mut old, mut new) = (released_database(), Connection::open_in_memory().unwrap());
        migrate(&mut old, MIGRATIONS).unwrap();
        migrate(&mut new, MIGRATIONS).unwrap();
        assert_eq!(layout(&old), layout(&new));
    }

    #[test]
    fn a_later_step_runs_once_and_keeps_the_records() {
        let mut connection = released_database();
        let steps = [MIGRATIONS, &[ADD_COLUMN]].concat();
        migrate(&mut connection, &steps).unwrap();
        migrate(&mut connection, &steps).unwrap();
        assert_eq!(extra(&connection), Ok(7));
        assert_eq!(version(&connection, steps.len()).unwrap(), steps.len());
    }

    #[test]
    fn a_step_that_fails_undoes_the_steps_before_it() {
        let mut connection = released_database();
        let steps = [MIGRATIONS, &[ADD_COLUMN, "DROP TABLE absent"]].concat();
        assert!(migrate(&mut connection, &steps).is_err());
        assert!(extra(&connection).is_err());
        assert_eq!(version(&connection, steps.len()).unwrap(), 1);
    }

    #[test]
    fn a_database_of_a_later_release_is_refused() {
        let mut connection = released_database();
        migrate(&mut connection, &[MIGRATIONS, &[ADD_COLUMN]].concat()).unwrap();
        assert!(matches!(migrate(&mut connection, MIGRATIONS), Err(StoreError::Newer { .. })));
    }
}
