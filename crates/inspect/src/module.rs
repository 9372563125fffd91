//! A SPIR-V module as functions of blocks, with its names, decorations and debug lines.

use std::collections::{HashMap, HashSet};

use spirv::{Decoration, Op};

use crate::obstacle::{Obstacle, Result};

const HEADER_WORDS: usize = 5;
const DEBUG_SOURCE: u32 = 35;
const DEBUG_LINE: u32 = 103;

pub(crate) type Id = u32;

/// An index into [`Sources::sites`]. 0 is no place.
pub(crate) type Site = u32;

#[derive(Clone, Debug, Default)]
pub(crate) struct SourceFile {
    pub name: String,
    pub text: Option<String>,
}

/// Where a statement begins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Position {
    pub file: usize,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Sources {
    pub files: Vec<SourceFile>,
    pub sites: Vec<Position>,
}

impl Sources {
    pub fn line(&self, site: Site) -> Option<(&str, u32)> {
        let position = self.sites.get(site as usize).filter(|it| it.line > 0)?;
        Some((&self.files[position.file].name, position.line))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Instruction<'a> {
    pub op: Op,
    pub words: &'a [u32],
    pub site: Site,
}

impl<'a> Instruction<'a> {
    pub fn word(&self, index: usize) -> Result<u32> {
        self.words.get(index).copied().ok_or(Obstacle::Malformed)
    }

    pub fn from(&self, index: usize) -> &'a [u32] {
        self.words.get(index..).unwrap_or_default()
    }

    pub fn string(&self, from: usize) -> String {
        let bytes = self.from(from).iter().flat_map(|word| word.to_le_bytes());
        String::from_utf8_lossy(&bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>()).into()
    }
}

#[derive(Default)]
pub(crate) struct SourceBlock<'a> {
    pub label: Id,
    /// The last one says where to go on.
    pub instructions: Vec<Instruction<'a>>,
    pub sites: Vec<Site>,
    pub merge: Option<Id>,
    /// The continue target, if this is the header of a loop.
    pub continues: Option<Id>,
}

#[derive(Default)]
pub(crate) struct Function<'a> {
    pub parameters: Vec<Id>,
    /// Each comes after all that lead to it, but for the way back in a loop. A loop's blocks lie
    /// between its header and its merge block.
    pub blocks: Vec<SourceBlock<'a>>,
    pub positions: HashMap<Id, usize>,
}

#[derive(Default)]
pub(crate) struct Module<'a> {
    /// Everything before the first function.
    pub preamble: Vec<Instruction<'a>>,
    pub functions: HashMap<Id, Function<'a>>,
    pub sources: Sources,
    strings: HashMap<Id, String>,
    names: HashMap<(Id, Option<u32>), String>,
    decorations: HashMap<(Id, Option<u32>, u32), u32>,
    constants: HashMap<Id, u32>,
    /// By the id of the file's name, or of its `DebugSource`.
    files: HashMap<Id, usize>,
    known_sites: HashMap<Position, Site>,
}

impl<'a> Module<'a> {
    pub fn parse(words: &'a [u32]) -> Result<Self> {
        let mut module = Self::default();
        module.sources.sites.push(Position::default());
        let mut rest = words.get(HEADER_WORDS..).ok_or(Obstacle::Malformed)?;
        let (mut open, mut site) = (None::<(Id, Function<'a>)>, 0);
        while let Some(&first) = rest.first() {
            let (own, after) =
                rest.split_at_checked((first >> 16).max(1) as usize).ok_or(Obstacle::Malformed)?;
            rest = after;
            let opcode = first & 0xffff;
            let op = Op::from_u32(opcode).ok_or(Obstacle::Unknown(format!("opcode {opcode}")))?;
            let item = Instruction { op, words: &own[1..], site };
            let Some((id, function)) = &mut open else {
                match op {
                    Op::Function => (open, site) = (Some((item.word(1)?, Function::default())), 0),
                    _ => module.declare(item)?,
                }
                continue;
            };
            let block = function.blocks.last_mut();
            if let Some(found) = module.site(item) {
                site = found;
                block.into_iter().for_each(|block| block.sites.push(site));
                continue;
            }
            match (op, block) {
                (Op::FunctionParameter, _) => function.parameters.push(item.word(1)?),
                (Op::Label, _) => {
                    function.blocks.push(SourceBlock { label: item.word(0)?, ..Default::default() })
                }
                (Op::FunctionEnd, _) => {
                    module.functions.insert(*id, std::mem::take(function).ordered());
                    open = None;
                }
                (Op::SelectionMerge | Op::LoopMerge, Some(block)) => {
                    block.merge = Some(item.word(0)?);
                    block.continues = item.word(1).ok().filter(|_| op == Op::LoopMerge);
                }
                (Op::ExtInst, _) if module.is_without_meaning(item) => {}
                (Op::NoLine | Op::Nop | Op::Line, _) | (_, None) => {}
                (_, Some(block)) => block.instructions.push(item),
            }
        }
        Ok(module)
    }

    fn declare(&mut self, item: Instruction<'a>) -> Result<()> {
        let word = |index| item.word(index).unwrap_or(0);
        match item.op {
            Op::Name => drop(self.names.insert((word(0), None), item.string(1))),
            Op::MemberName => drop(self.names.insert((word(0), Some(word(1))), item.string(2))),
            Op::String | Op::ExtInstImport => drop(self.strings.insert(word(0), item.string(1))),
            Op::Decorate => drop(self.decorations.insert((word(0), None, word(1)), word(2))),
            Op::MemberDecorate => {
                self.decorations.insert((word(0), Some(word(1)), word(2)), word(3));
            }
            Op::Source if item.words.len() > 3 => {
                let file = self.file(word(2));
                self.sources.files[file].text = Some(item.string(3));
            }
            Op::SourceContinued => {
                let last = self.sources.files.last_mut().and_then(|file| file.text.as_mut());
                last.into_iter().for_each(|text| text.push_str(&item.string(0)));
            }
            Op::ExtInst if self.is_debug(item, DEBUG_SOURCE) => {
                let file = self.file(word(4));
                self.files.insert(word(1), file);
                let text = &mut self.sources.files[file].text;
                *text = self.strings.get(&word(5)).cloned().or(text.take());
            }
            _ => {
                self.constants.extend((item.op == Op::Constant).then(|| (word(1), word(2))));
                self.preamble.push(item);
            }
        }
        Ok(())
    }

    /// A record holds no path, so only the file's own name is kept.
    fn file(&mut self, name: Id) -> usize {
        *self.files.entry(name).or_insert_with(|| {
            let path = self.strings.get(&name).map_or("", String::as_str);
            let name = path.rsplit(['/', '\\']).next().unwrap_or(path).to_owned();
            self.sources.files.push(SourceFile { name, text: None });
            self.sources.files.len() - 1
        })
    }

    /// The name of the set that an extended instruction is from.
    pub fn set_of(&self, item: Instruction<'_>) -> &str {
        item.words.get(2).and_then(|set| self.strings.get(set)).map_or("", String::as_str)
    }

    fn is_without_meaning(&self, item: Instruction<'_>) -> bool {
        self.set_of(item).starts_with("NonSemantic.") || self.set_of(item).contains("DebugInfo")
    }

    fn is_debug(&self, item: Instruction<'_>, instruction: u32) -> bool {
        self.set_of(item) == "NonSemantic.Shader.DebugInfo.100" && item.word(3) == Ok(instruction)
    }

    fn site(&mut self, item: Instruction<'_>) -> Option<Site> {
        let position = match (item.op, item.words) {
            (Op::Line, &[file, line, column]) => Position { file: self.file(file), line, column },
            (Op::ExtInst, &[_, _, _, _, file, line, ..]) if self.is_debug(item, DEBUG_LINE) => {
                Position {
                    file: *self.files.get(&file)?,
                    line: *self.constants.get(&line)?,
                    column: 0,
                }
            }
            _ => return None,
        };
        Some(*self.known_sites.entry(position).or_insert_with(|| {
            self.sources.sites.push(position);
            self.sources.sites.len() as Site - 1
        }))
    }

    pub fn name(&self, id: Id, member: Option<u32>) -> Option<&str> {
        self.names.get(&(id, member)).map(String::as_str).filter(|name| !name.is_empty())
    }

    /// The decoration's first operand, or 0 for one without operands.
    pub fn decoration(&self, id: Id, member: Option<u32>, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, member, decoration as u32)).copied()
    }

    /// The sites of a function and of all that it may call.
    pub fn sites_under(&self, entry: Id) -> Vec<Site> {
        let (mut seen, mut waiting, mut sites) = (HashSet::from([entry]), vec![entry], Vec::new());
        while let Some(id) = waiting.pop() {
            for block in self.functions.get(&id).into_iter().flat_map(|it| &it.blocks) {
                sites.extend(&block.sites);
                let calls = block.instructions.iter().filter(|it| it.op == Op::FunctionCall);
                waiting
                    .extend(calls.filter_map(|it| it.word(2).ok()).filter(|&it| seen.insert(it)));
            }
        }
        sites
    }
}

impl SourceBlock<'_> {
    fn targets(&self) -> Vec<Id> {
        let branches = self.instructions.last().map_or(Vec::new(), |last| match last.op {
            Op::Branch => last.words.to_vec(),
            Op::BranchConditional => last.from(1).iter().take(2).rev().copied().collect(),
            Op::Switch => last.from(1).iter().step_by(2).rev().copied().collect(),
            _ => Vec::new(),
        });
        self.merge.into_iter().chain(self.continues).chain(branches).collect()
    }
}

impl Function<'_> {
    /// A search that takes merge blocks first finishes them first, so they come last in reverse.
    fn ordered(mut self) -> Self {
        let first = self.blocks.first().map(|block| block.label);
        let mut unseen: HashMap<_, _> = self.blocks.drain(..).map(|it| (it.label, it)).collect();
        let mut enter = |label| {
            unseen.remove(&label).map(|block: SourceBlock<'_>| (block.targets().into_iter(), block))
        };
        let mut path: Vec<_> = first.and_then(&mut enter).into_iter().collect();
        while let Some((targets, _)) = path.last_mut() {
            match targets.next() {
                Some(target) => path.extend(enter(target)),
                None => self.blocks.extend(path.pop().map(|(_, block)| block)),
            }
        }
        self.blocks.reverse();
        self.positions = (0..).zip(&self.blocks).map(|(at, block)| (block.label, at)).collect();
        self
    }
}
