//! Kernels whose SPIR-V is damaged at random.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::property::inspect_and_check;
use crate::support::glsl;

#[test]
fn a_damaged_kernel_is_inspected_alike_each_time_and_never_blamed_beside_itself() {
    let body = "uint a[4]; mat2 m = inverse(mat2(i, 1, 2, src[i]));
        for (uint k = 0u; k < i % 4u; k++) { switch (k) { case 1u: a[k] = f(k); break; default: s[lane] = k; } }
        barrier(); if (subgroupElect()) dst[i / 2u] = uint(pow(m[0].y, 1.5));
        dst[i] = a[lane % 4u] + s[0] + uint(m[lane % 2u].x) + atomicAdd(s[1], 1u);";
    let plain = glsl("shared uint s[64]; uint f(uint x) { return x > 2u ? x / 3u : x; }", body);
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for shader in [plain.optimised(), plain] {
        assert!(inspect_and_check(&shader.1));
        let whole = shader.1.as_chunks::<4>().0;
        let mut inspected = 0;
        for _ in 0..500 {
            let mut words = whole.to_vec();
            let at = random.random_range(0..whole.len());
            let near =
                u32::from_le_bytes(whole[at]).wrapping_add_signed(random.random_range(-3..4));
            let other = whole[random.random_range(0..whole.len())];
            words[at] = [random.random(), near.to_le_bytes(), other][random.random_range(0..3)];
            inspected += u32::from(inspect_and_check(words.as_flattened()));
        }
        // Damage that always ended the inspection early would test little.
        assert!((100..450).contains(&inspected), "{inspected}");
    }
}
