//! Gives the members of a buffer, or of immediates, the names that the workload and the other
//! builds know them by. A member's values follow its name.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use super::align::{Aligner, Renaming};
use super::regroup;
use super::stems::{self, Decorated};
use crate::fill::{OTHERS, by_member};
use crate::layout::{Field, Layout, enclosing};

/// What the workload says of the members.
#[derive(Default)]
pub(super) struct Hints<'a> {
    /// `members`.
    pub listed: Option<&'a [String]>,
    /// The keys of `value`, in the order written.
    pub ordered: Vec<String>,
    /// Every member that any key names.
    pub named: BTreeSet<String>,
    /// Whether the contents are one list of numbers, and so those of one vector or matrix.
    pub is_list: bool,
}

impl<'a> Hints<'a> {
    pub fn new(value: Option<&toml::Value>, listed: Option<&'a [String]>) -> Self {
        let ordered: Vec<_> = value.map(by_member).unwrap_or_default().into_keys().collect();
        let is_by_member = ordered.iter().all(|key| !key.is_empty() && key != OTHERS);
        let hints = Self { listed, ..Self::default() }.naming(ordered.clone());
        Self { ordered: if is_by_member { ordered } else { Vec::new() }, ..hints }
            .naming(listed.unwrap_or_default().to_vec())
    }

    /// The members named that none of the layouts has.
    pub fn absent_from<'l>(&self, layouts: impl IntoIterator<Item = &'l Layout>) -> Vec<&str> {
        let fields = layouts.into_iter().flat_map(|layout| &layout.fields);
        let present: HashSet<_> = fields.flat_map(|field| enclosing(&field.name)).collect();
        self.named.iter().map(String::as_str).filter(|key| !present.contains(key)).collect()
    }

    pub fn naming(mut self, keys: impl IntoIterator<Item = String>) -> Self {
        self.named.extend(keys.into_iter().filter(|key| !key.is_empty() && key != OTHERS));
        self
    }
}

/// One build's layout on its way to its final names.
#[derive(Clone)]
pub(super) struct Named {
    pub layout: Layout,
    pub renamings: Vec<Renaming>,
}

fn assign(layout: &mut Layout, names: impl IntoIterator<Item = String>) {
    for (field, name) in layout.fields.iter_mut().zip(names) {
        (field.name, field.nameless) = (name, false);
    }
}

fn lacks_names(layout: &Layout) -> bool {
    layout.fields.iter().any(|field| field.nameless)
}

fn is_bare(layout: &Layout) -> bool {
    matches!(&layout.fields[..], [only] if only.name.is_empty())
}

fn unequal(layout: &Layout, count: usize, source: &str) -> String {
    format!(
        "it has {} nameless members, but {count} {source}\n  list them as `members` in this build's WORKLOAD.plan.toml",
        layout.fields.len()
    )
}

/// As compilers call the members that they add to keep offsets: `_pad0`, `tint_pad_1`.
fn is_filler(field: &Field) -> bool {
    let last = field.name.rsplit('.').next().unwrap_or_default();
    let word = last.trim_matches(|c: char| c == '_' || c.is_ascii_digit());
    ["pad", "tint_pad"].contains(&word) || (word == "padding" && last != word)
}

/// The matrix that naga split to give this column, `NAME_col0`, or `col0` outside a struct.
fn split_matrix(field: &Field) -> Option<&str> {
    let name = field.name.strip_suffix(['0', '1', '2', '3'])?;
    name.strip_suffix("_col").or((name == "col").then_some(""))
}

impl Named {
    /// Applies what the workload says outright, and takes off decoration that hides those of
    /// its names that are `absent` from every build.
    pub fn new(mut layout: Layout, hints: &Hints<'_>, absent: &[&str]) -> Self {
        if let Some(listed) = hints.listed.filter(|listed| listed.len() == layout.fields.len())
            && (lacks_names(&layout) || is_bare(&layout))
        {
            assign(&mut layout, listed.iter().cloned());
        }
        let wanted: HashSet<_> =
            absent.iter().copied().chain(hints.is_list.then_some("")).collect();
        let is_free = |field: &Field| !field.nameless && !hints.named.contains(&field.name);

        let runs = layout.fields.chunk_by(|a, b| split_matrix(a) == split_matrix(b));
        let joined = runs.flat_map(|run| {
            let name =
                split_matrix(&run[0]).filter(|name| wanted.contains(name) && is_free(&run[0]));
            name.and_then(|name| regroup::matrix(name, run))
                .map_or(run.to_vec(), |matrix| vec![matrix])
        });
        layout.fields = joined.collect();

        let fields = &mut layout.fields;
        let mut renamings = Vec::new();
        let own = fields.iter().map(|field| if is_free(field) { &*field.name } else { "" });
        for (at, key) in stems::pair(&Vec::from_iter(own), absent, Decorated::Ours) {
            let name = &mut fields[at].name;
            let key = absent[key].to_owned();
            if *name != key {
                renamings.push((std::mem::replace(name, key.clone()), key));
            }
        }
        Self { layout, renamings }
    }

    /// With no other build to go by, nameless members are those of `value`, or else numbered.
    pub fn alone(mut self, hints: &Hints<'_>) -> Result<Self, String> {
        let layout = &mut self.layout;
        let count = hints.ordered.len();
        match hints.listed {
            _ if !lacks_names(layout) => {}
            Some(listed) => return Err(unequal(layout, listed.len(), "are listed in `members`")),
            None if count == layout.fields.len() => assign(layout, hints.ordered.iter().cloned()),
            None if count > 0 => return Err(unequal(layout, count, "are given a value")),
            None if layout.fields.len() == 1 => assign(layout, [String::new()]),
            None => assign(layout, (0..).map(|position| format!("f{position}"))),
        }
        self.with_distinct_names()
    }

    /// `models` are the layouts whose names are settled, the best first.
    pub fn after(self, models: &[&Layout], hints: &Hints<'_>) -> Result<Self, String> {
        // Positions say most against a build that dropped no more than this one.
        let mut models = models.to_vec();
        models.sort_by_key(|model| model.value_bytes() != self.layout.value_bytes());
        let Some(&first) = models.first() else { return self.alone(hints) };
        let settled = models.iter().flat_map(|model| &model.fields).map(|field| &*field.name);
        let known: HashSet<_> = settled.chain(hints.named.iter().map(String::as_str)).collect();
        let Self { mut layout, mut renamings } = self.clone();
        let is_added = |field: &Field| is_filler(field) && !known.contains(&*field.name);
        // A filler whose name was only decorated stays, to be paired with the model's own.
        if !layout.fields.iter().all(is_added) && !first.fields.iter().any(is_filler) {
            layout.fields.retain(|field| !is_added(field));
        }
        let mut aligner = Aligner { layout: &mut layout, known: &known, renamings: &mut renamings };
        for model in models {
            if aligner.layout.fields.iter().any(|field| aligner.is_free(field)) {
                aligner.follow(model);
            }
        }
        let named: HashSet<_> = layout.fields.iter().map(|field| &field.name).collect();
        let has_all = first.fields.iter().all(|field| named.contains(&field.name));
        match self.layout.fields.len() {
            _ if !lacks_names(&layout) => {}
            count if count == hints.ordered.len() => return self.alone(hints),
            // The types differ, which is then reported member by member.
            count if count == first.fields.len() => {
                layout = self.layout;
                assign(&mut layout, first.fields.iter().map(|field| field.name.clone()));
            }
            _ if has_all => {
                for (at, field) in
                    layout.fields.iter_mut().enumerate().filter(|(_, field)| field.nameless)
                {
                    (field.name, field.nameless) = (format!("nameless{at}"), false);
                }
            }
            _ => return Err(unequal(&self.layout, first.fields.len(), "are in another build")),
        }
        Self { layout, renamings }.with_distinct_names()
    }

    fn with_distinct_names(self) -> Result<Self, String> {
        let mut seen = HashSet::new();
        match self.layout.fields.iter().find(|field| !seen.insert(&field.name)) {
            Some(field) => Err(format!("two members are called `{}`", field.name)),
            None => Ok(self),
        }
    }

    /// Highest for the layout whose names the others should take: it has what the workload names,
    /// and otherwise looks most like the source. `declared` are the names in all builds.
    pub fn authority(
        &self,
        hints: &Hints<'_>,
        declared: &HashSet<&str>,
    ) -> Option<impl Ord + use<>> {
        let layout = self.clone().alone(hints).ok()?.layout;
        let covered = hints.named.len() - hints.absent_from([&layout]).len();
        let takes_contents = !hints.is_list || layout.fields.len() == 1;
        let is_decorated = |field: &&Field| {
            let stem = stems::stem(&field.name);
            is_filler(field)
                || split_matrix(field).is_some()
                || (stem != field.name && declared.contains(&*stem))
        };
        let has_names = !lacks_names(&self.layout) && !is_bare(&self.layout);
        let decorated = layout.fields.iter().filter(is_decorated).count();
        Some((covered, takes_contents, has_names, Reverse(decorated)))
    }

    /// For the case's notes. `item` is what holds the members.
    pub fn note(&self, item: &str) -> Option<String> {
        let ((own, taken), more) = (self.renamings.first()?, self.renamings.len() - 1);
        let more = if more > 0 { format!(", and {more} more likewise") } else { String::new() };
        Some(format!("in {item}, its member `{own}` is taken for `{taken}`{more}"))
    }
}
