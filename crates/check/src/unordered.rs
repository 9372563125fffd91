//! Brings the rows of an output whose order is free into one order.

use std::collections::HashSet;

use rayon::prelude::*;
use shader_bench_workload::Column;

use crate::output::Output;
use crate::poison::Poison;
use crate::scale::sample;

/// How far from its sorted place a row is looked for, counting only rows that are out of place.
const REACH: usize = 4096;
/// After this many rows without a partner, the output is wrong whatever the rest are.
const MOST_UNPAIRED: usize = 256;

/// The members and components that rows are sorted by, the most telling first.
pub(crate) struct RowOrder(Vec<(usize, usize)>);

fn row_count(output: &Output, columns: &[Column]) -> usize {
    let rows = output.members.iter().zip(columns).filter(|(member, _)| member.field.in_rows);
    rows.map(|(member, column)| column.len() / member.width()).min().unwrap_or(0)
}

/// Row `row` becomes the one that was at `order[row]`.
fn permute(output: &Output, columns: &mut [Column], order: &[usize]) {
    for (member, column) in
        output.members.iter().zip(columns).filter(|(member, _)| member.field.in_rows)
    {
        let width = member.width();
        let value = |index: usize| column.get(order[index / width] * width + index % width);
        *column = Column::from_fn(column.number, order.len() * width, value);
    }
}

/// NaNs of either sign go last together, since they count as equal.
fn sort_key(column: &Column, index: usize) -> i128 {
    let number = column.number;
    let bits = column.get(index);
    if number.value(bits).is_nan() {
        i128::MAX - i128::from(bits != Poison::Marked.bits(number))
    } else {
        number.rank(bits)
    }
}

impl RowOrder {
    /// Integers go first: they are exact, so rounding cannot reorder rows that they tell apart.
    /// Floats follow by how many clearly different values they have.
    pub fn of(output: &Output, columns: &[Column]) -> Self {
        let rows = output.members.iter().enumerate().filter(|(_, member)| member.field.in_rows);
        let mut keys: Vec<_> =
            rows.flat_map(|(at, member)| (0..member.width()).map(move |lane| (at, lane))).collect();
        keys.sort_by_cached_key(|&(member, lane)| {
            let column = &columns[member];
            let is_float = !column.number.is_integer();
            let indexes =
                is_float.then(|| sample(column.len(), lane, output.members[member].width()));
            let rounded = |index| column.number.value(column.get(index)).to_bits() >> 42;
            let distinct: HashSet<_> = indexes.into_iter().flatten().map(rounded).collect();
            (is_float, std::cmp::Reverse(distinct.len()))
        });
        Self(keys)
    }

    pub fn sort(&self, output: &Output, columns: &mut [Column]) {
        let all = &*columns;
        let key = |row: usize| {
            self.0.iter().map(move |&(member, lane)| {
                sort_key(&all[member], row * output.members[member].width() + lane)
            })
        };
        let first = |row| (key(row).next(), row);
        let mut order: Vec<_> = (0..row_count(output, all)).into_par_iter().map(first).collect();
        order.par_sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| key(a.1).cmp(key(b.1))));
        permute(output, columns, &order.into_iter().map(|(_, row)| row).collect::<Vec<_>>());
    }

    /// Rounding can make two rows trade places in the sort. This gives each expected row that does
    /// not match the nearest row that does. `accepts` gets a member, an expected index and bits.
    pub fn pair(
        &self,
        output: &Output,
        actual: &mut [Column],
        accepts: impl Fn(usize, usize, u64) -> bool + Sync,
    ) {
        let columns = &*actual;
        if columns.iter().all(|column| column.number.is_integer()) {
            return;
        }
        let matches = |wanted: usize, found: usize| {
            self.0.iter().all(|&(member, lane)| {
                let width = output.members[member].width();
                accepts(member, wanted * width + lane, columns[member].get(found * width + lane))
            })
        };
        let mut order: Vec<_> = (0..row_count(output, columns)).collect();
        let strays: Vec<_> = order.par_iter().copied().filter(|&row| !matches(row, row)).collect();
        let mut is_taken = vec![false; strays.len()];
        let mut unpaired = Vec::new();
        for (position, &wanted) in strays.iter().enumerate() {
            let reach = if unpaired.len() < MOST_UNPAIRED { REACH.min(strays.len()) } else { 0 };
            let near = (1..=reach).flat_map(|by| [position.wrapping_sub(by), position + by]);
            let mut free = near.filter(|&other| is_taken.get(other) == Some(&false));
            match free.find(|&other| matches(wanted, strays[other])) {
                Some(other) => (is_taken[other], order[wanted]) = (true, strays[other]),
                None => unpaired.push(wanted),
            }
        }
        let spare = strays.iter().zip(is_taken).filter(|(_, is_taken)| !is_taken);
        unpaired.into_iter().zip(spare).for_each(|(wanted, (&found, _))| order[wanted] = found);
        permute(output, actual, &order);
    }
}
