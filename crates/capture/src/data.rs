//! The data files of the workloads. Each is named after its contents, and so stored once.

use std::collections::BTreeMap;

use shader_bench_shader::sha256;
use shader_bench_workload::{Codec, Number, Texture};

/// By path from the workloads' folder.
#[derive(Default)]
pub(crate) struct DataFiles(pub BTreeMap<String, Vec<u8>>);

fn is_picture(texture: &Texture) -> bool {
    let Texture { levels, samples, format, .. } = texture;
    (*levels, *samples, format.channels, format.number) == (1, 1, 4, Number::Unorm8)
}

/// Layers lie below each other.
fn png(bytes: &[u8], Texture { size: [width, height, layers], format, .. }: &Texture) -> Vec<u8> {
    let (mut pixels, mut file) = (bytes.to_vec(), Vec::new());
    if format.codec == Some(Codec::Bgra) {
        pixels.chunks_exact_mut(4).for_each(|pixel| pixel.swap(0, 2));
    }
    let mut encoder = png::Encoder::new(&mut file, *width, height * layers);
    encoder.set_color(png::ColorType::Rgba);
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(&pixels));
    written.expect("the pixels fit the size, and memory takes any write");
    file
}

impl DataFiles {
    /// Gives the file's path. An ordinary picture is stored as one.
    pub fn add(&mut self, bytes: &[u8], texture: Option<&Texture>) -> String {
        let (file, extension) = match texture.filter(|texture| is_picture(texture)) {
            Some(texture) => (png(bytes, texture), "png"),
            None => (bytes.to_vec(), "bin"),
        };
        let path = format!("data/{}.{extension}", &sha256([&file])[..20]);
        self.0.insert(path.clone(), file);
        path
    }
}
