//! The record as a file.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::ser::Formatter;

use crate::run::{Record, SCHEMA};

/// The largest record that is opened.
pub const MAX_RECORD_BYTES: u64 = 1 << 30;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("{0}")]
    Io(io::Error),
    #[error("larger than the limit of {} MiB for a record", MAX_RECORD_BYTES >> 20)]
    TooLarge,
    #[error("not a shader-bench record: {0}")]
    Malformed(serde_json::Error),
    #[error(
        "the record has schema {0}, and this release reads schema {SCHEMA}\n  \
         install a newer shader-bench to open it"
    )]
    Schema(u32),
    #[error("{}: {cause}", path.display())]
    InFile { path: PathBuf, cause: Box<ReadError> },
}

impl Record {
    /// Opens a record. Every error names the file.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        let read = || {
            let file = File::open(path).map_err(ReadError::Io)?;
            if file.metadata().map_err(ReadError::Io)?.len() > MAX_RECORD_BYTES {
                return Err(ReadError::TooLarge);
            }
            Self::from_json(
                &io::read_to_string(file.take(MAX_RECORD_BYTES)).map_err(ReadError::Io)?,
            )
        };
        read().map_err(|cause| ReadError::InFile { path: path.to_owned(), cause: Box::new(cause) })
    }

    pub fn from_json(text: &str) -> Result<Self, ReadError> {
        #[derive(Deserialize)]
        struct Header {
            schema: u32,
        }
        let text = text.trim_start_matches('\u{feff}');
        match serde_json::from_str(text).map_err(ReadError::Malformed)? {
            Header { schema: SCHEMA } => {
                let mut record: Self = serde_json::from_str(text).map_err(ReadError::Malformed)?;
                record
                    .deal_cases()
                    .map_err(|cause| ReadError::Malformed(serde::de::Error::custom(cause)))?;
                Ok(record)
            }
            Header { schema } => Err(ReadError::Schema(schema)),
        }
    }

    /// One key a line and one array of numbers a line, so that `git diff` reads well.
    pub fn to_json(&self) -> String {
        let mut bytes = Vec::new();
        let mut serializer = serde_json::Serializer::with_formatter(&mut bytes, Lines::default());
        self.with_cases_gathered()
            .serialize(&mut serializer)
            .expect("a record has only string keys");
        bytes.push(b'\n');
        String::from_utf8(bytes).expect("JSON is UTF-8")
    }
}

/// Breaks the line before each key, and before each string that is an element of an array.
#[derive(Default)]
struct Lines {
    depth: usize,
    at_element: bool,
    object_has_keys: bool,
}

impl Lines {
    fn break_line<W: ?Sized + Write>(&self, writer: &mut W, depth: usize) -> io::Result<()> {
        write!(writer, "\n{:1$}", "", depth * 2)
    }
}

impl Formatter for Lines {
    fn begin_array_value<W: ?Sized + Write>(
        &mut self,
        writer: &mut W,
        first: bool,
    ) -> io::Result<()> {
        self.at_element = true;
        writer.write_all(if first { b"" } else { b"," })
    }

    fn end_array_value<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        self.at_element = false;
        Ok(())
    }

    fn begin_string<W: ?Sized + Write>(&mut self, writer: &mut W) -> io::Result<()> {
        if self.at_element {
            self.break_line(writer, self.depth + 1)?;
        }
        writer.write_all(b"\"")
    }

    fn begin_object<W: ?Sized + Write>(&mut self, writer: &mut W) -> io::Result<()> {
        *self = Self { depth: self.depth + 1, ..Self::default() };
        writer.write_all(b"{")
    }

    fn begin_object_key<W: ?Sized + Write>(
        &mut self,
        writer: &mut W,
        first: bool,
    ) -> io::Result<()> {
        writer.write_all(if first { b"" } else { b"," })?;
        self.break_line(writer, self.depth)
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, writer: &mut W) -> io::Result<()> {
        writer.write_all(b": ")
    }

    fn end_object_value<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        self.object_has_keys = true;
        Ok(())
    }

    fn end_object<W: ?Sized + Write>(&mut self, writer: &mut W) -> io::Result<()> {
        self.depth -= 1;
        if self.object_has_keys {
            self.break_line(writer, self.depth)?;
        }
        writer.write_all(b"}")
    }
}
