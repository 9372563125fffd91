//! What whole workloads ask of the compilers.

use std::collections::BTreeSet;
use std::sync::Arc;

use shader_bench_builds::{Define, Variant, Variants};
use shader_bench_record::Profile;
use shader_bench_shader::sha256;

use crate::case::CaseSpec;
use crate::format::DefineSpec;
use crate::workload::Workload;

impl Workload {
    /// Puts a define from the command line in place of the workload's own, and of a sweep over it,
    /// so that arithmetic sees the value that the compiler does.
    pub fn define(&mut self, define: &Define) {
        let file = &mut self.file;
        let name = &define.name;
        let grids = file.sweep.grids_mut().iter_mut();
        let swept = grids.filter_map(|grid| grid.shift_remove(name)).count();
        if swept > 0 || file.defines.contains_key(name) {
            file.defines.insert(name.clone(), DefineSpec::Text(define.value.clone()));
            file.params.shift_remove(name);
            self.sha256 = sha256([format!("{} define {define}", self.sha256)]);
            self.timed_sha256 = sha256([format!("{} define {define}", self.timed_sha256)]);
        }
    }
}

/// What every case of the workloads needs compiled, under any of the profiles. A workload whose
/// cases cannot be listed is reported when they are selected.
pub fn variants(workloads: &[Arc<Workload>], profiles: &[&Profile]) -> Variants {
    let of = |workload: &Arc<Workload>| {
        let mut variants = BTreeSet::new();
        let mut on_software = workload.clone();
        Arc::make_mut(&mut on_software).has_given_sizes = false;
        on_software.fit_to(true);
        let sized = [Some(workload), workload.small_size().and(Some(&on_software))];
        let sized: Vec<_> = sized.into_iter().flatten().cloned().collect();
        for profile in profiles {
            for case in CaseSpec::all(&sized, profile).unwrap_or_default() {
                variants.extend((!case.point.is_empty()).then(|| case.at_defaults().variant));
                variants.insert(case.variant);
            }
        }
        variants.extend(variants.is_empty().then(Variant::default));
        (workload.name().to_owned(), variants)
    };
    workloads.iter().map(of).collect()
}
