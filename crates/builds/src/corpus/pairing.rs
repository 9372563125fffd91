//! Finds each shader of a corpus in every build: by its path, as renamed, or as deleted.

use std::collections::HashSet;
use std::path::Path;

use rayon::prelude::*;
use shader_bench_shader::sha256;

use super::{Corpus, Member, Paired};
use crate::deleted::Deletions;
use crate::error::BuildError;
use crate::files::{portable, resolve};
use crate::folder::is_plan;
use crate::git::Tree;
use crate::git_runner::Git;
use crate::load::Request;
use crate::shell::Deadline;
use crate::source::kind::{self, is_stageless_source};
use crate::source::make::Tools;
use crate::spec::{BuildSpec, Origin};
use crate::take::read_shader;
use crate::{changes, renames};

/// A GLSL stage keeps its extension, so that it stands alone.
fn short_name(file: &Path) -> String {
    let is_stage =
        kind::stage_of(file).is_some() && kind::stage_of(&file.with_extension("")).is_none();
    portable(&if is_stage { file.to_owned() } else { file.with_extension("") })
}

impl Corpus {
    /// Gives a shader that a candidate lacks the added file that is most like it.
    fn follow_renames(&mut self, index: usize) {
        let only_in = |own: usize, other: usize| -> Vec<_> {
            let Some(folder) = &self.members[own].folder else { return Vec::new() };
            let lone = self.shaders.iter().filter(|(_, paired)| !paired.is_in(other));
            let read = lone.filter_map(|(name, paired)| {
                let file = paired.files[own].clone()?;
                Some((name.clone(), read_shader(&folder.root.join(&file)).ok()?.1, file))
            });
            read.collect()
        };
        let gone = only_in(0, index);
        let added = if gone.is_empty() { Vec::new() } else { only_in(index, 0) };
        let old: Vec<_> = gone.iter().map(|(_, bytes, _)| &bytes[..]).collect();
        let new: Vec<_> = added.iter().map(|(_, bytes, _)| &bytes[..]).collect();
        for (old, new) in renames::pairs(&old, &new) {
            let (old_name, _, old_file) = &gone[old];
            let (new_name, _, new_file) = &added[new];
            let Some(from) = self.shaders.get_mut(new_name) else { continue };
            let hash = from.hashes[index].take();
            from.files[index] = None;
            let Some(to) = self.shaders.get_mut(old_name) else { continue };
            to.files[index] = Some(new_file.clone());
            to.hashes[index] = hash;
            self.names.insert(new_file.clone(), old_name.clone());
            let note = renames::note(old_file, new_file);
            self.notes.extend((to.hashes[index] != to.hashes[0]).then_some(note));
        }
        self.shaders.retain(|_, paired| paired.files.iter().any(Option::is_some));
    }

    pub(super) fn find_deleted(
        &mut self,
        git: &Git<'_>,
        index: usize,
        spec: &BuildSpec,
        request: Request<'_>,
    ) {
        let commit =
            |index: usize| self.members[index].build.info.revision.as_ref().map(|own| &*own.commit);
        let (Some(base), Some(own)) = (commit(0), commit(index)) else { return };
        let tree = match &spec.origin {
            Origin::Git { folder, .. } => Tree::Commit(own, folder),
            Origin::Path(folder) => Tree::Working(folder),
            _ => return,
        };
        let mut deletions = None;
        for paired in self.shaders.values_mut().filter(|paired| !paired.is_in(index)) {
            let Some(file) = &paired.files[0] else { continue };
            let deletions = deletions.get_or_insert_with(|| match request.command {
                Some(_) => Deletions::of_sources(git, base, tree),
                None => Deletions::of_shaders(git, base, tree),
            });
            paired.deleted_in.extend(deletions.explains(file).then_some(index));
        }
    }

    pub(super) fn pair(&mut self, deadline: Deadline<'_>) -> Result<(), BuildError> {
        let tools = Tools { installed: &self.installed, defines: &self.defines, deadline };
        let mut ambiguous = HashSet::new();
        let count = self.members.len();
        for member in &self.members {
            let mut seen = HashSet::new();
            ambiguous.extend(
                member
                    .shader_files()
                    .map(|file| short_name(file))
                    .filter(|short| !seen.insert(short.clone())),
            );
        }
        for (index, member) in self.members.iter().enumerate() {
            let Some(folder) = &member.folder else { continue };
            let files: Vec<_> = member.shader_files().collect();
            let hashed = files.par_iter().map(|file| member.hash(file, tools));
            let hashed = hashed.collect::<Result<Vec<_>, _>>()?;
            let included: HashSet<_> =
                hashed.iter().flatten().flat_map(|(_, headers)| headers).collect();
            if let Some(baseline) = self.members[0].folder.as_ref().filter(|_| index > 0) {
                let read = files.iter().chain(&included).map(|&file| file.clone()).collect();
                let name = (count > 2).then_some(&*member.build.label);
                self.file_findings.extend(changes::unread(baseline, folder, &read, name));
            }
            for (file, hash) in files.into_iter().zip(&hashed) {
                // A header counts through the shaders that include it.
                let is_included = || {
                    resolve(&folder.root.join(file))
                        .is_ok_and(|resolved| included.contains(&resolved))
                };
                if is_stageless_source(file) && is_included() {
                    continue;
                }
                let name = Some(short_name(file)).filter(|name| !ambiguous.contains(name));
                let name = name.unwrap_or_else(|| portable(file));
                self.names.insert(file.clone(), name.clone());
                let paired = self.shaders.entry(name).or_insert_with(|| Paired::absent(count));
                paired.files[index] = Some(file.clone());
                paired.hashes[index] = hash.as_ref().map(|(digest, _)| digest.clone());
            }
        }
        (1..count).for_each(|index| self.follow_renames(index));
        for (index, Member { build, folder, files, .. }) in self.members.iter_mut().enumerate() {
            let Some(folder) = folder else { continue };
            let mut lines = Vec::new();
            for (name, paired) in &self.shaders {
                // What lies in a submodule that was never fetched has not been removed.
                for file in paired.files.iter().flatten().take(paired.files[index].is_none().into())
                {
                    folder.has(file)?;
                }
                lines.extend(paired.hashes[index].as_ref().map(|hash| format!("{hash} {name}\n")));
            }
            for plan in files.iter().filter(|file| is_plan(file)) {
                let text = crate::source::text::read(&folder.root.join(plan)).unwrap_or_default();
                lines.push(format!("{} {}\n", sha256([text]), portable(plan)));
            }
            lines.extend(self.defines.iter().map(|(name, value)| format!("{name}={value}\n")));
            build.info.sha256 = sha256(lines);
        }
        Ok(())
    }
}
