//! Checks that need both builds: a name is misspelt only if neither build knows it.

use std::collections::BTreeSet;

use shader_bench_record::{Pair, Side};

use super::outline::Item;
use super::unroll::{Draft, PassUse};
use super::{dispatch, variables};
use crate::fill::{OTHERS, by_member, covers};
use crate::format::PassSpec;
use crate::layout::{Field, Layout, join};
use crate::scope::variables_in;
use crate::{Case, Plan};
use shader_bench_builds::document::{At, InputError, choices};

/// Every buffer, binding, override and immediate that the files name is known to a shader.
pub(super) fn names_are_used(case: &Case, drafts: Pair<&Draft<'_>>) -> Result<(), InputError> {
    let both = [drafts.baseline, drafts.candidate];
    for draft in both {
        let is_known = |name: &String| {
            both.iter().any(|draft| draft.declarations.contains_key(name))
                || both.iter().any(|draft| {
                    draft
                        .steps
                        .iter()
                        .flat_map(|(step, _)| step.resources())
                        .any(|id| draft.resources[id].0 == *name)
                })
        };
        if let Some((name, item)) = draft.outline.items.iter().find(|(name, _)| !is_known(name)) {
            return Err(undeclared(name, item, draft));
        }
    }
    // Builds that share the workload's passes may each know a different part of what a pass names.
    for (side, draft) in drafts.iter() {
        let twin = drafts[side.other()];
        let twin = (!draft.outline.has_own_passes && !twin.outline.has_own_passes).then_some(twin);
        let twin_passes = twin.map(|twin| (twin, &twin.outline.passes[..]));
        passes((draft, &draft.outline.passes), twin_passes, &draft.outline.passes_at)?;
    }
    overrides(case, both)
}

fn undeclared(name: &str, item: &Item<'_>, draft: &Draft<'_>) -> InputError {
    let labels: BTreeSet<_> = draft.programs.iter().map(|program| &*program.label).collect();
    let declared: Vec<_> = draft
        .programs
        .iter()
        .flat_map(|program| &program.variables)
        .map(variables::shown)
        .collect();
    item.at.error(format!(
        "{} `{name}` is not declared in {}\n  {}",
        item.class.noun(),
        Vec::from_iter(labels).join(" or "),
        choices(name, declared.iter().map(String::as_str))
    ))
}

type Passes<'a> = (&'a Draft<'a>, &'a [PassSpec]);

fn passes(own: Passes<'_>, twin: Option<Passes<'_>>, at: &At<'_>) -> Result<(), InputError> {
    for (index, pass) in own.1.iter().enumerate() {
        let at = at.key(index);
        let twin = twin.map(|(draft, passes)| (draft, &passes[index]));
        if let Some(inner) = &pass.passes {
            let twin =
                twin.map(|(draft, pass)| (draft, pass.passes.as_deref().unwrap_or_default()));
            passes((own.0, inner), twin, &at.key("passes"))?;
        }
        let sides = [(own.0, pass)].into_iter().chain(twin);
        let uses: Vec<_> = sides
            .filter_map(|(draft, pass)| Some((draft, draft.passes.get(&std::ptr::from_ref(pass))?)))
            .collect();
        if !uses.is_empty() {
            pass_keys(pass, &uses, &at)?;
        }
    }
    Ok(())
}

fn pass_keys(
    pass: &PassSpec,
    uses: &[(&Draft<'_>, &PassUse)],
    at: &At<'_>,
) -> Result<(), InputError> {
    let programs = || {
        uses.iter()
            .flat_map(|(draft, used)| used.programs.iter().map(|&index| &draft.programs[index]))
    };
    let unknown = |table: &str, noun: &str, key: &str, valid: Vec<String>| {
        let cause = format!(
            "the shader has no {noun} `{key}`\n  {}",
            choices(key, valid.iter().map(String::as_str))
        );
        Err(at.key(table).key(key).error(cause))
    };
    let variables = || programs().flat_map(|it| &it.variables);
    // A key may be a name that the compiler dropped, beside a number that stands in for it.
    let is_nameless = variables().any(|variable| variables::names(variable).is_empty());
    let is_bound = |key: &&String| {
        uses.iter().any(|(_, used)| used.bind_keys.contains(*key))
            || variables().any(|variable| variables::names(variable).contains(&key.as_str()))
            || (is_nameless && uses[0].0.outline.items.contains_key(*key))
    };
    if let Some(key) = pass.bind.keys().find(|key| !is_bound(key)) {
        return unknown("bind", "variable", key, variables().map(variables::shown).collect());
    }
    let overridable: Vec<_> = programs().flat_map(|it| it.overridable.clone()).collect();
    if let Some(key) = pass.overrides.keys().find(|key| !overridable.contains(key)) {
        return unknown("overrides", "override", key, overridable);
    }
    let layouts = programs().filter_map(|program| dispatch::immediates_layout(pass, program)?.ok());
    let members: Vec<_> =
        layouts.flat_map(|layout| layout.fields).map(|field| field.name).collect();
    let given = pass.immediates.iter().flat_map(by_member).map(|(key, _)| key);
    match given
        .into_iter()
        .find(|key| key != OTHERS && !members.iter().any(|member| covers(key, member)))
    {
        Some(key) => unknown("immediates", "immediate", &key, members),
        None => Ok(()),
    }
}

/// A sweep over something that changes nothing would time the same code at every point.
fn overrides(case: &Case, drafts: [&Draft<'_>; 2]) -> Result<(), InputError> {
    let (file, document) = (&case.workload.file, &case.workload.source.document);
    if file.overrides.is_empty() && file.sweep.is_empty() {
        return Ok(());
    }
    let overridable: Vec<_> = drafts
        .iter()
        .flat_map(|it| &it.programs)
        .flat_map(|it| &it.overridable)
        .map(String::as_str)
        .collect();
    let settings = toml::Value::Table(document.parse()?);
    let (anywhere, beyond_extents) =
        (variables_in(&settings), variables_in(&without_extents(settings.clone())));
    let is_parameter = |name: &String| {
        beyond_extents.contains(name) || (file.params.contains_key(name) && anywhere.contains(name))
    };
    let swept = file.sweep.keys().filter(|name| !is_parameter(name)).map(|name| ("sweep", name));
    let mut named = file.overrides.keys().map(|name| ("overrides", name)).chain(swept);
    match named.find(|(_, name)| !overridable.contains(&name.as_str())) {
        Some((table, name)) => Err(document.root().key(table).key(name).error(format!(
            "no shader has an override `{name}`, so it would change no code\n  {}; a parameter goes under [params] and into some arithmetic",
            choices(name, overridable)
        ))),
        None => Ok(()),
    }
}

fn without_extents(value: toml::Value) -> toml::Value {
    match value {
        toml::Value::Array(items) => {
            items.into_iter().map(without_extents).collect::<Vec<_>>().into()
        }
        toml::Value::Table(table) => {
            let kept = table.into_iter().filter(|(key, _)| key != "groups" && key != "threads");
            toml::Value::Table(kept.map(|(key, value)| (key, without_extents(value))).collect())
        }
        other => other,
    }
}

/// A member that both builds declare has the same values in both, and every member named exists.
pub(super) fn types_match(case: &Case, plans: Pair<&Plan>) -> Result<(), InputError> {
    let (file, root) = (&case.workload.file, case.workload.source.document.root());
    for (table, specs) in [("buffers", &file.buffers), ("textures", &file.textures)] {
        for (name, spec) in specs {
            let at = root.key(table).key(name);
            let layouts =
                plans.map(|plan| Some(&plan.resources.iter().find(|it| it.item() == name)?.layout));
            if let Some(layouts) = layouts.both() {
                let way_out = match table {
                    "buffers" => {
                        "to give both builds the same scalars or bits, set `type` on the buffer"
                    }
                    _ => "both builds must declare one format",
                };
                same_values(name, layouts)
                    .map_err(|cause| at.error(format!("{cause}\n  {way_out}")))?;
            }
            let declared =
                layouts.iter().flat_map(|(_, layout)| layout.iter().flat_map(|it| &it.fields));
            let declared: Vec<_> = declared.map(|field| &field.name).collect();
            let known: Vec<_> = declared
                .iter()
                .copied()
                .chain(spec.members.iter().flatten())
                .map(String::as_str)
                .collect();
            let keys = |key, value: &Option<toml::Value>| {
                value.iter().flat_map(by_member).map(|(name, _)| (key, name)).collect::<Vec<_>>()
            };
            let unchecked = spec.unchecked.iter().map(|name| ("unchecked", name.clone())).collect();
            let named = [keys("value", &spec.value), keys("fill", &spec.fill), unchecked].concat();
            let is_unknown =
                |member: &str| member != OTHERS && !known.iter().any(|field| covers(member, field));
            if let Some((key, member)) =
                named.iter().find(|(_, member)| !declared.is_empty() && is_unknown(member))
            {
                let cause = format!(
                    "`{name}` has no member `{member}` in either build\n  {}",
                    choices(member, known)
                );
                return Err(at.key(key).key(member).error(cause));
            }
        }
    }
    Ok(())
}

fn same_values(name: &str, layouts: Pair<&Layout>) -> Result<(), String> {
    let described =
        |side: Side, field: &Field| format!("{} × {}", layouts[side].values(field), field.number);
    for field in &layouts.baseline.fields {
        let theirs = match layouts.candidate.field(&field.name) {
            Some(theirs) => described(Side::Candidate, theirs),
            None if field.name.is_empty() => "a struct".to_owned(),
            None if layouts.candidate.field("").is_some() => "no struct".to_owned(),
            None => continue,
        };
        let ours = described(Side::Baseline, field);
        if ours != theirs {
            return Err(format!(
                "`{}` is {ours} in the baseline, but {theirs} in the candidate",
                join(name, &field.name)
            ));
        }
    }
    Ok(())
}
