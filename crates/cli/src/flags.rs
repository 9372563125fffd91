//! The flags of a comparison as they are typed, on the command line or in `bench.toml`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use shader_bench_record::{Acceptance, Cache, FindingKind};

pub fn cache_parser() -> impl TypedValueParser<Value = Cache> {
    PossibleValuesParser::new(["warm", "cold"])
        .map(|word| if word == "cold" { Cache::Cold } else { Cache::Warm })
}

pub fn finding_parser() -> impl TypedValueParser<Value = FindingKind> {
    PossibleValuesParser::new(FindingKind::ALL.iter().map(|kind| kind.word()))
        .try_map(|word| word.parse::<FindingKind>())
}

/// Lets findings of one kind pass in some cases.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an [[accept]] table with `case`, `what` and `why`")]
pub struct AcceptEntry {
    /// A regular expression over case ids, or over the paths of shaders that have no case
    case: String,
    what: FindingKind,
    /// The reason, which every report shows
    why: String,
}

impl From<&AcceptEntry> for Acceptance {
    fn from(entry: &AcceptEntry) -> Self {
        Self { case: Some(entry.case.clone()), what: entry.what, why: entry.why.clone() }
    }
}

/// The options of a comparison.
#[derive(Clone, Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Flags {
    /// The baseline, and then any candidates. One build alone is checked and measured
    #[arg(value_name = "BUILD")]
    #[serde(skip)]
    pub builds: Vec<String>,
    /// quick (the default), standard, extended, or a TOML file
    #[arg(long, value_name = "NAME|FILE")]
    pub profile: Option<String>,
    /// A folder, a shader file, a URL, a capture, git:REV[:FOLDER], git:A..B[:FOLDER], builtin or builtin:unchecked; NAME=BUILD names it
    #[arg(long, value_name = "BUILD")]
    pub baseline: Option<String>,
    /// Like --baseline, and may be repeated. With no build, builtin is compared with builtin:unchecked
    #[arg(long, value_name = "BUILD")]
    #[serde(default, deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore")]
    pub candidate: Vec<String>,
    /// Build once for each of these, with the flags for the compiler, or in $BENCH_FLAGS. The first is the baseline
    #[arg(long, value_name = "NAME=FLAGS")]
    #[serde(default, deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore")]
    pub flags: Vec<String>,
    /// Give the build NAME a plan that lies outside it, as for an old revision. May be repeated
    #[arg(long, value_name = "NAME=FILE")]
    #[serde(default, deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore")]
    pub plan: Vec<String>,
    /// Run once for each build, in its folder; writes the shaders to $BENCH_OUT
    #[arg(long, value_name = "CMD")]
    pub build_command: Option<String>,
    /// A define for every build's compiler or command. May be repeated
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]")]
    #[serde(default, deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore")]
    pub define: Vec<String>,
    /// The time limit of each compiler or build command [default: 1800]
    #[arg(long, value_name = "SECONDS")]
    pub build_timeout: Option<f64>,
    /// A workload file or a folder of them [default: a capture's own, the built-in suites if the
    /// builds hold their kernels, or else a guess for each shader]
    #[arg(long, value_name = "PATH")]
    pub workloads: Option<PathBuf>,
    /// Run at this size in place of each workload's own. May be repeated
    #[arg(long, value_name = "N", value_delimiter = ',')]
    #[serde(default, deserialize_with = "sizes")]
    #[schemars(with = "Sizes")]
    pub size: Vec<String>,
    /// Set a parameter or an override; several values sweep it. May be repeated
    #[arg(long, value_name = "NAME=VALUE[,VALUE...]")]
    #[serde(default, deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore")]
    pub set: Vec<String>,
    /// Run the cases whose id matches
    #[arg(long, value_name = "REGEX")]
    pub filter: Option<String>,
    /// Run part I of N, for `bench merge`
    #[arg(long, value_name = "I/N")]
    pub shard: Option<String>,
    /// Run just the cases whose shaders or plans differ between the builds. With =false, a corpus's equal shaders run too
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    pub only_changed: Option<bool>,
    /// Pair the builds' shaders by path, and guess where there is no workload [default: for folders without the built-in kernels]
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    pub corpus: Option<bool>,
    /// Compile and check this many of a corpus's shaders at once [default: half the cores, up to 8]
    #[arg(short = 'j', long, value_name = "N")]
    pub jobs: Option<usize>,
    /// Run on wgpu (the default), chrome, dawn or browser; several give a column each
    #[arg(long, value_name = "RUNTIME[,RUNTIME]")]
    #[serde(default, deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore")]
    pub on: Vec<String>,
    /// For URLs and --on chrome: a Chromium or a Chrome [default: the one that is installed]
    #[arg(long, value_name = "PATH")]
    pub browser: Option<PathBuf>,
    /// For URLs and --on chrome: a further flag for the browser. May be repeated
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    #[serde(default, deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore")]
    pub browser_flag: Vec<String>,
    /// For URLs: which frame to compare, from 1 [default: the first that has settled in all]
    #[arg(long, value_name = "N")]
    pub frame: Option<u32>,
    /// For URLs: the size of the page [default: 800x600]
    #[arg(long, value_name = "WxH")]
    pub window: Option<String>,
    /// For URLs and captures: the mean FLIP error, 0 to 1, up to which a picture passes [default: no visible change]
    #[arg(long, value_name = "MEAN")]
    pub max_flip: Option<f64>,
    /// Use the adapter whose name contains this
    #[arg(long, value_name = "NAME")]
    pub adapter: Option<String>,
    /// The seed for the timed data and the order, to repeat a run [default: a fresh one]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// The time limit of one case [default: the profile's]
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<f64>,
    /// With cold, the GPU's caches are evicted before each timed call [default: warm]
    #[arg(long, value_parser = cache_parser())]
    pub cache: Option<Cache>,
    /// Exit 1 when a case's whole interval lies above this
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub fail_if_slower: Option<f64>,
    /// Exit 1 when a case's estimated work rose by more than this. No clock enters it
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub fail_if_more_work: Option<f64>,
    /// Let findings of this kind pass in every case. May be repeated
    #[arg(long = "accept", value_name = "WHAT", value_parser = finding_parser())]
    #[serde(skip)]
    pub accept_everywhere: Vec<FindingKind>,
    /// The findings that pass, each with its reason
    #[arg(skip)]
    #[serde(default)]
    pub accept: Vec<AcceptEntry>,
    /// Also compile for this AMD GPU, such as navi21, which need not be there. May be repeated
    #[arg(long, value_name = "GPU")]
    #[serde(default, deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore")]
    pub target: Vec<String>,
    /// Where the record goes; - is standard output [default: a new file under bench-results/]
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Write the HTML report too
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Finish an interrupted run
    #[arg(long, value_name = "RECORD")]
    pub resume: Option<PathBuf>,
    /// Run again whenever a shader, an include, a workload or its data is saved
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    pub watch: Option<bool>,
}

pub fn window(text: &str) -> Result<[u32; 2], &'static str> {
    let side = |text: &str| text.parse().ok().filter(|side| (1..=16_384).contains(side));
    let sides =
        text.split_once(['x', 'X']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.ok_or("expected a width and a height, such as 1280x720")
}

/// Takes `2` or `2%`.
pub fn percent(text: &str) -> Result<f64, String> {
    let value = text.trim().trim_end_matches('%').trim_end().parse().ok();
    value
        .filter(|value: &f64| value.is_finite() && *value >= 0.0)
        .ok_or_else(|| "expected a percentage of 0 or more".to_owned())
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a string, or a list of strings")]
enum OneOrMore {
    One(String),
    More(Vec<String>),
}

fn one_or_more<'de, D: Deserializer<'de>>(value: D) -> Result<Vec<String>, D::Error> {
    Ok(match OneOrMore::deserialize(value)? {
        OneOrMore::One(text) => vec![text],
        OneOrMore::More(texts) => texts,
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a size, or a list of sizes")]
enum Sizes {
    Number(f64),
    Arithmetic(String),
    List(Vec<Sizes>),
}

fn sizes<'de, D: Deserializer<'de>>(value: D) -> Result<Vec<String>, D::Error> {
    fn texts(sizes: Sizes) -> Vec<String> {
        match sizes {
            Sizes::Number(size) => vec![size.to_string()],
            Sizes::Arithmetic(text) => vec![text],
            Sizes::List(list) => list.into_iter().flat_map(texts).collect(),
        }
    }
    Sizes::deserialize(value).map(texts)
}
