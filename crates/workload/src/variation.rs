//! Further problems for a workload's shaders, which are checked and not timed.

use indexmap::IndexMap;
use shader_bench_builds::document::{Document, InputError, choices};

use crate::format::{VariationSpec, WorkloadFile};
use crate::lint;

const MAX_VARIATIONS: usize = 16;

impl WorkloadFile {
    /// The workload that a variation stands for. Files of expected values hold for the workload's
    /// own problem, and so are left out.
    pub(crate) fn varied(&self, variation: &VariationSpec) -> Self {
        let mut file = Self {
            small_size: None,
            expect_inputs: None,
            variations: IndexMap::new(),
            passes: variation.passes.as_ref().unwrap_or(&self.passes).clone(),
            ..self.clone()
        };
        file.overrides.extend(variation.overrides.clone());
        file.inputs.retain(|set, _| variation.inputs.contains(set));
        file.risky_inputs.retain(|set| variation.inputs.contains(set));
        for spec in file.buffers.values_mut().chain(file.textures.values_mut()) {
            spec.expect = None;
            spec.expect_tolerance = None;
        }
        file.buffers.extend(variation.buffers.clone());
        file.textures.extend(variation.textures.clone());
        file
    }
}

/// Says in which variation an error arose.
pub(crate) fn within(name: &str) -> impl Fn(InputError) -> InputError {
    move |error| InputError(format!("{error}\n  in the variation `{name}`"))
}

/// Each variation must be a sound workload, and name only what the workload has.
pub(crate) fn lint(file: &WorkloadFile, document: &Document) -> Result<(), InputError> {
    let all = document.root().key("variations");
    if file.variations.len() > MAX_VARIATIONS {
        let cause = format!("there are more variations than the limit of {MAX_VARIATIONS}");
        return Err(all.error(cause));
    }
    for (name, variation) in &file.variations {
        let lists: [(_, Vec<_>, Vec<_>); 3] = [
            ("inputs", variation.inputs.iter().collect(), file.inputs.keys().collect()),
            ("buffers", variation.buffers.keys().collect(), file.buffers.keys().collect()),
            ("textures", variation.textures.keys().collect(), file.textures.keys().collect()),
        ];
        for (table, named, known) in lists {
            if let Some(unknown) = named.iter().find(|own| !known.contains(own)) {
                let valid = choices(unknown, known.iter().map(|own| own.as_str()));
                let cause = format!("the workload has no [{table}.{unknown}]\n  {valid}");
                return Err(all.key(name).key(table).key(unknown).error(cause));
            }
        }
        lint::workload(&file.varied(variation), document).map_err(within(name))?;
    }
    Ok(())
}
