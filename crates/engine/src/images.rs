//! Keeps the pictures of wrong textures, in a folder for each case.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use shader_bench_builds::os::FileId;
use shader_bench_builds::read_limited;
use shader_bench_record::Record;
use shader_bench_shader::sha256;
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

/// The pictures of the applications in the record at `path`, by case and runtime, as far as they
/// still lie beside it. A file that has changed since is left out.
pub fn pictures_at_hand(record: &Record, path: &Path) -> BTreeMap<String, Vec<(String, Vec<u8>)>> {
    let listed = Images::folder_beside(path).read_dir().into_iter().flatten().flatten();
    let folders: Vec<_> = listed.map(|entry| entry.path()).collect();
    let find = |(name, hash): (&String, &String)| {
        let file = Path::new(name).file_name()?;
        let mut files =
            folders.iter().flat_map(|own| read_limited(&own.join(file), MAX_DATA_BYTES));
        Some((name.clone(), files.find(|png| sha256([png]) == *hash)?))
    };
    let cases = record.each_runtime().flat_map(|own| &own.cases);
    let pictures = cases.filter_map(|case| {
        let named = case.applications.as_ref()?.results.iter().flat_map(|result| &result.pictures);
        Some((format!("{} on {}", case.id, case.runtime), named.filter_map(find).collect()))
    });
    pictures.collect()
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
