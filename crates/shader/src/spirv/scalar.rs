//! SPIR-V's scalar types as those that the host knows.

use shader_bench_spirv::Error;
use shader_bench_spirv::types::{Form, Number, Type};

use crate::error::ShaderError;
use crate::program::{Scalar, TOO_DEEP};

pub(super) fn scalar(ty: &Type) -> Result<Scalar, ShaderError> {
    Ok(match (&ty.form, ty.bits) {
        (Form::Scalar(Number::Unsigned), 8) => Scalar::U8,
        (Form::Scalar(Number::Unsigned), 16) => Scalar::U16,
        (Form::Scalar(Number::Unsigned), 32) => Scalar::U32,
        (Form::Scalar(Number::Unsigned), 64) => Scalar::U64,
        (Form::Scalar(Number::Signed), 8) => Scalar::I8,
        (Form::Scalar(Number::Signed), 16) => Scalar::I16,
        (Form::Scalar(Number::Signed), 32) => Scalar::I32,
        (Form::Scalar(Number::Signed), 64) => Scalar::I64,
        (Form::Scalar(Number::Float), 16) => Scalar::F16,
        (Form::Scalar(Number::Float), 32) => Scalar::F32,
        (Form::Scalar(Number::Float), 64) => Scalar::F64,
        (Form::Unknown(Error::TooLarge), _) => return Err(ShaderError::new(TOO_DEEP)),
        (Form::Unknown(why @ Error::Malformed(_)), _) => return Err(why.clone().into()),
        _ => return Err(ShaderError::new("it holds a type that wgpu cannot share with the host")),
    })
}
