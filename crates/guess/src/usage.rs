//! What the code does with each setting and each field of data, as far as it bears on their values.
//!
//! The method is a backward slice over the data flow, from each operation that needs its operands
//! in some range: an index, a loop's bound, a root, a divisor, a comparison. The list of operations
//! is ours, and was tuned on the planted bugs of `scripts/mutation`.

use std::collections::{BTreeMap, BTreeSet};

use shader_bench_shader::flow::{Effect, Node, NodeId, Operation};

use crate::items::Source;
use crate::reading::Reading;
use crate::sizes::Sizes;

/// Whether integers that steer may be 0.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Zeros {
    #[default]
    Allowed,
    /// A 0 has been seen to make a loop endless.
    Avoided,
}

/// How the code uses its sources, over all entry points.
#[derive(Default)]
pub(crate) struct Usage {
    pub indexing: BTreeSet<Source>,
    pub looping: BTreeSet<Source>,
    /// Whether any index follows a loop, which must then not run longer than the buffers are.
    pub indexes_by_turn: bool,
    /// Under a root or a logarithm, or summed into a divisor.
    pub positive: BTreeSet<Source>,
    pub compared: BTreeSet<Source>,
    /// Those that are compared as they are.
    pub thresholds: BTreeSet<Source>,
    /// Those that something is computed from which is then kept above a floor.
    pub floored: BTreeSet<Source>,
    /// Those that are summed and then tested for a small number, as neighbours are.
    pub counted: BTreeSet<Source>,
    /// Floats that are cut to whole numbers as they are.
    pub truncated: BTreeSet<Source>,
    /// The constants that each is tested for.
    pub cases: BTreeMap<Source, BTreeSet<i64>>,
    /// The lower ends of clamps and what is subtracted from data; and the upper ends.
    pub lows: BTreeSet<Source>,
    pub highs: BTreeSet<Source>,
    /// Fields that atomics update, and whether only downwards.
    pub atomics: BTreeMap<Source, bool>,
    /// Those whose maximum is taken and that go into an exponential, as a softmax's do.
    pub maskable: BTreeSet<Source>,
    pub zeros: Zeros,
    /// How many of each have a value so far.
    pub floats: u32,
    pub integers: u32,
}

impl Usage {
    pub fn of(sizes: &Sizes<'_>) -> Self {
        let mut usage = Self::default();
        // Backwards, since what a later entry point needs of a buffer, an earlier one must write.
        for reading in sizes.readings.iter().rev() {
            let operands = |operation| reading.applied(operation).map(|applied| applied.1);
            usage.indexing.extend(reading.sources_of(reading.indexing.clone()));
            let mut indexes = reading.upstream(reading.indexing.clone()).into_iter();
            usage.indexes_by_turn |=
                indexes.any(|node| matches!(reading.flow.nodes[node], Node::Counter { .. }));
            usage.looping.extend(reading.sources_of(reading.looping.clone()));
            let cut = operands(Operation::Truncate).filter_map(|sides| reading.plain(sides[0]));
            usage.truncated.extend(cut);
            let tests = operands(Operation::Less).chain(operands(Operation::Equal));
            usage.compared.extend(reading.sources_of(tests.flatten().copied()));
            let divisors = operands(Operation::Ratio)
                .map(|sides| sides[1])
                .filter(|&divisor| reading.plain(divisor).is_none());
            usage.positive.extend(signs(
                reading,
                operands(Operation::Root).map(|sides| sides[0]).chain(divisors).collect(),
            ));
            usage.lows.extend(operands(Operation::Max).filter_map(|sides| reading.plain(sides[1])));
            let greatest = operands(Operation::Max)
                .filter(|sides| sides.iter().all(|&side| !reading.is_fixed[side]));
            let greatest = reading.sources_of(greatest.flatten().copied());
            let exponents =
                reading.sources_of(operands(Operation::Exponential).map(|sides| sides[0]));
            usage.maskable.extend(exponents.into_iter().filter(|source| greatest.contains(source)));
            let is_floor = |sides: &&[NodeId]| {
                reading.is_fixed[sides[1]]
                    && reading.flow.constant(sides[1]).is_none_or(|floor| floor > 0.0)
            };
            usage.floored.extend(
                reading.sources_of(operands(Operation::Max).filter(is_floor).map(|sides| sides[0])),
            );
            let differences =
                operands(Operation::Subtract).filter(|sides| !reading.is_fixed[sides[0]]);
            usage.lows.extend(differences.filter_map(|sides| reading.plain(sides[1])));
            let is_count = |sides: &&[NodeId]| {
                reading.flow.constant(sides[1]).is_some_and(|count| (1.0..16.0).contains(&count))
            };
            let counts = operands(Operation::Equal)
                .filter(is_count)
                .filter(|sides| reading.plain(sides[0]).is_none());
            usage.counted.extend(signs(reading, counts.map(|sides| sides[0]).collect()));
            usage
                .highs
                .extend(operands(Operation::Min).filter_map(|sides| reading.plain(sides[1])));
            // Compilers test a divisor for 0, which makes it no flag.
            let divisors = operands(Operation::Divide).chain(operands(Operation::Remainder));
            let divisors = reading.sources_of(divisors.map(|sides| sides[1]));
            for sides in operands(Operation::Equal).chain(operands(Operation::Less)) {
                usage.thresholds.extend(sides.iter().filter_map(|&side| reading.plain(side)));
                for (tested, case) in [(sides[0], sides[1]), (sides[1], sides[0])] {
                    let case =
                        reading.flow.constant(case).filter(|value| (0.0..16.0).contains(value));
                    // A flag may be one bit of a word.
                    let (tested, bit) = match &reading.flow.nodes[tested] {
                        Node::Apply(Operation::And, from) => {
                            (from[0], reading.flow.constant(from[1]))
                        }
                        _ => (tested, None),
                    };
                    if let (Some(source), Some(case)) = (reading.plain(tested), case)
                        && !divisors.contains(&source)
                        && (bit.is_none() || matches!(source, Source::Setting(..)))
                    {
                        usage.cases.entry(source).or_default().insert(bit.unwrap_or(case) as i64);
                    }
                }
            }
            for touch in reading.writes() {
                if let Some(&(item, _)) = reading.uses.get(&touch.place) {
                    let field = Source::Data(item, sizes.items[item].field_at(touch.offset));
                    if touch.effect != Effect::Write {
                        *usage.atomics.entry(field).or_insert(true) &=
                            touch.effect == Effect::AtomicLower;
                    } else if usage.floored.contains(&field) && sizes.readings.len() > 1 {
                        usage.floored.extend(reading.sources_of(touch.values.clone()));
                    }
                }
            }
        }
        usage
    }
}

/// The data that these nodes are sums and products of, and that so decides their signs.
fn signs(reading: &Reading<'_>, mut pending: Vec<NodeId>) -> Vec<Source> {
    let mut seen = BTreeSet::new();
    let mut found = Vec::new();
    while let Some(node) = pending.pop() {
        match &reading.flow.nodes[node] {
            _ if !seen.insert(node) => {}
            // Workgroup memory, which is used for one thing after another.
            Node::Merge(from) if from.iter().any(|&operand| operand > node) => {}
            Node::Apply(Operation::Multiply, _) => pending.extend(unsquared(reading, node)),
            Node::Apply(
                Operation::Add | Operation::Ratio | Operation::Min | Operation::Truncate,
                from,
            )
            | Node::Merge(from) => pending.extend(from),
            Node::Apply(Operation::Select, from) => pending.extend(&from[1..]),
            Node::Counter { start, next } => pending.extend([start, next]),
            _ => found.extend(reading.sources[node]),
        }
    }
    found
}

/// The factors of a product that occur an odd number of times.
fn unsquared(reading: &Reading<'_>, product: NodeId) -> BTreeSet<NodeId> {
    let mut odd = BTreeSet::from([product]);
    let factors = |node: NodeId| match &reading.flow.nodes[node] {
        Node::Apply(Operation::Multiply, from) => Some((node, from)),
        _ => None,
    };
    while let Some((node, from)) = odd.iter().rev().find_map(|&node| factors(node)) {
        odd.remove(&node);
        for &factor in from {
            if !odd.remove(&factor) {
                odd.insert(factor);
            }
        }
    }
    odd
}
