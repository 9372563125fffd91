//! PNG images, as the contents of textures.

use std::io::Cursor;

use png::{BitDepth, ColorType, Decoder, Encoder, Limits, Reader, Transformations};

use crate::column::Column;
use crate::number::Number;

/// 16,384 by 16,384, the largest texture on most adapters.
const MAX_PIXELS: u64 = 1 << 28;

fn open(bytes: &[u8]) -> Result<Reader<Cursor<&[u8]>>, String> {
    let mut decoder = Decoder::new_with_limits(Cursor::new(bytes), Limits { bytes: 1 << 30 });
    decoder.set_transformations(Transformations::EXPAND | Transformations::ALPHA);
    let reader = decoder.read_info().map_err(|error| format!("not a PNG image: {error}"))?;
    let (width, height) = reader.info().size();
    if u64::from(width) * u64::from(height) > MAX_PIXELS {
        return Err("it has more pixels than the limit of 2^28".to_owned());
    }
    Ok(reader)
}

pub(crate) fn size(bytes: &[u8]) -> Result<[u32; 2], String> {
    Ok(open(bytes)?.info().size().into())
}

/// The first channels of red, green, blue and alpha: as stored for integers, from 0 to 1 otherwise.
/// Layers lie below each other. The `member` that is a mip level gets the image reduced to its size.
pub(super) fn decode(
    bytes: &[u8],
    member: &str,
    wanted: &[u64],
    number: Number,
) -> Result<(Column, Vec<u64>), String> {
    let &[ref outer @ .., height, width, channels @ 1..=4] = wanted else {
        return Err("a PNG image can fill a texture only".to_owned());
    };
    let mut reader = open(bytes)?;
    let mut pixels = vec![0; reader.output_buffer_size().ok_or("it is too large")?];
    let frame = reader
        .next_frame(&mut pixels)
        .map_err(|error| format!("not a whole PNG image: {error}"))?;
    // The decoder stretches grey levels of fewer than 8 bits to fill a byte.
    let stretch = match (reader.info().color_type, reader.info().bit_depth as u32) {
        (ColorType::Grayscale, bits @ ..8) if number.is_integer() => 255 / ((1 << bits) - 1),
        _ => 1,
    };
    let is_wide = frame.bit_depth == BitDepth::Sixteen;
    let stored = frame.color_type.samples();
    let order = if stored == 2 { [0, 0, 0, 1] } else { [0, 1, 2, 3] };
    let level = |index: usize| {
        let sample = order[index % channels as usize];
        let at = index / channels as usize * stored + sample;
        if is_wide {
            u16::from_be_bytes([pixels[2 * at], pixels[2 * at + 1]])
        } else {
            u16::from(pixels[at]) / if sample == 0 { stretch } else { 1 }
        }
    };
    let full = match (number.is_integer(), is_wide) {
        (true, _) => 1.0,
        (false, true) => 65_535.0,
        (false, false) => 255.0,
    };
    let mip = member.strip_prefix("level").and_then(|level| level.parse::<u32>().ok()).unwrap_or(0);
    let layers: u64 = outer.iter().product();
    let [across, down] = [u64::from(frame.width), u64::from(frame.height) / layers];
    if [across, down].map(|side| (side >> mip).max(1)) != [width, height]
        || down * layers != u64::from(frame.height)
    {
        let below = if layers > 1 {
            format!(", for {layers} layers below each other")
        } else {
            String::new()
        };
        return Err(format!(
            "it is {} by {} pixels, but {} by {} are needed{below}",
            frame.width,
            frame.height,
            width << mip,
            (height << mip) * layers
        ));
    }
    let mean = |index: usize| {
        let pixel = index as u64 / channels;
        let channel = index as u64 % channels;
        let (x, y, layer) = (pixel % width, pixel / width % height, pixel / width / height);
        let span = |at: u64, from: u64, to: u64| at * from / to..(at + 1) * from / to;
        let rows = span(y, down, height).map(|y| (layer * down + y) * across);
        let pixels = rows.flat_map(|row| span(x, across, width).map(move |x| row + x));
        let levels = pixels.map(|at| f64::from(level((at * channels + channel) as usize)));
        let (sum, count) =
            levels.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
        if number.is_integer() { f64::round(sum / count) } else { sum / count / full }
    };
    let length = wanted.iter().product::<u64>() as usize;
    Ok((Column::try_from_fn(number, length, |index| number.encode(mean(index)))?, wanted.to_vec()))
}

/// An opaque image of levels from 0 to 1. `level` takes a pixel's index and a colour channel.
pub fn encode([width, height]: [u32; 2], level: impl Fn(usize, usize) -> f64 + Sync) -> Vec<u8> {
    let length = width as usize * height as usize * 3;
    let pixels = Column::from_fn(Number::Unorm8, length, |index| {
        Number::Unorm8.nearest(level(index / 3, index % 3))
    });
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, width, height);
    encoder.set_color(ColorType::Rgb);
    let written =
        encoder.write_header().and_then(|mut writer| writer.write_image_data(&pixels.bytes));
    written.expect("the pixels fit the size, and memory takes any write");
    bytes
}
