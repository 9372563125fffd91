//! The extended instructions of `GLSL.std.450`, from the operations that a GPU has.

use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

use spirv::{GlslStd450Op as Glsl, Op};

use super::arithmetic::Rule;
use super::state::{Lowering, Row};
use crate::alu::{Alu, float_bits, ones};
use crate::error::{Error, Result};
use crate::graph::{Graph, NodeId, ZERO};
use crate::words::Instruction;

const INTERPOLATIONS: [Glsl; 3] =
    [Glsl::InterpolateAtCentroid, Glsl::InterpolateAtSample, Glsl::InterpolateAtOffset];

fn plain(op: Glsl) -> Option<Alu> {
    Some(match op {
        Glsl::Round | Glsl::RoundEven => Alu::Round,
        Glsl::Trunc => Alu::Trunc,
        Glsl::Floor => Alu::Floor,
        Glsl::Ceil => Alu::Ceil,
        Glsl::FAbs => Alu::FAbs,
        Glsl::Sin => Alu::Sin,
        Glsl::Cos => Alu::Cos,
        Glsl::Asin => Alu::Asin,
        Glsl::Tanh => Alu::Tanh,
        Glsl::Atan2 => Alu::Atan2,
        Glsl::Exp2 => Alu::Exp2,
        Glsl::Log2 => Alu::Log2,
        Glsl::Sqrt => Alu::Sqrt,
        Glsl::InverseSqrt => Alu::InverseSqrt,
        Glsl::FMin | Glsl::NMin => Alu::FMin,
        Glsl::FMax | Glsl::NMax => Alu::FMax,
        Glsl::UMin => Alu::UMin,
        Glsl::UMax => Alu::UMax,
        Glsl::SMin => Alu::SMin,
        Glsl::SMax => Alu::SMax,
        Glsl::FindILsb => Alu::LowestBit,
        Glsl::FindUMsb => Alu::HighestBit,
        _ => return None,
    })
}

fn clamp(
    graph: &mut Graph,
    bits: u8,
    [max, min]: [Alu; 2],
    [x, low, high, _]: [NodeId; 4],
) -> NodeId {
    let raised = graph.binary(max, bits, x, low);
    graph.binary(min, bits, raised, high)
}

fn clamp_floats(graph: &mut Graph, bits: u8, x: NodeId, low: f64) -> NodeId {
    let raised = graph.with_float(Alu::FMax, bits, x, low);
    graph.with_float(Alu::FMin, bits, raised, 1.0)
}

fn multiply_add(graph: &mut Graph, bits: u8, a: NodeId, b: NodeId, c: NodeId) -> NodeId {
    let product = graph.binary(Alu::FMul, bits, a, b);
    graph.binary(Alu::FAdd, bits, product, c)
}

/// `x * factor + term`
fn affine(graph: &mut Graph, bits: u8, x: NodeId, factor: f64, term: f64) -> NodeId {
    let factor = graph.float(bits, factor);
    let term = graph.float(bits, term);
    multiply_add(graph, bits, x, factor, term)
}

fn exp(graph: &mut Graph, bits: u8, x: NodeId, sign: f64) -> NodeId {
    let scaled = graph.with_float(Alu::FMul, bits, x, sign * LOG2_E);
    graph.unary(Alu::Exp2, bits, scaled)
}

fn log(graph: &mut Graph, bits: u8, x: NodeId, factor: f64) -> NodeId {
    let binary = graph.unary(Alu::Log2, bits, x);
    graph.with_float(Alu::FMul, bits, binary, factor * LN_2)
}

/// `sinh` for a sign of -1, and `cosh` for 1.
fn hyperbolic(graph: &mut Graph, bits: u8, x: NodeId, sign: f64) -> NodeId {
    let up = exp(graph, bits, x, 1.0);
    let down = exp(graph, bits, x, -1.0);
    let sign = graph.float(bits, sign);
    let sum = multiply_add(graph, bits, down, sign, up);
    graph.with_float(Alu::FMul, bits, sum, 0.5)
}

/// `asinh` for a sign of 1, and `acosh` for -1.
fn area(graph: &mut Graph, bits: u8, x: NodeId, sign: f64) -> NodeId {
    let sign = graph.float(bits, sign);
    let square = multiply_add(graph, bits, x, x, sign);
    let root = graph.unary(Alu::Sqrt, bits, square);
    let sum = graph.binary(Alu::FAdd, bits, x, root);
    log(graph, bits, sum, 1.0)
}

fn rule(op: Glsl) -> Option<Rule> {
    Some(match op {
        Glsl::FClamp | Glsl::NClamp => {
            |graph, bits, operands| clamp(graph, bits, [Alu::FMax, Alu::FMin], operands)
        }
        Glsl::UClamp => {
            |graph, bits, operands| clamp(graph, bits, [Alu::UMax, Alu::UMin], operands)
        }
        Glsl::SClamp => {
            |graph, bits, operands| clamp(graph, bits, [Alu::SMax, Alu::SMin], operands)
        }
        Glsl::SSign => |graph, bits, [x, ..]| {
            let limits = [x, graph.constant(ones(bits)), graph.constant(1), ZERO];
            clamp(graph, bits, [Alu::SMax, Alu::SMin], limits)
        },
        Glsl::FSign => |graph, bits, [x, ..]| {
            let is_above = graph.binary(Alu::FLess, bits, ZERO, x);
            let is_below = graph.binary(Alu::FLess, bits, x, ZERO);
            let one = graph.float(bits, 1.0);
            let minus_one = graph.float(bits, -1.0);
            let other = graph.select(is_below, minus_one, ZERO);
            graph.select(is_above, one, other)
        },
        Glsl::SAbs => |graph, bits, [x, ..]| {
            let negated = graph.binary(Alu::Sub, bits, ZERO, x);
            graph.binary(Alu::SMax, bits, x, negated)
        },
        Glsl::FindSMsb => |graph, bits, [x, ..]| {
            let sign = graph.with_integer(Alu::Sar, bits, x, u64::from(bits) - 1);
            let unsigned = graph.binary(Alu::Xor, bits, x, sign);
            graph.unary(Alu::HighestBit, bits, unsigned)
        },
        Glsl::Fract => |graph, bits, [x, ..]| {
            let floor = graph.unary(Alu::Floor, bits, x);
            graph.subtract_floats(bits, x, floor)
        },
        Glsl::Radians => |graph, bits, [x, ..]| graph.with_float(Alu::FMul, bits, x, PI / 180.0),
        Glsl::Degrees => |graph, bits, [x, ..]| graph.with_float(Alu::FMul, bits, x, 180.0 / PI),
        Glsl::Tan => |graph, bits, [x, ..]| {
            let sin = graph.unary(Alu::Sin, bits, x);
            let cos = graph.unary(Alu::Cos, bits, x);
            graph.binary(Alu::FDiv, bits, sin, cos)
        },
        Glsl::Acos => |graph, bits, [x, ..]| {
            let asin = graph.unary(Alu::Asin, bits, x);
            affine(graph, bits, asin, -1.0, FRAC_PI_2)
        },
        Glsl::Atan => |graph, bits, [x, ..]| graph.with_float(Alu::Atan2, bits, x, 1.0),
        Glsl::Sinh => |graph, bits, [x, ..]| hyperbolic(graph, bits, x, -1.0),
        Glsl::Cosh => |graph, bits, [x, ..]| hyperbolic(graph, bits, x, 1.0),
        Glsl::Asinh => |graph, bits, [x, ..]| area(graph, bits, x, 1.0),
        Glsl::Acosh => |graph, bits, [x, ..]| area(graph, bits, x, -1.0),
        Glsl::Atanh => |graph, bits, [x, ..]| {
            let above = affine(graph, bits, x, 1.0, 1.0);
            let below = affine(graph, bits, x, -1.0, 1.0);
            let ratio = graph.binary(Alu::FDiv, bits, above, below);
            log(graph, bits, ratio, 0.5)
        },
        Glsl::Exp => |graph, bits, [x, ..]| exp(graph, bits, x, 1.0),
        Glsl::Log => |graph, bits, [x, ..]| log(graph, bits, x, 1.0),
        Glsl::Pow => |graph, bits, [x, y, ..]| {
            if y == graph.float(bits, 2.0) {
                return graph.binary(Alu::FMul, bits, x, x);
            }
            let log = graph.unary(Alu::Log2, bits, x);
            let scaled = graph.binary(Alu::FMul, bits, log, y);
            let power = graph.unary(Alu::Exp2, bits, scaled);
            graph.unary(Alu::Approximately, bits, power)
        },
        Glsl::Ldexp => |graph, bits, [x, exponent, ..]| {
            let exponent = graph.convert(Alu::SToFloat, 32, bits, exponent);
            let power = graph.unary(Alu::Exp2, bits, exponent);
            graph.binary(Alu::FMul, bits, x, power)
        },
        Glsl::Fma => |graph, bits, [a, b, c, _]| multiply_add(graph, bits, a, b, c),
        Glsl::FMix => |graph, bits, [a, b, share, _]| {
            let span = graph.subtract_floats(bits, b, a);
            multiply_add(graph, bits, span, share, a)
        },
        Glsl::Step => |graph, bits, [edge, x, ..]| {
            let is_below = graph.binary(Alu::FLess, bits, x, edge);
            let one = graph.float(bits, 1.0);
            graph.select(is_below, ZERO, one)
        },
        Glsl::SmoothStep => |graph, bits, [low, high, x, _]| {
            let [way, span] = [x, high].map(|end| graph.subtract_floats(bits, end, low));
            let share = graph.binary(Alu::FDiv, bits, way, span);
            let t = clamp_floats(graph, bits, share, 0.0);
            let rest = affine(graph, bits, t, -2.0, 3.0);
            graph.fold(Alu::FMul, bits, &[t, t, rest])
        },
        _ => return None,
    })
}

/// `frexp`, from the fields of the float. A subnormal number is flushed to 0.
fn fraction_and_exponent(graph: &mut Graph, bits: u8, x: NodeId) -> (NodeId, NodeId) {
    let exponent_mask = float_bits(f64::INFINITY, bits);
    let half = float_bits(0.5, bits);
    let field = graph.with_integer(Alu::And, bits, x, exponent_mask);
    let is_zero = graph.binary(Alu::Eq, bits, field, ZERO);
    let rest = graph.binary(Alu::Xor, bits, x, field);
    let fraction = graph.with_integer(Alu::Or, bits, rest, half);
    let unbiased = graph.with_integer(Alu::Sub, bits, field, half);
    let exponent =
        graph.with_integer(Alu::Sar, bits, unbiased, exponent_mask.trailing_zeros().into());
    let exponent = graph.convert(Alu::SResize, bits, 32, exponent);
    (graph.select(is_zero, ZERO, fraction), graph.select(is_zero, ZERO, exponent))
}

/// The width of each field, and whether it is signed.
fn normalised(op: Glsl) -> (u8, bool) {
    match op {
        Glsl::PackSnorm4x8 | Glsl::UnpackSnorm4x8 => (8, true),
        Glsl::PackUnorm4x8 | Glsl::UnpackUnorm4x8 => (8, false),
        Glsl::PackSnorm2x16 | Glsl::UnpackSnorm2x16 => (16, true),
        _ => (16, false),
    }
}

fn is_square(matrix: &[NodeId]) -> bool {
    [4, 9, 16].contains(&matrix.len())
}

/// The cofactor of one element of a square matrix. For a matrix of one element it is 1.
fn cofactor(graph: &mut Graph, bits: u8, matrix: &[NodeId], element: usize) -> NodeId {
    let side = matrix.len().isqrt();
    let column = element / side;
    let row = element % side;
    let others = (0..matrix.len()).filter(|at| at / side != column && at % side != row);
    let minor = determinant(graph, bits, &others.map(|at| matrix[at]).collect::<Vec<_>>());
    if (column + row) % 2 == 1 { graph.unary(Alu::FNeg, bits, minor) } else { minor }
}

fn determinant(graph: &mut Graph, bits: u8, matrix: &[NodeId]) -> NodeId {
    let cofactors: Vec<_> =
        (0..matrix.len().isqrt()).map(|at| cofactor(graph, bits, matrix, at)).collect();
    if matrix.is_empty() { graph.float(bits, 1.0) } else { graph.dot(bits, matrix, &cofactors) }
}

impl Lowering<'_> {
    pub(super) fn glsl_function(&self, item: Instruction<'_>) -> Result<Glsl> {
        let set = self.index.instruction_set(item);
        let function = Glsl::from_u32(item.operand(3)?).filter(|_| set == "GLSL.std.450");
        function.ok_or_else(|| Error::Unknown(format!("the instruction set `{set}`")))
    }

    pub(super) fn glsl(&mut self, op: Op, item: Instruction<'_>) -> Result<bool> {
        if op != Op::ExtInst {
            return Ok(false);
        }
        let op = self.glsl_function(item)?;
        let row = if let Some(alu) = plain(op) {
            let (rows, bits) = self.rows(item, 4)?;
            self.each(&rows, |graph, [a, b, ..]| graph.binary(alu, bits, a, b))
        } else if let Some(rule) = rule(op) {
            let (rows, bits) = self.rows(item, 4)?;
            self.each(&rows, |graph, operands| rule(graph, bits, operands))
        } else if matches!(op, Glsl::Modf | Glsl::ModfStruct | Glsl::Frexp | Glsl::FrexpStruct) {
            self.split(op, item)?
        } else if INTERPOLATIONS.contains(&op) {
            let at_centre = self.load(&self.pointer(item, 4)?)?;
            at_centre.into_iter().map(|x| self.graph.unary(Alu::Guessed, 32, x)).collect()
        } else {
            let (rows, bits) = self.rows(item, 4).map_err(|_| Error::unknown(op))?;
            self.on_vectors(op, &rows, bits)?
        };
        self.define(item, row).map(|()| true)
    }

    fn split(&mut self, op: Glsl, item: Instruction<'_>) -> Result<Vec<NodeId>> {
        let (ty, row) = self.typed(item.operand(4)?)?;
        let graph = &mut self.graph;
        let parts = |&x| match op {
            Glsl::Modf | Glsl::ModfStruct => {
                let whole = graph.unary(Alu::Trunc, ty.bits, x);
                (graph.subtract_floats(ty.bits, x, whole), whole)
            }
            _ => fraction_and_exponent(graph, ty.bits, x),
        };
        let (first, second): (Vec<_>, Vec<_>) = row.iter().map(parts).unzip();
        if matches!(op, Glsl::ModfStruct | Glsl::FrexpStruct) {
            return Ok([first, second].concat());
        }
        self.store(&self.pointer(item, 5)?, &second).map(|()| first)
    }

    fn on_vectors(&mut self, op: Glsl, rows: &[Row], bits: u8) -> Result<Vec<NodeId>> {
        let graph = &mut self.graph;
        let x = &rows[0];
        Ok(match (op, rows) {
            (Glsl::Length, _) => {
                let square = graph.dot(bits, x, x);
                vec![graph.unary(Alu::Sqrt, bits, square)]
            }
            (Glsl::Distance, _) => {
                let way = self.each(rows, |graph, [a, b, ..]| graph.subtract_floats(bits, a, b));
                self.on_vectors(Glsl::Length, &[way.into()], bits)?
            }
            (Glsl::Normalize, _) => {
                let square = graph.dot(bits, x, x);
                let scale = graph.unary(Alu::InverseSqrt, bits, square);
                self.each(rows, |graph, [x, ..]| graph.binary(Alu::FMul, bits, x, scale))
            }
            (Glsl::Cross, [a, b]) if a.len() == 3 && b.len() == 3 => {
                let component = |(i, j): (usize, usize)| {
                    let [up, down] =
                        [(i, j), (j, i)].map(|(i, j)| graph.binary(Alu::FMul, bits, a[i], b[j]));
                    graph.subtract_floats(bits, up, down)
                };
                [(1, 2), (2, 0), (0, 1)].map(component).to_vec()
            }
            (Glsl::FaceForward, [_, incident, reference]) => {
                let dot = graph.dot(bits, incident, reference);
                let faces = graph.binary(Alu::FLess, bits, dot, ZERO);
                self.each(rows, |graph, [x, ..]| {
                    let flipped = graph.unary(Alu::FNeg, bits, x);
                    graph.select(faces, x, flipped)
                })
            }
            (Glsl::Reflect, [_, normal]) => {
                let dot = graph.dot(bits, x, normal);
                let scale = graph.with_float(Alu::FMul, bits, dot, -2.0);
                self.each(rows, |graph, [x, normal, ..]| {
                    multiply_add(graph, bits, normal, scale, x)
                })
            }
            (Glsl::Refract, [_, normal, eta]) => {
                let dot = graph.dot(bits, x, normal);
                let minus_one = graph.float(bits, -1.0);
                let one = graph.float(bits, 1.0);
                let sine = multiply_add(graph, bits, dot, dot, minus_one);
                let square = graph.dot(bits, eta, eta);
                let k = multiply_add(graph, bits, square, sine, one);
                let is_total = graph.binary(Alu::FLess, bits, k, ZERO);
                let root = graph.unary(Alu::Sqrt, bits, k);
                let scale = multiply_add(graph, bits, eta[0], dot, root);
                let scale = graph.unary(Alu::FNeg, bits, scale);
                self.each(rows, |graph, [x, normal, eta, _]| {
                    let bent = graph.dot(bits, &[eta, scale], &[x, normal]);
                    graph.select(is_total, ZERO, bent)
                })
            }
            (Glsl::Determinant, _) if is_square(x) => vec![determinant(graph, bits, x)],
            (Glsl::MatrixInverse, _) if is_square(x) => {
                let side = x.len().isqrt();
                let whole = determinant(graph, bits, x);
                let element = |at: usize| {
                    let cofactor = cofactor(graph, bits, x, at % side * side + at / side);
                    graph.binary(Alu::FDiv, bits, cofactor, whole)
                };
                (0..x.len()).map(element).collect()
            }
            _ => self.packing(op, x)?,
        })
    }

    fn packing(&mut self, op: Glsl, x: &[NodeId]) -> Result<Vec<NodeId>> {
        let graph = &mut self.graph;
        let (width, is_signed) = normalised(op);
        let least = if is_signed { -1.0 } else { 0.0 };
        let most = (ones(width) >> u8::from(is_signed)) as f64;
        Ok(match op {
            Glsl::PackDouble2x32 => graph.regroup(x, 32, 64),
            Glsl::UnpackDouble2x32 => graph.regroup(x, 64, 32),
            Glsl::PackHalf2x16 => {
                let halves: Vec<_> =
                    x.iter().map(|&x| graph.convert(Alu::FResize, 32, 16, x)).collect();
                graph.regroup(&halves, 16, 32)
            }
            Glsl::UnpackHalf2x16 => graph
                .regroup(x, 32, 16)
                .into_iter()
                .map(|x| graph.convert(Alu::FResize, 16, 32, x))
                .collect(),
            Glsl::PackSnorm4x8 | Glsl::PackUnorm4x8 | Glsl::PackSnorm2x16 | Glsl::PackUnorm2x16 => {
                let field = |&x| {
                    let clamped = clamp_floats(graph, 32, x, least);
                    let scaled = graph.with_float(Alu::FMul, 32, clamped, most);
                    let whole = graph.unary(Alu::Round, 32, scaled);
                    graph.convert(
                        if is_signed { Alu::FloatToS } else { Alu::FloatToU },
                        32,
                        width,
                        whole,
                    )
                };
                let fields: Vec<_> = x.iter().map(field).collect();
                graph.regroup(&fields, width, 32)
            }
            Glsl::UnpackSnorm4x8
            | Glsl::UnpackUnorm4x8
            | Glsl::UnpackSnorm2x16
            | Glsl::UnpackUnorm2x16 => {
                let fields = graph.regroup(x, 32, width).into_iter();
                let value = |x| {
                    let whole = graph.convert(
                        if is_signed { Alu::SToFloat } else { Alu::UToFloat },
                        width,
                        32,
                        x,
                    );
                    let scaled = graph.with_float(Alu::FDiv, 32, whole, most);
                    if is_signed { graph.with_float(Alu::FMax, 32, scaled, least) } else { scaled }
                };
                fields.map(value).collect()
            }
            _ => return Err(Error::unknown(op)),
        })
    }
}
