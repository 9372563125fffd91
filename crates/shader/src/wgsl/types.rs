//! naga's types as slots and layouts.

use naga::common::wgsl::ToWgsl;
use naga::{
    AddressSpace, ArraySize, Handle, ImageClass, ImageDimension, ScalarKind, StorageAccess,
    TypeInner,
};

use crate::pipeline::{Interpolation, InterpolationKind, PipelineMode, Sampling};
use crate::program::{
    Access, Dimension, Location, MAX_TYPE_DEPTH, Scalar, Slot, StructMember, TOO_DEEP, Texel, Type,
    UNBINDABLE,
};

pub(super) fn slot(
    module: &naga::Module,
    global: &naga::GlobalVariable,
) -> Result<Slot, &'static str> {
    match (global.space, &module.types[global.ty].inner) {
        (AddressSpace::Uniform, _) => Ok(Slot::Uniform(layout(module, global.ty, 0)?)),
        (AddressSpace::Storage { access }, _) => Ok(Slot::Storage {
            ty: layout(module, global.ty, 0)?,
            writable: access.contains(StorageAccess::STORE),
        }),
        (_, &TypeInner::Sampler { comparison }) => {
            Ok(Slot::Sampler { compares: comparison, combined: None })
        }
        (_, &TypeInner::Image { dim, arrayed, class }) => image(dim, arrayed, class),
        _ => Err(UNBINDABLE),
    }
}

fn image(dim: ImageDimension, arrayed: bool, class: ImageClass) -> Result<Slot, &'static str> {
    let dimension = match (dim, arrayed) {
        (ImageDimension::D1, false) => Dimension::D1,
        (ImageDimension::D2, false) => Dimension::D2,
        (ImageDimension::D2, true) => Dimension::D2Array,
        (ImageDimension::Cube, false) => Dimension::Cube,
        (ImageDimension::Cube, true) => Dimension::CubeArray,
        (ImageDimension::D3, false) => Dimension::D3,
        _ => return Err("wgpu has no arrays of one- or three-dimensional textures"),
    };
    let texel = |kind| match kind {
        ScalarKind::Sint => Texel::Sint,
        ScalarKind::Uint => Texel::Uint,
        _ => Texel::Float,
    };
    Ok(match class {
        ImageClass::Sampled { kind, multi } => {
            Slot::Texture { texel: texel(kind), dimension, multisampled: multi }
        }
        ImageClass::Depth { multi } => {
            Slot::Texture { texel: Texel::Depth, dimension, multisampled: multi }
        }
        ImageClass::Storage { format, access } => Slot::StorageTexture {
            format: Some(format.to_wgsl().to_owned()),
            texel: texel(naga::Scalar::from(format).kind),
            dimension,
            access: Access::new(
                access.contains(StorageAccess::LOAD),
                access.contains(StorageAccess::STORE),
            ),
            is_atomic: access.contains(StorageAccess::ATOMIC),
        },
        ImageClass::External => {
            return Err("an external texture is a video's, and cannot be supplied");
        }
    })
}

/// An argument or a result of an entry point, or else its members, each with its name and binding.
pub(super) fn bound_parts<'a>(
    module: &'a naga::Module,
    (name, ty, binding): (Option<&'a String>, Handle<naga::Type>, &'a Option<naga::Binding>),
) -> Vec<(Option<&'a String>, Handle<naga::Type>, &'a naga::Binding)> {
    match (binding, &module.types[ty].inner) {
        (Some(binding), _) => vec![(name, ty, binding)],
        (None, TypeInner::Struct { members, .. }) => members
            .iter()
            .flat_map(|member| {
                bound_parts(module, (member.name.as_ref(), member.ty, &member.binding))
            })
            .collect(),
        _ => Vec::new(),
    }
}

pub(super) fn location(
    module: &naga::Module,
    (name, ty, binding): (Option<&String>, Handle<naga::Type>, &naga::Binding),
) -> Option<Location> {
    let &naga::Binding::Location { location, interpolation, sampling, blend_src, .. } = binding
    else {
        return None;
    };
    let (size, of) = module.types[ty].inner.vector_size_and_scalar()?;
    let kind = match interpolation {
        None | Some(naga::Interpolation::Perspective) => InterpolationKind::Perspective,
        Some(naga::Interpolation::Linear) => InterpolationKind::Linear,
        Some(naga::Interpolation::Flat) => InterpolationKind::Flat,
        Some(naga::Interpolation::PerVertex) => InterpolationKind::PerVertex,
    };
    let sampling = sampling.map(|sampling| match sampling {
        naga::Sampling::Center => Sampling::Center,
        naga::Sampling::Centroid => Sampling::Centroid,
        naga::Sampling::Sample => Sampling::Sample,
        naga::Sampling::First => Sampling::First,
        naga::Sampling::Either => Sampling::Either,
    });
    Some(Location {
        location,
        name: name.cloned(),
        scalar: scalar(of).ok()?,
        components: size.map_or(1, |size| size as u32),
        interpolation: Interpolation { kind, sampling },
        stands_for: location,
        used: true,
        is_second_source: blend_src == Some(1),
    })
}

/// `outputs` are the bindings of the entry point's result.
pub(super) fn modes<'a>(
    point: &naga::EntryPoint,
    mut outputs: impl Iterator<Item = &'a naga::Binding>,
) -> Vec<PipelineMode> {
    let invariant = naga::Binding::BuiltIn(naga::BuiltIn::Position { invariant: true });
    let is_invariant = outputs.any(|binding| *binding == invariant);
    let depth = point.early_depth_test.map(|test| match test {
        naga::EarlyDepthTest::Force => PipelineMode::EarlyTests,
        naga::EarlyDepthTest::Allow { conservative } => match conservative {
            naga::ConservativeDepth::GreaterEqual => PipelineMode::DepthGreater,
            naga::ConservativeDepth::LessEqual => PipelineMode::DepthLess,
            naga::ConservativeDepth::Unchanged => PipelineMode::DepthUnchanged,
        },
    });
    is_invariant.then_some(PipelineMode::InvariantPosition).into_iter().chain(depth).collect()
}

pub(super) fn layout(
    module: &naga::Module,
    ty: Handle<naga::Type>,
    depth: u32,
) -> Result<Type, &'static str> {
    if depth > MAX_TYPE_DEPTH {
        return Err(TOO_DEEP);
    }
    let inner = &module.types[ty].inner;
    Ok(match *inner {
        TypeInner::Scalar(of) | TypeInner::Atomic(of) => Type::Scalar(scalar(of)?),
        TypeInner::Vector { size, scalar: of } => {
            Type::Vector { scalar: scalar(of)?, length: size as u32 }
        }
        TypeInner::Matrix { columns, rows, scalar: of } => Type::Matrix {
            scalar: scalar(of)?,
            columns: columns as u32,
            rows: rows as u32,
            column_stride: u64::from(inner.size(module.to_ctx()) / columns as u32),
            row_stride: of.width.into(),
        },
        TypeInner::Array { base, size, stride } => Type::Array {
            element: Box::new(layout(module, base, depth + 1)?),
            length: match size {
                ArraySize::Constant(length) => Some(length.get().into()),
                ArraySize::Dynamic => None,
                ArraySize::Pending(_) => return Err("a buffer's length cannot be an override"),
            },
            stride: stride.into(),
        },
        TypeInner::Struct { ref members, span } => {
            let member = |member: &naga::StructMember| {
                let ty = layout(module, member.ty, depth + 1)?;
                Ok(StructMember { name: member.name.clone(), offset: member.offset.into(), ty })
            };
            Type::structure(members.iter().map(member).collect::<Result<_, &str>>()?, span.into())?
        }
        _ => return Err("arrays of bindings are not supported"),
    })
}

fn scalar(scalar: naga::Scalar) -> Result<Scalar, &'static str> {
    Ok(match (scalar.kind, scalar.width) {
        (ScalarKind::Uint, 2) => Scalar::U16,
        (ScalarKind::Uint, 4) => Scalar::U32,
        (ScalarKind::Uint, 8) => Scalar::U64,
        (ScalarKind::Sint, 2) => Scalar::I16,
        (ScalarKind::Sint, 4) => Scalar::I32,
        (ScalarKind::Sint, 8) => Scalar::I64,
        (ScalarKind::Float, 2) => Scalar::F16,
        (ScalarKind::Float, 4) => Scalar::F32,
        (ScalarKind::Float, 8) => Scalar::F64,
        _ => return Err("its type cannot be shared with the host"),
    })
}
