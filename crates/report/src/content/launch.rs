//! Cases whose time is mostly that of a launch.

use shader_bench_record::{Case, Record};

use super::some_of;
use crate::document::{Fact, Tone};
use crate::units;

const WHY: &str = "which any kernel costs, so equal times do not show equal speed";

pub fn of_case(case: &Case) -> Option<String> {
    let launch_ns = case.launch_ns.filter(|_| case.is_mostly_launch())?;
    Some(format!("Most of a call is its launch, about {}, {WHY}.", units::time(launch_ns)))
}

pub fn hint(record: &Record) -> Option<Fact> {
    let cases = record.cases.iter().filter(|case| case.is_mostly_launch());
    let ids: Vec<_> = cases.map(|case| &case.id).collect();
    (!ids.is_empty()).then(|| {
        let ids = some_of(&ids, 4);
        let text = format!(
            "Most of a call is its launch, {WHY}. Give it more work, as by --size ({ids})."
        );
        Fact::new("too small", text).toned(Tone::Warning)
    })
}
