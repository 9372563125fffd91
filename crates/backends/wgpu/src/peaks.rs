//! What a GPU can do at best. It is measured once for an adapter and its driver, and then kept.

use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};

/// A measurement is steady if its median is within this share of its best.
const STEADY: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rate {
    /// At the median time.
    pub per_second: f64,
    best: f64,
}

impl Rate {
    /// None if the timer is too coarse for these times.
    pub fn new(amount: u64, mut seconds: Vec<f64>) -> Option<Self> {
        seconds.sort_by(f64::total_cmp);
        let [best, per_second] =
            [0, seconds.len() / 2].map(|at| (amount as f64 / seconds[at]).round());
        per_second.is_finite().then_some(Self { per_second, best })
    }

    fn is_steady(self) -> bool {
        self.per_second >= self.best * (1.0 - STEADY)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Peaks {
    /// Read and written by a copy.
    pub bytes: Option<Rate>,
    /// None on a software renderer, whose limits are of no interest.
    pub operations: Option<Rate>,
}

/// The file in the user's cache for this adapter, this driver and this version of our kernels.
pub(crate) fn file_of(adapter: &wgpu::AdapterInfo) -> Option<PathBuf> {
    let cache = etcetera::choose_base_strategy().ok()?.cache_dir();
    let name = shader_bench_shader::sha256([&format!("{adapter:?}"), env!("CARGO_PKG_VERSION")]);
    Some(cache.join("shader-bench").join("peaks").join(name).with_extension("json"))
}

impl Peaks {
    /// Those in `file`, or else new ones. These are kept unless another program may have
    /// disturbed them. A cache that cannot be read or written only costs the measurement.
    pub fn kept_or<E>(file: &Path, measure: impl FnOnce() -> Result<Self, E>) -> Result<Self, E> {
        if let Ok(kept) = serde_json::from_slice(&std::fs::read(file).unwrap_or_default()) {
            return Ok(kept);
        }
        let peaks = measure()?;
        if [peaks.bytes, peaks.operations].iter().all(|rate| rate.is_some_and(Rate::is_steady)) {
            _ = peaks.write(file);
        }
        Ok(peaks)
    }

    fn write(self, file: &Path) -> std::io::Result<()> {
        file.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        std::fs::write(file, serde_json::to_vec(&self)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn peaks(seconds: [f64; 3]) -> Peaks {
        Peaks { bytes: Rate::new(1000, seconds.into()), operations: Rate::new(8000, vec![2.0]) }
    }

    /// The bytes a second that each run goes by, if it would measure these times.
    fn runs<const N: usize>(file: &Path, times: [[f64; 3]; N]) -> [f64; N] {
        times.map(|seconds| {
            let peaks = Peaks::kept_or(file, || Ok::<_, ()>(peaks(seconds))).unwrap();
            peaks.bytes.unwrap().per_second
        })
    }

    #[test]
    fn the_first_steady_measurement_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let times = [[1.0, 4.0, 5.0], [2.0, 1.99, 9.0], [1.0; 3]];
        assert_eq!(runs(&folder.path().join("new/peaks.json"), times), [250.0, 500.0, 500.0]);
    }

    #[test]
    fn a_damaged_file_is_replaced_and_a_cache_that_cannot_be_written_is_done_without() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "{\"bytes\":").unwrap();
        assert_eq!(runs(file.path(), [[2.0; 3], [1.0; 3]]), [500.0, 500.0]);
        assert_eq!(runs(&file.path().join("peaks.json"), [[2.0; 3], [1.0; 3]]), [500.0, 1000.0]);
    }
}
