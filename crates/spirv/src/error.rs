//! Why a module cannot be read.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("not valid SPIR-V: {0}")]
    Malformed(&'static str),
    /// Valid perhaps, but not understood here. It holds the name of what was found.
    #[error("it uses {0}, which is not known here")]
    Unknown(String),
    #[error("it is too large once its functions are inlined")]
    TooLarge,
}

impl Error {
    pub(crate) const CUT_SHORT: Self = Self::Malformed("it is cut short");
    pub(crate) const UNDEFINED_ID: Self = Self::Malformed("it uses an id that it does not define");
    pub(crate) const UNFIT_OPERAND: Self =
        Self::Malformed("an operand does not fit its instruction");
    pub(crate) const UNSTRUCTURED: Self = Self::Malformed("its branches are not structured");

    pub(crate) fn unknown(what: impl std::fmt::Debug) -> Self {
        Self::Unknown(format!("`{what:?}`"))
    }
}

pub(crate) type Result<T> = std::result::Result<T, Error>;
