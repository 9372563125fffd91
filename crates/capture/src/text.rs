//! A workload as TOML, with a line for each key.

use serde_json::Value;

/// Without its nulls.
fn as_toml(value: &Value) -> Option<toml::Value> {
    match value {
        Value::Array(list) => Some(toml::Value::Array(list.iter().filter_map(as_toml).collect())),
        Value::Object(table) => {
            let entries = table.iter().filter_map(|(key, it)| Some((key.clone(), as_toml(it)?)));
            Some(toml::Value::Table(entries.collect()))
        }
        other => toml::Value::try_from(other).ok(),
    }
}

fn key(name: &str) -> String {
    let is_bare =
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    if is_bare { name.to_owned() } else { toml::Value::from(name).to_string() }
}

fn entries(table: &Value) -> impl Iterator<Item = (&String, &Value)> {
    table.as_object().into_iter().flatten()
}

/// The keys of the table at `path`, and then the tables within it.
pub(crate) fn table(path: &str, value: &Value) -> String {
    let (mut lines, mut inner) = (String::new(), String::new());
    let line = |name: String, value| as_toml(value).map(|it| format!("{name} = {it}\n"));
    for (name, value) in entries(value) {
        match &**name {
            "buffers" | "textures" | "samplers" | "inputs" => inner.extend(
                entries(value).map(|(own, it)| format!("\n[{name}.{}]\n{}", key(own), pairs(it))),
            ),
            "passes" => {
                let path = format!("{path}passes");
                let passes = value.as_array().into_iter().flatten();
                inner.extend(
                    passes.map(|it| format!("\n[[{path}]]\n{}", table(&format!("{path}."), it))),
                );
            }
            "bind" | "overrides" => {
                lines.extend(
                    entries(value).filter_map(|(own, it)| line(format!("{name}.{}", key(own)), it)),
                );
            }
            _ => lines.extend(line(key(name), value)),
        }
    }
    lines + &inner
}

fn pairs(table: &Value) -> String {
    entries(table)
        .filter_map(|(name, it)| Some(format!("{} = {}\n", key(name), as_toml(it)?)))
        .collect()
}
