//! Users' files and the paths to them.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

/// As many as Linux follows.
const MAX_LINKS: u32 = 40;

/// Reads a regular file, and refuses one past `limit` bytes before reading any of it.
pub fn read_limited(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let metadata = std::fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    if metadata.len() > limit {
        return Err(io::Error::other(format!("larger than the limit of {} MiB", limit >> 20)));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The absolute path without links or `..`. Unlike `canonicalize`, it takes one that leads nowhere.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut resolved = PathBuf::new();
    follow(&std::path::absolute(path)?, &mut resolved, &mut 0)?;
    Ok(resolved)
}

fn follow(path: &Path, resolved: &mut PathBuf, links: &mut u32) -> io::Result<()> {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            Component::Prefix(_) | Component::RootDir => resolved.push(part),
            Component::Normal(_) => match resolved.join(part).read_link() {
                Ok(_) if *links == MAX_LINKS => {
                    return Err(io::Error::other("its symbolic links form a loop"));
                }
                Ok(target) => {
                    *links += 1;
                    follow(&target, resolved, links)?;
                }
                Err(_) => resolved.push(part),
            },
        }
    }
    Ok(())
}

/// A path as text that is the same on every system, for names and for the record.
pub fn portable(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// The folder that holds a file, which is never the empty path.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
