//! The host's part of an application's call. It runs on the calling thread alone.

use crate::column::Column;
use crate::layout::{Field, Layout};
use crate::resource_id::ResourceId;

pub(crate) struct HostInput {
    pub id: ResourceId,
    pub layout: Layout,
    pub columns: Vec<Column>,
}

impl HostInput {
    /// A plain array is uploaded from its column as it is.
    fn staged_bytes(&self) -> usize {
        if self.layout.is_one_column() { 0 } else { self.layout.bytes as usize }
    }
}

/// One build's filled resources, as a column for each member.
pub struct HostInputs(pub(crate) Vec<HostInput>);

impl HostInputs {
    /// Whether every member that the build declares has a column of its type and length.
    pub fn validate(&self) -> bool {
        self.0.iter().all(|HostInput { layout, columns, .. }| {
            let fits = |(field, column): (&Field, &Column)| {
                column.number == field.number && column.len() as u64 == layout.values(field)
            };
            layout.fields.len() == columns.len() && layout.fields.iter().zip(columns).all(fits)
        })
    }

    /// Lays the columns out in `staging`, as the build declares them. It only ever grows.
    pub fn pack(&self, staging: &mut Vec<u8>) {
        staging.resize(staging.len().max(self.0.iter().map(HostInput::staged_bytes).sum()), 0);
        let mut rest = &mut staging[..];
        for input in self.0.iter().filter(|input| input.staged_bytes() > 0) {
            let (own, later) = rest.split_at_mut(input.staged_bytes());
            input.layout.pack(&input.columns, own, false);
            rest = later;
        }
    }

    /// The bytes to upload, once [`Self::pack`] has filled `staging`.
    pub fn packed<'a>(
        &'a self,
        mut staging: &'a [u8],
    ) -> impl Iterator<Item = (ResourceId, &'a [u8])> {
        self.0.iter().map(move |input| {
            let (own, later) = staging.split_at(input.staged_bytes());
            staging = later;
            (input.id, if own.is_empty() { &input.columns[0].bytes[..] } else { own })
        })
    }
}
