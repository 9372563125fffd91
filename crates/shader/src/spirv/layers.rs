//! Not every adapter can bind an array of textures. So an array of flat textures becomes one texture,
//! and the index into it picks a layer.

use std::collections::{HashMap, HashSet};

use shader_bench_spirv::{Id, Index, Instruction, instructions};
use spirv::{Capability, Decoration, Dim, Op, StorageClass};

use super::writer::{Writer, interface_start};
use crate::error::ShaderError;

const OF_ARRAYS: [Capability; 6] = [
    Capability::RuntimeDescriptorArray,
    Capability::ShaderNonUniform,
    Capability::SampledImageArrayDynamicIndexing,
    Capability::SampledImageArrayNonUniformIndexing,
    Capability::StorageImageArrayDynamicIndexing,
    Capability::StorageImageArrayNonUniformIndexing,
];

/// The texture with layers that an array has become.
#[derive(Clone, Copy)]
struct Texture {
    variable: Id,
    /// The types of the image, of what the variable holds, and of the image with a sampler.
    image: Id,
    held: Id,
    sampled: Option<Id>,
}

/// Of floats and of integers: the types of one, two and three.
#[derive(Default)]
struct Types {
    floats: [Id; 3],
    integers: [Id; 3],
    /// One integer that is 0, and two.
    zeros: [Id; 2],
}

struct Rewrite<'a> {
    index: &'a Index<'a>,
    out: Writer<'a>,
    types: Types,
    textures: HashMap<Id, Texture>,
    /// Each pointer to an element and each value that comes of one, with its index.
    elements: HashMap<Id, (Texture, Id)>,
}

fn is_for_arrays(capability: &Instruction<'_>) -> bool {
    OF_ARRAYS.iter().any(|&own| capability.operands == [own as u32])
}

/// The type of a variable's elements, if it is an array of resources.
fn element<'a>(index: &Index<'a>, variable: &Instruction<'_>) -> Option<Instruction<'a>> {
    let &[pointer, _, class] = variable.operands else { return None };
    let array = index.definition(index.definition(pointer).ok()?.operand(2).ok()?).ok()?;
    let is_array = class == StorageClass::UniformConstant as u32
        && matches!(array.op, Some(Op::TypeArray | Op::TypeRuntimeArray));
    index.definition(array.operand(1).ok().filter(|_| is_array)?).ok()
}

impl Rewrite<'_> {
    /// None unless the elements are flat, with no layers or samples of their own.
    fn declare(&mut self, variable: Id, element: Instruction<'_>) -> Option<()> {
        let (index, out) = (self.index, &mut self.out);
        let is_combined = element.op == Some(Op::TypeSampledImage);
        let image =
            if is_combined { index.definition(element.operand(1).ok()?).ok()? } else { element };
        let &[_, texel, dim, depth, 0, 0, usage, format] = image.operands else { return None };
        (dim == Dim::Dim2D as u32).then_some(())?;
        let image = out.ty(index, Op::TypeImage, &[texel, dim, depth, 1, 0, usage, format]);
        let sampled = (usage == 1).then(|| out.ty(index, Op::TypeSampledImage, &[image]));
        let held = sampled.filter(|_| is_combined).unwrap_or(image);
        let class = StorageClass::UniformConstant as u32;
        let pointer = out.ty(index, Op::TypePointer, &[class, held]);
        out.put(Op::Variable, &[pointer, variable, class]);
        self.textures.insert(variable, Texture { variable, image, held, sampled });
        Some(())
    }

    fn declare_types(&mut self) {
        let (index, out) = (self.index, &mut self.out);
        let scalars = [out.ty(index, Op::TypeFloat, &[32]), out.ty(index, Op::TypeInt, &[32, 1])];
        let [floats, integers] = scalars.map(|one| {
            let [two, three] = [2, 3].map(|count| out.ty(index, Op::TypeVector, &[one, count]));
            [one, two, three]
        });
        let zeros = [0, 1].map(|at| out.value(Op::ConstantNull, integers[at], &[]));
        self.types = Types { floats, integers, zeros };
    }

    fn place(&mut self, coordinates: Id, layer: Id) -> Id {
        let [one, two, three] = self.types.floats;
        let flat = self.out.value(Op::VectorShuffle, two, &[coordinates, coordinates, 0, 1]);
        let layer = self.out.value(Op::ConvertSToF, one, &[layer]);
        self.out.value(Op::CompositeConstruct, three, &[flat, layer])
    }

    /// Adding 0 makes integers signed, whatever they were.
    fn texel(&mut self, coordinates: Id, layer: Id) -> Id {
        let Types { integers: [one, two, three], zeros, .. } = self.types;
        let flat = self.out.value(Op::IAdd, two, &[coordinates, zeros[1]]);
        let layer = self.out.value(Op::IAdd, one, &[layer, zeros[0]]);
        self.out.value(Op::CompositeConstruct, three, &[flat, layer])
    }

    /// An instruction of a function. None if it does something with an element that a layer cannot stand for.
    fn instruction(&mut self, item: &Instruction<'_>) -> Option<()> {
        use Op::*;
        let subject = item.operands.get(if item.op == Some(ImageWrite) { 0 } else { 2 });
        let element = subject.and_then(|id| self.elements.get(id)).copied();
        match (item.op, item.operands, element) {
            (Some(AccessChain | InBoundsAccessChain), &[_, id, array, at], _)
                if self.textures.contains_key(&array) =>
            {
                self.elements.insert(id, (self.textures[&array], at));
            }
            (
                Some(op @ (Load | SampledImage | Image)),
                &[_, id, from, ref rest @ ..],
                Some((texture, at)),
            ) => {
                let (ty, from) = match op {
                    Load => (texture.held, texture.variable),
                    Image => (texture.image, from),
                    _ => (texture.sampled?, from),
                };
                self.out.put(op, &[&[ty, id, from], rest].concat());
                self.elements.insert(id, (texture, at));
            }
            (Some(ImageWrite), &[image, place, ref rest @ ..], Some((_, at))) => {
                let place = self.texel(place, at);
                self.out.put(ImageWrite, &[&[image, place], rest].concat());
            }
            (
                Some(op @ (ImageQuerySize | ImageQuerySizeLod)),
                &[ty, id, ref rest @ ..],
                Some(_),
            ) => {
                let Types { integers: [_, two, three], zeros, .. } = self.types;
                let all = self.out.value(op, three, rest);
                let flat = self.out.value(VectorShuffle, two, &[all, all, 0, 1]);
                self.out.put(IAdd, &[ty, id, flat, zeros[1]]);
            }
            (Some(ImageQueryLevels | ImageQueryLod), _, Some(_)) => self.out.copy(item),
            (Some(op), &[ty, id, image, place, ref rest @ ..], Some((_, at))) => {
                let place = match op {
                    ImageFetch | ImageRead => self.texel(place, at),
                    ImageSampleImplicitLod
                    | ImageSampleExplicitLod
                    | ImageSampleDrefImplicitLod
                    | ImageSampleDrefExplicitLod
                    | ImageGather
                    | ImageDrefGather => self.place(place, at),
                    _ => return None,
                };
                self.out.put(op, &[&[ty, id, image, place], rest].concat());
            }
            (Some(FunctionCall | Phi | Select | Store | CopyObject | Load), operands, _) => {
                let ids = if item.op == Some(Load) { operands.get(2..3)? } else { operands };
                let is_own = |id| self.elements.contains_key(id) || self.textures.contains_key(id);
                (!ids.iter().any(is_own)).then(|| self.out.copy(item))?;
            }
            _ => self.out.copy(item),
        }
        Some(())
    }
}

/// An array that no function mentions is left out. Where another cannot be changed, the module stays as it is.
pub(super) fn in_place_of_arrays(
    words: &[u32],
    index: &Index<'_>,
) -> Result<Vec<u32>, ShaderError> {
    let variables = index.all(Op::Variable);
    let arrays = Vec::from_iter(
        variables.filter_map(|own| Some((own.operand(1).ok()?, element(index, &own)?))),
    );
    // An optimiser drops an unused array, and leaves its capability.
    if arrays.is_empty() && !index.all(Op::Capability).any(|own| is_for_arrays(&own)) {
        return Ok(words.to_vec());
    }
    let code = index.functions.values().flatten().filter(|item| item.op != Some(Op::Line));
    let mentioned: HashSet<_> = code.flat_map(|item| item.operands.iter().skip(2)).collect();
    let is_array = |id: &Id| arrays.iter().any(|(array, _)| array == id);
    let is_dropped = |id: &Id| is_array(id) && !mentioned.contains(id);
    let (textures, elements) = Default::default();
    let mut rewrite =
        Rewrite { index, out: Writer::new(words)?, types: Types::default(), textures, elements };
    let mut is_in_code = false;
    let mut copy = |item: Instruction<'_>| {
        if item.op == Some(Op::Function) && !std::mem::replace(&mut is_in_code, true) {
            rewrite.declare_types();
            let mut kept = arrays.iter().filter(|(id, _)| !is_dropped(id));
            kept.try_for_each(|&(id, element)| rewrite.declare(id, element))?;
        }
        match (item.op, item.operands) {
            _ if is_in_code => rewrite.instruction(&item)?,
            (Some(Op::Capability), _) if is_for_arrays(&item) => {}
            (Some(Op::Extension), _) if item.string(0) == "SPV_EXT_descriptor_indexing" => {}
            (Some(Op::Decorate), &[_, own]) if own == Decoration::NonUniform as u32 => {}
            (Some(Op::Decorate | Op::Name), [id, ..]) if is_dropped(id) => {}
            (Some(Op::Variable), [_, id, ..]) if is_array(id) => {}
            (Some(Op::EntryPoint), operands) => {
                let (head, interface) = operands.split_at(interface_start(operands));
                let kept = interface.iter().filter(|id| !is_dropped(id));
                rewrite.out.put(Op::EntryPoint, &Vec::from_iter(head.iter().chain(kept).copied()));
            }
            _ => rewrite.out.copy(&item),
        }
        Some(())
    };
    let is_done = instructions(words).try_for_each(&mut copy).is_some();
    Ok(if is_done { rewrite.out.words } else { words.to_vec() })
}
