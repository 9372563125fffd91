//! Holds what a shader needs against what the device has enabled.

use shader_bench_shader::{Feature, Program};
use shader_bench_workload::Plan;
use wgpu::Features;
use wgpu_naga_bridge::features_to_naga_capabilities;

use crate::device::Gpu;
use crate::lack::needs;

impl Gpu {
    pub(crate) fn admit_features(&self, program: &Program) -> Result<(), String> {
        let file = &program.artifact.file;
        let downlevel = self.adapter.get_downlevel_capabilities();
        for feature in &program.features {
            let Feature::Naga(bit) = *feature else {
                needs(self.spirv_features.contains(feature), file, feature)?;
                continue;
            };
            let suffices = |features| {
                features_to_naga_capabilities(features, downlevel.flags).bits() & bit != 0
            };
            if !suffices(self.device.features()) {
                let name = Features::all().iter_names().find(|(_, flag)| suffices(*flag));
                needs(
                    false,
                    file,
                    name.map_or(feature.to_string(), |(flag_name, _)| {
                        format!("the feature {}", flag_name)
                    }),
                )?;
            }
        }
        Ok(())
    }

    /// SPIR-V before 1.6 may count on one size of subgroup, and wgpu lets the driver choose.
    pub fn subgroup_note(&self, plan: &Plan) -> Option<String> {
        let info = self.device.adapter_info();
        let sizes = [info.subgroup_min_size, info.subgroup_max_size];
        plan.programs
            .iter()
            .find_map(|program| subgroup_note(&program.label, &program.features, sizes))
    }
}

fn subgroup_note(label: &str, features: &[Feature], [least, most]: [u32; 2]) -> Option<String> {
    let is_old = features.iter().any(|feature| matches!(feature, Feature::Version(..6)));
    (is_old && least != most && features.contains(&Feature::SUBGROUPS)).then(|| {
        format!(
            "{label} uses subgroups, whose size the driver may choose from {least} to {most} here, \
             where a Vulkan program would by default have one size"
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_old_module_on_a_device_with_several_sizes_gets_the_note() {
        let note = |minor, sizes| {
            subgroup_note("k", &[Feature::Version(minor), Feature::SUBGROUPS], sizes)
        };
        assert!(note(3, [32, 64]).is_some_and(|note| note.contains("32 to 64")));
        assert_eq!([note(6, [32, 64]), note(3, [32, 32])], [None, None]);
        assert_eq!(subgroup_note("k", &[Feature::Version(3)], [8, 32]), None);
    }
}
