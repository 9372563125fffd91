//! What the targets of a render pass must have in common with each other and with its draws.

use shader_bench_builds::document::{At, InputError};
use shader_bench_shader::Texel;

use super::unrolled::UnrolledPlan;
use crate::draw::{Draw, Image, Target};
use crate::plan::{Plan, Step};
use crate::resource_id::ResourceId;
use crate::state::{BlendFactor, BlendOperation, Compare};
use crate::texture::TextureKind;

/// Whether a texture is cleared and drawn to, and no step ever reads it.
pub(super) fn is_left_unread(plan: &UnrolledPlan<'_>, item: &str) -> bool {
    let is_it = |resource: ResourceId| plan.item_of(resource) == item;
    let steps = || plan.steps.iter().map(|(step, _)| step);
    let targets = || steps().filter_map(Step::draw).flat_map(|draw| draw.pass.targets());
    let own = || targets().filter(|target| is_it(target.image.resource));
    let is_resolved_to =
        targets().any(|target| target.resolve.is_some_and(|image| is_it(image.resource)));
    own().next().map_or(is_resolved_to, |first| first.clear.is_some())
        && own().all(|target| target.resolve.is_none())
        && !steps().flat_map(Step::bindings).any(|binding| is_it(binding.resource))
        && !steps().any(|step| matches!(step, Step::Copy(copy) if copy.source().is_some_and(is_it)))
}

/// What keeps an image from being drawn to in a pass of this size.
fn of_image(plan: &Plan, image: Image, extent: [u32; 2]) -> Option<String> {
    let texture = plan.texture(image.resource);
    if image.level >= texture.levels {
        return Some(format!("has no level {}: its `levels` is {}", image.level, texture.levels));
    }
    let [width, height, layers] = texture.size_at(image.level);
    Some(match () {
        _ if texture.kind == TextureKind::Line => {
            "is one-dimensional, so it cannot be drawn to".to_owned()
        }
        _ if image.layer >= layers => format!("has no layer {}: it has {layers}", image.layer),
        _ if [width, height] != extent => {
            format!(
                "is {width} by {height}, but the first target is {} by {}",
                extent[0], extent[1]
            )
        }
        _ => return None,
    })
}

fn of_colour(plan: &Plan, draw: &Draw, location: usize, target: &Target) -> Option<String> {
    let texture = plan.texture(target.image.resource);
    let format = &texture.format;
    let fragment = draw.fragment.map(|program| &plan.programs[program]);
    let outputs = || {
        fragment
            .iter()
            .flat_map(|program| &program.outputs)
            .filter(|output| output.location as usize == location)
    };
    let output = outputs().next();
    let blend = draw.state.blends.get(location).copied().flatten();
    let label = fragment.map_or("a draw without `fragment`", |program| &program.label);
    let shows_vertices = fragment.is_none() && !draw.is_empty();
    let texel = output.map(|output| output.texel()).or(shows_vertices.then_some(Texel::Float));
    let components = output.map_or(4, |output| output.components);
    let reads_alpha = |factor| {
        matches!(
            factor,
            BlendFactor::SrcAlpha | BlendFactor::OneMinusSrcAlpha | BlendFactor::SrcAlphaSaturated
        )
    };
    let resolved = target.resolve.map(|image| plan.texture(image.resource));
    Some(match blend {
        _ if !format.is_colour() => format!("is {format}, so it goes under `depth`"),
        _ if texel.is_some_and(|kind| !format.holds(kind)) => {
            format!("is {format}, but {label} writes another kind of number at location {location}")
        }
        _ if u64::from(components) < format.channels && fragment.is_some_and(|program| !program.is_spirv()) => {
            format!("is {format}, but {label} writes only {components} channels at location {location}")
        }
        _ if resolved.is_some_and(|whole| whole.format != *format || whole.samples > 1 || texture.samples == 1 || whole.kind != TextureKind::Flat) => {
            "cannot be resolved: it needs `samples`, and `resolve` a flat texture of its format without".to_owned()
        }
        Some(_) if format.number.is_integer() => format!("is {format}, and integers cannot be blended"),
        Some(blend) if components < 4 && blend.factors().any(reads_alpha) => {
            format!("is blended by an alpha that {label} does not write")
        }
        Some(blend) if blend.is_dual_source() && draw.pass.colours.len() > 1 => {
            "is blended by a second source, so it must be the only target".to_owned()
        }
        Some(blend) if blend.is_dual_source() && !outputs().any(|output| output.is_second_source) => {
            format!("is blended by a second source that {label} does not write")
        }
        Some(blend)
            if blend.components().iter().any(|(factors, operation)| {
                matches!(operation, BlendOperation::Min | BlendOperation::Max)
                    && *factors != [BlendFactor::One; 2]
            }) =>
        {
            "is blended by `min` or `max`, whose factors must all be `one`".to_owned()
        }
        _ => return None,
    })
}

fn of_depth(plan: &Plan, draw: &Draw, target: &Target) -> Option<String> {
    let format = &plan.texture(target.image.resource).format;
    let [depth, stencil, ..] = target.clear.unwrap_or_default();
    let writes_depth = draw.fragment.is_some_and(|program| plan.programs[program].writes_depth);
    Some(match () {
        _ if format.is_colour() || (writes_depth && !format.has_depth()) => {
            format!("is {format}, which has no depth")
        }
        _ if draw.state.stencil.is_some() && !format.has_stencil() => {
            format!("is {format}, which has no stencil")
        }
        _ if target.resolve.is_some() => "is a depth, which cannot be resolved".to_owned(),
        _ if !(0.0..=1.0).contains(&depth) || !(0.0..=255.0).contains(&stencil) => {
            "takes `clear` as a depth from 0 to 1, or as that and a stencil value up to 255"
                .to_owned()
        }
        _ => return None,
    })
}

pub(super) fn settle(draw: &mut Draw, plan: &Plan, at: &At<'_>) -> Result<(), InputError> {
    let pass = &draw.pass;
    let first = pass.targets().next().expect("a draw has a target").image;
    // No side is left past this level, and the fault is found below.
    let [width, height, _] = plan.texture(first.resource).size_at(first.level.min(31));
    let samples = plan.texture(first.resource).samples;
    let images = pass.images().map(|image| (image, of_image(plan, image, [width, height])));
    let counts = pass.targets().map(|target| {
        let own = plan.texture(target.image.resource).samples;
        (
            target.image,
            (own != samples)
                .then(|| format!("has {own} samples, but the first target has {samples}")),
        )
    });
    let colours = pass.colours.iter().enumerate().filter_map(|(location, colour)| {
        colour.as_ref().map(|colour| (colour.image, of_colour(plan, draw, location, colour)))
    });
    let depth = pass.depth.iter().map(|depth| (depth.image, of_depth(plan, draw, depth)));
    let fault = images
        .chain(counts)
        .chain(colours)
        .chain(depth)
        .find_map(|(image, cause)| Some((image, cause?)));
    if let Some((image, cause)) = fault {
        return Err(
            at.error(format!("the target `{}` {cause}", plan.resources[image.resource].item()))
        );
    }
    let is_past = |[x, y, across, down]: [u32; 4]| {
        x.saturating_add(across) > width || y.saturating_add(down) > height
    };
    if draw.state.scissor.is_some_and(is_past) {
        let cause = format!("`scissor` reaches past the targets, which are {width} by {height}");
        return Err(at.key("scissor").error(cause));
    }
    if draw.state.alpha_to_coverage && samples == 1 {
        let cause = "`alpha_to_coverage` needs targets with `samples`";
        return Err(at.key("alpha_to_coverage").error(cause));
    }
    if !pass.depth.is_some_and(|depth| plan.texture(depth.image.resource).format.has_depth()) {
        (draw.state.depth_compare, draw.state.depth_write) = (Compare::Always, false);
    }
    Ok(())
}
