//! The part of a shader's text that runs in loops.

use super::items::{Declaration, items, reached_names};

const KEYWORDS: [&str; 3] = ["for", "while", "loop"];

fn words_in_loops<'a>(item: &Declaration<'a>) -> Vec<&'a str> {
    let mut words = Vec::new();
    // The depth of braces within the outermost loop.
    let mut depth = None;
    for word in item.words() {
        depth = depth.or(KEYWORDS.contains(&word).then_some(0));
        words.extend(depth.map(|_| word));
        depth = match (depth, word) {
            (Some(depth), "{") => Some(depth + 1),
            (Some(1), "}") => None,
            (Some(depth), "}") => Some(depth - 1),
            _ => depth,
        };
    }
    words
}

/// The words of the loops that an entry point reaches, and of the functions and constants that those
/// may use. Empty if it has no loop.
pub(crate) fn looped_words<'a>(source: &'a str, entry: &'a str) -> Vec<&'a str> {
    let items = items(source);
    let reached = reached_names(&items, [entry]);
    let own = items.iter().filter(|item| item.is_among(&reached));
    let mut words: Vec<_> = own.flat_map(words_in_loops).collect();
    if !words.is_empty() {
        let used = reached_names(&items, words.iter().copied());
        words.extend(items.iter().filter(|item| item.is_among(&used)).flat_map(Declaration::words));
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = "const N = 4;
        fn step(x: f32) -> f32 { return x * 2.0; }
        fn unused() { loop { break; } }
        fn main() { var x = 1.0; for (var i = 0; i < N; i++) { if x > 0.0 { x = step(x); } } x += 3.0; }";

    #[test]
    fn only_what_a_loop_runs_counts() {
        let differs = |old, new| {
            looped_words(SOURCE, "main") != looped_words(&SOURCE.replace(old, new), "main")
        };
        assert!(differs("N = 4", "N = 8") && differs("2.0", "2.5") && differs("i++", "i += 2"));
        assert!(!differs("3.0", "4.0") && !differs("1.0", "1.5") && !differs("break", "continue"));
        assert!(!differs("x > 0.0", "x/* c */>0.0"));
        assert_eq!(looped_words(SOURCE, "step"), [""; 0]);
    }
}
