//! Parses and evaluates arithmetic.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

const MAX_LENGTH: usize = 400;

type Unary = fn(f64) -> f64;
type Binary = fn(f64, f64) -> f64;

const UNARY: [(&str, Unary); 4] =
    [("log2", f64::log2), ("sqrt", f64::sqrt), ("floor", f64::floor), ("ceil", f64::ceil)];
const BINARY: [(&str, Binary); 3] =
    [("ceil_div", |a, b| (a / b).ceil()), ("min", f64::min), ("max", f64::max)];

const COMPARISON: u8 = 3;
const POWER: u8 = 6;
/// Each operator with its precedence. A symbol stands before any that it begins with.
const OPERATORS: [(&str, u8, Binary); 14] = [
    ("||", 1, |a, b| choose(a, 1.0, choose(b, 1.0, 0.0))),
    ("&&", 2, |a, b| choose(a, choose(b, 1.0, 0.0), 0.0)),
    ("==", COMPARISON, |a, b| compare(a, b, Ordering::is_eq)),
    ("!=", COMPARISON, |a, b| compare(a, b, Ordering::is_ne)),
    ("<=", COMPARISON, |a, b| compare(a, b, Ordering::is_le)),
    (">=", COMPARISON, |a, b| compare(a, b, Ordering::is_ge)),
    ("<", COMPARISON, |a, b| compare(a, b, Ordering::is_lt)),
    (">", COMPARISON, |a, b| compare(a, b, Ordering::is_gt)),
    ("+", 4, |a, b| a + b),
    ("-", 4, |a, b| a - b),
    ("*", 5, |a, b| a * b),
    ("/", 5, |a, b| a / b),
    ("%", 5, remainder),
    ("^", POWER, power),
];

/// As `f64::rem_euclid`, to the bit. A fill mostly divides by a whole number, and that is many times quicker.
fn remainder(a: f64, b: f64) -> f64 {
    let (whole, divisor) = (a as i64, b as i64);
    if a > 0.0 && whole < 1 << 53 && divisor > 0 && divisor as f64 == b {
        (whole % divisor) as f64 + (a - whole as f64)
    } else {
        a.rem_euclid(b)
    }
}

/// As `f64::powf`, and quicker for a square that needs no rounding.
fn power(a: f64, b: f64) -> f64 {
    if b == 2.0 && a.abs() < f64::from(1 << 26) && f64::from(a as i32) == a {
        a * a
    } else {
        a.powf(b)
    }
}

/// A NaN is neither true nor false. It is handed on, to be reported, unless its arm is not taken.
fn choose(test: f64, yes: f64, no: f64) -> f64 {
    match test.partial_cmp(&0.0) {
        Some(Ordering::Equal) => no,
        Some(_) => yes,
        None => test,
    }
}

fn compare(a: f64, b: f64, holds: fn(Ordering) -> bool) -> f64 {
    a.partial_cmp(&b).map_or(f64::NAN, |order| u8::from(holds(order)).into())
}

#[derive(Clone, Debug)]
enum Node {
    Number(f64),
    Variable(usize),
    Unary(Unary, Box<Node>),
    Binary(Binary, Box<[Node; 2]>),
    Conditional(Box<[Node; 3]>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Formula {
    text: String,
    variables: Vec<String>,
    root: Node,
}

impl PartialEq for Formula {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl TryFrom<String> for Formula {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text)
    }
}

impl From<Formula> for String {
    fn from(formula: Formula) -> Self {
        formula.text
    }
}

impl Formula {
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.len() > MAX_LENGTH {
            return Err(format!("arithmetic is longer than the limit of {MAX_LENGTH} characters"));
        }
        let mut parser = Parser { rest: text, variables: Vec::new() };
        match parser.expression().filter(|_| parser.rest.trim().is_empty()) {
            Some(root) => Ok(Self { text: text.to_owned(), variables: parser.variables, root }),
            None => Err(format!(
                "`{text}` is not arithmetic\n  \
                 use + - * / % ^, one of < <= == != >= > at a time, && || !, c ? a : b, parentheses, \
                 ceil_div, min, max, log2, sqrt, floor and ceil"
            )),
        }
    }

    pub fn variables(&self) -> &[String] {
        &self.variables
    }

    /// `value` is asked by position in [`Self::variables`].
    pub fn evaluate(&self, value: &impl Fn(usize) -> f64) -> f64 {
        self.root.evaluate(value)
    }
}

impl Node {
    fn evaluate(&self, value: &impl Fn(usize) -> f64) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Variable(position) => value(*position),
            Self::Unary(apply, inner) => apply(inner.evaluate(value)),
            Self::Binary(apply, inner) => apply(inner[0].evaluate(value), inner[1].evaluate(value)),
            Self::Conditional(inner) => {
                let [test, yes, no] = inner.each_ref().map(|node| node.evaluate(value));
                choose(test, yes, no)
            }
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    variables: Vec<String>,
}

impl Parser<'_> {
    fn take(&mut self, symbol: &str) -> Option<()> {
        self.rest = self.rest.trim_start().strip_prefix(symbol)?;
        Some(())
    }

    fn expression(&mut self) -> Option<Node> {
        let test = self.operation(0)?;
        match self.take("?") {
            Some(()) => {
                Some(Node::Conditional(Box::new([test, self.until(":")?, self.expression()?])))
            }
            None => Some(test),
        }
    }

    fn operation(&mut self, least: u8) -> Option<Node> {
        let mut left = self.operand()?;
        let mut before = 0;
        while let Some(&(_, precedence, apply)) =
            OPERATORS.iter().find(|operator| operator.1 >= least && self.take(operator.0).is_some())
        {
            // `1 < x < 4` means one thing in C and another in Python.
            if (before, precedence) == (COMPARISON, COMPARISON) {
                return None;
            }
            let right = self.operation((precedence + 1).min(POWER))?;
            (left, before) = (Node::Binary(apply, Box::new([left, right])), precedence);
        }
        Some(left)
    }

    fn until(&mut self, symbol: &str) -> Option<Node> {
        self.expression().filter(|_| self.take(symbol).is_some())
    }

    fn operand(&mut self) -> Option<Node> {
        if self.take("-").is_some() {
            return Some(Node::Unary(|value| -value, Box::new(self.operation(POWER)?)));
        }
        if self.take("!").is_some() {
            return Some(Node::Unary(
                |operand| choose(operand, 0.0, 1.0),
                Box::new(self.operation(POWER)?),
            ));
        }
        if self.take("(").is_some() {
            return self.until(")");
        }
        let text = self.rest.trim_start();
        let is_number = text.starts_with(|c: char| c.is_ascii_digit() || c == '.');
        let continues = |&(at, c): &(usize, char)| {
            c.is_alphanumeric()
                || c == '_'
                || (is_number
                    && (c == '.' || ("+-".contains(c) && text[..at].ends_with(['e', 'E']))))
        };
        let (word, rest) = text.split_at(
            text.char_indices()
                .find(|letter| !continues(letter))
                .map_or(text.len(), |(end, _)| end),
        );
        self.rest = rest;
        if is_number || word.is_empty() {
            return word.replace('_', "").parse().ok().map(Node::Number);
        }
        if let Ok(truth) = word.parse::<bool>() {
            return Some(Node::Number(u8::from(truth).into()));
        }
        if self.take("(").is_none() {
            if !self.variables.iter().any(|known| known == word) {
                self.variables.push(word.to_owned());
            }
            return self.variables.iter().position(|known| known == word).map(Node::Variable);
        }
        match UNARY.iter().find(|(name, _)| *name == word) {
            Some((_, apply)) => Some(Node::Unary(*apply, Box::new(self.until(")")?))),
            None => {
                let (_, apply) = BINARY.iter().find(|(name, _)| *name == word)?;
                Some(Node::Binary(*apply, Box::new([self.until(",")?, self.until(")")?])))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_remainder_and_power_give_the_same_bits_as_the_usual_ones() {
        let edges = [0.0, 0.5, 1.0, 2.0, 7.0, 1e-300, 67_108_863.0, 9e15, 2e19, f64::INFINITY];
        let spread = (0..500).map(|at| 1.083_f64.powi(at));
        let values = edges.into_iter().chain(spread.flat_map(|value| [value, value.floor()]));
        let values = Vec::from_iter(values.flat_map(|value| [value, -value]));
        let is_same = |a: f64, b: f64| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
        for &a in &values {
            assert!(is_same(power(a, 2.0), a.powf(2.0)), "{a} ^ 2");
            for &b in values.iter().step_by(7).chain(&edges) {
                assert!(is_same(remainder(a, b), a.rem_euclid(b)), "{a} % {b}");
            }
        }
    }
}
