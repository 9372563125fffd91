//! What the code does with each integer that it is given, whatever that is called.
//!
//! Each source is followed forwards through sums and products, to the indexes, comparisons and
//! divisions that it ends in.

use std::collections::{BTreeMap, BTreeSet};

use shader_bench_inspect::rehearsal::{is_test, reads_floats};
use shader_bench_spirv::alu::Alu;
use shader_bench_spirv::graph::{Class, Kind, NodeId};

use super::dataflow::Dataflow;
use crate::items::Source;

const MAX_GRAIN: u64 = 1024;

/// A source with several uses has the last of them in this list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    #[default]
    Other,
    /// It is only tested against constants.
    Flag,
    /// It is added to what varies.
    Offset,
    /// Its multiples go into addresses, and nowhere else.
    Stride,
    /// Its multiples are compared or divided, as those of a filter's step are.
    Factor,
    /// It bounds or divides what varies.
    Extent,
    Shift,
}

/// A comparison in which a source bounds something.
#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub test: NodeId,
    /// What it is compared with.
    pub other: NodeId,
    /// What the source is divided by on the way. None if it is rounded up, or added to something.
    pub divisor: Option<u64>,
}

#[derive(Clone, Default)]
pub(super) struct Uses {
    pub role: Role,
    pub bounds: Vec<Bound>,
    /// The greatest constants that divide the source itself, a sum that it is part of, and a sum
    /// that its multiples are part of. A division that rounds up does not count.
    pub own_divisor: u64,
    pub sum_divisor: u64,
    pub multiple_divisor: u64,
    /// Whether the code also takes what such a division leaves.
    pub has_remainder: bool,
    /// The most bits by which the source itself is shifted to the right.
    pub shift: u32,
    pub is_index: bool,
    /// Whether it is part of the address of a store to a buffer.
    pub scatters: bool,
    /// The width of the floats that its bits are taken for.
    pub float_bits: Option<u8>,
}

/// What has become of a source on its way to a node.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    /// Still the same for all invocations, and divided by this much, as in `Bound::divisor`.
    Fixed(Option<u64>),
    /// The same, and subtracted from something.
    Lowering,
    Added,
    Scaled,
}

struct Walk<'a> {
    flow: &'a Dataflow,
    uses: Uses,
    pending: BTreeSet<(NodeId, Form)>,
    seen: BTreeSet<(NodeId, Form)>,
    /// The variables of loops that start from the source.
    started: BTreeSet<NodeId>,
}

/// The constant that an operation divides by, if it does.
fn constant_divisor(alu: Alu, constant: Option<u64>) -> Option<u64> {
    match alu {
        Alu::Shr | Alu::Sar => 1_u64.checked_shl(u32::try_from(constant?).ok()?),
        Alu::UDiv | Alu::SDiv => constant,
        _ => None,
    }
}

impl Walk<'_> {
    fn note(&mut self, role: Role) {
        self.uses.role = self.uses.role.max(role);
    }

    /// The source ends in something that needs it to be small.
    fn note_steering(&mut self, form: Form) {
        self.note(match form {
            Form::Fixed(_) => Role::Extent,
            Form::Lowering | Form::Added => Role::Offset,
            Form::Scaled => Role::Factor,
        });
    }

    fn follow(&mut self, node: NodeId, form: Form) {
        if self.seen.insert((node, form)) {
            self.pending.insert((node, form));
        }
    }

    fn visit(&mut self, node: NodeId, form: Form, user: NodeId) {
        let flow = self.flow;
        let graph = flow.graph();
        let mixed = match form {
            Form::Fixed(_) | Form::Lowering if !flow.is_fixed[user] => Form::Added,
            _ => form,
        };
        match graph.node(user).kind {
            Kind::Compute(operation) => {
                self.visit_operation(node, form, user, operation.alu, mixed)
            }
            // What a loop adds at each turn is multiplied by the number of turns.
            Kind::Phi if node > user && !self.started.contains(&user) => {
                self.follow(user, Form::Scaled)
            }
            Kind::Phi if node > user => {}
            Kind::Phi => {
                self.started.insert(user);
                self.follow(user, mixed);
            }
            Kind::Load(cell) | Kind::Store(cell) | Kind::Atomic(cell, _)
                if graph.node(user).operands[0] == node =>
            {
                let is_buffer = graph.spaces[cell.space].class == Class::Storage;
                self.uses.is_index = true;
                self.uses.scatters |= is_buffer && matches!(graph.node(user).kind, Kind::Store(_));
                match form {
                    Form::Scaled if is_buffer => self.note(Role::Stride),
                    Form::Scaled => self.note(Role::Factor),
                    _ => self.note(Role::Offset),
                }
            }
            Kind::Load(_) => self.follow(user, mixed),
            Kind::Texture { .. } => self.note_steering(mixed),
            _ => {}
        }
    }

    fn visit_operation(&mut self, node: NodeId, form: Form, user: NodeId, alu: Alu, mixed: Form) {
        let flow = self.flow;
        let graph = flow.graph();
        let [first, second, _] = graph.node(user).operands;
        let other = if first == node { second } else { first };
        let constant = graph.as_constant(other);
        if let Some(divisor) = constant_divisor(alu, constant).filter(|_| first == node) {
            if flow.sources[node].is_some() && divisor.is_power_of_two() {
                self.uses.shift = self.uses.shift.max(divisor.ilog2());
            }
            let added =
                graph.as_result_of(Alu::Add, node).and_then(|[_, last, _]| graph.as_constant(last));
            let rounds_up = added == Some(divisor.wrapping_sub(1));
            let fitting = if divisor <= MAX_GRAIN && !rounds_up { divisor.max(1) } else { 1 };
            match form {
                Form::Fixed(Some(before)) => {
                    let both = (before * fitting).min(MAX_GRAIN);
                    self.uses.own_divisor = self.uses.own_divisor.max(both);
                    return self.follow(user, Form::Fixed(Some(both)));
                }
                Form::Fixed(None) | Form::Lowering => {}
                Form::Added => self.uses.sum_divisor = self.uses.sum_divisor.max(fitting),
                Form::Scaled => {
                    self.uses.multiple_divisor = self.uses.multiple_divisor.max(fitting)
                }
            }
            return self.follow(user, form);
        }
        match alu {
            Alu::And | Alu::URem | Alu::SRem if constant.is_some() && first == node => {
                self.uses.has_remainder = true;
                if flow.is_fixed[user] {
                    self.follow(user, Form::Lowering);
                }
            }
            Alu::Eq if flow.is_fixed[user] => self.note(Role::Flag),
            _ if is_test(alu) && !reads_floats(alu) => {
                let is_flag = constant.is_some() && flow.is_fixed[user];
                if is_flag {
                    self.note(Role::Flag);
                } else {
                    self.note_steering(form);
                }
                if !flow.is_fixed[user] && form != Form::Scaled {
                    let divisor = if let Form::Fixed(divisor) = form { divisor } else { None };
                    self.uses.bounds.push(Bound { test: user, other, divisor });
                }
                if !matches!(alu, Alu::Eq | Alu::ULess | Alu::SLess) {
                    self.follow(user, mixed);
                }
            }
            Alu::Shl | Alu::Shr | Alu::Sar if second == node && flow.is_fixed[node] => {
                self.note(Role::Shift);
            }
            Alu::UDiv | Alu::SDiv | Alu::URem | Alu::SRem | Alu::UMulHigh => {
                self.note_steering(form);
                if flow.is_fixed[user] {
                    self.follow(user, Form::Fixed(None));
                }
            }
            Alu::Mul if flow.is_fixed[node] && !flow.is_fixed[other] => {
                self.follow(user, Form::Scaled)
            }
            Alu::Sub if second == node && form == Form::Scaled => self.note(Role::Factor),
            Alu::Sub if second == node && flow.is_fixed[user] => self.follow(user, Form::Lowering),
            Alu::Add | Alu::Sub if matches!(mixed, Form::Fixed(_)) => {
                self.follow(user, Form::Fixed(None));
            }
            Alu::Select if first == node => {}
            Alu::Add | Alu::Sub | Alu::Mul | Alu::Shl | Alu::Offset | Alu::Select | Alu::Or => {
                self.follow(user, mixed);
            }
            Alu::UResize | Alu::SResize | Alu::Xor | Alu::And => self.follow(user, mixed),
            Alu::UToFloat | Alu::SToFloat if form == Form::Scaled => self.note(Role::Factor),
            _ => {}
        }
    }
}

/// The width of the floats that the bits of these integers are taken for, if they are.
fn float_bits(flow: &Dataflow, mut pending: Vec<NodeId>) -> Option<u8> {
    let mut seen = BTreeSet::new();
    let mut narrowest = None;
    while let Some(node) = pending.pop() {
        for &user in flow.users[node].iter().filter(|&&user| seen.insert(user)) {
            let is_first = flow.graph().node(user).operands[0] == node;
            match flow.graph().node(user).kind {
                Kind::Compute(operation) if reads_floats(operation.alu) => {
                    narrowest = Some(operation.bits.min(narrowest.unwrap_or(u8::MAX)));
                }
                Kind::Compute(operation) => {
                    let moves_bits = match operation.alu {
                        Alu::Shr | Alu::Shl | Alu::UResize => is_first,
                        Alu::Select => !is_first,
                        alu => matches!(alu, Alu::And | Alu::Or),
                    };
                    pending.extend(moves_bits.then_some(user));
                }
                Kind::Load(_) if !is_first => pending.push(user),
                Kind::Phi => pending.push(user),
                _ => {}
            }
        }
    }
    narrowest
}

/// The uses of each source that `is_integer` accepts.
pub(super) fn uses(flow: &Dataflow, is_integer: impl Fn(Source) -> bool) -> BTreeMap<Source, Uses> {
    let of_source = |readers: Vec<NodeId>| {
        let mut walk = Walk {
            flow,
            uses: Uses { float_bits: float_bits(flow, readers.clone()), ..Uses::default() },
            pending: BTreeSet::new(),
            seen: BTreeSet::new(),
            started: BTreeSet::new(),
        };
        for reader in readers {
            walk.follow(
                reader,
                if flow.is_fixed[reader] { Form::Fixed(Some(1)) } else { Form::Added },
            );
        }
        // In the order of the nodes, so that a loop is entered before it is gone round.
        while let Some((node, form)) = walk.pending.pop_first() {
            flow.users[node].iter().for_each(|&user| walk.visit(node, form, user));
        }
        walk.uses
    };
    let readers = flow.readers().into_iter().filter(|(source, _)| is_integer(*source));
    readers.map(|(source, readers)| (source, of_source(readers))).collect()
}
