//! Keeps the pictures of wrong textures, in a folder for each case.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use shader_bench_builds::os::FileId;
use shader_bench_builds::read_limited;
use shader_bench_workload::MAX_DATA_BYTES;

use crate::store::{StoreError, draft};

pub struct Images {
    folder: PathBuf,
    /// A picture from an earlier run may have become a workload's `expect`.
    inputs: HashSet<FileId>,
    /// Different ids can have one name for a folder.
    taken: HashSet<String>,
}

impl Images {
    /// The folder that goes with a record.
    pub fn folder_beside(record: &Path) -> PathBuf {
        record.with_extension("images")
    }

    pub fn beside(record: &Path, inputs: &[PathBuf]) -> Self {
        let inputs = inputs.iter().filter_map(|path| FileId::at(path)).collect();
        Self { folder: Self::folder_beside(record), inputs, taken: HashSet::new() }
    }

    /// Returns the case's folder. It is a new one if the usual one holds what must not be replaced.
    pub fn save(&mut self, id: &str, images: &[(String, Vec<u8>)]) -> Result<PathBuf, StoreError> {
        let plain = |text: &str, kept: &str| {
            text.replace(|c: char| !c.is_alphanumeric() && !kept.contains(c), "_")
        };
        let files: Vec<_> = images.iter().map(|(name, _)| plain(name, "-=,.")).collect();
        let id = plain(id, "-=,");
        let is_free = |name: &String| {
            let folder = self.folder.join(name);
            !self.taken.contains(name)
                && folder.symlink_metadata().map_or(true, |metadata| metadata.is_dir())
                && files.iter().all(|file| self.may_replace(&folder.join(file)))
        };
        let numbered = (2..).map(|number| format!("{id}-{number}"));
        let name = [id.clone()].into_iter().chain(numbered).find(is_free).unwrap_or_default();
        let folder = self.folder.join(&name);
        self.taken.insert(name);
        for (file, (_, bytes)) in files.iter().zip(images) {
            let path = folder.join(file);
            let kept = draft(&path, &path, bytes)?.persist(&path);
            kept.map_err(|error| StoreError::unwritable(&path)(error.error))?;
        }
        Ok(folder)
    }

    fn may_replace(&self, path: &Path) -> bool {
        let is_png =
            || read_limited(path, MAX_DATA_BYTES).is_ok_and(|bytes| bytes.starts_with(b"\x89PNG"));
        let is_input = || FileId::at(path).is_some_and(|id| self.inputs.contains(&id));
        path.symlink_metadata()
            .map_or(true, |metadata| metadata.is_file() && !is_input() && is_png())
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_picture_replaces_only_an_earlier_runs_picture_that_is_no_input() {
        let top = tempfile::tempdir().unwrap();
        let record = top.path().join("r.json");
        let picture = |text: &str| [("a.png".to_owned(), [b"\x89PNG", text.as_bytes()].concat())];
        let save =
            |images: &mut Images, id, text| images.save(id, &picture(text)).unwrap().join("a.png");

        let mut images = Images::beside(&record, &[]);
        let first = save(&mut images, "w/8", "first");
        assert_ne!(save(&mut images, "w_8", "another case"), first);
        assert_eq!(save(&mut Images::beside(&record, &[]), "w/8", "golden"), first);

        let mut images = Images::beside(&record, std::slice::from_ref(&first));
        assert_ne!(save(&mut images, "w/8", "wrong"), first);
        assert_eq!(fs::read(&first).unwrap(), picture("golden")[0].1);

        fs::write(&first, "notes").unwrap();
        assert_ne!(save(&mut Images::beside(&record, &[]), "w/8", "wrong"), first);
        assert_eq!(fs::read(&first).unwrap(), b"notes");
    }
}
