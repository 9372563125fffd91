//! The points of a workload's sweep, and the named numbers at each.

use std::collections::HashSet;

use indexmap::IndexMap;
use shader_bench_builds::document::{At, InputError};

use crate::format::{Amount, Axis, Grid, SweepSpec, WorkloadFile};
use crate::scope::Scope;

/// The most cases that one workload may have.
pub const MAX_CASES: usize = 10_000;
/// The most combinations, at all sizes, that `where` may choose from.
const MAX_COMBINATIONS: usize = 1_000_000;

/// The swept names with their values.
pub(crate) type Point = IndexMap<String, f64>;

const CONDITION: &str = "where";

impl Axis {
    pub(crate) fn values(&self) -> &[Amount] {
        match self {
            Self::One(value) => std::slice::from_ref(value),
            Self::Many(values) => values,
        }
    }
}

/// A table's axes. A `where` that follows the table's header is one of its keys to TOML.
fn axes(grid: &Grid) -> impl Iterator<Item = (&String, &Axis)> {
    grid.iter().filter(|(name, _)| *name != CONDITION)
}

impl SweepSpec {
    pub(crate) fn grids(&self) -> &[Grid] {
        match self {
            Self::Grid(grid) => std::slice::from_ref(grid),
            Self::Listed(grids) => grids,
        }
    }

    pub(crate) fn grids_mut(&mut self) -> &mut [Grid] {
        match self {
            Self::Grid(grid) => std::slice::from_mut(grid),
            Self::Listed(grids) => grids,
        }
    }

    /// Each table, with where it is written.
    fn placed<'a>(&self, root: &At<'a>) -> impl Iterator<Item = (&Grid, At<'a>)> {
        self.grids().iter().enumerate().map(move |(index, grid)| match self {
            Self::Grid(_) => (grid, root.key("sweep")),
            Self::Listed(_) => (grid, root.key("sweep").key(index)),
        })
    }

    /// Every swept name, with where it is written.
    pub(crate) fn names<'a>(&self, root: &At<'a>) -> impl Iterator<Item = (&String, At<'a>)> {
        self.placed(root)
            .flat_map(|(grid, at)| axes(grid).map(move |(name, _)| (name, at.key(name))))
    }
}

/// `n`, the point, the parameters and the overrides, with the first that has no value here.
pub(crate) fn scope(
    file: &WorkloadFile,
    root: &At<'_>,
    size: u64,
    point: &Point,
) -> (Scope, Option<InputError>) {
    let mut scope =
        Scope([("n".to_owned(), size as f64)].into_iter().chain(point.clone()).collect());
    let defines = file.defines.iter().filter(|(name, _)| !point.contains_key(*name));
    scope.0.extend(defines.filter_map(|(name, spec)| Some((name.clone(), spec.number()?))));
    let mut fault = None;
    for (table, amounts) in [("params", &file.params), ("overrides", &file.overrides)] {
        for (name, amount) in amounts.iter().filter(|(name, _)| !point.contains_key(*name)) {
            match scope.number(amount, &root.key(table).key(name)) {
                Ok(value) => scope.set(name, value),
                Err(error) => fault = fault.or(Some(error)),
            }
        }
    }
    (scope, fault)
}

/// For each size, the points that are cases. A workload without a sweep has one, which is empty.
pub(crate) fn points(
    file: &WorkloadFile,
    root: &At<'_>,
    sizes: &[u64],
) -> Result<Vec<Vec<Point>>, InputError> {
    let at = root.key(if file.sweep.names(root).next().is_some() { "sweep" } else { "sizes" });
    let product = |grid| {
        axes(grid).map(|(_, axis)| axis.values().len()).fold(sizes.len(), usize::saturating_mul)
    };
    let all = file.sweep.grids().iter().map(product).fold(0, usize::saturating_add);
    let is_filtered = file.condition.is_some()
        || file.sweep.grids().iter().any(|grid| grid.contains_key(CONDITION));
    if is_filtered && all > MAX_COMBINATIONS {
        return Err(at.error(format!(
            "this gives {all} combinations, past the limit of {MAX_COMBINATIONS}"
        )));
    }
    if all == 0 || (!is_filtered && all > MAX_CASES) {
        return Err(at.error(format!("this gives {all} cases, and there must be 1 to {MAX_CASES}")));
    }
    let mut found = Vec::new();
    let mut count = 0;
    for &size in sizes {
        let mut points = Vec::new();
        let mut seen = HashSet::new();
        for (grid, at) in file.sweep.placed(root) {
            let own = grid
                .get(CONDITION)
                .into_iter()
                .flat_map(Axis::values)
                .map(|value| (value, at.key(CONDITION)));
            let conditions: Vec<_> = file
                .condition
                .iter()
                .map(|condition| (condition, root.key(CONDITION)))
                .chain(own)
                .collect();
            // Tables may overlap, but a value that one lists twice is a slip, found by its id.
            let earlier = points.len();
            for point in combinations(grid, size, &at)? {
                if !seen.contains(&label(file, &point))
                    && is_wanted(file, root, (size, &point), &conditions)?
                {
                    points.push(point);
                }
                if count + points.len() > MAX_CASES {
                    return Err(at.error(format!(
                        "`where` leaves more cases than the limit of {MAX_CASES}"
                    )));
                }
            }
            seen.extend(points[earlier..].iter().map(|point| label(file, point)));
        }
        count += points.len();
        found.push(points);
    }
    if count == 0 {
        return Err(root
            .key(CONDITION)
            .error("`where` is false at every point, so there is no case"));
    }
    Ok(found)
}

/// Sorted, so that the order in which a file lists its sweep does not change ids.
pub(crate) fn label(file: &WorkloadFile, point: &Point) -> String {
    let shown = |name, value: f64| file.word(name, value).cloned().unwrap_or(value.to_string());
    let mut settings: Vec<_> =
        point.iter().map(|(name, &value)| format!("{name}={}", shown(name, value))).collect();
    settings.sort();
    settings.join(",")
}

/// The last axis changes fastest.
fn combinations(
    grid: &Grid,
    size: u64,
    at: &At<'_>,
) -> Result<impl Iterator<Item = Point>, InputError> {
    let scope = Scope([("n".to_owned(), size as f64)].into());
    let mut lists = Vec::new();
    for (name, axis) in axes(grid) {
        let values = axis.values().iter().map(|amount| scope.number(amount, &at.key(name)));
        lists.push((name.clone(), values.collect::<Result<Vec<_>, _>>()?));
    }
    let count: usize = lists.iter().map(|(_, values)| values.len()).product();
    Ok((0..count).map(move |index| {
        let mut period = count;
        let pick = |(name, values): &(String, Vec<f64>)| {
            period /= values.len();
            (name.clone(), values[index / period % values.len()])
        };
        lists.iter().map(pick).collect()
    }))
}

/// A point at which a condition needs a parameter that has no value is kept, to be reported.
fn is_wanted(
    file: &WorkloadFile,
    root: &At<'_>,
    (size, point): (u64, &Point),
    conditions: &[(&Amount, At<'_>)],
) -> Result<bool, InputError> {
    let (mut scope, fault) = scope(file, root, size, point);
    for name in file.params.keys().chain(file.overrides.keys()).filter(|_| fault.is_some()) {
        scope.0.entry(name.clone()).or_insert(f64::NAN);
    }
    for (condition, at) in conditions {
        match scope.number(condition, at) {
            Ok(0.0) => return Ok(false),
            Err(error) if fault.is_none() => return Err(error),
            _ => {}
        }
    }
    Ok(true)
}
