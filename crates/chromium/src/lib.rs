//! A Chromium with a profile of its own, which ends when this is dropped.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shader_bench_builds::os::{self, ProcessTree};
use shader_bench_builds::shell::Scratch;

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
const OTHERS: [&str; 6] = [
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

#[derive(Debug, thiserror::Error)]
pub enum BrowserError {
    #[error("no Chromium or Chrome was found\n  install one, or name it with --browser")]
    NotFound,
    #[error("the browser {}: {cause}", .path.display())]
    Failed { path: PathBuf, cause: String },
}

/// Which browser to start, and how.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Launch {
    /// By default, the one that is installed.
    pub program: Option<PathBuf>,
    pub flags: Vec<String>,
    /// Whether it has a window.
    pub is_shown: bool,
}

pub struct Browser {
    path: PathBuf,
    tree: Option<ProcessTree>,
    child: Child,
    _profile: Scratch,
}

impl Browser {
    /// Starts it on an empty page. The address is that of its DevTools, on the loopback interface.
    pub fn with_devtools(launch: &Launch) -> Result<(Self, String), BrowserError> {
        let mut browser = Self::start(launch, |command, _| {
            command.args(["--remote-debugging-port=0", "about:blank"]).stderr(Stdio::piped());
            Ok(())
        })?;
        let address = browser.announced().map_err(|cause| browser.failed(cause))?;
        Ok((browser, address))
    }

    /// Starts it on an address that needs no escaping in HTML. Other users can read a command line,
    /// so the address goes through a file in the profile.
    pub fn at(launch: &Launch, address: &str) -> Result<Self, BrowserError> {
        Self::start(launch, |command, profile| {
            let page = profile.join("start.html");
            command.arg(&page).stderr(Stdio::null());
            let mut options = File::options();
            let mut file = os::for_owner_only(options.write(true).create_new(true)).open(page)?;
            write!(file, r#"<meta http-equiv="refresh" content="0; url={address}">"#)
        })
    }

    /// Fails if it is no longer running.
    pub fn check(&mut self) -> Result<(), BrowserError> {
        match self.child.try_wait() {
            Ok(Some(status)) => Err(self.failed(format!("it ended by itself ({status})"))),
            _ => Ok(()),
        }
    }

    fn failed(&self, cause: String) -> BrowserError {
        BrowserError::Failed { path: self.path.clone(), cause }
    }

    /// `finish` adds the page to the command, and is given the profile's folder.
    fn start(
        launch: &Launch,
        finish: impl Fn(&mut Command, &Path) -> io::Result<()>,
    ) -> Result<Self, BrowserError> {
        let paths = launch.program.clone().map_or_else(os::browsers, |path| vec![path]);
        for path in paths {
            let failed = |cause: String| BrowserError::Failed { path: path.clone(), cause };
            let no_profile = |error| failed(format!("no profile: {error}"));
            let profile = Scratch::new().map_err(no_profile)?;
            let mut folder = std::ffi::OsString::from("--user-data-dir=");
            folder.push(profile.path());
            let mut command = Command::new(&path);
            command.arg(folder).args(QUIET).args(OTHERS);
            command.args((!launch.is_shown).then_some("--headless"));
            // Chromium does not start as root with its sandbox.
            command.args(os::is_root().then_some("--no-sandbox")).args(&launch.flags);
            command.stdin(Stdio::null()).stdout(Stdio::null());
            // What it keeps outside its profile would otherwise outlast it.
            command.env("TMPDIR", profile.path()).env("CHROME_CONFIG_HOME", profile.path());
            finish(&mut command, profile.path()).map_err(no_profile)?;
            let (child, tree) = match ProcessTree::spawn(&mut command) {
                Err(error) if error.kind() == ErrorKind::NotFound && launch.program.is_none() => {
                    continue;
                }
                other => other.map_err(|error| failed(format!("it could not start: {error}")))?,
            };
            return Ok(Self { path, tree: Some(tree), child, _profile: profile });
        }
        Err(BrowserError::NotFound)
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
