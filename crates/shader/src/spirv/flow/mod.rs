//! Follows an entry point's blocks and calls once each, to build its [`Flow`].

mod images;
mod memory;
mod operations;
mod walk;

use std::collections::{BTreeSet, HashMap, HashSet};

use spirv::Op;

use self::walk::{MAX_DEPTH, State, Value, Walk};
use super::listed_entry_points;
use super::types::Types;
use super::values::Values;
use super::words::{Id, Index, Instruction};
use crate::Program;
use crate::flow::{Flow, Node, NodeId, Operation};

type Block<'a> = &'a [Instruction<'a>];

pub(crate) fn flow(words: &[u32], program: &Program) -> Option<Flow> {
    let index = Index::new(words).ok()?;
    let constants = Values::new(&index);
    let (found, functions) = listed_entry_points(&index);
    let is_wanted = |it: &(_, String)| it.0 == program.stage && it.1 == program.artifact.entry;
    let mut walk = Walk {
        index: &index,
        types: Types { index: &index, values: &constants },
        variables: &program.variables,
        workgroup_size: program.artifact.code.workgroup_size.unwrap_or([1; 3]),
        flow: Flow::default(),
        values: HashMap::new(),
        shared: HashMap::new(),
        state: State::default(),
        steps: 0,
    };
    // A shader that builds the global id from its parts need not declare it.
    (0..3).for_each(|axis| _ = walk.flow.add(Node::Thread(axis)));
    index.preamble.iter().for_each(|item| walk.declare(item).unwrap_or_default());
    walk.call(functions[found.iter().position(is_wanted)?], &[], 0)?;
    Some(walk.flow)
}

fn targets(block: Block<'_>) -> Vec<Id> {
    match block.last().map(|item| (item.op, item.operands)) {
        Some((Some(Op::Branch), &[target])) => vec![target],
        Some((Some(Op::BranchConditional), &[_, yes, no, ..])) => vec![yes, no],
        Some((Some(Op::Switch), [_, rest @ ..])) => rest.iter().step_by(2).copied().collect(),
        _ => Vec::new(),
    }
}

/// A construct's merge block, and a loop's continue block.
fn ends<'a>(block: Block<'a>, op: Op) -> &'a [Id] {
    let item = block.iter().find(|item| item.op == Some(op));
    item.and_then(|item| item.operands.get(..1 + usize::from(op == Op::LoopMerge))).unwrap_or(&[])
}

/// Each block after all that branch forward to it, and a construct's blocks before its merge block.
fn in_order<'a>(body: Block<'a>) -> Option<Vec<(Id, Block<'a>)>> {
    let blocks = body.chunk_by(|_, next| next.op != Some(Op::Label));
    let blocks = blocks.filter(|block| block[0].op == Some(Op::Label));
    let blocks: Vec<_> = blocks.filter_map(|it| Some((*it[0].operands.first()?, it))).collect();
    let (mut pending, mut seen) = (vec![(blocks.first()?.0, false)], HashSet::new());
    let (blocks, mut order) = (HashMap::<_, _>::from_iter(blocks), Vec::new());
    while let Some((label, is_done)) = pending.pop() {
        let block = *blocks.get(&label)?;
        if is_done {
            order.push((label, block));
        } else if seen.insert(label) {
            pending.push((label, true));
            let next =
                [ends(block, Op::LoopMerge), ends(block, Op::SelectionMerge), &targets(block)];
            pending.extend(next.concat().into_iter().rev().map(|label| (label, false)));
        }
    }
    order.reverse();
    Some(order)
}

/// The variables and parameters that these blocks may store to.
fn stored(blocks: &[(Id, Block<'_>)]) -> BTreeSet<Id> {
    let (mut roots, mut stored) = (HashMap::new(), BTreeSet::new());
    for item in blocks.iter().flat_map(|(_, block)| *block) {
        let root = |id: &Id| *roots.get(id).unwrap_or(id);
        match (item.op, item.operands) {
            (Some(Op::AccessChain | Op::InBoundsAccessChain), [_, id, base, ..]) => {
                roots.insert(*id, root(base));
            }
            (Some(Op::Store), [pointer, ..]) => stored.extend([root(pointer)]),
            (Some(Op::FunctionCall), [_, _, _, rest @ ..]) => stored.extend(rest.iter().map(root)),
            _ => {}
        }
    }
    stored
}

/// The operand of a phi for the edge from the block `from`.
fn incoming(phi: &Instruction<'_>, from: Id) -> Option<Id> {
    let pairs = phi.operands.get(2..)?.as_chunks::<2>().0;
    pairs.iter().find(|pair| pair[1] == from).map(|pair| pair[0])
}

impl Walk<'_> {
    fn call(&mut self, function: Id, arguments: &[Value], depth: usize) -> Option<Value> {
        let body = self.index.functions.get(&function).filter(|_| depth < MAX_DEPTH)?;
        self.spend(body.len())?;
        let parameters = body.iter().filter(|item| item.op == Some(Op::FunctionParameter));
        for (item, argument) in parameters.zip(arguments) {
            self.values.insert(*item.operands.get(1)?, argument.clone());
        }
        let (order, outer) = (in_order(body)?, self.state.conditions.clone());
        let mut edges = HashMap::from([(order[0].0, vec![(0, self.state.clone())])]);
        let mut loops = HashMap::<Id, (Block<'_>, Vec<(Id, Value)>)>::new();
        let (mut returns, mut exits) = (Vec::new(), HashSet::new());
        for (position, &(label, block)) in order.iter().enumerate() {
            let Some(edges_in) = edges.remove(&label) else { continue };
            let (from, states): (Vec<Id>, Vec<State>) = edges_in.into_iter().unzip();
            self.join(&states)?;
            let mut counters = Vec::new();
            for phi in block.iter().filter(|item| item.op == Some(Op::Phi)) {
                let choices = from.iter().map(|&from| Some(self.value(incoming(phi, from)?)));
                let choices: Vec<_> = choices.collect::<Option<_>>()?;
                let value = self.choose(&states, &choices);
                counters.push((*phi.operands.get(1)?, value.clone()));
                self.values.insert(phi.operands[1], value);
            }
            if let &[merge, _] = ends(block, Op::LoopMerge) {
                let inside = order[position..].split(|(label, _)| *label == merge).next()?;
                self.spend(inside.len())?;
                exits.insert(merge);
                loops.insert(label, (block, self.open_loop(counters, inside)));
            }
            for item in block {
                match (item.op, item.operands) {
                    (Some(Op::FunctionCall), &[_, id, callee, ref rest @ ..]) => {
                        let arguments: Vec<_> = rest.iter().map(|&id| self.value(id)).collect();
                        let result = self.call(callee, &arguments, depth + 1)?;
                        self.values.insert(id, result);
                    }
                    (Some(Op::Return), _) => returns.push((self.state.clone(), self.unknown())),
                    (Some(Op::ReturnValue), &[id]) => {
                        returns.push((self.state.clone(), self.value(id)));
                    }
                    _ => self.execute(item).unwrap_or_default(),
                }
                self.spend(1)?;
            }
            for (turn, target) in targets(block).into_iter().enumerate() {
                let mut state = self.state.clone();
                state.conditions.extend(self.condition(block.last()?, turn));
                if exits.contains(&target) {
                    self.flow.exits.extend(state.conditions.last().map(|it| it.0));
                }
                match loops.get(&target) {
                    Some((header, counters)) => self.close_loop(header, counters, label),
                    None => edges.entry(target).or_default().push((label, state)),
                }
            }
        }
        let (states, results): (Vec<_>, Vec<_>) = returns.into_iter().unzip();
        self.join(&states)?;
        self.state.conditions = outer;
        Some(self.choose(&states, &results))
    }

    /// What holds on the way to a branch's target number `turn`.
    fn condition(&mut self, branch: &Instruction<'_>, turn: usize) -> Option<(NodeId, bool)> {
        let tested = self.values.get(branch.operands.first()?)?.leaves().pop()?;
        match branch.op? {
            Op::BranchConditional => Some((tested, turn == 0)),
            Op::Switch if turn > 0 => {
                let case = self.flow.number((*branch.operands.get(2 * turn)?).into());
                Some((self.flow.apply(Operation::Equal, &[tested, case]), true))
            }
            _ => None,
        }
    }

    fn join(&mut self, states: &[State]) -> Option<()> {
        let Some(first) = states.first() else { return Some(()) };
        self.spend(states.len() * (first.variables.len() + first.conditions.len()) / 8)?;
        self.state = first.clone();
        self.state.conditions.retain(|it| states.iter().all(|state| state.conditions.contains(it)));
        for &id in first.variables.keys().filter(|_| states.len() > 1) {
            let choices = states.iter().map(|state| state.variables.get(&id).cloned());
            if let Some(choices) = choices.collect::<Option<Vec<_>>>() {
                let value = self.choose(states, &choices);
                self.state.variables.insert(id, value);
            }
        }
        Some(())
    }

    /// The value where ways meet, given one for each way.
    fn choose(&mut self, states: &[State], choices: &[Value]) -> Value {
        let Some(first) = choices.first() else { return self.unknown() };
        if choices.iter().all(|choice| choice == first) {
            return first.clone();
        }
        if let Some(width) = first.width() {
            let part = |at| choices.iter().map(|choice| choice.part(at)).collect::<Vec<_>>();
            return Value::Parts((0..width).map(|at| self.choose(states, &part(at))).collect());
        }
        let nodes: Vec<_> = choices.iter().map(|choice| self.scalar(choice)).collect();
        if let ([one, other], &[a, b]) = (states, &nodes[..])
            && let Some(&(condition, holds)) =
                one.conditions.iter().find(|it| other.conditions.contains(&(it.0, !it.1)))
        {
            let operands = if holds { [condition, a, b] } else { [condition, b, a] };
            return Value::Scalar(self.flow.apply(Operation::Select, &operands));
        }
        Value::Scalar(self.flow.add(Node::Merge(nodes)))
    }

    /// Makes counters of a header's phis and of the variables that the loop stores to.
    fn open_loop(
        &mut self,
        phis: Vec<(Id, Value)>,
        inside: &[(Id, Block<'_>)],
    ) -> Vec<(Id, Value)> {
        let mut counters = Vec::new();
        for (id, start) in phis {
            let counter = self.counter(&start);
            self.values.insert(id, counter.clone());
            counters.push((id, counter));
        }
        let variable = |id| match self.values.get(&id)? {
            Value::Pointer(pointer) => pointer.variable(),
            _ => None,
        };
        for id in stored(inside).into_iter().filter_map(variable).collect::<BTreeSet<_>>() {
            if let Some(start) = self.state.variables.get(&id).cloned() {
                let counter = self.counter(&start);
                self.state.variables.insert(id, counter.clone());
                counters.push((id, counter));
            }
        }
        counters
    }

    fn counter(&mut self, value: &Value) -> Value {
        match *value {
            Value::Parts(ref parts) => {
                Value::Parts(parts.iter().map(|it| self.counter(it)).collect())
            }
            Value::Scalar(start) => {
                Value::Scalar(self.flow.add_open(Node::Counter { start, next: start }))
            }
            _ => value.clone(),
        }
    }

    fn close_loop(&mut self, header: Block<'_>, counters: &[(Id, Value)], from: Id) {
        for (id, counter) in counters {
            let is_its_phi =
                |item: &&Instruction<'_>| item.op == Some(Op::Phi) && item.operands[1] == *id;
            let next = match header.iter().find(is_its_phi) {
                Some(phi) => incoming(phi, from).and_then(|id| self.values.get(&id)),
                None => self.state.variables.get(id),
            };
            let nexts = next.map(Value::leaves).unwrap_or_default();
            for (node, next) in counter.leaves().into_iter().zip(nexts) {
                if let Node::Counter { start, .. } = self.flow.nodes[node] {
                    let is_still = next == node || next == start;
                    self.flow.nodes[node] = if is_still {
                        Node::Merge(vec![start])
                    } else {
                        Node::Counter { start, next }
                    };
                }
            }
        }
    }
}
