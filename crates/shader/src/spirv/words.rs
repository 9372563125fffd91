//! A SPIR-V file as instructions, with indexes of its names, decorations and definitions.
//!
//! Unknown opcodes are stepped over, so that a compiler's use of a new extension still reaches
//! the driver.

use std::collections::{HashMap, HashSet};

use spirv::{Decoration, Op, StorageClass};

use crate::error::ShaderError;

pub(super) const HEADER_WORDS: usize = 5;

pub(super) type Id = u32;

#[derive(Clone, Copy)]
pub(super) struct Instruction<'a> {
    pub op: Option<Op>,
    /// The position of the first operand in the file's words.
    pub position: usize,
    pub operands: &'a [u32],
}

impl Instruction<'_> {
    pub fn operand(&self, index: usize) -> Result<u32, ShaderError> {
        self.operands
            .get(index)
            .copied()
            .ok_or_else(|| malformed("an instruction lacks an operand"))
    }

    pub fn string(&self, from: usize) -> String {
        let bytes = self.operands.iter().skip(from).flat_map(|word| word.to_le_bytes());
        String::from_utf8_lossy(&bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>())
            .into_owned()
    }
}

pub(super) fn malformed(cause: &str) -> ShaderError {
    ShaderError::new(format!("not valid SPIR-V: {cause}"))
}

/// The file's words, in this machine's byte order.
pub(super) fn decode(bytes: &[u8]) -> Result<Vec<u32>, ShaderError> {
    let (chunks, rest) = bytes.as_chunks::<4>();
    let convert = match chunks.first() {
        Some(&first) if u32::from_le_bytes(first) == spirv::MAGIC_NUMBER => u32::from_le_bytes,
        Some(&first) if u32::from_be_bytes(first) == spirv::MAGIC_NUMBER => u32::from_be_bytes,
        _ => return Err(malformed("it does not begin with the magic number")),
    };
    if !rest.is_empty() || chunks.len() < HEADER_WORDS {
        return Err(malformed("it is cut short"));
    }
    Ok(chunks.iter().copied().map(convert).collect())
}

/// The instructions after the header. They end at the first that is cut short.
pub(super) fn instructions(words: &[u32]) -> impl Iterator<Item = Instruction<'_>> {
    let mut position = HEADER_WORDS;
    std::iter::from_fn(move || {
        let (first, start) = (*words.get(position)?, position + 1);
        position += (first >> 16) as usize;
        let operands = words.get(start..position)?;
        Some(Instruction { op: Op::from_u32(first & 0xffff), position: start, operands })
    })
}

#[derive(Default)]
pub(super) struct Index<'a> {
    /// Everything before the first function.
    pub preamble: Vec<Instruction<'a>>,
    pub functions: HashMap<Id, Vec<Instruction<'a>>>,
    /// Types, constants and global variables.
    definitions: HashMap<Id, Instruction<'a>>,
    names: HashMap<(Id, Option<u32>), String>,
    decorations: HashMap<(Id, Option<u32>, u32), u32>,
}

impl<'a> Index<'a> {
    pub fn new(words: &'a [u32]) -> Result<Self, ShaderError> {
        let mut index = Self::default();
        let (mut position, mut function) = (HEADER_WORDS, None);
        for item in instructions(words) {
            match (item.op, function) {
                (Some(Op::Function), None) => {
                    function = Some(item.operand(1)?);
                    index.functions.insert(item.operand(1)?, Vec::new());
                }
                (Some(Op::FunctionEnd), Some(_)) => function = None,
                (_, Some(id)) => index.functions.entry(id).or_default().push(item),
                (_, None) => index.declare(item)?,
            }
            position = item.position + item.operands.len();
        }
        if position != words.len() || function.is_some() || index.functions.is_empty() {
            return Err(malformed("it is cut short"));
        }
        Ok(index)
    }

    fn declare(&mut self, item: Instruction<'a>) -> Result<(), ShaderError> {
        self.preamble.push(item);
        let Some(op) = item.op else { return Ok(()) };
        let value = |index| item.operand(index).unwrap_or(0);
        match op {
            Op::Name => {
                self.names.insert((item.operand(0)?, None), item.string(1));
            }
            Op::MemberName => {
                self.names.insert((value(0), Some(item.operand(1)?)), item.string(2));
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

    pub fn all(&self, op: Op) -> impl Iterator<Item = Instruction<'a>> {
        self.preamble.iter().copied().filter(move |item| item.op == Some(op))
    }

    pub fn definition(&self, id: Id) -> Result<Instruction<'a>, ShaderError> {
        self.definitions
            .get(&id)
            .copied()
            .ok_or_else(|| malformed("it uses an id that it does not define"))
    }

    pub fn name(&self, id: Id, member: Option<u32>) -> Option<String> {
        self.names.get(&(id, member)).filter(|name| !name.is_empty()).cloned()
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
}

/// The variables of one class that an entry point lists.
pub(super) fn interface<'a>(
    index: &Index<'a>,
    function: Id,
    class: StorageClass,
) -> Vec<Instruction<'a>> {
    let points = index.all(Op::EntryPoint).filter(|it| it.operands.get(1) == Some(&function));
    // The last word of the name has a zero for its last byte.
    let after_name =
        |it: Instruction<'a>| it.operands[2..].iter().skip_while(|&word| word >> 24 != 0);
    let listed: HashSet<_> = points.flat_map(|it| after_name(it).skip(1)).collect();
    let is_listed = |it: &Instruction<'_>| {
        it.operands.get(2) == Some(&(class as u32)) && listed.contains(&it.operands[1])
    };
    index.all(Op::Variable).filter(is_listed).collect()
}
