//! What a member's name suggests, where its use in the code leaves a choice.

pub(crate) const COUNTS: &[&str] =
    &["n", "count", "size", "len", "length", "num", "numel", "total", "elements"];
pub(crate) const WIDTHS: &[&str] = &["w", "width", "cols", "columns", "nx"];
pub(crate) const HEIGHTS: &[&str] = &["h", "height", "rows", "ny"];
/// Of a vector, which then has one component for each axis.
pub(crate) const SHAPES: &[&str] =
    &["size", "dim", "dims", "shape", "extent", "resolution", "res", "viewport"];

pub(crate) const MARGINS: &[&str] =
    &["offset", "start", "first", "begin", "radius", "halo", "border", "margin", "pad", "padding"];
pub(crate) const TAPS: &[&str] = &["kernel", "filter", "taps", "ksize", "kw", "kh"];
pub(crate) const DIRECTIONS: &[&str] = &["normal", "tangent", "bitangent", "dir", "direction"];
pub(crate) const LOWS: &[&str] = &["min", "lo", "low", "lower", "near"];
pub(crate) const HIGHS: &[&str] = &["max", "hi", "high", "upper", "far"];

/// Whether one of the words of `name`, in any style, is among `wanted`.
pub(crate) fn says(name: &str, wanted: &[&str]) -> bool {
    let mut words = String::new();
    for (letter, before) in name.chars().zip(" ".chars().chain(name.chars())) {
        words.extend((letter.is_uppercase() && before.is_lowercase()).then_some('_'));
        words.extend(letter.to_lowercase());
    }
    words.split(|c: char| !c.is_alphabetic()).any(|word| wanted.contains(&word))
}

/// A member without a name may be one too.
pub(crate) fn may_be_extent(name: &str) -> bool {
    name.is_empty()
        || [COUNTS, WIDTHS, HEIGHTS, SHAPES, &["m", "k"]].iter().any(|words| says(name, words))
}

/// Whether it can stand in a workload as it is, without quotes.
pub(crate) fn is_plain(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

/// `wanted`, with a number if it is taken.
pub(crate) fn fresh(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{wanted}_{number}"));
    let mut names = [wanted.to_owned()].into_iter().chain(numbered);
    names.find(|name| !is_taken(name)).expect("the numbers never end")
}
