//! Makes a shader that reads a video's frames read ordinary pictures.

use std::collections::HashSet;

use super::items::tokens;

const EXTERNAL: &str = "texture_external";

/// The place of the parenthesis that closes a call of two arguments, with the token before it.
/// `tokens` begin after the opening one.
fn end_of_two_arguments<'a>(tokens: &[(usize, &'a str)]) -> Option<(usize, &'a str)> {
    let mut depth = 0;
    let mut commas = 0;
    for pair in tokens.windows(2) {
        let [(_, previous), (place, token)] = [pair[0], pair[1]];
        match token {
            ")" if depth == 0 => {
                return (commas - usize::from(previous == ",") == 1).then_some((place, previous));
            }
            "(" | "[" => depth += 1,
            ")" | "]" => depth -= 1,
            "," if depth == 0 => commas += 1,
            _ => {}
        }
    }
    None
}

/// WGSL with `texture_2d<f32>` for each `texture_external`, and a level in each load from one.
pub fn with_pictures_for_videos(source: &str) -> String {
    if !source.contains(EXTERNAL) {
        return source.to_owned();
    }
    let tokens = tokens(source);
    let declarations =
        tokens.windows(3).filter(|words| [words[1].1, words[2].1] == [":", EXTERNAL]);
    let videos: HashSet<_> = declarations.map(|words| words[0].1).collect();
    let mut edits = Vec::new();
    for (index, &(place, token)) in tokens.iter().enumerate() {
        match tokens[index + 1..] {
            _ if token == EXTERNAL => edits.push((place..place + token.len(), "texture_2d<f32>")),
            [(_, "("), (_, name), ..] if token == "textureLoad" && videos.contains(name) => {
                edits.extend(
                    end_of_two_arguments(&tokens[index + 2..]).map(|(end, previous)| {
                        (end..end, if previous == "," { " 0" } else { ", 0" })
                    }),
                );
            }
            _ => {}
        }
    }
    edits.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
    let mut text = source.to_owned();
    for (range, replacement) in edits {
        text.replace_range(range, replacement);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_loads_from_a_video_get_a_level() {
        let source = "var v: texture_external; // texture_external
            fn f(t: texture_external) { textureLoad(t, vec2(textureLoad(v, p,).xy)); textureLoad(s, p); }
            fn g(t: texture_2d<f32>) { textureLoad(t, vec2(1, 2), 3); }";
        let wanted = "var v: texture_2d<f32>; // texture_external
            fn f(t: texture_2d<f32>) { textureLoad(t, vec2(textureLoad(v, p, 0).xy), 0); textureLoad(s, p); }
            fn g(t: texture_2d<f32>) { textureLoad(t, vec2(1, 2), 3); }";
        assert_eq!(with_pictures_for_videos(source), wanted);
    }
}
