//! Opens a page with the recording script in each of its frames and workers, and awaits the result.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shader_bench_chromium::{Browser, Launch};

use crate::devtools::{DevTools, Message};
use crate::error::CaptureError;
use crate::recording::MAX_RECORDING_BYTES;
use crate::script::script;

/// The script takes no earlier frame by itself, unless the page stops.
const EARLIEST_FRAME: u32 = 3;

/// A page that has thrown cannot be captured. It gets this long to show a cause that says more.
const TIMEOUT_AFTER_EXCEPTION: Duration = Duration::from_secs(10);

/// With these the browser draws on SwiftShader too, and so can hand it a video's frames.
const SOFTWARE_FLAGS: [&str; 3] =
    ["--use-angle=swiftshader", "--enable-features=Vulkan", "--use-vulkan=swiftshader"];

/// Gives the HTTP status, whether WebGPU is allowed, and whether it has an adapter.
const PROBE: &str = "(async () => [performance.getEntriesByType('navigation')[0]?.responseStatus,
    isSecureContext, Boolean(await navigator.gpu?.requestAdapter())])()";

/// What a page gets from `Date`, `performance.now`, animation frames and `Math.random`.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Clock {
    /// Time that counts frames, and seeded numbers. Frames wait while the page loads anything.
    Fixed,
    Real,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub url: String,
    /// From 1. Default: the first from the third on that has settled, or else the last.
    pub frame: Option<u32>,
    /// Parts of labels. If there are any, only passes that have one are recorded.
    pub passes: Vec<String>,
    /// The most that is read back from the GPU.
    pub limit_mib: u32,
    pub window: [u32; 2],
    /// How long the page may go without a new frame.
    pub timeout: Duration,
    pub browser: Option<PathBuf>,
    pub browser_flags: Vec<String>,
    pub is_shown: bool,
    pub clock: Clock,
}

impl Request {
    fn script(&self) -> String {
        let Self { frame, passes, limit_mib, is_shown, clock, .. } = self;
        let options = json!({ "frame": frame, "passes": passes, "limit": limit_mib, "isHeadless": !is_shown, "clock": clock });
        format!("globalThis.shaderBenchOptions = {options};\n{}", script())
    }
}

/// What the script sends.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum News {
    /// A software adapter could not take a picture or a video from the browser.
    RefusedImage,
    Frames(u32),
    /// Of the file, in Base64.
    Part(String),
    Done,
    Error(String),
}

struct Visit<'a> {
    request: &'a Request,
    tools: DevTools,
    /// The session of the tab.
    tab: String,
    /// The commands whose replies matter.
    readiness: u64,
    navigation: u64,
    probe: u64,
    frames: u32,
    last_news: Instant,
    /// The page's first dialog, or the first error that it logged.
    complaint: Option<String>,
    /// The first exception that it did not catch.
    exception: Option<String>,
    /// The session and the context that began to send first.
    sender: Option<(String, Value)>,
    file: Vec<u8>,
    has_refused_an_image: bool,
}

/// The bytes of a [`Recording`](crate::Recording).
pub fn record(request: &Request, cancelled: &AtomicBool) -> Result<Vec<u8>, CaptureError> {
    if let Some(file) = visit(request, &[], cancelled)? {
        return Ok(file);
    }
    let file = visit(request, &SOFTWARE_FLAGS, cancelled)?;
    Ok(file.expect("only a visit without flags is broken off"))
}

/// None if the page needs [`SOFTWARE_FLAGS`], and `flags` is empty.
fn visit(
    request: &Request,
    flags: &[&str],
    cancelled: &AtomicBool,
) -> Result<Option<Vec<u8>>, CaptureError> {
    let own_flags = flags.iter().map(|&flag| flag.to_owned());
    let launch = Launch {
        program: request.browser.clone(),
        flags: own_flags.chain(request.browser_flags.clone()).collect(),
        is_shown: request.is_shown,
    };
    let (_browser, address) = Browser::with_devtools(&launch)?;
    let mut visit = Visit {
        request,
        tools: DevTools::connect(&address)?,
        tab: String::new(),
        readiness: 0,
        navigation: 0,
        probe: 0,
        frames: 0,
        last_news: Instant::now(),
        complaint: None,
        exception: None,
        sender: None,
        file: Vec::new(),
        has_refused_an_image: false,
    };
    visit.attach_to_children("")?;
    while !cancelled.load(Ordering::Relaxed) {
        let message = visit.tools.next()?;
        if visit.take(message)? {
            return Ok(Some(visit.file));
        }
        if visit.has_refused_an_image && flags.is_empty() {
            return Ok(None);
        }
        if visit.last_news.elapsed() > visit.timeout() {
            return Err(visit.gave_up());
        }
    }
    Err(CaptureError::Cancelled)
}

impl Visit<'_> {
    fn attach_to_children(&mut self, session: &str) -> Result<u64, CaptureError> {
        let how = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true });
        self.tools.send(session, "Target.setAutoAttach", how)
    }

    /// Prepares a tab, a frame or a worker, and lets it run. The first tab will get the page.
    fn prepare(&mut self, session: &str, kind: &str) -> Result<(), CaptureError> {
        let ([width, height], source) = (self.request.window, self.request.script());
        self.attach_to_children(session)?;
        let mut send = |method, params| self.tools.send(session, method, params);
        send("Runtime.enable", json!({}))?;
        send("Runtime.addBinding", json!({ "name": "shaderBenchSend" }))?;
        if matches!(kind, "page" | "iframe") {
            send("Page.enable", json!({}))?;
            send("Page.addScriptToEvaluateOnNewDocument", json!({ "source": source }))?;
        } else if kind.ends_with("worker") {
            // A worker gets WebGPU only just before its first script.
            send("Debugger.enable", json!({}))?;
            let when = json!({ "instrumentation": "beforeScriptExecution" });
            send("Debugger.setInstrumentationBreakpoint", when)?;
        }
        let last = send("Runtime.runIfWaitingForDebugger", json!({}))?;
        if kind == "page" && self.tab.is_empty() {
            let size = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
            send("Emulation.setDeviceMetricsOverride", size)?;
            send("Inspector.enable", json!({}))?;
            (self.tab, self.readiness) = (session.to_owned(), last);
        }
        Ok(())
    }

    /// Whether the recording is whole.
    fn take(&mut self, message: Message) -> Result<bool, CaptureError> {
        let Message { id, method, session_id, params } = message;
        let text = |pointer| params.pointer(pointer).and_then(Value::as_str);
        let is_tab = session_id == self.tab;
        match &*method {
            // A navigation would overtake the commands before it.
            _ if id == Some(self.readiness) => {
                let url = json!({ "url": self.request.url });
                self.navigation = self.tools.send(&self.tab, "Page.navigate", url)?;
                self.last_news = Instant::now();
            }
            _ if id == Some(self.navigation) => {
                if let Some(cause) = text("/errorText").or(text("/message")) {
                    return Err(CaptureError::NotLoaded(cause.to_owned()));
                }
            }
            _ if id == Some(self.probe) => probed(&params["result"]["value"])?,
            "Target.attachedToTarget" => {
                let [session, kind] = ["/sessionId", "/targetInfo/type"].map(text);
                self.prepare(session.unwrap_or_default(), kind.unwrap_or_default())?;
            }
            "Page.frameNavigated" if is_tab && text("/frame/parentId").is_none() => {
                let probe =
                    json!({ "expression": PROBE, "awaitPromise": true, "returnByValue": true });
                self.probe = self.tools.send(&session_id, "Runtime.evaluate", probe)?;
            }
            "Debugger.paused" => {
                let script = json!({ "expression": self.request.script(), "disableBreaks": true });
                self.tools.send(&session_id, "Runtime.evaluate", script)?;
                self.tools.send(&session_id, "Debugger.disable", json!({}))?;
            }
            "Page.javascriptDialogOpening" => {
                self.complaint = self.complaint.take().or(text("/message").map(str::to_owned));
                self.tools.send(
                    &session_id,
                    "Page.handleJavaScriptDialog",
                    json!({ "accept": true }),
                )?;
            }
            "Runtime.exceptionThrown" => {
                let thrown = text("/exceptionDetails/exception/description")
                    .or(text("/exceptionDetails/text"));
                self.exception = self.exception.take().or(thrown.map(str::to_owned));
            }
            "Runtime.consoleAPICalled" if text("/type") == Some("error") => {
                let logged = text("/args/0/value").or(text("/args/0/description"));
                self.complaint = self.complaint.take().or(logged.map(str::to_owned));
            }
            "Inspector.targetCrashed" | "Inspector.detached" if is_tab => {
                return Err(CaptureError::NotRecorded("its tab crashed or was closed".to_owned()));
            }
            "Runtime.bindingCalled" => {
                let news = serde_json::from_str(text("/payload").unwrap_or_default());
                let sender = (session_id, params["executionContextId"].clone());
                return news.map_or(Ok(false), |news| self.hear(news, sender));
            }
            _ => {}
        }
        Ok(false)
    }

    fn hear(&mut self, news: News, sender: (String, Value)) -> Result<bool, CaptureError> {
        self.last_news = Instant::now();
        match news {
            News::RefusedImage => self.has_refused_an_image = true,
            News::Frames(count) => self.frames = self.frames.max(count),
            News::Error(cause) => return Err(CaptureError::NotRecorded(cause)),
            _ if self.sender.is_none() && self.has_broken_down() => {
                let cause = format!("it went wrong before its frame was over{}", self.last_words());
                return Err(CaptureError::NotRecorded(cause));
            }
            _ if *self.sender.get_or_insert_with(|| sender.clone()) != sender => {}
            News::Part(_) if self.file.len() as u64 > MAX_RECORDING_BYTES => {
                return Err(CaptureError::NotRecorded("it is past the limit of 4 GiB".to_owned()));
            }
            News::Part(text) => {
                let bytes = BASE64_STANDARD.decode(text);
                self.file
                    .extend(bytes.map_err(|error| CaptureError::Malformed(error.to_string()))?);
            }
            News::Done => return Ok(true),
        }
        Ok(false)
    }

    /// Whether the page threw, or complained and then stopped early. Its last frame is then not
    /// the one that was meant.
    fn has_broken_down(&self) -> bool {
        let has_stopped = self.request.frame.is_none() && self.frames < EARLIEST_FRAME;
        self.exception.is_some() || has_stopped && self.complaint.is_some()
    }

    fn last_words(&self) -> String {
        let said = self.exception.as_ref().or(self.complaint.as_ref());
        let line = said.and_then(|said| said.lines().next());
        line.map(|line| format!("\n  the page said: {line:.300}")).unwrap_or_default()
    }

    fn timeout(&self) -> Duration {
        match self.exception {
            Some(_) => self.request.timeout.min(TIMEOUT_AFTER_EXCEPTION),
            None => self.request.timeout,
        }
    }

    fn gave_up(&self) -> CaptureError {
        let Request { passes, frame, .. } = self.request;
        let (seconds, count) = (self.timeout().as_secs_f64(), self.frames);
        let mut cause = match count {
            0 if passes.is_empty() => format!("the page gave the GPU no pass in {seconds} s"),
            0 => format!("no pass had a label with any of {passes:?} in {seconds} s"),
            _ if frame.is_some_and(|wanted| wanted > count) => {
                format!("the page made no frame after frame {count} in {seconds} s")
            }
            _ => format!("frame {count} of the page did not end in {seconds} s"),
        };
        cause += &self.last_words();
        let way_out = match count {
            _ if self.exception.is_some() => "a page that throws is not captured",
            0 => "a page that loads slowly needs --timeout, and one that waits for a click --show",
            _ => "a slow page needs --timeout, a smaller --window, or --frame 1",
        };
        CaptureError::NoWork(format!("{cause}\n  {way_out}"))
    }
}

fn probed(facts: &Value) -> Result<(), CaptureError> {
    Err(match facts[0].as_u64() {
        Some(status @ 400..) => CaptureError::NotLoaded(format!("HTTP status {status}")),
        _ if facts[1] == false => {
            CaptureError::NoWebGpu("browsers allow it only over https, or from localhost")
        }
        _ if facts[2] == false => CaptureError::NoWebGpu(
            "this browser finds no adapter\n  name another with --browser, or give it flags after `--`",
        ),
        _ => return Ok(()),
    })
}
