//! The connection to an executor, and the frames that cross it.

use std::io::Read;

/// Two lengths: that of the JSON, and that of the bytes after it.
const HEADER_BYTES: usize = 8;

/// Why an executor gave no reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Broken {
    Closed,
    /// It sent what no executor does.
    Malformed,
}

/// As it came from the executor.
pub struct Frame {
    pub json: Vec<u8>,
    pub bytes: Vec<u8>,
}

pub trait Link: Send {
    /// Sends a frame, which is `head` and then each of `contents`, and waits for the next one. A longer
    /// one than `most_bytes` is refused unread.
    fn exchange(
        &mut self,
        head: &[u8],
        contents: &[&[u8]],
        most_bytes: usize,
    ) -> Result<Frame, Broken>;
}

/// A frame up to its bytes, which then begin at a whole word.
pub fn head(json: &[u8], further_bytes: usize) -> Vec<u8> {
    let json_bytes = json.len().next_multiple_of(4);
    let word = |length: usize| u32::try_from(length).expect("no frame is that long").to_le_bytes();
    let mut head = [&word(json_bytes)[..], &word(further_bytes), json].concat();
    head.resize(HEADER_BYTES + json_bytes, b' ');
    head
}

/// Reads one frame.
pub fn read(reader: &mut impl Read, most_bytes: usize) -> Result<Frame, Broken> {
    let mut take = |length: usize| {
        let mut bytes = vec![0; length];
        reader.read_exact(&mut bytes).map(|()| bytes).map_err(|_| Broken::Closed)
    };
    let header = take(HEADER_BYTES)?;
    let [json_bytes, further_bytes] =
        [0, 1].map(|word| u32::from_le_bytes(header.as_chunks().0[word]) as usize);
    if json_bytes.saturating_add(further_bytes) > most_bytes {
        return Err(Broken::Malformed);
    }
    Ok(Frame { json: take(json_bytes)?, bytes: take(further_bytes)? })
}

/// A secret that the other end must show.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    pub fn random() -> Self {
        Self(format!("{:032x}", rand::random::<u128>()))
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    /// Takes as long wherever the first difference is.
    pub fn is(&self, shown: &[u8]) -> bool {
        let differences = self.0.bytes().zip(shown).map(|(own, other)| own ^ other);
        self.0.len() == shown.len() && differences.fold(0, |all, bits| all | bits) == 0
    }
}
