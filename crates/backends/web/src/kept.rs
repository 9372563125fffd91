//! The long contents that both ends hold.
//!
//! A check writes the same inputs again and again, and mostly reads what it has written or read
//! before. Those contents then need not cross again.

use std::collections::VecDeque;
use std::sync::Arc;

pub type Contents = Arc<Vec<u8>>;

/// Shorter contents cost less to send than to look for.
const LEAST_BYTES: usize = 16 << 10;

/// `N` is the executor's name for its copy.
pub struct Kept<N> {
    /// The last to be used comes last.
    entries: VecDeque<(Contents, N)>,
    most_bytes: usize,
}

impl<N: Copy> Kept<N> {
    pub fn new(most_bytes: usize) -> Self {
        Self { entries: VecDeque::new(), most_bytes }
    }

    /// The latest first.
    pub fn of_length(&self, length: usize) -> Vec<(Contents, N)> {
        self.entries
            .iter()
            .rev()
            .filter(|(contents, _)| contents.len() == length)
            .cloned()
            .collect()
    }

    /// Notes a use of these contents. Gives the copies that the executor may now forget.
    pub fn keep(&mut self, contents: Contents, name: N) -> Vec<N> {
        let length = contents.len();
        if !(LEAST_BYTES..=self.most_bytes).contains(&length) || !length.is_multiple_of(4) {
            return vec![name];
        }
        self.entries.retain(|(other, _)| !Arc::ptr_eq(other, &contents));
        self.entries.push_back((contents, name));
        let mut forgotten = Vec::new();
        while self.entries.iter().map(|(kept, _)| kept.len()).sum::<usize>() > self.most_bytes {
            forgotten.extend(self.entries.pop_front().map(|(_, oldest)| oldest));
        }
        forgotten
    }
}
