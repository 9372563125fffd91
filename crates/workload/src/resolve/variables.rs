//! Matches a shader's variables to the workload's buffers, textures and samplers.
//!
//! A variable finds a key: one of the pass's `bind`, or else the name of an item. Each key goes
//! to one binding only, so that two bindings share a buffer only where `bind` says so.

use std::mem::discriminant;

use shader_bench_builds::document::{At, InputError, choices};
use shader_bench_shader::{Program, Variable};

use super::merged::MergedSpec;
use super::positions::{self, Spare, noun, place};
use super::samplers;
use super::stems::{self, Decorated, unqualified};
use crate::draw_format::BindSpec;
use crate::format::PassSpec;
use crate::layout::variable_names as names;

/// The variable as a user would write it in `bind`.
pub(super) fn shown(variable: &Variable) -> String {
    names(variable)
        .first()
        .map_or_else(|| format!("{}:{}", variable.group, variable.binding), |&name| name.to_owned())
}

/// The item that a key stands for in a pass.
pub(super) fn item_of<'a>(pass: &'a PassSpec, key: &'a str) -> &'a str {
    pass.bind.get(key).map_or(key, BindSpec::name)
}

/// The key of each variable of a program, if something supplies it.
pub(super) type Keys = Vec<Option<String>>;

pub(super) struct Matcher<'a> {
    pub program: &'a Program,
    pub pass: &'a PassSpec,
    pub spec: &'a MergedSpec<'a>,
    /// The same pass in a build that fits the workload by itself.
    pub guide: Option<(&'a Program, &'a Keys)>,
    pub at: &'a At<'a>,
}

impl Matcher<'_> {
    /// With a note, if anything went by another build.
    pub fn run(&self) -> Result<(Keys, Option<String>), InputError> {
        let mut keys = self.by_name()?;
        self.share_among_views(&mut keys);
        let named = keys.clone();
        self.by_stem(&mut keys);
        self.by_position(&mut keys);
        let variables = &self.program.variables;
        if let Some((variable, _)) =
            variables.iter().zip(&keys).find(|(variable, key)| variable.used && key.is_none())
        {
            return Err(self.unmatched(variable, &keys));
        }
        let inferred =
            variables.iter().zip(&keys).zip(named).filter_map(|((variable, key), named)| {
                let key = key.as_deref().filter(|_| variable.used && named.is_none())?;
                let own = shown(variable);
                let item = item_of(self.pass, key);
                (self.stated(key) != Some(place(variable))).then(|| match key {
                    _ if samplers::default(key).is_some() => {
                        format!("`{own}` gets a default sampler")
                    }
                    _ => format!("`{own}` is taken for `{item}`"),
                })
            });
        let inferred: Vec<_> = inferred.collect();
        let note =
            (!inferred.is_empty()).then(|| format!("of its variables, {}", inferred.join(", ")));
        Ok((keys, note))
    }

    fn stated(&self, key: &str) -> Option<[u32; 2]> {
        Some(self.spec.items.get(key)?.spec.binding?.place())
    }

    fn noun_of(&self, key: &str) -> Option<&'static str> {
        Some(self.spec.items.get(item_of(self.pass, key))?.class.noun())
    }

    /// Whether a name tells a variable from the file's others. The name of a block's member often
    /// does not, and a variable's own need only differ from those in use beside it.
    fn is_telling(&self, name: &str, variable: &Variable) -> bool {
        let is_own = variable.name.as_deref() == Some(name);
        let mut others =
            self.program.variables.iter().filter(|other| place(other) != place(variable));
        !others.any(|other| match is_own {
            true => other.name.as_deref() == Some(name) && (other.used || !variable.used),
            false => names(other).contains(&name),
        })
    }

    /// By a binding's number in `bind`, else by name.
    fn by_name(&self) -> Result<Keys, InputError> {
        let find = |variable: &Variable| {
            let Variable { group, binding, .. } = *variable;
            let places =
                [Some(format!("{group}:{binding}")), (group == 0).then(|| binding.to_string())];
            let is_key = |name: &&str| {
                (self.pass.bind.contains_key(*name) || self.spec.items.contains_key(*name))
                    && self.is_telling(name, variable)
            };
            let key = places.into_iter().flatten().find(|key| self.pass.bind.contains_key(key));
            let Some(key) =
                key.or_else(|| names(variable).into_iter().find(is_key).map(str::to_owned))
            else {
                return Ok(None);
            };
            let item = item_of(self.pass, &key);
            let class = self.spec.item(item, &self.at.key("bind"))?.class.noun();
            if class != noun(variable) && variable.used {
                return Err(self.at.error(format!(
                    "`{item}` is a {class}, but {} declares `{}` as a {}",
                    self.program.label,
                    shown(variable),
                    noun(variable)
                )));
            }
            Ok((class == noun(variable)).then_some(key))
        };
        self.program.variables.iter().map(find).collect()
    }

    /// A variable that shares its binding with a supplied one is another view of the same buffer.
    fn share_among_views(&self, keys: &mut Keys) {
        let variables = &self.program.variables;
        for (at, variable) in variables.iter().enumerate().filter(|(_, variable)| variable.used) {
            let view = variables
                .iter()
                .zip(&*keys)
                .find(|(other, key)| key.is_some() && is_view(other, variable));
            keys[at] = keys[at].clone().or_else(|| view?.1.clone());
        }
    }

    /// The guide's variables, less all whose key is taken here.
    fn spares_of_guide<'k>(&'k self, keys: &Keys) -> Vec<Spare<'k>> {
        let is_taken = |key: &str| keys.iter().flatten().any(|taken| taken == key);
        let mut spares = Vec::<Spare<'_>>::new();
        let guide =
            self.guide.iter().flat_map(|(program, keys)| program.variables.iter().zip(*keys));
        for (model, key) in guide {
            let key = key.as_deref();
            let is_listed =
                |spare: &Spare<'_>| spare.model.is_some_and(|other| is_view(other, model));
            if !key.is_some_and(is_taken)
                && !spares.iter().any(|spare| spare.key == key && is_listed(spare))
            {
                let stated = key.and_then(|key| self.stated(key));
                spares.push(Spare { key, noun: noun(model), stated, model: Some(model) });
            }
        }
        spares
    }

    /// Those, and then the items that are not taken. A captured frame has thousands of items, so
    /// this is called only where it can matter.
    fn spares<'k>(&'k self, keys: &Keys) -> Vec<Spare<'k>> {
        let is_taken = |key: &str| keys.iter().flatten().any(|taken| taken == key);
        let mut spares = self.spares_of_guide(keys);
        let guided = spares.len();
        for key in self.spec.items.keys().filter(|key| !is_taken(key)) {
            if let Some(noun) = self.noun_of(key)
                && !spares[..guided].iter().any(|spare| spare.key == Some(key))
            {
                spares.push(Spare { key: Some(key), noun, stated: self.stated(key), model: None });
            }
        }
        spares
    }

    /// By the names that the guide's variables have, or the items, with or without decoration.
    fn by_stem(&self, keys: &mut Keys) {
        fn name(variable: &Variable) -> &str {
            names(variable).first().map_or("", |name| unqualified(name))
        }
        let variables = &self.program.variables;
        let is_open = |at: &usize| keys[*at].is_none() && !name(&variables[*at]).is_empty();
        let open: Vec<_> = (0..variables.len()).filter(is_open).collect();
        if open.is_empty() {
            return;
        }
        let own: Vec<_> = open.iter().map(|&at| name(&variables[at])).collect();
        // A `binding` that is not the guide's was written for this build, and so outranks a stem.
        // With no guide, an item that this file lacks may be another file's.
        let takes_items = self.guide.is_none() && self.spec.matches_stems;
        let mut spares = if takes_items { self.spares(keys) } else { self.spares_of_guide(keys) };
        spares.retain(|spare| match spare.model {
            Some(model) => spare.stated.is_none_or(|stated| stated == place(model)),
            None => {
                let is_bound = self.pass.bind.values().any(|item| Some(item.name()) == spare.key);
                spare.stated.is_none() && !is_bound
            }
        });
        let theirs =
            spares.iter().map(|spare| spare.model.map(name).or(spare.key).unwrap_or_default());
        let decorated = if self.guide.is_some() { Decorated::Either } else { Decorated::Ours };
        for (at, spare) in stems::pair(&own, &Vec::from_iter(theirs), decorated) {
            if spares[spare].noun == noun(&variables[open[at]]) {
                keys[open[at]] = spares[spare].key.map(str::to_owned);
            }
        }
        self.share_among_views(keys);
    }

    fn by_position(&self, keys: &mut Keys) {
        let mut supplies = self.program.variables.iter().zip(&*keys);
        if !self.spec.states_bindings
            && supplies.all(|(variable, key)| key.is_some() || !variable.used)
        {
            return;
        }
        let variables = &self.program.variables;
        let mut spares = self.spares(keys);
        // A variable that the guide has too, and leaves unused, is none of the guide's others.
        let is_namesake = |a: &Variable, b: &Variable| match (&a.name, &b.name) {
            (Some(a), Some(b)) => a == b || stems::stem(a) == *b || *a == stems::stem(b),
            _ => false,
        };
        let is_unsupplied = |variable: &Variable| {
            spares.iter().any(|spare| {
                spare.key.is_none() && spare.model.is_some_and(|model| is_namesake(model, variable))
            })
        };
        let mut open =
            variables.iter().zip(&*keys).filter(|(variable, key)| variable.used && key.is_none());
        if open.any(|(variable, _)| noun(variable) != "sampler" && is_unsupplied(variable)) {
            spares.iter_mut().for_each(|spare| spare.model = None);
        }
        let mut has_moved = false;
        // A sampler that was split off has no binding that a workload could state.
        for (kind, is_combined) in
            [("buffer", false), ("texture", false), ("sampler", false), ("sampler", true)]
        {
            let is_open = |&at: &usize| {
                let variable = &variables[at];
                let is_first =
                    !variables[..at].iter().any(|other| other.used && is_view(other, variable));
                keys[at].is_none()
                    && variable.used
                    && (noun(variable), variable.slot.is_combined()) == (kind, is_combined)
                    && is_first
            };
            let open: Vec<_> = (0..variables.len()).filter(is_open).collect();
            let wanted: Vec<_> = open.iter().map(|&at| &variables[at]).collect();
            if let Some(placing) = positions::assign(&wanted, &spares) {
                has_moved |= placing.has_moved;
                for (&at, spare) in open.iter().zip(placing.spares) {
                    keys[at] = spares[spare].key.map(str::to_owned);
                }
            }
            // A compiler may add a sampler where the guide reads texels without one.
            for at in open.into_iter().filter(|_| kind == "sampler") {
                let is_left = |spare: &Spare<'_>| {
                    spare.noun == kind && spare.model.is_some_and(|model| model.used)
                };
                let is_added = self.guide.is_some() && !spares.iter().any(is_left);
                if keys[at].is_none() {
                    keys[at] = samplers::fallback(&variables[at].slot, self.spec, is_added);
                }
            }
        }
        // One that is not used still declares its item, and what it holds.
        for (at, variable) in
            variables.iter().enumerate().filter(|(_, variable)| !variable.used && !has_moved)
        {
            let spares = self.spares(keys);
            let is_there = |spare: &&Spare<'_>| {
                (spare.stated, spare.noun) == (Some(place(variable)), noun(variable))
            };
            if let [only] = Vec::from_iter(spares.iter().filter(is_there))[..] {
                keys[at] = keys[at].take().or(only.key.map(str::to_owned));
            }
        }
        self.share_among_views(keys);
    }

    /// The error for a variable that the code uses and nothing supplies.
    /// An item that no variable of this program took is the likely misspelling, so it is blamed.
    fn unmatched(&self, first: &Variable, keys: &Keys) -> InputError {
        let Self { program, spec, at, .. } = *self;
        let spares = self.spares(keys);
        let stated_at = |variable: &Variable| {
            let there = spares.iter().filter(|spare| {
                (spare.stated, spare.noun) == (Some(place(variable)), noun(variable))
            });
            there.filter_map(|spare| spare.key).collect::<Vec<_>>()
        };
        let open = program
            .variables
            .iter()
            .zip(keys)
            .filter(|(variable, key)| variable.used && key.is_none());
        let variable = open
            .map(|(variable, _)| variable)
            .find(|variable| stated_at(variable).len() != 1)
            .unwrap_or(first);
        let (name, [group, binding]) = (shown(variable), place(variable));
        if let [first, second, ..] = stated_at(variable)[..] {
            return at.error(format!(
                "binding {binding} of {} could be `{first}` or `{second}`\n  choose with bind = {{ \"{group}:{binding}\" = \"{first}\" }}",
                program.label
            ));
        }
        let is_taken =
            |item: &str| keys.iter().flatten().any(|key| item_of(self.pass, key) == item);
        let untaken = spec.items.keys().filter(|item| !is_taken(item));
        match untaken.min_by_key(|item| strsim::damerau_levenshtein(item, &name)) {
            _ if !names(variable).iter().any(|name| self.is_telling(name, variable)) => at.error(format!(
                "{} uses a variable with no name of its own at group {group}, binding {binding}\n  give its buffer `binding = [{group}, {binding}]`",
                program.label
            )),
            Some(item) if spec.passes.len() == 1 && spec.passes[0].bind.is_empty() => {
                let declared: Vec<_> = program.variables.iter().map(shown).collect();
                spec.items[item].at.error(format!(
                    "{} `{item}` is not declared in {}, and nothing supplies its `{name}`\n  the shader declares: {}",
                    spec.items[item].class.noun(),
                    program.label,
                    declared.join(", ")
                ))
            }
            _ => at.error(format!(
                "nothing supplies `{name}` of {}\n  add a buffer of that name, or bind = {{ {name} = \"…\" }}; {}",
                program.label,
                choices(&name, spec.items.keys().map(String::as_str))
            )),
        }
    }
}

fn is_view(a: &Variable, b: &Variable) -> bool {
    place(a) == place(b) && discriminant(&a.slot) == discriminant(&b.slot)
}
