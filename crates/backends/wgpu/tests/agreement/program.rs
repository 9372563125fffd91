//! A whole program: statements in branches, loops and functions.

use std::sync::LazyLock;

use shader_bench_spirv::Id;
use spirv::{BuiltIn, Op, StorageClass};

use crate::arithmetic::{self, Family};
use crate::memory::Buffer;
use crate::module::{FILE, Instruction};
use crate::operands::INPUT_ROWS;
use crate::types::{BOOLEAN, INTEGERS, Type, WORD};
use crate::writer::Precision::Exact;
use crate::writer::{Company, Function, Operands, Slot, Value, WORKGROUP_SIZE, Writer};

const STATEMENTS: u32 = 7;
const MAX_DEPTH: u32 = 3;
/// More turns than the interpreter unrolls.
const LONG_LOOP: u32 = 70;
/// The operand that gives a compiler no hint about a branch, a loop or a function.
const NO_HINT: u32 = 0;

static ARITHMETIC: LazyLock<Vec<(Instruction, Family)>> = LazyLock::new(arithmetic::table);

pub struct Program {
    pub words: Vec<u32>,
    pub workgroup_size: [u32; 3],
    /// The rows of its outputs. The first has the size of a subgroup.
    pub slots: Vec<Slot>,
}

impl Program {
    /// One seed gives programs that compute the same, with either kind of operands.
    pub fn generate(seed: u64, operands: Operands) -> Self {
        let mut writer = Writer::new(seed, operands);
        writer.inputs = writer.view(Buffer::Inputs, WORD).variable;
        writer.outputs = writer.view(Buffer::Outputs, WORD).variable;
        writer.statements_left = STATEMENTS;
        let main = writer.write_function(Function::default(), &[], |writer, _| {
            let size = writer.built_in(BuiltIn::SubgroupSize, WORD);
            writer.declare_arrays();
            writer.steer_by_all_buffers();
            writer.keep(size, Exact);
            // Seeds in a row thus have each of these.
            let (instruction, family) = &ARITHMETIC[seed as usize % ARITHMETIC.len()];
            writer.arithmetic(*instruction, family);
            while writer.statements_left > 0 {
                writer.statement();
            }
        });
        let half = WORKGROUP_SIZE / 2;
        let workgroup_size = writer.pick(&[[WORKGROUP_SIZE, 1, 1], [half, 2, 1], [half, 1, 2]]);
        let words = writer.module.finish(main, workgroup_size);
        Self { words, workgroup_size, slots: writer.slots }
    }
}

impl Writer {
    /// The interpreter's usual kernel computes only the buffers that decide an address or a branch.
    /// This makes each of them decide a branch, which does nothing.
    fn steer_by_all_buffers(&mut self) {
        let output = self.own_word(self.outputs, 0);
        let cell = self.own_cell();
        let words = [output, cell].map(|pointer| self.emit(Op::Load, WORD, &[pointer]).id);
        let is_less = self.emit(Op::ULessThan, BOOLEAN, &words);
        self.only_if(is_less.id, |writer, merge| writer.put(Op::Branch, &[merge]));
    }

    /// Writes a function. `body` gets the ids of its parameters.
    fn write_function(
        &mut self,
        function: Function,
        parameter_types: &[Id],
        body: impl FnOnce(&mut Self, &[Id]),
    ) -> Id {
        let result = match function.result {
            Some(ty) => self.module.ty(ty),
            None => self.module.shared_type(Op::TypeVoid, &[]),
        };
        let signature = [&[result], parameter_types].concat();
        let signature = self.module.shared_type(Op::TypeFunction, &signature);
        let [id, label] = self.labels();
        let parameters: Vec<_> = parameter_types.iter().map(|_| self.module.id()).collect();
        let caller = std::mem::replace(&mut self.function, Function { label, ..function });
        for row in 0..INPUT_ROWS {
            let pointer = self.own_word(self.inputs, row);
            let word = self.emit(Op::Load, WORD, &[pointer]);
            self.function.values.push(word);
        }
        body(self, &parameters);
        self.leave_function();

        let function = std::mem::replace(&mut self.function, caller);
        let code = &mut self.module.functions;
        code.put(Op::Function, &[result, id, NO_HINT, signature]);
        for (&ty, &parameter) in parameter_types.iter().zip(&parameters) {
            code.put(Op::FunctionParameter, &[ty, parameter]);
        }
        code.put(Op::Label, &[label]);
        code.0.extend(function.variables.0.into_iter().chain(function.code.0));
        code.put(Op::FunctionEnd, &[]);
        id
    }

    fn leave_function(&mut self) {
        match self.function.result.map(|ty| self.any(ty)) {
            Some(value) => self.put(Op::ReturnValue, &[value.id]),
            None => self.put(Op::Return, &[]),
        }
    }

    fn statement(&mut self) {
        self.statements_left -= 1;
        let function = &self.function;
        let least = if function.has_returned_early { Company::Branch } else { Company::Workgroup };
        let company = function.company.max(least);
        let may_nest = function.depth < MAX_DEPTH;
        match self.below(64) {
            0..3 if may_nest => self.branch(),
            3..6 if may_nest => self.repeat(),
            6 if may_nest => self.switch(),
            7 if may_nest => self.call(),
            8 if self.function.depth > 0 => self.early_return(),
            9..12 => self.accesses(),
            12..14 if company == Company::Workgroup => self.exchange(),
            14..16 => self.own_atomic(),
            16 => self.shared_atomic(),
            17 => self.pick(&[Self::float_atomic as fn(&mut Self), Self::array_length])(self),
            18 => self.read_table(),
            19 => self.built_in_input(),
            20..23 if company <= Company::Branch => self.fold(),
            23..25 if company <= Company::Branch => self.vote(),
            25..27 if company <= Company::Branch => self.on_ballot(),
            27..29 if company == Company::Workgroup => self.shuffle(),
            29 => self.on_vectors(),
            30..32 => self.on_matrices(),
            32 => self.on_structs(),
            33..35 => self.integer_dot(),
            35 => self.bitcast(),
            36..38 => self.chain_of_constants(),
            _ => {
                let (instruction, family) =
                    &ARITHMETIC[self.below(ARITHMETIC.len() as u32) as usize];
                self.arithmetic(*instruction, family);
            }
        }
        match self.below(16) {
            0 => self.put(Op::Line, &[FILE, self.statements_left + 1, 0]),
            1 => self.put(Op::NoLine, &[]),
            2 => self.put(Op::Nop, &[]),
            _ => {}
        }
    }

    /// Operations with constants in a row, which a compiler merges, and then another width.
    fn chain_of_constants(&mut self) {
        let ty = self.pick(INTEGERS).vector(self.pick(&[1, 2, 4]));
        let mut value = self.any(ty);
        let shifts = [Op::ShiftLeftLogical, Op::ShiftRightLogical, Op::ShiftRightArithmetic];
        let others = [Op::IAdd, Op::ISub, Op::IMul, Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor];
        let ops = [(); 2].map(|()| self.pick(&[&shifts[..], &others].concat()));
        for _ in 0..3 {
            let op = self.pick(&ops);
            let operand = if shifts.contains(&op) {
                let count = self.below(ty.scalar.bits().into());
                self.splat(ty, count.into())
            } else {
                self.constant(ty)
            };
            value = self.emit(op, ty, &[value.id, operand.id]);
        }
        self.keep(value, Exact);
        self.bitcast();
    }

    fn labels<const COUNT: usize>(&mut self) -> [Id; COUNT] {
        std::array::from_fn(|_| self.module.id())
    }

    fn begin_block(&mut self, label: Id) {
        self.put(Op::Label, &[label]);
        self.function.label = label;
    }

    /// Up to two statements inside a construct. Gives a value of type `ty` that is defined after
    /// them, and the block in which they end: the operands of a phi.
    fn nested(&mut self, company: Company, ty: Type) -> [Id; 2] {
        let outer_company = self.function.company;
        let outer_values = self.function.values.len();
        self.function.company = company.max(outer_company);
        self.function.depth += 1;
        for _ in 0..self.below(3) {
            if self.statements_left > 0 {
                self.statement();
            }
        }
        let value = self.any(ty);
        self.function.depth -= 1;
        self.function.company = outer_company;
        self.function.values.truncate(outer_values);
        [value.id, self.function.label]
    }

    /// `body` must end its block. It gets the label of the block that follows.
    fn only_if(&mut self, condition: Id, body: impl FnOnce(&mut Self, Id)) {
        let [inside, merge] = self.labels();
        self.put(Op::SelectionMerge, &[merge, NO_HINT]);
        self.put(Op::BranchConditional, &[condition, inside, merge]);
        self.begin_block(inside);
        body(self, merge);
        self.begin_block(merge);
    }

    fn early_return(&mut self) {
        let condition = self.condition();
        self.only_if(condition, |writer, _| writer.leave_function());
        self.function.has_returned_early = true;
    }

    fn branch(&mut self) {
        let ty = self.some_type();
        let condition = self.condition();
        let [yes, no, merge] = self.labels();
        self.put(Op::SelectionMerge, &[merge, NO_HINT]);
        self.put(Op::BranchConditional, &[condition, yes, no]);
        let sources = [yes, no].map(|label| {
            self.begin_block(label);
            let source = self.nested(Company::Branch, ty);
            self.put(Op::Branch, &[merge]);
            source
        });
        self.begin_block(merge);
        let value = self.emit(Op::Phi, ty, sources.as_flattened());
        self.keep(value, Exact);
    }

    /// Of three cases, the first may fall through to the second. The default is never taken.
    fn switch(&mut self) {
        let ty = self.some_type();
        let selector_type = self.pick(INTEGERS).vector(1);
        let selector = self.any(selector_type);
        let selector = self.with_constant(Op::BitwiseAnd, selector, 3);
        let [first, second, third, default, merge] = self.labels();
        let mut operands = vec![selector.id, default];
        for (number, label) in (0..).zip([first, second, third, third]) {
            operands.extend(Self::literal(selector_type.scalar, number));
            operands.push(label);
        }
        self.put(Op::SelectionMerge, &[merge, NO_HINT]);
        self.put(Op::Switch, &operands);
        let mut sources = Vec::new();
        for label in [first, second, third] {
            self.begin_block(label);
            let source = self.nested(Company::Unknown, ty);
            if label == first && self.one_in(2) {
                self.put(Op::Branch, &[second]);
            } else {
                self.put(Op::Branch, &[merge]);
                sources.extend(source);
            }
        }
        self.begin_block(default);
        self.put(Op::Unreachable, &[]);
        self.begin_block(merge);
        let value = self.emit(Op::Phi, ty, &sources);
        self.keep(value, Exact);
    }

    /// A loop that carries a value from turn to turn, and may skip the rest of a turn or end early.
    fn repeat(&mut self) {
        let ty = if self.one_in(2) { WORD } else { self.some_type() };
        let is_long = self.function.depth == 0 && self.one_in(6);
        let turns = if is_long { self.word(LONG_LOOP) } else { self.index(5).id };
        let [zero, one] = [0, 1].map(|number| self.word(number));
        let first = self.any(ty).id;
        let before = self.function.label;
        let [header, body, latch, merge] = self.labels();
        let [next_turn, next_value] = self.labels();
        self.put(Op::Branch, &[header]);

        self.begin_block(header);
        let turn = self.emit(Op::Phi, WORD, &[zero, before, next_turn, latch]);
        let carried = self.emit(Op::Phi, ty, &[first, before, next_value, latch]);
        self.function.values.extend([turn, carried]);
        let goes_on = self.emit(Op::ULessThan, BOOLEAN, &[turn.id, turns]);
        self.put(Op::LoopMerge, &[merge, latch, NO_HINT]);
        self.put(Op::BranchConditional, &[goes_on.id, body, merge]);

        self.begin_block(body);
        let mut to_latch = Vec::new();
        let mut to_merge = vec![carried.id, header];
        for (target, sources) in [(latch, &mut to_latch), (merge, &mut to_merge)] {
            if self.one_in(3) {
                let stirred = self.stirred(turn);
                let other = self.any(WORD);
                let condition = self.emit(Op::ULessThan, BOOLEAN, &[stirred.id, other.id]);
                self.only_if(condition.id, |writer, _| {
                    sources.extend(writer.nested(Company::Unknown, ty));
                    writer.put(Op::Branch, &[target]);
                });
            }
        }
        let [mut last, label] = self.nested(Company::Unknown, ty);
        if ty == WORD {
            let stirred = self.stirred(carried);
            last = self.emit(Op::IAdd, WORD, &[stirred.id, last]).id;
        }
        to_latch.extend([last, label]);
        self.put(Op::Branch, &[latch]);

        self.begin_block(latch);
        let [value_type, word_type] = [ty, WORD].map(|ty| self.module.ty(ty));
        self.put(Op::Phi, &[&[value_type, next_value], &to_latch[..]].concat());
        self.put(Op::IAdd, &[word_type, next_turn, turn.id, one]);
        self.put(Op::Branch, &[header]);

        self.begin_block(merge);
        let value = self.emit(Op::Phi, ty, &to_merge);
        self.keep(value, Exact);
    }

    fn stirred(&mut self, word: Value) -> Value {
        self.with_constant(Op::IMul, word, 0x9e37_79b1)
    }

    /// A function that takes a value and a pointer, and is called twice.
    fn call(&mut self) {
        let ty = self.some_type();
        let type_id = self.module.ty(ty);
        let pointer_type = self.module.pointer_type(StorageClass::Function, type_id);
        let globals =
            self.function.arrays.iter().filter(|array| array.class != StorageClass::Function);
        let callee = Function {
            arrays: globals.copied().collect(),
            result: Some(ty),
            depth: self.function.depth,
            ..Function::default()
        };
        let callee = self.write_function(callee, &[type_id, pointer_type], |writer, parameters| {
            let origin = Instruction::Core(Op::FunctionParameter);
            let held = writer.emit(Op::Load, ty, &[parameters[1]]);
            writer.function.values.extend([held, Value { id: parameters[0], ty, origin }]);
            let [value, _] = writer.nested(Company::Unknown, ty);
            writer.put(Op::Store, &[parameters[1], value]);
        });
        let variable = self.local_variable(type_id, None);
        let first = self.any(ty);
        self.put(Op::Store, &[variable, first.id]);
        for _ in 0..2 {
            let argument = self.any(ty);
            let result = self.emit(Op::FunctionCall, ty, &[callee, argument.id, variable]);
            self.keep(result, Exact);
        }
    }
}
