//! The compiler reads a source and its includes, and says what it read.

use shader_bench_record::Status;

use crate::sources::{glsl, tripling};
use crate::support::{Project, WORKLOAD};

const COMPILERS: [&str; 2] = ["glslangValidator", "glslc"];

fn compile_with(project: &Project, builds: &[&str], compiler: &str, flags: &str) {
    for build in builds {
        let settings = format!("[compile]\nwith = '{compiler}'\nflags = [{flags}]");
        project.write(&format!("{build}/build.toml"), settings);
    }
}

/// Both builds take `GAIN` from a header, and differ in a second shader that is right.
fn corpus(head: &str, header: &str) -> Project {
    let project = Project::copying();
    for (build, gain) in [("a", 2), ("b", 3)] {
        project.write(&format!("{build}/j.comp"), glsl(head, "src[i] * GAIN"));
        project.write(&format!("{build}/{header}"), format!("#define GAIN {gain}u"));
    }
    project
}

#[test]
fn a_comment_that_ends_in_a_backslash_takes_the_next_line() {
    let project = tripling();
    // The second is compiled through a wrapper, which turns includes on.
    for head in ["", "#include \"empty.h\""] {
        let source = glsl(head, "src[i]; // C:\\docs\\\ndst[i] *= 3u;\n");
        project.write("b/k.comp", source).write("b/empty.h", "\n");
        project.compare().fails(Status::WrongOutput, "`dst[");
    }
    project.replace("b/k.comp", "docs\\", "docs").compare().passes();
}

#[test]
fn a_changed_include_is_found_however_the_compiler_comes_to_it() {
    for (compiler, flags, head) in [
        ("glslc", "'-I', 'inc'", "#include \"gain.h\""),
        ("glslangValidator", "'-I', 'inc', '--target-env', 'vulkan1.2'", "#include \"gain.h\""),
        ("glslangValidator", "", "#ifdef VULKAN\n#inc\\\nlude \"inc/gain.h\" // include\n#endif"),
    ] {
        let project = corpus(head, "inc/gain.h");
        compile_with(&project, &["a", "b"], compiler, flags);
        project.run("a b").fails(Status::WrongOutput, "`dst[");
    }
}

#[test]
fn a_changed_include_that_only_a_workloads_define_reaches_is_checked() {
    for header in ["gain.h", "gain.glsl"] {
        let head = format!("#ifdef OWN\n#include \"{header}\"\n#else\n#define GAIN 1u\n#endif");
        let project = corpus(&head, header);
        let workload = format!("defines.OWN = true\n{}", WORKLOAD.replace("\"k\"", "\"j\""));
        project.write("a/j.toml", &workload).write("b/j.toml", &workload);
        project.run("a b").fails(Status::WrongOutput, "`dst[");
        project.write(&format!("b/{header}"), "#define GAIN (1u + 1u)").run("a b").passes();
    }
}

#[test]
fn a_swept_name_is_a_define_for_an_include_that_another_one_selects() {
    let project = tripling();
    let head = "#if MODE == 1\n#include \"gain.h\"\n#else\n#error\n#endif // NOTE";
    project.write("b/k.comp", glsl(head, "src[i] * gain")).write("b/gain.h", "uint gain = GAIN;");
    project
        .write("w.toml", format!("{WORKLOAD}[sweep]\nMODE = [1]\nGAIN = [3]"))
        .compare()
        .passes();
    project.replace("w.toml", "GAIN = [3]", "GAIN = [3]\nNOTE = [1]").compare().refuses("`NOTE`");
}

#[test]
fn a_cycle_of_includes_is_an_error_and_guards_end_it() {
    let project = tripling();
    project.write("b/k.comp", glsl("#include \"x.h\"", "src[i] * 3u"));
    project.write("b/x.h", "#include \"y.h\"\n").write("b/y.h", "#include \"x.h\"\n");
    for compiler in COMPILERS {
        compile_with(&project, &["b"], compiler, "");
        project.compare().fails(Status::Failed, "form a cycle");
    }
    project.write("b/x.h", "#ifndef X\n#define X\n#include \"y.h\"\n#endif\n").compare().passes();
}

#[test]
fn a_source_may_end_in_an_include_with_no_newline_after_it() {
    let project = tripling();
    let head = "#version 450\n#extension GL_GOOGLE_include_directive : enable\n";
    project.write("b/k.comp", format!("{head}#include \"body.h\""));
    project.write("b/body.h", glsl("", "src[i] * 3u").replace("#version 450", ""));
    for compiler in COMPILERS {
        compile_with(&project, &["b"], compiler, "");
        project.compare().passes();
    }
}

#[test]
fn an_encoding_that_the_compiler_refuses_is_named() {
    let project = tripling();
    let source = glsl("#include \"gain.glsl\"", "src[i] * GAIN");
    project.write("b/k.comp", &source).write("b/gain.glsl", "\u{feff}#define GAIN 3u\n");
    for compiler in COMPILERS {
        compile_with(&project, &["b"], compiler, "");
        project.compare().fails(Status::Failed, "gain.glsl begins with a byte-order mark");
    }
    let utf_16 = |text: &str| {
        Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes))
    };
    project.write("b/gain.glsl", utf_16("#define GAIN 3u\n"));
    project.compare().fails(Status::Failed, "gain.glsl is in UTF-16");
    project
        .write("b/k.comp", utf_16(&source))
        .compare()
        .fails(Status::Failed, "k.comp is in UTF-16");
}

#[test]
fn in_a_corpus_a_changed_source_that_cannot_be_compiled_is_unchecked() {
    let project = corpus("#include \"gain.glsl\"", "gain.glsl");
    for build in ["a", "b"] {
        project.replace(&format!("{build}/gain.glsl"), "#define", "\u{feff}#define");
    }
    project.run("a b").exits(5).says("byte-order mark");
    project.replace("b/j.comp", "src[i]", "src[0]");
    project
        .outcome(project.command("a b").env("PATH", project.path("bin")))
        .exits(5)
        .says("needs glslangValidator");
}

#[test]
fn init_keeps_a_define_that_only_an_include_uses_and_none_that_only_a_comment_names() {
    let project = Project::empty();
    project.write("s/k.comp", glsl("#include \"gain.h\" // UNUSED", "src[i] * gain"));
    project.write("s/gain.h", "const uint gain = GAIN;");
    project.bench("init s -DGAIN=3 -DUNUSED").exits(0);
    let workload = project.read("s/k.comp.toml");
    assert!(workload.contains("GAIN = 3") && !workload.contains("UNUSED"), "{workload}");
}

#[test]
fn a_line_that_never_ran_is_named_in_its_own_file() {
    let project = tripling();
    project.write("b/k.comp", glsl("#include \"gain.h\"", "src[i] * gain(i)"));
    project.write("b/gain.h", "uint gain(uint i) {\n if (i > 999u)\n  return 0u;\n return 3u;\n}");
    project.compare().leaves_unchecked(&[("w/256", "gain.h:3")]);
}
