//! Which builds are meant, and what each is called.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

use shader_bench_record::{Language, RuntimeChecks};

use crate::error::BuildError;
use crate::files::portable;
use crate::source::kind::language_of;

/// Begins a name that does not say all of where its build is.
const ELISION: char = '…';

/// Where a build comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The built-in kernels.
    Builtin(RuntimeChecks),
    /// A folder, or one shader file.
    Path(PathBuf),
    /// A revision of the repository around the current folder, or a range of them, `A..B`.
    Git {
        revision: String,
        /// It starts from the current folder, and is empty for that folder itself.
        folder: PathBuf,
    },
    /// A WebGPU page, of which a frame is captured: `http`, `https` or `file`.
    Url(String),
    /// One shader, which like a file stands for the workloads' only one.
    Shader(Language, Vec<u8>),
    /// Shaders by the names that workloads use.
    Shaders(BTreeMap<String, (Language, Vec<u8>)>),
}

/// One build to read. It parses from the command line's `[NAME=]BUILD`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildSpec {
    /// For the report. By default it is made from the origin.
    pub name: Option<String>,
    pub origin: Origin,
    /// For the compilers of its sources, or for the build command as `$BENCH_FLAGS`.
    pub flags: Option<FlagSet>,
    /// The subject line of its commit, if it is one of a range.
    pub(crate) subject: Option<String>,
}

/// Compiler flags under a name. It parses from `NAME=FLAGS`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FlagSet {
    pub name: String,
    pub flags: String,
}

fn split_name(text: &str) -> Option<(&str, &str)> {
    text.split_once('=').filter(|(name, _)| {
        name.starts_with(char::is_alphanumeric)
            && name.chars().all(|c| c.is_alphanumeric() || "_-+.".contains(c))
    })
}

fn is_url(text: &str) -> bool {
    let scheme = text.split_once("://").map(|(scheme, _)| scheme.to_lowercase());
    scheme.is_some_and(|scheme| ["http", "https", "file"].contains(&&*scheme))
}

/// A URL may hold a password, a token in its query, or a user's folders. So the record gets only
/// its host and path, or a file's last `parts`. The query is added where it tells two builds apart.
fn shown_url(url: &str, parts: usize) -> String {
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let (place, query) = rest.split_at(rest.find(['?', '#']).unwrap_or(rest.len()));
    let mut kept: Vec<_> = place.split('/').collect();
    kept[0] = kept[0].rsplit('@').next().unwrap_or_default();
    if scheme.eq_ignore_ascii_case("file") {
        kept.drain(..kept.len().saturating_sub(parts));
    }
    format!("{ELISION}/{}{}", kept.join("/"), if parts > 1 { query } else { "" })
}

impl FromStr for FlagSet {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, flags) = split_name(text).ok_or("write NAME=FLAGS, such as fast=-O3")?;
        Ok(Self { name: name.to_owned(), flags: flags.to_owned() })
    }
}

impl FromStr for BuildSpec {
    type Err = String;

    /// A path that exists is a path, even with `=` in it.
    fn from_str(text: &str) -> Result<Self, String> {
        match split_name(text).filter(|_| !Path::new(text).exists()) {
            Some(("builtin", _)) => Err("only the built-in kernels are called builtin".into()),
            Some((name, origin)) => Ok(Self::from(origin.parse::<Origin>()?).named(name)),
            None => text.parse::<Origin>().map(Self::from),
        }
    }
}

impl FromStr for Origin {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match (text, text.strip_prefix("git:")) {
            ("", _) => Err("a build cannot be empty".into()),
            ("builtin", _) => Ok(Self::Builtin(RuntimeChecks::ALL)),
            ("builtin:unchecked", _) => Ok(Self::Builtin(RuntimeChecks::NONE)),
            _ if is_url(text) => Ok(Self::Url(text.to_owned())),
            (_, None) => Ok(Self::Path(text.into())),
            (_, Some(rest)) => {
                let (revision, folder) = rest.split_once(':').unwrap_or((rest, ""));
                if revision.is_empty() || revision.starts_with('-') || Path::new(folder).has_root()
                {
                    return Err(
                        "write git:REV or git:A..B, and after it any :FOLDER as a relative path"
                            .into(),
                    );
                }
                Ok(Self::Git { revision: revision.into(), folder: folder.into() })
            }
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Builtin(RuntimeChecks::ALL) => f.write_str("builtin"),
            Self::Builtin(_) => f.write_str("builtin:unchecked"),
            Self::Path(path) => f.write_str(&portable(path)),
            Self::Git { revision, folder } if folder.as_os_str().is_empty() => {
                write!(f, "git:{revision}")
            }
            Self::Git { revision, folder } => write!(f, "git:{revision}:{}", portable(folder)),
            Self::Url(url) => f.write_str(url),
            Self::Shader(..) | Self::Shaders(_) => write!(f, "{ELISION}memory"),
        }
    }
}

impl Origin {
    /// The name of the shader, if the build is just one.
    pub fn only_shader(&self) -> Option<String> {
        let is_shader = |path: &Path| language_of(path).is_some() && !path.is_dir();
        let path = match self {
            Self::Path(path) | Self::Git { folder: path, .. } => path,
            Self::Shader(..) => return Some("shader".to_owned()),
            Self::Builtin(_) | Self::Url(_) | Self::Shaders(_) => return None,
        };
        let stem = path.file_stem().filter(|_| path.is_file() || is_shader(path))?;
        Some(stem.to_string_lossy().into_owned())
    }

    /// For the record. Of a path outside the current folder it keeps only the last `parts`, and
    /// never the home folder's name, which is the user's.
    fn shown(&self, parts: usize) -> String {
        let leaves = |part| matches!(part, Component::RootDir | Component::ParentDir);
        match self {
            Self::Path(path) if path.components().any(leaves) => {
                let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
                let is_home = |path: &Path| home.is_some() && path.canonicalize().ok() == home;
                let kept = path.ancestors().take(parts).take_while(|path| !is_home(path));
                let mut kept: Vec<_> =
                    kept.map_while(|path| Some(path.file_name()?.to_string_lossy())).collect();
                kept.reverse();
                format!("{ELISION}/{}", kept.join("/"))
            }
            Self::Url(url) => shown_url(url, parts),
            _ => self.to_string(),
        }
    }
}

impl From<Origin> for BuildSpec {
    fn from(origin: Origin) -> Self {
        Self { name: None, origin, flags: None, subject: None }
    }
}

impl BuildSpec {
    /// A folder of shaders, or one shader file.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Origin::Path(path.into()).into()
    }

    /// One WGSL shader.
    pub fn wgsl(name: &str, source: impl Into<String>) -> Self {
        Self::from(Origin::Shader(Language::Wgsl, source.into().into_bytes())).named(name)
    }

    /// One SPIR-V module.
    pub fn spirv(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self::from(Origin::Shader(Language::Spirv, bytes.into())).named(name)
    }

    /// The same build under this name in the report.
    pub fn named(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }

    /// The build of a record, if the record says all of where it is.
    pub fn recorded(build: &shader_bench_record::Build) -> Option<Self> {
        let source = build.source.as_ref().unwrap_or(&build.name);
        let origin = source.parse().ok().filter(|_| !source.starts_with(ELISION))?;
        let name = build.source.as_ref().map(|_| build.name.clone());
        Some(Self { name, origin, flags: None, subject: build.subject.clone() })
    }

    /// The same build under a set of flags.
    pub fn with_flags(self, flags: FlagSet) -> Self {
        Self { flags: Some(flags), ..self }
    }

    /// Whether it stands for several builds, one for each commit.
    pub fn is_range(&self) -> bool {
        matches!(&self.origin, Origin::Git { revision, .. } if revision.contains(".."))
    }

    /// Whether a folder of it is read, or the one that a build command fills.
    pub fn is_folder(&self) -> bool {
        matches!(self.origin, Origin::Path(_) | Origin::Git { .. })
            && self.origin.only_shader().is_none()
    }

    /// Where the build is from, as the record says it.
    pub(crate) fn source(&self) -> String {
        self.origin.shown(1)
    }
}

/// A different name for each build: its own, or its origin and its flags.
pub fn names(specs: &[BuildSpec]) -> Result<Vec<String>, BuildError> {
    let is_one_source = specs
        .iter()
        .all(|spec| spec.name.is_none() && spec.origin == specs[0].origin && spec.flags.is_some());
    let name = |spec: &BuildSpec| {
        let is_twin =
            |other: &BuildSpec| other.origin != spec.origin && other.source() == spec.source();
        let parts = if specs.iter().any(is_twin) { 2 } else { 1 };
        let own = spec.name.clone().unwrap_or_else(|| spec.origin.shown(parts));
        match &spec.flags {
            Some(set) if is_one_source => set.name.clone(),
            Some(set) => format!("{own}+{}", set.name),
            None => own,
        }
    };
    let mut names = Vec::new();
    let mut taken = HashSet::new();
    for spec in specs {
        let plain = name(spec);
        if taken.contains(&plain) && (spec.name.is_some() || is_one_source) {
            return Err(BuildError::SameName(plain));
        }
        let numbered = (2..).map(|number| format!("{plain}#{number}"));
        names.extend(
            [plain.clone()].into_iter().chain(numbered).find(|choice| taken.insert(choice.clone())),
        );
    }
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(builds: &[&str], sets: &[&str]) -> Result<Vec<String>, BuildError> {
        let sets: Vec<_> = sets.iter().map(|set| set.parse().ok()).collect();
        let sets = if sets.is_empty() { vec![None] } else { sets };
        let specs = builds.iter().flat_map(|build| {
            sets.iter().map(|set| BuildSpec { flags: set.clone(), ..build.parse().unwrap() })
        });
        names(&specs.collect::<Vec<_>>())
    }

    #[test]
    fn every_build_gets_a_name_of_its_own() {
        assert_eq!(
            named(&["a", "new=git:HEAD", "a", "a"], &[]).unwrap(),
            ["a", "new", "a#2", "a#3"]
        );
        assert_eq!(
            named(&["/x/v1/k.wgsl", "/x/v2/k.wgsl", "/x/v3/j.wgsl"], &[]).unwrap(),
            ["…/v1/k.wgsl", "…/v2/k.wgsl", "…/j.wgsl"]
        );
        assert!(named(&["x=a", "x=b"], &[]).is_err());
    }

    #[test]
    fn the_name_of_a_page_has_no_password_and_no_needless_query() {
        assert_eq!(
            named(&["https://me:secret@a.test/app/?key=1", "http://b.test:8080/?key=2"], &[])
                .unwrap(),
            ["…/a.test/app/", "…/b.test:8080/"]
        );
        assert_eq!(
            named(&["file:///home/me/site/a.html", "file:///home/me/site/a.html?new"], &[])
                .unwrap(),
            ["…/site/a.html", "…/site/a.html?new"]
        );
    }

    #[test]
    fn flags_name_the_builds_of_one_source_and_tell_those_of_several_apart() {
        let sets = ["O0=", "O3=-O3 -DX=1"];
        assert_eq!(named(&["src"], &sets).unwrap(), ["O0", "O3"]);
        assert_eq!(named(&["a", "n=b"], &sets).unwrap(), ["a+O0", "a+O3", "n+O0", "n+O3"]);
        assert!(named(&["src"], &["O=1", "O=2"]).is_err());
        assert!("-DX=1".parse::<FlagSet>().is_err());
    }
}
