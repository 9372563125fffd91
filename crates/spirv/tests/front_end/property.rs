//! What must hold for any bytes. The seeded test and the fuzz target share it.

use shader_bench_spirv::graph::{Graph, Kind, Style};
use shader_bench_spirv::{Declarations, Functions, Index, decode, lower};

pub const STYLES: [Style; 5] = [
    Style::AsWritten,
    Style::Compiled,
    Style::CompiledCompactly,
    Style::CompiledWithLoopGuards,
    Style::CompiledForWideSubgroups,
];

/// Reads all that can be read of a module. Gives the number of graphs that it could be made into.
pub fn read_and_check(bytes: &[u8]) -> usize {
    let Ok(words) = decode(bytes) else { return 0 };
    let Ok(index) = Index::new(&words) else { return 0 };
    let declarations = Declarations::new(&index);
    for (id, number) in declarations.numbers() {
        assert_eq!(declarations.number(id).map(f64::to_bits), Some(number.to_bits()));
    }
    let Ok(functions) = Functions::new(&index) else { return 0 };
    let Some(entry) = index.entry_points().next() else { return 0 };
    for site in functions.sites_under(entry.function) {
        match functions.sources.position(site) {
            Some(position) => assert!(position.file < functions.sources.files.len()),
            None => assert!(functions.sources.block(site).is_some()),
        }
    }
    let graphs = STYLES.map(|style| lower(&index, &functions, entry.function, style));
    graphs.iter().flatten().map(assert_sound).count()
}

/// What the users of a graph rely on.
fn assert_sound(graph: &Graph) {
    for (id, node) in graph.nodes.iter().skip(1) {
        assert!(node.block < graph.blocks.len());
        let mut operands = node.operands.to_vec();
        if let Kind::Written(index) = node.kind {
            assert_eq!(graph.style, Style::AsWritten);
            operands.extend(graph.written[index].operands());
        }
        assert!(operands.iter().all(|&operand| operand < id), "{node:?}");
    }
    for (id, block) in graph.blocks.iter().enumerate() {
        assert!(id == 0 || block.dominator < id);
        assert!(graph.dominates(block.dominator, id));
        assert_eq!(graph.common_dominator(block.dominator, id), block.dominator);
        for edge in &block.edges {
            assert!(edge.to < graph.blocks.len());
            assert!(edge.moves.iter().all(|&(phi, _)| graph.node(phi).kind == Kind::Phi));
        }
    }
}
