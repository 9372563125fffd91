//! The ids under which cases go, since a guessed workload is named after the user's own file.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use shader_bench_record::{Case, Record};

use crate::json::sha256;

const FILE_DIGITS: usize = 12;
const NAME_DIGITS: usize = 6;

pub(crate) struct PublicIds<'a> {
    /// What stands for each workload whose name stays on the machine.
    aliases: HashMap<&'a str, String>,
}

impl<'a> PublicIds<'a> {
    pub fn new(record: &'a Record) -> Self {
        let aliases = match record.selection.corpus {
            Some(_) => by_content(record),
            None => by_number(record),
        };
        Self { aliases }
    }

    pub fn of(&self, case: &Case) -> String {
        let rest = case.id.strip_prefix(&case.workload).unwrap_or_default();
        let alias = self.aliases.get(&*case.workload);
        alias.map_or_else(|| case.id.clone(), |alias| format!("{alias}{rest}"))
    }
}

/// An alias depends on nothing but its own shader, so that every shard and every machine gives the
/// same one. It begins with the file's hash, by which anyone who has the file can find it. The rest
/// tells apart entry points and equal files. It is hashed with all digits of the file's hash, which
/// are not sent, so that nobody can confirm a guess of the name without having the file.
fn by_content(record: &Record) -> HashMap<&str, String> {
    let selection = &record.selection;
    let alias = |case: &Case| {
        // A record of an earlier release has only the hashes of what was compiled.
        let compiled = case.baseline.artifacts.iter().chain(&case.candidate.artifacts).next();
        let file = case.shader.as_ref().and_then(|shader| selection.file_hashes.get(shader));
        let Some(hash) = file.or(compiled.map(|artifact| &artifact.sha256)) else {
            let position = selection.cases.iter().position(|id| *id == case.id);
            return format!("guessed-case-{}", position.unwrap_or_default() + 1);
        };
        let name = sha256(format!("{hash} {}", case.workload).as_bytes());
        format!("guessed-{hash:.FILE_DIGITS$}-{name:.NAME_DIGITS$}")
    };
    let private =
        record.cases.iter().filter(|case| case.shader.is_some() || selection.guessed_workloads);
    private.map(|case| (&*case.workload, alias(case))).collect()
}

/// Two single files may go by any name, and their hashes are those of the builds.
fn by_number(record: &Record) -> HashMap<&str, String> {
    // A record of the first method does not say whether its workload was guessed.
    let file = Path::new(&record.builds.baseline.name);
    let stem = file.file_stem().filter(|_| record.method == 1 && file.extension().is_some());
    let is_guessed =
        |name: &&str| record.selection.guessed_workloads || stem.is_some_and(|stem| stem == *name);
    let names = record.cases.iter().map(|case| &*case.workload).filter(is_guessed);
    let alias = |number| if number == 1 { "guessed".into() } else { format!("guessed-{number}") };
    BTreeSet::from_iter(names).into_iter().zip((1..).map(alias)).collect()
}

/// The first digits of the SHA-256 of a corpus's file, if that is what an id begins with. They are
/// safe to put in a command.
pub fn file_hash(id: &str) -> Option<&str> {
    let (hash, _) = id.strip_prefix("guessed-")?.split_once('-')?;
    (hash.len() == FILE_DIGITS && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(hash)
}

/// For an id such as `guessed-2/4099`, what follows its number. The number is only a position
/// within one record. Earlier releases named every shader of a corpus so.
pub fn after_number(id: &str) -> Option<&str> {
    let rest = id.strip_prefix("guessed")?;
    let digits = |rest: &'_ str| rest.bytes().take_while(u8::is_ascii_digit).count();
    let rest = rest.strip_prefix('-').map_or(rest, |number| &number[digits(number)..]);
    (rest.is_empty() || rest.starts_with(['/', ' '])).then_some(rest)
}
