//! The passes, copies and clears of a recording.

use serde::Deserialize;
use serde_json::Value;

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

/// A copy or a clear, as the first release's script recorded it.
#[derive(Deserialize)]
pub(crate) struct BareTransfer {
    pub call: String,
    pub to: usize,
    /// Only where the start of one buffer fills all of another.
    pub from: Option<usize>,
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

    pub fn resources(&self) -> impl Iterator<Item = usize> {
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
