//! The tables of buffers, textures, samplers and further inputs.

use std::collections::{BTreeMap, BTreeSet};

use shader_bench_shader::flow::{Effect, Node};
use shader_bench_shader::{Access, Program, Slot};
use shader_bench_workload::format::{BindingSpec, DataSpec, SamplerSpec};
use shader_bench_workload::{Draft, Heading};
use toml::Value;

use crate::contents::{Contents, Set};
use crate::items::{Item, Source};
use crate::passes::{Kept, Way};
use crate::reading::Reading;
use crate::sizes::Sizes;
use crate::textures;
use crate::usage::{Usage, Zeros};

pub(crate) struct Tables<'a> {
    pub sizes: Sizes<'a>,
    pub programs: &'a [&'a Program],
    /// For each item.
    pub contents: Vec<Contents>,
}

impl<'a> Tables<'a> {
    pub fn new(mut sizes: Sizes<'a>, programs: &'a [&'a Program], zeros: Zeros) -> Self {
        let mut usage = Usage { zeros, ..Usage::of(&sizes) };
        let contents = (0..sizes.items.len()).map(|item| contents(&mut sizes, &mut usage, item));
        Self { contents: contents.collect(), sizes, programs }
    }

    /// Adds an item's table, or else that of an output which keeps a result of it.
    pub fn add_item(&self, draft: &mut Draft, index: usize, kept: Option<&Kept>) {
        let item = &self.sizes.items[index];
        let Some((group, binding)) = item.place else { return };
        let binding = (kept.is_none() && !item.slot.is_combined()).then_some(match group {
            0 => BindingSpec::InFirstGroup(binding),
            _ => BindingSpec::InGroup([group, binding]),
        });
        let name = kept.map_or(&item.name, |kept| &kept.name).clone();
        if item.is_sampler() {
            let sampler = textures::sampler(&self.sizes, self.programs, index);
            draft.file.samplers.insert(name, SamplerSpec { binding, ..sampler });
            return;
        }
        let heading = Heading::Resource(name.clone());
        let mut spec = DataSpec {
            binding,
            length: item
                .is_open
                .then(|| self.sizes.length(index).scaled(item.grain as f64).amount()),
            scalar: item.scalar,
            output: item.access != Access::Read,
            unordered: self.is_unordered(index),
            ..textures::texture(&self.sizes, index)
        };
        draft.comment(
            &heading,
            "levels",
            "each has values of its own, so that a wrong level shows",
        );
        draft.comment(&heading, "unordered", "its places come from an atomic counter");
        let is_filled = kept.is_none_or(|kept| kept.way == Way::Repeated);
        let contents = self.contents[index].get(&Set::Timed).filter(|_| is_filled).cloned();
        match item.slot {
            Slot::Uniform(_) => spec.value = contents,
            _ => spec.fill = contents,
        }
        match (item.access, kept) {
            (Access::Write, None) if self.is_only_measured(index) => {
                spec.output = false;
                spec.check = Some(false);
                draft.comment(&heading, "check", "the shader only asks for its size");
            }
            (Access::ReadWrite, None) => {
                draft.comment(
                    &heading,
                    "output",
                    "updated in place, and restored before each call",
                );
            }
            (Access::Write | Access::ReadWrite, Some(Kept { way: Way::Copied, .. })) => {
                spec.sparse = true;
                draft.comment(&heading, "sparse", "a step on the way may only clear it");
            }
            _ => {}
        }
        let list =
            if item.is_texture() { &mut draft.file.textures } else { &mut draft.file.buffers };
        list.insert(name, spec);
    }

    /// A storage texture must be declared with some access, even if no texel of it is touched.
    fn is_only_measured(&self, item: usize) -> bool {
        let place = self.sizes.items[item].place;
        let mut users =
            self.sizes.readings.iter().filter(|reading| reading.uses.contains_key(&place));
        users.all(|reading| {
            reading
                .flow
                .nodes
                .iter()
                .any(|node| matches!(node, Node::Side(own, _) if *own == place))
                && reading.flow.touches.iter().all(|touch| touch.place != place)
        })
    }

    /// Threads that take their places from an atomic counter come in any order.
    fn is_unordered(&self, item: usize) -> bool {
        let takes_tickets = |reading: &Reading<'_>| {
            let own = reading.writes().filter(|touch| {
                touch.effect == Effect::Write
                    && reading.uses.get(&touch.place).is_some_and(|&(used, _)| used == item)
            });
            let nodes = reading.upstream(own.flat_map(|touch| touch.indexes.clone()));
            nodes.into_iter().any(|node| matches!(reading.flow.nodes[node], Node::AtomicResult))
        };
        !self.sizes.items[item].is_texture() && self.sizes.readings.iter().any(takes_tickets)
    }

    pub fn add_inputs(&self, draft: &mut Draft) {
        let mut sets = BTreeMap::<Set, Vec<_>>::new();
        let items = self.sizes.items.iter().zip(&self.contents);
        for (item, contents) in items.filter(|(item, _)| item.place.is_some()) {
            for (set, fill) in contents.iter().filter(|(set, _)| **set != Set::Timed) {
                sets.entry(*set).or_default().push((item.name.clone(), fill.clone()));
            }
        }
        for (set, fills) in sets {
            let (name, purpose) = set.described();
            let comment = format!("checked, not timed: {purpose}");
            draft.comment_on_table(Heading::Inputs(name.clone()), comment);
            if set == Set::Turns {
                draft.file.risky_inputs.push(name.clone());
                draft.comment(&Heading::Top, "risky_inputs", "run only where they are seen to end");
            }
            draft.file.inputs.insert(name, fills.into_iter().collect());
        }
    }
}

fn contents(sizes: &mut Sizes<'_>, usage: &mut Usage, item: usize) -> Contents {
    let own = &sizes.items[item];
    if own.access == Access::Write || own.is_sampler() {
        return Contents::new();
    }
    if own.is_texture() {
        return usage.data(sizes, Source::Data(item, 0));
    }
    let mut fields = Vec::new();
    for (position, (field, bytes)) in own.layout.fields.iter().zip(&own.settings).enumerate() {
        let is_matrix = bytes.len() > 4 || field.levels.len() > 1;
        let setting = |&byte: &u64| usage.setting(sizes, Source::Setting(item, byte), is_matrix);
        let values: Vec<_> = bytes.iter().map(setting).collect();
        fields.push(match &values[..] {
            [] => usage.data(sizes, Source::Data(item, position)),
            [only] => only.clone(),
            _ => joined(&values, Parts::All, |values| {
                Value::Array(values.into_iter().map(|(_, value)| value).collect())
            }),
        });
    }
    by_member(own, fields)
}

/// Which parts of a value a further set of inputs lists.
#[derive(Clone, Copy, PartialEq)]
enum Parts {
    Changed,
    All,
}

/// For each set, what `join` makes of its parts, each with its position.
fn joined(
    parts: &[Contents],
    listed: Parts,
    join: impl Fn(Vec<(usize, Value)>) -> Value,
) -> Contents {
    let sets: BTreeSet<_> = parts.iter().flat_map(Contents::keys).copied().collect();
    let of_set = |set: Set| {
        let values = parts.iter().enumerate().filter_map(|(position, part)| {
            let timed = part.get(&Set::Timed).filter(|_| listed == Parts::All);
            Some((position, part.get(&set).or(timed)?.clone()))
        });
        (set, join(values.collect()))
    };
    sets.into_iter().map(of_set).collect()
}

/// One value for a plain type, and a table for a struct.
fn by_member(item: &Item, mut fields: Vec<Contents>) -> Contents {
    let declared = &item.layout.fields;
    if declared.len() == 1 && item.member_key(0).is_none() {
        return fields.remove(0);
    }
    // Nameless members go by their position in the table.
    let is_nameless = declared.iter().any(|field| field.nameless);
    let listed = if is_nameless { Parts::All } else { Parts::Changed };
    let mut tables = joined(&fields, listed, |values| {
        let member = |(position, value)| (item.member_key(position).unwrap_or_default(), value);
        Value::Table(values.into_iter().map(member).collect())
    });
    // `*` is for members that only the candidate declares, as when a compiler drops unread ones.
    // Beside it, keys no longer go by position, so either all are `f0`, `f1`, … or none is.
    let is_mixed = is_nameless && !declared.iter().all(|field| field.nameless);
    if let Some(Value::Table(timed)) = tables.get_mut(&Set::Timed).filter(|_| !is_mixed) {
        timed.insert("*".to_owned(), 0.into());
    }
    tables
}
