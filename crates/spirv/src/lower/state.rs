//! What is known at one point of the walk through an entry point.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::slots::{MAX_SLOTS, Slots};
use crate::error::{Error, Result};
use crate::functions::Functions;
use crate::graph::{BlockId, Graph, Kind, NodeId, SpaceId, Style, Subscript, ZERO};
use crate::index::Index;
use crate::types::{MAX_SCALARS, Type, Types};
use crate::words::{Id, Instruction};

const MAX_NODES: usize = 1 << 18;
/// One instruction can copy thousands of scalars, so those are counted too.
const MAX_SCALARS_HANDLED: usize = 1 << 24;

/// A walk assumes the best: that every loop unrolls, and that every variable stays in registers.
/// It notes here where that fails, and the next walk starts from there.
#[derive(Default)]
pub(super) struct Assumptions {
    /// Variables that need memory.
    pub spilled: HashSet<Id>,
    /// The headers of loops that stay loops, with the slots that change from turn to turn.
    pub rolled: HashMap<Id, BTreeSet<usize>>,
    /// Whether this walk has added to those, so that its graph is of no use.
    pub have_changed: bool,
    /// The first slot and the number of slots of each variable, phi and function result.
    slots: HashMap<Id, (usize, usize)>,
    slots_taken: usize,
}

impl Assumptions {
    /// The first of the `count` slots of `id`, which are the same in every walk.
    pub fn slot(&mut self, id: Id, count: usize) -> Result<usize> {
        let (start, room) = *self.slots.entry(id).or_insert_with(|| {
            self.slots_taken += count;
            (self.slots_taken - count, count)
        });
        if self.slots_taken > MAX_SLOTS {
            return Err(Error::TooLarge);
        }
        if count <= room { Ok(start) } else { Err(Error::UNFIT_OPERAND) }
    }
}

/// An index that must be less than a length.
#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub index: NodeId,
    pub length: NodeId,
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
    pub offset: u64,
    /// In compiled code, the part of the address that is not constant, and what it must be held to.
    pub base: NodeId,
    pub bounds: Vec<Bound>,
    /// What stands for those two in code as it is written.
    pub subscripts: Vec<Subscript>,
}

/// The scalars of a value.
pub(super) type Row = Rc<[NodeId]>;

/// What an id stands for.
#[derive(Clone)]
pub(super) enum Value {
    Scalars(Rc<Type>, Row),
    /// Also a texture or a sampler, which is told by its variable.
    Pointer(Pointer),
    /// A pointer into a texture, with the coordinates.
    Texel(Pointer, Row),
}

/// The latest stores to a space, which all have one base.
#[derive(Default)]
pub(super) struct RecentStores {
    pub last: NodeId,
    pub base: NodeId,
    pub by_offset: HashMap<u64, NodeId>,
    /// The stores after this node have not been read from memory.
    pub read_at: NodeId,
}

pub(super) struct Lowering<'a> {
    pub index: &'a Index<'a>,
    pub functions: &'a Functions<'a>,
    pub assumptions: &'a mut Assumptions,
    pub graph: Graph,
    pub types: Types,
    pub values: HashMap<Id, Value>,
    pub slots: Slots,
    /// The space of each variable in memory, and the slot of the last change to it.
    pub spaces: HashMap<Id, (SpaceId, usize)>,
    /// The same for each storage buffer, by its group and binding.
    pub buffers: HashMap<(u32, u32), (SpaceId, usize)>,
    /// The block in which each space was last written as a whole.
    pub written_whole: HashMap<SpaceId, BlockId>,
    /// The position of each variable among the graph's `unset_variables`.
    unset_variables: HashMap<Id, usize>,
    /// The slots of the last changes to memory that other invocations write.
    pub shared: Vec<usize>,
    pub recent: HashMap<SpaceId, RecentStores>,
    /// Instructions walked so far.
    pub walked: usize,
    /// The calls and loops around this point.
    pub nesting: usize,
    /// The loops around this point that stay loops.
    pub depth: u32,
    scalars_handled: usize,
}

impl<'a> Lowering<'a> {
    pub fn new(
        index: &'a Index<'a>,
        functions: &'a Functions<'a>,
        assumptions: &'a mut Assumptions,
        style: Style,
    ) -> Self {
        Self {
            index,
            functions,
            assumptions,
            graph: Graph::new(style),
            types: Types::default(),
            values: HashMap::new(),
            slots: Slots::default(),
            spaces: HashMap::new(),
            buffers: HashMap::new(),
            written_whole: HashMap::new(),
            unset_variables: HashMap::new(),
            shared: Vec::new(),
            recent: HashMap::new(),
            walked: 0,
            nesting: 0,
            depth: 0,
            scalars_handled: 0,
        }
    }

    pub fn is_as_written(&self) -> bool {
        self.graph.style == Style::AsWritten
    }

    /// Counts work on this many scalars, and fails once the walk has done too much.
    pub fn spend(&mut self, scalars: usize) -> Result<()> {
        self.scalars_handled = self.scalars_handled.saturating_add(scalars);
        let is_small =
            self.scalars_handled <= MAX_SCALARS_HANDLED && self.graph.nodes.count() <= MAX_NODES;
        if is_small { Ok(()) } else { Err(Error::TooLarge) }
    }

    pub fn value(&self, id: Id) -> Result<Value> {
        self.values.get(&id).cloned().ok_or(Error::UNDEFINED_ID)
    }

    /// The type and the scalars of a value, which has at least one.
    pub fn typed(&self, id: Id) -> Result<(Rc<Type>, Row)> {
        match self.value(id)? {
            Value::Scalars(ty, row) if !row.is_empty() => Ok((ty, row)),
            _ => Err(Error::Unknown("a pointer or a texture as a value".to_owned())),
        }
    }

    pub fn row(&self, item: Instruction<'_>, operand: usize) -> Result<Row> {
        Ok(self.typed(item.operand(operand)?)?.1)
    }

    pub fn scalar(&self, item: Instruction<'_>, operand: usize) -> Result<NodeId> {
        Ok(self.row(item, operand)?[0])
    }

    pub fn constant(&self, item: Instruction<'_>, operand: usize) -> Result<u64> {
        self.graph.as_constant(self.scalar(item, operand)?).ok_or(Error::UNFIT_OPERAND)
    }

    pub fn pointer(&self, item: Instruction<'_>, operand: usize) -> Result<Pointer> {
        match self.value(item.operand(operand)?)? {
            Value::Pointer(pointer) => Ok(pointer),
            _ => Err(Error::Unknown("a pointer that is computed".to_owned())),
        }
    }

    pub fn result_type(&self, item: Instruction<'_>) -> Result<Rc<Type>> {
        self.types.get(item.operand(0)?)
    }

    /// Makes `row` the result of an instruction.
    pub fn define(&mut self, item: Instruction<'_>, mut row: Vec<NodeId>) -> Result<()> {
        let ty = self.result_type(item)?;
        self.spend(row.len())?;
        if row.len() != ty.width()? {
            return Err(Error::UNFIT_OPERAND);
        }
        if let Some(number) = ty.number().filter(|_| self.is_as_written()) {
            for node in &mut row {
                if let Some(scalar @ 1..) = self.graph.as_constant(*node) {
                    *node = self.graph.typed_constant(scalar, number, ty.bits);
                }
            }
        }
        self.values.insert(item.operand(1)?, Value::Scalars(ty, row.into()));
        Ok(())
    }

    /// What a variable holds until it is set, or what an `OpUndef` gives.
    pub fn unset(&mut self, id: Id, ty: &Type) -> Result<Vec<NodeId>> {
        if self.is_as_written() {
            return Ok(vec![ZERO; ty.width()?]);
        }
        let variable = *self.unset_variables.entry(id).or_insert_with(|| {
            self.graph.unset_variables.push(self.index.name(id, None));
            self.graph.unset_variables.len() - 1
        });
        let scalars = ty.cells()?.into_iter();
        Ok(scalars
            .map(|(_, scalar)| self.graph.leaf(Kind::Unset { variable, bits: scalar.bits }))
            .collect())
    }

    /// Applies `function` to each component of up to four rows. A scalar stands for all components.
    pub fn each(
        &mut self,
        rows: &[Row],
        mut function: impl FnMut(&mut Graph, [NodeId; 4]) -> NodeId,
    ) -> Vec<NodeId> {
        let count = rows.iter().map(|row| row.len()).max().unwrap_or(0);
        let column = |at: usize| {
            std::array::from_fn(|row| rows.get(row).map_or(ZERO, |row| row[at % row.len()]))
        };
        (0..count).map(|at| function(&mut self.graph, column(at))).collect()
    }

    /// All operands from `first` on, with the width of the first one's scalars.
    pub fn rows(&self, item: Instruction<'_>, first: usize) -> Result<(Vec<Row>, u8)> {
        let rows = (first..item.operands.len()).map(|operand| self.row(item, operand));
        let rows: Vec<_> = rows.collect::<Result<_>>()?;
        if rows.iter().map(|row| row.len()).sum::<usize>() > MAX_SCALARS {
            return Err(Error::TooLarge);
        }
        Ok((rows, self.typed(item.operand(first)?)?.0.bits))
    }
}
