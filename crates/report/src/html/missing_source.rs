//! Why a case shows no source, or only part of it, and how to get it.

use shader_bench_record::{Artifact, Case, Record, Sources};

use crate::content::{builds, distinct, some_of};
use crate::document::{Fact, Tone};

const MOST_FILES: usize = 6;

fn fact(text: impl Into<String>) -> Fact {
    Fact::new("no source", text).toned(Tone::Warning)
}

/// For a case that comes after the page has used up its room for listings.
pub fn no_room() -> Fact {
    fact(
        "The page's room for source went to cases that changed more. To see this one, run it by \
         itself with --filter and --html.",
    )
}

pub fn facts(record: &Record, case: &Case, sources: &Sources) -> Vec<Fact> {
    if case.sides().iter().all(|(_, measured)| measured.artifacts.is_empty()) {
        return vec![fact(
            "No shader of this case was compiled, so the record does not say which files to show. \
             The result above says why.",
        )];
    }
    let files = |is_wanted: &dyn Fn(&Artifact) -> bool| {
        let builds = builds::of_case(record, case);
        let mut files = Vec::new();
        for (side, measured) in case.sides().iter() {
            let wanted = measured.artifacts.iter().filter(|artifact| is_wanted(artifact));
            files.extend(
                wanted.map(|artifact| format!("{} of {}", artifact.file, builds[side].name)),
            );
        }
        let files: Vec<_> = distinct(files.into_iter()).collect();
        (!files.is_empty()).then(|| some_of(&files, MOST_FILES))
    };
    let absent = files(&|artifact| !sources.contains_key(&artifact.sha256)).map(|files| {
        fact(format!(
            "This page lacks {files}. A record holds no source, and no file with the recorded hash \
             was at hand.\nTo get it, go to the folder in which the run was made, with its shaders as \
             they were then, and run: bench report RECORD --format html --out report.html\nIf a \
             compiler or a build command makes the shader, run the case again with --html."
        ))
    });
    let is_bare = |artifact: &Artifact| sources.get(&artifact.sha256).is_some_and(Vec::is_empty);
    let bare = files(&is_bare).map(|files| {
        fact(format!(
            "The SPIR-V has no source in it: {files}.\nTo get it, compile with debug information, as \
             glslangValidator -g does, and run the case again with --html."
        ))
    });
    absent.into_iter().chain(bare).collect()
}
