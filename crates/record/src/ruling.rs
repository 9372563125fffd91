//! Gathers the findings of a run, and holds each against what the user accepts.

use regex_lite::Regex;

use crate::case::Case;
use crate::finding::{Acceptance, Finding, FindingKind, Ruling};
use crate::rule::Gate;
use crate::run::{Record, RunStatus};
use crate::unchecked::Evidence;

/// A finding on a case or a file.
struct Found<'a> {
    /// The case's id or the file's path, without a candidate's name.
    name: &'a str,
    candidate_name: Option<&'a str>,
    finding: Finding,
}

impl Found<'_> {
    fn subject(&self) -> String {
        Case::qualified(self.name, self.candidate_name)
    }
}

/// An acceptance with its pattern compiled.
struct Matcher<'a> {
    acceptance: &'a Acceptance,
    pattern: Regex,
}

impl Matcher<'_> {
    fn accepts(&self, found: &Found<'_>) -> bool {
        self.acceptance.what == found.finding.kind
            && (self.pattern.is_match(found.name) || self.pattern.is_match(&found.subject()))
    }
}

impl Acceptance {
    /// Says what is wrong with it, if anything is.
    pub fn validate(&self) -> Result<(), String> {
        let case = self.case.as_deref().unwrap_or_default();
        self.pattern().map_err(|cause| format!("`{case}` is no regular expression: {cause}"))?;
        match self.why.trim() {
            "" => Err(format!(
                "`why` is empty for `{case}`\n  give the reason that reports will show"
            )),
            _ => Ok(()),
        }
    }

    /// Whether it accepts findings of a kind on a case, for the candidate of this name if it has one.
    pub fn covers(&self, kind: FindingKind, case: &str, candidate_name: Option<&str>) -> bool {
        let found = Found { name: case, candidate_name, finding: Finding::new(kind, "", "") };
        self.pattern().is_ok_and(|pattern| Matcher { acceptance: self, pattern }.accepts(&found))
    }

    fn pattern(&self) -> Result<Regex, regex_lite::Error> {
        Regex::new(self.case.as_deref().unwrap_or_default())
    }
}

impl Record {
    /// Every finding of the run, on all its runtimes. The key `findings` is a copy of this.
    pub fn rulings(&self) -> Vec<Ruling> {
        let of_runtime = |record: &Self| {
            let mut rulings = record.ruled(record.found());
            for ruling in rulings.iter_mut().filter(|_| !self.further_runtimes.is_empty()) {
                ruling.subject += &format!(" on {}", record.runtime.name);
            }
            rulings
        };
        self.each_runtime().flat_map(of_runtime).collect()
    }

    /// Holds findings from elsewhere, each with its case's id, against what this run accepts.
    pub fn rule_on<'a>(&self, findings: impl Iterator<Item = (&'a str, Finding)>) -> Vec<Ruling> {
        let found = findings.map(|(name, finding)| Found { name, candidate_name: None, finding });
        self.ruled(found.collect())
    }

    /// Whether `--fail-if-slower` or `--fail-if-more-work` fails the run.
    pub fn trips_a_gate(&self) -> bool {
        self.rulings().iter().any(Ruling::trips_a_gate)
    }

    /// Whether part of the change was not checked, and nobody accepted that.
    pub fn has_unchecked_change(&self) -> bool {
        self.rulings().iter().any(Ruling::is_unchecked)
    }

    /// The `[[accept]]` entries that match no finding. Only a whole run can tell.
    pub fn idle_acceptances(&self) -> Vec<&Acceptance> {
        if self.selection.shard.is_some() || self.status != RunStatus::Complete {
            return Vec::new();
        }
        let found: Vec<_> = self.each_runtime().flat_map(Self::found).collect();
        let mut matchers = self.matchers();
        matchers.retain(|matcher| matcher.acceptance.case.is_some());
        matchers.retain(|matcher| !found.iter().any(|found| matcher.accepts(found)));
        matchers.into_iter().map(|matcher| matcher.acceptance).collect()
    }

    fn ruled(&self, found: Vec<Found<'_>>) -> Vec<Ruling> {
        let matchers = self.matchers();
        let rule_on = |found: Found<'_>| {
            let matcher = matchers.iter().find(|matcher| matcher.accepts(&found));
            let accepted = matcher.map(|matcher| matcher.acceptance.why.clone());
            Ruling { subject: found.subject(), finding: found.finding, accepted }
        };
        found.into_iter().map(rule_on).collect()
    }

    /// A pattern that was damaged in the record accepts nothing.
    fn matchers(&self) -> Vec<Matcher<'_>> {
        let compiled = self.accept.iter().filter_map(|acceptance| {
            Some(Matcher { acceptance, pattern: acceptance.pattern().ok()? })
        });
        compiled.collect()
    }

    fn found(&self) -> Vec<Found<'_>> {
        let evidence = Evidence::of(self);
        let of_cases = self.cases.iter().flat_map(|case| {
            let findings = evidence.left_open(case).into_iter().chain(self.tripped_gates(case));
            let candidate_name = case.candidate_name.as_deref();
            findings.map(move |finding| Found { name: case.shared_id(), candidate_name, finding })
        });
        let of_files = self.file_findings.iter().map(|found| Found {
            name: &found.file,
            candidate_name: found.candidate_name.as_deref(),
            finding: found.finding.clone(),
        });
        of_cases.chain(of_files).collect()
    }

    fn tripped_gates(&self, case: &Case) -> Vec<Finding> {
        let is_slower =
            |limit| case.gated_changes().any(|change| Gate::of(&change, limit) == Gate::Tripped);
        let is_more_work = |limit| case.work_gate(limit) == Some(Gate::Tripped);
        let mut findings = Vec::new();
        if self.fail_if_slower.is_some_and(is_slower) {
            findings.push(Finding::slower());
        }
        if self.fail_if_more_work.is_some_and(is_more_work) {
            let message = "it does more work than --fail-if-more-work allows";
            findings.push(Finding::new(FindingKind::MoreWork, message, "make it do less"));
        }
        findings
    }
}
