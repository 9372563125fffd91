//! Builds that hold only the edited shaders of a captured program, under any names.
//!
//! Each of their shaders is matched to a captured one, and the capture supplies all the others.

mod matching;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use self::matching::Captured;
use crate::build::Build;
use crate::counterparts::Opened;
use crate::error::BuildError;
use crate::files::portable;
use crate::load::{Loaded, Reader, Request};
use crate::source::kind::{SUFFIXES, may_be_header};
use crate::spec::BuildSpec;
use crate::take::{Wanted, all_planned_shaders, read_shader};

/// What a workload would call the shader in this file.
fn shader_name(file: &Path) -> String {
    let file = portable(file);
    let stems = SUFFIXES.iter().copied().flatten().filter_map(|suffix| file.strip_suffix(suffix));
    stems.min_by_key(|stem| stem.len()).unwrap_or(&file).to_owned()
}

/// Gives an edited build the capture's names for its shaders, and the capture's shaders for the rest.
fn complete(
    build: &mut Build,
    baseline: &Build,
    captured: &Captured,
    notes: &mut Vec<String>,
) -> Result<(), BuildError> {
    let mut matches = BTreeMap::<String, String>::new();
    let planned = all_planned_shaders(build);
    for (own, shader) in &build.shaders {
        // A shader that only the build's own plans run stands for none of the capture's.
        if planned.contains(own) && !baseline.shaders.contains_key(own) {
            continue;
        }
        let failed = |cause: String| BuildError::file(shader.label.as_ref(), cause);
        for name in captured.counterparts(build, own).map_err(failed)? {
            if name != *own {
                notes.push(format!("{} is taken for the captured shader {name}", shader.label));
            }
            let is_unedited = |own: &str| build.shaders[own].bytes == baseline.shaders[&name].bytes;
            match matches.get(&name) {
                Some(_) if is_unedited(own) => {}
                Some(other) if !is_unedited(other) => {
                    let other = &build.shaders[other].label;
                    return Err(failed(format!(
                        "it stands for {name}, and so does {other}\n  remove one"
                    )));
                }
                _ => drop(matches.insert(name, own.clone())),
            }
        }
    }
    let written = build.clone();
    build.shaders.retain(|own, _| planned.contains(own));
    build.made.retain(|own, _| planned.contains(own));
    for (name, shader) in &baseline.shaders {
        let Some(own) = matches.get(name) else {
            build.add(name, shader.file.clone(), shader.language, shader.bytes.clone());
            continue;
        };
        build.shaders.insert(name.clone(), written.shaders[own].clone());
        build.made.extend(written.made.get(own).map(|made| (name.clone(), made.clone())));
    }
    build.info.sha256 = build.hash();
    Ok(())
}

impl Reader {
    /// The names of all the shaders that any of the builds holds.
    fn shader_names(
        &mut self,
        specs: &[BuildSpec],
        request: Request<'_>,
    ) -> Result<BTreeSet<String>, BuildError> {
        let mut names: BTreeSet<_> =
            specs.iter().filter_map(|spec| spec.origin.only_shader()).collect();
        let wanted = &Wanted::from([(String::new(), names.clone())]);
        for (Opened { folder, .. }, _) in
            self.open(specs, Request { wanted, ..request }, &mut Vec::new())?
        {
            let Some(folder) = folder else { continue };
            let is_header = |file: &Path| {
                read_shader(&folder.root.join(file))
                    .is_ok_and(|(_, bytes)| may_be_header(file, &bytes))
            };
            names.extend(
                folder
                    .shader_files()?
                    .filter(|file| !is_header(file))
                    .map(|file| shader_name(file)),
            );
        }
        Ok(names)
    }

    /// As [`Self::load`], where the first build is the shaders of a captured program.
    pub fn load_edits(
        &mut self,
        specs: &[BuildSpec],
        request: Request<'_>,
    ) -> Result<Loaded, BuildError> {
        let mut wanted = request.wanted.clone();
        wanted.insert(String::new(), self.shader_names(specs, request)?);
        // It is not known yet which workloads run an edited source, so it is compiled for them all.
        let mut variants = request.variants.clone();
        let all = BTreeSet::from_iter(variants.values().flatten().cloned());
        variants.extend((!all.is_empty()).then_some((String::new(), all)));
        let request = Request { wanted: &wanted, variants: &variants, ..request };
        let mut loaded = self.load(specs, request)?;
        if let [baseline, candidates @ ..] = &mut loaded.builds[..] {
            let captured = Captured::new(baseline);
            for candidate in candidates {
                complete(candidate, baseline, &captured, &mut loaded.notes)?;
            }
        }
        Ok(loaded)
    }
}
