//! Gives SPIR-V from WGSL its lines, in a time that is linear in the source's length.
//!
//! For each statement, naga counts the lines before it anew. So it is told that the source is one
//! short line, with a column for each statement, and those columns are translated afterwards.

use naga::{Block, Module, Span, Statement};
use shader_bench_spirv::{HEADER_WORDS, instructions};
use spirv::Op;

use crate::error::ShaderError;

/// For each column, the byte of the source at which its statement starts.
pub(super) struct Columns(Vec<usize>);

impl Columns {
    /// Replaces the span of each statement.
    pub fn assign(module: &mut Module) -> Self {
        let mut columns = Self(Vec::new());
        let functions = module.functions.iter_mut().map(|(_, function)| function);
        let points = module.entry_points.iter_mut().map(|point| &mut point.function);
        functions.chain(points).for_each(|function| columns.add(&mut function.body));
        columns
    }

    fn add(&mut self, block: &mut Block) {
        for (statement, span) in block.span_iter_mut() {
            if let Some(span) = span {
                let column = self.0.len() as u32;
                self.0.push(span.to_range().map_or(0, |bytes| bytes.start));
                *span = Span::new(column, column + 1);
            }
            match statement {
                Statement::Block(inner) => self.add(inner),
                Statement::If { accept: first, reject: second, .. }
                | Statement::Loop { body: first, continuing: second, .. } => {
                    self.add(first);
                    self.add(second);
                }
                Statement::Switch { cases, .. } => {
                    cases.iter_mut().for_each(|case| self.add(&mut case.body));
                }
                _ => {}
            }
        }
    }

    /// What naga is given as the source.
    pub fn line(&self) -> String {
        " ".repeat(self.0.len())
    }

    /// The module with the lines and the text of the real source.
    pub fn translate(&self, words: &[u32], source: &str) -> Result<Vec<u32>, ShaderError> {
        let breaks = source.match_indices('\n').map(|(byte, _)| byte + 1);
        let line_starts: Vec<_> = [0].into_iter().chain(breaks).collect();
        let mut translated = words[..HEADER_WORDS].to_vec();
        for item in instructions(words) {
            let whole = &words[item.position - 1..item.position + item.operands.len()];
            match (item.op, whole) {
                (Some(Op::Source | Op::SourceContinued), _) => {}
                (Some(Op::Line), &[head, file, _, column]) => {
                    let byte = self.0[column as usize - 1];
                    let line = line_starts.partition_point(|&start| start <= byte);
                    let column = byte - line_starts[line - 1] + 1;
                    translated.extend([head, file, line as u32, column as u32]);
                }
                _ => translated.extend(whole),
            }
        }
        crate::spirv::embed_sources(&mut translated, |_| Some(source.to_owned()))?;
        Ok(translated)
    }
}
