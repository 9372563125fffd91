//! Which points a sweep has, and what becomes of one that cannot run.

use shader_bench_workload::{Cause, Planner};

use crate::support::*;

fn points(top: &str, tables: &str) -> Result<String, String> {
    let cases = cases(&format!("{top}\n{WORKLOAD}{tables}"))?;
    Ok(Vec::from_iter(cases.iter().map(|case| case.id.trim_start_matches("w/256/"))).join(" "))
}

#[test]
fn a_sweep_is_every_combination_or_the_points_listed() {
    for (top, tables, wanted) in [
        ("", "[sweep]\nb = [1, 'n']\nA = [2, true]", "A=2,b=1 A=1,b=1 A=2,b=256 A=1,b=256"),
        ("", "[[sweep]]\nA = 8\nB = 1\n[[sweep]]\nA = 16\nB = 4", "A=8,B=1 A=16,B=4"),
        ("sweep = [{ A = 1 }, { A = [1, 2] }, { B = 3 }]", "", "A=1 A=2 B=3"),
        (
            "where = 'A * A <= 64 && B < A'",
            "[sweep]\nA = [2, 8, 16]\nB = [1, 4]",
            "A=2,B=1 A=8,B=1 A=8,B=4",
        ),
        ("", "[sweep]\nA = [1, 2]\nwhere = 'A > 1'", "A=2"),
        ("", "[[sweep]]\nA = [1, 2]\nwhere = 'A > 1'\n[[sweep]]\nA = 0", "A=2 A=0"),
        ("where = 'per > 100'", "[params]\nper = 'n / A'\n[sweep]\nA = [1, 2, 4]", "A=1 A=2"),
        ("where = 'A != 0 && per > 100'", "[params]\nper = 'n / A'\n[sweep]\nA = [0, 2, 4]", "A=2"),
    ] {
        assert_eq!(points(top, tables).as_deref(), Ok(wanted));
    }
}

#[test]
fn where_may_choose_from_more_combinations_than_there_may_be_cases() {
    let axis = format!("{:?}", Vec::from_iter(0..30));
    let cube = format!("[sweep]\nA = {axis}\nB = {axis}\nC = {axis}");
    assert_eq!(points("where = 'A + B + C == 87'", &cube).as_deref(), Ok("A=29,B=29,C=29"));
    assert_says(&points("", &cube).unwrap_err(), "27000 cases");
    assert_says(&points("where = 'A > 0'", &cube).unwrap_err(), "limit of 10000");
    assert_says(
        &points("where = 'A > 0'", &format!("{cube}\nD = {axis}\nE = {axis}")).unwrap_err(),
        "limit of 1000000",
    );
}

#[test]
fn a_faulty_sweep_is_refused() {
    for (top, tables, wanted) in [
        ("where = 'A > 2'", "[sweep]\nA = [1, 2]", "w.toml:1: `where` is false at every point"),
        ("where = 'AA > 1'", "[sweep]\nA = [1, 2]", "w.toml:1: unknown variable `AA`"),
        ("where = '1 < A < 3'", "[sweep]\nA = [1, 2]", "is not arithmetic"),
        ("", "[sweep]\nA = [1, 1]", "w/256/A=1 is listed twice"),
        ("", "[sweep]\nA = []", "0 cases"),
        ("", "[[sweep]]\nA = 1\n[[sweep]]\nn = 2", "w.toml:18: `n` is the size"),
        ("", "[[sweep]]\nA = 1\n[[sweep]]", "w.toml:17: a listed point must set something"),
    ] {
        assert_says(&points(top, tables).unwrap_err(), wanted);
    }
}

fn tiled() -> Shader {
    let overrides = "override TILE = 64u; override PER = 1u;";
    wgsl(&format!("{overrides} {BUFFERS}"), "dst[i] = src[i];")
        .replace("size(64)", "size(TILE / PER)")
}

#[test]
fn a_sweep_that_would_change_no_code_is_refused() {
    let misspelt = format!("where = 'TIEL > 1'\n{WORKLOAD}[sweep]\nTIEL = [1, 2]");
    assert_says(&refusal(&misspelt, &tiled()), "w.toml:16: no shader has an override `TIEL`");
    assert_says(&refusal(&misspelt, &tiled()), "`TILE`");
}

/// For each point, what stops each build.
fn causes(workload: &str, shaders: &[&Shader]) -> Vec<Vec<Option<Cause>>> {
    let cases = resolve_all(workload, &builds(shaders)).unwrap();
    let of_builds = cases.into_iter().map(|case| case.builds);
    of_builds
        .map(|builds| builds.iter().map(|plan| Some(plan.as_ref().err()?.cause)).collect())
        .collect()
}

const SKIPPED: Option<Cause> = Some(Cause::Skipped);
const FAILED: Option<Cause> = Some(Cause::Failed);

#[test]
fn a_point_that_does_not_compile_or_divide_is_skipped_with_its_cause() {
    let grouped = WORKLOAD.replace("threads = ['n']", "groups = ['n / TILE']");
    for (workload, cause) in [
        (format!("{WORKLOAD}[sweep]\nPER = [128, 1]"), "the overrides do not fit"),
        (format!("{grouped}[sweep]\nTILE = [48, 64]"), "`n / TILE` is 5.3"),
        (format!("elements = 'n / TILE'\n{WORKLOAD}[sweep]\nTILE = [48, 64]"), "whole number"),
        (
            format!("{WORKLOAD}[params]\nk = '1 / (TILE - 8)'\n[sweep]\nTILE = [8, 64]"),
            "not a finite number",
        ),
    ] {
        assert_eq!(causes(&workload, &[&tiled(), &tiled()]), [[SKIPPED; 2], [None; 2]]);
        assert_eq!(causes(&workload, &[&tiled()]), [[SKIPPED], [None]]);
        // By itself, as when a filter or a shard leaves only this point.
        let alone = cases(&workload).unwrap()[0].resolve(&builds(&[&tiled()])).unwrap();
        assert_says(&alone.builds.baseline().as_ref().unwrap_err().message, cause);
    }
}

#[test]
fn a_point_is_not_skipped_where_a_build_or_the_workload_is_at_fault() {
    let workload = format!("{WORKLOAD}[sweep]\nPER = [128, 1]");
    let (sturdy, broken) = (tiled().replace("TILE / PER", "TILE"), Shader::wgsl("fn"));
    assert_eq!(causes(&workload, &[&sturdy, &tiled(), &sturdy]), [[None, FAILED, None], [None; 3]]);
    assert_eq!(causes(&workload, &[&broken, &broken]), [[FAILED; 2], [FAILED; 2]]);
    assert_eq!(causes(&workload, &[&broken, &sturdy]), [[FAILED, None], [FAILED, None]]);
    assert_says(
        &refusal(&workload.replace("128, 1", "128, 256"), &tiled()),
        "the overrides do not fit",
    );
    let misspelt = workload.replace("buffers.src", "buffers.scr").replace("128", "2");
    assert_says(&refusal(&misspelt, &tiled()), "`scr`");

    let new = [build("baseline", &[]), build("candidate", &[("k", &tiled())])];
    let cases = resolve_all(&workload, &new).unwrap();
    let causes = cases.iter().map(|case| case.builds.baseline().as_ref().unwrap_err().cause);
    assert!(causes.eq([Cause::Skipped, Cause::Missing]));
}

#[test]
fn a_sweeps_case_can_be_had_at_the_shaders_own_defaults() {
    let (builds, workload) = (builds(&[&tiled()]), format!("{WORKLOAD}[sweep]\nTILE = [8, 16]"));
    let case = Planner::new(&builds).at_defaults(&cases(&workload).unwrap()[0]).unwrap();
    assert_eq!((&*case.id, groups(case.builds.baseline().as_ref().unwrap())), ("w/256", [4, 1, 1]));
    let without = crate::support::builds(&[&tiled().replace("TILE = 64u", "TILE: u32")]);
    assert!(Planner::new(&without).at_defaults(&cases(&workload).unwrap()[0]).is_none());
}
