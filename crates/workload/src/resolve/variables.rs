//! Matches a shader's variables to the workload's buffers, textures and samplers.

use std::mem::discriminant;

use shader_bench_shader::{Program, Slot, Variable};

use super::outline::{Class, Outline};
use crate::format::PassSpec;
use crate::layout::unwrap_block;
use crate::{Binding, ResourceId};
use shader_bench_builds::document::{At, InputError, choices};

/// The variable's own name, then that of the one member of its block.
pub(crate) fn names(variable: &Variable) -> Vec<&str> {
    let members = match &variable.slot {
        Slot::Uniform(ty) | Slot::Storage { ty, .. } => unwrap_block(ty).1,
        _ => Vec::new(),
    };
    variable.name.as_deref().into_iter().chain(members).collect()
}

/// The variable as a user would write it in `bind`.
pub(super) fn shown(variable: &Variable) -> String {
    names(variable)
        .first()
        .map_or_else(|| format!("{}:{}", variable.group, variable.binding), |&name| name.to_owned())
}

pub(super) struct Match {
    pub item: String,
    /// The key of `bind` that led here.
    pub key: Option<String>,
}

/// The variables that something supplies. A variable that shares its binding with a supplied one
/// is another view of the same buffer.
pub(super) fn match_all<'p>(
    program: &'p Program,
    pass: &PassSpec,
    outline: &Outline<'_>,
    at: &At<'_>,
) -> Result<Vec<(&'p Variable, Match)>, InputError> {
    let (mut matches, mut rest) = (Vec::new(), Vec::new());
    for variable in &program.variables {
        match find(variable, program, pass, outline, at)? {
            Some(found) => matches.push((variable, found)),
            None => rest.extend(variable.used.then_some(variable)),
        }
    }
    for variable in rest {
        let is_twin = |other: &Variable| {
            (other.group, other.binding) == (variable.group, variable.binding)
                && discriminant(&other.slot) == discriminant(&variable.slot)
        };
        let Some((_, twin)) = matches.iter().find(|(other, _)| is_twin(other)) else {
            let taken: Vec<_> = matches.iter().map(|(_, found)| &*found.item).collect();
            return Err(unmatched(variable, program, &taken, outline, at));
        };
        matches.push((variable, Match { item: twin.item.clone(), key: None }));
    }
    Ok(matches)
}

/// A step's bindings in order. Of two resources at one binding, the driver would see only one.
pub(super) fn one_for_each_place<'a>(
    mut bindings: Vec<Binding>,
    name: impl Fn(ResourceId) -> &'a str,
    at: &At<'_>,
) -> Result<Vec<Binding>, InputError> {
    let place = |it: &Binding| (it.group, it.binding);
    bindings.sort_by_key(place);
    bindings.dedup();
    match bindings.windows(2).find(|pair| place(&pair[0]) == place(&pair[1])) {
        Some([first, second]) => Err(at.error(format!(
            "`{}` and `{}` would both be at group {}, binding {}\n  \
             views of one buffer need one entry here; a texture and a sampler need a binding each",
            name(first.resource),
            name(second.resource),
            first.group,
            first.binding
        ))),
        _ => Ok(bindings),
    }
}

/// Nothing checks this for SPIR-V, which would read whatever lies there.
pub(super) fn inputs_are_supplied(
    vertex: Option<&Program>,
    fragment: &Program,
    at: &At<'_>,
) -> Result<(), InputError> {
    if let Some(vertex) = vertex
        && let Some(location) = vertex.inputs.first()
    {
        return Err(at.key("vertex").error(format!(
            "{} reads a vertex buffer at location {location}, and a workload has none\n  read a storage buffer by the vertex's index",
            vertex.label
        )));
    }
    let supplied = vertex.map_or(&[0][..], |vertex| &vertex.outputs);
    match fragment.inputs.iter().find(|location| !supplied.contains(location)) {
        Some(location) => Err(at.key("fragment").error(format!(
            "{} reads location {location}, which {} does not write\n  set `vertex` to a shader that does",
            fragment.label,
            vertex.map_or("the full-screen triangle", |vertex| &vertex.label)
        ))),
        None => Ok(()),
    }
}

/// By `bind`, else by name, else by `binding`. What `binding` finds, `bind` may redirect by name.
fn find(
    variable: &Variable,
    program: &Program,
    pass: &PassSpec,
    outline: &Outline<'_>,
    at: &At<'_>,
) -> Result<Option<Match>, InputError> {
    let Variable { group, binding, .. } = *variable;
    let bound = |key: &str| {
        pass.bind.get(key).map(|item| Match { item: item.clone(), key: Some(key.to_owned()) })
    };
    let named = |name: &str| {
        outline.items.contains_key(name).then(|| Match { item: name.to_owned(), key: None })
    };
    let places = [Some(format!("{group}:{binding}")), (group == 0).then(|| binding.to_string())];
    let found = places.iter().flatten().find_map(|place| bound(place));
    let found = found.or_else(|| {
        names(variable).into_iter().find_map(|name| bound(name).or_else(|| named(name)))
    });
    let found = match found {
        Some(found) => found,
        None => {
            let at_place = |name: &&String| {
                outline.items[*name].spec.binding.is_some_and(|it| it.place() == [group, binding])
            };
            match outline.items.keys().filter(at_place).collect::<Vec<_>>()[..] {
                [name] => bound(name).unwrap_or(Match { item: name.clone(), key: None }),
                [first, second, ..] if variable.used => {
                    return Err(at.error(format!(
                        "binding {binding} of {} could be `{first}` or `{second}`\n  choose with bind = {{ \"{group}:{binding}\" = \"{first}\" }}",
                        program.label
                    )));
                }
                _ => return Ok(None),
            }
        }
    };

    let class = outline.item(&found.item, &at.key("bind"))?.class;
    let wanted = match variable.slot {
        Slot::Uniform(_) | Slot::Storage { .. } => Class::Buffer.noun(),
        Slot::Texture(_) | Slot::StorageTexture { .. } => Class::Texture.noun(),
        Slot::Sampler => "sampler",
    };
    if class.noun() == wanted {
        return Ok(Some(found));
    }
    let cause = format!(
        "`{}` is a {}, but {} declares `{}` as a {wanted}",
        found.item,
        class.noun(),
        program.label,
        shown(variable)
    );
    if variable.used { Err(at.error(cause)) } else { Ok(None) }
}

/// The error for a variable that the code uses and nothing supplies.
/// An item that no variable of this program took is the likely misspelling, so it is blamed.
fn unmatched(
    variable: &Variable,
    program: &Program,
    taken: &[&str],
    outline: &Outline<'_>,
    at: &At<'_>,
) -> InputError {
    let name = shown(variable);
    let spare: Vec<_> =
        outline.items.keys().map(String::as_str).filter(|item| !taken.contains(item)).collect();
    let nearest = spare.iter().min_by_key(|item| strsim::damerau_levenshtein(item, &name));
    match nearest {
        _ if names(variable).is_empty() => at.error(format!(
            "{} uses a nameless variable at group {}, binding {}\n  give its buffer `binding = [{1}, {2}]`",
            program.label, variable.group, variable.binding
        )),
        Some(&item) if outline.passes.len() == 1 && outline.passes[0].bind.is_empty() => {
            let item_at = &outline.items[item];
            let declared: Vec<_> = program.variables.iter().map(shown).collect();
            item_at.at.error(format!(
                "{} `{item}` is not declared in {}, and nothing supplies its `{name}`\n  the shader declares: {}",
                item_at.class.noun(),
                program.label,
                declared.join(", ")
            ))
        }
        _ => at.error(format!(
            "nothing supplies `{name}` of {}\n  add a buffer of that name, or bind = {{ {name} = \"…\" }}; {}",
            program.label,
            choices(&name, outline.items.keys().map(String::as_str))
        )),
    }
}
