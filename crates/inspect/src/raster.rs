//! The vertices of a draw, and the fragments of its triangles.

use std::ops::Range;

use rustc_hash::FxHashMap;
use shader_bench_spirv::alu::{float, float_bits};
use shader_bench_spirv::graph::Port;
use shader_bench_workload::DrawState;
use spirv::BuiltIn;

use crate::grid::{Grid, Seat, filled, of_subgroup};
use crate::lanes::{LANES, Lanes};

const VERTICES_IN_A_GROUP: u64 = 256;
/// The side of the square of pixels that stands for a workgroup. A group of lanes has 8 by 4 of them.
pub(crate) const TILE: u64 = 16;

/// For each output, its value for each vertex.
pub(crate) type Varyings = FxHashMap<Port, Vec<u64>>;

/// Every vertex of every instance, in order.
pub(crate) struct Vertices {
    /// The index of each vertex of an instance.
    pub indices: Vec<u32>,
    pub instances: Range<u64>,
    /// An attribute's value, for a vertex index and an instance.
    pub attribute: Box<dyn Fn(Port, u64, u64) -> Option<u64>>,
}

impl Vertices {
    pub fn count(&self) -> u64 {
        self.indices.len() as u64 * (self.instances.end - self.instances.start)
    }

    pub fn position(seat: &Seat, lane: usize) -> usize {
        (seat.workgroup[0] * VERTICES_IN_A_GROUP) as usize + seat.index * LANES + lane
    }

    fn vertex(&self, seat: &Seat, lane: usize) -> (u64, u64) {
        let position = Self::position(seat, lane);
        let each = self.indices.len();
        (self.indices[position % each].into(), self.instances.start + (position / each) as u64)
    }
}

impl Grid for Vertices {
    fn workgroups(&self) -> [u64; 3] {
        [self.count().div_ceil(VERTICES_IN_A_GROUP), 1, 1]
    }

    fn seats(&self, workgroup: [u64; 3]) -> Vec<Seat> {
        filled(
            workgroup,
            (self.count() - workgroup[0] * VERTICES_IN_A_GROUP).min(VERTICES_IN_A_GROUP) as usize,
            LANES,
        )
    }

    fn input(&self, seat: &Seat, port: Port) -> Option<Lanes> {
        let mut lanes = [0; LANES];
        for (lane, value) in lanes.iter_mut().enumerate() {
            let (index, instance) = self.vertex(seat, lane);
            *value = match port {
                Port::BuiltIn(BuiltIn::VertexIndex, _) => index,
                Port::BuiltIn(BuiltIn::InstanceIndex, _) => instance,
                Port::BuiltIn(..) => return of_subgroup(port, seat, LANES),
                Port::Location { .. } => (self.attribute)(port, index, instance)?,
            };
        }
        Some(lanes)
    }

    fn name(&self, seat: &Seat, lane: usize) -> String {
        let (index, instance) = self.vertex(seat, lane);
        format!("vertex {index} of instance {instance}")
    }
}

struct Triangle {
    vertices: [usize; 3],
    /// Each vertex's weight at a pixel is `a * x + b * y + c`, over the sum of the three.
    weights: [[f64; 3]; 3],
    is_counter_clockwise: bool,
    /// For each plane that cuts it, the distance of each vertex. What is below 0 is clipped.
    clips: Vec<[f64; 3]>,
}

/// The part of its targets that a draw is mapped to.
pub(crate) struct Window {
    size: [u64; 2],
    /// The left, the top, the width, the height, and the nearest and the furthest depth.
    viewport: [f64; 6],
    /// The columns and the rows that lie within the targets, the viewport and the scissor.
    open: [Range<u64>; 2],
}

impl Window {
    pub fn of(state: &DrawState, size: [u32; 2]) -> Self {
        let whole = [0.0, 0.0, size[0] as f32, size[1] as f32, 0.0, 1.0];
        let viewport = state.viewport.unwrap_or(whole).map(f64::from);
        let scissor = state.scissor.unwrap_or([0, 0, size[0], size[1]]).map(u64::from);
        let size = size.map(u64::from);
        // A pixel lies where its centre does.
        let first_from = |place: f64| (place - 0.5).ceil() as u64;
        let open = [0, 1].map(|axis| {
            let start = first_from(viewport[axis]).max(scissor[axis]);
            let end = first_from(viewport[axis] + viewport[axis + 2]);
            start..end.min(scissor[axis] + scissor[axis + 2]).min(size[axis])
        });
        Self { size, viewport, open }
    }
}

/// Every covered pixel has a fragment, whatever a depth test would say.
pub(crate) struct Fragments {
    window: Window,
    varyings: Varyings,
    triangles: Vec<Triangle>,
    /// For each tile, the triangles that may cover a part of it.
    bins: Vec<Vec<u32>>,
    /// The varyings that are only approximated.
    pub guessed: Vec<Port>,
}

pub(crate) fn pixel(seat: &Seat, lane: usize) -> [u64; 2] {
    let lane = lane as u64;
    let index = seat.index as u64;
    let (x, y) = ((lane >> 2 & 3) * 2 + (lane & 1), (lane >> 4) * 2 + (lane >> 1 & 1));
    [seat.workgroup[0] * TILE + index % 2 * 8 + x, seat.workgroup[1] * TILE + index / 2 * 4 + y]
}

impl Triangle {
    /// Homogeneous coordinates need no clipping at the sides, and give weights that are right in perspective.
    fn new(vertices: [usize; 3], corners: [[f64; 3]; 3]) -> Option<Self> {
        let weights = [(1, 2), (2, 0), (0, 1)].map(|(a, b)| {
            [(1, 2), (2, 0), (0, 1)]
                .map(|(i, j)| corners[a][i] * corners[b][j] - corners[a][j] * corners[b][i])
        });
        let volume: f64 = (0..3).map(|axis| weights[0][axis] * corners[0][axis]).sum();
        let weights = weights.map(|row| row.map(|weight| weight * volume.signum()));
        volume.is_normal().then_some(Self {
            vertices,
            weights,
            is_counter_clockwise: volume < 0.0,
            clips: Vec::new(),
        })
    }

    fn weights_at(&self, [x, y]: [u64; 2]) -> [f64; 3] {
        self.weights.map(|[a, b, c]| a * (x as f64 + 0.5) + b * (y as f64 + 0.5) + c)
    }

    /// Whether all pixels between these two corners lie outside one edge.
    fn misses(&self, [left, top]: [u64; 2], [right, bottom]: [u64; 2]) -> bool {
        let corners = [[left, top], [right, top], [left, bottom], [right, bottom]];
        let weights = corners.map(|corner| self.weights_at(corner));
        (0..3).any(|edge| weights.iter().all(|corner| corner[edge] < 0.0))
    }

    /// A pixel on an edge belongs to the triangle to its right, or else to the one below.
    fn covers(&self, pixel: [u64; 2]) -> bool {
        let weights = self.weights_at(pixel);
        let is_kept =
            |distances: &[f64; 3]| (0..3).map(|at| weights[at] * distances[at]).sum::<f64>() >= 0.0;
        let mut edges = weights.into_iter().zip(self.weights);
        edges.all(|(weight, [a, b, _])| (weight, a, b) > (0.0, 0.0, 0.0))
            && self.clips.iter().all(is_kept)
    }
}

impl Fragments {
    /// `is_drawn` hears whether a triangle is counter-clockwise. None if they cover too many tiles.
    pub fn new(
        window: Window,
        varyings: Varyings,
        triangles: impl Iterator<Item = [usize; 3]>,
        is_drawn: impl Fn(bool) -> bool,
    ) -> Option<Self> {
        const MAX_BINNED: u64 = 1 << 22;
        let [left, top, width, height, ..] = window.viewport;
        let tiles = window.size.map(|side| side.div_ceil(TILE));
        let bins = vec![Vec::new(); (tiles[0] * tiles[1]) as usize];
        let mut all = Self { window, varyings, triangles: Vec::new(), bins, guessed: Vec::new() };
        let mut binned = 0;
        for vertices in triangles {
            let corners = vertices.map(|vertex| {
                let [x, y, w] =
                    [0, 1, 3].map(|axis| all.float(Port::BuiltIn(BuiltIn::Position, axis), vertex));
                [left * w + (w + x) * width / 2.0, top * w + (w - y) * height / 2.0, w]
            });
            let triangle = Triangle::new(vertices, corners);
            let Some(mut triangle) =
                triangle.filter(|triangle| is_drawn(triangle.is_counter_clockwise))
            else {
                continue;
            };
            let is_outside = |distances: [f64; 3]| distances.iter().all(|&distance| distance < 0.0);
            if all.distances(BuiltIn::CullDistance, vertices).any(is_outside) {
                continue;
            }
            triangle.clips = all.clips(vertices);
            let [across, down] = [0, 1].map(|axis| {
                let places = corners.map(|corner| corner[axis] / corner[2] / TILE as f64);
                let [least, most] =
                    [f64::min, f64::max].map(|end| end(end(places[0], places[1]), places[2]));
                match corners.iter().filter(|corner| corner[2] > 0.0).count() {
                    0 => 0..0,
                    3 => least as u64..(most.ceil() as u64).min(tiles[axis]),
                    _ => 0..tiles[axis],
                }
            });
            for (x, y) in down.flat_map(|y| across.clone().map(move |x| (x, y))) {
                all.bins[(y * tiles[0] + x) as usize].push(all.triangles.len() as u32);
                binned += 1;
            }
            all.triangles.push(triangle);
            if binned > MAX_BINNED {
                return None;
            }
        }
        Some(all)
    }

    /// The values of each component of a built-in output, at a triangle's vertices.
    fn distances(&self, built_in: BuiltIn, vertices: [usize; 3]) -> impl Iterator<Item = [f64; 3]> {
        let ports = (0..).map(move |component| Port::BuiltIn(built_in, component));
        let written = ports.take_while(|port| self.varyings.contains_key(port));
        written.map(move |port| vertices.map(|vertex| self.float(port, vertex)))
    }

    /// Of the near plane, the far plane and the shader's own, those that a vertex lies behind.
    fn clips(&self, vertices: [usize; 3]) -> Vec<[f64; 3]> {
        let position = |axis, vertex| self.float(Port::BuiltIn(BuiltIn::Position, axis), vertex);
        let near = vertices.map(|vertex| position(2, vertex));
        let far = vertices.map(|vertex| position(3, vertex) - position(2, vertex));
        let planes = [near, far].into_iter().chain(self.distances(BuiltIn::ClipDistance, vertices));
        planes.filter(|distances| distances.iter().any(|&distance| distance < 0.0)).collect()
    }

    fn bits(&self, port: Port, vertex: usize) -> u64 {
        self.varyings.get(&port).and_then(|values| values.get(vertex)).copied().unwrap_or(0)
    }

    fn float(&self, port: Port, vertex: usize) -> f64 {
        float(self.bits(port, vertex), 32)
    }
}

impl Grid for Fragments {
    fn workgroups(&self) -> [u64; 3] {
        let [across, down] = self.window.size.map(|side| side.div_ceil(TILE));
        [across, down, 1]
    }

    fn seats(&self, workgroup: [u64; 3]) -> Vec<Seat> {
        let mut seats = Vec::new();
        for &primitive in &self.bins[(workgroup[1] * self.workgroups()[0] + workgroup[0]) as usize]
        {
            for index in 0..(TILE * TILE) as usize / LANES {
                let first = seats.len() * LANES;
                let seat = Seat { workgroup, index, first, mask: 0, primitive: primitive as usize };
                if self.triangles[seat.primitive].misses(pixel(&seat, 0), pixel(&seat, LANES - 1)) {
                    continue;
                }
                let is_covered = |&lane: &usize| {
                    let [x, y] = pixel(&seat, lane);
                    self.window.open[0].contains(&x)
                        && self.window.open[1].contains(&y)
                        && self.triangles[seat.primitive].covers([x, y])
                };
                let mask = (0..LANES).filter(is_covered).map(|lane| 1 << lane).sum();
                seats.extend((mask != 0).then_some(Seat { mask, ..seat }));
            }
        }
        seats
    }

    fn input(&self, seat: &Seat, port: Port) -> Option<Lanes> {
        let triangle = &self.triangles[seat.primitive];
        let weighted = |port, lane| {
            let weights = triangle.weights_at(pixel(seat, lane));
            let terms = (0..3).map(|at| weights[at] * self.float(port, triangle.vertices[at]));
            terms.sum::<f64>() / weights.iter().sum::<f64>()
        };
        let floats =
            |value: &dyn Fn(usize) -> f64| std::array::from_fn(|lane| float_bits(value(lane), 32));
        let [z, w] = [2, 3].map(|axis| Port::BuiltIn(BuiltIn::Position, axis));
        Some(match port {
            Port::BuiltIn(BuiltIn::FragCoord, axis @ 0..2) => {
                floats(&|lane| pixel(seat, lane)[axis as usize] as f64 + 0.5)
            }
            Port::BuiltIn(BuiltIn::FragCoord, 2) => {
                let [.., near, far] = self.window.viewport;
                floats(&|lane| near + (far - near) * weighted(z, lane) / weighted(w, lane))
            }
            Port::BuiltIn(BuiltIn::FragCoord, _) => floats(&|lane| weighted(w, lane).recip()),
            Port::BuiltIn(BuiltIn::HelperInvocation, _) => [0; LANES],
            Port::BuiltIn(..) => return of_subgroup(port, seat, LANES),
            Port::Location { is_flat, .. } => match port.unqualified() {
                port if is_flat => [self.bits(port, triangle.vertices[0]); LANES],
                port => floats(&|lane| weighted(port, lane)),
            },
        })
    }

    fn is_guessed(&self, port: Port) -> bool {
        self.guessed.contains(&port.unqualified())
    }

    fn name(&self, seat: &Seat, lane: usize) -> String {
        let [x, y] = pixel(seat, lane);
        format!("the fragment at ({x}, {y})")
    }
}
