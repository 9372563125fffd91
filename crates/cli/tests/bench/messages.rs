use crate::support::*;

#[test]
fn a_shader_that_does_not_parse_is_one_error_with_its_line() {
    let project = Project::copying();
    project.write("k.wgsl", "fn main() { let x = ; }");
    let outcome = project.bench("init k.wgsl").exits(2).says("let x = ;");
    assert_eq!(outcome.stderr.matches("error:").count(), 1, "{}", outcome.stderr);
}
