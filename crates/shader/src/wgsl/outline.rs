//! The declarations of a shader that naga cannot read, without its functions' bodies.
//!
//! That is enough to bind and run it on a runtime with another compiler.

use super::items::{Declaration, items, reached_names};
use crate::program::{Access, Program, Slot};

/// The extensions that declarations can need.
const EXTENSIONS: [&str; 4] = ["f16", "clip_distances", "dual_source_blending", "primitive_index"];

pub(super) fn outline(source: &str) -> String {
    let kept = items(source).into_iter().filter_map(|item| {
        let words = Vec::from_iter(item.words());
        match words[0] {
            "requires" | "diagnostic" | "const_assert" => None,
            "enable" => {
                let known = words.iter().filter(|word| EXTENSIONS.contains(word));
                Some(known.map(|name| format!("enable {name};")).collect())
            }
            _ if words.contains(&"fn") => entry_point(source, &item, &words),
            _ => Some(source[item.place].to_owned()),
        }
    });
    Vec::from_iter(kept).join("\n")
}

/// With a body that does nothing. None for any other function.
fn entry_point(source: &str, item: &Declaration<'_>, words: &[&str]) -> Option<String> {
    let position = |wanted: &str| words.iter().position(|word| *word == wanted);
    let text_before = |end: usize| Some(&source[item.place.start..item.tokens.get(end)?.0]);
    let function = position("fn")?;
    let has_attribute = |name| words[..function].windows(2).any(|pair| pair == ["@", name]);
    if has_attribute("compute") {
        // Its parameters are all built in, and naga may not know each of them.
        return Some(format!("{}() {{}}", text_before(function + 2)?));
    }
    if !has_attribute("vertex") && !has_attribute("fragment") {
        return None;
    }
    let body = position("{")?;
    let Some(arrow) = words[..body].windows(2).rposition(|pair| pair == ["-", ">"]) else {
        return Some(format!("{}{{}}", text_before(body)?));
    };
    let mut result = &words[arrow + 2..body];
    while let ["@", _, rest @ ..] = result {
        result = match rest {
            ["(", ..] => &rest[rest.iter().position(|word| *word == ")")? + 1..],
            _ => rest,
        };
    }
    Some(format!("{}{{ return {}(); }}", text_before(body)?, result.concat()))
}

/// The names that an entry point of the whole text may use.
pub(super) fn used_names(source: &str, entry: &str) -> Vec<String> {
    reached_names(&items(source), [entry]).into_iter().map(str::to_owned).collect()
}

/// An outline does nothing, so its program is taken to do all that its declarations allow.
pub(super) fn assume_the_most(program: &mut Program) {
    for variable in program.variables.iter_mut().filter(|variable| variable.used) {
        variable.is_traced = false;
        variable.access = match variable.slot {
            Slot::Storage { writable: true, .. } => Access::ReadWrite,
            Slot::StorageTexture { access, .. } => access,
            _ => Access::Read,
        };
    }
    program.reads_inputs = true;
    program.has_loops = true;
}
