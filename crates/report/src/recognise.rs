//! Tells this program's reports from other files, so that a new one replaces only its own kind.

use serde_json::Value;

use crate::export::github_benchmark::UNCHECKED_SERIES;
use crate::format::Format;

impl Format {
    /// With its article.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Text => "a text report",
            Self::Markdown => "a Markdown report",
            Self::Html => "an HTML report",
            Self::Csv => "a CSV export",
            Self::Trace => "a trace",
            Self::Bencher => "a Bencher export",
            Self::GithubBenchmark => "a github-benchmark export",
        }
    }

    /// Whether this release or an earlier one could have rendered `text` in this format.
    pub fn recognises(self, text: &str) -> bool {
        let json = || serde_json::from_str(text).unwrap_or(Value::Null);
        match self {
            Self::Text => {
                let heads = [
                    "adapter ",
                    "Software renderer",
                    "Interrupted",
                    "Shard ",
                    "Cold cache",
                    "The check has not",
                    "Not checked",
                ];
                heads.iter().any(|head| text.starts_with(head))
                    && text
                        .lines()
                        .any(|line| line.starts_with("profile ") && line.contains(", threshold "))
            }
            Self::Markdown => text.starts_with("## shader-bench, "),
            Self::Html => {
                text.starts_with("<!doctype html>") && text.contains("<title>shader-bench, ")
            }
            Self::Csv => {
                text.starts_with("id,")
                    && text.lines().take(1).any(|header| header.contains(",equal_hashes,"))
            }
            Self::Trace => json()["otherData"]["notices"].is_string(),
            Self::Bencher => json().as_object().is_some_and(|benchmarks| {
                let is_ours = |measures: &Value| {
                    measures["peak-buffer-bytes"].is_object() || measures["unchecked"].is_object()
                };
                benchmarks.values().all(is_ours)
            }),
            Self::GithubBenchmark => json().as_array().is_some_and(|entries| {
                let is_ours = |entry: &Value| {
                    entry["unit"] == "% of baseline"
                        || entry["name"] == UNCHECKED_SERIES
                        || entry["range"].as_str().is_some_and(|range| range.starts_with("p10 "))
                };
                entries.iter().all(is_ours)
            }),
        }
    }
}
