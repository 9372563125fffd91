//! Loads a real `bench-collector` on loopback, kills it, and times its page after a restart.
//!
//! `cargo bench -p shader-bench-collector [-- RECORD]` exits with 1 if a target is missed.

#[path = "../tests/collector/process.rs"]
mod process;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Result, ensure};
use clap::Parser;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use shader_bench_collector::{Clock, Store};
use shader_bench_record::Record;
use shader_bench_submission::{Receipt, Submission};

use crate::process::{Process, command};

const RECORDS: usize = 10_000;
const SENDERS: usize = 8;
const ADAPTERS: usize = 12;
const VARIANTS: usize = 40 * ADAPTERS;
const PAGE_LOADS: usize = 21;
const LONGEST_LOAD: Duration = Duration::from_secs(150);

const TARGET_PER_SECOND: f64 = 200.0;
const TARGET_PAGE: Duration = Duration::from_millis(200);

#[derive(Parser)]
struct Options {
    /// A quick run's record. Default: the one from a physical GPU among the test fixtures
    record: Option<PathBuf>,
    #[arg(long, hide = true)]
    bench: bool,
}

/// Bodies that differ in adapter, samples and run, made ahead so that the senders cost little.
struct Bodies {
    variants: Vec<String>,
    run: String,
}

impl Bodies {
    fn like(original: &Submission) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let variant = |number| {
            let mut submission = original.clone();
            submission.adapter.name += &format!(" #{}", number % ADAPTERS);
            let blocks =
                submission.cases.iter_mut().flat_map(|case| case.candidate.blocks_ns.first_mut());
            for time in blocks.filter_map(|block| block.first_mut()) {
                *time *= random.random_range(0.9..1.1);
            }
            submission.to_json()
        };
        Self { variants: (0..VARIANTS).map(variant).collect(), run: original.run.clone() }
    }

    /// Returns the id of the new record.
    fn post(&self, url: &str, number: usize) -> Result<String> {
        let body =
            self.variants[number % VARIANTS].replacen(&self.run, &format!("{number:064}"), 1);
        let mut response = agent().post(format!("{url}/records")).send(body)?;
        let receipt: Receipt = serde_json::from_reader(response.body_mut().as_reader())?;
        ensure!(!receipt.duplicate, "record {number} was taken for a retry");
        Ok(receipt.id)
    }
}

fn agent() -> ureq::Agent {
    let config = ureq::Agent::config_builder().proxy(None);
    config.timeout_global(Some(Duration::from_secs(30))).build().new_agent()
}

fn start(database: &Path) -> Process {
    Process::start(command(database).args(["--hourly-limit", "1000000"]))
}

fn load(url: &str, bodies: &Bodies) -> Result<Vec<String>> {
    let deadline = Instant::now() + LONGEST_LOAD;
    let share = |sender| -> Result<Vec<String>> {
        let numbers = (sender..RECORDS).step_by(SENDERS).take_while(|_| Instant::now() < deadline);
        numbers.map(|number| bodies.post(url, number)).collect()
    };
    thread::scope(|scope| {
        let senders = Vec::from_iter((0..SENDERS).map(|sender| scope.spawn(move || share(sender))));
        let shares = senders.into_iter().map(|sender| sender.join().expect("a sender panicked"));
        Ok(shares.collect::<Result<Vec<_>>>()?.concat())
    })
}

/// Returns the slowest load. Each follows a new record, so that no earlier answer would do.
fn time_page(url: &str, path: &str, bodies: &Bodies, first: usize) -> Result<Duration> {
    let (mut times, mut bytes) = (Vec::new(), 0);
    for number in first..first + PAGE_LOADS {
        bodies.post(url, number)?;
        let began = Instant::now();
        bytes = agent().get(format!("{url}{path}")).call()?.body_mut().read_to_vec()?.len();
        times.push(began.elapsed());
    }
    times.sort();
    let (median, slowest) = (times[PAGE_LOADS / 2], times[PAGE_LOADS - 1]);
    println!("GET {path}: median {median:.0?}, slowest {slowest:.0?}, {} KiB", bytes >> 10);
    Ok(slowest)
}

fn describe_machine() {
    let cores = thread::available_parallelism().map_or(1, |cores| cores.get());
    let load = fs::read_to_string("/proc/loadavg").unwrap_or_default();
    println!("{cores} cores; load average before: {}", load.split(' ').next().unwrap_or_default());
}

fn main() -> Result<()> {
    // `cargo test --all-targets` runs this too, unoptimised and without the flag.
    if !env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    // Cargo moves to the package's folder; PWD is still where the user typed the path.
    let path = match Options::parse().record {
        Some(path) => PathBuf::from(env::var_os("PWD").unwrap_or_default()).join(path),
        None => {
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../record/tests/fixtures/schema-1.json")
        }
    };
    let original = Submission::from_record(&Record::read(&path)?)?;
    describe_machine();
    println!(
        "a submission: {} cases, {} KiB",
        original.cases.len(),
        original.to_json().len() >> 10
    );
    let bodies = Bodies::like(&original);

    // The system's folder for temporary files may be in memory, where `fsync` costs nothing.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let database = folder.path().join("collector.db");
    let collector = start(&database);
    let began = Instant::now();
    let acknowledged = load(&collector.url, &bodies)?;
    let rate = acknowledged.len() as f64 / began.elapsed().as_secs_f64();
    drop(collector);
    println!("{} records from {SENDERS} senders: {rate:.0} a second", acknowledged.len());

    let collector = start(&database);
    let page = time_page(&collector.url, "/", &bodies, RECORDS)?;
    time_page(&collector.url, "/aggregates.json", &bodies, RECORDS + PAGE_LOADS)?;
    let listed = Store::open(&database)?.list(Clock::system().now())?;
    let stored: HashSet<_> = listed.iter().map(|record| &record.id).collect();
    let lost = acknowledged.iter().filter(|id| !stored.contains(id)).count();
    println!("lost after SIGKILL: {lost}; database: {} MiB", database.metadata()?.len() >> 20);

    ensure!(lost == 0, "acknowledged records were lost");
    ensure!(rate >= TARGET_PER_SECOND, "the target is {TARGET_PER_SECOND} records a second");
    ensure!(page < TARGET_PAGE, "the target for the page is {TARGET_PAGE:?}");
    Ok(())
}
