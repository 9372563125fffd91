//! The texts and hashes by which the database knows things.

use serde::Serialize;
use sha2::{Digest, Sha256};

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("what is stored has only string keys")
}

pub fn sha256(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}

pub fn fingerprint(text: &str) -> [u8; 8] {
    Sha256::digest(text).as_chunks().0[0]
}
