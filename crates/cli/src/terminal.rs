//! Standard output and standard error.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};

use shader_bench_builds::os;
use shader_bench_engine::store::StoreError;
use shader_bench_report::plain;

/// Where results can go without a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standard {
    Output,
    Error,
}

impl Standard {
    pub fn has_colour(self) -> bool {
        let is_terminal = match self {
            Self::Output => io::stdout().is_terminal(),
            Self::Error => io::stderr().is_terminal(),
        };
        let is_unwanted = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        is_terminal
            && !is_unwanted
            && std::env::var("TERM").as_deref() != Ok("dumb")
            && os::enable_colour()
    }

    /// A reader that has gone away, as `head` does, is no error.
    pub fn print(self, text: &str) -> Result<(), StoreError> {
        let (mut stream, name): (Box<dyn Write>, _) = match self {
            Self::Output => (Box::new(io::stdout()), "the standard output"),
            Self::Error => (Box::new(io::stderr()), "the standard error"),
        };
        match stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            other => other.map_err(StoreError::failed(name.as_ref())),
        }
    }
}

/// Writes results.
pub fn print(text: &str) -> Result<(), StoreError> {
    Standard::Output.print(text)
}

/// Writes lines that may hold users' text as results.
pub fn print_lines(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Result<(), StoreError> {
    print(&lines.into_iter().map(|line| plain(line.as_ref()) + "\n").collect::<String>())
}

/// A path as one word of a command that is shown.
pub fn quoted(path: &std::path::Path) -> String {
    let text = shader_bench_builds::files::portable(path);
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    if is_plain { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// Writes to standard error. If that fails, there is nowhere left to say so.
pub fn tell(message: impl Display) {
    let _ =
        writeln!(io::stderr(), "{}", plain(message.to_string().replace('\t', "    ").trim_end()));
}

pub fn error(message: impl Display) {
    tell(format!("error: {message}"));
}
