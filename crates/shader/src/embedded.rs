//! The source that a compiler embedded in a SPIR-V module, as `glslang -g` does.

use std::collections::HashMap;

use spirv::Op;

const HEADER_BYTES: usize = 20;

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into()
}

/// Each file's name, without folders, and its text.
pub(crate) fn sources(bytes: &[u8]) -> Vec<(String, String)> {
    let (mut names, mut sources) = (HashMap::new(), Vec::<(String, String)>::new());
    let mut rest = bytes.get(HEADER_BYTES..).unwrap_or_default();
    while let [op_low, op_high, low, high, ..] = *rest {
        let length = 4 * usize::from(u16::from_le_bytes([low, high]));
        let Some(operands) = rest.get(4..length) else { break };
        match Op::from_u32(u16::from_le_bytes([op_low, op_high]).into()) {
            Some(Op::String) if length > 8 => drop(names.insert(&operands[..4], &operands[4..])),
            Some(Op::Source) if length > 16 => {
                let path = text(names.get(&operands[8..12]).copied().unwrap_or_default());
                let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
                sources.push((name.to_owned(), text(&operands[12..])));
            }
            Some(Op::SourceContinued) => {
                sources.last_mut().into_iter().for_each(|last| last.1 += &text(operands));
            }
            _ => {}
        }
        rest = &rest[length..];
    }
    // For old versions of SPIR-V, glslang puts its options before the file's first line.
    for (_, text) in sources.iter_mut().filter(|it| it.1.starts_with("// OpModuleProcessed")) {
        *text = text.split_once("#line 1\n").map_or(&**text, |it| it.1).to_owned();
    }
    sources
}
