//! What is known at one point of the walk through the code.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use crate::flow::{Flow, Node, NodeId, Operation, Place};
use crate::program::{Type, Variable};
use crate::spirv::types::Types;
use crate::spirv::words::{Id, Index};

/// Bounds the work, which inlining could double at each level of calls.
const MAX_STEPS: usize = 400_000;
const MAX_NODES: usize = 20_000;
pub(super) const MAX_DEPTH: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    /// Also stands for every part of something that is not taken apart, such as an array.
    Scalar(NodeId),
    Parts(Rc<[Value]>),
    Pointer(Pointer),
    Texture(Place),
}

impl Value {
    pub fn leaves(&self) -> Vec<NodeId> {
        match self {
            Self::Scalar(node) => vec![*node],
            Self::Parts(parts) => parts.iter().flat_map(Self::leaves).collect(),
            _ => Vec::new(),
        }
    }

    pub fn part(&self, position: usize) -> Self {
        match self {
            Self::Parts(parts) => parts.get(position).unwrap_or(self).clone(),
            _ => self.clone(),
        }
    }

    pub fn width(&self) -> Option<usize> {
        if let Self::Parts(parts) = self { Some(parts.len()) } else { None }
    }
}

/// What holds at one point of the code.
#[derive(Clone, Default)]
pub(super) struct State {
    pub variables: BTreeMap<Id, Value>,
    pub conditions: Vec<(NodeId, bool)>,
}

pub(super) struct Walk<'a> {
    pub index: &'a Index<'a>,
    pub types: Types<'a>,
    pub variables: &'a [Variable],
    pub workgroup_size: [u32; 3],
    pub flow: Flow,
    pub values: HashMap<Id, Value>,
    /// For each workgroup variable, all that is ever stored in it.
    pub shared: HashMap<Id, NodeId>,
    pub state: State,
    pub steps: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Pointer {
    /// Into a variable of one thread, or of its workgroup. `ty` is what is pointed to.
    Variable {
        id: Id,
        ty: Id,
        path: Vec<NodeId>,
    },
    Buffer {
        address: Address,
        ty: Type,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Address {
    pub place: Place,
    pub offset: u64,
    pub indexes: Vec<(NodeId, u64)>,
    pub position: Vec<NodeId>,
}

impl Pointer {
    pub fn variable(&self) -> Option<Id> {
        if let Self::Variable { id, .. } = self { Some(*id) } else { None }
    }
}

impl Walk<'_> {
    pub fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps += steps;
        (self.steps < MAX_STEPS && self.flow.nodes.len() < MAX_NODES).then_some(())
    }

    pub fn unknown(&mut self) -> Value {
        Value::Scalar(self.flow.apply(Operation::Other, &[]))
    }

    pub fn value(&mut self, id: Id) -> Value {
        self.values.get(&id).cloned().unwrap_or_else(|| self.unknown())
    }

    pub fn scalar(&mut self, value: &Value) -> NodeId {
        match value.leaves()[..] {
            [only] => only,
            ref several => self.flow.add(Node::Merge(several.to_vec())),
        }
    }
}
