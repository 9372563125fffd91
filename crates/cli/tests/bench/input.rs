//! Files as people save them, mistakes in them, and bytes that are no such file at all.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use shader_bench_record::Status;

use crate::support::{BRIEF, Project, WORKLOAD, kernel};

fn with_uniform() -> Project {
    let source =
        "struct Args { count: u32, scale: f32 } @group(0) @binding(2) var<uniform> args: Args;\n"
            .to_owned()
            + &kernel("src[i] % args.count + u32(args.scale)");
    let workload = format!("{WORKLOAD}\n[buffers.args]\nvalue = {{ count = 'n', scale = 2.0 }}\n");
    Project::new(&workload, &source, &source)
}

#[test]
fn a_byte_order_mark_crlf_and_whole_numbers_for_floats_change_nothing() {
    let project = with_uniform();
    let clean = project.compare().passes().case().workload_sha256.clone();
    project.write("b/build.toml", "name = 'cc'\n").write("bench.toml", "cache = 'warm'\n");
    for file in ["w.toml", "b/k.wgsl", "b/build.toml", "bench.toml"] {
        project.write(file, format!("\u{feff}{}", project.read(file).replace('\n', "\r\n")));
    }
    let outcome = project.compare().passes();
    assert_eq!(outcome.case().workload_sha256, clean);
    assert_eq!(
        outcome.record().builds.candidate.compiler.as_ref().unwrap().name.as_deref(),
        Some("cc")
    );

    project.replace("w.toml", "2.0", "2").replace("w.toml", "[256]", "[256.0]");
    assert_eq!(project.compare().passes().ids(), ["w/256"]);
}

#[test]
fn subfolders_and_stray_files_in_a_build_change_nothing() {
    let project = Project::copying();
    let clean = project.compare().passes().record().builds.candidate.sha256.clone();
    project.shell(
        "mkdir 'b/dé bug' && mv b/k.wgsl 'b/dé bug' && touch b/.DS_Store b/other.wgsl b/._k.wgsl",
    );
    assert_eq!(project.compare().passes().record().builds.candidate.sha256, clean);

    project.write("b/release/k.wgsl", kernel("src[i]"));
    project.compare().refuses("both dé bug/k.wgsl and release/k.wgsl could be meant");
}

#[test]
fn a_mistake_ends_the_run_before_a_record_is_written() {
    let project = with_uniform();
    project.replace("w.toml", "buffers.src", "buffers.scr");
    project.compare().refuses("w.toml:3: buffer `scr` is not declared").says("`src`");
    assert!(!project.path("out.json").exists());
}

#[test]
fn a_size_past_the_adapters_limits_names_the_limit() {
    let project = Project::copying();
    project.replace("w.toml", "[256]", "[1e12]");
    project.compare().fails(Status::Unsupported, "max_buffer_size");
    project.replace("w.toml", "[1e12]", "[5e7]");
    project.compare().fails(Status::Unsupported, "max_storage_buffer_binding_size");
}

#[test]
fn a_size_past_the_hosts_memory_is_refused_before_allocating() {
    let project = Project::copying();
    // Each turn has a buffer of its own, and all are within the adapter's limits.
    project.replace(
        "w.toml",
        "length = \"n\"\nfill = \"bits\"",
        "length = '2 ^ 24'\nvalue = 'turn'",
    );
    project.write("w.toml", project.read("w.toml") + "for.turn = { from = 1, to = 19000 }");
    assert!(project.compare().fails(Status::Failed, "MiB of host memory").case().short_of_memory);
}

#[test]
fn input_past_a_stated_limit_is_refused() {
    let project = Project::copying();
    project.write("w.toml", format!("a = {}", "[".repeat(100_000)));
    project.compare().refuses("w.toml:1");
    project.write("w.toml", WORKLOAD).shell("truncate -s 65M b/k.wgsl");
    project.compare().refuses("b/k.wgsl: larger than the limit of 64 MiB");
    project.shell("truncate -s 33M w.toml");
    project.compare().refuses("w.toml: larger than the limit of 32 MiB");
}

#[test]
fn a_shader_nested_past_all_reason_fails_its_own_case() {
    for value in
        ["(".repeat(50_000) + "1u" + &")".repeat(50_000), "src[i] + ".repeat(50_000) + "1u"]
    {
        Project::new(WORKLOAD, &kernel("src[i]"), &kernel(&value))
            .compare()
            .fails(Status::Failed, "k.wgsl");
    }
}

#[test]
fn an_expression_just_within_the_limit_runs() {
    let long = kernel(&("i + ".repeat(9_990) + "src[i]"));
    Project::new(WORKLOAD, &kernel("src[i] + 9990u * i"), &long).compare().passes();
}

#[test]
fn a_directive_points_to_the_build_command() {
    let source = "#import common\n".to_owned() + &kernel("src[i]");
    Project::new(WORKLOAD, &source, &source).compare().fails(Status::Failed, "--build-command");
}

/// Both builds add the columns of a matrix with other weights, so that a transposed one shows.
fn with_arrays() -> Project {
    let source = kernel("src[i].x + 10.0 * src[i].y")
        .replacen("array<u32>", "array<vec2f>", 1)
        .replace("array<u32>", "array<f32>");
    let workload = WORKLOAD
        .replace(r#""bits""#, "{ file = 'x.npy' }")
        .replace("output = true", "output = true\nexpect = 'y.npy'");
    let project = Project::new(&workload, &source, &source);
    let script = "import numpy as np\nx = np.arange(512).reshape(256, 2)\nnp.save('y', x @ [1.0, 10.0])\nnp.save('x', x)";
    project.write("save.py", script).shell("python3 save.py");
    project
}

#[test]
fn truncated_and_random_bytes_get_a_message_that_names_the_file() {
    let project = with_arrays();
    project.shell("naga b/k.wgsl k.spv");
    project.write("p.conf", std::fs::read(BRIEF).unwrap()).compare().passes();
    project.shell("mv out.json record.json");
    let compare = "--workloads w.toml --baseline a --candidate b --profile p.conf --out out.json";
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for (file, arguments, code) in [
        ("w.toml", compare, 2),
        ("p.conf", compare, 2),
        ("x.npy", compare, 2),
        ("y.npy", compare, 2),
        ("b/k.wgsl", compare, 3),
        ("b/k.wgsl", "init b/k.wgsl", 2),
        ("k.spv", &compare.replace("candidate b", "candidate k.spv"), 3),
        ("k.spv", "init k.spv", 2),
        ("record.json", "report record.json", 2),
        ("record.json", "diff record.json record.json", 2),
        ("record.json", "--resume record.json", 2),
    ] {
        let whole = std::fs::read(project.path(file)).unwrap();
        let random: Vec<u8> = (0..whole.len()).map(|_| rng.random()).collect();
        let (head, half) = (&whole[..8], &whole[..whole.len() / 2]);
        for bytes in [&[], head, half, &random, &[head, &random].concat()] {
            let outcome = project.write(file, bytes).bench(arguments);
            outcome.exits(code).says(file.trim_start_matches("b/"));
        }
        project.write(file, whole);
    }
}
