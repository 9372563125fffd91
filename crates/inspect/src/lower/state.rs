//! What is known at one point of the walk through an entry point.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::types::{Type, Types};
use crate::graph::{Graph, SpaceId, Value, ZERO};
use crate::module::{Id, Instruction, Module};
use crate::obstacle::{Obstacle, Result};

/// A walk assumes the best: that every loop unrolls, and that every variable stays in registers.
/// It notes here where that fails, and the next walk knows better.
#[derive(Default)]
pub(super) struct Lessons {
    /// Variables that need memory.
    pub spilled: HashSet<Id>,
    /// The headers of loops that stay loops, with the slots that change from turn to turn.
    pub rolled: HashMap<Id, BTreeSet<usize>>,
    pub is_new: bool,
    /// The first slot of each variable, phi and function result.
    starts: HashMap<Id, usize>,
    slots: usize,
}

impl Lessons {
    pub fn slot(&mut self, id: Id, count: usize) -> usize {
        *self.starts.entry(id).or_insert_with(|| {
            self.slots += count;
            self.slots - count
        })
    }
}

/// The value of each scalar of a variable in registers, and the last change to each in memory.
#[derive(Clone, Default)]
pub(super) struct Slots(pub Vec<Value>);

impl Slots {
    pub fn get(&self, slot: usize) -> Value {
        self.0.get(slot).copied().unwrap_or(ZERO)
    }

    pub fn set(&mut self, start: usize, values: &[Value]) {
        self.0.resize(self.0.len().max(start + values.len()), ZERO);
        self.0[start..start + values.len()].copy_from_slice(values);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub index: Value,
    pub length: Value,
    pub is_signed: bool,
}

#[derive(Clone)]
pub(super) struct Pointer {
    pub variable: Id,
    /// None for a variable in registers.
    pub space: Option<SpaceId>,
    pub ty: Rc<Type>,
    /// In registers, the first slot. In memory, the slot of the last change.
    pub slot: usize,
    /// The part of the address that is not constant.
    pub base: Value,
    pub offset: u64,
    pub bounds: Vec<Bound>,
}

#[derive(Clone)]
pub(super) enum Item {
    Scalars(Rc<Type>, Rc<[Value]>),
    /// Also a texture or a sampler, which is told by its variable.
    Pointer(Pointer),
}

/// The latest stores to a space, which all have one base.
#[derive(Default)]
pub(super) struct Recent {
    pub last: Value,
    pub base: Value,
    /// The store, by its offset.
    pub stores: HashMap<u64, Value>,
    /// The stores after this node have not been read from memory.
    pub read_at: Value,
}

pub(super) struct Lowering<'a> {
    pub module: &'a Module<'a>,
    pub lessons: &'a mut Lessons,
    pub graph: Graph,
    pub types: Types,
    pub items: HashMap<Id, Item>,
    pub slots: Slots,
    /// Each variable in memory.
    pub spaces: HashMap<Id, SpaceId>,
    /// The slots of the last changes to memory that other invocations write.
    pub shared: Vec<usize>,
    pub recent: HashMap<SpaceId, Recent>,
    /// Instructions walked so far.
    pub walked: usize,
    pub calls: usize,
    /// The loops around this point that stay loops.
    pub depth: u32,
}

/// An instruction's operands, each as its scalars.
pub(super) type Row = Rc<[Value]>;

impl<'a> Lowering<'a> {
    pub fn new(module: &'a Module<'a>, lessons: &'a mut Lessons) -> Self {
        Self {
            module,
            lessons,
            graph: Graph::new(),
            types: Types::default(),
            items: HashMap::new(),
            slots: Slots::default(),
            spaces: HashMap::new(),
            shared: Vec::new(),
            recent: HashMap::new(),
            walked: 0,
            calls: 0,
            depth: 0,
        }
    }

    pub fn item(&self, id: Id) -> Result<Item> {
        self.items.get(&id).cloned().ok_or(Obstacle::Malformed)
    }

    pub fn typed(&self, id: Id) -> Result<(Rc<Type>, Row)> {
        match self.item(id)? {
            Item::Scalars(ty, row) if !row.is_empty() => Ok((ty, row)),
            _ => Err(Obstacle::Unknown("a pointer or a texture as a value".to_owned())),
        }
    }

    pub fn row(&self, item: Instruction<'_>, operand: usize) -> Result<Row> {
        Ok(self.typed(item.word(operand)?)?.1)
    }

    pub fn scalar(&self, item: Instruction<'_>, operand: usize) -> Result<Value> {
        Ok(self.row(item, operand)?[0])
    }

    pub fn constant(&self, item: Instruction<'_>, operand: usize) -> Result<u64> {
        self.graph.as_constant(self.scalar(item, operand)?).ok_or(Obstacle::Malformed)
    }

    pub fn pointer(&self, item: Instruction<'_>, operand: usize) -> Result<Pointer> {
        match self.item(item.word(operand)?)? {
            Item::Pointer(pointer) => Ok(pointer),
            Item::Scalars(..) => Err(Obstacle::Unknown("a pointer that is computed".to_owned())),
        }
    }

    pub fn result_type(&self, item: Instruction<'_>) -> Result<Rc<Type>> {
        self.types.get(item.word(0)?)
    }

    pub fn define(&mut self, item: Instruction<'_>, row: Vec<Value>) -> Result<()> {
        let ty = self.result_type(item)?;
        if row.len() != ty.width()? {
            return Err(Obstacle::Malformed);
        }
        self.items.insert(item.word(1)?, Item::Scalars(ty, row.into()));
        Ok(())
    }

    /// Applies `function` to each component of up to four rows. A scalar stands for all components.
    pub fn each(
        &mut self,
        rows: &[Row],
        mut function: impl FnMut(&mut Graph, [Value; 4]) -> Value,
    ) -> Vec<Value> {
        let count = rows.iter().map(|row| row.len()).max().unwrap_or(0);
        let column = |at: usize| {
            std::array::from_fn(|row| rows.get(row).map_or(ZERO, |row| row[at % row.len()]))
        };
        (0..count).map(|at| function(&mut self.graph, column(at))).collect()
    }

    /// All operands from `first` on, with the width of the first one's scalars.
    pub fn rows(&self, item: Instruction<'_>, first: usize) -> Result<(Vec<Row>, u8)> {
        let rows = (first..item.words.len()).map(|operand| self.row(item, operand));
        Ok((rows.collect::<Result<_>>()?, self.typed(item.word(first)?)?.0.bits))
    }
}
