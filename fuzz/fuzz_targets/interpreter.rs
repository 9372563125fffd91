//! Any bytes as a SPIR-V kernel, which is reflected, planned and interpreted. Start it from a folder
//! of kernels that read a buffer at binding 0 and write one at binding 1.

#![no_main]

#[path = "../../crates/inspect/tests/inspect/property.rs"]
mod property;
#[allow(dead_code, reason = "the rest serves the tests")]
#[path = "../../crates/inspect/tests/inspect/support.rs"]
mod support;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    property::inspect_and_check(bytes);
});
