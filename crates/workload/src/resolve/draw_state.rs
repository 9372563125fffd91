//! The fixed state of a draw.

use shader_bench_builds::document::{At, InputError};

use crate::draw::{DrawState, RenderPass};
use crate::draw_format::{BlendsSpec, MasksSpec};
use crate::format::PassSpec;
use crate::state::Compare;

/// By location. `all` is a key's one value, and `each` its list.
fn by_target<T: Clone + Default>(
    key: &str,
    (all, each): (Option<T>, Option<Vec<T>>),
    targets: &RenderPass,
    at: &At<'_>,
) -> Result<Vec<T>, InputError> {
    let count = targets.colours.iter().flatten().count();
    let values = match (all, each) {
        (None, None) => Vec::new(),
        (Some(value), _) if count > 0 => vec![value; count],
        (_, Some(values)) if values.len() == count => values,
        _ => {
            let cause = format!("`{key}` takes one entry for each of the {count} targets");
            return Err(at.key(key).error(cause));
        }
    };
    let mut values = values.into_iter();
    Ok(targets
        .colours
        .iter()
        .map(|colour| colour.and_then(|_| values.next()).unwrap_or_default())
        .collect())
}

/// A bit for each channel that is not named.
fn masked(channels: &str, at: &At<'_>) -> Result<u32, InputError> {
    channels.chars().try_fold(15, |masked, channel| match "rgba".find(channel) {
        Some(bit) => Ok(masked & !(1 << bit)),
        None => Err(at.key("write_mask").error("`write_mask` takes some of the letters `rgba`")),
    })
}

pub(super) fn of(
    pass: &PassSpec,
    targets: &RenderPass,
    at: &At<'_>,
) -> Result<DrawState, InputError> {
    let blends = match &pass.blend {
        Some(BlendsSpec::All(spec)) => (Some(spec.blend()), None),
        Some(BlendsSpec::Each(list)) => {
            (None, Some(list.iter().map(|spec| spec.blend()).collect()))
        }
        None => (None, None),
    };
    let masks = match &pass.write_mask {
        Some(MasksSpec::All(channels)) => (Some(masked(channels, at)?), None),
        Some(MasksSpec::Each(list)) => {
            (None, Some(list.iter().map(|mask| masked(mask, at)).collect::<Result<_, _>>()?))
        }
        None => (None, None),
    };
    let tests = [
        ("depth_compare", pass.depth_compare.is_some()),
        ("depth_write", pass.depth_write.is_some()),
        ("depth_bias", pass.depth_bias.is_some()),
        ("stencil", pass.stencil.is_some()),
    ];
    if let Some((key, _)) = tests.iter().find(|(_, is_given)| *is_given && targets.depth.is_none())
    {
        return Err(at.key(key).error(format!("`{key}` needs `depth`, a texture to test against")));
    }
    let usual = if targets.depth.is_some() { Compare::Less } else { Compare::Always };
    Ok(DrawState {
        topology: pass.topology.unwrap_or_default(),
        cull: pass.cull.unwrap_or_default(),
        front: pass.front.unwrap_or_default(),
        blends: by_target("blend", blends, targets, at)?,
        depth_compare: pass.depth_compare.unwrap_or(usual),
        depth_write: pass.depth_write.unwrap_or(true),
        depth_bias: pass.depth_bias.unwrap_or_default(),
        stencil: pass.stencil,
        blend_constant: pass.blend_constant.unwrap_or_default(),
        masked: by_target("write_mask", masks, targets, at)?,
        sample_mask: pass.sample_mask,
        alpha_to_coverage: pass.alpha_to_coverage.unwrap_or_default(),
        viewport: pass.viewport,
        scissor: pass.scissor,
        is_slanted: pass.slanted.unwrap_or_default(),
    })
}
