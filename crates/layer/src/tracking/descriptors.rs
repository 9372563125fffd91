//! Descriptor sets and their layouts.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Weak};

use super::objects::{Buffer, Resolved, View};
use crate::protocol::{Bound, Sampler};
use crate::snapshot::Source;
use crate::vk;

#[derive(PartialEq)]
pub struct Binding {
    pub descriptor_type: u32,
    pub count: u32,
    pub immutable_sampler: Option<Sampler>,
}

#[derive(Default, PartialEq)]
pub struct SetLayout {
    pub bindings: BTreeMap<u32, Binding>,
    pub updates_after_bind: bool,
}

impl SetLayout {
    /// The binding and the element of each descriptor that an update reaches. One that runs past
    /// the end of a binding goes on in the next.
    pub fn reached(&self, first: u32, element: u32) -> impl Iterator<Item = (u32, u32)> {
        let bindings = self.bindings.range(first..);
        let all = bindings.flat_map(|(&number, own)| (0..own.count).map(move |at| (number, at)));
        all.skip(element as usize)
    }

    /// The binding and the element that each of a set's dynamic offsets is for.
    pub fn dynamic(&self) -> impl Iterator<Item = (u32, u32)> {
        let types = vk::UNIFORM_BUFFER_DYNAMIC..=vk::STORAGE_BUFFER_DYNAMIC;
        let bindings = self.bindings.iter();
        let dynamic = bindings.filter(move |(_, own)| types.contains(&own.descriptor_type));
        dynamic.flat_map(|(&number, own)| (0..own.count).map(move |at| (number, at)))
    }
}

#[derive(Clone)]
pub enum Descriptor {
    Buffer { buffer: Weak<Buffer>, offset: u64, bytes: u64 },
    Image { view: Option<View>, layout: u32, sampler: Option<Sampler> },
}

#[derive(Clone, Default)]
pub struct Set {
    pub layout: Arc<SetLayout>,
    /// The first element of each binding. A shader that has an array of them cannot be replayed.
    pub descriptors: HashMap<u32, Descriptor>,
}

impl Set {
    pub fn new(layout: Arc<SetLayout>) -> Self {
        Self { layout, descriptors: HashMap::new() }
    }

    pub fn write(&mut self, (binding, element): (u32, u32), descriptor: Option<Descriptor>) {
        match (element, descriptor) {
            (0, Some(descriptor)) => drop(self.descriptors.insert(binding, descriptor)),
            (0, None) => drop(self.descriptors.remove(&binding)),
            _ => {}
        }
    }

    /// The set as it is bound, with as many dynamic offsets as it takes.
    pub fn with_offsets(mut self: Arc<Self>, offsets: &mut impl Iterator<Item = u32>) -> Arc<Self> {
        let layout = self.layout.clone();
        for ((binding, element), moved) in layout.dynamic().zip(offsets) {
            let descriptor = Arc::make_mut(&mut self).descriptors.get_mut(&binding);
            if let (0, Some(Descriptor::Buffer { offset, .. })) = (element, descriptor) {
                *offset += u64::from(moved);
            }
        }
        self
    }

    pub fn resolve(&self, binding: u32) -> Resolved {
        const UNKNOWN: &str = "it has a binding that holds no single buffer, image or sampler";
        if self.layout.updates_after_bind {
            return Err("its descriptors may be updated after they are bound");
        }
        let declared = self.layout.bindings.get(&binding).ok_or(UNKNOWN)?;
        let immutable = declared.immutable_sampler;
        if declared.descriptor_type == vk::SAMPLER && immutable.is_some() {
            return Ok((Bound { sampler: immutable, ..Bound::default() }, None));
        }
        match self.descriptors.get(&binding).ok_or(UNKNOWN)? {
            Descriptor::Buffer { buffer, offset, bytes } => {
                buffer.upgrade().ok_or(UNKNOWN)?.range(*offset, *bytes)
            }
            &Descriptor::Image { sampler, .. } if declared.descriptor_type == vk::SAMPLER => {
                Ok((Bound { sampler, ..Bound::default() }, None))
            }
            Descriptor::Image { view, layout, sampler } => {
                let view = view.as_ref().filter(|view| view.image.strong_count() > 0);
                let view =
                    view.ok_or("it binds an image that cannot be copied, or a swizzle")?.part;
                let bound =
                    Bound { range: None, view: Some(view), sampler: immutable.or(*sampler) };
                Ok((bound, Some(Source::Image { view, layout: *layout })))
            }
        }
    }
}

pub struct Template {
    pub entries: Vec<vk::DescriptorUpdateTemplateEntry>,
    pub bind_point: u32,
}
