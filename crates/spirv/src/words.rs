//! Bytes as words, and words as instructions.
//!
//! Unknown opcodes are stepped over, so that a compiler's use of a new extension still reaches
//! the driver.

use spirv::Op;

use crate::error::{Error, Result};

pub const HEADER_WORDS: usize = 5;

/// The number by which a module refers to a type, a value, a block or a function.
pub type Id = u32;

#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    /// None for an opcode that is not known here.
    pub op: Option<Op>,
    pub opcode: u16,
    /// The position of the first operand in the module's words.
    pub position: usize,
    pub operands: &'a [u32],
}

impl<'a> Instruction<'a> {
    pub fn operand(&self, index: usize) -> Result<u32> {
        self.operands.get(index).copied().ok_or(Error::Malformed("an instruction lacks an operand"))
    }

    pub fn operands_from(&self, first: usize) -> &'a [u32] {
        self.operands.get(first..).unwrap_or_default()
    }

    /// The string that begins at the operand `first`.
    pub fn string(&self, first: usize) -> String {
        let bytes = self.operands_from(first).iter().flat_map(|word| word.to_le_bytes());
        let bytes: Vec<_> = bytes.take_while(|&byte| byte != 0).collect();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// The operands after the string that begins at the operand `first`.
    pub fn operands_after_string(&self, first: usize) -> &'a [u32] {
        // The last word of a string has a zero for its last byte.
        let last = self.operands_from(first).iter().position(|word| word >> 24 == 0);
        last.map_or(&[], |last| self.operands_from(first + last + 1))
    }

    pub(crate) fn known_op(&self) -> Result<Op> {
        self.op.ok_or_else(|| Error::Unknown(format!("opcode {}", self.opcode)))
    }
}

/// A file's words, in this machine's byte order.
pub fn decode(bytes: &[u8]) -> Result<Vec<u32>> {
    let (chunks, rest) = bytes.as_chunks::<4>();
    let convert = match chunks.first() {
        Some(&first) if u32::from_le_bytes(first) == spirv::MAGIC_NUMBER => u32::from_le_bytes,
        Some(&first) if u32::from_be_bytes(first) == spirv::MAGIC_NUMBER => u32::from_be_bytes,
        _ => return Err(Error::Malformed("it does not begin with the magic number")),
    };
    if !rest.is_empty() || chunks.len() < HEADER_WORDS {
        return Err(Error::CUT_SHORT);
    }
    Ok(chunks.iter().copied().map(convert).collect())
}

/// The instructions after the header. They end at the first that is cut short.
pub fn instructions(words: &[u32]) -> impl Iterator<Item = Instruction<'_>> {
    let mut next = HEADER_WORDS;
    std::iter::from_fn(move || {
        let first = *words.get(next)?;
        let position = next + 1;
        next += (first >> 16) as usize;
        let operands = words.get(position..next)?;
        let opcode = first as u16;
        Some(Instruction { op: Op::from_u32(opcode.into()), opcode, position, operands })
    })
}
