//! Why a call's work is not counted.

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

impl Obstacle {
    pub(crate) fn unknown(what: impl std::fmt::Debug) -> Self {
        Self::Unknown(format!("`{what:?}`"))
    }
}

pub(crate) type Result<T> = std::result::Result<T, Obstacle>;
