//! Any bytes as a page's recording. Start it from a copy of `crates/capture/tests/recordings`.

#![no_main]

use shader_bench_capture::{Folder, Recording};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(recording) = Recording::parse(bytes) {
        let scratch = tempfile::tempdir().expect("there is a temporary folder");
        _ = Folder::new(scratch.path()).and_then(|folder| folder.write(&recording));
    }
});
