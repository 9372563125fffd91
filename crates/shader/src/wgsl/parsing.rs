//! Parses a text once, however many questions are asked of it in a row.
//!
//! naga's parser takes a time that is quadratic in a function's length, since it finds the type of
//! each new expression by walking past all earlier ones. Planning asks about ten questions.

use std::cell::RefCell;
use std::rc::Rc;

use naga::Module;
use naga::front::wgsl::{ParseError, parse_str};

thread_local! {
    static LAST: RefCell<Option<(String, Rc<Module>)>> = const { RefCell::new(None) };
}

pub(super) fn parsed(source: &str) -> Result<Rc<Module>, ParseError> {
    LAST.with_borrow_mut(|last| match last {
        Some((text, module)) if text == source => Ok(module.clone()),
        _ => Ok(last.insert((source.to_owned(), parse_str(source)?.into())).1.clone()),
    })
}
