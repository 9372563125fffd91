//! The instructions on whole vectors, matrices and structs.

use shader_bench_spirv::alu::float_bits;
use spirv::{GlslStd450Op as Glsl, Op, PackedVectorFormat, StorageClass};

use crate::module::Instruction;
use crate::operands::Grid;
use crate::types::Scalar::{Float, Signed, Unsigned};
use crate::types::{INTEGERS, SCALARS, Type, WORD};
use crate::writer::Precision::{Approximate, Exact};
use crate::writer::Writer;

impl Writer {
    fn side(&mut self) -> u32 {
        self.pick(&[2, 2, 3, 4])
    }

    pub fn on_vectors(&mut self) {
        let ty = self.pick(SCALARS).vector(self.side());
        let component = ty.scalar.vector(1);
        let vector = self.any(ty).id;
        let value = match self.below(4) {
            0 => {
                let other = ty.scalar.vector(self.side());
                let result = ty.scalar.vector(self.side());
                let mut operands = vec![vector, self.any(other).id];
                operands.extend((0..result.rows).map(|_| self.below(ty.rows + other.rows)));
                self.emit(Op::VectorShuffle, result, &operands)
            }
            1 => {
                let index = self.index(ty.rows);
                self.emit(Op::VectorExtractDynamic, component, &[vector, index.id])
            }
            2 => {
                let operands = [vector, self.any(component).id, self.index(ty.rows).id];
                self.emit(Op::VectorInsertDynamic, ty, &operands)
            }
            _ => {
                let mut filled = self.emit(Op::Undef, ty, &[]);
                for at in 0..ty.rows {
                    let part = self.any(component);
                    filled = self.emit(Op::CompositeInsert, ty, &[part.id, filled.id, at]);
                }
                filled
            }
        };
        self.keep(value, Exact);
    }

    /// The same bits as scalars of another width.
    pub fn bitcast(&mut self) {
        let earlier = self.earlier(|ty| INTEGERS.contains(&ty.scalar)).filter(|_| self.one_in(2));
        let from = self.pick(INTEGERS).vector(self.pick(&[1, 2, 4]));
        let from = earlier.unwrap_or_else(|| self.any(from));
        let bits = from.ty.rows * u32::from(from.ty.scalar.bits());
        let shapes = INTEGERS.iter().flat_map(|scalar| (1..=4).map(|rows| scalar.vector(rows)));
        let fitting = shapes.filter(|ty| ty.rows * u32::from(ty.scalar.bits()) == bits);
        let divides =
            |ty: &Type| ty.rows.max(from.ty.rows).is_multiple_of(ty.rows.min(from.ty.rows));
        let to = self.pick(&Vec::from_iter(fitting.filter(divides)));
        let operand = self.shown(from);
        let value = self.emit(Op::Bitcast, to, &[operand]);
        self.keep(value, Exact);
    }

    pub fn integer_dot(&mut self) {
        let plain = [Op::SDot, Op::UDot, Op::SUDot];
        let saturating = [Op::SDotAccSat, Op::UDotAccSat, Op::SUDotAccSat];
        let op = self.pick(&[plain, saturating].concat());
        let is_unsigned = matches!(op, Op::UDot | Op::UDotAccSat);
        let result = if is_unsigned { Unsigned(32) } else { Signed(32) }.vector(1);
        // A sum of products must not overflow before it is saturated.
        let width = if saturating.contains(&op) { 8 } else { self.pick(&[8, 16, 32]) };
        let ty = if self.one_in(2) { WORD } else { Unsigned(width).vector(self.side()) };
        let mut operands = vec![self.any(ty).id, self.any(ty).id];
        if saturating.contains(&op) {
            operands.push(self.any(result).id);
        }
        operands
            .extend((ty == WORD).then_some(PackedVectorFormat::PackedVectorFormat4x8Bit as u32));
        let value = self.emit(op, result, &operands);
        self.keep(value, Exact);
    }

    pub fn on_matrices(&mut self) {
        let scalar = self.pick(&[Float(32), Float(32), Float(64)]);
        let [rows, columns, inner] = [(); 3].map(|()| self.side());
        let matrix = |rows, columns| Type { scalar, rows, columns };
        let whole = matrix(rows, columns);
        let [column, row] = [rows, columns].map(|count| scalar.vector(count));
        let one = scalar.vector(1);
        let (instruction, result, operands) = self.pick(&[
            (Instruction::Core(Op::Transpose), whole, vec![matrix(columns, rows)]),
            (Instruction::Core(Op::MatrixTimesScalar), whole, vec![whole, one]),
            (Instruction::Core(Op::MatrixTimesVector), column, vec![whole, row]),
            (Instruction::Core(Op::VectorTimesMatrix), row, vec![column, whole]),
            (Instruction::Core(Op::OuterProduct), whole, vec![column, row]),
            (
                Instruction::Core(Op::MatrixTimesMatrix),
                whole,
                vec![matrix(rows, inner), matrix(inner, columns)],
            ),
            (Instruction::Glsl(Glsl::Determinant), one, vec![matrix(rows, rows)]),
            (Instruction::Glsl(Glsl::MatrixInverse), matrix(rows, rows), Vec::new()),
        ]);
        let mut operands: Vec<_> = operands.into_iter().map(|ty| self.any(ty).id).collect();
        if operands.is_empty() {
            operands.push(self.invertible(result));
        }
        let value = self.apply(instruction, result, &operands);
        self.keep(value, Approximate);
    }

    /// A matrix whose diagonal outweighs the rest.
    fn invertible(&mut self, ty: Type) -> u32 {
        let column = ty.scalar.vector(ty.rows);
        let columns = (0..ty.columns).map(|at| {
            let small = self.on_grid(column, Grid { first: -1.0, step: 0.0625 });
            let large = self.splat(ty.scalar.vector(1), float_bits(4.0, ty.scalar.bits()));
            self.emit(Op::CompositeInsert, column, &[large.id, small.id, at]).id
        });
        let columns: Vec<_> = columns.collect();
        self.emit(Op::CompositeConstruct, ty, &columns).id
    }

    /// Builds a struct with an array in it, copies it about, and reads it.
    pub fn on_structs(&mut self) {
        let [head, element] = [(); 2].map(|()| self.some_type());
        let operands = [self.module.ty(element), self.word(3)];
        let array = self.module.shared_type(Op::TypeArray, &operands);
        let members = [self.module.ty(head), array];
        let [first, twin] = [(); 2].map(|()| self.module.new_type(Op::TypeStruct, &members));

        let elements = [(); 3].map(|()| self.any(element).id);
        let parts = [self.any(head).id, self.emit_as(Op::CompositeConstruct, array, &elements)];
        let built = self.emit_as(Op::CompositeConstruct, first, &parts);
        let operands = [self.any(element).id, built, 1, self.below(3)];
        let changed = self.emit_as(Op::CompositeInsert, first, &operands);
        let copied = self.emit_as(Op::CopyLogical, twin, &[changed]);

        let [source, target] = [(); 2].map(|()| self.local_variable(twin, None));
        self.put(Op::Store, &[source, copied]);
        self.put(Op::CopyMemory, &[target, source]);
        let path = [target, self.word(1), self.index(3).id];
        let pointer = self.chain(StorageClass::Function, element, &path);
        let value = self.emit(Op::Load, element, &[pointer]);
        self.keep(value, Exact);
        let whole = self.emit_as(Op::Load, twin, &[target]);
        let value = self.emit(Op::CompositeExtract, head, &[whole, 0]);
        self.keep(value, Exact);
    }
}
