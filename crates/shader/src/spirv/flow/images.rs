//! Reads of textures, and questions about their size.

use spirv::{ImageOperands, Op};

use super::walk::{Address, Value, Walk};
use crate::Dimension;
use crate::flow::{Effect, LAYERS, Node, NodeId, Operation, Place};
use crate::spirv::words::Id;

/// How many operands stand between an access's coordinates and its optional ones.
fn extra_operands(op: Op) -> Option<usize> {
    match op {
        Op::ImageFetch
        | Op::ImageRead
        | Op::ImageSampleExplicitLod
        | Op::ImageSampleImplicitLod => Some(0),
        Op::ImageSampleDrefExplicitLod
        | Op::ImageSampleDrefImplicitLod
        | Op::ImageGather
        | Op::ImageDrefGather => Some(1),
        _ => None,
    }
}

pub(super) fn is_access(op: Op) -> bool {
    extra_operands(op).is_some()
        || matches!(op, Op::ImageQuerySize | Op::ImageQuerySizeLod | Op::ImageTexelPointer)
}

pub(super) fn texel(place: Place, position: Vec<NodeId>) -> Address {
    Address { place, offset: 0, indexes: position.iter().map(|&it| (it, 0)).collect(), position }
}

impl Walk<'_> {
    /// `given` and `words` are the operands after the image, as values and as they are written.
    pub(super) fn access(
        &mut self,
        op: Op,
        ty: Id,
        place: Place,
        given: &[Value],
        words: &[u32],
    ) -> Option<Value> {
        if op == Op::ImageTexelPointer {
            self.touch(&texel(place, given.first()?.leaves()), Effect::Atomic, Vec::new());
            return None;
        }
        let Some(extra) = extra_operands(op) else {
            return Some(self.shaped(ty, |axis| Node::Side(place, axis)));
        };
        let mut position = given.first()?.leaves();
        let is_fetch = matches!(op, Op::ImageFetch | Op::ImageRead);
        let options = ImageOperands::from_bits_truncate(words.get(1 + extra).copied().unwrap_or(0));
        let first = given.get(2 + extra).and_then(|it| it.leaves().pop());
        let picked = first.filter(|&it| self.flow.constant(it) != Some(0.0));
        let level = picked.filter(|_| options.intersects(ImageOperands::LOD | ImageOperands::BIAS));
        self.flow.picks_levels |=
            !is_fetch && (level.is_some() || options.contains(ImageOperands::GRAD));

        let variable = self.variables.iter().find(|it| Some((it.group, it.binding)) == place);
        let layer = match variable.and_then(|it| it.slot.texture()) {
            Some((_, Dimension::D2Array)) if !is_fetch => position.get(2),
            Some((_, Dimension::CubeArray)) => position.get(3),
            _ => None,
        };
        self.flow.fixed_indexes.extend(layer.into_iter().chain(&level).map(|&it| (it, LAYERS)));
        // The coordinates of a smaller level say little of the texture's size.
        for coordinate in position.iter_mut().filter(|_| level.is_some()) {
            *coordinate = self.flow.apply(Operation::Other, &[*coordinate]);
        }
        let address = texel(place, position);
        if is_fetch {
            self.touch(&address, Effect::Read, Vec::new());
        }
        Some(self.shaped(ty, |channel| Node::Load {
            place,
            offset: channel as u64,
            indexes: address.indexes.clone(),
        }))
    }

    /// A scalar or a vector, with a node for each of its components.
    fn shaped(&mut self, ty: Id, node: impl Fn(usize) -> Node) -> Value {
        let item = self.index.definition(ty).ok().filter(|it| it.op == Some(Op::TypeVector));
        let mut part = |at| Value::Scalar(self.flow.add(node(at)));
        match item.and_then(|it| it.operands.get(2)) {
            Some(&count) => Value::Parts((0..count.min(4) as usize).map(part).collect()),
            None => part(0),
        }
    }
}
