//! A module's functions as blocks, in an order in which they can be walked.

use std::collections::{HashMap, HashSet};

use spirv::Op;

use crate::computations::Constants;
use crate::error::Result;
use crate::index::Index;
use crate::sources::{Site, Sources};
use crate::words::{Id, Instruction};

#[derive(Default)]
pub(crate) struct SourceBlock<'a> {
    pub label: Id,
    /// Each with the site of the last debug line before it. The last one says where to go on.
    pub instructions: Vec<(Instruction<'a>, Site)>,
    /// The statements that begin in it, and its own site if it computes anything.
    pub sites: Vec<Site>,
    pub merge: Option<Id>,
    /// The continue target, if this is the header of a loop.
    pub continues: Option<Id>,
    /// Each value and its target, if it ends in a switch.
    pub cases: Vec<(u64, Id)>,
}

#[derive(Default)]
pub(crate) struct Function<'a> {
    pub parameters: Vec<Id>,
    /// Each comes after all that lead to it, but for the way back in a loop. A loop's blocks lie
    /// between its header and its merge block.
    pub blocks: Vec<SourceBlock<'a>>,
    /// The position of each block among those, by its label.
    pub positions: HashMap<Id, usize>,
}

#[derive(Default)]
pub struct Functions<'a> {
    pub sources: Sources,
    pub(crate) by_id: HashMap<Id, Function<'a>>,
}

/// The values that are integers of 64 bits. A switch on one has two words for each literal.
fn wide_integers(index: &Index<'_>) -> HashSet<Id> {
    let types = index.all(Op::TypeInt).filter(|ty| ty.operand(1) == Ok(64));
    let types: HashSet<_> = types.map(|ty| ty.operands[0]).collect();
    let is_value =
        |item: &&Instruction<'_>| item.op.is_some_and(|op| op.is_constant() || op == Op::Undef);
    let values = index.preamble.iter().filter(is_value).chain(index.functions.values().flatten());
    // Inside a function, only an instruction with a result begins with a type.
    let wide = values.filter_map(|item| match item.operands {
        [ty, id, ..] if types.contains(ty) => Some(*id),
        _ => None,
    });
    wide.collect()
}

fn cases(switch: Instruction<'_>, wide_integers: &HashSet<Id>) -> Result<Vec<(u64, Id)>> {
    let words = switch.operands_from(2);
    Ok(if wide_integers.contains(&switch.operand(0)?) {
        let case =
            |&[low, high, target]: &[u32; 3]| (u64::from(high) << 32 | u64::from(low), target);
        words.as_chunks().0.iter().map(case).collect()
    } else {
        words.as_chunks().0.iter().map(|&[value, target]| (value.into(), target)).collect()
    })
}

impl<'a> Functions<'a> {
    pub fn new(index: &Index<'a>) -> Result<Self> {
        let mut functions = Self { sources: Sources::new(index), ..Self::default() };
        let wide_integers = wide_integers(index);
        let constants = Constants::new(index);
        let mut bodies: Vec<_> = index.functions.iter().collect();
        // Sites are numbered in the order of the file, so that they are the same in every run.
        bodies.sort_by_key(|(_, body)| body.first().map(|item| item.position));
        for (&id, body) in bodies {
            let mut function = functions.read(index, body, &wide_integers)?;
            functions.add_block_sites(&mut function, &constants);
            functions.by_id.insert(id, function.ordered());
        }
        Ok(functions)
    }

    fn read(
        &mut self,
        index: &Index<'_>,
        body: &[Instruction<'a>],
        wide_integers: &HashSet<Id>,
    ) -> Result<Function<'a>> {
        let is_only_for_tools = |item| {
            let set = index.instruction_set(item);
            set.starts_with("NonSemantic.") || set.contains("DebugInfo")
        };
        let mut function = Function::default();
        let mut site = Site::NONE;
        for &item in body {
            let block = function.blocks.last_mut();
            if let Some(announced) = self.sources.site(index, item) {
                site = announced;
                block.into_iter().for_each(|block| block.sites.push(site));
                continue;
            }
            match (item.op, block) {
                (Some(Op::FunctionParameter), _) => function.parameters.push(item.operand(1)?),
                (Some(Op::Label), _) => {
                    let label = item.operand(0)?;
                    function.blocks.push(SourceBlock { label, ..SourceBlock::default() });
                }
                (Some(Op::SelectionMerge), Some(block)) => block.merge = Some(item.operand(0)?),
                (Some(Op::LoopMerge), Some(block)) => {
                    block.merge = Some(item.operand(0)?);
                    block.continues = Some(item.operand(1)?);
                }
                (Some(Op::ExtInst), _) if is_only_for_tools(item) => {}
                (Some(Op::NoLine | Op::Nop | Op::Line), _) | (_, None) => {}
                (op, Some(block)) => {
                    if op == Some(Op::Switch) {
                        block.cases = cases(item, wide_integers)?;
                    }

                    block.instructions.push((item, site));
                }
            }
        }
        Ok(function)
    }

    fn add_block_sites(&mut self, function: &mut Function<'_>, constants: &Constants) {
        let mut by_label = HashMap::<_, Vec<_>>::new();
        for block in &function.blocks {
            let all = block.instructions.iter().flat_map(|&(item, _)| constants.computations(item));
            for (label, computation) in all {
                by_label.entry(label.unwrap_or(block.label)).or_default().push(computation);
            }
        }
        for block in &mut function.blocks {
            let own = by_label.remove(&block.label);
            block
                .sites
                .extend(own.map(|computations| self.sources.add_block(block.label, computations)));
        }
    }

    /// The sites of a function and of all that it may call.
    pub fn sites_under(&self, entry: Id) -> Vec<Site> {
        let mut seen = HashSet::from([entry]);
        let mut waiting = vec![entry];
        let mut sites = Vec::new();
        while let Some(id) = waiting.pop() {
            for block in self.by_id.get(&id).into_iter().flat_map(|function| &function.blocks) {
                sites.extend(&block.sites);
                let instructions = block.instructions.iter().map(|(item, _)| item);
                let calls = instructions.filter(|item| item.op == Some(Op::FunctionCall));
                let callees = calls.filter_map(|call| call.operand(2).ok());
                waiting.extend(callees.filter(|&callee| seen.insert(callee)));
            }
        }
        sites
    }
}

impl SourceBlock<'_> {
    /// The blocks that may follow it, those that are to be walked last first.
    fn targets(&self) -> Vec<Id> {
        let last = self.instructions.last().map(|(item, _)| (item.op, item.operands));
        let branches = match last {
            Some((Some(Op::Branch), &[target])) => vec![target],
            Some((Some(Op::BranchConditional), &[_, yes, no, ..])) => vec![no, yes],
            Some((Some(Op::Switch), &[_, default, ..])) => {
                self.cases.iter().rev().map(|&(_, target)| target).chain([default]).collect()
            }
            _ => Vec::new(),
        };
        self.merge.into_iter().chain(self.continues).chain(branches).collect()
    }
}

impl Function<'_> {
    /// Puts the blocks in reverse postorder. The search takes merge blocks first, and so they come
    /// after the constructs that they end.
    fn ordered(mut self) -> Self {
        let first = self.blocks.first().map(|block| block.label);
        let mut unseen: HashMap<_, _> =
            self.blocks.drain(..).map(|block| (block.label, block)).collect();
        let mut enter = |label| {
            unseen.remove(&label).map(|block: SourceBlock<'_>| (block.targets().into_iter(), block))
        };
        let mut path: Vec<_> = first.and_then(&mut enter).into_iter().collect();
        while let Some((targets, _)) = path.last_mut() {
            match targets.next() {
                Some(target) => path.extend(enter(target)),
                None => self.blocks.extend(path.pop().map(|(_, block)| block)),
            }
        }
        self.blocks.reverse();
        self.positions = (0..).zip(&self.blocks).map(|(at, block)| (block.label, at)).collect();
        self
    }
}
