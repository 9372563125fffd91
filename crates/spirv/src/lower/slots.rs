//! The values of all variables at one point of the code.
//!
//! Every branch takes a copy, and every join compares copies. So they are a persistent radix tree,
//! in which a copy costs nothing and a comparison only visits what has changed.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::graph::{NodeId, ZERO};

const FAN: usize = 16;
/// The tree has room for the slots below this.
pub(super) const MAX_SLOTS: usize = FAN.pow(5);

/// A slot holds one scalar of a variable in registers, or the last change to a variable in memory.
#[derive(Clone, Default)]
pub(super) enum Slots {
    #[default]
    Zeros,
    Leaf(Rc<[NodeId; FAN]>),
    Branch(Rc<[Slots; FAN]>),
}

impl Slots {
    pub fn get(&self, slot: usize) -> NodeId {
        let mut tree = self;
        let mut span = MAX_SLOTS;
        loop {
            span /= FAN;
            match tree {
                Self::Zeros => return ZERO,
                Self::Leaf(nodes) => return nodes[slot % FAN],
                Self::Branch(children) => tree = &children[slot / span % FAN],
            }
        }
    }

    pub fn set(&mut self, start: usize, nodes: &[NodeId]) {
        for (slot, &node) in (start..).zip(nodes) {
            if self.get(slot) != node {
                self.set_within(MAX_SLOTS, slot, node);
            }
        }
    }

    /// `span` is how many slots this part of the tree stands for.
    fn set_within(&mut self, span: usize, slot: usize, node: NodeId) {
        match self {
            Self::Zeros => {
                *self = if span == FAN {
                    Self::Leaf(Rc::default())
                } else {
                    Self::Branch(Rc::default())
                };
                self.set_within(span, slot, node);
            }
            Self::Leaf(nodes) => Rc::make_mut(nodes)[slot % FAN] = node,
            Self::Branch(children) => {
                let span = span / FAN;
                Rc::make_mut(children)[slot / span % FAN].set_within(span, slot, node);
            }
        }
    }

    /// Adds the slots in which the two differ.
    pub fn add_differences(&self, other: &Self, found: &mut BTreeSet<usize>) {
        self.compare(other, 0, MAX_SLOTS, found);
    }

    fn compare(&self, other: &Self, start: usize, span: usize, found: &mut BTreeSet<usize>) {
        match (self, other) {
            (Self::Zeros, Self::Zeros) => {}
            (Self::Leaf(own), Self::Leaf(others)) if Rc::ptr_eq(own, others) => {}
            (Self::Branch(own), Self::Branch(others)) if Rc::ptr_eq(own, others) => {}
            _ if span == FAN => {
                found
                    .extend((start..start + FAN).filter(|&slot| self.get(slot) != other.get(slot)));
            }
            _ => {
                let span = span / FAN;
                for at in 0..FAN {
                    self.child(at).compare(other.child(at), start + at * span, span, found);
                }
            }
        }
    }

    fn child(&self, at: usize) -> &Self {
        match self {
            Self::Branch(children) => &children[at],
            _ => &Self::Zeros,
        }
    }
}
