//! Reading records: summaries for the page, and submissions for the operator.

use std::collections::HashMap;
use std::rc::Rc;

use rusqlite::{OptionalExtension, Row, Transaction, params};
use serde::de::DeserializeOwned;

use super::{Store, StoreError, cutoff};
use crate::entry::{AdapterKey, CaseKey, Recipe, Subject};
use crate::lineage::Print;
use crate::outcome::{CaseResult, Outcome};

/// One line of the operator's list.
#[derive(Debug)]
pub struct Listed {
    pub id: String,
    pub received_at: u64,
    pub cases: usize,
    pub adapter: String,
}

/// What the page needs of one record. Among summaries read together, equal values are one `Rc`.
pub struct Summary {
    pub received_at: u64,
    pub subject: Rc<Subject>,
    pub adapter: Rc<AdapterKey>,
    pub driver: Rc<String>,
    pub recipe: Option<Rc<Recipe>>,
    pub cases: Rc<Vec<CaseKey>>,
    /// Parallel to `cases`. Nothing where another record of the run stands for the same result.
    pub results: Vec<Option<CaseResult>>,
    /// Shared by the records that count as one.
    pub tally: i64,
}

/// The live records at one moment, whatever is written meanwhile.
pub struct Snapshot<'a> {
    transaction: Transaction<'a>,
    cutoff: i64,
}

impl Store {
    /// The live records, oldest first.
    pub fn list(&self, now: u64) -> Result<Vec<Listed>, StoreError> {
        let mut statement = self.0.prepare(
            "SELECT id, received_at, length(outcomes), adapter ->> 'name' FROM records
             WHERE received_at > ? ORDER BY received_at, number",
        )?;
        let listed = statement.query_map([cutoff(now)], |row| {
            let (id, received_at, bytes, adapter): (_, i64, u32, _) = row.try_into()?;
            let cases = bytes as usize / CaseResult::OUTCOME_BYTES;
            Ok(Listed { id, received_at: received_at as u64, cases, adapter })
        })?;
        Ok(listed.collect::<Result<_, _>>()?)
    }

    /// A live record's submission, as `bench submit --dry-run` prints it.
    pub fn submission(&self, id: &str, now: u64) -> Result<Option<String>, StoreError> {
        let mut statement = self.0.prepare_cached(
            "SELECT json FROM records JOIN submissions USING (number)
             WHERE id = ? AND received_at > ?",
        )?;
        Ok(statement.query_row(params![id, cutoff(now)], |row| row.get(0)).optional()?)
    }

    pub(crate) fn snapshot(&mut self, now: u64) -> Result<Snapshot<'_>, StoreError> {
        Ok(Snapshot { transaction: self.0.transaction()?, cutoff: cutoff(now) })
    }
}

impl Snapshot<'_> {
    /// Each comparison's id and number of runs, the last to get a record first.
    pub fn comparisons(&self) -> Result<Vec<(String, u32)>, StoreError> {
        let mut statement = self.transaction.prepare_cached(
            "SELECT comparison, count(DISTINCT coalesce(tally, number))
             FROM records INDEXED BY records_by_comparison
             WHERE received_at > ? GROUP BY comparison ORDER BY max(number) DESC",
        )?;
        let rows = statement.query_map([self.cutoff], |row| row.try_into())?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// The records of one comparison, oldest first.
    pub fn summaries(&self, comparison: &str) -> Result<Vec<Summary>, StoreError> {
        // An earlier release's server that still runs on this file gives its rows no details, and
        // perhaps no lineage. They count as precise until the file is opened again.
        let mut statement = self.transaction.prepare_cached(
            "SELECT received_at, subject, adapter, driver, recipe, case_list, outcomes,
             coalesce(tally, number), coalesce(lineage, number), coalesce(prints, x''),
             coalesce(details, zeroblob(length(outcomes))), coalesce(extent, 0) FROM records
             WHERE comparison = ? AND received_at > ? ORDER BY received_at, number",
        )?;
        let mut rows = statement.query(params![comparison, self.cutoff])?;
        let (mut subjects, mut adapters, mut drivers, mut recipes, mut lists) = Default::default();
        let (mut summaries, mut lineages) = (Vec::new(), HashMap::<i64, Vec<_>>::new());
        while let Some(row) = rows.next()? {
            let recipe = row.get_ref(4)?.as_str_or_null().map_err(damaged)?;
            let packed = row.get_ref(6)?.as_blob().map_err(damaged)?;
            let details = row.get_ref(10)?.as_blob().map_err(damaged)?;
            let results = packed.as_chunks().0.iter().zip(details.as_chunks().0);
            let results =
                results.map(|(outcome, details)| CaseResult::unpack(outcome, details).map(Some));
            let member =
                Member { place: summaries.len(), prints: row.get(9)?, extent: row.get(11)? };
            lineages.entry(row.get(8)?).or_default().push(member);
            summaries.push(Summary {
                received_at: row.get::<_, i64>(0)? as u64,
                subject: shared(&mut subjects, text(row, 1)?, parse)?,
                adapter: shared(&mut adapters, text(row, 2)?, parse)?,
                driver: shared(&mut drivers, text(row, 3)?, |driver| Ok(driver.to_owned()))?,
                recipe: recipe.map(|json| shared(&mut recipes, json, parse)).transpose()?,
                cases: shared(&mut lists, text(row, 5)?, |hash| self.case_list(hash))?,
                results: Option::from_iter(results)
                    .ok_or_else(|| damaged("an outcome is unknown"))?,
                tally: row.get(7)?,
            });
        }
        for members in lineages.values().filter(|members| members.len() > 1) {
            drop_repeats(&mut summaries, members);
        }
        Ok(summaries)
    }

    fn case_list(&self, sha256: &str) -> Result<Vec<CaseKey>, StoreError> {
        let sql = "SELECT cases FROM case_lists WHERE sha256 = ?";
        let json: String =
            self.transaction.prepare_cached(sql)?.query_row([sha256], |row| row.get(0))?;
        parse(&json)
    }
}

/// One record of a lineage.
struct Member {
    /// Among the summaries.
    place: usize,
    prints: Vec<u8>,
    extent: i64,
}

/// Of the records that repeat a result, the largest keeps it, since a merge knows what its shards
/// could not. But anyone can repeat a result that has no samples, so that never clears an `unchecked`.
fn drop_repeats(summaries: &mut [Summary], members: &[Member]) {
    let mut keepers = HashMap::new();
    for member in members {
        let results = &summaries[member.place].results;
        for (result, print) in results.iter().flatten().zip(Print::unpack_all(&member.prints)) {
            let must_stay = result.outcome == Outcome::Unchecked && !print.has_samples;
            let claim = (must_stay, member.extent, member.place);
            let keeper = keepers.entry(print.result).or_insert(claim);
            *keeper = claim.max(*keeper);
        }
    }
    for member in members {
        let results = &mut summaries[member.place].results;
        for (result, print) in results.iter_mut().zip(Print::unpack_all(&member.prints)) {
            let (_, _, keeper) = keepers[&print.result];
            *result = result.filter(|_| keeper == member.place);
        }
    }
}

/// Thousands of records repeat a few values, and parsing each anew would dominate the page's time.
fn shared<T>(
    known: &mut HashMap<String, Rc<T>>,
    text: &str,
    make: impl FnOnce(&str) -> Result<T, StoreError>,
) -> Result<Rc<T>, StoreError> {
    if let Some(value) = known.get(text) {
        return Ok(value.clone());
    }
    let value = Rc::new(make(text)?);
    known.insert(text.to_owned(), value.clone());
    Ok(value)
}

fn text<'a>(row: &'a Row<'_>, column: usize) -> Result<&'a str, StoreError> {
    row.get_ref(column)?.as_str().map_err(damaged)
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T, StoreError> {
    serde_json::from_str(json).map_err(damaged)
}

fn damaged(cause: impl ToString) -> StoreError {
    StoreError::Damaged(cause.to_string())
}
