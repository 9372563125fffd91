//! Images and samplers as slots. Their types leave much open that only their use tells.

use std::collections::{BTreeSet, HashMap, HashSet};

use shader_bench_spirv::{Declarations, Id, Index, Instruction};
use spirv::{Decoration, Dim, ImageFormat, Op};

use super::rewrite::SPLIT_BINDINGS;
use super::scalar::scalar;
use crate::error::{ShaderError, malformed};
use crate::program::{Access, Dimension, Scalar, Slot, Texel, Variable};

/// What an entry point does with images and samplers.
#[derive(Default)]
pub(super) struct ImageUse {
    /// What each loaded value, sampled image and parameter may come from.
    origins: HashMap<Id, Vec<Id>>,
    /// These hold values until [`Self::settle`] adds all that they come from.
    compared: HashSet<Id>,
    read: HashSet<Id>,
    written: HashSet<Id>,
    atomic: HashSet<Id>,
    /// By sampled image. One that only gives its image back samples nothing.
    pairs: HashMap<Id, [Id; 2]>,
}

impl ImageUse {
    pub fn note(&mut self, index: &Index<'_>, item: &Instruction<'_>) {
        let Some(op) = item.op else { return };
        match (op, item.operands) {
            (Op::Load | Op::CopyObject, &[_, id, from, ..]) => {
                self.origins.insert(id, vec![from]);
            }
            (Op::Image, &[_, id, from]) => {
                self.origins.insert(id, vec![from]);
                self.pairs.remove(&from);
            }
            (Op::SampledImage, &[_, id, image, sampler]) => {
                self.origins.insert(id, vec![image, sampler]);
                self.pairs.insert(id, [image, sampler]);
            }
            (Op::FunctionCall, [_, _, callee, arguments @ ..]) => {
                let body = index.functions.get(callee).into_iter().flatten();
                let head = body.take_while(|instruction| instruction.op != Some(Op::Label));
                let parameters =
                    head.filter(|instruction| instruction.op == Some(Op::FunctionParameter));
                for (id, argument) in
                    parameters.filter_map(|parameter| parameter.operands.get(1)).zip(arguments)
                {
                    self.origins.entry(*id).or_default().push(*argument);
                }
            }
            (
                Op::ImageSampleDrefImplicitLod
                | Op::ImageSampleDrefExplicitLod
                | Op::ImageSampleProjDrefImplicitLod
                | Op::ImageSampleProjDrefExplicitLod
                | Op::ImageDrefGather,
                &[_, _, image, ..],
            ) => self.compared.extend([image]),
            (Op::ImageRead, &[_, _, image, ..]) => self.read.extend([image]),
            (Op::ImageWrite, &[image, ..]) => self.written.extend([image]),
            (Op::ImageTexelPointer, &[_, _, image, ..]) => self.atomic.extend([image]),
            _ => {}
        }
    }

    fn upstream(&self, ids: impl IntoIterator<Item = Id>) -> HashSet<Id> {
        let mut pending = Vec::from_iter(ids);
        let mut seen = HashSet::new();
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                pending.extend(self.origins.get(&id).into_iter().flatten());
            }
        }
        seen
    }

    /// Follows each use back to its variables, once all functions have been seen.
    pub fn settle(&mut self) {
        let uses = [&self.compared, &self.read, &self.written, &self.atomic];
        [self.compared, self.read, self.written, self.atomic] =
            uses.map(|ids| self.upstream(ids.iter().copied()));
    }

    pub fn samplings(&self, index: &Index<'_>) -> Vec<[(u32, u32); 2]> {
        let places = |id| {
            Vec::from_iter(self.upstream([id]).iter().filter_map(|&source| index.place(source)))
        };
        let mut found = BTreeSet::new();
        for [images, samplers] in self.pairs.values().map(|pair| pair.map(places)) {
            // A function that is given several of each does not say which go together.
            if images.len() == 1 || samplers.len() == 1 {
                found.extend(
                    images.iter().flat_map(|&image| samplers.iter().map(move |&by| [image, by])),
                );
            }
        }
        found.into_iter().collect()
    }
}

pub(super) fn sampler(index: &Index<'_>, variable: Id, uses: &ImageUse) -> Slot {
    let combined = index.place(variable).and_then(|place| place.1.checked_sub(SPLIT_BINDINGS));
    Slot::Sampler { compares: uses.compared.contains(&variable), combined }
}

/// The sampler of a combined image sampler is called after its texture.
pub(super) fn name_split_samplers(variables: &mut [Variable]) {
    for at in 0..variables.len() {
        let Variable { group, slot: Slot::Sampler { combined: Some(binding), .. }, .. } =
            variables[at]
        else {
            continue;
        };
        let texture = variables
            .iter()
            .find(|variable| (variable.group, variable.binding) == (group, binding));
        let name = texture.and_then(|variable| {
            Some(variable.name.as_ref()?.replace(|c: char| !c.is_alphanumeric(), "_"))
        });
        variables[at].name =
            Some(name.unwrap_or_else(|| format!("binding_{group}_{binding}")) + "_sampler");
    }
}

pub(super) fn image(
    index: &Index<'_>,
    declarations: &Declarations,
    variable: Id,
    ty: Instruction<'_>,
    uses: &ImageUse,
) -> Result<Slot, ShaderError> {
    let &[_, texel, dim, _, arrayed, multisampled, usage, format, ..] = ty.operands else {
        return Err(malformed("an image's type lacks an operand"));
    };
    let lacking = |what: &str| Err(ShaderError::new(format!("wgpu cannot bind {what}")));
    let dimension = match (Dim::from_u32(dim), arrayed != 0) {
        (Some(Dim::Dim1D), false) => Dimension::D1,
        (Some(Dim::Dim2D), false) => Dimension::D2,
        (Some(Dim::Dim2D), true) => Dimension::D2Array,
        (Some(Dim::DimCube), false) => Dimension::Cube,
        (Some(Dim::DimCube), true) => Dimension::CubeArray,
        (Some(Dim::Dim3D), false) => Dimension::D3,
        (Some(Dim::Dim1D), true) => return lacking("an array of one-dimensional images"),
        (Some(Dim::DimBuffer), _) => return lacking("a texel buffer"),
        _ => return lacking("an image of this kind"),
    };
    let texel = match scalar(&*declarations.ty(texel)?)? {
        Scalar::U32 | Scalar::U64 => Texel::Uint,
        Scalar::I32 | Scalar::I64 => Texel::Sint,
        _ if uses.compared.contains(&variable) => Texel::Depth,
        _ => Texel::Float,
    };
    if usage != 2 {
        return Ok(Slot::Texture { texel, dimension, multisampled: multisampled != 0 });
    }
    let dimension = match dimension {
        _ if multisampled != 0 => return lacking("a multisampled storage image"),
        Dimension::Cube | Dimension::CubeArray => {
            return lacking("a cube as a storage image");
        }
        other => other,
    };
    let is_atomic = uses.atomic.contains(&variable);
    let [reads, writes] =
        [&uses.read, &uses.written].map(|users| users.contains(&variable) || is_atomic);
    let may_write = index.decoration(variable, None, Decoration::NonWritable).is_none();
    let access = Access::new(reads, writes || (may_write && !reads));
    let format = ImageFormat::from_u32(format).and_then(format_name);
    Ok(Slot::StorageTexture { format, texel, dimension, access, is_atomic })
}

/// As WGSL has it.
fn format_name(format: ImageFormat) -> Option<String> {
    let name = match format {
        ImageFormat::Unknown => return None,
        ImageFormat::R11fG11fB10f => return Some("rg11b10ufloat".to_owned()),
        _ => format!("{format:?}").to_lowercase(),
    };
    let (channels, suffix) = name.split_at(name.rfind(|c: char| c.is_ascii_digit())? + 1);
    let kind = match suffix {
        "" => "unorm",
        "f" => "float",
        "ui" => "uint",
        "i" => "sint",
        other => other,
    };
    Some(format!("{channels}{kind}"))
}
