//! Compiles this crate once more, as the shared library that `LIBRARY` then holds. Stable Cargo
//! cannot hand one crate's library to another.

use std::env;
use std::path::Path;
use std::process::Command;

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"))
}

fn main() {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-check-cfg=cfg(is_shared_library)");
    let library = Path::new(&variable("OUT_DIR")).join("layer.so");
    if variable("CARGO_CFG_TARGET_OS") != "linux" || variable("CARGO_CFG_TARGET_ENV") != "gnu" {
        return std::fs::write(library, []).expect("OUT_DIR can be written");
    }
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(["src/lib.rs", "--crate-name=shader_bench_layer", "--crate-type=cdylib"]);
    rustc.args(["--edition=2024", "--cfg=is_shared_library", "--cap-lints=allow"]);
    rustc.args(["-Cpanic=abort", "-Cstrip=symbols"]);
    // The loader unloads a layer with each instance, and the connection must outlast that.
    rustc.arg("-Clink-arg=-Wl,-z,nodelete");
    rustc.args((variable("PROFILE") == "release").then_some("-Copt-level=2"));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.arg("--target").arg(variable("TARGET")).arg("-o").arg(library);
    assert!(rustc.status().expect("rustc starts").success(), "the layer does not compile");
}
