//! A collector in this process with a clock that the test moves, and a plain HTTP client.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use shader_bench_collector::{Clock, Server, Settings, Store};
use shader_bench_submission::Submission;
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use ureq::http::{HeaderMap, Response};

use crate::records::record;

/// 2027-01-15, 08:00 UTC.
pub const START: u64 = 1_800_000_000;

/// Only a test that is already failing waits this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub fn submission(seed: u64, cases: usize, change: f64) -> Submission {
    Submission::from_record(&record(seed, cases, 32, change)).unwrap()
}

pub fn bench_command(folder: &TempDir) -> Command {
    let name = format!("bench{}", std::env::consts::EXE_SUFFIX);
    let bench = Path::new(env!("CARGO_BIN_EXE_bench-collector")).with_file_name(name);
    assert!(
        bench.is_file(),
        "{} is missing: run `cargo test --workspace`, or `cargo build --workspace` first",
        bench.display()
    );
    let mut command = Command::new(bench);
    command.current_dir(folder);
    command
}

/// Its standard output, if it ends with `code`.
pub fn bench(folder: &TempDir, arguments: &[&str], code: i32) -> String {
    let output = bench_command(folder).args(arguments).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(code), "{arguments:?}: {errors}");
    String::from_utf8(output.stdout).unwrap()
}

/// The only comparison of a collector that got these, and its page.
pub fn comparison_of(submissions: &[Submission]) -> (Value, String) {
    let collector = Collector::start();
    submissions.iter().for_each(|submission| drop(collector.add(submission)));
    (collector.aggregates()["comparisons"][0].clone(), collector.get("/").body)
}

/// Each finding's kind, with its count of cases.
pub fn finding_counts(comparison: &Value) -> Value {
    let findings = comparison["findings"].as_array().unwrap().iter();
    findings.map(|finding| json!([finding["kind"], finding["cases"]])).collect()
}

pub fn between<'a>(page: &'a str, start: &str, end: &str) -> &'a str {
    page.split_once(start).unwrap().1.split_once(end).unwrap().0
}

pub struct Collector {
    pub url: String,
    _runtime: Runtime,
    time: Arc<AtomicU64>,
    pub folder: Arc<TempDir>,
}

impl Collector {
    pub fn start() -> Self {
        Self::with(Settings::default())
    }

    pub fn with(settings: Settings) -> Self {
        Self::open(Arc::new(TempDir::new().unwrap()), START, settings)
    }

    pub fn open(folder: Arc<TempDir>, now: u64, settings: Settings) -> Self {
        let time = Arc::new(AtomicU64::new(now));
        let now = time.clone();
        let settings = Settings { clock: Clock::new(move || now.load(SeqCst)), ..settings };
        let runtime = Runtime::new().unwrap();
        let server = runtime.block_on(Server::open(&database(&folder), settings)).unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(server.serve(listener, std::future::pending()));
        Self { url, _runtime: runtime, time, folder }
    }

    pub fn set_time(&self, now: u64) {
        self.time.store(now, SeqCst);
    }

    pub fn store(&self) -> Store {
        Store::open(&database(&self.folder)).unwrap()
    }

    pub fn get(&self, path: &str) -> Reply {
        get(&format!("{}{path}", self.url))
    }

    pub fn aggregates(&self) -> Value {
        self.get("/aggregates.json").json()
    }

    pub fn post(&self, body: &str) -> Reply {
        post(&self.url, &[], body).unwrap()
    }

    /// Returns the id of the new record.
    pub fn add(&self, submission: &Submission) -> String {
        let reply = self.post(&submission.to_json());
        assert_eq!(reply.status, 201, "{}", reply.body);
        reply.json()["id"].as_str().unwrap().to_owned()
    }

    /// Sends the start of a request, for what no HTTP client would send.
    pub fn begin(&self, headers: &str, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.url["http://".len()..]).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let request = format!("POST /records HTTP/1.1\r\nHost: test\r\n{headers}\r\n\r\n{body}");
        stream.write_all(request.as_bytes()).unwrap();
        stream
    }
}

pub fn status_of(mut stream: &TcpStream) -> u16 {
    let mut start = [0; "HTTP/1.1 200".len()];
    stream.read_exact(&mut start).unwrap();
    str::from_utf8(&start[9..]).unwrap().parse().unwrap()
}

pub fn database(folder: &TempDir) -> PathBuf {
    folder.path().join("collector.db")
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Reply {
    fn read(mut response: Response<ureq::Body>) -> Result<Self, ureq::Error> {
        let body = response.body_mut().read_to_string()?;
        Ok(Self { status: response.status().as_u16(), headers: response.headers().clone(), body })
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

fn agent() -> ureq::Agent {
    let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
    config.timeout_global(Some(PATIENCE)).build().new_agent()
}

pub fn get(url: &str) -> Reply {
    Reply::read(agent().get(url).call().unwrap()).unwrap()
}

pub fn post(root: &str, headers: &[(&str, &str)], body: &str) -> Result<Reply, ureq::Error> {
    let request = agent().post(format!("{root}/records"));
    Reply::read(
        headers
            .iter()
            .fold(request, |request, &(name, value)| request.header(name, value))
            .send(body)?,
    )
}

pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "never true: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Whether any file in `folder` holds these bytes.
///
/// Closing a file drops this process's locks on it. A test that calls this on a database that is
/// open here must therefore not go on to use it from another process.
pub fn on_disk(folder: &Path, bytes: &[u8]) -> bool {
    let files = folder.read_dir().unwrap();
    let mut contents = files.filter_map(|file| std::fs::read(file.unwrap().path()).ok());
    contents.any(|content| content.windows(bytes.len()).any(|window| window == bytes))
}
