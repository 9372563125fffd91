//! What a report says, apart from how it is written.
//!
//! Every string here is raw. The writers escape all of them, so no content can forget to.

pub mod markdown;
pub mod terminal;

use shader_bench_record::{Status, Verdict};

pub enum Block {
    Title(String),
    /// Something that changes how all the rest must be read.
    Notice(String),
    Facts(Option<&'static str>, Vec<Fact>),
    /// Tables with the same columns: a name, numbers, then a word.
    Tables(Vec<Table>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Plain,
    Good,
    Warning,
    Bad,
}

impl Tone {
    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Good => "good",
            Self::Warning => "warning",
            Self::Bad => "bad",
        }
    }
}

impl From<Verdict> for Tone {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Faster => Self::Good,
            Verdict::Slower => Self::Bad,
            Verdict::Same => Self::Plain,
            Verdict::Unclear => Self::Warning,
        }
    }
}

impl From<Status> for Tone {
    fn from(status: Status) -> Self {
        match status {
            Status::WrongOutput | Status::Failed | Status::TimedOut => Self::Bad,
            Status::Unsupported | Status::Skipped | Status::NotRunnable | Status::Removed => {
                Self::Warning
            }
            Status::Fixed => Self::Good,
            Status::Ok | Status::New => Self::Plain,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fact {
    pub label: String,
    /// May hold line breaks.
    pub text: String,
    pub tone: Tone,
}

impl Fact {
    pub fn new(label: impl Into<String>, text: impl Into<String>) -> Self {
        Self { label: label.into(), text: text.into(), tone: Tone::Plain }
    }

    pub fn toned(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }
}

pub struct Table {
    pub header: Vec<Cell>,
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Default)]
pub struct Cell {
    pub text: String,
    /// A second line, of less weight.
    pub below: String,
    pub tone: Tone,
}

impl Cell {
    pub fn new(text: impl Into<String>, below: impl Into<String>) -> Self {
        Self { text: text.into(), below: below.into(), tone: Tone::Plain }
    }

    pub fn toned(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }
}
