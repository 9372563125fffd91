//! Checks an indirect dispatch's counts, which a wrong kernel can leave at any value.

use shader_bench_workload::{Groups, NoVerdict, Step};

use crate::device::Gpu;
use crate::lack::limit;
use crate::pipelines::Bound;
use crate::place::Place;
use crate::stopwatch::Lap;

impl Bound {
    /// For calls that are not timed. The lap covers the steps from the last indirect dispatch on.
    pub(crate) fn encode_checked(
        &self,
        gpu: &Gpu,
        steps: &[usize],
        lap: Option<&Lap>,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<(), NoVerdict> {
        let mut runs = steps.chunk_by(|_, &next| self.counts_of(next).is_none()).peekable();
        while let Some(run) = runs.next() {
            self.check_counts(gpu, run[0], encoder)?;
            self.encode(gpu, run, lap.filter(|_| runs.peek().is_none()), encoder);
        }
        Ok(())
    }

    /// Where the counts of a step lie, if it is an indirect dispatch.
    fn counts_of(&self, step: usize) -> Option<Place> {
        match self.plan.steps[step] {
            Step::Dispatch { groups: Groups::Indirect { resource, offset }, .. } => {
                Some(self.places[resource].part(offset..offset + 12))
            }
            _ => None,
        }
    }

    /// Before an indirect dispatch, this runs what is encoded so far and reads the counts.
    fn check_counts(
        &self,
        gpu: &Gpu,
        step: usize,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<(), NoVerdict> {
        let Some(place) = self.counts_of(step) else { return Ok(()) };
        let download = gpu.download([&place], encoder);
        gpu.finish(std::mem::replace(encoder, gpu.encoder()));
        let most = download.read(gpu, |contents| {
            let counts = contents[0].as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes));
            counts.max().unwrap_or_default()
        })?;
        let limits = gpu.device.limits();
        limit!(limits, max_compute_workgroups_per_dimension, most, "an indirect dispatch's count")
            .map_err(NoVerdict::failed)
    }
}
