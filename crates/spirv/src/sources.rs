//! The source files that a module names, and the places in them where statements begin.

use std::collections::HashMap;

use spirv::Op;

use crate::computations::Computation;
use crate::index::Index;
use crate::words::{Id, Instruction};

const DEBUG_INFO: &str = "NonSemantic.Shader.DebugInfo.100";
const DEBUG_SOURCE: u32 = 35;
const DEBUG_SOURCE_CONTINUED: u32 = 102;
const DEBUG_LINE: u32 = 103;

/// The place where a statement or a block begins. [`Sources::position`] and [`Sources::block`] tell which.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site(u32);

impl Site {
    /// For code that has no debug lines.
    pub const NONE: Self = Self(0);
}

#[derive(Clone, Debug, Default)]
pub struct SourceFile {
    /// Without folders, since a record holds no path.
    pub name: String,
    /// Only if the compiler embedded it, as `glslang -g` does.
    pub text: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Position {
    /// An index into [`Sources::files`].
    pub file: usize,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug)]
enum Beginning {
    Statement(Position),
    /// With its label.
    Block(Id, Vec<Computation>),
}

#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub files: Vec<SourceFile>,
    /// Of the sites from 1 on.
    beginnings: Vec<Beginning>,
    sites: HashMap<Position, Site>,
    /// By the id of the file's name, or of its `DebugSource`.
    files_by_id: HashMap<Id, usize>,
}

/// The number and the operands of an instruction of the debug set.
fn debug_instruction<'a>(index: &Index<'_>, item: Instruction<'a>) -> Option<(u32, &'a [u32])> {
    let is_debug = item.op == Some(Op::ExtInst) && index.instruction_set(item) == DEBUG_INFO;
    Some((*item.operands.get(3).filter(|_| is_debug)?, item.operands_from(4)))
}

impl Sources {
    pub fn new(index: &Index<'_>) -> Self {
        let mut sources = Self::default();
        // The file whose text a continuation belongs to.
        let mut open = None;
        for &item in &index.preamble {
            match (item.op, debug_instruction(index, item)) {
                (Some(Op::Source), _) if item.operands.len() > 3 => {
                    let file = sources.file(index, item.operands[2]);
                    sources.files[file].text = Some(item.string(3));
                    open = Some(file);
                }
                (Some(Op::SourceContinued), _) => sources.append(open, &item.string(0)),
                (_, Some((DEBUG_SOURCE, [name, rest @ ..]))) => {
                    let file = sources.file(index, *name);
                    sources.files_by_id.insert(item.operands[1], file);
                    if let Some(text) = rest.first().and_then(|&text| index.string(text)) {
                        sources.files[file].text = Some(text.to_owned());
                        open = Some(file);
                    }
                }
                (_, Some((DEBUG_SOURCE_CONTINUED, &[text]))) => {
                    sources.append(open, index.string(text).unwrap_or_default());
                }
                _ => {}
            }
        }
        for text in sources.files.iter_mut().filter_map(|file| file.text.as_mut()) {
            // For old versions of SPIR-V, glslang puts its options before the file's first line.
            if text.starts_with("// OpModuleProcessed")
                && let Some((_, own)) = text.split_once("#line 1\n")
            {
                *text = own.to_owned();
            }
        }
        sources
    }

    fn append(&mut self, file: Option<usize>, more: &str) {
        // One string can be appended any number of times, so a small module could fill the memory.
        const MAX_TEXT_BYTES: usize = 64 << 20;
        if let Some(text) = file.and_then(|file| self.files[file].text.as_mut())
            && text.len() < MAX_TEXT_BYTES
        {
            text.push_str(more);
        }
    }

    fn file(&mut self, index: &Index<'_>, name: Id) -> usize {
        *self.files_by_id.entry(name).or_insert_with(|| {
            let path = index.string(name).unwrap_or_default();
            let name = path.rsplit(['/', '\\']).next().unwrap_or(path).to_owned();
            self.files.push(SourceFile { name, text: None });
            self.files.len() - 1
        })
    }

    /// The site that an instruction announces, if it is a debug line.
    pub(crate) fn site(&mut self, index: &Index<'_>, item: Instruction<'_>) -> Option<Site> {
        let position = match (item.op, item.operands, debug_instruction(index, item)) {
            (Some(Op::Line), &[name, line, column], _) => {
                Position { file: self.file(index, name), line, column }
            }
            (_, _, Some((DEBUG_LINE, &[file, line, ..]))) => Position {
                file: *self.files_by_id.get(&file)?,
                line: index.definition(line).ok()?.operand(2).ok()?,
                column: 0,
            },
            _ => return None,
        };
        Some(*self.sites.entry(position).or_insert_with(|| {
            self.beginnings.push(Beginning::Statement(position));
            Site(self.beginnings.len() as u32)
        }))
    }

    pub(crate) fn add_block(&mut self, label: Id, computations: Vec<Computation>) -> Site {
        self.beginnings.push(Beginning::Block(label, computations));
        Site(self.beginnings.len() as u32)
    }

    fn beginning(&self, site: Site) -> Option<&Beginning> {
        self.beginnings.get((site.0 as usize).checked_sub(1)?)
    }

    pub fn position(&self, site: Site) -> Option<Position> {
        match self.beginning(site)? {
            Beginning::Statement(position) => Some(*position),
            Beginning::Block(..) => None,
        }
    }

    /// The label of the block that begins at a site, and what it computes.
    pub fn block(&self, site: Site) -> Option<(Id, &[Computation])> {
        match self.beginning(site)? {
            Beginning::Block(label, computations) => Some((*label, computations)),
            Beginning::Statement(_) => None,
        }
    }

    /// The name of a site's file, and its line.
    pub fn line(&self, site: Site) -> Option<(&str, u32)> {
        let position = self.position(site).filter(|position| position.line > 0)?;
        Some((&self.files[position.file].name, position.line))
    }
}
