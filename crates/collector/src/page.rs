//! The public page. The template escapes every value.

use askama::Template;
use shader_bench_record::{Cache, FindingKind, Metric, Pair};
use shader_bench_submission::{Build, file_hash};

use crate::PublicUrl;
use crate::aggregate::{Aggregates, Category, Comparison, Figures, Grid, Named, Tally};

/// The items of a list that show without a click.
const OPEN_IN_A_LIST: usize = 3;

/// About as many characters as a line has on a phone.
const PHONE_LINE: usize = 34;

#[derive(Template)]
#[template(path = "page.html", whitespace = "minimize")]
pub struct Page<'a> {
    pub all: &'a Aggregates,
    /// Whether the page shows one comparison by itself.
    pub alone: bool,
    /// This collector's, if it is known.
    pub address: Option<PublicUrl>,
}

/// What a browser gets for an address that shows nothing.
#[derive(Template)]
#[template(path = "missing.html", whitespace = "minimize")]
pub struct Missing<'a> {
    pub reason: &'a str,
    /// The way back to the first page, as a relative link.
    pub root: String,
}

impl Page<'_> {
    /// Links are relative, so that a proxy may serve the collector under a path.
    fn query(&self, page: usize) -> String {
        match self.all.comparisons.first().filter(|_| self.alone) {
            Some(comparison) => format!("?comparison={}&page={page}", comparison.id),
            None => format!("?page={page}"),
        }
    }
}

impl Comparison {
    /// The names of the baseline and the candidate. They are equal only if the builds are.
    fn titles(&self) -> Pair<String> {
        let (titles, builds) = (self.builds.as_ref().map(title), &self.builds);
        if titles.baseline != titles.candidate || builds.baseline.sha256 == builds.candidate.sha256
        {
            return titles;
        }
        builds.as_ref().map(|build| format!("{} {}", title(build), short(&build.sha256)))
    }

    fn grids(&self) -> impl Iterator<Item = (&'static str, &Grid)> {
        let software = "Software renderers: these say nothing of a physical GPU";
        let grids = [("Physical GPUs", &self.hardware), (software, &self.software)];
        grids.into_iter().filter(|(_, grid)| !grid.adapters.is_empty())
    }

    fn adapters_shown(&self) -> usize {
        self.hardware.adapters.len() + self.software.adapters.len()
    }

    fn has_placeholders(&self) -> bool {
        self.reproduce.iter().any(|command| command.contains(char::is_uppercase))
    }

    fn is_cold(&self) -> bool {
        self.cache == Cache::Cold
    }

    /// The digits by which to find the file of a corpus's shader: that of the gravest finding, if
    /// one has any.
    fn first_file_hash(&self) -> Option<&str> {
        let named = self.findings.iter().flat_map(|finding| &finding.named).map(|case| &case.id);
        let rows = self.grids().flat_map(|(_, grid)| &grid.rows).map(|row| &row.case.id);
        named.chain(rows).find_map(|id| file_hash(id))
    }

    /// What the findings leave unsaid. Where nothing was timed, their silence is no good news.
    fn not_found(&self) -> Option<&'static str> {
        let has =
            |kinds: &[Category]| self.findings.iter().any(|finding| kinds.contains(&finding.kind));
        let may_be_wrong =
            has(&[Category::Wrong, Category::Failed, Category::Unchecked, Category::Accepted]);
        match (may_be_wrong, has(&[Category::Slower, Category::Faster, Category::Disputed])) {
            _ if self.timed == 0 => Some("No case was timed."),
            (false, false) => {
                Some("No case is wrong or failed, and none is shown to be slower or faster.")
            }
            (false, true) => Some("No case is wrong or failed."),
            (true, false) => Some("No case is shown to be slower or faster."),
            (true, true) => None,
        }
    }
}

impl Category {
    fn word(self) -> &'static str {
        match self {
            Self::Wrong => "wrong",
            Self::Failed => "failed",
            Self::Unchecked => "unchecked",
            Self::Fixed => "fixed",
            Self::Slower => "slower",
            Self::Faster => "faster",
            Self::Disputed => "disputed",
            Self::Accepted => "accepted",
        }
    }
}

/// A cell's colour: that of its gravest finding.
fn tone(figures: &Figures) -> &'static str {
    Category::ALL.into_iter().find(|kind| kind.weight(figures).is_some()).map_or("", Category::word)
}

/// A cell's verdict, or why it has none.
fn word(figures: &Figures) -> String {
    match (figures.times.verdict, tone(figures)) {
        (Some(verdict), _) => verdict.to_string(),
        (None, "" | "accepted") => "not timed".to_owned(),
        (None, finding) => finding.to_owned(),
    }
}

/// Such as `1 slower` and `2 unclear`.
fn verdicts(tally: &Tally) -> Vec<String> {
    let Tally { slower, faster, same, unclear } = *tally;
    let each = [(slower, "slower"), (faster, "faster"), (same, "same"), (unclear, "unclear")];
    let present = each.into_iter().filter(|&(records, _)| records > 0);
    present.map(|(records, word)| format!("{records} {word}")).collect()
}

fn kinds(kinds: &[FindingKind]) -> String {
    Vec::from_iter(kinds.iter().map(|kind| kind.word())).join(" and ")
}

/// An id in the pieces between which a line may break. Each ends a name or a number, and a short
/// id is one piece.
fn pieces(id: &str) -> Vec<&str> {
    let separators = id.match_indices(['/', ',']).map(|(at, _)| at);
    let ends = separators.filter(|&at| id[..at].ends_with(char::is_alphanumeric)).map(|at| at + 1);
    let mut bounds = vec![0];
    bounds.extend(ends.filter(|_| id.len() > PHONE_LINE));
    bounds.push(id.len());
    bounds.windows(2).map(|bounds| &id[bounds[0]..bounds[1]]).collect()
}

fn setup(case: &Named) -> String {
    let software = if case.adapter.software { "software renderer" } else { "" };
    let parts = [software, &case.adapter.runtime_label(), &case.adapter.backend, &case.driver];
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(", ")
}

/// Two builds can share a commit or a compiler's version, so only a built-in one goes by name alone.
fn title(build: &Build) -> String {
    let hash = format!("build {}", short(&build.sha256));
    let changes = if build.dirty { " with changes" } else { "" };
    let stated = build.compiler.iter().flat_map(|compiler| [&compiler.name, &compiler.version]);
    let stated = Vec::from_iter(stated.flatten().map(String::as_str)).join(" ");
    match (build.builtin, &build.commit) {
        (Some(builtin), _) => builtin.name().to_owned(),
        _ if !stated.trim().is_empty() => format!("{stated} ({hash})"),
        (None, Some(commit)) => {
            format!("commit {}{changes} ({hash})", commit.get(..7).unwrap_or(commit))
        }
        (None, None) => hash,
    }
}

/// What a reader needs, beside the hash, to make the same build.
fn origin(build: &Build) -> String {
    let checks = [
        (build.checks.bounds, "bounds"),
        (build.checks.loop_bounds, "loop bounds"),
        (build.checks.integer_division, "integer division"),
        (build.checks.zero_workgroup_memory, "zeroed workgroup memory"),
    ];
    let off = Vec::from_iter(checks.iter().filter(|(on, _)| !on).map(|&(_, name)| name));
    let compiler = build.compiler.as_ref().and_then(|compiler| compiler.commit.as_ref());
    let changes = if build.dirty { " with changes" } else { "" };
    let parts = [
        compiler.map(|commit| format!("compiler commit {commit}")),
        build.commit.as_ref().map(|commit| format!("read at {}{changes}", short(commit))),
        match off.len() {
            0 => None,
            count if count == checks.len() => Some("runtime checks off".to_owned()),
            _ => Some(format!("runtime checks off: {}", off.join(", "))),
        },
    ];
    Vec::from_iter(parts.into_iter().flatten()).join("; ")
}

fn short(hash: &str) -> &str {
    hash.get(..12).unwrap_or(hash)
}

fn is_host(metric: &Metric) -> bool {
    *metric == Metric::HostNs
}

fn percent(change: &f64) -> String {
    let text = match change * 100.0 {
        percent if percent.abs() < 0.005 => "0.00%".to_owned(),
        percent if percent.abs() < 10.0 => format!("{percent:+.2}%"),
        percent if percent < 1e6 => format!("{percent:+.1}%"),
        percent => format!("{percent:+.1e}%"),
    };
    text.replace('-', "−")
}

fn count(number: &usize, noun: &str) -> String {
    format!("{number} {noun}{}", if *number == 1 { "" } else { "s" })
}
