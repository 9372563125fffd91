//! Putting each record with the others of its run.

use std::collections::HashSet;

use rusqlite::{Connection, OptionalExtension, Row, TransactionBehavior, params};
use shader_bench_submission::Shard;

use super::StoreError;
use crate::digest::fingerprint;
use crate::entry::Entry;
use crate::lineage::{Newcomer, Origin, Print};

/// Fills in the columns of the records that an earlier release stored, all or none.
pub fn place_earlier(connection: &mut Connection) -> Result<(), StoreError> {
    if unplaced(connection)?.is_empty() {
        return Ok(());
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // A record must not be tied to what an earlier release made of it, or of those after it.
    let forget =
        "UPDATE records SET settings = NULL, lineage = NULL, tally = NULL WHERE details IS NULL";
    transaction.execute(forget, [])?;
    for (number, id) in unplaced(&transaction)? {
        let sql = "SELECT json FROM submissions WHERE number = ?";
        let json: String = transaction.query_row(sql, [number], |row| row.get(0))?;
        let damaged = |cause| StoreError::Damaged(format!("{id}: {cause}"));
        let entry = Entry::of(serde_json::from_str(&json).map_err(damaged)?);
        // Earlier releases told fewer outcomes apart.
        let sql = "UPDATE records SET outcomes = ? WHERE number = ?";
        transaction.execute(sql, params![entry.packed_outcomes(), number])?;
        place(&transaction, number, &entry)?;
    }
    Ok(transaction.commit()?)
}

fn unplaced(connection: &Connection) -> rusqlite::Result<Vec<(i64, String)>> {
    let sql = "SELECT number, id FROM records WHERE details IS NULL ORDER BY number";
    connection.prepare(sql)?.query_map([], |row| row.try_into())?.collect()
}

/// Gives the record at `number` its lineage, its tally and its details.
pub fn place(connection: &Connection, number: i64, entry: &Entry) -> rusqlite::Result<()> {
    // A row's number would not do, since a later row can get it again.
    let own = i64::from_le_bytes(fingerprint(&entry.id));
    let origin = &entry.origin;
    let joined = lineages_to_join(connection, entry)?;
    let has_whole = joined.iter().any(|lineage| lineage.has_whole);
    let tally = match (origin.shard.filter(|_| !has_whole), joined.first()) {
        (None, _) => own,
        (Some(_), Some(earlier_form)) => earlier_form.tally,
        (Some(shard), None) => tally_lacking(connection, &entry.settings, shard)?.unwrap_or(own),
    };
    for lineage in joined {
        connection
            .prepare_cached("UPDATE records SET lineage = ?, tally = ? WHERE lineage = ?")?
            .execute([own, tally, lineage.id])?;
    }
    connection
        .prepare_cached(
            "UPDATE records SET (settings, start, complete, shard_index, shard_count, extent,
             prints, details, lineage, tally) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE number = ?",
        )?
        .execute(params![
            entry.settings,
            origin.start,
            origin.complete,
            origin.shard.map(|shard| shard.index),
            origin.shard.map(|shard| shard.count),
            origin.extent(),
            Vec::from_iter(origin.prints.iter().flat_map(|print| print.pack())),
            entry.packed_details(),
            own,
            tally,
            number,
        ])?;
    Ok(())
}

struct Lineage {
    id: i64,
    tally: i64,
    /// Whether any of its records is not a shard.
    has_whole: bool,
}

fn lineages_to_join(connection: &Connection, entry: &Entry) -> rusqlite::Result<Vec<Lineage>> {
    let mut newcomer = Newcomer::new(&entry.origin);
    // Most records are whole runs of one size, and the indexes pass over those.
    let mut related = connection.prepare_cached(
        "SELECT start, complete, shard_index, shard_count, prints, lineage, tally FROM records
         WHERE number IN (SELECT number FROM records WHERE settings = ?1 AND start = ?2
             UNION ALL SELECT number FROM records WHERE settings = ?1 AND extent < ?3
             UNION ALL SELECT number FROM records WHERE settings = ?1 AND extent > ?3)
         ORDER BY number",
    )?;
    let mut rows =
        related.query(params![entry.settings, entry.origin.start, entry.origin.extent()])?;
    let mut ties = Vec::new();
    while let Some(row) = rows.next()? {
        if let Some(tie) = newcomer.tie(&origin(row)?) {
            ties.push((tie, row.get::<_, i64>(5)?, row.get(6)?));
        }
    }
    ties.sort_by_key(|&(tie, ..)| tie);

    let mut members_of = connection.prepare_cached(
        "SELECT start, complete, shard_index, shard_count, prints FROM records WHERE lineage = ?",
    )?;
    let (mut tried, mut joined) = (HashSet::new(), Vec::new());
    for (tie, id, tally) in ties.into_iter().filter(|&(_, id, _)| tried.insert(id)) {
        let members: Vec<_> = members_of.query_map([id], origin)?.collect::<Result<_, _>>()?;
        if newcomer.join(tie, &members) {
            let has_whole = members.iter().any(|member| member.shard.is_none());
            joined.push(Lineage { id, tally, has_whole });
        }
    }
    Ok(joined)
}

/// A set of shards that has no merge, and lacks this one.
fn tally_lacking(
    connection: &Connection,
    settings: &str,
    shard: Shard,
) -> rusqlite::Result<Option<i64>> {
    let mut statement = connection.prepare_cached(
        "SELECT tally FROM records WHERE settings = ? GROUP BY tally
         HAVING min(shard_count IS ? AND shard_index IS NOT ?) ORDER BY min(number)",
    )?;
    statement.query_row(params![settings, shard.count, shard.index], |row| row.get(0)).optional()
}

fn origin(row: &Row<'_>) -> rusqlite::Result<Origin> {
    let shard = Option::zip(row.get(2)?, row.get(3)?);
    Ok(Origin {
        start: row.get(0)?,
        complete: row.get(1)?,
        shard: shard.map(|(index, count)| Shard { index, count }),
        prints: Print::unpack_all(&row.get::<_, Vec<u8>>(4)?),
    })
}
