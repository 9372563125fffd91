//! The invocations of a pass, as workgroups of groups of 32 lanes.

use shader_bench_spirv::alu::ones;
use shader_bench_spirv::graph::Port;
use spirv::BuiltIn;

use crate::lanes::{LANES, Lanes};

/// One group of lanes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Seat {
    pub workgroup: [u64; 3],
    pub index: usize,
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

    /// What a message calls an invocation.
    fn name(&self, seat: &Seat, lane: usize) -> String;
}

/// The seats of `count` invocations in a row.
pub(crate) fn filled(workgroup: [u64; 3], count: usize) -> Vec<Seat> {
    let mask = |index: usize| ones((count - index * LANES).min(LANES) as u8) as u32;
    (0..count.div_ceil(LANES))
        .map(|index| Seat { workgroup, index, mask: mask(index), primitive: 0 })
        .collect()
}

/// The inputs that every stage has.
pub(crate) fn of_subgroup(port: Port) -> Option<Lanes> {
    let Port::BuiltIn(built_in, component) = port else { return None };
    let of_lane: fn(u64) -> u64 = match built_in {
        BuiltIn::SubgroupSize => |_| LANES as u64,
        BuiltIn::SubgroupLocalInvocationId => |lane| lane,
        BuiltIn::SubgroupEqMask => |lane| 1 << lane,
        BuiltIn::SubgroupLtMask => |lane| (1 << lane) - 1,
        BuiltIn::SubgroupLeMask => |lane| (2 << lane) - 1,
        BuiltIn::SubgroupGeMask => |lane| (1 << LANES) - (1 << lane),
        BuiltIn::SubgroupGtMask => |lane| (1 << LANES) - (2 << lane),
        _ => return None,
    };
    Some(std::array::from_fn(|lane| if component == 0 { of_lane(lane as u64) } else { 0 }))
}

pub(crate) struct Dispatch {
    workgroups: [u64; 3],
    size: [u64; 3],
    /// For each group of lanes, their place in the workgroup along each axis.
    places: Vec<[Lanes; 3]>,
}

impl Dispatch {
    pub fn new(workgroups: [u64; 3], size: [u32; 3]) -> Self {
        let size = size.map(u64::from);
        let place = |warp: u64, axis: usize| {
            let step: u64 = size[..axis].iter().product();
            std::array::from_fn(|lane| (warp * LANES as u64 + lane as u64) / step % size[axis])
        };
        let warps = size.iter().product::<u64>().div_ceil(LANES as u64);
        let places = (0..warps).map(|warp| [0, 1, 2].map(|axis| place(warp, axis))).collect();
        Self { workgroups, size, places }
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
        filled(workgroup, self.size.iter().product::<u64>() as usize)
    }

    fn input(&self, seat: &Seat, port: Port) -> Option<Lanes> {
        let Port::BuiltIn(built_in, axis @ 0..3) = port else { return of_subgroup(port) };
        let axis = axis as usize;
        Some(match built_in {
            BuiltIn::GlobalInvocationId => self.global(seat, axis),
            BuiltIn::LocalInvocationId => self.places[seat.index][axis],
            BuiltIn::LocalInvocationIndex => {
                std::array::from_fn(|lane| (seat.index * LANES + lane) as u64)
            }
            BuiltIn::WorkgroupId => [seat.workgroup[axis]; LANES],
            BuiltIn::NumWorkgroups => [self.workgroups[axis]; LANES],
            BuiltIn::WorkgroupSize => [self.size[axis]; LANES],
            BuiltIn::SubgroupId => [seat.index as u64; LANES],
            BuiltIn::NumSubgroups => [self.places.len() as u64; LANES],
            _ => return of_subgroup(port),
        })
    }

    fn name(&self, seat: &Seat, lane: usize) -> String {
        let [x, y, z] = [0, 1, 2].map(|axis| self.global(seat, axis)[lane]);
        format!("invocation ({x}, {y}, {z})")
    }
}
