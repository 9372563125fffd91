//! What the recording script saves: a line that names the format, a line of JSON, and the data.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use shader_bench_workload::{Format, Texture, TextureKind, Use};

use crate::bare_transfers;
use crate::error::CaptureError;
use crate::event::{Event, Snapshots, View};

pub const MAX_RECORDING_BYTES: u64 = 4 << 30;
const FIRST_LINE: &[u8] = b"shader-bench recording 1\n";

/// One frame of a page. Its indexes have been checked.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Recording {
    pub(crate) adapter: String,
    pub(crate) frame: u32,
    /// Whether the frame had more passes than the script records.
    pub(crate) is_cut: bool,
    pub(crate) resources: Vec<Resource>,
    pub(crate) modules: Vec<Module>,
    pub(crate) pipelines: Vec<Pipeline>,
    pub(crate) events: Vec<Event>,
    /// The blob of each snapshot.
    snapshots: Vec<usize>,
    lengths: Vec<usize>,
    /// Each distinct content of a resource.
    #[serde(skip)]
    pub(crate) blobs: Vec<Vec<u8>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Resource {
    pub label: String,
    /// Of a buffer.
    #[serde(default)]
    pub bytes: u64,
    texture: Option<TextureSpec>,
    /// The compressed format that the page had, where the recording has the texels instead.
    pub decoded_from: Option<String>,
    /// The `alphaMode` of the canvas that shows it.
    canvas: Option<String>,
}

#[derive(Deserialize)]
struct TextureSpec {
    size: [u16; 3],
    dimension: String,
    format: String,
    levels: u8,
    samples: u8,
}

#[derive(Deserialize)]
pub(crate) struct Module {
    pub label: String,
    pub code: String,
}

/// Its state is as the page wrote it, in WebGPU's words.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Pipeline {
    pub label: String,
    pub compute: Option<Stage>,
    pub vertex: Option<Stage>,
    pub fragment: Option<Stage>,
    #[serde(default)]
    pub primitive: Value,
    #[serde(default)]
    pub depth_stencil: Value,
    #[serde(default)]
    pub multisample: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Stage {
    pub module: usize,
    pub entry_point: Option<String>,
    pub constants: BTreeMap<String, f64>,
    #[serde(default)]
    pub buffers: Value,
    #[serde(default)]
    pub targets: Value,
}

impl Recording {
    pub fn parse(bytes: &[u8]) -> Result<Self, CaptureError> {
        let malformed = |cause: &str| CaptureError::Malformed(cause.to_owned());
        let rest = bytes.strip_prefix(FIRST_LINE).ok_or_else(|| {
            malformed("it does not begin as one\n  a page is given by its URL, with http://, https:// or file://")
        })?;
        let mut lines = rest.splitn(2, |&byte| byte == b'\n');
        let mut recording: Self = serde_json::from_slice(lines.next().unwrap_or_default())
            .map_err(|error| malformed(&error.to_string()))?;
        let mut data = lines.next().unwrap_or_default();
        for &length in &recording.lengths {
            let (blob, rest) =
                data.split_at_checked(length).ok_or_else(|| malformed("it is cut short"))?;
            recording.blobs.push(blob.to_vec());
            data = rest;
        }
        recording.link().ok_or_else(|| malformed("it refers to what it does not hold"))?;
        bare_transfers::complete(&mut recording.events, &recording.blobs);
        Ok(recording)
    }

    /// Replaces each snapshot with its blob, and checks every index.
    fn link(&mut self) -> Option<()> {
        let mut stages = self.pipelines.iter().flat_map(Pipeline::stages);
        let mut is_sound = stages.all(|(_, stage)| stage.module < self.modules.len());
        for event in &mut self.events {
            let (resources, snapshots): (Vec<_>, _) = match event {
                Event::Transfer(bare) => (bare.from.into_iter().chain([bare.to]).collect(), None),
                Event::Copies(run) => {
                    let sites =
                        run.transfers.iter().flat_map(|own| own.from.iter().chain([&own.to]));
                    (sites.map(|site| site.resource).collect(), Some(&mut run.snapshots))
                }
                Event::Pass(pass) => {
                    is_sound &= pass.steps.iter().all(|step| step.pipeline < self.pipelines.len());
                    (pass.resources().collect(), Some(&mut pass.snapshots))
                }
            };
            if let Some(Snapshots { before, after }) = snapshots {
                for (_, snapshot) in before.iter_mut().chain(after) {
                    *snapshot = *self.snapshots.get(*snapshot)?;
                    is_sound &= *snapshot < self.blobs.len();
                }
            }
            is_sound &= resources.iter().all(|&resource| resource < self.resources.len());
        }
        is_sound.then_some(())
    }
}

impl Pipeline {
    pub fn stages(&self) -> impl Iterator<Item = (shader_bench_shader::Stage, &Stage)> {
        use shader_bench_shader::Stage::{Compute, Fragment, Vertex};
        let all = [(Compute, &self.compute), (Vertex, &self.vertex), (Fragment, &self.fragment)];
        all.into_iter().filter_map(|(kind, stage)| Some((kind, stage.as_ref()?)))
    }
}

impl Resource {
    pub fn is_texture(&self) -> bool {
        self.texture.is_some()
    }

    /// How a canvas shows it, if one does.
    pub fn shown_as(&self) -> Option<Use> {
        match self.canvas.as_deref() {
            Some("premultiplied") => Some(Use::ShownWithAlpha),
            Some(_) => Some(Use::Shown),
            None => None,
        }
    }

    /// As it is seen through a view, which may have the sRGB twin of its format.
    pub fn texture(&self, view: &View) -> Result<Texture, String> {
        let texture = self.texture.as_ref().ok_or("a view is of no texture")?;
        let name = view
            .format
            .as_ref()
            .filter(|_| !texture.format.contains("stencil") && self.decoded_from.is_none())
            .unwrap_or(&texture.format);
        let format = Format::named(name).ok_or(format!("the format {name:?} is not supported"))?;
        let kind = match &*texture.dimension {
            "1d" => TextureKind::Line,
            "3d" => TextureKind::Volume,
            _ => TextureKind::Flat,
        };
        if texture.size.contains(&0) || !(1..=16).contains(&texture.levels) || texture.samples == 0
        {
            return Err("a texture has an impossible size".to_owned());
        }
        let (levels, samples) = (texture.levels.into(), texture.samples.into());
        Ok(Texture { size: texture.size.map(u32::from), kind, levels, samples, format })
    }
}
