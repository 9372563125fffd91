//! What must hold for any bytes in place of a SPIR-V kernel. The seeded test and the fuzz target
//! share it.

use shader_bench_inspect::{Budget, Loads};

use crate::support::{Scripted, Shader, inspect, sized};

/// Says whether the kernel could be run to its end.
pub fn inspect_and_check(bytes: &[u8]) -> bool {
    let Ok(plan) = Shader::spirv(bytes).try_plan(&sized(100)) else { return false };
    // An adapter refuses a larger workgroup before anything is interpreted.
    let sides = plan.programs[0].artifact.code.workgroup_size.unwrap_or_default();
    let invocations = sides.into_iter().fold(1, u32::saturating_mul);
    if invocations > 1024 || plan.resources.iter().any(|resource| resource.shape.bytes() > 1 << 20)
    {
        return false;
    }
    let budget = Budget { turns: 100, ..Budget::FAULTS };
    let [first, second] = [(); 2].map(|()| inspect(&plan, &mut Scripted::default(), budget));
    assert_eq!(first.obstacle, second.obstacle);
    assert_eq!(first.work(None), second.work(None));
    let judgement = first.judge(Some(&second), Loads::Unchecked);
    assert!(judgement.failures.is_empty() && judgement.unexcused.is_empty(), "{judgement:?}");
    assert!(judgement.mended.is_empty(), "{judgement:?}");
    first.work(None).inspect(|work| assert!(work.cost.is_finite() && work.cost >= 0.0)).is_some()
}
