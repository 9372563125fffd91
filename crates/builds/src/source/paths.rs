//! The paths that compilers print, and the places of copies of a build's files.

use std::io;
use std::path::{Component, Path, PathBuf};

use super::text::pattern;
use crate::files::{folder_of, resolve};

/// An absolute path with `.` and `..` worked out from its text alone.
fn normalised(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(plain.pop()),
            _ => plain.push(part),
        }
    }
    plain
}

/// The file that a compiler in `root` calls `name`, as a path from `root`. It keeps the names of
/// links where it can. None if there is no such file.
pub(super) fn within(root: &Path, name: &str) -> Option<PathBuf> {
    let named = root.join(name);
    let target = resolve(&named).ok().filter(|target| target.is_file())?;
    let plain = normalised(&named);
    let file = if resolve(&plain).is_ok_and(|own| own == target) { plain } else { target };
    let Some(ups) = root.ancestors().position(|above| file.starts_with(above)) else {
        return Some(file);
    };
    let rest = file.strip_prefix(root.ancestors().nth(ups)?).ok()?;
    Some(std::iter::repeat_n(Path::new(".."), ups).chain([rest]).collect())
}

/// The place of an absolute path in a copy of the file system that begins at `scratch`. Relative
/// includes lead to the same places there, and the result never lies outside `scratch`.
pub(super) fn mirrored(scratch: &Path, path: &Path) -> PathBuf {
    let plain = normalised(path);
    let names = plain.components().filter(|part| matches!(part, Component::Normal(_)));
    scratch.join(names.collect::<PathBuf>())
}

/// Writes a file, and the folders above it.
pub(super) fn write(file: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    std::fs::create_dir_all(folder_of(file))?;
    std::fs::write(file, contents)
}

/// The files of a preprocessor's `#line` directives.
pub(super) fn of_line_directives(output: &str) -> impl Iterator<Item = String> {
    let directives = output.lines().filter(|line| line.trim_start().starts_with("#line"));
    let names = directives.filter_map(|line| line.split_once('"')?.1.rsplit_once('"'));
    // dxc escapes backslashes.
    names.map(|(name, _)| name.replace(r"\\", r"\"))
}

/// The prerequisites of a rule for `make`.
pub(super) fn of_make_rule(rule: &str) -> Vec<String> {
    let prerequisites = rule.split_once(": ").map_or("", |(_, rest)| rest);
    let escape = pattern(r"\\([ #:\\\[\]])|\$(\$)");
    let name = pattern(r"(?:\\.|[^\s\\])+");
    let names = name.find_iter(prerequisites);
    names.map(|name| escape.replace_all(name.as_str(), "$1$2").into_owned()).collect()
}

/// The files at which a compiler's messages point, and those that slangc says it includes.
pub(super) fn of_messages(messages: &str) -> Vec<String> {
    let place = pattern(concat!(
        r"(?m)^(?:ERROR: |WARNING: |In file included from | *--> )?((?:\w:)?[^:\n]+):\d",
        r"|^note: include +'(.*)'$"
    ));
    let places = place.captures_iter(messages);
    places.filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str().to_owned())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_compilers_way_to_name_a_file_is_read() {
        let output = "#line 1 \"./inc/a b.h\"\nvoid f();\n#line 4\n#line 2 \".\\\\k.hlsl\"";
        assert_eq!(Vec::from_iter(of_line_directives(output)), ["./inc/a b.h", r".\k.hlsl"]);
        assert_eq!(
            of_make_rule("m: /s.slang /a\\ b.h \\\n /$$.h\n"),
            ["/s.slang", "/a b.h", "/$.h"]
        );
        let messages = "ERROR: ./a.h:5: '#error'\nb c.h:6: error: x\n --> d.slang:3:1\n\
                        note: include   'e.h'";
        assert_eq!(of_messages(messages), ["./a.h", "b c.h", "d.slang", "e.h"]);
    }

    #[test]
    fn a_copy_stays_inside_its_folder() {
        let copy = mirrored("/scratch".as_ref(), "/build/../../../etc/x.h".as_ref());
        assert_eq!(copy, Path::new("/scratch/etc/x.h"));
    }
}
