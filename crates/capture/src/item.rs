//! One buffer or texture of a workload, and all that its passes do with it.
//!
//! A resource of the page becomes a new item wherever something other than a replayed step has
//! changed it, so each item has one content to start from and one to end with.

use std::ops::Range;

use shader_bench_shader::{Access, Type};
use shader_bench_workload::{Layout, Number, Texture, View};

#[derive(Default)]
pub(crate) struct Item {
    pub name: String,
    /// None for a buffer.
    pub texture: Option<Texture>,
    pub bytes: u64,
    /// Blobs. There is no first one if all of it is overwritten, and no last one if it is discarded.
    pub first: Option<usize>,
    pub last: Option<usize>,
    pub is_written: bool,
    /// The last pass that used it.
    pub pass: usize,
    /// Each range of a buffer that is bound, with what the shader declares there.
    pub declared: Vec<(Range<u64>, Type)>,
    /// Whether it is also used without a binding.
    pub is_raw: bool,
    /// For a buffer that the page maps: the item that it is a copy of, and the one type that holds.
    pub copy_of: Option<usize>,
    pub number: Option<Number>,
    /// The type of its indices, and the byte at which they begin.
    pub indices: Option<(Number, u64)>,
    /// A clear of the depths or of the stencil values alone: its texels, the offset in each, and the value.
    pub preset: Option<(Range<u64>, usize, [u8; 4])>,
    /// What a target was last cleared to.
    pub clear: Option<Vec<f64>>,
    /// The bytes that are written before anything can have read them.
    pub overwritten: Vec<Range<u64>>,
    read: Vec<Range<u64>>,
}

impl Item {
    pub fn new(name: String, texture: Option<Texture>, bytes: u64, first: Option<usize>) -> Self {
        Self { name, texture, bytes, first, last: first, ..Self::default() }
    }

    /// The type of each member that a shader declares in it.
    pub fn numbers(&self) -> Vec<Number> {
        let fields = self.declared.iter().flat_map(|(_, ty)| Layout::of(ty).0.fields);
        fields.map(|field| field.number).chain(self.number).collect()
    }

    /// The type of all its values, if they have one.
    pub fn common_number(&self) -> Option<Number> {
        let numbers = self.numbers();
        numbers.first().copied().filter(|first| numbers.iter().all(|number| number == first))
    }

    pub fn access(&mut self, range: Range<u64>, access: Access) {
        let is_read = self.read.iter().any(|read| read.start < range.end && range.start < read.end);
        let list = match access {
            Access::Write if is_read => return,
            Access::Write => &mut self.overwritten,
            _ => &mut self.read,
        };
        if !list.contains(&range) {
            list.push(range);
        }
    }

    /// Where each level of a view lies. None if the texture has no such part.
    pub fn ranges_of(&self, view: View) -> Option<Vec<Range<u64>>> {
        let texture =
            self.texture.as_ref().filter(|texture| view.level + view.levels <= texture.levels)?;
        let range = |level| {
            let start: u64 = (0..level).map(|finer| texture.bytes_at(finer)).sum();
            let layers = texture.size_at(level)[2];
            let at = |layer: u32| {
                start + texture.bytes_at(level) / u64::from(layers) * u64::from(layer.min(layers))
            };
            at(view.layer)..at(view.layer.saturating_add(view.layers))
        };
        Some((view.level..view.level + view.levels).map(range).collect())
    }
}
