//! The targets of a render pass.

use serde_json::{Value, json};
use shader_bench_shader::Access;
use shader_bench_workload::{self as workload, Texture};

use super::items::{Items, Role};
use crate::recording::{Depth, Pass, View};

/// One layer or slice at one level.
fn image(view: &View, slice: Option<u16>) -> workload::View {
    let (level, layer) = (view.level.unwrap_or(0).into(), slice.or(view.layer).unwrap_or(0).into());
    workload::View { level, levels: 1, layer, layers: 1 }
}

fn keys(
    items: &mut Items<'_>,
    index: usize,
    part: workload::View,
    access: Access,
) -> Result<Value, String> {
    let item = &mut items.all[index];
    for range in item.ranges_of(part).ok_or("a target is no part of its texture")? {
        item.access(range, access);
    }
    let [level, layer] = [part.level, part.layer].map(|it| (it > 0).then_some(it));
    Ok(json!({ "name": item.name, "level": level, "layer": layer }))
}

/// With `clear`, nothing of what the image held is left.
fn drawn_to(
    items: &mut Items<'_>,
    pass: &Pass,
    (view, slice): (&View, Option<u16>),
    clear: Option<&[f64]>,
    word: &'static str,
) -> Result<Value, String> {
    let Texture { size, levels, .. } = items.recording.resources[view.texture].texture(view)?;
    let is_whole = clear.is_some() && (size[2], levels) == (1, 1);
    let index = items.texture(
        pass,
        view,
        if is_whole { Role::Overwritten(word) } else { Role::Other(word) },
    )?;
    items.note_written(index, view.texture);
    if let Some(clear) = clear {
        items.all[index].clear = Some(clear.to_vec());
    }
    keys(
        items,
        index,
        image(view, slice),
        if clear.is_some() { Access::Write } else { Access::ReadWrite },
    )
}

fn depth(items: &mut Items<'_>, pass: &Pass, it: &Depth) -> Result<Value, String> {
    let (view, resource) = (&it.view, it.view.texture);
    let texture = items.recording.resources[resource].texture(view)?;
    let stencil = it.stencil_clear.map(|it| it & 255);
    let has_both = texture.format.has_depth() && texture.format.has_stencil();
    let apart = |items: &mut Items<'_>| {
        items.apart(resource, Some(texture.clone()), pass.before(resource), Role::Other("depth"))
    };
    let index = match (it.depth_clear, stencil) {
        // wgpu would not let the pass read its own target.
        _ if it.is_read_only && pass.bound_views().any(|it| it.texture == resource) => {
            apart(items)?
        }
        _ if it.is_read_only => items.texture(pass, view, Role::Other("depth"))?,
        // A workload clears both or neither, so this clear goes into what the texture starts with.
        (Some(_), None) | (None, Some(_)) if has_both => {
            let index = apart(items)?;
            let (at, bits) =
                stencil.map_or((0, it.depth_clear.unwrap_or(0.0).to_bits()), |it| (4, it));
            let texels = items.all[index].ranges_of(image(view, None)).and_then(|mut it| it.pop());
            items.all[index].preset = texels.map(|texels| (texels, at, bits.to_le_bytes()));
            items.make_latest(resource, index);
            items.note_written(index, resource);
            index
        }
        (None, None) => {
            return Ok(loaded(drawn_to(items, pass, (view, None), None, "depth")?, None));
        }
        (depth, stencil) => {
            let clear = [depth.unwrap_or(0.0).into(), stencil.unwrap_or(0).into()];
            let clear = &clear[..if texture.format.has_stencil() { 2 } else { 1 }];
            return Ok(loaded(
                drawn_to(items, pass, (view, None), Some(clear), "depth")?,
                Some(clear),
            ));
        }
    };
    Ok(loaded(keys(items, index, image(view, None), Access::Read)?, None))
}

fn loaded(mut keys: Value, clear: Option<&[f64]>) -> Value {
    (keys["clear"], keys["keep"]) = (json!(clear), json!(clear.is_none().then_some(true)));
    keys
}

/// The keys `target` and `depth`, and the size of those. None for a compute pass.
pub(super) fn of(items: &mut Items<'_>, pass: &Pass) -> Result<Option<(Value, [u32; 2])>, String> {
    let mut views = pass
        .colours
        .iter()
        .flatten()
        .map(|it| &it.view)
        .chain(pass.depth.iter().map(|it| &it.view));
    let Some(first) = views.next() else { return Ok(None) };
    let texture = items.recording.resources[first.texture].texture(first)?;
    let [width, height, _] = texture.size_at(image(first, None).level.min(texture.levels));
    let mut colours = Vec::new();
    for (location, colour) in pass.colours.iter().enumerate() {
        let Some(it) = colour else { continue };
        let clear = it.clear.as_deref();
        let word = if it.resolve.is_some() { "samples" } else { "target" };
        let mut keys = loaded(drawn_to(items, pass, (&it.view, it.slice), clear, word)?, clear);
        keys["location"] = json!((location != colours.len()).then_some(location));
        if let Some(view) = &it.resolve {
            keys["resolve"] =
                drawn_to(items, pass, (view, None), Some(clear.unwrap_or(&[0.0; 4])), "target")?;
        }
        colours.push(keys);
    }
    let depth = pass.depth.as_ref().map(|it| depth(items, pass, it)).transpose()?;
    let target = (!colours.is_empty()).then_some(colours);
    Ok(Some((json!({ "target": target, "depth": depth }), [width, height])))
}
