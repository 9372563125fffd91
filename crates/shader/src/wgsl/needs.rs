//! What an entry point needs of a device, and the text that asks wgpu for no more than that.
//!
//! Text is only ever blanked, so that every line and column stays where it was.

use std::ops::Range;

use naga::front::wgsl::{Frontend, Options};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::items::{items, reached_names};
use crate::feature::Feature;

/// The language features that Chromium 156 has. A name that no browser knows stays an error.
const LANGUAGE_FEATURES: [&str; 14] = [
    "buffer_view",
    "fragment_depth",
    "immediate_address_space",
    "linear_indexing",
    "packed_4x8_integer_dot_product",
    "pointer_composite_access",
    "readonly_and_readwrite_storage_textures",
    "subgroup_id",
    "subgroup_uniformity",
    "swizzle_assignment",
    "texture_and_sampler_let",
    "texture_formats_tier1",
    "uniform_buffer_standard_layout",
    "unrestricted_pointer_parameters",
];

pub(super) fn validator(capabilities: Capabilities) -> Validator {
    Validator::new(ValidationFlags::all(), capabilities)
}

fn blank(source: &mut String, place: Range<usize>) {
    let spaces = source[place.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' });
    let spaces: String = spaces.collect();
    source.replace_range(place, &spaces);
}

/// Browsers want `enable subgroups;`. naga has subgroups without it, and refuses it. It also
/// refuses `requires` for a feature that it lacks, though engines list features that they never use.
/// That directive changes no meaning, and code that does use such a feature is still refused.
pub(super) fn without_directives_for_browsers(source: &str) -> String {
    let mut text = source.to_owned();
    let has_any = source.contains("subgroups") || source.contains("requires");
    let all = if has_any { items(source) } else { Vec::new() };
    let is_known = |word: &str| LANGUAGE_FEATURES.contains(&word) || [",", ";"].contains(&word);
    for item in all.iter().filter(|item| item.tokens[0].1 == "requires") {
        if item.words().skip(1).all(is_known) {
            blank(&mut text, item.place.clone());
        }
    }
    for item in all.iter().filter(|item| item.tokens[0].1 == "enable") {
        if item.words().all(|word| ["enable", "subgroups", ",", ";"].contains(&word)) {
            blank(&mut text, item.place.clone());
        }
        for pair in item.tokens.windows(2).filter(|pair| pair[0].1 == "subgroups") {
            blank(&mut text, pair[0].0..pair[1].0 + usize::from(pair[1].1 == ","));
        }
    }
    text
}

/// Without the functions, variables, types and extensions that `entry` does not reach.
fn narrowed(source: &str, entry: &str) -> String {
    let items = items(source);
    let mut text = source.to_owned();
    let reached = reached_names(&items, [entry]);
    let unreached = items.iter().filter(|item| !item.is_among(&reached));
    unreached.for_each(|item| blank(&mut text, item.place.clone()));
    for item in items.iter().filter(|item| item.tokens[0].1 == "enable") {
        let mut without = text.clone();
        blank(&mut without, item.place.clone());
        if naga::front::wgsl::parse_str(&without).is_ok() {
            text = without;
        }
    }
    text
}

/// Each of `among` without which the module is refused, found by halving.
fn needed(source: &str, module: &naga::Module, among: &[Capabilities]) -> Vec<Feature> {
    let capabilities = Capabilities::all() - among.iter().copied().collect();
    let parses = || {
        Frontend::new_with_options(Options { capabilities, ..Options::new() }).parse(source).is_ok()
    };
    if validator(capabilities).validate(module).is_ok() && (!source.contains("enable") || parses())
    {
        return Vec::new();
    }
    match among {
        [] | [_] => among.iter().map(|flag| Feature::Naga(flag.bits())).collect(),
        _ => among
            .chunks(among.len().div_ceil(2))
            .flat_map(|half| needed(source, module, half))
            .collect(),
    }
}

/// The text for wgpu, which judges a whole module, and what it needs. That is all of `source`,
/// unless only other entry points need something.
pub(super) fn least(source: &str, module: &naga::Module, entry: &str) -> (String, Vec<Feature>) {
    let all: Vec<_> = Capabilities::all().iter().collect();
    let features = needed(source, module, &all);
    let narrow = || {
        let text = narrowed(source, entry);
        let module = naga::front::wgsl::parse_str(&text).ok()?;
        let fewer = needed(&text, &module, &all);
        (fewer.len() < features.len()).then_some((text, fewer))
    };
    (!features.is_empty()).then(narrow).flatten().unwrap_or((source.to_owned(), features))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_browsers_know_and_naga_refuses_goes_from_a_directive() {
        for (written, left) in [
            ("enable subgroups;", ""),
            ("requires subgroup_id, buffer_view;", ""),
            ("requires subgroup_di;", "requires subgroup_di;"),
            ("enable /* a */ subgroups,;", ""),
            ("enable subgroups, f16;", "enable f16;"),
            ("enable f16, subgroups;", "enable f16, ;"),
            (
                "// enable subgroups;\nconst subgroups = 1;",
                "// enable subgroups; const subgroups = 1;",
            ),
        ] {
            let text = without_directives_for_browsers(written);
            assert_eq!(text.len(), written.len());
            assert_eq!(Vec::from_iter(text.split_whitespace()).join(" "), left);
        }
    }

    #[test]
    fn an_entry_point_needs_only_what_it_reaches() {
        let source = "enable f16;
            @group(0) @binding(0) var<storage, read_write> halves: array<f16>;
            @group(0) @binding(1) var<storage, read_write> whole: array<u32>;
            fn one() -> u32 { return 1; }
            @compute @workgroup_size(1) fn narrow() { halves[0] = 1h; }
            @compute @workgroup_size(1) fn wide() { whole[0] = one(); }";
        let module = naga::front::wgsl::parse_str(source).unwrap();
        assert_eq!(least(source, &module, "wide").1, []);
        let half = Feature::Naga(Capabilities::SHADER_FLOAT16.bits());
        assert_eq!(least(source, &module, "narrow"), (source.to_owned(), vec![half]));
    }
}
