//! A module's instructions, with tables of its names, decorations and definitions.

use std::collections::{HashMap, HashSet};

use spirv::{Decoration, ExecutionModel, Op, StorageClass};

use crate::error::{Error, Result};
use crate::words::{HEADER_WORDS, Id, Instruction, instructions};

#[derive(Clone, Debug)]
pub struct EntryPoint<'a> {
    pub model: ExecutionModel,
    pub function: Id,
    pub name: String,
    /// The global variables that it lists.
    pub interface: &'a [Id],
}

#[derive(Default)]
pub struct Index<'a> {
    /// Everything outside the functions.
    pub preamble: Vec<Instruction<'a>>,
    /// What lies between each `OpFunction` and its `OpFunctionEnd`.
    pub functions: HashMap<Id, Vec<Instruction<'a>>>,
    /// Types, constants and global variables.
    definitions: HashMap<Id, Instruction<'a>>,
    /// Of `OpString`, and the names of imported instruction sets.
    strings: HashMap<Id, String>,
    /// glslang gives a constant its own name, and then that of each other which is set to it.
    names: HashMap<(Id, Option<u32>), Vec<String>>,
    decorations: HashMap<(Id, Option<u32>, u32), u32>,
}

impl<'a> Index<'a> {
    pub fn new(words: &'a [u32]) -> Result<Self> {
        let mut index = Self::default();
        let mut end = HEADER_WORDS;
        let mut function = None;
        for item in instructions(words) {
            match (item.op, &mut function) {
                (Some(Op::Function), None) => function = Some((item.operand(1)?, Vec::new())),
                (Some(Op::FunctionEnd), Some(_)) => index.functions.extend(function.take()),
                (_, Some((_, body))) => body.push(item),
                (_, None) => index.declare(item)?,
            }
            end = item.position + item.operands.len();
        }
        if end != words.len() || function.is_some() || index.functions.is_empty() {
            return Err(Error::CUT_SHORT);
        }
        Ok(index)
    }

    fn declare(&mut self, item: Instruction<'a>) -> Result<()> {
        self.preamble.push(item);
        let Some(op) = item.op else { return Ok(()) };
        let value = |index| item.operand(index).unwrap_or(0);
        match op {
            Op::Name => {
                self.names.entry((item.operand(0)?, None)).or_default().push(item.string(1));
            }
            Op::MemberName => {
                self.names.insert((value(0), Some(item.operand(1)?)), vec![item.string(2)]);
            }
            Op::String | Op::ExtInstImport => {
                self.strings.insert(value(0), item.string(1));
            }
            Op::Decorate => {
                self.decorations.insert((value(0), None, item.operand(1)?), value(2));
            }
            Op::MemberDecorate => {
                self.decorations.insert((value(0), Some(value(1)), item.operand(2)?), value(3));
            }
            _ if op.is_type() => {
                self.definitions.insert(item.operand(0)?, item);
            }
            _ if op.is_constant() || op == Op::Variable => {
                self.definitions.insert(item.operand(1)?, item);
            }
            _ => {}
        }
        Ok(())
    }

    /// Every instruction of one kind outside the functions.
    pub fn all(&self, op: Op) -> impl Iterator<Item = Instruction<'a>> {
        self.preamble.iter().copied().filter(move |item| item.op == Some(op))
    }

    pub fn definition(&self, id: Id) -> Result<Instruction<'a>> {
        self.definitions.get(&id).copied().ok_or(Error::UNDEFINED_ID)
    }

    pub fn name(&self, id: Id, member: Option<u32>) -> Option<String> {
        self.names.get(&(id, member))?.last().filter(|name| !name.is_empty()).cloned()
    }

    pub fn all_names(&self, id: Id) -> impl Iterator<Item = String> {
        self.names.get(&(id, None)).into_iter().flatten().filter(|name| !name.is_empty()).cloned()
    }

    pub(crate) fn string(&self, id: Id) -> Option<&str> {
        self.strings.get(&id).map(String::as_str)
    }

    /// The name of the set that an `OpExtInst` is from.
    pub(crate) fn instruction_set(&self, item: Instruction<'_>) -> &str {
        item.operands.get(2).and_then(|&set| self.string(set)).unwrap_or_default()
    }

    /// A variable's group and binding.
    pub fn place(&self, id: Id) -> Option<(u32, u32)> {
        let group = self.decoration(id, None, Decoration::DescriptorSet).unwrap_or(0);
        Some((group, self.decoration(id, None, Decoration::Binding)?))
    }

    /// The decoration's first operand, or 0 for one without operands.
    pub fn decoration(&self, id: Id, member: Option<u32>, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, member, decoration as u32)).copied()
    }

    pub fn entry_points(&self) -> impl Iterator<Item = EntryPoint<'a>> {
        self.all(Op::EntryPoint).filter_map(|item| {
            Some(EntryPoint {
                model: ExecutionModel::from_u32(*item.operands.first()?)?,
                function: *item.operands.get(1)?,
                name: item.string(2),
                interface: item.operands_after_string(2),
            })
        })
    }

    /// The variables of one class that the entry point with this function lists.
    pub fn interface(&self, function: Id, class: StorageClass) -> Vec<Instruction<'a>> {
        let points = self.entry_points().filter(|point| point.function == function);
        let listed: HashSet<_> = points.flat_map(|point| point.interface).collect();
        let is_listed = |variable: &Instruction<'_>| {
            variable.operand(2) == Ok(class as u32) && listed.contains(&variable.operands[1])
        };
        self.all(Op::Variable).filter(is_listed).collect()
    }
}
