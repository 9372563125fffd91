//! Names for files and resources, from whatever labels a page has.

use std::collections::{HashMap, HashSet};

const MAX_LENGTH: usize = 40;

/// Names that differ on every file system.
#[derive(Default)]
pub(crate) struct Names {
    taken: HashSet<String>,
    /// For each wish, the last number that it was tried with.
    numbers: HashMap<String, u32>,
}

/// The first label with a letter or a digit in it, with `-` for all other characters but `_`.
pub(crate) fn plain<'a>(labels: impl IntoIterator<Item = &'a str>) -> String {
    let cleaned = |label: &str| {
        let words = label.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        name[..name.len().min(MAX_LENGTH)].trim_end_matches('-').to_owned()
    };
    labels.into_iter().map(cleaned).find(|name| !name.is_empty()).unwrap_or("unnamed".to_owned())
}

/// Windows has no files of these names, whatever their extension.
fn is_device(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    ["con", "prn", "aux", "nul"].contains(&name) || (stem != name && ["com", "lpt"].contains(&stem))
}

impl Names {
    /// `wish` is [`plain`]. It gets a number if it is taken, or not `is_free`.
    pub fn take(&mut self, wish: String, is_free: bool) -> String {
        let number = self.numbers.entry(wish.clone()).or_insert(1);
        let numbered = std::iter::repeat_with(|| {
            *number += 1;
            format!("{wish}-{number}")
        });
        let mut names = is_free.then(|| wish.clone()).into_iter().chain(numbered);
        let is_new = |name: &String| {
            !is_device(&name.to_lowercase()) && self.taken.insert(name.to_lowercase())
        };
        names.find(is_new).expect("numbers do not end")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_label_gives_a_name_of_its_own_that_is_no_path() {
        let (long, mut names) = ("x".repeat(300), Names::default());
        let labels = [
            "../../etc/cron.d",
            "C:\\a b",
            "NUL",
            "com1",
            "Blur",
            "blur",
            "..",
            "影\n\0",
            "w.plan",
            &long,
        ];
        let wanted = [
            "etc-cron-d",
            "C-a-b",
            "NUL-2",
            "com1-2",
            "Blur",
            "blur-2",
            "unnamed",
            "unnamed-2",
            "w-plan",
            &long[..40],
        ];
        assert_eq!(labels.map(|label| names.take(plain([label]), true)), wanted);
    }
}
