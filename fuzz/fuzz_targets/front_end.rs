//! Any bytes as a SPIR-V module. Start it from a folder of `.spv` files.

#![no_main]

#[path = "../../crates/spirv/tests/front_end/property.rs"]
mod property;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    property::read_and_check(bytes);
});
