//! The runtimes that a comparison ran on.
//!
//! Each runtime has a [`Record`] of its own, so nothing that reads one can mix their times. The first
//! holds the others. Only in the file do all their cases stand in one list.

use std::borrow::Cow;

use crate::run::{Record, Runtime};

impl Record {
    /// This record, and then those of the further runtimes.
    pub fn each_runtime(&self) -> impl Iterator<Item = &Self> + Clone {
        [self].into_iter().chain(&self.further_runtimes)
    }

    pub fn on_runtime_mut(&mut self, position: usize) -> &mut Self {
        match position.checked_sub(1) {
            None => self,
            Some(further) => &mut self.further_runtimes[further],
        }
    }

    /// One record for each runtime, as if the comparison had run on no other.
    pub fn by_runtime(&self) -> Vec<Cow<'_, Self>> {
        if self.further_runtimes.is_empty() {
            return vec![Cow::Borrowed(self)];
        }
        let mut first = self.clone();
        first.further_runtimes.clear();
        first.findings = first.rulings();
        let further = self.further_runtimes.iter().map(Cow::Borrowed);
        [Cow::Owned(first)].into_iter().chain(further).collect()
    }

    /// The reverse of [`Self::by_runtime`].
    pub fn with_further_runtimes(mut self, further: impl IntoIterator<Item = Self>) -> Self {
        self.further_runtimes.extend(further);
        self.findings = self.rulings();
        self
    }

    /// The record as its file has it.
    pub(crate) fn with_cases_gathered(&self) -> Cow<'_, Self> {
        if self.further_runtimes.is_empty() {
            return Cow::Borrowed(self);
        }
        let mut whole = self.clone();
        for further in &mut whole.further_runtimes {
            whole.cases.append(&mut further.cases);
        }
        Cow::Owned(whole)
    }

    /// Gives each runtime of a file its own cases.
    pub(crate) fn deal_cases(&mut self) -> Result<(), &'static str> {
        let names: Vec<_> = self.each_runtime().map(|record| record.runtime.name).collect();
        if names.iter().enumerate().any(|(position, name)| names[..position].contains(name)) {
            return Err("it names a runtime twice");
        }
        if self.further_runtimes.iter().any(|further| !further.further_runtimes.is_empty()) {
            return Err("a further runtime has further runtimes");
        }
        for case in std::mem::take(&mut self.cases) {
            let position = names.iter().position(|name| *name == case.runtime);
            let position = position.ok_or("a case is of a runtime that it does not name")?;
            self.on_runtime_mut(position).cases.push(case);
        }
        Ok(())
    }
}

impl std::fmt::Display for Runtime {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.version {
            Some(version) => write!(formatter, "{} ({version})", self.name),
            None => write!(formatter, "{}", self.name),
        }
    }
}
