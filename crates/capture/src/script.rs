//! The recording script: its modules, bundled into the one file that runs in a page.

macro_rules! modules {
    ($($name:literal),+) => {
        [$(($name, include_str!(concat!("../assets/recorder/", $name, ".js")))),+]
    };
}

/// Each follows those that it imports.
const MODULES: [(&str, &str); 22] = modules![
    "hooks",
    "arguments",
    "origins",
    "usage",
    "encoders",
    "canvas",
    "loading",
    "clock",
    "timers",
    "formats",
    "readback",
    "writability",
    "table",
    "pass",
    "dispatches",
    "transfer",
    "frame",
    "delivery",
    "settling",
    "session",
    "animation",
    "main"
];

const HEAD: &str = "\
// Records one frame of a WebGPU page for `bench capture`. It must run before the page's own scripts.
// By itself it saves the recording as a file, and `shaderBench.capture({ frame, passes, limit })`
// saves another. Nothing is sent anywhere.
";

/// Records a frame in any browser, if it runs before the page's own scripts.
///
/// The modules become one function. That takes no bundler, since each `import` is one line that
/// renames nothing, and no two modules declare the same name.
pub fn script() -> String {
    let mut script = format!("{HEAD}\n(() => {{\n\"use strict\";\n");
    for (_, module) in MODULES {
        script.push('\n');
        for line in module.lines().filter(|line| !line.starts_with("import ")) {
            script.extend([line.strip_prefix("export ").unwrap_or(line), "\n"]);
        }
    }
    script + "})();\n"
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_modules_can_share_one_scope() {
        let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/recorder"));
        assert_eq!(files.unwrap().count(), MODULES.len());
        let mut earlier = BTreeSet::new();
        for (name, module) in MODULES {
            for import in module.lines().filter(|line| line.starts_with("import ")) {
                let (_, source) = import.rsplit_once(" } from \"./").unwrap();
                assert!(earlier.contains(source.trim_end_matches(".js\";")), "{name}: {import}");
                assert!(!import.contains(" as "), "{name}: {import}");
            }
            earlier.insert(name);
        }

        let script = script();
        let mut names = BTreeSet::new();
        for line in script.lines() {
            let keywords = ["const ", "let ", "class ", "function ", "async function "];
            let Some(rest) = keywords.iter().find_map(|word| line.strip_prefix(word)) else {
                continue;
            };
            let name = rest.split([' ', '(']).next().unwrap();
            assert!(names.insert(name), "`{name}` is declared twice");
        }
    }
}
