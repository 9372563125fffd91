//! Reads the copies and clears of recordings that have no snapshots around them.

use crate::event::{BareTransfer, Copies, Event, Site, Snapshots, Transfer};

impl BareTransfer {
    /// The copy of a pass's result that left `blob`, if it was one.
    fn as_copy(&self, earlier: &[Event], blob: usize, blobs: &[Vec<u8>]) -> Option<Copies> {
        let from = self.from?;
        let mut passes = earlier.iter().rev().filter_map(Event::pass);
        let source = passes.find_map(|pass| pass.snapshots.after(from))?;
        let transfer = Transfer {
            from: Some(Site { resource: from, ..Site::default() }),
            to: Site { resource: self.to, ..Site::default() },
            bytes: Some(blobs[blob].len().try_into().ok()?),
            ..Transfer::default()
        };
        blobs[source].starts_with(&blobs[blob]).then(|| Copies {
            transfers: vec![transfer],
            refusal: None,
            snapshots: Snapshots { before: vec![(from, source)], after: vec![(self.to, blob)] },
        })
    }
}

/// Makes a whole copy of each one that the passes' snapshots show, and drops each one that does
/// not lie between a pass and another that reads its result.
pub(crate) fn complete(events: &mut Vec<Event>, blobs: &[Vec<u8>]) {
    for index in (0..events.len()).rev() {
        let Event::Transfer(bare) = &events[index] else { continue };
        let (earlier, later) = events.split_at(index);
        let mut readers = later.iter().filter_map(Event::pass);
        let blob = readers.find_map(|pass| pass.snapshots.before(bare.to));
        match blob.filter(|_| earlier.iter().any(|event| event.pass().is_some())) {
            None => drop(events.remove(index)),
            Some(blob) => {
                if let Some(copies) = bare.as_copy(earlier, blob, blobs) {
                    events[index] = Event::Copies(copies);
                }
            }
        }
    }
}
