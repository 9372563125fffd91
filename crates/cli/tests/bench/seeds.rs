//! Each run has a fresh seed, and yet runs can be repeated and joined. Nothing that these tests
//! assert depends on which seed is drawn.

use shader_bench_record::{Record, RunStatus};

use crate::support::{BRIEF, Project, WORKLOAD, kernel};

/// Its work depends on its inputs.
fn counting(more: &str) -> String {
    let steps = "fn steps(value: u32) -> u32 {
        var sum = value;
        for (var turn = 0u; turn < value % 16u; turn++) { sum = sum * 3u + turn; }
        return sum;
    }";
    kernel(&format!("steps(src[i]){more}")) + steps
}

fn run(project: &Project, out: &str, more: &str) -> Record {
    let mut command = project.program(crate::support::BENCH);
    command.args(["--profile", BRIEF, "--workloads", ".", "a", "b", "--out", out]);
    project.outcome(command.args(more.split_whitespace())).exits(0);
    project.record(out).unwrap()
}

#[test]
fn the_timed_data_is_fresh_unless_seeded_and_all_else_holds_still() {
    let project = Project::new(WORKLOAD, &counting(""), &counting(" + 0u"));
    // The reference lists the inputs that it is given.
    let spy = "import sys, numpy as np
x = np.load(f'{sys.argv[1]}/src.npy')
print(x[:4], file=open('inputs.txt', 'a'))
for turn in range(16): x = np.where(turn < np.load(f'{sys.argv[1]}/src.npy') % 16, x * np.uint32(3) + np.uint32(turn), x)
np.save(f'{sys.argv[1]}/expected/dst.npy', x)";
    project.write("r.py", spy).write("w.toml", format!("reference = 'python3 r.py'\n{WORKLOAD}"));

    let first = run(&project, "1.json", "");
    let second = run(&project, "2.json", "");
    let repeated = run(&project, "3.json", &format!("--seed {}", first.seed));
    let inputs = project.read("inputs.txt");
    let inputs: Vec<_> = inputs.lines().collect();
    let [fixed, timed, fixed_again, other, ..] = inputs[..] else { panic!("{inputs:?}") };
    assert!(fixed == fixed_again && timed != fixed && timed != other, "{inputs:?}");
    assert_eq!(inputs[4..], [fixed, timed]);
    assert_eq!(repeated.order_seed, first.order_seed);
    assert_ne!(second.order_seed, first.order_seed);

    assert_eq!(first.cases[0].workload_sha256, second.cases[0].workload_sha256);
    for (later, name) in [(&second, "2.json"), (&repeated, "3.json")] {
        assert_eq!(later.cases[0].candidate.work, first.cases[0].candidate.work);
        let diff = project.bench(&format!("diff 1.json {name} --fail-if-slower 1e12")).exits(0);
        assert!(!diff.stdout.contains("their data differ"), "{}", diff.stdout);
    }
}

#[test]
fn shards_with_fresh_seeds_are_resumed_and_merged() {
    let project = Project::copying();
    project.write("x.toml", WORKLOAD);
    let first = run(&project, "1.json", "--shard 1/2");
    let second = run(&project, "2.json", "--shard 2/2");

    let unfinished = Record { status: RunStatus::Interrupted, cases: Vec::new(), ..second.clone() };
    project.write("2.json", unfinished.to_json());
    let resumed = run(&project, "2.json", "--shard 2/2 --resume 2.json");
    assert_eq!((resumed.seed, resumed.is_seed_fresh), (second.seed, true));
    assert_eq!(resumed.cases[0].workload_sha256, second.cases[0].workload_sha256);

    let merged = project.bench("merge 1.json 2.json --out out.json").passes();
    merged.says(&format!("seeds were {}, {}", first.seed, second.seed));
    // The collector joins shards and runs by the seed that they send.
    for shard in ["1.json", "2.json"] {
        let sent = project.bench(&format!("submit {shard} --dry-run")).exits(0).stdout;
        assert_eq!(serde_json::from_str::<serde_json::Value>(&sent).unwrap()["seed"], 7);
    }
}
