//! Keys that are valid alone but contradict each other, or would be ignored where they stand.

use crate::format::{DataSpec, PassSpec, SweepSpec, WorkloadFile};
use crate::state::Filter;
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
    for (name, spec) in &file.samplers {
        let at = root.key("samplers").key(name);
        let sampler = spec.sampler();
        let is_past = spec.anisotropy.is_some_and(|anisotropy| !(1..=16).contains(&anisotropy));
        refuse(&at, &[("anisotropy", is_past)], "must be from 1 to 16")?;
        let is_nearest =
            [sampler.filter, sampler.minify, sampler.mipmap].contains(&Filter::Nearest);
        let keys = [("anisotropy", spec.anisotropy > Some(1) && is_nearest)];
        refuse(&at, &keys, "needs `filter` and `mipmap` to be \"linear\"")?;
        let is_ordered = |[least, most]: [f32; 2]| 0.0 <= least && least <= most && most <= 32.0;
        let keys = [("lod", !spec.lod.is_none_or(is_ordered))];
        refuse(&at, &keys, "takes a least and a greatest level, from 0 to 32")?;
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
    if let Some(set) = &file.expect_inputs {
        let is_expected =
            file.buffers.values().chain(file.textures.values()).any(|item| item.expect.is_some());
        refuse(&root, &[("expect_inputs", !is_expected)], "needs an output with `expect`")?;
        let keys = [("expect_inputs", !file.inputs.contains_key(set))];
        refuse(&root, &keys, "must name a set under [inputs]")?;
    }
    let is_unknown = file.risky_inputs.iter().any(|set| !file.inputs.contains_key(set));
    refuse(&root, &[("risky_inputs", is_unknown)], "must name sets under [inputs]")?;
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
    ];
    let of_vertices = [("stride", spec.stride.is_some()), ("step", spec.step.is_some())];
    if spec.attributes.is_empty() {
        refuse(at, &of_vertices, "needs `attributes`")?;
    }
    if is_texture {
        let keys = [
            ("length", spec.length.is_some()),
            ("type", spec.scalar.is_some()),
            ("members", spec.members.is_some()),
            ("attributes", !spec.attributes.is_empty()),
        ];
        refuse(at, &[&keys[..], &of_rows].concat(), "is for buffers, not textures")?;
        let is_unfit = spec.size.as_ref().is_some_and(|size| !(1..=3).contains(&size.len()));
        refuse(at, &[("size", is_unfit)], "takes one, two or three numbers")?;
    } else {
        refuse(
            at,
            &[
                ("size", spec.size.is_some()),
                ("format", spec.format.is_some()),
                ("levels", spec.levels.is_some()),
                ("samples", spec.samples.is_some()),
            ],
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
            ("unchecked", !spec.unchecked.is_empty()),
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
    let keys = [("expect_tolerance", spec.expect_tolerance.is_some() && spec.expect.is_none())];
    refuse(at, &keys, "needs `expect`")?;
    for (key, tolerance) in spec.tolerances() {
        let bounds = [tolerance.rel, tolerance.abs, tolerance.ulp, tolerance.outliers];
        let is_unfit = bounds
            .iter()
            .flatten()
            .chain(&tolerance.nmse)
            .any(|bound| !bound.is_finite() || *bound < 0.0);
        refuse(at, &[(key, is_unfit)], "must be finite and not negative")?;
        let is_most = tolerance.outliers.is_some_and(|share| share >= 0.5);
        refuse(at, &[(key, is_most)], "takes `outliers` as a share under 0.5, such as 0.001")?;
        let is_mixed = tolerance.ulp.is_some() && tolerance.rel.or(tolerance.abs).is_some();
        refuse(at, &[(key, is_mixed)], "takes `ulp`, or `rel` and `abs`, but not both")?;
        let has_company = tolerance.nmse.is_some() && bounds.iter().any(Option::is_some);
        refuse(at, &[(key, has_company)], "takes `nmse` alone")?;
    }
    Ok(())
}

pub(crate) fn passes(passes: &[PassSpec], at: &At<'_>) -> Result<(), InputError> {
    list(passes, false, at)
}

/// `is_inside` says that a render pass is open around them.
fn list(passes: &[PassSpec], is_inside: bool, at: &At<'_>) -> Result<(), InputError> {
    if passes.is_empty() {
        return Err(at.error("there must be at least one pass"));
    }
    passes.iter().enumerate().try_for_each(|(index, spec)| pass(spec, is_inside, &at.key(index)))
}

fn pass(spec: &PassSpec, is_inside: bool, at: &At<'_>) -> Result<(), InputError> {
    let transfers = [spec.copy.is_some(), spec.clear.is_some()];
    let kinds =
        [&[spec.shader.is_some(), spec.is_draw(), spec.passes.is_some()][..], &transfers].concat();
    if kinds.iter().filter(|&&given| given).count() != 1 {
        return Err(at.error(
            "a pass takes exactly one of `shader`, `fragment`, `copy`, `clear` and `passes`",
        ));
    }
    let extents = [
        ("threads", spec.threads.is_some()),
        ("groups", spec.groups.is_some()),
        ("indirect", spec.indirect.is_some()),
    ];
    if spec.shader.is_none() {
        refuse(at, &extents[..if spec.is_draw() { 2 } else { 3 }], "needs `shader`")?;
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
    let has_targets = targets(spec, is_inside, at)?;
    refuse(
        at,
        &[("drop_outputs", spec.drop_outputs && !has_targets)],
        "needs `target` or `depth`",
    )?;
    draw(spec, at)?;
    if spec.shader.is_none() && !spec.is_draw() {
        let keys = [
            ("entry", spec.entry.is_some()),
            ("bind", !spec.bind.is_empty()),
            ("overrides", !spec.overrides.is_empty()),
            ("immediates", spec.immediates.is_some()),
        ];
        refuse(at, &keys, "needs `shader` or `fragment`")?;
    }
    spec.passes
        .as_ref()
        .filter(|inner| !(inner.is_empty() && has_targets))
        .map_or(Ok(()), |inner| list(inner, is_inside || has_targets, &at.key("passes")))
}

/// Whether the pass names targets.
fn targets(spec: &PassSpec, is_inside: bool, at: &At<'_>) -> Result<bool, InputError> {
    let has_colours = spec.target.as_ref().is_some_and(|target| !target.list().is_empty());
    let targets = [("target", has_colours), ("depth", spec.depth.is_some())];
    let others = [
        ("shader", spec.shader.is_some()),
        ("copy", spec.copy.is_some()),
        ("clear", spec.clear.is_some()),
    ];
    let has_targets = has_colours || spec.depth.is_some();
    if is_inside {
        refuse(at, &targets, "is already set for all draws of this render pass")?;
        refuse(at, &others, "cannot stand among the draws of one render pass")?;
    } else if !has_targets {
        let stages = [("fragment", spec.fragment.is_some()), ("vertex", spec.vertex.is_some())];
        refuse(at, &stages, "needs `target`, a texture to draw to")?;
    } else if others.iter().any(|(_, is_given)| *is_given) {
        refuse(at, &targets, "needs `fragment`")?;
    }
    Ok(has_targets)
}

fn draw(spec: &PassSpec, at: &At<'_>) -> Result<(), InputError> {
    let counts = [
        ("vertices", spec.vertices.is_some()),
        ("first", spec.first.is_some()),
        ("base_vertex", spec.base_vertex.is_some()),
        ("instances", spec.instances.is_some()),
        ("first_instance", spec.first_instance.is_some()),
    ];
    let of_vertices = [
        ("vertex_entry", spec.vertex_entry.is_some()),
        ("vertex_overrides", !spec.vertex_overrides.is_empty()),
        ("vertex_buffers", spec.vertex_buffers.is_some()),
        ("indices", spec.indices.is_some()),
        ("topology", spec.topology.is_some()),
        ("cull", spec.cull.is_some()),
        ("front", spec.front.is_some()),
    ];
    let of_pixels = [
        ("blend", spec.blend.is_some()),
        ("depth_compare", spec.depth_compare.is_some()),
        ("depth_write", spec.depth_write.is_some()),
        ("depth_bias", spec.depth_bias.is_some()),
        ("stencil", spec.stencil.is_some()),
        ("blend_constant", spec.blend_constant.is_some()),
        ("write_mask", spec.write_mask.is_some()),
        ("sample_mask", spec.sample_mask.is_some()),
        ("alpha_to_coverage", spec.alpha_to_coverage.is_some()),
        ("viewport", spec.viewport.is_some()),
        ("scissor", spec.scissor.is_some()),
        ("slanted", spec.slanted.is_some()),
    ];
    let is_finite = |values: &[f32]| values.iter().all(|value| value.is_finite());
    let floats = [
        ("depth_bias", spec.depth_bias.is_some_and(|bias| !is_finite(&[bias.slope, bias.clamp]))),
        ("blend_constant", spec.blend_constant.is_some_and(|constant| !is_finite(&constant))),
        ("viewport", spec.viewport.is_some_and(|viewport| !is_finite(&viewport))),
    ];
    refuse(at, &floats, "must be finite")?;
    let is_unfit = |[_, _, width, height, near, far]: [f32; 6]| {
        width.min(height).min(near) < 0.0 || near > far || far > 1.0
    };
    let keys = [("viewport", spec.viewport.is_some_and(is_unfit))];
    refuse(at, &keys, "takes x, y, a width, a height, and two depths that rise from 0 to 1")?;
    if !spec.is_draw() {
        refuse(at, &[&counts[3..], &of_pixels].concat(), "needs `fragment`")?;
    } else if spec.fragment.is_none() {
        refuse(
            at,
            &[("entry", spec.entry.is_some())],
            "needs `fragment`; a vertex shader takes `vertex_entry`",
        )?;
    }
    if spec.vertex.is_none() {
        refuse(at, &[&counts[..3], &of_vertices].concat(), "needs `vertex`")?;
    } else {
        refuse(at, &[("slanted", spec.slanted.is_some())], "and `vertex` cannot both be given")?;
    }
    if spec.indirect.is_some() {
        refuse(at, &counts, "and `indirect` cannot both be given")?;
    }
    refuse(
        at,
        &[("base_vertex", spec.base_vertex.is_some() && spec.indices.is_none())],
        "needs `indices`",
    )
}
