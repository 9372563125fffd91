//! All that is known of one device, and what follows from a dispatch or a submission.

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use super::descriptors::{Set, SetLayout, Template};
use super::objects::{Buffer, Image, Module, Pipeline, Resolved, View};
use super::recording::{Recording, Work};
use crate::link;
use crate::next::Next;
use crate::protocol::{self, Dispatch, Interface, Order, Report, Sampler, Submitted};
use crate::snapshot::Snapshot;
use crate::vk::{Dispatchable, Handle};

/// The three counts of an indirect call.
const INDIRECT_BYTES: u64 = 12;

pub enum Launch {
    Direct { base: [u32; 3], groups: [u32; 3] },
    Indirect { buffer: Handle, offset: u64 },
}

/// Small objects stay here when they are destroyed, until another one gets their handle.
#[derive(Default)]
pub struct State {
    pub buffers: HashMap<Handle, Arc<Buffer>>,
    pub images: HashMap<Handle, Arc<Image>>,
    pub views: HashMap<Handle, Option<View>>,
    pub samplers: HashMap<Handle, Sampler>,
    pub modules: HashMap<Handle, Module>,
    pub pipelines: HashMap<Handle, Pipeline>,
    pub set_layouts: HashMap<Handle, Arc<SetLayout>>,
    pub pipeline_layouts: HashMap<Handle, Vec<Arc<SetLayout>>>,
    pub sets: HashMap<Handle, Arc<Set>>,
    pub templates: HashMap<Handle, Template>,
    /// The pool of each command buffer.
    pub pools: HashMap<Dispatchable, Handle>,
    recordings: HashMap<Dispatchable, Recording>,
    /// The snapshots that were submitted and not yet delivered, in order.
    awaited: Vec<Weak<Snapshot>>,
}

impl State {
    pub fn recording(&mut self, commands: Dispatchable) -> &mut Recording {
        self.recordings.entry(commands).or_default()
    }

    pub fn set_layout(&self, handle: &Handle) -> Arc<SetLayout> {
        self.set_layouts.get(handle).cloned().unwrap_or_default()
    }

    /// Sends each snapshot that the GPU has finished.
    pub fn deliver(&mut self) {
        self.awaited.retain(|awaited| awaited.upgrade().is_some_and(|own| !own.deliver()));
    }

    /// For command buffers that are being reset or freed, and so are not running.
    pub fn forget(&mut self, all: &[Dispatchable]) {
        self.deliver();
        all.iter().for_each(|commands| drop(self.recordings.remove(commands)));
    }

    pub fn in_pool(&self, pool: Handle) -> Vec<Dispatchable> {
        let own = self.pools.iter().filter(|(_, other)| **other == pool);
        own.map(|(commands, _)| *commands).collect()
    }

    pub fn work_of(&self, all: impl IntoIterator<Item = Dispatchable>) -> Work {
        let mut work = Work::default();
        let recordings = all.into_iter().filter_map(|commands| self.recordings.get(&commands));
        recordings.for_each(|recording| work.add(&recording.work));
        work
    }

    /// Comes before the submission, which would overwrite the copies of an earlier one.
    pub fn submit(&mut self, all: impl IntoIterator<Item = Dispatchable>) {
        self.deliver();
        let Work { groups, draws, mut snapshots } = self.work_of(all);
        snapshots.retain(|snapshot| snapshot.submissions.fetch_add(1, Ordering::Relaxed) == 0);
        self.awaited.extend(snapshots.iter().map(Arc::downgrade));
        if !groups.is_empty() || draws > 0 {
            link::tell(&Report::Submitted(Submitted {
                groups: groups.into_iter().collect(),
                draws,
                snapshots: snapshots.iter().map(|snapshot| snapshot.id).collect(),
            }));
        }
    }

    /// Tells `bench` of a pipeline, the first time.
    fn interface(&mut self, pipeline: Handle) -> Option<Interface> {
        let pipeline = self.pipelines.get_mut(&pipeline)?;
        if pipeline.interface.is_none() {
            let code = pipeline.code.to_vec();
            let description = protocol::Pipeline { code, ..pipeline.description.clone() };
            pipeline.interface = link::ask(&Report::Pipeline(description));
        }
        pipeline.interface.clone()
    }

    fn resolve(
        &self,
        recording: &Recording,
        places: &[(u32, u32)],
        launch: &Launch,
    ) -> Vec<Resolved> {
        let pipeline = self.pipelines.get(&recording.pipeline);
        if pipeline.is_some_and(|pipeline| pipeline.has_descriptor_buffers) {
            return vec![Err("its descriptors lie in a buffer")];
        }
        let bound = places.iter().map(|(set, binding)| {
            recording.sets.get(set).ok_or("it has no descriptor set bound")?.resolve(*binding)
        });
        let of_launch = match launch {
            Launch::Direct { base: [0, 0, 0], .. } => None,
            Launch::Direct { .. } => Some(Err("its workgroups do not count from 0")),
            Launch::Indirect { buffer, offset } => Some(match self.buffers.get(buffer) {
                Some(buffer) => buffer.range(*offset, INDIRECT_BYTES),
                None => Err("its counts lie in no known buffer"),
            }),
        };
        bound.chain(of_launch).collect()
    }

    /// Counts a dispatch that is about to be recorded, and gives the snapshot to take around it.
    pub fn dispatch(
        &mut self,
        next: &Arc<Next>,
        commands: Dispatchable,
        launch: &Launch,
    ) -> Option<Arc<Snapshot>> {
        let pipeline = self.recording(commands).pipeline;
        let interface = self.interface(pipeline);
        let recording = self.recordings.get(&commands)?;
        let places = interface.as_ref().map_or(&[][..], |interface| &interface.places);
        let resolved: Result<(Vec<_>, Vec<_>), _> =
            self.resolve(recording, places, launch).into_iter().collect();
        let obstacle = resolved.as_ref().err().map(|&cause| cause.to_owned());
        let (bound, sources) = resolved.unwrap_or_default();
        let order: Order = link::ask(&Report::Dispatch(Dispatch {
            pipeline: interface.map(|interface| interface.pipeline),
            recording: recording.id,
            stretch: recording.stretch,
            groups: match launch {
                Launch::Direct { groups, .. } => Some(*groups),
                Launch::Indirect { .. } => None,
            },
            push_constants: recording.push_constants.clone(),
            bound,
            obstacle,
        }))?;
        let work = &mut self.recording(commands).work;
        *work.groups.entry(order.group).or_default() += 1;
        let snapshot = Arc::new(Snapshot::new(next, &order.snapshot?, &sources)?);
        work.snapshots.push(snapshot.clone());
        Some(snapshot)
    }
}
