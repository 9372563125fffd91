//! The reach of WESL's `@if`, `@elif` and `@else` in a module's text.

use std::ops::Range;

use wesl::syntax::{ModulePath, PathOrigin};
use wesl::{CompileOptions, NoMangler, VirtualResolver};
use wgsl_parse::lexer::{Lexer, Token as Kind};

use super::branches::{Branch, Outline, names_in, spelt};
use super::tokens::Token;
use crate::defines::Defines;

/// A module's tokens, by the linker's own lexer.
struct Tokens {
    tokens: Vec<Token>,
    /// The bytes of each.
    spans: Vec<Range<usize>>,
    /// For each, 1 if it opens a bracket or a template list, and -1 if it closes one.
    steps: Vec<i32>,
}

/// An attribute and the code that it governs.
struct Conditional {
    /// Its body is empty.
    branch: Branch,
    /// What must hold for an `@elif` or `@else` after it to be reached.
    otherwise: String,
    /// Indexes of tokens.
    attribute: Range<usize>,
    governed: Range<usize>,
    /// How many brackets are open around it.
    depth: i32,
}

impl Tokens {
    fn of(text: &str) -> Self {
        let mut all = Self { tokens: Vec::new(), spans: Vec::new(), steps: Vec::new() };
        let mut line = 1;
        let mut counted = 0;
        for (start, kind, end) in Lexer::new(text).flatten() {
            line += text.get(counted..start).unwrap_or_default().matches('\n').count() as u32;
            counted = start;
            let spelling = &text[start..end];
            all.steps.push(match (kind, spelling) {
                (Kind::TemplateArgsStart, _) | (_, "(" | "[" | "{") => 1,
                (Kind::TemplateArgsEnd, _) | (_, ")" | "]" | "}") => -1,
                _ => 0,
            });
            all.tokens.push(Token { text: spelling.to_owned(), line, is_apart: true });
            all.spans.push(start..end);
        }
        all
    }

    fn text(&self, index: usize) -> &str {
        self.tokens.get(index).map_or("", |token| &token.text)
    }

    /// The index after the bracket that closes the one at `open`.
    fn after_brackets(&self, open: usize) -> usize {
        let mut depth = 0;
        let close = self.steps[open..].iter().position(|step| {
            depth += step;
            depth <= 0
        });
        close.map_or(self.tokens.len(), |close| open + close + 1)
    }

    /// The index after the declaration, statement, member or parameter that begins at `first`.
    fn after_node(&self, first: usize) -> usize {
        let mut index = first;
        while self.steps.get(index).is_some_and(|&step| step >= 0) {
            let token = self.text(index);
            index = self.after_brackets(index);
            match token {
                ";" => break,
                "," if self.text(first) != "case" => break,
                "{" if !["else", ";"].contains(&self.text(index)) => break,
                _ => {}
            }
        }
        index
    }

    fn conditionals(&self) -> Vec<Conditional> {
        let mut found = Vec::<Conditional>::new();
        let mut open = Vec::<usize>::new();
        let mut depth = 0;
        for (at, step) in self.steps.iter().enumerate() {
            depth += step;
            let keyword = self.text(at + 1);
            if self.text(at) != "@" || !["if", "elif", "else"].contains(&keyword) {
                continue;
            }
            open.retain(|&index| found[index].governed.end > at);
            let end = if keyword == "else" { at + 2 } else { self.after_brackets(at + 2) };
            let test = &self.tokens[at + 2..end];
            let own = if test.is_empty() { "true".to_owned() } else { spelt(test) };
            let before = found.iter().rev().find(|before| before.depth == depth);
            let before = before.filter(|_| keyword != "if");
            let reached = before.map_or("true", |before| &before.otherwise);
            let mut names = before.map_or(Vec::new(), |before| before.branch.names.clone());
            names.extend(names_in(test));
            let branch = Branch {
                condition: format!("{reached} && {own}"),
                names,
                line: self.tokens[at].line,
                start: self.spans[at].start,
                parent: open.last().copied(),
                body: Vec::new(),
            };
            let otherwise = format!("{reached} && !{own}");
            let governed = end..self.after_node(end);
            open.push(found.len());
            found.push(Conditional { branch, otherwise, attribute: at..end, governed, depth });
        }
        found
    }
}

pub(super) fn outline(text: &str) -> Outline {
    let all = Tokens::of(text);
    let conditionals = all.conditionals();
    let mut owners = vec![None; all.tokens.len()];
    for (index, conditional) in conditionals.iter().enumerate() {
        owners[conditional.governed.clone()].fill(Some(index));
    }
    let mut branches: Vec<_> = conditionals.into_iter().map(|own| own.branch).collect();
    for (token, owner) in all.tokens.iter().zip(owners) {
        if let Some(owner) = owner {
            branches[owner].body.push(token.clone());
        }
    }
    Outline { code: spelt(&all.tokens), branches }
}

/// A define turns on the feature of its name, unless it is 0. naga validates the result, since it
/// knows more built-ins.
pub(super) fn options(defines: &Defines) -> CompileOptions {
    let mut options = CompileOptions { validate: false, ..CompileOptions::default() };
    let is_on = |value: &str| !["0", "false"].contains(&value);
    let flags = defines.iter().map(|(name, value)| (name.clone(), is_on(value).into()));
    options.features.flags.extend(flags);
    options
}

/// None if the linker refuses the condition.
fn evaluate(condition: &str, defines: &Defines) -> Option<bool> {
    let module = ModulePath::new(PathOrigin::Absolute, vec!["condition".to_owned()]);
    let mut resolver = VirtualResolver::new();
    resolver.add_module(module.clone(), format!("@if({condition}) const kept = 0;").into());
    let options = CompileOptions { strip: false, ..options(defines) };
    let linked = wesl::compile(&module, &resolver, &NoMangler, &options).ok()?;
    Some(!linked.syntax.global_declarations.is_empty())
}

/// Whether the linker keeps code under this condition.
pub(super) fn holds(condition: &str, defines: &Defines) -> bool {
    evaluate(condition, defines) == Some(true)
}

/// The linker of this version refuses `@if(A) { ... }` around global declarations. So such a block
/// loses its braces or is emptied, and the conditions beside it are replaced by their values.
/// Every line stays where it was.
pub(super) fn without_global_blocks(text: &str, defines: &Defines) -> String {
    let all = Tokens::of(text);
    let conditionals = all.conditionals();
    let is_block = |own: &Conditional| all.text(own.governed.start) == "{";
    if !conditionals.iter().any(|own| own.depth == 0 && is_block(own)) {
        return text.to_owned();
    }
    let mut edited: Vec<_> = all.tokens.iter().map(|token| &*token.text).collect();
    // For each conditional, the depth of what it holds, if it is a global block that is kept.
    let mut inner_depths = Vec::new();
    for conditional in &conditionals {
        let Conditional { branch, attribute, governed, depth, .. } = conditional;
        let global_depth = branch.parent.map_or(Some(0), |parent| inner_depths[parent]);
        let value = (global_depth == Some(*depth)).then(|| evaluate(&branch.condition, defines));
        let value = value.flatten();
        inner_depths.push((is_block(conditional) && value == Some(true)).then_some(depth + 1));
        let Some(is_kept) = value else { continue };
        edited[attribute.clone()].fill("");
        match (is_block(conditional), is_kept) {
            (true, true) => {
                edited[governed.start] = "";
                edited[all.after_brackets(governed.start) - 1] = "";
            }
            (true, false) => edited[governed.clone()].fill(""),
            (false, true) => {}
            (false, false) => edited[attribute.start] = "@if(false)",
        }
    }
    let mut result = String::new();
    let mut copied = 0;
    for ((token, span), new) in all.tokens.iter().zip(&all.spans).zip(edited) {
        if token.text != new && span.start >= copied {
            result = result + &text[copied..span.start] + new + " ";
            copied = span.end;
        }
    }
    result + &text[copied..]
}
