//! A Chromium with a profile of its own, which ends when this is dropped.

use std::io::{BufRead, BufReader, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use shader_bench_builds::os::{self, ProcessTree};
use shader_bench_builds::shell::Scratch;

use crate::error::CaptureError;

/// The browser then asks the network for nothing but what the page does.
const QUIET: [&str; 11] = [
    "--no-first-run",
    "--no-default-browser-check",
    "--no-pings",
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-extensions",
    "--disable-sync",
    "--disable-features=Translate,MediaRouter,OptimizationHints,AutofillServerCommunication,NetworkTimeServiceQuerying",
];
const OTHERS: [&str; 7] = [
    "--remote-debugging-port=0",
    "--enable-unsafe-webgpu",
    "--password-store=basic",
    "--use-mock-keychain",
    "--mute-audio",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
];
/// How the browser announces its port.
const LISTENING: &str = "DevTools listening on ";
const START_TIME: Duration = Duration::from_secs(120);

pub(crate) struct Browser {
    /// Of its DevTools, on the loopback interface.
    pub address: String,
    tree: Option<ProcessTree>,
    child: Child,
    _profile: Scratch,
}

impl Browser {
    pub fn start(
        named: Option<&Path>,
        is_shown: bool,
        flags: &[String],
    ) -> Result<Self, CaptureError> {
        let paths: Vec<PathBuf> = named.map_or_else(os::browsers, |path| vec![path.to_owned()]);
        for path in paths {
            let failed = |cause: String| CaptureError::Browser { path: path.clone(), cause };
            let profile = Scratch::new().map_err(|error| failed(format!("no profile: {error}")))?;
            let mut folder = std::ffi::OsString::from("--user-data-dir=");
            folder.push(profile.path());
            let mut command = Command::new(&path);
            command.arg(folder).args(QUIET).args(OTHERS).args((!is_shown).then_some("--headless"));
            // Chromium does not start as root with its sandbox.
            command.args(os::is_root().then_some("--no-sandbox")).args(flags).arg("about:blank");
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
            // What it keeps outside its profile would otherwise outlast it.
            command.env("TMPDIR", profile.path()).env("CHROME_CONFIG_HOME", profile.path());
            let (child, tree) = match ProcessTree::spawn(&mut command) {
                Err(error) if error.kind() == ErrorKind::NotFound && named.is_none() => continue,
                other => other.map_err(|error| failed(format!("it could not start: {error}")))?,
            };
            let mut browser =
                Self { address: String::new(), tree: Some(tree), child, _profile: profile };
            browser.address = browser.announced().map_err(failed)?;
            return Ok(browser);
        }
        Err(CaptureError::NoBrowser)
    }

    fn announced(&mut self) -> Result<String, String> {
        let log = BufReader::new(self.child.stderr.take().expect("it is piped"));
        let (sender, lines) = mpsc::channel();
        // This reads on to the end, lest the browser wait for room in the pipe.
        std::thread::spawn(move || {
            for line in log.split(b'\n').map_while(Result::ok) {
                let _ = sender.send(String::from_utf8_lossy(&line).into_owned());
            }
        });
        let mut last = String::new();
        while let Ok(line) = lines.recv_timeout(START_TIME) {
            match line.strip_prefix(LISTENING) {
                Some(address) => return Ok(address.trim().to_owned()),
                None => last = format!("\n  it said: {line}"),
            }
        }
        Err(format!("it opened no DevTools port, as Chromium and Chrome do{last}"))
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        drop(self.tree.take());
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
