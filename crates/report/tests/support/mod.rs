//! Seeded records with known changes.

// Each test binary and the example use a part of this.
#![allow(dead_code)]

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use shader_bench_record::*;

/// Markup, a formula, a mention, a link, terminal controls and a change of direction.
pub const HOSTILE: &str = "=1+1 </script><img src=x onerror=alert(1)> \"q\" | `c` **b** [l](x) \
                           @all #7 :tada: $x$ &amp; \\| \x1b[31m\u{202e}\u{9b}\n# end";

/// A kernel case whose candidate takes `1 + change` of the baseline's 100 µs.
pub fn case(id: &str, change: f64) -> Case {
    noisy_case(id, change, 0.0004, 1)
}

/// Each sample is off by up to `noise`, as a fraction.
pub fn noisy_case(id: &str, change: f64, noise: f64, seed: u64) -> Case {
    let mut rng = ChaCha8Rng::seed_from_u64(
        id.bytes().fold(seed, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into())),
    );
    let mut measure = |ns: f64, first: u32| {
        let samples: Vec<_> =
            (0..64).map(|_| (ns * (1.0 + rng.random_range(-noise..=noise))).round()).collect();
        measured(samples, first)
    };
    Case {
        id: id.into(),
        workload: id.rsplit_once('/').map_or(id, |(workload, _)| workload).into(),
        size: 1 << 20,
        workload_sha256: "c".repeat(64),
        status: Status::Ok,
        calls_per_batch: Some(10),
        elements: Some(1 << 20),
        first_built: Some(Side::Baseline),
        baseline: measure(1e5, 0),
        candidate: measure(1e5 * (1.0 + change), 1),
        ..Case::default()
    }
}

fn measured(samples: Vec<f64>, first: u32) -> Measured {
    let turns = 0..samples.len() as u32;
    let span = |stream, label: &str, start_ns, duration_ns, clock| Span {
        stream,
        label: label.into(),
        start_ns,
        duration_ns,
        clock,
    };
    Measured {
        host_ns: Series::new(samples.iter().map(|ns| ns + 2e4).collect()),
        gpu_ns: Series::new(samples),
        turns: Turns {
            block: turns.clone().map(|turn| turn / 4).collect(),
            device: turns.clone().map(|turn| (turn % 2) as u8).collect(),
            order: turns.map(|turn| turn * 2 + (turn + first) % 2).collect(),
        },
        setup_ns: Some(9_000_000),
        first_call_ns: Some([400_000, 300_000][first as usize]),
        peak_buffer_bytes: Some(8 << 20),
        uploaded_bytes: Some(4 << 20),
        allocations: Some(3),
        submissions: Some(1),
        check: Some(Check {
            passed: true,
            reference: Reference::Cpu,
            values: 1 << 20,
            unwritten: 0,
            corruption_detected: true,
        }),
        artifacts: vec![Artifact {
            file: "kernel.wgsl".into(),
            entry: "main".into(),
            language: Language::Wgsl,
            sha256: first.to_string().repeat(64),
            code: Code {
                instructions: 40,
                loads: 4,
                stores: 1,
                workgroup_size: Some([256, 1, 1]),
                ..Code::default()
            },
        }],
        groups: vec![[4096, 1, 1]],
        timeline: vec![
            span(Stream::Copy, "upload", 0, 300_000, Clock::Host),
            span(Stream::Compute, "kernel", 350_000, 100_000, Clock::Gpu),
            span(Stream::Sync, "wait", 320_000, 180_000, Clock::Host),
            span(Stream::Copy, "readback", 500_000, 250_000, Clock::Gpu),
        ],
        ..Measured::default()
    }
}

pub fn host_timed(mut case: Case) -> Case {
    (case.baseline.gpu_ns, case.candidate.gpu_ns) = (None, None);
    Case { kind: Kind::Upload, metric: Metric::HostNs, ..case }
}

pub fn untimed(id: &str, status: Status, message: &str) -> Case {
    Case { id: id.into(), status, message: Some(message.into()), ..Case::default() }
}

pub fn record(cases: Vec<Case>) -> Record {
    let device = Device {
        adapter: Adapter {
            name: "Test GPU".into(),
            vendor: 1,
            device: 2,
            device_type: "discrete-gpu".into(),
            backend: "vulkan".into(),
            driver: "test".into(),
            driver_info: "1.0".into(),
        },
        features: vec!["TIMESTAMP_QUERY".into()],
        limits: [("max_buffer_size".into(), 1 << 30)].into(),
    };
    let build = |name: &str, digit: &str| Build {
        source: None,
        name: name.into(),
        sha256: digit.repeat(64),
        compiler: None,
        revision: None,
        subject: None,
        checks: RuntimeChecks::ALL,
    };
    let mut record = Record {
        schema: SCHEMA,
        version: "0.1.0".into(),
        method: shader_bench_record::METHOD,
        status: RunStatus::Complete,
        started_at: 1_700_000_000,
        elapsed_ns: 4_000_000_000,
        seed: 7,
        is_seed_fresh: false,
        order_seed: 8,
        profile: Profile {
            name: "quick".into(),
            threshold: 0.005,
            host_threshold: 0.02,
            sizes: vec![1 << 20],
            host_sizes: vec![1 << 20],
            batch_ns: 200_000,
            blocks: vec![4, 8, 16],
            sampling_ns: 1_000_000_000,
            host_sampling_ns: 1_000_000_000,
            timeout_ns: 60_000_000_000,
        },
        cache: Cache::Warm,
        fail_if_slower: None,
        fail_if_more_work: None,
        targets: Vec::new(),
        assembly: Default::default(),
        software_renderer: false,
        instance_flags: vec![],
        devices: vec![device.clone(), device],
        timer: Some(Timer { period_ns: 1.0, step_ns: 32.0 }),
        copy_bytes_per_second: Some(4e11),
        operations_per_second: None,
        builds: Pair { baseline: build("before", "a"), candidate: build("after", "b") },
        selection: Selection {
            sizes: Vec::new(),
            settings: Vec::new(),
            guessed_workloads: false,
            references_sha256: None,
            builtin_workloads: false,
            workloads_sha256: "d".repeat(64),
            cases: cases.iter().map(|case| case.id.clone()).collect(),
            left_out: vec![],
            further_intervals: 0,
            shard: None,
            corpus: None,
            file_hashes: Default::default(),
            counts: Default::default(),
        },
        notes: vec![],
        accept: Vec::new(),
        file_findings: Vec::new(),
        findings: Vec::new(),
        means: vec![],
        totals: Vec::new(),
        candidates: None,
        races: vec![],
        runtime: Default::default(),
        further_runtimes: Vec::new(),
        cases,
    };
    record.analyse().expect("the samples are well formed");
    record
}

/// A case with counts, whose candidate touches `sectors` times the memory sectors on line 3.
pub fn counted(id: &str, change: f64, sectors: u64) -> Case {
    let work = |times: u64| {
        let counts = Counts {
            invocations: 32768,
            arithmetic: 65536,
            memory_sectors: 4096 * times,
            ..Counts::default()
        };
        let line = |line, count| LineWork {
            file: "kernel.wgsl".into(),
            line,
            cost: 1.0,
            counts: [(count, counts[count])].into(),
        };
        let lines = vec![line(2, Count::Arithmetic), line(3, Count::MemorySectors)];
        Work { counts, cost: 1.0 + times as f64, lines, ..Work::default() }
    };
    let mut case = case(id, change);
    (case.baseline.work, case.candidate.work) = (Some(work(1)), Some(work(sectors)));
    Case { work_change: work(1).change_to(&work(sectors)), ..case }
}

/// For the shaders of every case here.
pub fn exhibits() -> Exhibits {
    let source = |digit: &str, index| {
        let text = format!(
            "fn main() {{ // </noscript><img src=x>\n\tlet i = id.x + 1;\n\ty[i] = x[{index}];\n}}\n"
        );
        (digit.repeat(64), vec![("kernel.wgsl".into(), text)])
    };
    Exhibits { sources: [source("0", "i"), source("1", "8 * i")].into(), ..Exhibits::default() }
}

/// Candidates `a`, `b` and so on. Each case gives their changes, where NaN is a wrong output.
pub fn several(cases: &[(&str, &[f64])]) -> Record {
    let names = &["a", "b", "c", "d"][..cases[0].1.len()];
    let entries = cases.iter().flat_map(|&(shared, changes)| {
        names.iter().zip(changes).map(move |(&name, &change)| {
            let id = Case::qualified(shared, Some(name));
            let entry = match change.is_nan() {
                true => untimed(&id, Status::WrongOutput, "y[0] is 1, expected 2"),
                false => Case { baseline: case(shared, 0.0).baseline, ..case(&id, change) },
            };
            Case { candidate_name: Some(name.into()), ..entry }
        })
    });
    let mut record = record(entries.collect());
    let build = |&name: &&str| Build { name: name.into(), ..record.builds.candidate.clone() };
    let candidates: Vec<_> = names.iter().map(build).collect();
    record.builds.candidate = candidates[0].clone();
    record.candidates = Some(candidates);
    record.update_means();
    record
}

/// One build, with these cases' candidate figures.
pub fn alone(cases: Vec<Case>) -> Record {
    let only = |case| Case { baseline: Measured::default(), comparison: Comparison::Alone, ..case };
    let mut record = record(cases.into_iter().map(only).collect());
    record.builds.baseline = record.builds.candidate.clone();
    record.candidates = Some(Vec::new());
    record
}

/// A sweep of `TILE` with these changes from 100 µs, for one build. Points past +30% lose a heat.
pub fn sweep(changes: &[f64]) -> Record {
    let point = |(index, &change): (usize, &f64)| Case {
        family: Some("mm/1".into()),
        point: [("TILE".into(), f64::from(4 << index))].into(),
        ..case(&format!("mm/1/TILE={}", 4 << index), change)
    };
    let mut record = alone(changes.iter().enumerate().map(point).collect());
    let entrant = |(case, &change): (&Case, &f64)| {
        let times = case.times(Side::Candidate).filter(|_| change <= 0.3);
        let final_ns = times.map(|times| times.samples.clone()).unwrap_or_default();
        Entrant { id: case.id.clone(), lost_a_heat: change > 0.3, final_ns }
    };
    let entrants = record.cases.iter().zip(changes).map(entrant).collect();
    record.races =
        vec![Race { family: "mm/1".into(), metric: Metric::GpuNs, entrants, elapsed_ns: 1 }];
    record
}

/// A whole call whose builds give the host different work, with the change on each clock.
pub fn both_clocks(id: &str, whole: f64, passes: f64) -> Case {
    let mut both = case(id, passes);
    both.candidate.host_ns = case(id, whole).candidate.gpu_ns;
    both.baseline.host_ns = both.baseline.gpu_ns.clone();
    Case {
        kind: Kind::Application,
        metric: Metric::HostNs,
        comparison: Comparison::BothClocks,
        ..both
    }
}

/// Every section and every kind of result.
pub fn varied() -> Record {
    let within = |section, case| Case { section, ..case };
    let stride = |id, change| Case {
        family: Some("stride/1048576".into()),
        sampled_with: Some("stride".into()),
        bytes_moved: Some(8 << 20),
        ..within(Section::Memory, case(id, change))
    };
    let mut blur = within(Section::Application, case("image/blur/1048576", -0.25));
    (blur.kind, blur.metric) = (Kind::FieldReads, Metric::HostNs);
    blur.candidate.peak_buffer_bytes = Some(4 << 20);
    blur.candidate.artifacts[0].code.loads = 2;
    blur.candidate.probes.insert("packing".into(), Series::new(vec![900.0, 1100.0]).unwrap());
    let mut unchanged = within(Section::Computation, case("arithmetic/mix/1048576", 0.0));
    unchanged.candidate.artifacts = unchanged.baseline.artifacts.clone();
    unchanged.candidate.first_call_ns = Some(8_000_000);
    let mut record = record(vec![
        blur,
        stride("memory/stride-1/1048576", 0.0),
        stride("memory/stride-17/1048576", 0.5),
        unchanged,
        within(Section::Computation, noisy_case("atomics/bins/1048576", 0.0, 0.15, 1)),
        within(Section::Execution, host_timed(case("submission/one-submission/1048583", 0.0))),
        untimed("saxpy/1000", Status::WrongOutput, "candidate: y[999] is 0, expected 2.5"),
        untimed("mix/16777472", Status::Unsupported, "65537 groups exceed the limit of 65535"),
    ]);
    record.fail_if_slower = Some(0.02);
    record
}

/// [`HOSTILE`] in every string that a user's files or a driver can supply.
pub fn hostile() -> Record {
    let mut timed = Case { family: Some(HOSTILE.into()), ..case(HOSTILE, 0.1) };
    timed.notes.push(format!("{HOSTILE}!"));
    timed.candidate.artifacts[0].file = HOSTILE.into();
    timed.candidate.timeline[1].label = HOSTILE.into();
    timed.candidate.probes.insert(HOSTILE.into(), Series::new(vec![1.0, 2.0]).unwrap());
    let rival = Case { id: format!("{HOSTILE}/2"), ..timed.clone() };
    let mut record = record(vec![timed, rival, untimed("broken", Status::Failed, HOSTILE)]);
    record.software_renderer = true;
    record.fail_if_slower = Some(0.02);
    record.notes.push(HOSTILE.into());
    record.selection.left_out.push(HOSTILE.into());
    record.profile.name = HOSTILE.into();
    record.builds.candidate.name = HOSTILE.into();
    record.devices[0].adapter.name = HOSTILE.into();
    record
}

/// `count` timed cases, spread over the sections.
pub fn large(count: usize) -> Record {
    let one = |index: usize| Case {
        section: Section::ALL[index % Section::ALL.len()],
        ..noisy_case(
            &format!("suite/kernel-{index}/1048576"),
            (index % 7) as f64 / 50.0 - 0.06,
            0.003,
            1,
        )
    };
    record((0..count).map(one).collect())
}

/// The words of a report, so that a test does not depend on where lines wrap.
pub fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
