//! Finds misspelt names. A name is misspelt only if no build knows it.

use std::collections::{BTreeSet, HashSet};

use shader_bench_builds::document::{At, InputError, choices};

use super::merged::Item;
use super::unrolled::UnrolledPlan;
use super::variables;
use crate::case::CaseSpec;
use crate::fill::{OTHERS, by_member};
use crate::format::PassSpec;
use crate::layout::{Layout, enclosing, variable_names};
use crate::plan::Plan;
use crate::scope::variables_in;

/// Every buffer, binding, override and immediate that the files name is known to a shader.
pub(super) fn names_are_used(case: &CaseSpec, all: &[&UnrolledPlan<'_>]) -> Result<(), InputError> {
    let mut known = HashSet::new();
    for plan in all {
        let touched = plan.steps.iter().flat_map(|(step, _)| step.resources());
        known.extend(
            touched.map(|id| plan.item_of(id)).chain(plan.declarations.keys().map(String::as_str)),
        );
    }
    for plan in all {
        if let Some((name, item)) =
            plan.spec.items.iter().find(|(name, _)| !known.contains(name.as_str()))
        {
            return Err(undeclared(name, item, plan));
        }
    }
    all.iter().try_for_each(|plan| passes(&plan.spec.passes, plan, all, &plan.spec.passes_at))?;
    overrides(case, all)
}

fn undeclared(name: &str, item: &Item<'_>, plan: &UnrolledPlan<'_>) -> InputError {
    let labels: BTreeSet<_> = plan.programs.iter().map(|program| &*program.label).collect();
    let declared: Vec<_> =
        plan.programs.iter().flat_map(|program| &program.variables).map(variables::shown).collect();
    item.at.error(format!(
        "{} `{name}` is not declared in {}\n  {}",
        item.class.noun(),
        Vec::from_iter(labels).join(" or "),
        choices(name, declared.iter().map(String::as_str))
    ))
}

/// Builds that share a pass may each know a different part of what it names.
fn passes(
    list: &[PassSpec],
    owner: &UnrolledPlan<'_>,
    all: &[&UnrolledPlan<'_>],
    at: &At<'_>,
) -> Result<(), InputError> {
    for (index, pass) in list.iter().enumerate() {
        let at = at.key(index);
        passes(pass.passes.as_deref().unwrap_or_default(), owner, all, &at.key("passes"))?;
        if owner.fittings_of(pass).next().is_some() {
            pass_keys(pass, owner, all, &at)?;
        }
    }
    Ok(())
}

fn pass_keys(
    pass: &PassSpec,
    owner: &UnrolledPlan<'_>,
    all: &[&UnrolledPlan<'_>],
    at: &At<'_>,
) -> Result<(), InputError> {
    let fittings = || all.iter().flat_map(|plan| plan.fittings_of(pass));
    let unknown = |table: &str, noun: &str, key: &str, valid: Vec<String>| {
        let cause = format!(
            "the shader has no {noun} `{key}`\n  {}",
            choices(key, valid.iter().map(String::as_str))
        );
        Err(at.key(table).key(key).error(cause))
    };
    let variables = || fittings().flat_map(|fitting| &fitting.program.variables);
    // A key may be a name that the compiler dropped, beside a number that stands in for it.
    let is_nameless = variables().any(|variable| variable_names(variable).is_empty());
    let is_bound = |key: &&String| {
        fittings().flat_map(|fitting| fitting.keys.iter().flatten()).any(|used| used == *key)
            || variables().any(|variable| variable_names(variable).contains(&key.as_str()))
            || (is_nameless && owner.spec.items.contains_key(*key))
    };
    if let Some(key) = pass.bind.keys().find(|key| !is_bound(key)) {
        return unknown("bind", "variable", key, variables().map(variables::shown).collect());
    }
    let overridable: Vec<_> =
        fittings().flat_map(|fitting| fitting.program.overridable()).collect();
    for (table, given) in
        [("overrides", &pass.overrides), ("vertex_overrides", &pass.vertex_overrides)]
    {
        if let Some(key) = given.keys().find(|key| !overridable.contains(key)) {
            return unknown(table, "override", key, overridable);
        }
    }
    let members = member_names(fittings().filter_map(|fitting| fitting.immediates.as_ref()));
    let given = pass.immediates.iter().flat_map(by_member).map(|(key, _)| key);
    match first_unknown(given.map(|key| ((), key)), &members) {
        Some(((), key)) => unknown(
            "immediates",
            "immediate",
            &key,
            members.into_iter().map(str::to_owned).collect(),
        ),
        None => Ok(()),
    }
}

fn member_names<'a>(layouts: impl Iterator<Item = &'a Layout>) -> Vec<&'a str> {
    layouts.flat_map(|layout| &layout.fields).map(|field| &*field.name).collect()
}

/// The first key that is neither a member nor a struct around one.
fn first_unknown<T>(
    keys: impl IntoIterator<Item = (T, String)>,
    members: &[&str],
) -> Option<(T, String)> {
    let mut known: HashSet<_> = members.iter().flat_map(|member| enclosing(member)).collect();
    known.extend([OTHERS].into_iter().chain((!members.is_empty()).then_some("")));
    keys.into_iter().find(|(_, key)| !known.contains(&**key))
}

/// Every member that the workload names is in some build.
pub(super) fn members_exist(case: &CaseSpec, plans: &[&Plan]) -> Result<(), InputError> {
    let file = &case.workload.file;
    let root = case.workload.source.document.root();
    for (table, specs) in [("buffers", &file.buffers), ("textures", &file.textures)] {
        for (name, spec) in specs {
            let own = plans.iter().filter_map(|plan| plan.first_of(name));
            let mut known = member_names(own.map(|resource| &resource.layout));
            if known.is_empty() {
                continue;
            }
            known.extend(spec.members.iter().flatten().map(String::as_str));
            let at = root.key(table).key(name);
            let fills =
                [(at.key("value"), spec.value.as_ref()), (at.key("fill"), spec.fill.as_ref())];
            let further = file
                .inputs
                .iter()
                .map(|(set, fills)| (root.key("inputs").key(set).key(name), fills.get(name)));
            let fills: Vec<_> = fills.into_iter().chain(further).collect();
            let keys = fills.iter().flat_map(|(at, fill)| {
                fill.iter().flat_map(|fill| by_member(fill).into_keys()).map(move |key| (at, key))
            });
            let unchecked_at = at.key("unchecked");
            let unchecked = spec.unchecked.iter().map(|key| (&unchecked_at, key.clone()));
            if let Some((at, member)) = first_unknown(keys.chain(unchecked), &known) {
                let choices = choices(&member, known);
                let cause = format!("`{name}` has no member `{member}` in any build\n  {choices}");
                return Err(at.key(member).error(cause));
            }
        }
    }
    Ok(())
}

/// A sweep over something that changes nothing would time the same code at every point.
fn overrides(case: &CaseSpec, all: &[&UnrolledPlan<'_>]) -> Result<(), InputError> {
    let file = &case.workload.file;
    let document = &case.workload.source.document;
    if file.overrides.is_empty() && case.point.is_empty() {
        return Ok(());
    }
    let overridable: Vec<_> = all
        .iter()
        .flat_map(|plan| &plan.programs)
        .flat_map(|program| program.overridable())
        .collect();
    let settings = without(toml::Value::Table(document.parse()?), &["where"]);
    let anywhere = variables_in(&settings);
    let beyond_extents = variables_in(&without(settings, &["groups", "threads"]));
    let is_parameter = |name: &String| {
        beyond_extents.contains(name) || (file.params.contains_key(name) && anywhere.contains(name))
    };
    let root = document.root();
    // A name that this point does not set is judged at one that does.
    let is_defined = |name: &String| {
        all.iter().any(|plan| plan.defined.contains(name)) || !case.point.contains_key(name)
    };
    let swept =
        file.sweep.names(&root).filter(|(name, _)| !is_parameter(name) && !is_defined(name));
    let mut named =
        file.overrides.keys().map(|name| (name, root.key("overrides").key(name))).chain(swept);
    match named.find(|(name, _)| !overridable.contains(name)) {
        Some((name, at)) if file.defines.contains_key(name) => Err(at.error(format!(
            "no source of any build uses the define `{name}`, so it would change no code"
        ))),
        Some((name, at)) => Err(at.error(format!(
            "no shader has an override `{name}`, so it would change no code\n  {}; a parameter goes under [params] and into some arithmetic",
            choices(name, overridable.iter().map(String::as_str))
        ))),
        None => Ok(()),
    }
}

fn without(value: toml::Value, keys: &[&str]) -> toml::Value {
    match value {
        toml::Value::Array(items) => {
            Vec::from_iter(items.into_iter().map(|item| without(item, keys))).into()
        }
        toml::Value::Table(table) => {
            let kept = table.into_iter().filter(|(key, _)| !keys.contains(&&**key));
            toml::Value::Table(kept.map(|(key, value)| (key, without(value, keys))).collect())
        }
        other => other,
    }
}
