//! Edits of a module that was compiled here, which leave its instructions as they are.

use std::collections::HashSet;

use shader_bench_spirv::{HEADER_WORDS, Index, decode, instructions};
use spirv::{Decoration, Op, StorageClass};

use crate::error::ShaderError;
use crate::moves::Moves;

/// An instruction has at most 65,535 words, and a character takes at most one.
const CHARACTERS_IN_AN_INSTRUCTION: usize = 65_000;

fn bytes_of<'a>(words: impl IntoIterator<Item = &'a u32>) -> Vec<u8> {
    words.into_iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The module without its source's text, lines and paths, and without its compiler's options.
pub(crate) fn without_sources(bytes: &[u8]) -> Result<Vec<u8>, ShaderError> {
    let words = decode(bytes)?;
    let mut kept = words[..HEADER_WORDS].to_vec();
    for item in instructions(&words) {
        match item.op {
            Some(Op::Source | Op::SourceContinued | Op::String | Op::ModuleProcessed) => {}
            Some(Op::Line | Op::NoLine) => {}
            _ => kept.extend(&words[item.position - 1..item.position + item.operands.len()]),
        }
    }
    Ok(bytes_of(&kept))
}

/// The module with the text of each file that its lines refer to, where `text_of` knows the path.
pub(crate) fn with_sources(
    bytes: &[u8],
    text_of: impl Fn(&str) -> Option<String>,
) -> Result<Vec<u8>, ShaderError> {
    let mut words = decode(bytes)?;
    embed_sources(&mut words, text_of)?;
    Ok(bytes_of(&words))
}

pub(crate) fn embed_sources(
    words: &mut Vec<u32>,
    text_of: impl Fn(&str) -> Option<String>,
) -> Result<(), ShaderError> {
    let lines = instructions(words).filter(|item| item.op == Some(Op::Line));
    let referred: HashSet<_> = lines.filter_map(|line| line.operands.first().copied()).collect();
    let mut added = Vec::new();
    let mut end = HEADER_WORDS;
    for path in instructions(words).filter(|item| item.op == Some(Op::String)) {
        end = path.position + path.operands.len();
        let id = path.operand(0)?;
        let Some(text) = text_of(&path.string(1)).filter(|_| referred.contains(&id)) else {
            continue;
        };
        // An unknown language, of version 0.
        let mut head = vec![Op::Source as u32, 0, 0, id];
        for piece in Vec::from_iter(text.chars()).chunks(CHARACTERS_IN_AN_INSTRUCTION) {
            let mut string = String::from_iter(piece).into_bytes();
            string.resize(string.len() / 4 * 4 + 4, 0);
            head[0] |= ((head.len() + string.len() / 4) as u32) << 16;
            added.append(&mut head);
            added.extend(string.as_chunks().0.iter().copied().map(u32::from_le_bytes));
            head.push(Op::SourceContinued as u32);
        }
    }
    words.splice(end..end, added);
    Ok(())
}

pub(crate) fn moved(bytes: &[u8], moves: &Moves) -> Result<Vec<u8>, ShaderError> {
    let words = decode(bytes)?;
    let index = Index::new(&words)?;
    let is_input = |id| {
        let class = index.definition(id).and_then(|variable| variable.operand(2));
        class.is_ok_and(|class| class == StorageClass::Input as u32)
    };
    let mut moved = words.clone();
    for item in index.all(Op::Decorate) {
        let &[id, decoration, number] = item.operands else { continue };
        let new = match Decoration::from_u32(decoration) {
            Some(Decoration::Binding) => {
                index.place(id).and_then(|place| moves.bindings.get(&place))
            }
            Some(Decoration::Location) if is_input(id) => moves.inputs.get(&number),
            _ => None,
        };
        moved[item.position + 2] = *new.unwrap_or(&number);
    }
    Ok(bytes_of(&moved))
}
