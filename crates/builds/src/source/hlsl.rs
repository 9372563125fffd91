//! What the compilers of HLSL and Slang must be told: entry points, where registers go, and
//! whether there are 16-bit types. All of it is read off preprocessed code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use shader_bench_shader::Stage;

use super::kind;
use super::text::{pattern, words};

/// Some projects give HLSL the extensions of GLSL.
pub(super) fn is_hlsl(code: &str) -> bool {
    pattern(r"(?i):\s*SV_\w+|\[\s*numthreads").is_match(code)
}

/// Whether Slang's `[shader(...)]` names entry points, which slangc then finds by itself.
pub(super) fn marks_entry_points(code: &str) -> bool {
    pattern(r"\[\s*shader\s*\(").is_match(code)
}

/// Whether the code names a type such as `float16_t4`. dxc has those only under an option that
/// also takes `half` from 32 bits to 16.
pub(super) fn has_16_bit_types(code: &str) -> bool {
    let ty = pattern(r"^(?:float|u?int)16_t(?:[1-4](?:x[1-4])?)?$");
    words(code).any(|word| word.contains("16_t") && ty.is_match(word))
}

/// What stands before each outermost `{`, back to the last declaration, and what the braces hold.
fn blocks(code: &str) -> Vec<(&str, &str)> {
    let mut blocks = Vec::new();
    let mut depth = 0usize;
    let mut start = 0;
    let mut open = 0;
    for (at, letter) in code.char_indices() {
        match (letter, depth) {
            (';', 0) => start = at + 1,
            ('{', 0) => (open, depth) = (at, 1),
            ('{', _) => depth += 1,
            ('}', 1) => {
                blocks.push((&code[start..open], &code[open..at]));
                (start, depth) = (at + 1, 0);
            }
            ('}', _) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    blocks
}

/// The functions that nothing calls and whose attributes or results show a stage.
pub(super) fn entry_points(file: &Path, code: &str) -> Vec<(Stage, String)> {
    let lines = code.split_inclusive('\n');
    let code: String = lines.filter(|line| !line.trim_start().starts_with('#')).collect();
    let blocks = blocks(&code);
    let called: BTreeSet<_> = blocks.iter().flat_map(|(_, body)| words(body)).collect();
    let attribute = pattern(r"\[[^\[\]]*\]");
    let signature = pattern(r"(?s)(\w+)\s+(\w+)\s*\((.*)\)(.*)");
    let output = pattern(r"\bout\b[^,]*");
    let mut found = Vec::new();
    for (head, _) in &blocks {
        let bare = attribute.replace_all(head, " ");
        let Some(parts) = signature.captures(&bare).filter(|found| !called.contains(&found[2]))
        else {
            continue;
        };
        let mut results = format!("{} {}", &parts[1], &parts[4]);
        results.extend(output.find_iter(&parts[3]).map(|found| format!(" {}", found.as_str())));
        let is_result = |head: &str| matches!(Vec::from_iter(words(head))[..], [.., "struct", name] if words(&results).any(|word| word == name));
        let members: String =
            blocks.iter().filter(|(block, _)| is_result(block)).map(|&(_, body)| body).collect();
        let results = (results + &members).to_lowercase();
        let stage = match kind::stage_of(file) {
            _ if head.to_lowercase().contains("numthreads") => Stage::Compute,
            Some(stage) if &parts[2] == "main" => stage,
            _ if results.contains("sv_target") || results.contains("sv_depth") => Stage::Fragment,
            _ if results.contains("sv_position") => Stage::Vertex,
            _ => continue,
        };
        let entry = (stage, parts[2].to_owned());
        found.extend((!found.contains(&entry)).then_some(entry));
    }
    found
}

/// Vulkan has one row of bindings where HLSL has four. If two kinds of register share a number,
/// this gives the first binding of each kind, so that they follow each other.
pub(super) fn shifts(code: &str) -> Vec<(char, u32)> {
    let mut kinds = BTreeMap::<_, BTreeSet<_>>::new();
    let mut ends = BTreeMap::<_, u32>::new();
    let register = pattern(r"register\s*\(\s*([btusBTUS])(\d{1,4})\s*(?:,\s*space(\d+))?");
    for found in register.captures_iter(code) {
        let kind = found[1].to_ascii_lowercase().remove(0);
        let number: u32 = found[2].parse().unwrap_or_default();
        kinds
            .entry((found.get(3).map_or("0", |found| found.as_str()), number))
            .or_default()
            .insert(kind);
        let end = ends.entry(kind).or_default();
        *end = (number + 1).max(*end);
    }
    if kinds.values().all(|sharing| sharing.len() == 1) {
        return Vec::new();
    }
    let mut next = 0;
    let place = |kind| {
        let first = next;
        next += ends.get(&kind)?;
        Some((kind, first))
    };
    ['b', 't', 'u', 's'].into_iter().filter_map(place).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CODE: &str = "
        #pragma pack_matrix(row_major)
        cbuffer Settings : register(b0) { float gain; };
        Texture2D<float4> image : register(t1);
        RWStructuredBuffer<float> sums : register(u1);
        struct Corner { float4 at : SV_POSITION; float2 uv : TEXCOORD0; };
        Corner corner(uint i) { Corner c; return c; }
        Corner place(uint i : SV_VertexID) { return corner(i); }
        float4 shade(Corner c) : SV_Target { return c.at; }
        void layers(Corner c, out float4 first : SV_Target0) { first = 1; }
        float unused(Corner c) { return 0; }
        [numthreads(8, 8, 1)] void sum(uint3 id : SV_DispatchThreadID) { if (true) { } }";

    #[test]
    fn entry_points_are_told_from_helpers() {
        let expected = [
            (Stage::Vertex, "place"),
            (Stage::Fragment, "shade"),
            (Stage::Fragment, "layers"),
            (Stage::Compute, "sum"),
        ];
        assert_eq!(
            entry_points("k.hlsl".as_ref(), CODE),
            expected.map(|(entry, stage)| (entry, stage.into()))
        );
    }

    #[test]
    fn only_a_16_bit_type_asks_for_16_bit_types() {
        assert!(!has_16_bit_types("half f16_to_f32(uint my_uint16_t) { return f16tof32(0); }"));
        assert!(
            ["float16_t x;", "vector<uint16_t, 2> x;", "int16_t2x3 x;"].map(has_16_bit_types)
                == [true; 3]
        );
    }

    #[test]
    fn registers_move_only_if_they_collide() {
        assert_eq!(shifts(CODE), [('b', 0), ('t', 1), ('u', 3)]);
        assert_eq!(shifts(&CODE.replace("u1", "u2")), []);
    }
}
