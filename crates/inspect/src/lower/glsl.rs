//! The extended instructions of `GLSL.std.450`, from the operations that a GPU has.

use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

use spirv::{GlslStd450Op as Glsl, Op};

use super::arithmetic::Rule;
use super::state::{Lowering, Row};
use crate::alu::{Alu, ones};
use crate::graph::{Graph, Value, ZERO};
use crate::module::Instruction;
use crate::obstacle::{Obstacle, Result};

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

fn clamp(g: &mut Graph, bits: u8, [max, min]: [Alu; 2], [x, low, high, _]: [Value; 4]) -> Value {
    let raised = g.binary(max, bits, x, low);
    g.binary(min, bits, raised, high)
}

fn clamp_floats(g: &mut Graph, bits: u8, x: Value, low: f64) -> Value {
    let raised = g.with_float(Alu::FMax, bits, x, low);
    g.with_float(Alu::FMin, bits, raised, 1.0)
}

fn multiply_add(g: &mut Graph, bits: u8, a: Value, b: Value, c: Value) -> Value {
    let product = g.binary(Alu::FMul, bits, a, b);
    g.binary(Alu::FAdd, bits, product, c)
}

/// `x * factor + term`
fn affine(g: &mut Graph, bits: u8, x: Value, factor: f64, term: f64) -> Value {
    let (factor, term) = (g.float(bits, factor), g.float(bits, term));
    multiply_add(g, bits, x, factor, term)
}

fn exp(g: &mut Graph, bits: u8, x: Value, sign: f64) -> Value {
    let scaled = g.with_float(Alu::FMul, bits, x, sign * LOG2_E);
    g.unary(Alu::Exp2, bits, scaled)
}

fn log(g: &mut Graph, bits: u8, x: Value, factor: f64) -> Value {
    let binary = g.unary(Alu::Log2, bits, x);
    g.with_float(Alu::FMul, bits, binary, factor * LN_2)
}

/// `sinh` for a sign of -1, and `cosh` for 1.
fn hyperbolic(g: &mut Graph, bits: u8, x: Value, sign: f64) -> Value {
    let (up, down, sign) = (exp(g, bits, x, 1.0), exp(g, bits, x, -1.0), g.float(bits, sign));
    let sum = multiply_add(g, bits, down, sign, up);
    g.with_float(Alu::FMul, bits, sum, 0.5)
}

/// `asinh` for a sign of 1, and `acosh` for -1.
fn area(g: &mut Graph, bits: u8, x: Value, sign: f64) -> Value {
    let sign = g.float(bits, sign);
    let square = multiply_add(g, bits, x, x, sign);
    let root = g.unary(Alu::Sqrt, bits, square);
    let sum = g.binary(Alu::FAdd, bits, x, root);
    log(g, bits, sum, 1.0)
}

fn rule(op: Glsl) -> Option<Rule> {
    Some(match op {
        Glsl::FClamp | Glsl::NClamp => |g, bits, it| clamp(g, bits, [Alu::FMax, Alu::FMin], it),
        Glsl::UClamp => |g, bits, it| clamp(g, bits, [Alu::UMax, Alu::UMin], it),
        Glsl::SClamp => |g, bits, it| clamp(g, bits, [Alu::SMax, Alu::SMin], it),
        Glsl::SSign => |g, bits, [x, ..]| {
            let limits = [x, g.constant(ones(bits)), g.constant(1), ZERO];
            clamp(g, bits, [Alu::SMax, Alu::SMin], limits)
        },
        Glsl::FSign => |g, bits, [x, ..]| {
            let (is_above, is_below) =
                (g.binary(Alu::FLess, bits, ZERO, x), g.binary(Alu::FLess, bits, x, ZERO));
            let (one, minus_one) = (g.float(bits, 1.0), g.float(bits, -1.0));
            let other = g.select(is_below, minus_one, ZERO);
            g.select(is_above, one, other)
        },
        Glsl::SAbs => |g, bits, [x, ..]| {
            let negated = g.binary(Alu::Sub, bits, ZERO, x);
            g.binary(Alu::SMax, bits, x, negated)
        },
        Glsl::FindSMsb => |g, bits, [x, ..]| {
            let sign = g.with_integer(Alu::Sar, bits, x, u64::from(bits) - 1);
            let unsigned = g.binary(Alu::Xor, bits, x, sign);
            g.unary(Alu::HighestBit, bits, unsigned)
        },
        Glsl::Fract => |g, bits, [x, ..]| {
            let floor = g.unary(Alu::Floor, bits, x);
            g.subtract_floats(bits, x, floor)
        },
        Glsl::Radians => |g, bits, [x, ..]| g.with_float(Alu::FMul, bits, x, PI / 180.0),
        Glsl::Degrees => |g, bits, [x, ..]| g.with_float(Alu::FMul, bits, x, 180.0 / PI),
        Glsl::Tan => |g, bits, [x, ..]| {
            let (sin, cos) = (g.unary(Alu::Sin, bits, x), g.unary(Alu::Cos, bits, x));
            g.binary(Alu::FDiv, bits, sin, cos)
        },
        Glsl::Acos => |g, bits, [x, ..]| {
            let asin = g.unary(Alu::Asin, bits, x);
            affine(g, bits, asin, -1.0, FRAC_PI_2)
        },
        Glsl::Atan => |g, bits, [x, ..]| g.with_float(Alu::Atan2, bits, x, 1.0),
        Glsl::Sinh => |g, bits, [x, ..]| hyperbolic(g, bits, x, -1.0),
        Glsl::Cosh => |g, bits, [x, ..]| hyperbolic(g, bits, x, 1.0),
        Glsl::Asinh => |g, bits, [x, ..]| area(g, bits, x, 1.0),
        Glsl::Acosh => |g, bits, [x, ..]| area(g, bits, x, -1.0),
        Glsl::Atanh => |g, bits, [x, ..]| {
            let (above, below) = (affine(g, bits, x, 1.0, 1.0), affine(g, bits, x, -1.0, 1.0));
            let ratio = g.binary(Alu::FDiv, bits, above, below);
            log(g, bits, ratio, 0.5)
        },
        Glsl::Exp => |g, bits, [x, ..]| exp(g, bits, x, 1.0),
        Glsl::Log => |g, bits, [x, ..]| log(g, bits, x, 1.0),
        Glsl::Pow => |g, bits, [x, y, ..]| {
            if y == g.float(bits, 2.0) {
                return g.binary(Alu::FMul, bits, x, x);
            }
            let log = g.unary(Alu::Log2, bits, x);
            let scaled = g.binary(Alu::FMul, bits, log, y);
            let power = g.unary(Alu::Exp2, bits, scaled);
            g.unary(Alu::Approximately, bits, power)
        },
        Glsl::Ldexp => |g, bits, [x, exponent, ..]| {
            let exponent = g.convert(Alu::SToFloat, 32, bits, exponent);
            let power = g.unary(Alu::Exp2, bits, exponent);
            g.binary(Alu::FMul, bits, x, power)
        },
        Glsl::Fma => |g, bits, [a, b, c, _]| multiply_add(g, bits, a, b, c),
        Glsl::FMix => |g, bits, [a, b, share, _]| {
            let span = g.subtract_floats(bits, b, a);
            multiply_add(g, bits, span, share, a)
        },
        Glsl::Step => |g, bits, [edge, x, ..]| {
            let (is_below, one) = (g.binary(Alu::FLess, bits, x, edge), g.float(bits, 1.0));
            g.select(is_below, ZERO, one)
        },
        Glsl::SmoothStep => |g, bits, [low, high, x, _]| {
            let [way, span] = [x, high].map(|it| g.subtract_floats(bits, it, low));
            let share = g.binary(Alu::FDiv, bits, way, span);
            let t = clamp_floats(g, bits, share, 0.0);
            let rest = affine(g, bits, t, -2.0, 3.0);
            g.fold(Alu::FMul, bits, &[t, t, rest])
        },
        _ => return None,
    })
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

/// The cofactor of one element of a square matrix. For a matrix of one element it is 1.
fn cofactor(g: &mut Graph, bits: u8, matrix: &[Value], element: usize) -> Value {
    let side = matrix.len().isqrt();
    let (column, row) = (element / side, element % side);
    let others = (0..matrix.len()).filter(|at| at / side != column && at % side != row);
    let minor = determinant(g, bits, &others.map(|at| matrix[at]).collect::<Vec<_>>());
    if (column + row) % 2 == 1 { g.unary(Alu::FNeg, bits, minor) } else { minor }
}

fn determinant(g: &mut Graph, bits: u8, matrix: &[Value]) -> Value {
    let cofactors: Vec<_> =
        (0..matrix.len().isqrt()).map(|at| cofactor(g, bits, matrix, at)).collect();
    if matrix.is_empty() { g.float(bits, 1.0) } else { g.dot(bits, matrix, &cofactors) }
}

impl Lowering<'_> {
    pub(super) fn glsl(&mut self, item: Instruction<'_>) -> Result<bool> {
        if item.op != Op::ExtInst {
            return Ok(false);
        }
        let set = self.module.set_of(item);
        let op = Glsl::from_u32(item.word(3)?).filter(|_| set == "GLSL.std.450");
        let op = op.ok_or_else(|| Obstacle::Unknown(format!("the instruction set `{set}`")))?;
        let row = if let Some(alu) = plain(op) {
            let (rows, bits) = self.rows(item, 4)?;
            self.each(&rows, |g, [a, b, ..]| g.binary(alu, bits, a, b))
        } else if let Some(rule) = rule(op) {
            let (rows, bits) = self.rows(item, 4)?;
            self.each(&rows, |g, operands| rule(g, bits, operands))
        } else if matches!(op, Glsl::Modf | Glsl::ModfStruct | Glsl::Frexp | Glsl::FrexpStruct) {
            self.split(op, item)?
        } else {
            let (rows, bits) = self.rows(item, 4).map_err(|_| Obstacle::unknown(op))?;
            self.on_vectors(op, &rows, bits)?
        };
        self.define(item, row).map(|()| true)
    }

    fn split(&mut self, op: Glsl, item: Instruction<'_>) -> Result<Vec<Value>> {
        let ((ty, row), g) = (self.typed(item.word(4)?)?, &mut self.graph);
        let parts = |&x| match op {
            Glsl::Modf | Glsl::ModfStruct => {
                let whole = g.unary(Alu::Trunc, ty.bits, x);
                (g.subtract_floats(ty.bits, x, whole), whole)
            }
            _ => {
                let size = g.unary(Alu::FAbs, ty.bits, x);
                let log = g.unary(Alu::Log2, ty.bits, size);
                let log = g.unary(Alu::Approximately, ty.bits, log);
                let floor = g.unary(Alu::Floor, ty.bits, log);
                let exponent = affine(g, ty.bits, floor, 1.0, 1.0);
                let power = g.unary(Alu::Exp2, ty.bits, exponent);
                (
                    g.binary(Alu::FDiv, ty.bits, x, power),
                    g.convert(Alu::FloatToS, ty.bits, 32, exponent),
                )
            }
        };
        let (first, second): (Vec<_>, Vec<_>) = row.iter().map(parts).unzip();
        if matches!(op, Glsl::ModfStruct | Glsl::FrexpStruct) {
            return Ok([first, second].concat());
        }
        self.store(&self.pointer(item, 5)?, &second).map(|()| first)
    }

    fn on_vectors(&mut self, op: Glsl, rows: &[Row], bits: u8) -> Result<Vec<Value>> {
        let (g, x) = (&mut self.graph, &rows[0]);
        Ok(match (op, rows) {
            (Glsl::Length, _) => {
                let square = g.dot(bits, x, x);
                vec![g.unary(Alu::Sqrt, bits, square)]
            }
            (Glsl::Distance, _) => {
                let way = self.each(rows, |g, [a, b, ..]| g.subtract_floats(bits, a, b));
                self.on_vectors(Glsl::Length, &[way.into()], bits)?
            }
            (Glsl::Normalize, _) => {
                let square = g.dot(bits, x, x);
                let scale = g.unary(Alu::InverseSqrt, bits, square);
                self.each(rows, |g, [x, ..]| g.binary(Alu::FMul, bits, x, scale))
            }
            (Glsl::Cross, [a, b]) if a.len() == 3 && b.len() == 3 => {
                let component = |(i, j): (usize, usize)| {
                    let [up, down] =
                        [(i, j), (j, i)].map(|(i, j)| g.binary(Alu::FMul, bits, a[i], b[j]));
                    g.subtract_floats(bits, up, down)
                };
                [(1, 2), (2, 0), (0, 1)].map(component).to_vec()
            }
            (Glsl::FaceForward, [_, incident, reference]) => {
                let dot = g.dot(bits, incident, reference);
                let faces = g.binary(Alu::FLess, bits, dot, ZERO);
                self.each(rows, |g, [x, ..]| {
                    let flipped = g.unary(Alu::FNeg, bits, x);
                    g.select(faces, x, flipped)
                })
            }
            (Glsl::Reflect, [_, normal]) => {
                let dot = g.dot(bits, x, normal);
                let scale = g.with_float(Alu::FMul, bits, dot, -2.0);
                self.each(rows, |g, [x, normal, ..]| multiply_add(g, bits, normal, scale, x))
            }
            (Glsl::Refract, [_, normal, eta]) => {
                let (dot, minus_one, one) =
                    (g.dot(bits, x, normal), g.float(bits, -1.0), g.float(bits, 1.0));
                let (sine, square) =
                    (multiply_add(g, bits, dot, dot, minus_one), g.dot(bits, eta, eta));
                let k = multiply_add(g, bits, square, sine, one);
                let (is_total, root) =
                    (g.binary(Alu::FLess, bits, k, ZERO), g.unary(Alu::Sqrt, bits, k));
                let scale = multiply_add(g, bits, eta[0], dot, root);
                let scale = g.unary(Alu::FNeg, bits, scale);
                self.each(rows, |g, [x, normal, eta, _]| {
                    let bent = g.dot(bits, &[eta, scale], &[x, normal]);
                    g.select(is_total, ZERO, bent)
                })
            }
            (Glsl::Determinant, _) if x.len() <= 16 => vec![determinant(g, bits, x)],
            (Glsl::MatrixInverse, _) if x.len() <= 16 => {
                let (side, whole) = (x.len().isqrt(), determinant(g, bits, x));
                let element = |at: usize| {
                    let cofactor = cofactor(g, bits, x, at % side * side + at / side);
                    g.binary(Alu::FDiv, bits, cofactor, whole)
                };
                (0..x.len()).map(element).collect()
            }
            _ => self.packing(op, x)?,
        })
    }

    fn packing(&mut self, op: Glsl, x: &[Value]) -> Result<Vec<Value>> {
        let (g, (width, is_signed)) = (&mut self.graph, normalised(op));
        let (least, most) =
            (if is_signed { -1.0 } else { 0.0 }, (ones(width) >> u8::from(is_signed)) as f64);
        Ok(match op {
            Glsl::PackDouble2x32 => g.regroup(x, 32, 64),
            Glsl::UnpackDouble2x32 => g.regroup(x, 64, 32),
            Glsl::PackHalf2x16 => {
                let halves: Vec<_> =
                    x.iter().map(|&x| g.convert(Alu::FResize, 32, 16, x)).collect();
                g.regroup(&halves, 16, 32)
            }
            Glsl::UnpackHalf2x16 => g
                .regroup(x, 32, 16)
                .into_iter()
                .map(|x| g.convert(Alu::FResize, 16, 32, x))
                .collect(),
            Glsl::PackSnorm4x8 | Glsl::PackUnorm4x8 | Glsl::PackSnorm2x16 | Glsl::PackUnorm2x16 => {
                let field = |&x| {
                    let clamped = clamp_floats(g, 32, x, least);
                    let scaled = g.with_float(Alu::FMul, 32, clamped, most);
                    let whole = g.unary(Alu::Round, 32, scaled);
                    g.convert(
                        if is_signed { Alu::FloatToS } else { Alu::FloatToU },
                        32,
                        width,
                        whole,
                    )
                };
                let fields: Vec<_> = x.iter().map(field).collect();
                g.regroup(&fields, width, 32)
            }
            Glsl::UnpackSnorm4x8
            | Glsl::UnpackUnorm4x8
            | Glsl::UnpackSnorm2x16
            | Glsl::UnpackUnorm2x16 => {
                let fields = g.regroup(x, 32, width).into_iter();
                let value = |x| {
                    let whole = g.convert(
                        if is_signed { Alu::SToFloat } else { Alu::UToFloat },
                        width,
                        32,
                        x,
                    );
                    let scaled = g.with_float(Alu::FDiv, 32, whole, most);
                    if is_signed { g.with_float(Alu::FMax, 32, scaled, least) } else { scaled }
                };
                fields.map(value).collect()
            }
            _ => return Err(Obstacle::unknown(op)),
        })
    }
}
