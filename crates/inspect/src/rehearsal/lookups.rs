//! Puts what a device would read from a texture in the place of the machine's nearest texel.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use shader_bench_shader::Program;
use shader_bench_spirv::graph::{Fetch, NodeId, SpaceId};
use shader_bench_workload::{Binding, Plan};

use super::code::Code;
use super::texture::Texture;
use crate::lanes::{LANES, Lanes, lanes_of};
use crate::machine::Probed;
use crate::section::Step;

/// What a lookup counts for, in steps of the interpreter.
const EFFORT_OF_A_TEXEL: u64 = 4;
const EFFORT_OF_A_SAMPLE: u64 = 16;

pub(super) struct Lookups<'a> {
    code: &'a Code,
    /// For each space.
    textures: Vec<Option<Texture>>,
    /// For each warp of a workgroup, the channels that it looked up last.
    channels: Vec<[Lanes; 4]>,
    /// The bits that are read outside a texture. Devices differ in that.
    outside: u64,
}

pub(super) struct Looked {
    pub effort: u64,
    pub has_strayed: bool,
    /// A hash of the operands that have no part in what was read, such as a bias.
    pub ignored: u64,
}

impl<'a> Lookups<'a> {
    pub fn new(
        (code, program): (&'a Code, &Program),
        (plan, bindings): (&Plan, &[Binding]),
        outside: f32,
    ) -> Self {
        let spaces = code.graph().spaces.iter();
        let textures = spaces.map(|space| Texture::of(plan, program, bindings, space)).collect();
        Self { code, textures, channels: Vec::new(), outside: outside.to_bits().into() }
    }

    /// For a step that reads a texture. The steps of its channels follow it.
    pub fn look_up(&mut self, space: SpaceId, step: &Step, warp: &Probed<'_>) -> Looked {
        let code = self.code;
        let hash = |registers: &[usize]| {
            let values = lanes_of(warp.mask)
                .flat_map(|lane| registers.iter().map(move |&own| warp.registers[own][lane]));
            values.fold(0, |hash: u64, value| FxBuildHasher.hash_one((hash, value)))
        };
        let lookup = &code.graph().lookups[&code.unwatched.nodes[step.result]];
        let Some(texture) = &self.textures[space] else {
            return Looked { effort: 1, has_strayed: false, ignored: hash(&step.operands) };
        };
        let position = warp.seat.first / LANES;
        self.channels.resize(self.channels.len().max(position + 1), [[0; LANES]; 4]);
        let mut has_strayed = false;
        for lane in lanes_of(warp.mask) {
            let operand = |node: NodeId| warp.registers[code.registers[node]][lane];
            let read = texture.read(&warp.memories[space], lookup, operand);
            has_strayed |= read.is_none();
            let channels = self.channels[position].iter_mut();
            channels.zip(read.unwrap_or([self.outside; 4])).for_each(|(all, own)| all[lane] = own);
        }
        let others = Vec::from_iter(lookup.others.iter().map(|&node| code.registers[node]));
        let is_texel = lookup.fetch == Fetch::Texel;
        let effort = if is_texel { EFFORT_OF_A_TEXEL } else { EFFORT_OF_A_SAMPLE };
        Looked { effort, has_strayed, ignored: hash(&others) }
    }

    /// For a step that takes a channel of what was looked up last.
    pub fn hand_over(&self, space: SpaceId, channel: u8, step: &Step, warp: &mut Probed<'_>) {
        let access = self.code.unwatched.nodes[step.operands[2]];
        // An atomic operation takes a channel too.
        if self.textures[space].is_some() && self.code.graph().lookups.contains_key(&access) {
            let own = &self.channels[warp.seat.first / LANES][usize::from(channel)];
            lanes_of(warp.mask).for_each(|lane| warp.registers[step.result][lane] = own[lane]);
        }
    }
}
