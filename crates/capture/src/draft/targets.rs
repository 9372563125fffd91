//! The targets of a render pass.

use shader_bench_shader::{Access, Stage};
use shader_bench_workload::format::{
    Amount, BindSpec, ClearSpec, PartSpec, PassSpec, TargetSpec, TargetTable, TargetsSpec,
};
use shader_bench_workload::{self as workload, Texture};

use super::items::{Items, Role};
use crate::event::{Depth, Pass, View};
use crate::shaders::Shaders;

/// One layer or slice at one level.
fn image(view: &View, slice: Option<u16>) -> workload::View {
    let (level, layer) = (view.level.unwrap_or(0).into(), slice.or(view.layer).unwrap_or(0).into());
    workload::View { level, levels: 1, layer, layers: 1 }
}

fn target(
    items: &mut Items<'_>,
    index: usize,
    part: workload::View,
    access: Access,
) -> Result<TargetTable, String> {
    let item = &mut items.all[index];
    for range in item.ranges_of(part).ok_or("a target is no part of its texture")? {
        item.access(range, access);
    }
    let [level, layer] = [part.level, part.layer].map(|index| (index > 0).then(|| index.into()));
    Ok(TargetTable { name: item.name.clone(), level, layer, ..TargetTable::default() })
}

/// With `clear`, nothing of what the image held is left.
fn drawn_to(
    items: &mut Items<'_>,
    (view, slice): (&View, Option<u16>),
    clear: Option<&[f64]>,
    word: &'static str,
) -> Result<TargetTable, String> {
    let Texture { size, levels, .. } = items.recording.resources[view.texture].texture(view)?;
    let is_whole = clear.is_some() && (size[2], levels) == (1, 1);
    let index =
        items.texture(view, if is_whole { Role::Overwritten(word) } else { Role::Other(word) })?;
    items.note_written(index, view.texture);
    if let Some(clear) = clear {
        items.all[index].clear = Some(clear.to_vec());
    }
    target(
        items,
        index,
        image(view, slice),
        if clear.is_some() { Access::Write } else { Access::ReadWrite },
    )
}

fn depth(items: &mut Items<'_>, pass: &Pass, attached: &Depth) -> Result<TargetTable, String> {
    let (view, resource) = (&attached.view, attached.view.texture);
    let texture = items.recording.resources[resource].texture(view)?;
    let stencil = attached.stencil_clear.map(|value| value & 255);
    let has_both = texture.format.has_depth() && texture.format.has_stencil();
    let apart = |items: &mut Items<'_>| {
        items.apart(
            resource,
            Some(texture.clone()),
            pass.snapshots.before(resource),
            Role::Other("depth"),
        )
    };
    let index = match (attached.depth_clear, stencil) {
        // wgpu would not let the pass read its own target.
        _ if attached.is_read_only && pass.bound_views().any(|bound| bound.texture == resource) => {
            apart(items)?
        }
        _ if attached.is_read_only => items.texture(view, Role::Other("depth"))?,
        // A workload clears both or neither, so this clear goes into what the texture starts with.
        (Some(_), None) | (None, Some(_)) if has_both => {
            let index = apart(items)?;
            let (at, bits) = stencil
                .map_or((0, attached.depth_clear.unwrap_or(0.0).to_bits()), |stencil| (4, stencil));
            let texels =
                items.all[index].ranges_of(image(view, None)).and_then(|mut ranges| ranges.pop());
            items.all[index].preset = texels.map(|texels| (texels, at, bits.to_le_bytes()));
            items.make_latest(resource, index);
            items.note_written(index, resource);
            index
        }
        (None, None) => {
            return Ok(loaded(drawn_to(items, (view, None), None, "depth")?, None));
        }
        (depth, stencil) => {
            let clear = [depth.unwrap_or(0.0).into(), stencil.unwrap_or(0).into()];
            let clear = &clear[..if texture.format.has_stencil() { 2 } else { 1 }];
            return Ok(loaded(drawn_to(items, (view, None), Some(clear), "depth")?, Some(clear)));
        }
    };
    Ok(loaded(target(items, index, image(view, None), Access::Read)?, None))
}

fn loaded(target: TargetTable, clear: Option<&[f64]>) -> TargetTable {
    let channels = clear.map(|channels| channels.iter().copied().map(Amount::Number).collect());
    TargetTable { clear: channels.map(ClearSpec::Each), keep: clear.is_none(), ..target }
}

/// A pass with its `target` and `depth`, and the size of those. None for a compute pass.
pub(super) fn of(
    items: &mut Items<'_>,
    pass: &Pass,
) -> Result<Option<(PassSpec, [u32; 2])>, String> {
    let mut views = pass
        .colours
        .iter()
        .flatten()
        .map(|colour| &colour.view)
        .chain(pass.depth.iter().map(|depth| &depth.view));
    let Some(first) = views.next() else { return Ok(None) };
    let texture = items.recording.resources[first.texture].texture(first)?;
    let [width, height, _] = texture.size_at(image(first, None).level.min(texture.levels));
    let mut colours = Vec::new();
    for (location, colour) in pass.colours.iter().enumerate() {
        let Some(attached) = colour else { continue };
        let clear = attached.clear.as_deref();
        let word = if attached.resolve.is_some() { "samples" } else { "target" };
        let mut target =
            loaded(drawn_to(items, (&attached.view, attached.slice), clear, word)?, clear);
        target.location = u8::try_from(location).ok().filter(|_| location != colours.len());
        if let Some(view) = &attached.resolve {
            let clear = Some(clear.unwrap_or(&[0.0; 4]));
            let TargetTable { name, level, layer, .. } =
                drawn_to(items, (view, None), clear, "target")?;
            let part = PartSpec { name, level, layer, ..PartSpec::default() };
            target.resolve = Some(BindSpec::Part(Box::new(part)));
        }
        colours.push(TargetSpec::Table(Box::new(target)));
    }
    let depth = pass.depth.as_ref().map(|own| depth(items, pass, own)).transpose()?;
    let spec = PassSpec {
        target: (!colours.is_empty()).then_some(TargetsSpec::Many(colours)),
        depth: depth.map(|depth| TargetSpec::Table(Box::new(depth))),
        ..PassSpec::default()
    };
    Ok(Some((spec, [width, height])))
}

/// Whether a fragment shader writes a colour for which the pass has no target.
pub(super) fn lacks_one(shaders: &Shaders, pass: &Pass) -> bool {
    let stages = pass.steps.iter().flat_map(|step| &shaders.pipelines[step.pipeline]).flatten();
    let fragments = stages.filter(|(_, program)| program.stage == Stage::Fragment);
    let mut outputs = fragments.flat_map(|(_, program)| &program.outputs);
    outputs.any(|output| pass.colours.get(output.location as usize).is_none_or(Option::is_none))
}
