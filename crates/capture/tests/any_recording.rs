//! Whatever a recording holds, reading it gives workloads or an error, and never a panic.

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use shader_bench_capture::{CaptureError, Folder, Recording, Summary};

/// A dispatch, a copy and a draw.
const FRAME: &[u8] = include_bytes!("recordings/frame.capture");

fn read(bytes: &[u8]) -> Result<Summary, CaptureError> {
    let recording = Recording::parse(bytes)?;
    let scratch = tempfile::tempdir().unwrap();
    Folder::new(&scratch.path().join("out"))?.write(&recording)
}

/// The JSON pointer of each value within this one.
fn pointers(value: &Value, own: &str) -> Vec<String> {
    let inner: Vec<_> = match value {
        Value::Array(items) => {
            (0..).zip(items).map(|(at, item): (u32, _)| (at.to_string(), item)).collect()
        }
        Value::Object(members) => members.iter().map(|(key, item)| (key.clone(), item)).collect(),
        _ => Vec::new(),
    };
    let below = inner.into_iter().flat_map(|(key, item)| pointers(item, &format!("{own}/{key}")));
    below.chain([own.to_owned()]).collect()
}

/// Mostly a value of the same type, so that the recording gets past the parser.
fn other_than(value: &Value, random: &mut ChaCha8Rng) -> Value {
    let numbers = [0, 1, 2, 3, 4, 5, 7, 8, 16, 255, 65_535, -1, u32::MAX.into(), i64::MAX];
    let words = "3d 1d uint32 r8unorm rgba32float stencil8 depth24plus-stencil8 rgba8unorm-srgb \
                 bc1-rgba-unorm unorm8x4 instance line-strip ../x";
    match value {
        _ if random.random_ratio(1, 10) => Value::Null,
        Value::Bool(flag) => json!(!flag),
        Value::String(_) => json!(Vec::from_iter(words.split(' ')).choose(random)),
        Value::Array(items) => {
            let length = random.random_range(0..=items.len() + 1);
            (0..length).filter_map(|_| items.choose(random).cloned()).collect()
        }
        _ => json!(numbers.choose(random)),
    }
}

#[test]
fn a_recording_with_any_values_is_written_or_refused() {
    let summary = read(FRAME).unwrap();
    assert_eq!(summary.workloads.len(), 3, "{:?}", summary.notes);

    let [format, json, data] = Vec::from_iter(FRAME.splitn(3, |&byte| byte == b'\n'))[..] else {
        panic!("the recording has three parts")
    };
    let sound: Value = serde_json::from_slice(json).unwrap();
    let places = pointers(&sound, "");
    let cases: u64 = std::env::var("RECORDINGS").map_or(600, |count| count.parse().unwrap());
    let mut written = 0;
    for seed in 0..cases {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut changed = sound.clone();
        for _ in 0..random.random_range(1..=3) {
            if let Some(value) = changed.pointer_mut(places.choose(&mut random).unwrap()) {
                *value = other_than(value, &mut random);
            }
        }
        let bytes = [format, changed.to_string().as_bytes(), data].join(&b'\n');
        let outcome = std::panic::catch_unwind(|| read(&bytes));
        written += u64::from(outcome.unwrap_or_else(|_| panic!("seed {seed}: {changed}")).is_ok());
    }
    assert!(written > cases / 4, "only {written} got as far as a workload");
}

#[test]
fn a_recording_that_is_cut_short_anywhere_is_refused() {
    for length in 0..FRAME.len() {
        assert!(Recording::parse(&FRAME[..length]).is_err(), "{length}");
    }
}
