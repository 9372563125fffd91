//! A pipeline's statistics and listing, in the record's terms.

use std::collections::BTreeMap;
use std::ffi::CStr;

use ash::khr::pipeline_executable_properties::Device;
use ash::vk;
use serde::{Deserialize, Serialize};
use shader_bench_record::{Artifact, Statistic};
use shader_bench_shader::sha256;

use crate::device::Error;

/// What NVIDIA's, AMD's (RADV) and Intel's (ANV) drivers call each figure. Those of one are added.
const NAMES: [(&str, Statistic); 16] = [
    ("Register Count", Statistic::Registers),
    ("Binary Size", Statistic::CodeBytes),
    ("Stack Size", Statistic::ScratchBytes),
    ("Local Memory Size", Statistic::ScratchBytes),
    ("VGPRs", Statistic::Registers),
    ("SGPRs", Statistic::ScalarRegisters),
    ("Spilled VGPRs", Statistic::Spills),
    ("Spilled SGPRs", Statistic::Spills),
    ("Scratch size", Statistic::ScratchBytes),
    ("Code size", Statistic::CodeBytes),
    ("Instructions", Statistic::Instructions),
    ("Subgroups per SIMD", Statistic::Occupancy),
    ("Latency", Statistic::Latency),
    ("Instruction Count", Statistic::Instructions),
    ("Spill Count", Statistic::Spills),
    ("Scratch Memory Size", Statistic::ScratchBytes),
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Compiled {
    pub statistics: BTreeMap<Statistic, u64>,
    /// Covers the listing and how it is launched. Null where the driver gives no listing.
    pub sha256: Option<String>,
    /// The listing, without the encoding of each instruction.
    pub assembly: Option<String>,
}

/// # Safety
///
/// `pipeline` must be of `device`, and made with both capture flags.
pub unsafe fn read(
    device: &Device,
    pipeline: vk::Pipeline,
    stage: vk::ShaderStageFlags,
    artifact: &Artifact,
) -> Result<Compiled, Error> {
    // SAFETY: as the caller promises. A statistic's format says which member of its value is set.
    let (statistics, listing) = unsafe {
        let info = vk::PipelineInfoKHR::default().pipeline(pipeline);
        let executables = device.get_pipeline_executable_properties(&info)?;
        let index = executables.iter().position(|executable| executable.stages.contains(stage));
        let info = vk::PipelineExecutableInfoKHR::default()
            .pipeline(pipeline)
            .executable_index(index.ok_or(Error::NoStatistics)? as u32);
        let all = device.get_pipeline_executable_statistics(&info)?;
        let whole = all.iter().filter_map(|statistic| {
            let value = match statistic.format {
                vk::PipelineExecutableStatisticFormatKHR::UINT64 => statistic.value.u64,
                vk::PipelineExecutableStatisticFormatKHR::INT64 => {
                    statistic.value.i64.try_into().ok()?
                }
                _ => return None,
            };
            Some((statistic.name_as_c_str().ok()?.to_str().ok()?, value))
        });
        (known(whole), listing(device, &info)?)
    };
    if statistics.is_empty() {
        return Err(Error::NoStatistics);
    }
    let launch = format!("{:?} {}", artifact.code.workgroup_size, artifact.code.workgroup_bytes);
    Ok(Compiled {
        statistics,
        sha256: listing.as_ref().map(|listing| sha256([&launch, listing])),
        assembly: listing.as_deref().map(without_encodings),
    })
}

/// # Safety
///
/// As for [`read`].
unsafe fn listing(
    device: &Device,
    info: &vk::PipelineExecutableInfoKHR<'_>,
) -> Result<Option<String>, Error> {
    // SAFETY: as the caller promises. Without a place for the data, this gives the sizes.
    let mut all = unsafe { device.get_pipeline_executable_internal_representations(info)? };
    let is_assembly = |representation: &vk::PipelineExecutableInternalRepresentationKHR<'_>| {
        let name =
            representation.name_as_c_str().unwrap_or_default().to_string_lossy().to_lowercase();
        representation.is_text == vk::TRUE && name.contains("assembly")
    };
    let Some(index) = all.iter().rposition(is_assembly) else { return Ok(None) };
    let mut text = vec![0u8; all[index].data_size];
    let mut count = all.len() as u32;
    all[index].p_data = text.as_mut_ptr().cast();
    let fill = device.fp().get_pipeline_executable_internal_representations_khr;
    // SAFETY: `text` has the size that the driver asked for, and outlives the call.
    unsafe { fill(device.device(), info, &mut count, all.as_mut_ptr()).result()? };
    let text = CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy();
    // A driver that was built without a disassembler says so in one line, for every shader alike.
    Ok((text.lines().count() > 1).then(|| text.into_owned()))
}

fn known<'a>(statistics: impl Iterator<Item = (&'a str, u64)>) -> BTreeMap<Statistic, u64> {
    let mut known = BTreeMap::new();
    for (name, value) in statistics {
        if let Some(&(_, statistic)) = NAMES.iter().find(|(known, _)| *known == name) {
            // NVIDIA's driver leaves other bits in the upper half: 2^36 for no local memory.
            *known.entry(statistic).or_default() += value & u64::from(u32::MAX);
        }
    }
    known
}

fn without_encodings(listing: &str) -> String {
    let is_encoding =
        |text: &str| text.chars().all(|letter| letter.is_ascii_hexdigit() || letter == ' ');
    let instructions = listing.lines().map(|line| match line.rsplit_once(';') {
        Some((instruction, encoding)) if is_encoding(encoding) => instruction.trim(),
        _ => line.trim(),
    });
    instructions.filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn local_memory_counts_without_the_stray_upper_bits() {
        let given = [("Local Memory Size", (1 << 36) + 64), ("Stack Size", 16), ("Other", 1)];
        assert_eq!(known(given.into_iter()), [(Statistic::ScratchBytes, 80)].into());
    }

    #[test]
    fn a_listing_keeps_its_labels_and_instructions() {
        let listing = "BB0:\n\ts_mov_b32 s0, s3     ; be800303\n\n\ts_endpgm ; bf810000 0000000a\n";
        assert_eq!(without_encodings(listing), "BB0:\ns_mov_b32 s0, s3\ns_endpgm\n");
    }
}
