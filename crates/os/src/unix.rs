//! Linux, macOS and other Unix systems.

use std::ffi::OsStr;
use std::fs::{File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize, Ordering};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

/// Holds nothing, and can hold no file.
pub const NOWHERE: &str = "/dev/null";

/// How many paths fit one command line.
pub const MAX_PATH_ARGUMENTS: usize = 1000;

/// What to do when there is no adapter.
pub const DRIVER_ADVICE: &str = match cfg!(target_vendor = "apple") {
    true => "it takes a GPU with Metal, which a virtual machine may lack",
    false => {
        "install your GPU's Vulkan driver, or a software renderer:\n  \
         on Debian or Ubuntu, `apt-get install mesa-vulkan-drivers libvulkan1`"
    }
};

/// A command line for the shell. The arguments become `$1` and so on.
pub fn shell(line: &str, arguments: &[String]) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(line).arg("sh").args(arguments);
    command
}

/// A command line with a path as its last word, whatever characters the path has.
pub fn shell_on(line: &str, path: &Path) -> Command {
    let mut command = shell(&format!("{} \"$1\"", line.trim_end()), &[]);
    command.arg(path);
    command
}

/// Puts the process in a group of its own, which a terminal's Ctrl-C does not reach.
pub fn detach(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// Lets the command's allocations fail past this many bytes. False if the system has no such limit.
pub fn limit_memory(command: &mut Command, bytes: u64) -> bool {
    let limit = libc::rlimit { rlim_cur: bytes as _, rlim_max: bytes as _ };
    let no_core = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `setrlimit` may be called between fork and exec, and only reads its argument. It
    // fails only where the limit is lower already.
    unsafe {
        command.pre_exec(move || {
            libc::setrlimit(libc::RLIMIT_DATA, &raw const limit);
            libc::setrlimit(libc::RLIMIT_CORE, &raw const no_core);
            Ok(())
        });
    }
    // Elsewhere the limit leaves out mapped memory, which is most of it.
    cfg!(target_os = "linux")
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

    pub fn of_folder(path: &Path) -> io::Result<Self> {
        // A command that is being killed at the same moment may still add a file.
        let clean_up = r#"rm -rf -- "$1" || { sleep 1; chmod -R u+w "$1"; rm -rf -- "$1"; }"#;
        Self::spawn(clean_up, path.as_os_str())
    }

    fn spawn(clean_up: &str, argument: &OsStr) -> io::Result<Self> {
        let mut shell = shell(&format!("read -r _; {clean_up}"), &[]);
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

/// A process and all that it starts. They are killed when this is dropped, or when this process
/// ends in any way.
#[derive(Debug)]
pub struct ProcessTree {
    _leader: Guard,
}

impl ProcessTree {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let leader = Guard::spawn("kill -KILL 0", OsStr::new(""))?;
        Ok((command.process_group(leader.0.id() as i32).spawn()?, Self { _leader: leader }))
    }
}

/// A path as git printed it.
pub fn path_from_bytes(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// What all names of one file share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(u64, u64);

impl FileId {
    fn of(metadata: &Metadata) -> Self {
        Self(metadata.dev(), metadata.ino())
    }

    pub fn at(path: &Path) -> Option<Self> {
        // On macOS these names have a device number of their own.
        match path.to_str() {
            Some("/dev/stdout" | "/dev/fd/1") => Self::behind(io::stdout()),
            Some("/dev/stderr" | "/dev/fd/2") => Self::behind(io::stderr()),
            _ => path.metadata().ok().as_ref().map(Self::of),
        }
    }

    /// The file behind an open stream, such as standard output.
    pub fn behind(stream: impl AsFd) -> Option<Self> {
        let file = File::from(stream.as_fd().try_clone_to_owned().ok()?);
        file.metadata().ok().as_ref().map(Self::of)
    }
}

/// Whether the path stands for a pipe, a device or a descriptor that this process was given.
pub fn is_stream(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|metadata| !metadata.is_dir() && (!metadata.is_file() || is_descriptor(path)))
}

fn is_descriptor(path: &Path) -> bool {
    let folders = ["/dev/fd", "/proc/self/fd"].map(|folder| FileId::at(folder.as_ref()));
    path.parent().and_then(FileId::at).is_some_and(|parent| folders.contains(&Some(parent)))
}

/// Whether what is written to the path is thrown away.
pub fn is_sink(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|path| path == Path::new(NOWHERE))
}

/// Whether symbolic links can be made in an empty folder.
pub fn can_link(_folder: &Path) -> bool {
    true
}

/// Those of the file, or else of an ordinary new one before the umask.
pub fn permissions_to_replace(target: &Path) -> Option<Permissions> {
    Some(target.metadata().map_or(Permissions::from_mode(0o666), |metadata| metadata.permissions()))
}

/// Keeps other users out of a file that these options make.
pub fn for_owner_only(options: &mut OpenOptions) -> &mut OpenOptions {
    options.mode(0o600)
}

/// Makes the names in a folder outlast a loss of power.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

/// From now on SIGINT, SIGTERM and SIGHUP leave their number and set the flag.
pub fn catch_termination(flag: &Arc<AtomicBool>, number: &Arc<AtomicUsize>) -> io::Result<()> {
    for signal in [SIGINT, SIGTERM, SIGHUP]
        .into_iter()
        .filter(|&signal| signal != SIGHUP || !is_ignored(signal))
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

/// An environment variable that is empty or one digit, and that can change while threads run.
///
/// `setenv` may move or free what another thread is reading. Here the environment holds a string of
/// ours, as `putenv` allows, and only one byte of that ever changes.
pub struct DigitVariable {
    digit: &'static AtomicU8,
}

impl DigitVariable {
    /// Sets the variable to be empty. None if it is set already.
    ///
    /// # Safety
    ///
    /// No other thread may be reading or writing the environment.
    pub unsafe fn reserve(name: &str) -> Option<Self> {
        if std::env::var_os(name).is_some() {
            return None;
        }
        let entry = format!("{name}=\0\0").into_bytes().into_iter().map(Into::into);
        let entry: &'static [AtomicU8] = Vec::leak(entry.collect());
        // SAFETY: the string ends in a zero and is never freed, and the caller vouches for threads.
        let status = unsafe { libc::putenv(entry.as_ptr().cast_mut().cast()) };
        (status == 0).then(|| Self { digit: &entry[name.len() + 1] })
    }

    pub fn while_set_to<T>(&self, digit: u8, work: impl FnOnce() -> T) -> T {
        self.digit.store(digit, Ordering::SeqCst);
        let result = work();
        self.digit.store(0, Ordering::SeqCst);
        result
    }
}

/// Variables to set, lest Mesa complain on a machine without a display, where nothing is wrong.
pub fn quiet_driver_variables() -> impl Iterator<Item = (&'static str, &'static str)> {
    [("XDG_RUNTIME_DIR", "/nonexistent"), ("EGL_LOG_LEVEL", "fatal")]
        .into_iter()
        .filter(|(name, _)| std::env::var_os(name).is_none_or(|set| set.is_empty()))
}

/// Asks the terminal to obey colour codes, and says if it will.
pub fn enable_colour() -> bool {
    true
}

pub fn is_root() -> bool {
    // SAFETY: the call takes nothing, and cannot fail.
    unsafe { libc::geteuid() == 0 }
}

/// The programs that may be Chromium, by a name on `PATH` or by the usual places.
pub fn browsers() -> Vec<PathBuf> {
    let names = ["chromium", "chromium-browser", "google-chrome", "microsoft-edge"];
    let applications = ["Google Chrome", "Chromium", "Microsoft Edge"]
        .into_iter()
        .filter(|_| cfg!(target_vendor = "apple"))
        .map(|name| format!("/Applications/{name}.app/Contents/MacOS/{name}").into());
    names.into_iter().map(PathBuf::from).chain(applications).collect()
}
