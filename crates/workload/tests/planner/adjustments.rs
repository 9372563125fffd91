//! `--size` and `--set`.

use shader_bench_workload::{Adjustments, CasePlan, CaseSpec, Setting, parse_size};

use crate::support::*;

fn adjusted(tables: &str, sizes: &[u64], settings: &str) -> Result<Vec<CasePlan>, String> {
    let shader = wgsl(&format!("override TILE = 64u; {BUFFERS}"), "dst[i] = src[i];");
    let builds = builds(&[&shader.replace("size(64)", "size(TILE)")]);
    let text = WORKLOAD.replace("'bits'", "'gain'") + tables + "\n[params]\ngain = 1";
    let mut workloads = [workload_in(".".as_ref(), "w", &text)?];
    let settings = settings.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
    let adjustments = Adjustments { sizes: sizes.into(), settings };
    adjustments.apply(&mut workloads, &builds).map_err(|error| error.to_string())?;
    let cases = CaseSpec::all(&workloads, &profile()).unwrap();
    Ok(cases.iter().map(|case| case.resolve(&builds).unwrap()).collect())
}

#[test]
fn one_value_replaces_the_files_and_several_make_a_sweep() {
    let listed = "[[sweep]]\nTILE = 8\ngain = 2\n[[sweep]]\nTILE = 16\ngain = 2";
    for (tables, sizes, settings, wanted) in [
        ("", &[128, 512, 128][..], "", "w/128:2×1 w/512:8×1"),
        ("", &[], "gain=3 TILE=32", "w/256:8×3"),
        ("[overrides]\nTILE = 8", &[], "TILE=n/2", "w/256:2×1"),
        ("overrides = { TILE = 8 }", &[], "TILE=128", "w/256:2×1"),
        ("", &[], "TILE=16,max(32,8) TILE=16", "w/256/TILE=16:16×1 w/256/TILE=32:8×1"),
        (
            "[sweep]\nTILE = [8, 16]",
            &[],
            "TILE=32 gain=4,5",
            "w/256/TILE=32,gain=4:8×4 w/256/TILE=32,gain=5:8×5",
        ),
        (listed, &[], "TILE=32", "w/256/TILE=32,gain=2:8×2"),
    ] {
        let shown = |case: &CasePlan| {
            let groups = groups(case.builds.baseline().as_ref().unwrap())[0];
            format!("{}:{groups}×{}", case.id, case.checks.params["gain"])
        };
        let cases = adjusted(tables, sizes, settings).unwrap();
        assert_eq!(Vec::from_iter(cases.iter().map(shown)).join(" "), wanted);
    }
}

#[test]
fn they_count_in_the_hashes_however_they_are_spelt() {
    let hashes = |sizes: &[u64], settings| {
        let entry = adjusted("", sizes, settings).unwrap()[0].entry(1);
        (entry.workload_sha256, entry.timed_work_sha256)
    };
    let (plain, set) = (hashes(&[], ""), hashes(&[], "gain=2 TILE=8"));
    assert_eq!(set, hashes(&[], "TILE=2^3 gain=2.0"));
    for other in [plain.clone(), hashes(&[], "gain=3 TILE=8")] {
        assert!(set.0 != other.0 && set.1 != other.1);
    }
    // The call at one size is the same, whichever sizes run beside it.
    let sized = hashes(&[256, 512], "");
    assert!(sized.0 != plain.0 && sized.1 == plain.1);
}

#[test]
fn a_name_that_nothing_has_and_a_value_that_is_no_number_are_refused() {
    for (settings, wanted) in [
        ("TIEL=8", "the nearest valid name is `TILE`"),
        ("TILE", "expected NAME=VALUE"),
        ("TILE=8,", "is not arithmetic"),
        ("TILE=big", "`big` is neither a number"),
        ("n=8", "--size"),
    ] {
        assert_says(&adjusted("", &[], settings).unwrap_err(), wanted);
    }
    assert_eq!(" a = 1, n / 2 ".parse::<Setting>().unwrap().to_string(), "a=1,n / 2");
    assert_eq!(
        ["1e3", "2^10", "0", "1.5", "n"].map(|text| parse_size(text).ok()),
        [Some(1000), Some(1024), None, None, None]
    );
}
