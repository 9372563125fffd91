//! A change under a conditional that is off was not checked.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use shader_bench_builds::shell::Deadline;
use shader_bench_builds::{BuildSpec, DroppedChanges, Request, Variant, load};

use crate::sources::glsl;
use crate::support::{Project, WORKLOAD, kernel};

/// What is found when `k` is compiled in `a` and `b`, once with each of these defines.
fn findings(project: &Project, defines: &[&str]) -> String {
    let variant = |name: &&str| Variant {
        defines: [(name.to_string(), "1".to_owned())].into(),
        ..Variant::default()
    };
    let deadline = Deadline { timeout: Duration::MAX, cancelled: &AtomicBool::new(false) };
    let request = Request {
        rules: Default::default(),
        wanted: &[("w".to_owned(), BTreeSet::from(["k".to_owned()]))].into(),
        variants: &[("w".to_owned(), defines.iter().map(variant).collect())].into(),
        defines: &Default::default(),
        command: None,
        deadline,
    };
    let specs = ["a", "b"].map(|build| BuildSpec::path(project.path(build)));
    let builds = load(&specs, request).unwrap().builds;
    assert!(builds.iter().all(|build| build.modules("k").len() == defines.len()));
    let findings = DroppedChanges::of(&builds, deadline).unwrap().findings(&builds).into_iter();
    findings.map(|found| format!("{}; {}\n", found.finding.message, found.finding.remedy)).collect()
}

const HEADER: &str = "#ifndef GAIN_H
#define GAIN_H
#if defined(FAST) /* or
#else */
#define GAIN 3u // it's \"fast\"
#  ifdef WIDE
uint wide(uint x) { return x * 2u; }
#  endif
#else
uint slow(uint x) { return x + x + x; }
#define GAIN slow(1u)
#endif
#ifdef LOUD
#extension GL_EXT_debug_printf : enable
#endif
#endif
";

#[test]
fn only_changed_code_that_no_set_of_defines_keeps_is_found() {
    let project = Project::empty();
    for build in ["a", "b"] {
        project.write(&format!("{build}/k.comp"), glsl("#include \"gain.h\"", "src[i] * GAIN"));
    }
    project.write("a/gain.h", HEADER);
    let live = HEADER.replace("x + x + x", "3u * x");
    for (old, new, defines, expected) in [
        ("GAIN 3u", "GAIN 4u", &["NONE"][..], &["line 5 of gain.h", "`-D FAST` a"][..]),
        ("GAIN 3u", "GAIN 4u", &["NONE", "FAST"], &[]),
        ("x * 2u", "x / 2u", &["FAST"], &["lines 7, 10 of", "`-D WIDE`, `-D FAST`"]),
        ("#define GAIN 3u", "", &["NONE"], &["line 6 of"]),
        (
            "#ifdef LOUD\n#extension GL_EXT_debug_printf : enable\n#endif\n",
            "",
            &["NONE"],
            &["removal", "LOUD"],
        ),
        ("{ return x * 2u; }", "{ // Twice.\n return x*2u; /* it's\n so */\n}", &["NONE"], &[]),
        ("defined(FAST)", "defined(FAST) || defined(FASTER)", &["NONE"], &[]),
    ] {
        assert!(live.contains(old));
        project.write("b/gain.h", live.replace(old, new));
        let found = findings(&project, defines);
        assert_eq!(found.is_empty(), expected.is_empty(), "{new}: {found}");
        assert!(expected.iter().all(|words| found.contains(words)), "{new}: {found}");
    }
}

#[test]
fn a_change_under_a_wesl_feature_that_is_off_is_found() {
    let project = Project::empty();
    let gain = "@if(FAST) fn gain(x: u32) -> u32 { return 3u * x; }
        @else fn gain(x: u32) -> u32 {
            @if(SAFE) if x > 9u { return 0u; } else { return 1u; }
            return x + x + x;
        }";
    let source = format!("{gain}\n{}", kernel("gain(src[i])"));
    project.write("a/k.wesl", &source).write("b/k.wesl", source.replace("x + x + x", "x * 3u"));
    project.replace("b/k.wesl", "3u * x;", "3u /* thrice */ * x;");
    assert_eq!(findings(&project, &["NONE"]), "");
    project.replace("b/k.wesl", "1u", "2u");
    assert!(findings(&project, &["NONE"]).contains("line 3 of k.wesl"));
    assert_eq!(findings(&project, &["NONE", "SAFE"]), "");
}

#[test]
fn the_finding_stands_until_a_define_or_a_sweep_turns_the_change_on() {
    let project = Project::empty();
    let source =
        glsl("#ifdef FAST\n#define GAIN 3u\n#else\n#define GAIN 2u\n#endif", "src[i] * GAIN");
    project.write("w.toml", WORKLOAD).write("a/K.COMP", &source);
    project.write("b/K.COMP", source.replace("3u", "(1u + 2u)").replace("2u\n", "(1u + 1u)\n"));
    project.run("a b").leaves_unchecked(&[("K.COMP", "line 3 ")]).says("-D FAST");
    project.shell("mv a/K.COMP a/k.comp; mv b/K.COMP b/k.comp");
    project.replace("b/k.comp", "(1u + 1u)", "2u");
    project.run("--workloads w.toml --only-changed a b").leaves_unchecked(&[("k.comp", "line 3 ")]);
    project.run("--workloads w.toml a b -D FAST").passes();
    project.write("w.toml", format!("{WORKLOAD}[sweep]\nFAST = [false, true]")).compare().exits(0);
}
