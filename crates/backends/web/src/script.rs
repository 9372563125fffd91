//! The executor, joined with the module that starts it.

const EXECUTOR: &str = include_str!("../assets/executor.js");

fn joined(starter: &str) -> String {
    let lines = starter.lines().filter(|line| !line.ends_with(r#"from "./executor.js";"#));
    Vec::from_iter([EXECUTOR].into_iter().chain(lines)).join("\n")
}

pub fn for_node() -> String {
    joined(include_str!("../assets/node.js"))
}

/// Its style and its script carry `nonce`.
pub fn page(nonce: &str) -> String {
    let html = include_str!("../assets/page.html").replace("{nonce}", nonce);
    html.replace("{script}", &joined(include_str!("../assets/page.js")))
}
