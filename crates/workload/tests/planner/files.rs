//! Arrays as NumPy saves them.

use std::process::Command;

use shader_bench_workload::{BuildId, CaseSpec, Data};

use crate::support::*;

/// The bytes that `src`, 256 of `element`, gets from each array. `x` counts to 511 in pairs.
fn filled(element: &str, arrays: &[&str]) -> Vec<Result<Vec<u8>, String>> {
    let folder = tempfile::tempdir().unwrap();
    let script = format!(
        "import numpy as np\nx = np.arange(512).reshape(256, 2)\nfor i, a in enumerate([{}]): np.save(f'x{{i}}', a)",
        arrays.join(", ")
    );
    assert!(
        Command::new("python3")
            .args(["-c", &script])
            .current_dir(&folder)
            .status()
            .unwrap()
            .success()
    );
    let declarations = BUFFERS.replacen("u32", element, 1) + "struct Pair { größe: f32, b: f32 }";
    let builds = builds(&[&wgsl(&declarations, "_ = src[i]; dst[i] = i;")]);
    let fill = |index| {
        let text = WORKLOAD.replace("'bits'", &format!("{{ file = 'x{index}.npy' }}"));
        let spec = CaseSpec::all(&[workload_in(folder.path(), "w", &text)?], &profile())
            .unwrap()
            .remove(0);
        let case = spec.resolve(&builds).unwrap();
        spec.validate_data(&case).map_err(|error| error.to_string())?;
        let data =
            Data::new(&[case.builds.baseline().clone().ok()], folder.path(), 1, None).unwrap();
        Ok(data
            .contents(
                BuildId::BASELINE,
                data.plan(BuildId::BASELINE).unwrap().find("src").unwrap().0,
            )
            .unwrap()
            .to_vec())
    };
    (0..arrays.len()).map(fill).collect()
}

#[test]
fn arrays_in_any_byte_order_memory_order_or_type_give_the_same_values() {
    let wanted = Vec::from_iter((0..512u16).flat_map(|value| f32::from(value).to_le_bytes()));
    let plain = [
        "x.astype('<f4')",
        "x.astype('>f4')",
        "np.asfortranarray(x, '>f8')",
        "x * 1.0",
        "x",
        "x.ravel()",
    ];
    let structured = ["x.astype('f4').view([('größe', 'f4'), ('b', 'f4')]).ravel()"];
    for bytes in [filled("vec2f", &plain), filled("Pair", &structured)].concat() {
        assert!(bytes.unwrap() == wanted);
    }
}

#[test]
fn an_array_that_would_lose_values_is_refused() {
    let faults = [
        ("x * 1e300", "f32 cannot hold"),
        ("x + 2**24 + 1", "cannot hold 16777217 exactly"),
        ("x.T", "shape [2, 256]"),
        ("x[1:]", "510 values"),
        ("x * 1j", "no integer or float"),
        ("x.astype(object)", "Python objects"),
    ];
    for (index, error) in filled("vec2f", &faults.map(|(fill, _)| fill)).into_iter().enumerate() {
        let error = error.unwrap_err();
        assert_says(&error, &format!("w.toml:5: `src`: x{index}.npy"));
        assert_says(&error, faults[index].1);
    }
}
