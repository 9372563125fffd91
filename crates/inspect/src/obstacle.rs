//! Why a call's work is not counted.

use shader_bench_spirv::Error;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error("it uses {0}, which the inspector does not know")]
    Unknown(String),
    #[error("its SPIR-V is malformed")]
    Malformed,
    #[error("it is too large once its functions are inlined")]
    TooLarge,
    #[error("a draw has too many {0}")]
    TooMany(&'static str),
    #[error("one workgroup runs too long")]
    TooLong,
    #[error("an invocation loops more than {0} times")]
    TooManyTurns(u32),
    #[error("the device did not give what earlier passes wrote: {0}")]
    Device(String),
}

impl From<Error> for Obstacle {
    fn from(error: Error) -> Self {
        match error {
            Error::Malformed(_) => Self::Malformed,
            Error::Unknown(what) => Self::Unknown(what),
            Error::TooLarge => Self::TooLarge,
        }
    }
}

pub(crate) type Result<T> = std::result::Result<T, Obstacle>;
