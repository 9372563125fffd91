//! Workloads that fit no build, each answered with the file, the line and the way out.

use crate::members::{valued, with_args};
use crate::support::*;

#[test]
fn a_mistake_is_answered_with_file_line_and_the_nearest_name() {
    let (workload, shader) =
        (valued("{ count = 'n', scale = 2.0 }"), with_args("", "count: u32, scale: f32"));
    let threads = "threads = ['n']";
    for (right, wrong, place, nearest) in [
        ("output", "ouptut", "w.toml:9: unknown key `ouptut`", "`output`"),
        ("buffers.src", "buffers.scr", "w.toml:3: buffer `scr` is not declared", "`src`"),
        (
            "scale = 2.0",
            "scael = 2.0",
            "w.toml:15: buffer `args`: member `scale` has no value",
            "`scael`",
        ),
        (", scale = 2.0", "", "w.toml:15", "`scale` has no value"),
        ("2.0", "2.0, bias = 1", "w.toml:15: `args` has no member `bias`", "count, scale"),
        (
            "2.0 }",
            "2.0 }\n[inputs.odd]\nargs = { scael = 1 }",
            "w.toml:17: `args` has no member `scael`",
            "`scale`",
        ),
        ("count = 'n'", "count = 'm'", "w.toml:15", "`n`"),
        ("count = 'n'", "count = 1.5", "w.toml:15", "u32 cannot hold 1.5"),
        ("count = 'n'", "count = -1", "w.toml:15", "u32 cannot hold -1"),
        (threads, "threads = ['n']\nbind = { srcc = 'src' }", "w.toml:14", "`src`"),
        (
            threads,
            "threads = ['n']\nbind = { src = 'scr' }",
            "w.toml:14",
            "no buffer or texture `scr`",
        ),
        (threads, "threads = ['n']\nentry = 'mian'", "w.toml:11", "it has: main"),
        (threads, "threads = ['n']\noverrides = { TILE = 1 }", "w.toml:14", "no override `TILE`"),
        (threads, "threads = ['n']\nimmediates = { step = 1 }", "w.toml:14", "no immediate `step`"),
        (threads, "threads = ['n']\nrepeat = 1e9", "w.toml:11", "limit of 20000"),
        (threads, "threads = ['n']\nrepeat = 0", "w.toml:11", "run no pass"),
        (threads, "threads = ['n']\nlet = { n = 1 }", "w.toml:14", "already the size"),
        (
            threads,
            "threads = ['n']\n[buffers.spare]\nfill = 1",
            "w.toml:14",
            "`spare` is not declared",
        ),
        ("'bits'", "'bits'\nunordered = true", "w.toml:6", "needs `output = true`"),
        ("length = 'n'\nfill", "fill", "w.toml:3", "needs a `length`"),
        ("value =", "length = 2\nvalue =", "w.toml:14", "its length is fixed at 1"),
        ("sizes", "bytes = 'n / 3'\nsizes", "w.toml:1", "whole number"),
    ] {
        let error = refusal(&workload.replace(right, wrong), &shader);
        assert_says(&error, place);
        assert_says(&error, nearest);
    }
}

#[test]
fn impossible_lengths_are_refused() {
    for (length, cause) in [
        ("-4", "at least 1"),
        ("'n / 3'", "whole number"),
        ("'2 ^ 70'", "limit of 2^53"),
        ("'n / 0'", "not a finite number"),
    ] {
        let error = refusal(&WORKLOAD.replacen("'n'", length, 1), &copying());
        assert_says(&error, "w.toml:4");
        assert_says(&error, cause);
    }
}

#[test]
fn a_member_that_lies_in_another_passs_padding_is_refused() {
    let workload =
        valued("{ bias = 5, gain = 3 }") + "[[passes]]\nshader = 'later'\nthreads = ['n']";
    let (first, later) =
        (with_args("", "@size(8) bias: u32, gain: u32"), with_args("", "bias: u32, hidden: u32"));
    let build = build("baseline", &[("k", &first), ("later", &later)]);
    assert_says(&resolve(&workload, &[build]).unwrap_err(), "it has no member where");
}

#[test]
fn a_fragment_input_that_no_vertex_shader_writes_is_refused() {
    let workload = "[textures.canvas]\nsize = [8, 8]\noutput = true
        [[passes]]\nvertex = 'v'\nfragment = 'f'\ntarget = 'canvas'";
    let vertex =
        Shader::glsl("vert", "layout(location = 0) out float shade; void main() { shade = 1; }");
    let fragment = Shader::glsl(
        "frag",
        "layout(location = 2) in float shade; layout(location = 0) out vec4 colour;
         void main() { colour = vec4(shade); }",
    );
    let error =
        resolve(workload, &[build("baseline", &[("v", &vertex), ("f", &fragment)])]).unwrap_err();
    assert_says(&error, "reads location 2, which baseline/v.spv does not write");
}
