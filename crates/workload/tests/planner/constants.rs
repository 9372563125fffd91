//! Constants and overrides, as a workload's arithmetic sees them.

use crate::support::*;

fn grouped(groups: &str) -> String {
    WORKLOAD.replace("threads = ['n']", &format!("groups = ['{groups}']"))
}

#[test]
fn a_constant_without_a_type_works_in_groups() {
    for (constants, wanted) in [
        ("const TILE = 64;", 4),
        ("const TILE = 32.0;", 8),
        ("const SIDE = 4; const TILE = SIDE * SIDE;", 16),
        ("enable f16; const TILE = 1 << 7; // the last line", 2),
    ] {
        let shader = wgsl(&format!("{constants}\n{BUFFERS}"), "dst[i] = src[i];");
        assert_eq!(groups(&plans(&grouped("n / TILE"), [&shader, &shader])[0])[0], wanted);
    }
}

#[test]
fn a_constant_that_was_folded_away_is_the_other_builds_if_the_workgroups_agree() {
    let source = wgsl(&format!("const TILE = 64; {BUFFERS}"), "dst[i] = src[i];");
    for plan in either_way(&grouped("n / TILE"), &source, &source.by_naga(true)) {
        assert_eq!(groups(&plan)[0], 4);
        assert_eq!(plan.notes, ["it has no constant `TILE`, so another build's 64 is used"]);
    }
    let other = source.replace("64", "32").by_naga(true);
    assert_says(&failure(&grouped("n / TILE"), &[&source, &other]), "unknown variable `TILE`");
}

#[test]
fn an_override_reaches_a_build_that_knows_it_by_its_id_alone() {
    let constants = "layout(constant_id = 3) const uint TILE = 64; layout(local_size_x_id = 3) in;";
    let named = glsl(&format!("{constants} {GLSL_BUFFERS}"), "dst[i] = src[i] + TILE;");
    let workload = grouped("n / TILE") + "[overrides]\nTILE = 16";
    let workload = workload
        .replace("[buffers.src]", "[buffers.src]\nbinding = 0")
        .replace("[buffers.dst]", "[buffers.dst]\nbinding = 1");
    for plan in either_way(&workload, &named, &named.stripped()) {
        assert_eq!(
            (groups(&plan)[0], plan.programs[0].artifact.code.workgroup_size),
            (16, Some([16, 1, 1]))
        );
        assert_eq!(plan.notes, [""; 0]);
    }
}

#[test]
fn a_constant_id_with_two_defaults_is_resolved_or_refused() {
    let sized = |size: &str| {
        let constants =
            format!("layout(constant_id = 0) const uint WIDTH = 32; layout({size}) in;");
        glsl(&format!("{constants} {GLSL_BUFFERS}"), "dst[i] = src[i] + WIDTH;")
    };
    let unstated = sized("local_size_x_id = 0");
    for plan in plans(WORKLOAD, [&unstated, &unstated.stripped()]) {
        assert_eq!(plan.programs[0].artifact.code.workgroup_size, Some([32, 1, 1]));
    }
    let stated = sized("local_size_x = 64, local_size_x_id = 0");
    assert_says(&refusal(WORKLOAD, &stated), "constant `WIDTH` has two defaults");
    assert_eq!(
        groups(&plans(&format!("{WORKLOAD}[overrides]\nWIDTH = 8"), [&stated, &stated])[0])[0],
        32
    );
}

#[test]
fn renaming_an_override_that_the_workload_sets_is_a_finding_and_folding_it_is_none() {
    let source = wgsl(&format!("override GAIN = 3u; {BUFFERS}"), "dst[i] = src[i] * GAIN;");
    let findings = |workload: &str, candidate: Shader| {
        resolve_all(workload, &builds(&[&source, &candidate])).unwrap().remove(0).findings
    };
    let setting = &format!("{WORKLOAD}[overrides]\nGAIN = 3");
    let renamed = findings(setting, source.replace("GAIN", "SCALE"));
    assert_says(&renamed[0].1.message, "another override in place of `GAIN`");
    assert_eq!(findings(setting, source.replace("override", "const")), []);
    assert_eq!(findings(WORKLOAD, source.replace("GAIN", "SCALE")), []);
}
