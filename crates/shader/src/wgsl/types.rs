//! naga's types as slots and layouts.

use naga::common::wgsl::ToWgsl;
use naga::{
    AddressSpace, ArraySize, Handle, ImageClass, ImageDimension, ScalarKind, StorageAccess,
    TypeInner,
};

use crate::program::{
    Access, MAX_TYPE_DEPTH, Scalar, Slot, StructMember, TOO_DEEP, Texel, Type, UNSUPPORTED_IMAGE,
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
        (_, TypeInner::Sampler { comparison: false }) => Ok(Slot::Sampler),
        (_, &TypeInner::Image { dim: ImageDimension::D2, arrayed: false, class }) => image(class),
        _ => Err(UNSUPPORTED_IMAGE),
    }
}

fn image(class: ImageClass) -> Result<Slot, &'static str> {
    match class {
        ImageClass::Sampled { kind, multi: false } => Ok(Slot::Texture(match kind {
            ScalarKind::Sint => Texel::Sint,
            ScalarKind::Uint => Texel::Uint,
            _ => Texel::Float,
        })),
        ImageClass::Storage { format, access } => Ok(Slot::StorageTexture {
            format: format.to_wgsl().to_owned(),
            access: Access::new(
                access.contains(StorageAccess::LOAD),
                access.contains(StorageAccess::STORE),
            ),
        }),
        _ => Err(UNSUPPORTED_IMAGE),
    }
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
