//! The statements that no invocation reached, and whether another build has them too.

use std::collections::{BTreeMap, HashMap};

use shader_bench_record::Unreached;

use crate::module::Site;
use crate::shader::Shader;

const MAX_LISTED: usize = 32;

#[derive(Clone, Debug, Default)]
struct File {
    text: Option<String>,
    /// By line and column, whether the statement that begins there was reached.
    statements: BTreeMap<(u32, u32), bool>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Coverage(BTreeMap<String, File>);

/// A line without what cannot change its meaning.
fn essence(line: &str) -> String {
    line.split("//").next().unwrap_or(line).split_whitespace().collect()
}

impl Coverage {
    pub fn add(
        &mut self,
        shader: &Shader,
        sites: impl IntoIterator<Item = Site>,
        is_reached: bool,
    ) {
        for position in sites.into_iter().map(|site| shader.sources.sites[site as usize]) {
            let source = &shader.sources.files[position.file];
            let file = self.0.entry(source.name.clone()).or_default();
            file.text = file.text.take().or_else(|| source.text.clone());
            *file.statements.entry((position.line, position.column)).or_default() |= is_reached;
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (name, file) in other.0 {
            let own = self.0.entry(name).or_insert(File { text: file.text, ..File::default() });
            file.statements
                .into_iter()
                .for_each(|(at, is_reached)| *own.statements.entry(at).or_default() |= is_reached);
        }
    }

    fn lines(&self) -> Vec<String> {
        self.0
            .values()
            .flat_map(|file| file.text.iter().flat_map(|text| text.lines().map(essence)))
            .collect()
    }

    /// Without the source of both builds, no line counts as changed.
    pub fn unreached(&self, other: Option<&Self>) -> Vec<Unreached> {
        let others = other.map(Self::lines).unwrap_or_default();
        let mut surplus = HashMap::<String, i64>::new();
        self.lines().into_iter().for_each(|line| *surplus.entry(line).or_default() += 1);
        others.iter().for_each(|line| *surplus.entry(line.clone()).or_default() -= 1);
        let is_new = |line: &str| {
            surplus.get(line).is_some_and(|&it| it > 0) && line.contains(char::is_alphanumeric)
        };

        let mut runs = Vec::<Unreached>::new();
        for (name, file) in &self.0 {
            let text: Vec<_> = file.text.iter().flat_map(|text| text.lines()).collect();
            let statements: Vec<_> =
                file.statements.iter().filter(|((line, _), _)| *line > 0).collect();
            let mut is_in_a_run = false;
            for on_line in statements.chunk_by(|a, b| a.0.0 == b.0.0) {
                let (number, missed) = (on_line[0].0.0, on_line.iter().find(|it| !it.1));
                let from_here = text.get(number as usize - 1..).unwrap_or_default();
                let is_partly_reached = on_line.iter().any(|it| *it.1);
                let is_changed = !others.is_empty()
                    && missed.zip(from_here.first()).is_some_and(|(((_, column), _), line)| {
                        let rest = essence(
                            line.get((*column as usize).saturating_sub(1)..).unwrap_or(line),
                        );
                        match is_partly_reached {
                            true => !others.iter().any(|line| line.contains(&rest)),
                            false => statement(from_here).iter().any(|line| is_new(line)),
                        }
                    });
                let is_listed = !is_partly_reached || is_changed;
                match runs.last_mut().filter(|_| is_in_a_run && is_listed) {
                    Some(run) => {
                        (run.last, run.is_changed) = (number, run.is_changed || is_changed)
                    }
                    None if is_listed => runs.push(Unreached {
                        file: name.clone(),
                        first: number,
                        last: number,
                        is_changed,
                    }),
                    None => {}
                }
                is_in_a_run = is_listed;
            }
        }
        runs.sort_by_key(|run| !run.is_changed);
        runs.truncate(MAX_LISTED);
        runs
    }
}

/// The lines up to the end of the statement that begins in the first.
fn statement(lines: &[&str]) -> Vec<String> {
    let end = lines.iter().position(|line| essence(line).ends_with([';', '{', '}']));
    lines.iter().take(end.unwrap_or(0) + 1).map(|line| essence(line)).collect()
}
