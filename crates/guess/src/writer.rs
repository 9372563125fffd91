//! The passes of a guessed workload.

use shader_bench_shader::Stage;
use shader_bench_workload::format::{BindSpec, CopySpec, PassSpec};
use shader_bench_workload::{Draft, Heading};

use crate::contents::Set;
use crate::draws::Drawing;
use crate::passes::{self, Kept, Way};
use crate::tables::Tables;

pub(crate) struct Writer<'a> {
    pub tables: &'a Tables<'a>,
    pub shader: &'a str,
    pub has_several_draws: bool,
    pub names_entry: bool,
    pub kept: &'a [Kept],
}

/// Adds a pass, and gives the place of its comments.
fn add(draft: &mut Draft, pass: PassSpec) -> Heading {
    let heading = Heading::Pass(draft.file.passes.len());
    draft.comment(&heading, "shader", "its file in each build, less the extension");
    draft.comment(&heading, "threads", "divided by each build's own workgroup size");
    draft.comment(&heading, "blend", "so that both sources show");
    draft.file.passes.push(pass);
    heading
}

impl Writer<'_> {
    /// A vertex shader that no fragment shader follows is its own `vertex`.
    fn pass(&self, draft: &mut Draft, entry: usize, vertex: Option<usize>) -> PassSpec {
        let Tables { sizes, programs, contents, .. } = self.tables;
        let program = programs[entry];
        let reading = &sizes.readings[entry];
        let mut pass = if program.stage == Stage::Compute {
            let shader = Some(self.shader.to_owned());
            PassSpec { shader, ..passes::dispatch(&sizes.launches[entry], reading.size) }
        } else {
            let own = program.artifact.entry.replace(|letter: char| !letter.is_alphanumeric(), "_");
            let drawing = Drawing {
                sizes,
                shader: self.shader,
                vertex: vertex.map(|vertex| (programs[vertex], &sizes.readings[vertex])),
                fragment: Some(program).filter(|program| program.stage == Stage::Fragment),
                suffix: if self.has_several_draws { format!("_{own}") } else { String::new() },
            };
            drawing.pass(draft)
        };
        let has_siblings = programs.iter().filter(|other| other.stage == program.stage).count() > 1;
        if (has_siblings || self.names_entry) && program.stage != Stage::Vertex {
            pass.entry = Some(program.artifact.entry.clone());
        }
        let mut stages = [entry].into_iter().chain(vertex);
        let immediates = stages.find_map(|stage| sizes.readings[stage].uses.get(&None));
        pass.immediates = immediates.map(|&(item, _)| contents[item][&Set::Timed].clone());
        pass
    }

    /// Adds an entry point's pass, with its targets and with what keeps its results.
    pub fn add_passes(&self, draft: &mut Draft, entry: usize, vertex: Option<usize>) {
        let pass = self.pass(draft, entry, vertex);
        let kept =
            |way| self.kept.iter().filter(move |kept| kept.entry == entry && kept.way == way);
        let source = |kept: &Kept| self.tables.sizes.items[kept.item].name.clone();
        let mut add_bound = |outputs: Vec<&Kept>| {
            let bind =
                outputs.iter().map(|kept| (source(kept), BindSpec::Whole(kept.name.clone())));
            let heading = add(draft, PassSpec { bind: bind.collect(), ..pass.clone() });
            if !outputs.is_empty() {
                draft.comment_on_table(heading, "`bind` keeps what a later pass would overwrite");
            }
        };
        if kept(Way::Repeated).next().is_some() {
            add_bound(kept(Way::Repeated).chain(kept(Way::Apart)).collect());
        }
        add_bound(kept(Way::Apart).collect());
        for kept in kept(Way::Copied) {
            let copy = CopySpec::whole(source(kept), kept.name.clone());
            let heading = add(draft, PassSpec { copy: Some(copy), ..PassSpec::default() });
            let comment = "keeps this result for the check; delete it to time the kernels alone";
            draft.comment_on_table(heading, comment);
        }
    }
}
