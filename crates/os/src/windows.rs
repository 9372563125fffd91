//! Windows.

use std::fs::{File, OpenOptions, Permissions};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsHandle, AsRawHandle, HandleOrInvalid, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::{Component, Path, PathBuf, Prefix};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use windows_sys::Win32::Storage::FileSystem::{
    DELETE, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_DELETE_ON_CLOSE,
};
use windows_sys::Win32::System::Console::{CTRL_C_EVENT, SetConsoleCtrlHandler};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, CREATE_SUSPENDED, GetCurrentProcess, OpenThread,
    ResumeThread, THREAD_SUSPEND_RESUME, TerminateProcess,
};

/// Holds nothing, and can hold no file.
pub const NOWHERE: &str = "NUL";

/// How many paths fit one command line, which has 32,767 characters.
pub const MAX_PATH_ARGUMENTS: usize = 100;

/// What to do when there is no adapter.
pub const DRIVER_ADVICE: &str = "install your GPU's driver, with DirectX 12 or Vulkan";

/// A command line for `cmd.exe`, which has nothing like `$1`, and so gets no arguments.
pub fn shell(line: &str, _arguments: &[String]) -> Command {
    // It would stop at the first line break, without a word.
    let lines: Vec<_> = line.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let mut command = Command::new("cmd.exe");
    command.args(["/d", "/v:off", "/s", "/c"]).raw_arg(format!("\"{}\"", lines.join("& ")));
    command
}

/// A command line with a path as its last word, whatever characters the path has.
pub fn shell_on(line: &str, path: &Path) -> Command {
    let mut command = shell(&format!("{} \"%BENCH_PATH%\"", line.trim_end()), &[]);
    command.env("BENCH_PATH", path);
    command
}

/// Lets the command's allocations fail past this many bytes. False if the system has no such limit.
pub fn limit_memory(_command: &mut Command, _bytes: u64) -> bool {
    false
}

/// Puts the process in a group of its own, which a terminal's Ctrl-C does not reach.
pub fn detach(command: &mut Command) -> &mut Command {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP)
}

/// Removes something when it is dropped, or when this process ends in any way.
#[derive(Debug)]
pub struct Guard {
    /// Windows removes the file as this closes.
    _file: Option<File>,
    /// It waits for a pipe from this process to close.
    shell: Option<Child>,
}

impl Guard {
    pub fn of_file(path: &Path) -> io::Result<Self> {
        let mut options = File::options();
        options.access_mode(DELETE).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
        Ok(Self { _file: Some(options.open(path)?), shell: None })
    }

    pub fn of_folder(path: &Path) -> io::Result<Self> {
        // A command that is being killed at the same moment may still hold a file open.
        let remove = r#"rmdir /s /q "%BENCH_PATH%""#;
        let pause = r#"(if exist "%BENCH_PATH%" waitfor /t 1 nothing)"#;
        let mut shell = shell(&format!("set /p _=& {remove}& {pause}& {remove}"), &[]);
        // Only the folder's own name passes through the shell.
        let path = std::path::absolute(path)?;
        let (parent, name) =
            path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
        shell.current_dir(parent).env("BENCH_PATH", name);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        // With a console of its own, it outlives this one's window.
        Ok(Self { _file: None, shell: Some(shell.creation_flags(CREATE_NO_WINDOW).spawn()?) })
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        // `wait` closes the pipe first.
        let _ = self.shell.as_mut().map(Child::wait);
    }
}

/// A process and all that it starts. They are killed when this is dropped, or when this process
/// ends in any way.
#[derive(Debug)]
pub struct ProcessTree {
    job: OwnedHandle,
}

impl ProcessTree {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let tree = Self::new()?;
        // Suspended, lest it start others before it is in the job.
        let mut child =
            command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_SUSPENDED).spawn()?;
        // SAFETY: both handles are open.
        let joined =
            unsafe { AssignProcessToJobObject(tree.job.as_raw_handle(), child.as_raw_handle()) };
        succeeded(joined).and_then(|()| resume(&child)).inspect_err(|_| drop(child.kill()))?;
        Ok((child, tree))
    }

    fn new() -> io::Result<Self> {
        // SAFETY: the call takes no attributes and no name, and gives a new handle or null.
        let job = unsafe {
            HandleOrNull::from_raw_handle(CreateJobObjectW(std::ptr::null(), std::ptr::null()))
        };
        let job = OwnedHandle::try_from(job).map_err(|_| io::Error::last_os_error())?;
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        // SAFETY: the pointer and the size are those of the structure that this class reads.
        succeeded(unsafe {
            SetInformationJobObject(
                job.as_raw_handle(),
                JobObjectExtendedLimitInformation,
                (&raw const limits).cast(),
                size_of_val(&limits) as u32,
            )
        })?;
        Ok(Self { job })
    }
}

fn succeeded(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// The standard library keeps no handle of a child's thread, so it is looked up.
fn resume(child: &Child) -> io::Result<()> {
    let mut entry =
        THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
    // SAFETY: each handle is new, and owned from here on. `entry` states its own size.
    unsafe {
        let all = HandleOrInvalid::from_raw_handle(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0));
        let all = OwnedHandle::try_from(all).map_err(|_| io::Error::last_os_error())?;
        succeeded(Thread32First(all.as_raw_handle(), &raw mut entry))?;
        while entry.th32OwnerProcessID != child.id() {
            succeeded(Thread32Next(all.as_raw_handle(), &raw mut entry))?;
        }
        let thread = OpenThread(THREAD_SUSPEND_RESUME, 0, entry.th32ThreadID);
        let thread = OwnedHandle::try_from(HandleOrNull::from_raw_handle(thread))
            .map_err(|_| io::Error::last_os_error())?;
        succeeded((ResumeThread(thread.as_raw_handle()) != u32::MAX).into())
    }
}

/// A path as git printed it. Bytes that are not UTF-8 are no file's name here.
pub fn path_from_bytes(bytes: &[u8]) -> &Path {
    Path::new(str::from_utf8(bytes).unwrap_or("\u{fffd}"))
}

/// What all names of one file share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(u64, u64);

impl FileId {
    pub fn at(path: &Path) -> Option<Self> {
        // To open a pipe is to connect to it.
        if is_stream(path) {
            return None;
        }
        let mut options = File::options();
        Self::behind(
            options.access_mode(0).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path).ok()?,
        )
    }

    /// The file behind an open stream, such as standard output.
    pub fn behind(stream: impl AsHandle) -> Option<Self> {
        let file = File::from(stream.as_handle().try_clone_to_owned().ok()?);
        winapi_util::file::typ(&file).ok().filter(winapi_util::file::Type::is_disk)?;
        let information = winapi_util::file::information(&file).ok()?;
        Some(Self(information.volume_serial_number(), information.file_index()))
    }
}

/// The name of the device that a path leads to, such as `NUL`, `CON` or `pipe`.
fn device(path: &Path) -> Option<String> {
    let path = std::path::absolute(path).ok()?;
    let Component::Prefix(prefix) = path.components().next()? else { return None };
    let Prefix::DeviceNS(name) = prefix.kind() else { return None };
    name.to_str().filter(|name| !name.ends_with(':')).map(str::to_uppercase)
}

/// Whether the path stands for a pipe or a device.
pub fn is_stream(path: &Path) -> bool {
    device(path).is_some()
}

/// Whether what is written to the path is thrown away.
pub fn is_sink(path: &Path) -> bool {
    device(path).is_some_and(|name| name == NOWHERE)
}

/// Whether symbolic links can be made in an empty folder. It takes Developer Mode or a privilege.
pub fn can_link(folder: &Path) -> bool {
    let link = folder.join("link");
    std::os::windows::fs::symlink_file("target", &link).is_ok()
        && std::fs::remove_file(link).is_ok()
}

/// None: a new file gets those of its folder.
pub fn permissions_to_replace(_target: &Path) -> Option<Permissions> {
    None
}

/// Does nothing: a new file gets the permissions of its folder.
pub fn for_owner_only(options: &mut OpenOptions) -> &mut OpenOptions {
    options
}

/// Does nothing: NTFS journals a rename.
pub fn sync_folder(_folder: &Path) -> io::Result<()> {
    Ok(())
}

/// From now on Ctrl-C leaves the number of SIGINT and sets the flag.
pub fn catch_termination(flag: &Arc<AtomicBool>, number: &Arc<AtomicUsize>) -> io::Result<()> {
    const SIGINT: usize = 2;
    static CATCHERS: Mutex<Vec<(Arc<AtomicBool>, Arc<AtomicUsize>)>> = Mutex::new(Vec::new());

    extern "system" fn handle(event: u32) -> i32 {
        if event == CTRL_C_EVENT {
            for (flag, number) in CATCHERS.lock().unwrap_or_else(PoisonError::into_inner).iter() {
                number.store(SIGINT, Ordering::SeqCst);
                flag.store(true, Ordering::SeqCst);
            }
        }
        (event == CTRL_C_EVENT).into()
    }

    CATCHERS.lock().unwrap_or_else(PoisonError::into_inner).push((flag.clone(), number.clone()));
    // SAFETY: the handler is a plain function, and Windows calls it on a thread of its own.
    succeeded(unsafe { SetConsoleCtrlHandler(Some(handle), 1) })
}

/// Does nothing: there is no such limit.
pub fn survive_file_size_limit() -> io::Result<()> {
    Ok(())
}

/// Ends the process without running any exit handler, or that of any library.
pub fn exit_at_once(code: i32) -> ! {
    // SAFETY: this ends the process, and touches no memory.
    unsafe { TerminateProcess(GetCurrentProcess(), code as u32) };
    std::process::abort()
}

/// Does nothing: the heap has no such setting.
pub fn keep_freed_memory() {}

/// An environment variable that is unset or one digit, and that can change while threads run.
pub struct DigitVariable {
    name: String,
}

impl DigitVariable {
    /// None if the variable is set already.
    ///
    /// # Safety
    ///
    /// It is always safe here, and is marked only to match the function for Unix.
    pub unsafe fn reserve(name: &str) -> Option<Self> {
        std::env::var_os(name).is_none().then(|| Self { name: name.to_owned() })
    }

    pub fn while_set_to<T>(&self, digit: u8, work: impl FnOnce() -> T) -> T {
        // SAFETY: Windows locks the environment.
        unsafe { std::env::set_var(&self.name, char::from(digit).to_string()) };
        let result = work();
        // SAFETY: as above.
        unsafe { std::env::remove_var(&self.name) };
        result
    }
}

/// None: no driver here complains of a missing display.
pub fn quiet_driver_variables() -> impl Iterator<Item = (&'static str, &'static str)> {
    std::iter::empty()
}

/// Asks the terminal to obey colour codes, and says if it will.
pub fn enable_colour() -> bool {
    anstyle_query::windows::enable_ansi_colors() == Some(true)
}

pub fn is_root() -> bool {
    false
}

/// The programs that may be Chromium, by the usual places.
pub fn browsers() -> Vec<PathBuf> {
    let folders = ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"].map(std::env::var_os);
    let everywhere = |program: &'static str| {
        folders.iter().flatten().map(move |folder| Path::new(folder).join(program))
    };
    let programs = [
        r"Google\Chrome\Application\chrome.exe",
        r"Chromium\Application\chrome.exe",
        r"Microsoft\Edge\Application\msedge.exe",
    ];
    programs.into_iter().flat_map(everywhere).collect()
}
