//! What each setting and each field of data holds: when timed, and in each further set of inputs.

use std::collections::BTreeMap;

use shader_bench_shader::flow::{Effect, Node, NodeId, Operation};
use shader_bench_shader::{Slot, Texel};
use shader_bench_workload::Number;
use toml::Value;

use crate::axes::label;
use crate::items::Source;
use crate::names::{HIGHS, LOWS, says};
use crate::poly::Sum;
use crate::reading::Reading;
use crate::sizes::Sizes;
use crate::usage::{Usage, Zeros};
use crate::values::{any_bits, magnitudes, random, scattered, short};

/// Timed integers stay below this, which a kernel that is meant for small ones can take too.
const INTEGERS: i64 = 4099;
/// The nodes of a list or a tree.
const LINKS: u32 = 400;
const MAX_MODES: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Set {
    Timed,
    Wide,
    Negative,
    Ties,
    Small,
    Masked,
    Large,
    Bits,
    Extremes,
    Turns,
    Settings,
    Mode(usize),
}

impl Set {
    /// Its name in the workload, and what it holds.
    pub fn described(self) -> (String, &'static str) {
        let (name, purpose) = match self {
            Self::Timed => ("timed", ""),
            Self::Wide => ("wide", "floats of a wide range"),
            Self::Negative => ("negative", "no value above 0"),
            Self::Ties => ("ties", "few different values, 0 among them"),
            Self::Small => ("small", "values near 0"),
            Self::Masked => ("masked", "runs of -inf, as a mask leaves them"),
            Self::Large => ("large", "halves whose sums overflow a half"),
            Self::Extremes => ("extremes", "the least and the greatest integer, 0 and -1"),
            Self::Bits => ("bits", "integers of the full width"),
            Self::Turns => {
                ("turns", "the same where they end loops; left out if those run too long")
            }
            Self::Settings => ("larger", "float uniforms above 1"),
            Self::Mode(turn) => return (format!("mode-{}", turn + 1), "other values of the flags"),
        };
        (name.to_owned(), purpose)
    }
}

/// A value or a fill for each set that has one of its own.
pub(crate) type Contents = BTreeMap<Set, Value>;

impl Usage {
    pub fn setting(&mut self, sizes: &Sizes<'_>, source: Source, is_matrix: bool) -> Contents {
        if let Some(value) = sizes.values.get(&source) {
            return [(Set::Timed, value.to_value())].into();
        }
        let cases = self.cases.get(&source).filter(|_| !self.looping.contains(&source));
        if sizes.is_integer(source) {
            if let Some(cases) = cases {
                let last = cases.last().copied().unwrap_or(0);
                let mut all: Vec<_> =
                    cases.iter().rev().copied().filter(|&case| case > 0).collect();
                all.extend((last == 0).then_some(1));
                all.push(0);
                all.extend((cases.len() > 1).then_some(last + 1));
                // Two flags that always changed together could be swapped.
                let first = self.integers as usize % 2;
                let count = all.len().min(MAX_MODES);
                self.integers += 1;
                let others =
                    (0..count).map(|turn| (Set::Mode(turn + first), all[(turn + 1) % count]));
                return others
                    .take(count - 1)
                    .chain([(Set::Timed, all[0])])
                    .map(|(set, case)| (set, case.into()))
                    .collect();
            }
            self.integers += 1;
            let step = 2 * (self.integers % 1000);
            return match self.thresholds.contains(&source) && !self.looping.contains(&source) {
                true => [(Set::Timed, (1499 + step).into()), (Set::Ties, 2.into())].into(),
                false => [(Set::Timed, (21 + step).into())].into(),
            };
        }
        self.floats += 1;
        // Steps of the golden ratio never come back to the same place, or near it soon.
        let unit = (f64::from(self.floats) * 0.618_033_988_75 + 0.65).fract();
        let name = label(sizes.items, source);
        let sign = if self.floats.is_multiple_of(3) { -1.0 } else { 1.0 };
        let cell = transform(sizes, source).zip(match source {
            Source::Setting(item, byte) => Some(sizes.items[item].setting(byte).1 as u64),
            _ => None,
        });
        let value = match cell.map(|((columns, rows), at)| (at / rows % columns, at % rows)) {
            Some((3, 3)) => 1.0 + 0.1 * unit,
            Some((column, row)) if column == row => 0.8 + 0.15 * unit,
            // This moves the depths that would be clipped into view.
            Some((3, 2)) => 0.15 + 0.1 * unit,
            Some(_) => (0.03 + 0.1 * unit) * sign,
            _ if is_matrix => (0.2 + 0.7 * unit) * sign,
            // Such a float stands for a count, and any usual one would be cut to 0.
            _ if self.truncated.contains(&source) => f64::from(3 + self.floats % 3),
            _ if says(name, LOWS) => 0.1 + 0.15 * unit,
            _ if says(name, HIGHS) || self.highs.contains(&source) => 0.6 + 0.3 * unit,
            _ if self.lows.contains(&source) => 0.1 + 0.15 * unit,
            // Data then lies on both sides of it.
            _ if self.thresholds.contains(&source) => 0.3 + 0.3 * unit,
            _ => 0.2 + 0.7 * unit,
        };
        let mut contents = Contents::from([(Set::Timed, short(value))]);
        if !self.looping.contains(&source) && !self.indexing.contains(&source) && !is_matrix {
            contents.insert(Set::Settings, short(5.0 * value));
            if self.thresholds.contains(&source) {
                contents.insert(Set::Ties, if says(name, HIGHS) { 1.0 } else { 0.5 }.into());
            }
        }
        contents
    }

    /// Also notes the greatest value of integers that are indexes, from which lengths follow.
    pub fn data(&mut self, sizes: &mut Sizes<'_>, source: Source) -> Contents {
        let Source::Data(item, field) = source else { unreachable!("only data has a fill") };
        let timed = |fill: Value| Contents::from([(Set::Timed, fill)]);
        let is_steering = self.indexing.contains(&source) || self.looping.contains(&source);
        let scattered = scattered(31 * item + 11 * field);
        // Every float of the usual range would be cut to 0.
        let is_cut = self.truncated.contains(&source) && !is_steering;
        let whole = || random(0.0, if self.counted.contains(&source) { 1.7 } else { 9.0 });
        let texel = match &sizes.items[item].slot {
            Slot::Texture { texel: Texel::Depth, .. } => return timed(random(0.03, 1.0)),
            Slot::StorageTexture { format: Some(format), .. } if format.ends_with("norm") => {
                let ones = format!("{scattered} % 1 < 0.4").into();
                return timed(if is_cut { ones } else { random(0.0, 1.0) });
            }
            slot => slot.texture().map(|(texel, _)| texel == Texel::Float),
        };
        match (texel, self.atomics.get(&source)) {
            (Some(false), _) => return timed(random(0, 100)),
            (Some(true), _) if is_cut => return timed(whole()),
            // Neighbours of very different size would magnify a filter's rounding.
            (Some(true), _) => {
                let ranges =
                    [(Set::Timed, 0.03, 1.0), (Set::Wide, 0.5, 16.0), (Set::Small, 0.001, 0.03)];
                return ranges.map(|(set, low, high)| (set, random(low, high))).into();
            }
            (_, Some(true)) => return timed(i32::MAX.into()),
            (_, Some(false)) => return timed(0.into()),
            _ => {}
        }
        if let Some((columns, rows)) = transform(sizes, source) {
            let column = format!("floor(i / {rows}) % {columns}");
            let row = format!("i % {rows}");
            return timed(
                format!("({column} == {row}) * 0.9 + {scattered} % 1 * 0.2 - 0.1").into(),
            );
        }
        if !sizes.is_integer(source) {
            if self.indexing.contains(&source) && sizes.may_stray(source) {
                return timed(random(0.0, 1.0));
            }
            let is_half = sizes.items[item].layout.fields[field].number.bytes() == 2;
            let (decades, least, greatest) = if is_half { (1, 1e-1, 1e1) } else { (3, 1e-3, 1e3) };
            if is_cut && self.counted.contains(&source) {
                return timed(whole());
            }
            if self.positive.contains(&source) {
                let wide = format!("10 ^ ({scattered} % {} - {decades})", 2 * decades).into();
                let usual = if is_cut { whole() } else { random(0.05, 1.0) };
                return [(Set::Timed, usual), (Set::Wide, wide)].into();
            }
            let mut contents = timed(if is_cut { whole() } else { random(-1.0, 1.0) });
            contents.insert(Set::Wide, magnitudes(least, greatest));
            if !self.looping.contains(&source) {
                let [low, high] = if is_half { [-4.0, -1.0] } else { [-200.0, -110.0] };
                contents.insert(Set::Negative, random(low, high));
                contents.extend(is_half.then(|| (Set::Large, random(2000.0, 8000.0))));
                if self.maskable.contains(&source) {
                    let masked = format!("i % 13 < 3 ? -1 / 0 : {scattered} % 2 - 1");
                    contents.insert(Set::Masked, masked.into());
                }
                if self.floored.contains(&source) && !is_half {
                    contents.insert(Set::Small, random(-0.002, 0.002));
                }
                if self.compared.contains(&source) {
                    contents.insert(Set::Ties, format!("floor({scattered} % 5) / 2 - 1").into());
                }
            }
            return contents;
        }
        // Bytes are codes, of which any is valid, or else indexes into a table.
        if sizes.items[item].layout.fields[field].number.bytes() == 1 {
            if !is_steering {
                return timed(any_bits());
            }
            sizes.values.insert(source, Sum::number(127.0));
            return timed(random(0, 128));
        }
        if is_steering {
            let (fill, greatest) = self.steering(sizes, source);
            sizes.values.insert(source, greatest);
            let mut contents = timed(fill);
            let is_free = !self.indexing.contains(&source) && !self.indexes_by_turn;
            contents.extend(is_free.then(|| (Set::Turns, any_bits())));
            return contents;
        }
        let last = self.cases.get(&source).and_then(|cases| cases.last());
        if let Some(last) = self.counted.contains(&source).then_some(&0).or(last) {
            let mut contents = timed(random(0, last + 2));
            contents.insert(Set::Wide, random(0, INTEGERS));
            contents.extend(self.counted.contains(&source).then(|| (Set::Ties, random(0, 3))));
            return contents;
        }
        let is_signed = sizes.items[item].layout.fields[field].number.encode(-1.0).is_ok();
        let mut contents = timed(random(if is_signed { -INTEGERS } else { 0 }, INTEGERS));
        contents.insert(Set::Bits, any_bits());
        if sizes.items[item].layout.fields[field].number == Number::I32 {
            let turn = format!("floor({scattered} % 5)");
            let extremes =
                format!("{turn} == 0 ? {} : {turn} == 1 ? {} : {turn} - 3", i32::MIN, i32::MAX);
            contents.insert(Set::Extremes, extremes.into());
        }
        contents.extend(is_signed.then(|| (Set::Negative, random(-INTEGERS, 0))));
        contents.extend(self.compared.contains(&source).then(|| (Set::Ties, random(0, 4))));
        contents
    }

    /// The fill of integers that are indexes or bound loops, and their greatest value.
    fn steering(&self, sizes: &Sizes<'_>, source: Source) -> (Value, Sum) {
        let elements = sizes.elements();
        let mut end = None;
        for (entry, reading) in sizes.readings.iter().enumerate() {
            let own =
                (0..reading.sources.len()).filter(|&node| reading.sources[node] == Some(source));
            let own: Vec<_> = own.collect();
            if let Some(end) = end_of_links(sizes, reading, source) {
                // Each link leads forwards, so no walk goes in a circle.
                let is_last = format!("i >= {LINKS} ? 1 : {} % 1 < 0.125", scattered(entry));
                let fill = format!("({is_last}) ? {end} : i + 1");
                return (fill.into(), Sum::number(LINKS.into()));
            }
            let has = |node: NodeId| reading.terms[node].atoms().any(|atom| own.contains(atom));
            let starts = |node: &Node| matches!(*node, Node::Counter { start, .. } if has(start));
            let ends = sizes.limits[entry].iter().any(|limit| {
                reading.counter(limit).is_some_and(|counter| reading.step(counter).is_some())
                    && limit.varying.atoms().any(|atom| own.contains(atom))
            });
            if ends && reading.flow.nodes.iter().any(starts) {
                // The offsets of rows with 4, 6, 3, 0 and 2 elements.
                return ("3 * i + i * i % 5".into(), elements.scaled(3.0).shifted(7.0));
            }
            let mut plain_writes = reading.writes().filter(|touch| touch.effect == Effect::Write);
            if plain_writes.any(|touch| touch.position.iter().any(|&node| has(node))) {
                // No two threads may write to one place.
                return (format!("(7919 * i + 5) % ({elements})").into(), elements.shifted(-1.0));
            }
            let room = own.iter().filter_map(|&node| sizes.room(entry, node)).min();
            let limit = sizes.limits[entry].iter().find(|limit| {
                !limit.is_equality
                    && limit.varying.only_atom().is_some_and(|atom| own.contains(atom))
            });
            // Some values then lie past the test.
            let limit = limit
                .and_then(|limit| sizes.evaluate(entry, &limit.fixed, &[])?.as_count())
                .filter(|bound| bound.value() > 2.0);
            let limit = limit.map(|bound| bound.plus(&bound.ceil_div(&Sum::number(4.0))));
            // An index within a row stays below the row's length.
            let indexes = reading
                .flow
                .touches
                .iter()
                .flat_map(|touch| &touch.position)
                .map(|&node| &reading.terms[node]);
            let row = indexes
                .filter(|index| own.iter().any(|node| index.cofactor(node).constant() == Some(1.0)))
                .find_map(|index| {
                    let step = reading.paces(index).pop()?.step;
                    sizes
                        .evaluate(entry, &step, &[])?
                        .as_count()
                        .filter(|count| count.value() > 1.0)
                });
            end = end
                .or(limit)
                .or(row)
                .or(room.map(|room| Sum::number(room.max(2) as f64)))
                .or(ends.then(|| Sum::number(12.0)));
        }
        let end = end.filter(|end| end.value() <= 65536.0).unwrap_or(sizes.shape.side(0));
        let least = u8::from(self.zeros == Zeros::Avoided && end.value() > 2.0);
        (random(least, end.to_value()), end.shifted(-1.0))
    }
}

/// For integers that are indexes of each other, as in a list or a tree: the constant that ends a walk.
fn end_of_links(sizes: &Sizes<'_>, reading: &Reading<'_>, source: Source) -> Option<f64> {
    let follows = |nodes: &[NodeId]| reading.sources_of(nodes.to_vec()).contains(&source);
    let is_link = reading.flow.touches.iter().any(|touch| {
        let item = reading.uses.get(&touch.place).map(|used| used.0);
        let field = item.map(|item| Source::Data(item, sizes.items[item].field_at(touch.offset)));
        field == Some(source) && follows(&touch.position)
    });
    let tests = reading.applied(Operation::Equal).filter(|_| is_link).map(|applied| applied.1);
    let mut ends = tests.filter(|sides| follows(sides)).flatten();
    ends.find_map(|&side| {
        reading.flow.constant(side).filter(|end| !(0.0..LINKS.into()).contains(end))
    })
}

/// The columns and rows of a matrix that a vertex shader reads. Unless that is near the identity,
/// every triangle may end up outside the picture.
fn transform(sizes: &Sizes<'_>, source: Source) -> Option<(u64, u64)> {
    let (item, field) = match source {
        Source::Setting(item, byte) => (item, sizes.items[item].setting(byte).0),
        Source::Data(item, field) => (item, sizes.items[item].layout.fields.get(field)?),
        _ => return None,
    };
    let mut readers = sizes
        .readings
        .iter()
        .filter(|reading| reading.is_vertex)
        .flat_map(|reading| reading.uses.values());
    let [.., (columns @ 2..=4, _), (rows @ 2..=4, _)] = field.levels[..] else { return None };
    let is_matrix = field.number.is_float() && columns.abs_diff(rows) <= 1;
    (is_matrix && readers.any(|used| used.0 == item)).then_some((columns, rows))
}
