//! What kind of number an operation takes and gives. The graph itself has only bits.

use shader_bench_spirv::alu::Alu::{self, *};

/// Whether it compares its operands, or picks the less or the greater of them.
pub fn is_test(alu: Alu) -> bool {
    is_comparison(alu) || matches!(alu, UMin | UMax | SMin | SMax | FMin | FMax)
}

pub fn is_comparison(alu: Alu) -> bool {
    matches!(alu, Eq | ULess | SLess | FEq | FLess | FLessEq | FLessOrGreater)
}

/// Whether a GPU may round its result.
pub(super) fn rounds(alu: Alu) -> bool {
    matches!(
        alu,
        FAdd | FMul | FDiv | Sqrt | InverseSqrt | Exp2 | Log2 | Sin | Cos | Tanh | Asin | Atan2
    )
}

fn keeps_floats(alu: Alu) -> bool {
    rounds(alu) || matches!(alu, FResize | FNeg | FAbs | FMin | FMax | Floor | Ceil | Trunc | Round)
}

pub fn reads_floats(alu: Alu) -> bool {
    keeps_floats(alu)
        || matches!(alu, FEq | FLess | FLessEq | FLessOrGreater | FloatToU | FloatToS)
        || matches!(alu, FReciprocal | Nearest | Approximately)
}

pub fn gives_floats(alu: Alu) -> bool {
    keeps_floats(alu) || matches!(alu, UToFloat | SToFloat)
}

/// Other than booleans, addresses, and what only stands for a cost.
pub(super) fn gives_integers(alu: Alu) -> bool {
    let is_apart = matches!(alu, Select | Offset | Reciprocal | Guessed | Keep);
    matches!(alu, FloatToU | FloatToS)
        || !(reads_floats(alu) || gives_floats(alu) || is_comparison(alu) || is_apart)
}
