//! Keys that are valid alone but contradict each other, or would be ignored where they stand.

use crate::format::{DataSpec, PassSpec, SweepSpec, WorkloadFile};
use shader_bench_builds::document::{At, Document, InputError, choices};

pub(crate) fn workload(file: &WorkloadFile, document: &Document) -> Result<(), InputError> {
    let root = document.root();
    for (table, specs) in [("buffers", &file.buffers), ("textures", &file.textures)] {
        for (name, spec) in specs {
            let at = root.key(table).key(name);
            data(name, spec, table == "textures", &at)?;
            if file.samplers.contains_key(name)
                || (table == "textures" && file.buffers.contains_key(name))
            {
                return Err(at.error(format!("the name `{name}` is used twice")));
            }
        }
    }
    if !file.buffers.values().chain(file.textures.values()).any(|spec| spec.output) {
        let cause = "nothing would be checked\n  set `output = true` on a buffer or a texture";
        return Err(root.key("buffers").error(cause));
    }
    let params = file.params.keys().map(|name| (name, root.key("params").key(name)));
    if let Some((_, at)) = params.chain(file.sweep.names(&root)).find(|(name, _)| *name == "n") {
        return Err(at.error("`n` is the size\n  set it with `sizes`"));
    }
    if let SweepSpec::Listed(points) = &file.sweep
        && let Some(index) = points.iter().position(|point| point.is_empty())
    {
        return Err(root.key("sweep").key(index).error("a listed point must set something"));
    }
    input_sets(file, &root.key("inputs"))?;
    passes(&file.passes, &root.key("passes"))
}

fn input_sets(file: &WorkloadFile, at: &At<'_>) -> Result<(), InputError> {
    const MAX_SETS: usize = 16;
    if file.inputs.len() > MAX_SETS {
        return Err(at.error(format!("there are more sets of inputs than the limit of {MAX_SETS}")));
    }
    let items = file.buffers.iter().chain(&file.textures);
    let filled = items.filter(|(_, spec)| spec.fill.is_some() || spec.value.is_some());
    let filled: Vec<_> = filled.map(|(name, _)| name.as_str()).collect();
    for (set, changes) in &file.inputs {
        if let Some(name) = changes.keys().find(|name| !filled.contains(&name.as_str())) {
            return Err(at.key(set).key(name).error(format!(
                "`{name}` is no buffer or texture with a `value` or a `fill`\n  {}",
                choices(name, filled)
            )));
        }
    }
    Ok(())
}

/// Refuses the first of `keys` that is present.
fn refuse(at: &At<'_>, keys: &[(&str, bool)], reason: &str) -> Result<(), InputError> {
    match keys.iter().find(|(_, present)| *present) {
        Some((key, _)) => Err(at.key(key).error(format!("`{key}` {reason}"))),
        None => Ok(()),
    }
}

pub(crate) fn data(
    name: &str,
    spec: &DataSpec,
    is_texture: bool,
    at: &At<'_>,
) -> Result<(), InputError> {
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) {
        return Err(
            at.error(format!("`{name}` is no valid name\n  use letters, digits, `_` and `-`"))
        );
    }
    let of_rows = [
        ("unordered", spec.unordered),
        ("packed", spec.packed.is_some()),
        ("count", spec.count.is_some()),
        ("unchecked", !spec.unchecked.is_empty()),
    ];
    if is_texture {
        let keys = [
            ("length", spec.length.is_some()),
            ("type", spec.scalar.is_some()),
            ("members", spec.members.is_some()),
        ];
        refuse(at, &[&keys[..], &of_rows].concat(), "is for buffers, not textures")?;
    } else {
        refuse(
            at,
            &[("size", spec.size.is_some()), ("format", spec.format.is_some())],
            "is for textures, not buffers",
        )?;
    }
    refuse(
        at,
        &[("value", spec.value.is_some() && spec.fill.is_some())],
        "and `fill` cannot both be given",
    )?;
    refuse(
        at,
        &[("check", spec.output && spec.check == Some(false))],
        "= false contradicts `output = true`",
    )?;
    if !spec.output {
        let keys = [
            ("tolerance", spec.tolerance.is_some()),
            ("expect", spec.expect.is_some()),
            ("sparse", spec.sparse),
            ("check", spec.check == Some(true)),
        ];
        refuse(at, &[&keys[..], &of_rows].concat(), "needs `output = true`")?;
    }
    let is_updated =
        spec.check == Some(false) || (spec.output && (spec.fill.is_some() || spec.value.is_some()));
    refuse(
        at,
        &[("restore", spec.restore.is_some() && !is_updated)],
        "needs a fill with `output = true`, or `check = false`",
    )?;
    if let Some(tolerance) = spec.tolerance {
        let bounds = [tolerance.rel, tolerance.abs, tolerance.ulp, tolerance.outliers];
        let is_unfit = bounds.iter().flatten().any(|bound| !bound.is_finite() || *bound < 0.0);
        refuse(at, &[("tolerance", is_unfit)], "must be finite and not negative")?;
        let is_most = tolerance.outliers.is_some_and(|share| share >= 0.5);
        refuse(
            at,
            &[("tolerance", is_most)],
            "takes `outliers` as a share under 0.5, such as 0.001",
        )?;
        let is_mixed = tolerance.ulp.is_some() && tolerance.rel.or(tolerance.abs).is_some();
        refuse(at, &[("tolerance", is_mixed)], "takes `ulp`, or `rel` and `abs`, but not both")?;
    }
    Ok(())
}

pub(crate) fn passes(passes: &[PassSpec], at: &At<'_>) -> Result<(), InputError> {
    if passes.is_empty() {
        return Err(at.error("there must be at least one pass"));
    }
    passes.iter().enumerate().try_for_each(|(index, spec)| pass(spec, &at.key(index)))
}

fn pass(spec: &PassSpec, at: &At<'_>) -> Result<(), InputError> {
    let kinds = [
        spec.shader.is_some(),
        spec.fragment.is_some(),
        spec.copy.is_some(),
        spec.passes.is_some(),
    ];
    if kinds.iter().filter(|&&given| given).count() != 1 {
        return Err(
            at.error("a pass takes exactly one of `shader`, `fragment`, `copy` and `passes`")
        );
    }
    let extents = [
        ("threads", spec.threads.is_some()),
        ("groups", spec.groups.is_some()),
        ("indirect", spec.indirect.is_some()),
    ];
    if spec.shader.is_none() {
        refuse(at, &extents, "needs `shader`")?;
    } else if extents.iter().filter(|(_, given)| *given).count() != 1 {
        return Err(at.error("a dispatch takes exactly one of `threads`, `groups` and `indirect`"));
    }
    let dimensions = spec.threads.as_ref().or(spec.groups.as_ref()).map(Vec::len);
    if dimensions.is_some_and(|count| !(1..=3).contains(&count)) {
        refuse(at, &extents, "takes one, two or three numbers")?;
    }
    refuse(
        at,
        &[("fold", spec.fold && dimensions != Some(1))],
        "needs one-dimensional `threads` or `groups`",
    )?;
    refuse(
        at,
        &[("indirect_offset", spec.indirect_offset.is_some() && spec.indirect.is_none())],
        "needs `indirect`",
    )?;
    refuse(
        at,
        &[("fragment", spec.fragment.is_some() && spec.target.is_none())],
        "needs `target`, a texture to draw to",
    )?;
    if spec.fragment.is_none() {
        refuse(
            at,
            &[
                ("vertex", spec.vertex.is_some()),
                ("target", spec.target.is_some()),
                ("instances", spec.instances.is_some()),
            ],
            "needs `fragment`",
        )?;
    }
    if spec.vertex.is_none() {
        refuse(
            at,
            &[("vertex_entry", spec.vertex_entry.is_some()), ("vertices", spec.vertices.is_some())],
            "needs `vertex`",
        )?;
    }
    if spec.shader.is_none() && spec.fragment.is_none() {
        let keys = [
            ("entry", spec.entry.is_some()),
            ("bind", !spec.bind.is_empty()),
            ("overrides", !spec.overrides.is_empty()),
            ("immediates", spec.immediates.is_some()),
        ];
        refuse(at, &keys, "needs `shader` or `fragment`")?;
    }
    spec.passes.as_ref().map_or(Ok(()), |inner| passes(inner, &at.key("passes")))
}
