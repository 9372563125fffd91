//! Made-up records, for this crate's tests and the collector's.

#![allow(dead_code, reason = "each test binary uses a part")]

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use shader_bench_record::*;

/// Stands in every field of a record that must stay on the machine.
pub const PRIVATE: &str = "private-matter";

pub fn hash(digit: char) -> String {
    digit.to_string().repeat(64)
}

/// A built-in comparison in which the candidate's time differs by about `change` in every case.
pub fn record(seed: u64, cases: usize, samples: u32, change: f64) -> Record {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let cases = Vec::from_iter((0..cases).map(|n| case(&mut random, n, samples, change)));
    let build = |name: &str, digit, checks| Build {
        source: None,
        name: name.to_owned(),
        sha256: hash(digit),
        compiler: None,
        revision: None,
        subject: None,
        checks,
    };
    let device = Device {
        adapter: Adapter {
            name: "Test GPU".to_owned(),
            vendor: 1,
            device: 2,
            device_type: "discrete-gpu".to_owned(),
            backend: "vulkan".to_owned(),
            driver: "Test driver".to_owned(),
            driver_info: "1.0".to_owned(),
        },
        features: vec![PRIVATE.to_owned()],
        limits: [(PRIVATE.to_owned(), 1)].into(),
    };
    let mut record = Record {
        schema: SCHEMA,
        version: "0.1.0".to_owned(),
        method: shader_bench_record::METHOD,
        status: RunStatus::Complete,
        started_at: 1_800_000_000,
        elapsed_ns: 1,
        seed: 7,
        is_seed_fresh: false,
        order_seed: seed,
        profile: Profile {
            name: "quick".to_owned(),
            threshold: 0.005,
            host_threshold: 0.02,
            sizes: vec![1024],
            host_sizes: vec![1024],
            batch_ns: 1,
            blocks: vec![4, 8, 16],
            sampling_ns: 1,
            host_sampling_ns: 1,
            timeout_ns: 1,
        },
        cache: Cache::Warm,
        fail_if_slower: None,
        fail_if_more_work: None,
        targets: Vec::new(),
        assembly: Default::default(),
        software_renderer: false,
        instance_flags: vec![PRIVATE.to_owned()],
        devices: vec![device; 2],
        timer: None,
        copy_bytes_per_second: None,
        operations_per_second: None,
        builds: Pair {
            baseline: build("builtin", 'a', RuntimeChecks::ALL),
            candidate: build("builtin:unchecked", 'b', RuntimeChecks::NONE),
        },
        selection: Selection {
            sizes: Vec::new(),
            settings: Vec::new(),
            guessed_workloads: false,
            references_sha256: None,
            builtin_workloads: true,
            workloads_sha256: hash('c'),
            cases: cases.iter().map(|case| case.id.clone()).collect(),
            left_out: vec![PRIVATE.to_owned()],
            further_intervals: 0,
            shard: None,
            corpus: None,
            file_hashes: Default::default(),
            counts: Default::default(),
        },
        notes: vec![PRIVATE.to_owned()],
        accept: Vec::new(),
        file_findings: Vec::new(),
        findings: Vec::new(),
        means: Vec::new(),
        totals: Vec::new(),
        candidates: None,
        races: Vec::new(),
        runtime: Default::default(),
        further_runtimes: Vec::new(),
        cases,
    };
    record.analyse().unwrap();
    record
}

fn case(random: &mut ChaCha8Rng, number: usize, samples: u32, change: f64) -> Case {
    Case {
        id: format!("memory/case-{number}/1024"),
        workload: format!("memory/case-{number}"),
        size: 1024,
        family: Some(PRIVATE.to_owned()),
        point: [(PRIVATE.to_owned(), 1.0)].into(),
        workload_sha256: hash('d'),
        status: Status::Ok,
        message: Some(PRIVATE.to_owned()),
        notes: vec![PRIVATE.to_owned()],
        metric: if number % 5 == 4 { Metric::HostNs } else { Metric::GpuNs },
        baseline: measured(random, samples, 20_000.0),
        candidate: measured(random, samples, 20_000.0 * (1.0 + change)),
        ..Case::default()
    }
}

fn measured(random: &mut ChaCha8Rng, samples: u32, time: f64) -> Measured {
    let mut series = |time: f64, count| {
        Series::new((0..count).map(|_| time * random.random_range(0.9999..1.0001)).collect())
    };
    Measured {
        gpu_ns: series(time, samples),
        host_ns: series(time * 1.5, samples),
        turns: Turns {
            block: (0..samples).map(|sample| sample / 4).collect(),
            device: (0..samples).map(|sample| sample as u8 % 2).collect(),
            order: (0..samples).collect(),
        },
        probes: [(PRIVATE.to_owned(), series(time, 2).unwrap())].into(),
        check: Some(Check {
            passed: true,
            reference: Reference::Cpu,
            values: 1024,
            unwritten: 0,
            corruption_detected: true,
        }),
        artifacts: vec![Artifact {
            file: PRIVATE.to_owned(),
            entry: PRIVATE.to_owned(),
            language: Language::Wgsl,
            sha256: hash('e'),
            code: Code::default(),
        }],
        timeline: vec![Span {
            stream: Stream::Compute,
            label: PRIVATE.to_owned(),
            start_ns: 0,
            duration_ns: 1,
            clock: Clock::Gpu,
        }],
        ..Measured::default()
    }
}
