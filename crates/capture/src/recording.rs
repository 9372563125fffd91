//! What the recording script saves: a line that names the format, a line of JSON, and the data.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use shader_bench_workload::{Format, Texture, TextureKind, Use};

use crate::bare_transfers::{self, BareTransfer};
use crate::error::CaptureError;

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

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Event {
    Pass(Box<Pass>),
    Copies(Copies),
    Transfer(BareTransfer),
}

/// What resources held around an event. Each pair is a resource and its blob.
#[derive(Default, Deserialize)]
pub(crate) struct Snapshots {
    pub before: Vec<(usize, usize)>,
    pub after: Vec<(usize, usize)>,
}

/// The copies and clears that follow each other between two passes.
#[derive(Deserialize)]
pub(crate) struct Copies {
    pub transfers: Vec<Transfer>,
    /// The browser's validation error.
    pub refusal: Option<String>,
    #[serde(flatten)]
    pub snapshots: Snapshots,
}

/// A copy, or without a source a clear. It has `bytes` or `size`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Transfer {
    pub from: Option<Site>,
    pub to: Site,
    pub bytes: Option<u32>,
    pub size: Option<[u32; 3]>,
    /// Whether the page maps what it writes.
    #[serde(default)]
    pub is_read_back: bool,
}

/// Where one end of a transfer begins.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Site {
    pub resource: usize,
    pub offset: u32,
    pub bytes_per_row: Option<u32>,
    pub rows_per_image: Option<u32>,
    pub level: u8,
    pub origin: [u32; 3],
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Pass {
    /// Whether it is one dispatch of a pass that had several.
    #[serde(default)]
    pub is_part: bool,
    pub label: String,
    pub colours: Vec<Option<Colour>>,
    pub depth: Option<Depth>,
    pub steps: Vec<Step>,
    /// The calls that the script does not know.
    pub unknown: Vec<String>,
    /// The browser's validation error.
    pub refusal: Option<String>,
    #[serde(flatten)]
    pub snapshots: Snapshots,
}

#[derive(Deserialize)]
pub(crate) struct Colour {
    pub view: View,
    pub slice: Option<u16>,
    pub clear: Option<Vec<f64>>,
    pub resolve: Option<View>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Depth {
    pub view: View,
    pub depth_clear: Option<f32>,
    pub stencil_clear: Option<u32>,
    pub is_read_only: bool,
}

#[derive(Default, Deserialize)]
pub(crate) struct View {
    pub texture: usize,
    pub format: Option<String>,
    pub level: Option<u8>,
    pub levels: Option<u8>,
    pub layer: Option<u16>,
    pub layers: Option<u16>,
}

#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Range {
    pub buffer: usize,
    pub offset: u32,
    pub size: u32,
}

/// A dispatch or a draw, with all the state that it ran in.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Step {
    pub pipeline: usize,
    pub bindings: Vec<Binding>,
    /// By slot.
    pub vertices: Vec<Option<Range>>,
    pub indices: Option<Indices>,
    pub indirect: Option<Range>,
    /// The arguments of a direct call.
    pub counts: Vec<Option<i64>>,
    pub viewport: Option<[f64; 6]>,
    pub scissor: Option<[u32; 4]>,
    pub blend_constant: Option<[f32; 4]>,
    #[serde(default)]
    pub stencil_reference: u32,
}

#[derive(Deserialize)]
pub(crate) struct Indices {
    pub range: Range,
    pub format: String,
}

/// It has one of the last three.
#[derive(Deserialize)]
pub(crate) struct Binding {
    pub group: u32,
    pub binding: u32,
    pub range: Option<Range>,
    pub view: Option<View>,
    pub sampler: Option<Value>,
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

impl Event {
    pub fn pass(&self) -> Option<&Pass> {
        if let Self::Pass(pass) = self { Some(pass) } else { None }
    }

    pub fn refusal(&self) -> Option<&str> {
        match self {
            Self::Pass(pass) => pass.refusal.as_deref(),
            Self::Copies(run) => run.refusal.as_deref(),
            Self::Transfer(_) => None,
        }
    }
}

impl Pipeline {
    pub fn stages(&self) -> impl Iterator<Item = (shader_bench_shader::Stage, &Stage)> {
        use shader_bench_shader::Stage::{Compute, Fragment, Vertex};
        let all = [(Compute, &self.compute), (Vertex, &self.vertex), (Fragment, &self.fragment)];
        all.into_iter().filter_map(|(kind, stage)| Some((kind, stage.as_ref()?)))
    }
}

impl Snapshots {
    pub fn before(&self, resource: usize) -> Option<usize> {
        self.before.iter().find(|(snapped, _)| *snapped == resource).map(|(_, blob)| *blob)
    }

    /// None for a target that is discarded.
    pub fn after(&self, resource: usize) -> Option<usize> {
        self.after.iter().find(|(snapped, _)| *snapped == resource).map(|(_, blob)| *blob)
    }
}

impl Pass {
    pub fn bound_views(&self) -> impl Iterator<Item = &View> {
        self.steps.iter().flat_map(|step| &step.bindings).flat_map(|binding| &binding.view)
    }

    fn resources(&self) -> impl Iterator<Item = usize> {
        let colours = self
            .colours
            .iter()
            .flatten()
            .flat_map(|colour| colour.resolve.iter().chain([&colour.view]));
        let views =
            colours.chain(self.depth.iter().map(|depth| &depth.view)).chain(self.bound_views());
        let ranges = self.steps.iter().flat_map(|step| {
            let bound = step
                .bindings
                .iter()
                .map(|binding| binding.range)
                .chain(step.vertices.iter().copied());
            bound
                .chain([step.indirect, step.indices.as_ref().map(|indices| indices.range)])
                .flatten()
        });
        views.map(|view| view.texture).chain(ranges.map(|range| range.buffer))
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
