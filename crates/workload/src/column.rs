use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::number::Number;

/// Values handled by one task of a parallel loop.
pub const CHUNK: usize = 1 << 15;

/// Every value of one field, without padding, in little-endian order.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub number: Number,
    pub bytes: Arc<Vec<u8>>,
}

#[inline]
pub(crate) fn load(bytes: &[u8], width: usize, index: usize) -> u64 {
    fn exactly<const WIDTH: usize>(bytes: &[u8], index: usize) -> u64 {
        let mut word = [0; 8];
        word[..WIDTH].copy_from_slice(&bytes[index * WIDTH..][..WIDTH]);
        u64::from_le_bytes(word)
    }
    match width {
        1 => exactly::<1>(bytes, index),
        2 => exactly::<2>(bytes, index),
        4 => exactly::<4>(bytes, index),
        _ => exactly::<8>(bytes, index),
    }
}

fn generate<const WIDTH: usize>(bytes: &mut [u8], bits: &(impl Fn(usize) -> u64 + Sync)) {
    let values = bytes.as_chunks_mut::<WIDTH>().0;
    values.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, values)| {
        for (index, value) in (chunk * CHUNK..).zip(values) {
            value.copy_from_slice(&bits(index).to_le_bytes()[..WIDTH]);
        }
    });
}

impl Column {
    pub fn new(number: Number, bytes: Vec<u8>) -> Self {
        Self { number, bytes: Arc::new(bytes) }
    }

    pub fn from_fn(number: Number, length: usize, bits: impl Fn(usize) -> u64 + Sync) -> Self {
        let mut bytes = vec![0; length * number.bytes()];
        match number.bytes() {
            1 => generate::<1>(&mut bytes, &bits),
            2 => generate::<2>(&mut bytes, &bits),
            4 => generate::<4>(&mut bytes, &bits),
            _ => generate::<8>(&mut bytes, &bits),
        }
        Self::new(number, bytes)
    }

    /// Fails with the first index at which `bits` does, and its error.
    pub fn try_from_fn(
        number: Number,
        length: usize,
        bits: impl Fn(usize) -> Result<u64, String> + Sync,
    ) -> Result<Self, String> {
        let first_failure = AtomicUsize::new(length);
        let column = Self::from_fn(number, length, |index| {
            if index > first_failure.load(Ordering::Relaxed) {
                return 0;
            }
            bits(index).unwrap_or_else(|_| {
                first_failure.fetch_min(index, Ordering::Relaxed);
                0
            })
        });
        let index = first_failure.into_inner();
        match (index < length).then(|| bits(index)) {
            Some(Err(cause)) => Err(format!("at index {index}: {cause}")),
            _ => Ok(column),
        }
    }

    pub fn len(&self) -> usize {
        self.bytes.len() / self.number.bytes()
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    #[inline]
    pub fn get(&self, index: usize) -> u64 {
        load(&self.bytes, self.number.bytes(), index)
    }

    pub fn set(&mut self, index: usize, bits: u64) {
        let width = self.number.bytes();
        Arc::make_mut(&mut self.bytes)[index * width..][..width]
            .copy_from_slice(&bits.to_le_bytes()[..width]);
    }

    pub fn truncate(&mut self, length: usize) {
        if length < self.len() {
            *self = Self::new(self.number, self.bytes[..length * self.number.bytes()].to_vec());
        }
    }

    /// The values in another type. A float may be rounded; nothing else may be lost.
    pub fn convert(&self, to: Number) -> Result<Self, String> {
        let from = self.number;
        if from == to || from == to.stored() {
            return Ok(Self { number: to, bytes: self.bytes.clone() });
        }
        Self::try_from_fn(to, self.len(), |index| {
            let bits = self.get(index);
            if !from.is_integer() {
                return to.encode(from.value(bits));
            }
            let whole = from.integer(bits);
            let converted = to.encode_integer(from.integer(bits))?;
            let is_exact = to.is_integer() || to.value(converted) as i128 == whole;
            if is_exact { Ok(converted) } else { Err(format!("{to} cannot hold {whole} exactly")) }
        })
    }
}
