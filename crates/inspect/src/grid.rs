//! The invocations of a pass, as workgroups of groups of 32 lanes.

use std::collections::BTreeSet;

use shader_bench_spirv::alu::ones;
use shader_bench_spirv::graph::Port;
use spirv::BuiltIn;

use crate::lanes::{LANES, Lanes};

/// One group of lanes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Seat {
    pub workgroup: [u64; 3],
    pub index: usize,
    /// The index of its first lane among the invocations of the workgroup.
    pub first: usize,
    /// The lanes that have an invocation.
    pub mask: u32,
    /// The triangle that they are fragments of.
    pub primitive: usize,
}

pub(crate) trait Grid {
    fn workgroups(&self) -> [u64; 3];

    fn seats(&self, workgroup: [u64; 3]) -> Vec<Seat>;

    /// None for an input that is not modelled.
    fn input(&self, seat: &Seat, port: Port) -> Option<Lanes>;

    /// Whether an input comes from a value that the stage before only approximated.
    fn is_guessed(&self, _port: Port) -> bool {
        false
    }

    /// A seat has at most this many lanes, and a wider subgroup is several seats in a row.
    fn subgroup_size(&self) -> usize {
        LANES
    }

    /// What a message calls an invocation.
    fn name(&self, seat: &Seat, lane: usize) -> String;
}

/// The seats of `count` invocations in a row, each with up to `width` of them.
pub(crate) fn filled(workgroup: [u64; 3], count: usize, width: usize) -> Vec<Seat> {
    let seat = |index: usize| {
        let first = index * width;
        let mask = ones((count - first).min(width) as u8) as u32;
        Seat { workgroup, index, first, mask, primitive: 0 }
    };
    (0..count.div_ceil(width)).map(seat).collect()
}

/// The inputs that every stage has, for subgroups of `size` lanes.
pub(crate) fn of_subgroup(port: Port, seat: &Seat, size: usize) -> Option<Lanes> {
    let Port::BuiltIn(built_in, word @ 0..4) = port else { return None };
    let all = u128::MAX >> (128 - size);
    let of_lane: fn(usize, u128) -> u128 = match built_in {
        BuiltIn::SubgroupSize => |_, all| all.count_ones().into(),
        BuiltIn::SubgroupLocalInvocationId => |lane, _| lane as u128,
        BuiltIn::SubgroupEqMask => |lane, _| 1 << lane,
        BuiltIn::SubgroupLtMask => |lane, _| (1 << lane) - 1,
        BuiltIn::SubgroupLeMask => |lane, _| u128::MAX >> (127 - lane),
        BuiltIn::SubgroupGeMask => |lane, all| all & u128::MAX << lane,
        BuiltIn::SubgroupGtMask => |lane, all| all & !(u128::MAX >> (127 - lane)),
        _ => return None,
    };
    let whole = |lane| of_lane((seat.first + lane) & (size - 1), all);
    Some(std::array::from_fn(|lane| u64::from((whole(lane) >> (32 * word)) as u32)))
}

pub(crate) struct Dispatch {
    workgroups: [u64; 3],
    size: [u64; 3],
    subgroup_size: usize,
    /// For each seat, the place of its lanes in the workgroup along each axis.
    places: Vec<[Lanes; 3]>,
}

impl Dispatch {
    /// `subgroup_size` is a power of two, up to 128.
    pub fn new(workgroups: [u64; 3], size: [u32; 3], subgroup_size: usize) -> Self {
        let size = size.map(u64::from);
        let place = |seat: &Seat, axis: usize| {
            let step: u64 = size[..axis].iter().product();
            std::array::from_fn(|lane| (seat.first + lane) as u64 / step % size[axis])
        };
        let mut dispatch = Self { workgroups, size, subgroup_size, places: Vec::new() };
        let seats = dispatch.seats([0; 3]);
        dispatch.places =
            seats.iter().map(|seat| [0, 1, 2].map(|axis| place(seat, axis))).collect();
        dispatch
    }

    pub fn with_subgroups_of(&self, lanes: usize) -> Self {
        Self::new(self.workgroups, self.size.map(|side| side as u32), lanes)
    }

    /// Whether these are all its workgroups. Some may be listed twice.
    pub fn is_covered_by(&self, workgroups: &[[u64; 3]]) -> bool {
        BTreeSet::from_iter(workgroups).len() as u64 == self.workgroups.iter().product::<u64>()
    }

    fn invocations(&self) -> usize {
        self.size.iter().product::<u64>() as usize
    }

    fn global(&self, seat: &Seat, axis: usize) -> Lanes {
        self.places[seat.index][axis]
            .map(|place| (seat.workgroup[axis] * self.size[axis] + place) & ones(32))
    }
}

impl Grid for Dispatch {
    fn workgroups(&self) -> [u64; 3] {
        self.workgroups
    }

    fn seats(&self, workgroup: [u64; 3]) -> Vec<Seat> {
        filled(workgroup, self.invocations(), self.subgroup_size.min(LANES))
    }

    fn subgroup_size(&self) -> usize {
        self.subgroup_size
    }

    fn input(&self, seat: &Seat, port: Port) -> Option<Lanes> {
        let Port::BuiltIn(built_in, axis @ 0..3) = port else {
            return of_subgroup(port, seat, self.subgroup_size);
        };
        let axis = axis as usize;
        Some(match built_in {
            BuiltIn::GlobalInvocationId => self.global(seat, axis),
            BuiltIn::LocalInvocationId => self.places[seat.index][axis],
            BuiltIn::LocalInvocationIndex => std::array::from_fn(|lane| (seat.first + lane) as u64),
            BuiltIn::WorkgroupId => [seat.workgroup[axis]; LANES],
            BuiltIn::NumWorkgroups => [self.workgroups[axis]; LANES],
            BuiltIn::WorkgroupSize => [self.size[axis]; LANES],
            BuiltIn::SubgroupId => [(seat.first / self.subgroup_size) as u64; LANES],
            BuiltIn::NumSubgroups => {
                [self.invocations().div_ceil(self.subgroup_size) as u64; LANES]
            }
            _ => return of_subgroup(port, seat, self.subgroup_size),
        })
    }

    fn name(&self, seat: &Seat, lane: usize) -> String {
        let [x, y, z] = [0, 1, 2].map(|axis| self.global(seat, axis)[lane]);
        format!("invocation ({x}, {y}, {z})")
    }
}
