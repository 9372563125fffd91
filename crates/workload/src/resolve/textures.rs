//! The size, format and layout of a texture.

use shader_bench_shader::Slot;

use super::unrolled::UnrolledPlan;
use crate::case::CaseSpec;
use crate::files;
use crate::layout::{Field, Layout, Rows};
use crate::number::Number;
use crate::plan::Shape;
use shader_bench_builds::document::{InputError, choices};

const CHANNELS: [(&str, u64); 3] = [("r", 1), ("rg", 2), ("rgba", 4)];
const NUMBERS: [(&str, Number); 9] = [
    ("8unorm", Number::Unorm8),
    ("8uint", Number::U8),
    ("8sint", Number::I8),
    ("16uint", Number::U16),
    ("16sint", Number::I16),
    ("16float", Number::F16),
    ("32uint", Number::U32),
    ("32sint", Number::I32),
    ("32float", Number::F32),
];

fn formats() -> Vec<(String, u64, Number)> {
    let plain = CHANNELS.iter().flat_map(|&(prefix, channels)| {
        NUMBERS.iter().map(move |&(suffix, number)| (format!("{prefix}{suffix}"), channels, number))
    });
    plain.chain([("rgba8unorm-srgb".to_owned(), 4, Number::Unorm8)]).collect()
}

fn storage_formats<'a>(
    plan: &'a UnrolledPlan<'_>,
    name: &str,
) -> impl Iterator<Item = (&'a str, &'a str)> {
    plan.declarations.get(name).into_iter().flatten().filter_map(|(slot, label)| match slot {
        Slot::StorageTexture { format, .. } => Some((&**format, &**label)),
        _ => None,
    })
}

pub(super) fn texture(
    case: &CaseSpec,
    name: &str,
    plan: &UnrolledPlan<'_>,
    all: &[&UnrolledPlan<'_>],
) -> Result<(Shape, Layout), InputError> {
    let item = &plan.spec.items[name];
    let declared = [plan].iter().chain(all).find_map(|plan| storage_formats(plan, name).next());
    let format =
        item.spec.format.as_deref().or(declared.map(|(format, _)| format)).unwrap_or("rgba8unorm");
    let at = item.at.key("format");
    if let Some((declared, label)) =
        storage_formats(plan, name).find(|(declared, _)| *declared != format)
    {
        return Err(
            at.error(format!("texture `{name}` is {format}, but {label} declares {declared}"))
        );
    }
    let known = formats();
    let Some(&(_, channels, number)) = known.iter().find(|(known, ..)| known == format) else {
        return Err(at.error(format!(
            "the format {format} is not supported\n  {}",
            choices(format, known.iter().map(|it| &*it.0))
        )));
    };

    let at = item.at.key("size");
    let image = item
        .contents()
        .and_then(|(_, fill)| fill.get("file")?.as_str())
        .or(item.spec.expect.as_deref());
    let [width, height] = match (&item.spec.size, image.filter(|file| files::is_png(file))) {
        (Some([width, height]), _) => {
            let side = |amount| {
                u32::try_from(case.scope.whole(amount, 1, &at)?)
                    .map_err(|_| at.error("that is past the limit of 2^32"))
            };
            [side(width)?, side(height)?]
        }
        (None, Some(file)) => {
            let bytes =
                files::read(case.workload.folder(), file).map_err(|cause| at.error(cause))?;
            files::png::size(&bytes)
                .map_err(|cause| at.error(format!("{}: {cause}", files::shown(file))))?
        }
        (None, None) => {
            return Err(
                at.error(format!("texture `{name}` needs `size = [WIDTH, HEIGHT]`, or a PNG"))
            );
        }
    };
    let texel = channels * number.bytes() as u64;
    let shape =
        Shape::Texture { width, height, format: format.to_owned(), texel_bytes: texel as u32 };
    let field = Field::bare(number, vec![(width.into(), texel), (channels, number.bytes() as u64)]);
    let rows = Rows { start: 0, stride: u64::from(width) * texel, count: height.into() };
    Ok((shape.clone(), Layout { fields: vec![field], rows, bytes: shape.bytes(), is_flat: false }))
}
