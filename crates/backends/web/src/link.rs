//! The connection to an executor, and the frames that cross it.

/// Two lengths: that of the JSON, and that of the bytes after it.
pub const HEADER_BYTES: usize = 8;

/// Why an executor gave no reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Broken {
    Closed,
    /// It sent what no executor does.
    Malformed,
}

pub trait Link: Send {
    /// Sends a frame, and waits for the next one. A longer one than `most_bytes` is refused unread.
    fn exchange(&mut self, frame: Vec<u8>, most_bytes: usize) -> Result<Vec<u8>, Broken>;
}

pub fn framed(json: &[u8], bytes: &[u8]) -> Vec<u8> {
    let length =
        |part: &[u8]| u32::try_from(part.len()).expect("no frame is that long").to_le_bytes();
    [&length(json)[..], &length(bytes), json, bytes].concat()
}

/// The lengths in a frame's header.
pub fn lengths(header: &[u8; HEADER_BYTES]) -> [usize; 2] {
    let words = header.as_chunks().0;
    [0, 1].map(|word| u32::from_le_bytes(words[word]) as usize)
}

/// A frame's JSON and its bytes.
pub fn parts(frame: &[u8]) -> Result<(&[u8], &[u8]), Broken> {
    let (header, rest) = frame.split_first_chunk().ok_or(Broken::Malformed)?;
    let [json_bytes, further_bytes] = lengths(header);
    let parts = rest.split_at_checked(json_bytes);
    parts.filter(|(_, bytes)| bytes.len() == further_bytes).ok_or(Broken::Malformed)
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
