//! Asks a compiler which parts of a text are code, in branches that are off as well.
//!
//! Each token is replaced by a numbered word, but for the signs that make comments. That leaves the
//! preprocessor no directive and no macro, so the words that come out are those outside comments.

use std::path::Path;

use regex_lite::Captures;
use shader_bench_shader::Stage;

use super::compilers::Dialect;
use super::glsl::{self, Form};
use super::paths;
use super::reading::Files;
use super::text::{self, pattern};
use super::tokens::{Line, Token};
use super::unit::Unit;
use crate::defines::Defines;
use crate::error::BuildError;
use crate::settings::Compile;
use crate::shell::{Deadline, Scratch};

/// What a numbered word stands for.
enum Piece {
    /// The index of the text, the byte at which a line starts, and the line's number.
    LineStart(usize, usize, u32),
    Token(Token),
}

/// The lines of each file, without comments. The unit's own source is among the files.
pub(super) fn code_of(
    unit: &Unit,
    files: &Files,
    deadline: Deadline<'_>,
) -> Result<Vec<Vec<Line>>, BuildError> {
    let texts: Vec<_> = files.values().map(|bytes| text::decode(bytes)).collect();
    let mut pieces = Vec::new();
    let numbered: String =
        texts.iter().enumerate().map(|(index, text)| number(index, text, &mut pieces)).collect();
    // In GLSL, the version says whether a backslash continues a comment.
    let source = files.get(&unit.file).map(|bytes| text::decode(bytes)).unwrap_or_default();
    let head = if unit.dialect == Dialect::Glsl { glsl::version_line(&source) } else { "" };
    // If the compiler refuses the text, comments count as code.
    let output = preprocess(unit, &format!("{head}\n{numbered}"), deadline)?.unwrap_or(numbered);

    let mut lines: Vec<Vec<Line>> = texts.iter().map(|_| Vec::new()).collect();
    let mut current = 0;
    let mut line = 0;
    for word in pattern(r"\bp\d+\b|[/*]").find_iter(&output).map(|found| found.as_str()) {
        let piece = word[1..].parse().ok().and_then(|index: usize| pieces.get(index));
        let token = match piece {
            Some(&Piece::LineStart(index, start, number)) => {
                (current, line) = (index, number);
                lines[index].push(Line { start, tokens: Vec::new() });
                continue;
            }
            Some(Piece::Token(token)) => token.clone(),
            None => Token { text: word.to_owned(), line, is_apart: true },
        };
        line = token.line;
        if let Some(last) = lines[current].last_mut() {
            last.tokens.push(token);
        }
    }
    Ok(lines)
}

/// The text with a numbered word for each token, and one at the start of each line.
fn number(index: usize, text: &str, pieces: &mut Vec<Piece>) -> String {
    let mut word = |piece| {
        pieces.push(piece);
        format!(" p{} ", pieces.len() - 1)
    };
    let first = word(Piece::LineStart(index, 0, 1));
    let mut line = 1;
    let rest = pattern(r#"\\?\n|\w+|[^\s/*"]"#).replace_all(text, |found: &Captures<'_>| {
        let place = found.get(0).map_or(0..0, |all| all.range());
        line += u32::from(found[0].ends_with('\n'));
        match &found[0] {
            "\\\n" => found[0].to_owned(),
            "\n" => format!("\n{}", word(Piece::LineStart(index, place.end, line))),
            token => {
                let is_apart = text[..place.start].ends_with([' ', '\t', '\n', '/', '*', '"']);
                word(Piece::Token(Token { text: token.to_owned(), line, is_apart }))
            }
        }
    });
    format!("{first}{rest}\n\n")
}

fn preprocess(
    unit: &Unit,
    numbered: &str,
    deadline: Deadline<'_>,
) -> Result<Option<String>, BuildError> {
    let scratch = Scratch::new().map_err(BuildError::Scratch)?;
    let file = Path::new("numbered").with_extension(unit.file.extension().unwrap_or_default());
    paths::write(&scratch.path().join(&file), numbered).map_err(BuildError::Scratch)?;
    let root = scratch.path().to_owned();
    let own = Unit { root, file, settings: Compile::default(), ..unit.clone() };
    Ok(own.preprocess(&Defines::new(), Stage::Fragment, Form::Whole, deadline)?.code.ok())
}
