//! Finds the item that a resource of the page is, at each use.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;
use serde_json::Value;
use shader_bench_shader::{Access, Slot, Variable};
use shader_bench_workload::format::SamplerSpec;
use shader_bench_workload::{Format, Number, Texture, Use};

use crate::event::{Range, Snapshots, View};
use crate::item::Item;
use crate::names::{Names, plain};
use crate::recording::Recording;
use crate::shaders::Shaders;
use crate::state;

pub(super) struct Items<'a> {
    pub recording: &'a Recording,
    pub shaders: &'a Shaders,
    /// Of the event that is being described.
    pub snapshots: &'a Snapshots,
    pub all: Vec<Item>,
    pub samplers: IndexMap<String, SamplerSpec>,
    /// Those that some step runs.
    pub pipelines: BTreeSet<usize>,
    /// The items that hold a result which the page maps.
    pub read_back: Vec<usize>,
    names: Names,
    /// By resource, and the format that it is seen in.
    latest: HashMap<(usize, Option<Format>), usize>,
    /// By resource alone, in the order of their first writes.
    last_written: IndexMap<usize, usize>,
    /// By blob, size of an index, and first byte.
    index_lists: HashMap<(usize, usize, u64), usize>,
    /// The items that this pass writes, each with its resource.
    written: Vec<(usize, usize)>,
    pass: usize,
}

/// What a resource is used as, which names it if the page does not.
#[derive(Clone, Copy)]
pub(super) enum Role<'a> {
    Variable(&'a Variable),
    Other(&'static str),
    /// All of it is cleared, resolved to or copied to.
    Overwritten(&'static str),
}

impl<'a> Items<'a> {
    pub fn new(recording: &'a Recording, shaders: &'a Shaders) -> Self {
        static NONE: Snapshots = Snapshots { before: Vec::new(), after: Vec::new() };
        Self {
            recording,
            shaders,
            snapshots: &NONE,
            all: Vec::new(),
            samplers: IndexMap::new(),
            pipelines: BTreeSet::new(),
            read_back: Vec::new(),
            names: Names::default(),
            latest: HashMap::new(),
            last_written: IndexMap::new(),
            index_lists: HashMap::new(),
            written: Vec::new(),
            pass: 1,
        }
    }

    fn name(&mut self, label: &str, role: Role<'_>) -> String {
        let (own, slot): (_, Option<&Slot>) = match role {
            Role::Variable(variable) => {
                (variable.name.as_deref().unwrap_or_default(), Some(&variable.slot))
            }
            Role::Other(word) | Role::Overwritten(word) => (word, None),
        };
        let wish = plain(if slot.is_some() { [own, label] } else { [label, own] });
        let is_free = !self.shaders.would_mistake(&wish, slot);
        self.names.take(wish, is_free)
    }

    /// An item that no other use will find.
    pub fn apart(
        &mut self,
        resource: usize,
        texture: Option<Texture>,
        first: Option<usize>,
        role: Role<'_>,
    ) -> Result<usize, String> {
        let described = &self.recording.resources[resource];
        let name = self.name(&described.label, role);
        let bytes = texture.as_ref().map_or(described.bytes & !3, Texture::bytes);
        match first.map(|blob| self.recording.blobs[blob].len() as u64) {
            None if matches!(role, Role::Overwritten(_)) => {}
            length if length == Some(bytes) => {}
            _ => return Err(format!("the contents of `{name}` could not be read")),
        }
        self.all.push(Item::new(name, texture, bytes, first));
        Ok(self.all.len() - 1)
    }

    fn find(
        &mut self,
        resource: usize,
        texture: Option<Texture>,
        role: Role<'_>,
    ) -> Result<usize, String> {
        let (key, before) = (
            (resource, texture.as_ref().map(|texture| texture.format)),
            self.snapshots.before(resource),
        );
        let is_overwritten = matches!(role, Role::Overwritten(_));
        let goes_on = |&index: &usize| {
            let item = &self.all[index];
            item.pass == self.pass || is_overwritten || (before.is_some() && item.last == before)
        };
        let index = match self.latest.get(&key).copied().filter(goes_on) {
            Some(index) => index,
            None => self.apart(resource, texture, before.filter(|_| !is_overwritten), role)?,
        };
        self.make_latest(resource, index);
        Ok(index)
    }

    pub fn make_latest(&mut self, resource: usize, index: usize) {
        let item = &mut self.all[index];
        self.latest.insert((resource, item.texture.as_ref().map(|texture| texture.format)), index);
        item.pass = self.pass;
    }

    pub fn texture(&mut self, view: &View, role: Role<'_>) -> Result<usize, String> {
        let texture = self.recording.resources[view.texture].texture(view)?;
        self.find(view.texture, Some(texture), role)
    }

    pub fn buffer(&mut self, resource: usize, role: Role<'_>) -> Result<usize, String> {
        self.find(resource, None, role)
    }

    /// The name of a buffer that a step reads without a binding.
    pub fn raw(&mut self, range: Range, word: &'static str) -> Result<String, String> {
        let index = self.buffer(range.buffer, Role::Other(word))?;
        let item = &mut self.all[index];
        item.is_raw = true;
        item.access(0..item.bytes, Access::Read);
        Ok(item.name.clone())
    }

    /// The name of a list of indices that begins at the byte `start` of its buffer.
    pub fn indices(&mut self, range: Range, number: Number, start: u64) -> Result<String, String> {
        let before = self.snapshots.before(range.buffer);
        let computed = self.latest.get(&(range.buffer, None)).map(|&index| &mut self.all[index]);
        if let Some(item) = computed.filter(|item| {
            item.is_written && item.last == before && (number, start) == (Number::U32, 0)
        }) {
            item.indices = Some((number, start));
            return self.raw(range, "indices");
        }
        let key = (before.unwrap_or(usize::MAX), number.bytes(), start);
        if !self.index_lists.contains_key(&key) {
            let index = self.apart(range.buffer, None, before, Role::Other("indices"))?;
            self.all[index].indices = Some((number, start));
            self.index_lists.insert(key, index);
        }
        Ok(self.all[self.index_lists[&key]].name.clone())
    }

    pub fn sampler(&mut self, descriptor: &Value, variable: &Variable) -> Result<String, String> {
        let spec = state::sampler(descriptor)?;
        if let Some((name, _)) = self.samplers.iter().find(|(_, known)| **known == spec) {
            return Ok(name.clone());
        }
        let name = self.name("sampler", Role::Variable(variable));
        self.samplers.insert(name.clone(), spec);
        Ok(name)
    }

    pub fn note_written(&mut self, index: usize, resource: usize) {
        self.all[index].is_written = true;
        self.last_written.insert(resource, index);
        self.written.push((index, resource));
    }

    /// Runs `describe` on one event, and then notes what the items that it wrote hold.
    pub fn during<T>(
        &mut self,
        snapshots: &'a Snapshots,
        describe: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.snapshots = snapshots;
        let described = describe(self);
        for (index, resource) in self.written.drain(..) {
            let item = &mut self.all[index];
            let fits = |&blob: &usize| self.recording.blobs[blob].len() as u64 == item.bytes;
            item.last = snapshots.after(resource).filter(fits);
        }
        self.pass += 1;
        described
    }

    /// The items that a canvas shows in the end, and then those that the page reads back.
    pub fn results(&self) -> impl Iterator<Item = (usize, Use)> {
        let shown = self.last_written.iter().filter_map(|(&resource, &index)| {
            Some((index, self.recording.resources[resource].shown_as()?))
        });
        shown.chain(self.read_back.iter().map(|&index| (index, Use::ReadBack)))
    }
}
