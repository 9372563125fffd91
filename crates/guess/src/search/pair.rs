//! One problem, rehearsed in both builds.

use std::collections::BTreeSet;
use std::rc::Rc;

use shader_bench_inspect::rehearsal::{Change, Rehearsal};
use shader_bench_spirv::Site;
use shader_bench_spirv::graph::{Kind, NodeId};

use super::disagreement::Disagreement;
use super::trial::{self, Mark, Trial};
use super::trials::{Stage, Staged};

/// A gap that is certain to fail the check.
pub(super) const PLAIN: f64 = 0.05;
/// One that the check will see, unless the output has a wide tolerance.
pub(super) const VISIBLE: f64 = 1e-3;

/// One build's rehearsal of a problem.
pub(super) struct Side {
    pub staged: Staged,
    pub rehearsal: Rc<Rehearsal>,
    pub marks: Vec<Mark>,
    /// For each stage, its changed statements and blocks.
    pub changed: Vec<BTreeSet<Site>>,
}

/// A problem in both builds, the baseline first.
pub(super) struct Pair {
    pub trial: Rc<Trial>,
    /// The further set of inputs that it was rehearsed on.
    pub set: Option<String>,
    pub sides: [Side; 2],
    /// The keys of the changed statements that it reached, and of all its features on those.
    pub reached: BTreeSet<u64>,
    pub features: BTreeSet<u64>,
    /// How far the outputs differ, beyond what rounding explains. It is less where too few do.
    pub gap: f64,
    /// Whether any one value differs plainly, or several do clearly.
    pub is_plain: bool,
    /// Whether many values differ, and rounding explains most of them. The others may then be its work too.
    pub is_ill_conditioned: bool,
    /// In the code that the builds have under this problem's overrides.
    pub disagreement: Option<Disagreement>,
}

impl Side {
    pub fn new(staged: Staged, rehearsal: Rc<Rehearsal>, change: &Change) -> Self {
        let changed = staged.stages.iter().map(|stage| change.sites(&stage.flow.code)).collect();
        Self { marks: trial::marks(&staged, &rehearsal), staged, rehearsal, changed }
    }

    /// Whether it lacks the expression that a node of the other build's stage computes.
    pub fn lacks(&self, stage: &Stage, node: NodeId) -> bool {
        self.staged
            .stages
            .iter()
            .all(|own| stage.fingerprints.is_missing_from(&own.fingerprints, node))
    }

    /// Whether the builds part at a node of the other's: this one lacks it, but has all that it is
    /// computed from.
    pub fn parts_at(&self, stage: &Stage, node: NodeId) -> bool {
        let flow = &stage.flow;
        let is_newly_computed = |&own: &NodeId| flow.alu(own).is_some() && self.lacks(stage, own);
        let is_shared = |&operand: &NodeId| match flow.graph().node(operand).kind {
            Kind::Phi => !flow.operands[operand].iter().any(is_newly_computed),
            _ => !self.lacks(stage, operand),
        };
        self.lacks(stage, node) && flow.operands[node].iter().all(is_shared)
    }

    pub fn is_changed(&self, mark: &Mark) -> bool {
        self.changed[mark.stage].contains(&mark.site)
    }
}
