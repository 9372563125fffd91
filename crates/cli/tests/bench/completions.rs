use crate::support::Project;

#[test]
fn bash_completes_commands_options_and_values() {
    let project = Project::empty();
    let complete = |words: &str| {
        project.shell(&format!(
            r#"set +eu; source <(bench completions bash)
            COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _bench bench "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}""#
        ))
    };
    assert_eq!(complete("bench self"), "selftest\n");
    assert_eq!(complete("bench --fail-if-s"), "--fail-if-slower\n");
    assert_eq!(complete("bench --cache c"), "cold\n");
    assert_eq!(complete("bench merge --o"), "--out\n");
}

#[test]
fn each_shell_gets_the_options_and_an_unknown_one_is_refused() {
    let project = Project::empty();
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        project.bench(&format!("completions {shell}")).exits(0).says("fail-if-more-work");
    }
    project.bench("completions csh").refuses("zsh");
}
