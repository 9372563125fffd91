//! Everything that depends on the operating system. Only Unix is supported.

use std::ffi::OsStr;
use std::fs::{Metadata, Permissions};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

/// Holds nothing, and can hold no file.
pub(crate) const NOWHERE: &str = "/dev/null";

/// A command line for the shell. Further arguments become `$1` and so on.
pub(crate) fn shell(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(line).arg("sh");
    command
}

/// Puts the process in a group of its own, which a terminal's Ctrl-C does not reach.
pub fn detach(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// Cleans up when it is dropped, or when this process ends in any way, SIGKILL included.
///
/// It is a shell that waits for a pipe from this process to close.
#[derive(Debug)]
pub struct Guard(Child);

impl Guard {
    pub fn of_file(path: &Path) -> io::Result<Self> {
        Self::spawn(r#"rm -f -- "$1""#, path.as_os_str())
    }

    pub(crate) fn of_folder(path: &Path) -> io::Result<Self> {
        // A command that is being killed at the same moment may still add a file.
        let clean_up = r#"rm -rf -- "$1" || { sleep 1; chmod -R u+w "$1"; rm -rf -- "$1"; }"#;
        Self::spawn(clean_up, path.as_os_str())
    }

    /// Kills the process that `command` will start, and all that it starts in turn.
    pub(crate) fn of_processes(command: &mut Command) -> io::Result<Self> {
        let guard = Self::spawn("kill -KILL 0", OsStr::new(""))?;
        command.process_group(guard.0.id() as i32);
        Ok(guard)
    }

    fn spawn(clean_up: &str, argument: &OsStr) -> io::Result<Self> {
        let mut shell = shell(&format!("read -r _; {clean_up}"));
        shell.arg(argument).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        detach(&mut shell).spawn().map(Self)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        // `wait` closes the pipe first.
        let _ = self.0.wait();
    }
}

/// A path as another program printed it.
pub(crate) fn path_from_bytes(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// What all names of one file share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(u64, u64);

impl FileId {
    pub fn of(metadata: &Metadata) -> Self {
        Self(metadata.dev(), metadata.ino())
    }

    pub fn at(path: &Path) -> Option<Self> {
        path.metadata().ok().as_ref().map(Self::of)
    }

    /// The file behind an open stream, such as standard output.
    pub fn behind(stream: impl AsFd) -> Option<Self> {
        let file = std::fs::File::from(stream.as_fd().try_clone_to_owned().ok()?);
        file.metadata().ok().as_ref().map(Self::of)
    }
}

/// Whether the path stands for a stream that this process was given, as `/dev/fd/3` does.
pub fn is_descriptor(path: &Path) -> bool {
    let folders = ["/dev/fd", "/proc/self/fd"].map(|folder| FileId::at(folder.as_ref()));
    path.parent().and_then(FileId::at).is_some_and(|parent| folders.contains(&Some(parent)))
}

/// Whether what is written to the path is thrown away.
pub fn is_sink(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|path| path == Path::new(NOWHERE))
}

/// Those of an ordinary new file, before the umask.
pub fn usual_permissions() -> Permissions {
    Permissions::from_mode(0o666)
}

/// From now on SIGINT, SIGTERM and SIGHUP leave their number and set the flag.
pub fn catch_termination(flag: &Arc<AtomicBool>, number: &Arc<AtomicUsize>) -> io::Result<()> {
    for signal in
        [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&it| it != SIGHUP || !is_ignored(it))
    {
        signal_hook::flag::register_usize(signal, number.clone(), signal as usize)?;
        signal_hook::flag::register(signal, flag.clone())?;
    }
    Ok(())
}

/// `nohup` asks for this.
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and without a new action the call only reads.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// From now on a write past the limit on file sizes fails like one to a full disk.
pub fn survive_file_size_limit() -> io::Result<()> {
    signal_hook::flag::register(SIGXFSZ, Arc::default()).map(drop)
}

/// Ends the process without running any exit handler.
pub fn exit_at_once(code: i32) -> ! {
    // SAFETY: this ends the process, and touches no memory.
    unsafe { libc::_exit(code) }
}

/// glibc returns large blocks to the system at once, and their pages must then be faulted in anew.
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these only set thresholds of the allocator.
    unsafe {
        libc::mallopt(libc::M_MMAP_MAX, 0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 256 << 20);
    }
}

/// Variables to set, lest Mesa complain on a machine without a display, where nothing is wrong.
pub fn quiet_driver_variables() -> impl Iterator<Item = (&'static str, &'static str)> {
    [("XDG_RUNTIME_DIR", "/nonexistent"), ("EGL_LOG_LEVEL", "fatal")]
        .into_iter()
        .filter(|(name, _)| std::env::var_os(name).is_none_or(|set| set.is_empty()))
}
