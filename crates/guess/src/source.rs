//! A guess for a build's shader, which may have been compiled to several modules.

use shader_bench_builds::document::{InputError, choices};
use shader_bench_builds::{Build, Part, Variant};
use shader_bench_shader::{ShaderError, Stage};

use crate::guess::{Guess, for_entry};

impl<'a> Guess<'a> {
    /// For the shader `name`: for one entry point, or for all that one module holds.
    pub fn new(
        build: &'a Build,
        name: &'a str,
        entry: Option<&'a str>,
    ) -> Result<Self, InputError> {
        let failed = |error: &ShaderError| {
            let detail = error.detail.as_deref().unwrap_or("");
            // naga's excerpt begins by repeating the message.
            let excerpt = detail.strip_prefix("error: ").and_then(|rest| rest.split_once('\n'));
            InputError(
                format!("{error}\n{}", excerpt.map_or(detail, |parts| parts.1)).trim_end().into(),
            )
        };
        let shader = &build.shaders[name];
        let guess = |module| {
            for_entry(module, name, entry, Default::default()).map_err(|error| failed(&error))
        };
        let Some(made) = build.made.get(name) else { return guess(shader) };
        let parts = made.parts(&Variant::default());
        let named = |part: &&Part| {
            part.entry.as_ref().is_none_or(|point| entry.is_none_or(|own| own == point.1))
        };
        let mut fitting: Vec<_> = parts.iter().filter(named).collect();
        // Of a GLSL shader's stages, the file that was named is the first.
        let is_own =
            |part: &&Part| part.module.as_ref().map_or(true, |module| module.file == shader.file);
        let is_vertex = |part: &&Part| matches!(part.entry, Some((Stage::Vertex, _)));
        fitting.retain(is_own);
        if !fitting.iter().all(is_vertex) {
            fitting.retain(|part| !is_vertex(part));
        }
        let names = || parts.iter().flat_map(|part| &part.entry).map(|point| &*point.1);
        let cause = match (&fitting[..], entry) {
            (&[only], _) => return guess(only.module.as_ref().map_err(failed)?),
            ([], Some(entry)) => {
                format!("it has no entry point `{entry}`\n  {}", choices(entry, names()))
            }
            _ => format!(
                "it has several entry points\n  run `bench init --entry NAME` with one of: {}",
                Vec::from_iter(names()).join(", ")
            ),
        };
        Err(InputError(format!("{}: {cause}", shader.label)))
    }
}
