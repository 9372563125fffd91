//! The tables of buffers, textures, samplers and further inputs, as text.

use std::collections::{BTreeMap, BTreeSet};

use shader_bench_shader::flow::{Effect, Node};
use shader_bench_shader::{Access, Program, Slot};

use crate::contents::{Contents, Set};
use crate::items::{Item, Source};
use crate::names::{key, quoted};
use crate::passes::{Kept, Way};
use crate::sizes::Sizes;
use crate::textures;
use crate::usage::Usage;

/// What running a guess has shown, and reading the code did not.
#[derive(Clone, Default)]
pub(crate) struct Amendments {
    /// By name: how many times as long as its indexes tell a buffer is to be.
    pub factors: BTreeMap<String, u64>,
    pub avoids_zero: bool,
}

pub(crate) struct Tables<'a> {
    pub sizes: Sizes<'a>,
    pub programs: &'a [&'a Program],
    /// For each item.
    pub contents: Vec<Contents>,
    amendments: &'a Amendments,
}

impl<'a> Tables<'a> {
    pub fn new(
        mut sizes: Sizes<'a>,
        programs: &'a [&'a Program],
        amendments: &'a Amendments,
    ) -> Self {
        let mut usage = Usage { avoids_zero: amendments.avoids_zero, ..Usage::of(&sizes) };
        let contents = (0..sizes.items.len()).map(|item| contents(&mut sizes, &mut usage, item));
        Self { contents: contents.collect(), sizes, programs, amendments }
    }

    pub fn item(&self, item: usize, kept: Option<&Kept>) -> String {
        let it = &self.sizes.items[item];
        let Some((group, binding)) = it.place else { return String::new() };
        let mut lines = Vec::new();
        if kept.is_none() && !it.slot.is_combined() {
            lines.push(match group {
                0 => format!("binding = {binding}"),
                _ => format!("binding = [{group}, {binding}]"),
            });
        }
        lines.extend(textures::texture(&self.sizes, item));
        let factor = self.amendments.factors.get(&it.name).map_or(1.0, |&factor| factor as f64);
        let length = || self.sizes.length(item).scaled(factor).toml();
        lines.extend(it.is_open.then(|| format!("length = {}", length())));
        let table = match it.slot {
            Slot::Sampler { .. } => {
                lines.extend(textures::sampler(&self.sizes, self.programs, item));
                "samplers"
            }
            Slot::Texture { .. } | Slot::StorageTexture { .. } => "textures",
            Slot::Uniform(_) | Slot::Storage { .. } => "buffers",
        };
        let is_filled = kept.is_none_or(|kept| kept.way == Way::Repeated);
        if let Some(contents) = self.contents[item].get(&Set::Timed).filter(|_| is_filled) {
            let key = if matches!(it.slot, Slot::Uniform(_)) { "value" } else { "fill" };
            lines.push(format!("{key} = {contents}"));
        }
        match (it.access, kept) {
            (Access::Read, _) => {}
            (Access::Write, None) if self.is_only_measured(item) => {
                lines.push("check = false # the shader only asks for its size".into());
            }
            (Access::ReadWrite, None) => {
                lines
                    .push("output = true # updated in place, and restored before each call".into());
            }
            (_, Some(Kept { way: Way::Copied, .. })) => {
                lines.push(
                    "output = true\nsparse = true # a step on the way may only clear it".into(),
                );
            }
            _ => lines.push("output = true".to_owned()),
        }
        lines.extend(self.order(item));
        let name = kept.map_or(&it.name, |kept| &kept.name);
        format!("\n[{table}.{}]\n{}\n", key(name), lines.join("\n"))
    }

    /// A storage texture must be declared with some access, even if no texel of it is touched.
    fn is_only_measured(&self, item: usize) -> bool {
        let place = self.sizes.items[item].place;
        let mut users = self.sizes.readings.iter().filter(|it| it.uses.contains_key(&place));
        users.all(|reading| {
            reading.flow.nodes.iter().any(|it| matches!(it, Node::Side(own, _) if *own == place))
                && reading.flow.touches.iter().all(|touch| touch.place != place)
        })
    }

    /// Threads that take their places from an atomic counter come in any order.
    fn order(&self, item: usize) -> Option<String> {
        let items = self.sizes.items;
        self.sizes.readings.iter().filter(|_| !items[item].is_texture()).find_map(|reading| {
            let own = reading.writes().filter(|touch| {
                touch.effect == Effect::Write
                    && reading.uses.get(&touch.place).is_some_and(|it| it.0 == item)
            });
            let nodes = reading.upstream(own.flat_map(|touch| touch.indexes.clone()));
            let has_ticket =
                nodes.into_iter().any(|it| matches!(reading.flow.nodes[it], Node::Ticket));
            has_ticket
                .then(|| "unordered = true # its places come from an atomic counter".to_owned())
        })
    }

    pub fn inputs(&self) -> String {
        let mut sets = BTreeMap::<Set, String>::new();
        for (item, contents) in self.sizes.items.iter().zip(&self.contents) {
            for (set, fill) in
                contents.iter().filter(|it| *it.0 != Set::Timed && item.place.is_some())
            {
                *sets.entry(*set).or_default() += &format!("{} = {fill}\n", key(&item.name));
            }
        }
        let table = |(set, lines): (Set, String)| {
            let (name, purpose) = set.described();
            format!("\n[inputs.{name}] # checked, not timed: {purpose}\n{lines}")
        };
        sets.into_iter().map(table).collect()
    }
}

fn contents(sizes: &mut Sizes<'_>, usage: &mut Usage, item: usize) -> Contents {
    let it = &sizes.items[item];
    if it.access == Access::Write || it.is_sampler() {
        return Contents::new();
    }
    if it.is_texture() {
        return usage.data(sizes, Source::Data(item, 0));
    }
    let mut fields = Vec::new();
    for (position, (field, bytes)) in it.layout.fields.iter().zip(&it.settings).enumerate() {
        let is_matrix = bytes.len() > 4 || field.levels.len() > 1;
        let setting = |&byte: &u64| usage.setting(sizes, Source::Setting(item, byte), is_matrix);
        let values: Vec<_> = bytes.iter().map(setting).collect();
        fields.push(match &values[..] {
            [] => usage.data(sizes, Source::Data(item, position)),
            [only] => only.clone(),
            _ => joined(&values, true, |values| {
                format!("[{}]", values.iter().map(|it| it.1).collect::<Vec<_>>().join(", "))
            }),
        });
    }
    by_member(it, fields)
}

/// For each set, the parts that it changes by position, or `all` of them.
fn joined(parts: &[Contents], all: bool, join: impl Fn(&[(usize, &str)]) -> String) -> Contents {
    let sets: BTreeSet<_> = parts.iter().flat_map(Contents::keys).copied().collect();
    let of_set = |set: Set| {
        let values =
            parts.iter().map(|part| part.get(&set).or(part.get(&Set::Timed).filter(|_| all)));
        let values = values.enumerate().filter_map(|(at, value)| Some((at, value?.as_str())));
        (set, join(&values.collect::<Vec<_>>()))
    };
    sets.into_iter().map(of_set).collect()
}

/// One value for a plain type, and a table for a struct.
fn by_member(item: &Item, mut fields: Vec<Contents>) -> Contents {
    let declared = &item.layout.fields;
    if matches!(&declared[..], [only] if only.name.is_empty() || only.nameless) {
        return fields.remove(0);
    }
    // Nameless members go by their position in the table.
    let is_nameless = declared.iter().any(|field| field.nameless);
    let mut tables = joined(&fields, is_nameless, |values| {
        let member = |&(position, value): &(usize, &str)| match &declared[position] {
            field if field.nameless => format!("f{position} = {value}"),
            field if field.name.split('.').all(|it| !it.is_empty() && key(it) == it) => {
                format!("{} = {value}", field.name)
            }
            field => format!("{} = {value}", quoted(&field.name)),
        };
        format!("{{ {} }}", values.iter().map(member).collect::<Vec<_>>().join(", "))
    });
    // For members that only the candidate declares, as when a compiler drops unread ones.
    // Beside it, keys no longer go by position, so either all are `f0`, `f1`, … or none is.
    let is_mixed = is_nameless && !declared.iter().all(|field| field.nameless);
    if let Some(timed) = tables.get_mut(&Set::Timed).filter(|_| !is_mixed) {
        timed.insert_str(timed.len() - 2, ", \"*\" = 0");
    }
    tables
}
