//! Files that are whole at every moment, and that take the place of nothing but their own kind.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use shader_bench_builds::files::{folder_of, read_limited, resolve};
use shader_bench_builds::os::{self, FileId, Guard};
use shader_bench_record::{MAX_RECORD_BYTES, Record};
use shader_bench_shader::sha256;
use tempfile::NamedTempFile;

/// Where records go by default.
pub const RESULTS_FOLDER: &str = "bench-results";

/// A later run would take a file with one of these for a workload, a shader or data.
const INPUT_EXTENSIONS: [&str; 5] = ["toml", "wgsl", "spv", "npy", "png"];

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// Something would be lost.
    #[error("cannot write {}: {cause}", path.display())]
    Refused { path: PathBuf, cause: String },
    /// No file can be made there.
    #[error("cannot write {}: {cause}", path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
    /// The writing itself failed, as on a full disk.
    #[error("cannot write {}: {cause}", path.display())]
    Failed { path: PathBuf, cause: io::Error },
}

impl StoreError {
    pub fn refused(path: &Path, cause: impl ToString) -> Self {
        Self::Refused { path: path.to_owned(), cause: cause.to_string() }
    }

    pub fn unwritable(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| match cause.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Self::failed(path)(cause),
            _ => Self::Unwritable { path: path.to_owned(), cause },
        }
    }

    pub fn failed(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Failed { path: path.to_owned(), cause }
    }
}

/// What a file holds, and so what it may replace.
#[derive(Clone, Copy)]
pub struct Kind<'a> {
    /// With its article, such as "a record".
    pub noun: &'a str,
    pub recognises: &'a dyn Fn(&str) -> bool,
}

impl Kind<'_> {
    pub const RECORD: Self =
        Self { noun: "a record", recognises: &|text| Record::from_json(text).is_ok() };
}

/// A file that is replaced whole, so that a crash or a full disk leaves its last good contents.
#[derive(Debug)]
pub struct Store {
    /// As the user named it.
    path: PathBuf,
    /// Past any symbolic link, which a rename would replace.
    target: PathBuf,
    is_new: bool,
    _claim: Option<Claim>,
}

/// A locked file beside the store's, which itself may not exist yet. It keeps a second run out.
#[derive(Debug)]
struct Claim {
    // The name goes before the lock does.
    _guard: Guard,
    _file: File,
}

impl Claim {
    fn take(target: &Path) -> io::Result<Option<Self>> {
        let name = sha256(target.file_name().map(|name| name.as_encoded_bytes()));
        let path = folder_of(target).join(format!(".bench-{name:.16}.lock"));
        // Windows locks no file that is open only for appending.
        let file = File::options().read(true).append(true).create(true).open(&path)?;
        // Some network file systems have no locks, and are still good places for a record.
        let is_held = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        if is_held || FileId::at(&path) != FileId::behind(&file) {
            return Ok(None);
        }
        Ok(Some(Self { _guard: Guard::of_file(&path)?, _file: file }))
    }
}

impl Store {
    /// Makes a missing folder and shows that the file may be written, without changing it yet.
    pub fn claim(path: &Path, kind: Kind<'_>) -> Result<Self, StoreError> {
        let unwritable = StoreError::unwritable(path);
        let noun = kind.noun;
        let refuse = |cause: &str| Err(StoreError::refused(path, cause));
        let target = resolve(path).map_err(&unwritable)?;
        if target.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
            return refuse("it is a folder; name a file");
        }
        let is_new = !target.exists();
        if !is_new {
            let bytes = read_limited(&target, MAX_RECORD_BYTES).map_err(&unwritable)?;
            if !bytes.is_empty() && !str::from_utf8(&bytes).is_ok_and(kind.recognises) {
                return refuse(&format!(
                    "it exists and is not {noun} of shader-bench, so it would be lost\n  \
                     name another file, or remove this one"
                ));
            }
            File::options().append(true).open(&target).map_err(&unwritable)?;
        }
        let extensions = [path.extension(), target.extension()];
        if extensions
            .iter()
            .flatten()
            .any(|own| INPUT_EXTENSIONS.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
        {
            return refuse(&format!("that is the name of an input, and not of {noun}"));
        }
        fs::create_dir_all(folder_of(&target)).map_err(&unwritable)?;
        match Claim::take(&target).map_err(&unwritable)? {
            None => refuse("another run is writing it"),
            claim => Ok(Self { path: path.to_owned(), target, is_new, _claim: claim }),
        }
    }

    /// A new file under [`RESULTS_FOLDER`], which is made only once there is something to write.
    pub fn fresh() -> Self {
        let time = humantime::format_rfc3339_seconds(std::time::SystemTime::now())
            .to_string()
            .replace(':', "-");
        let path =
            Path::new(RESULTS_FOLDER).join(format!("{time}-{:08x}.json", rand::random::<u32>()));
        Self { target: path.clone(), path, is_new: true, _claim: None }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&mut self, contents: &str) -> Result<(), StoreError> {
        let draft = draft(&self.path, &self.target, contents.as_bytes())?;
        let kept = match self.is_new {
            true => draft.persist_noclobber(&self.target),
            false => draft.persist(&self.target),
        };
        kept.map_err(|error| StoreError::unwritable(&self.path)(error.error))?;
        self.is_new = false;
        os::sync_folder(folder_of(&self.target)).map_err(StoreError::failed(&self.path))
    }
}

/// The contents, safe on the disk under another name beside `target`. Errors call it `path`.
pub(crate) fn draft(path: &Path, target: &Path, bytes: &[u8]) -> Result<NamedTempFile, StoreError> {
    let folder = folder_of(target);
    let mut builder = tempfile::Builder::new();
    if let Some(permissions) = os::permissions_to_replace(target) {
        builder.permissions(permissions);
    }
    let mut draft = fs::create_dir_all(folder)
        .and_then(|()| builder.prefix(".bench-").tempfile_in(folder))
        .map_err(StoreError::unwritable(path))?;
    let written = draft.as_file_mut().write_all(bytes).and_then(|()| draft.as_file().sync_all());
    written.map(|()| draft).map_err(StoreError::failed(path))
}

/// Writes files, given by name and text, unless one of them is there with other contents.
pub fn write_new(folder: &Path, files: &[(String, String)]) -> Result<(), StoreError> {
    let mut absent = Vec::new();
    for (name, text) in files {
        let path = folder.join(name);
        if path.symlink_metadata().is_err() {
            absent.push((path, text));
        } else if !read_limited(&path, text.len() as u64)
            .is_ok_and(|bytes| bytes == text.as_bytes())
        {
            let cause = format!(
                "{name} exists with other contents, so nothing was written\n  move it away first"
            );
            return Err(StoreError::refused(&path, cause));
        }
    }
    absent.into_iter().try_for_each(|(path, text)| {
        let kept = draft(&path, &path, text.as_bytes())?.persist_noclobber(&path);
        kept.map(drop).map_err(|error| StoreError::unwritable(&path)(error.error))
    })
}
