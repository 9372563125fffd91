//! The text of the shaders that ran, for a report to show. A record holds none.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use shader_bench_builds::shell::Deadline;
use shader_bench_builds::{Build, BuildSpec, Origin, Request, Wanted};
use shader_bench_record::{self as record, Exhibits, Record, Sources};

pub(crate) fn of(builds: &[Build]) -> Sources {
    let mut sources = Sources::new();
    for build in builds {
        for module in build.shaders.keys().flat_map(|name| build.modules(name)) {
            sources.insert(module.sha256(), module.texts());
        }
    }
    sources
}

/// The sources of a record's builds, as far as they are found from the current folder. No build
/// command or compiler runs, and a file that has changed since is left out, since its hash is another.
pub fn sources_at_hand(record: &Record) -> Exhibits {
    let measured = record.cases.iter().flat_map(|case| [&case.baseline, &case.candidate]);
    let files = measured.flat_map(|side| &side.artifacts).map(|artifact| &*artifact.file);
    let names = files.map(|file| file.rsplit_once('.').map_or(file, |(stem, _)| stem).to_owned());
    let wanted = Wanted::from([(String::new(), names.collect())]);
    let read = |build: &record::Build| {
        let mut spec = BuildSpec::recorded(build)?;
        if let (Origin::Git { revision, .. }, Some(then)) = (&mut spec.origin, &build.revision) {
            let is_commit = then.commit.bytes().all(|digit| digit.is_ascii_hexdigit());
            revision.clone_from(is_commit.then_some(&then.commit)?);
        }
        // A single file stands for a workload's only shader, whatever that is called.
        let only = spec.origin.only_shader().map(|name| [(String::new(), [name].into())].into());
        let request = Request {
            rules: Default::default(),
            wanted: only.as_ref().unwrap_or(&wanted),
            variants: &[(String::new(), Default::default())].into(),
            defines: &Default::default(),
            command: None,
            deadline: Deadline {
                timeout: Duration::from_secs(30),
                cancelled: &AtomicBool::new(false),
            },
        };
        Some(of(&shader_bench_builds::load(&[spec], request).ok()?.builds))
    };
    let sources = record.all_builds().into_iter().filter_map(read).flatten().collect();
    Exhibits { sources, ..Exhibits::default() }
}
