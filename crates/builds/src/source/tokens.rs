//! A source as tokens and lines, without its comments.

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub text: String,
    /// From 1.
    pub line: u32,
    /// Whether white space stands before it.
    pub is_apart: bool,
}

/// A line of code, with the lines that a backslash or a comment joins to it.
pub(super) struct Line {
    /// Its first byte in the text.
    pub start: usize,
    pub tokens: Vec<Token>,
}

impl Line {
    pub fn code(&self) -> String {
        let spaced = |token: &Token| if token.is_apart { " " } else { "" }.to_owned() + &token.text;
        self.tokens.iter().map(spaced).collect()
    }
}
