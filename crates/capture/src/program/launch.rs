//! Runs a program under the layer, and listens to each of its processes.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::io::{self, BufReader, BufWriter, Write};
use std::net::Shutdown;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};

use shader_bench_builds::shell::Scratch;
use shader_bench_layer::protocol::Report;
use shader_bench_layer::{ENTRY_POINT, LIBRARY, SOCKET_VARIABLE, Wire};
use shader_bench_shader::STACK_BYTES;

use super::ledger::Ledger;
use super::request::{ProgramRequest, ProgramRun};
use crate::error::CaptureError;

const LAYER: &str = "VK_LAYER_SHADER_BENCH_capture";
/// Where the loader looks for layers, below each folder of `XDG_CONFIG_DIRS`.
const MANIFESTS: &str = "vulkan/explicit_layer.d";
const SOCKET: &str = "socket";
const POLL: Duration = Duration::from_millis(10);
/// Ctrl-C reaches the program too, which gets this long to end by itself.
const GRACE: Duration = Duration::from_secs(3);

/// Writes the layer to a folder that no other user can enter, and listens there.
fn install(folder: &Path) -> io::Result<UnixListener> {
    fs::set_permissions(folder, Permissions::from_mode(0o700))?;
    fs::write(folder.join("layer.so"), LIBRARY)?;
    let manifest = serde_json::json!({
        "file_format_version": "1.1.2",
        "layer": {
            "name": LAYER,
            "type": "GLOBAL",
            "library_path": "../../layer.so",
            "api_version": "1.4.0",
            "implementation_version": "1",
            "description": "Captures dispatches for shader-bench",
            "functions": { "vkNegotiateLoaderLayerInterfaceVersion": ENTRY_POINT },
        },
    });
    fs::create_dir_all(folder.join(MANIFESTS))?;
    fs::write(folder.join(MANIFESTS).join("shader-bench.json"), manifest.to_string())?;
    let listener = UnixListener::bind(folder.join(SOCKET))?;
    listener.set_nonblocking(true).map(|()| listener)
}

/// Adds the layer to what the program would have had. `VK_ADD_LAYER_PATH` is too new for some loaders.
fn enable_layer(command: &mut Command, folder: &Path) {
    let own = |name| std::env::var_os(name).filter(|list| !list.is_empty());
    let joined = |first: Option<OsString>, second: Option<OsString>| {
        Vec::from_iter(first.into_iter().chain(second)).join(":".as_ref())
    };
    let configs = own("XDG_CONFIG_DIRS").or(Some("/etc/xdg".into()));
    command.env("XDG_CONFIG_DIRS", joined(configs, Some(folder.into())));
    // With this set, the loader looks nowhere else.
    if let Some(paths) = std::env::var_os("VK_LAYER_PATH") {
        command.env("VK_LAYER_PATH", joined(Some(paths), Some(folder.join(MANIFESTS).into())));
    }
    // ncnn passes by the loader, and so by every layer, where one of these is a single file's path.
    // With a colon after it, it is the same list to the loader and no path to ncnn.
    for name in ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"] {
        command.envs(own(name).map(|list| (name, joined(Some(list), Some(OsString::new())))));
    }
    command.env("VK_INSTANCE_LAYERS", joined(Some(LAYER.into()), own("VK_INSTANCE_LAYERS")));
    command.env(SOCKET_VARIABLE, folder.join(SOCKET));
}

/// Answers one process until it ends. A report that its end cuts short is dropped.
fn serve(stream: &UnixStream, process: usize, ledger: &Mutex<Ledger>) -> io::Result<()> {
    let ledger = || ledger.lock().unwrap_or_else(PoisonError::into_inner);
    let mut reports = BufReader::new(stream);
    let mut answers = BufWriter::new(stream);
    while let Ok(report) = Report::get(&mut reports) {
        match report {
            Report::Pipeline(pipeline) => ledger().add_pipeline(pipeline).put(&mut answers)?,
            Report::Dispatch(dispatch) => ledger().order(process, dispatch).put(&mut answers)?,
            Report::Submitted(submitted) => ledger().count(&submitted),
            Report::Taken(taken) => ledger().keep(taken),
            Report::Released(snapshot) => ledger().snapshots.release(snapshot),
        }
        answers.flush()?;
    }
    Ok(())
}

/// Waits for the program, and for each of its processes that has begun to use Vulkan. Gives their number.
fn attend(
    child: &mut Child,
    listener: &UnixListener,
    ledger: &Mutex<Ledger>,
    cancelled: &AtomicBool,
) -> io::Result<(ExitStatus, usize)> {
    thread::scope(|scope| {
        let mut processes = Vec::<(UnixStream, ScopedJoinHandle<'_, ()>)>::new();
        let mut interrupted = None;
        let mut wait = || loop {
            let status = child.try_wait()?;
            while let Ok((stream, _)) = listener.accept() {
                let process = processes.len();
                let own = stream.try_clone()?;
                let server = thread::Builder::new().stack_size(STACK_BYTES);
                let server = server.spawn_scoped(scope, move || {
                    let _ = serve(&own, process, ledger);
                    // A process that goes on must not wait for an answer.
                    let _ = own.shutdown(Shutdown::Both);
                    let mut ledger = ledger.lock().unwrap_or_else(PoisonError::into_inner);
                    ledger.snapshots.release_all_of(process);
                })?;
                processes.push((stream, server));
            }
            if let Some(status) = status
                && processes.iter().all(|(_, server)| server.is_finished())
            {
                return Ok(status);
            }
            if cancelled.load(Ordering::Relaxed)
                && interrupted.get_or_insert_with(Instant::now).elapsed() > GRACE
            {
                return child.kill().and_then(|()| child.wait());
            }
            thread::sleep(POLL);
        };
        let status = wait();
        processes.iter().for_each(|(stream, _)| drop(stream.shutdown(Shutdown::Both)));
        Ok((status?, processes.len()))
    })
}

/// The program shares this process's terminal. If `cancelled` is set, what it has dispatched so far is kept.
pub fn run_program(
    request: &ProgramRequest,
    cancelled: &AtomicBool,
) -> Result<ProgramRun, CaptureError> {
    if LIBRARY.is_empty() {
        return Err(CaptureError::NoLayer);
    }
    let scratch = Scratch::new().map_err(CaptureError::unwritable(&std::env::temp_dir()))?;
    let listener = install(scratch.path()).map_err(CaptureError::unwritable(scratch.path()))?;
    let mut command = Command::new(&request.program);
    enable_layer(command.args(&request.arguments), scratch.path());

    let program = request.program.display().to_string();
    let ledger = Mutex::new(Ledger::new(u64::from(request.limit_mib) << 20));
    let ended = command.spawn().and_then(|mut own| attend(&mut own, &listener, &ledger, cancelled));
    let (status, processes) = match ended {
        Ok(ended) => ended,
        Err(cause) => return Err(CaptureError::NotStarted { program, cause }),
    };
    let ledger = ledger.into_inner().unwrap_or_else(PoisonError::into_inner);
    match ledger.dispatches() {
        0 if processes == 0 => Err(CaptureError::NoVulkan { program, status }),
        0 => Err(CaptureError::NoDispatch { program, status, draws: ledger.draws }),
        _ => Ok(ProgramRun { status, ledger }),
    }
}
