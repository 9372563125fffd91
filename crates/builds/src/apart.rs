//! Reads builds that share no shader, as the captures of two versions of an application are.

use std::path::PathBuf;

use shader_bench_shader::WgslRules;

use crate::build::Build;
use crate::error::BuildError;
use crate::folder::Folder;
use crate::load::empty_builds;
use crate::spec::BuildSpec;
use crate::take::{self, Wanted};

/// For each of `specs`, which name the builds, `places` has its folder and what is wanted from it.
pub fn load_apart(
    specs: &[BuildSpec],
    places: &[(PathBuf, Wanted)],
    rules: WgslRules,
) -> Result<Vec<Build>, BuildError> {
    let mut builds = Vec::new();
    for (mut build, (path, wanted)) in empty_builds(specs, rules)?.into_iter().zip(places) {
        let folder = Folder::new(path, path, Vec::new());
        take::shaders_and_plans(&mut build, &folder, wanted, &mut Vec::new())?;
        take::settings(&mut build, &folder)?;
        build.info.sha256 = build.hash();
        builds.push(build);
    }
    Ok(builds)
}
