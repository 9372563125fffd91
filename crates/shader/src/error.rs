use std::fmt;

/// A shader that cannot be used. It prints as file, line and cause, which is safe to record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShaderError {
    pub label: String,
    pub line: Option<u32>,
    pub cause: String,
    /// The compiler's full message. It quotes the source, so it belongs on the terminal only.
    pub detail: Option<String>,
    pub blame: Blame,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    /// The file is at fault.
    Shader,
    /// The file is sound, but what was asked of it does not fit: an entry point or an override.
    Request,
    /// The file may be sound, but this machine lacks its compiler.
    Machine,
}

impl ShaderError {
    pub fn new(cause: impl Into<String>) -> Self {
        let cause = cause.into();
        Self { label: String::new(), line: None, cause, detail: None, blame: Blame::Shader }
    }

    pub(crate) fn request(cause: impl Into<String>) -> Self {
        Self { blame: Blame::Request, ..Self::new(cause) }
    }
}

pub(crate) fn malformed(cause: &str) -> ShaderError {
    ShaderError::new(format!("not valid SPIR-V: {cause}"))
}

impl From<shader_bench_spirv::Error> for ShaderError {
    fn from(error: shader_bench_spirv::Error) -> Self {
        Self::new(error.to_string())
    }
}

impl fmt::Display for ShaderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.label, self.cause),
            None => write!(f, "{}: {}", self.label, self.cause),
        }
    }
}

impl std::error::Error for ShaderError {}
