//! A copy or a clear between passes.

use std::ops::Range;

use shader_bench_shader::Access;
use shader_bench_workload::format::{
    Amount, BindSpec, CopySpec, PartSpec, PassSpec, SiteSpec, SiteTable,
};
use shader_bench_workload::{self as workload, Codec};

use super::items::{Items, Role};
use crate::event::{Site, Transfer, View};
use crate::item::Item;

fn unless_zero(count: u32) -> Option<Amount> {
    (count > 0).then(|| count.into())
}

/// The item at one end. It is `Overwritten` where `access` is a write that leaves nothing of it.
fn item(
    items: &mut Items<'_>,
    site: &Site,
    transfer: &Transfer,
    access: Access,
) -> Result<usize, String> {
    let resource = &items.recording.resources[site.resource];
    let role = |is_whole: bool| match access {
        Access::Write if is_whole => Role::Overwritten("copy"),
        Access::Write => Role::Other("copy"),
        _ => Role::Other("source"),
    };
    if !resource.is_texture() {
        let is_whole = transfer.bytes.map(u64::from) == Some(resource.bytes & !3);
        return items.buffer(site.resource, role(is_whole));
    }
    if let Some(format) = &resource.decoded_from {
        return Err(format!("a copy of a texture in {format} cannot be replayed"));
    }
    let view = View { texture: site.resource, ..View::default() };
    let texture = resource.texture(&view)?;
    items.texture(&view, role(texture.levels == 1 && transfer.size == Some(texture.size)))
}

/// The bytes of an item that a transfer covers, if they are one run.
fn covered(item: &Item, site: &Site, transfer: &Transfer) -> Option<Range<u64>> {
    let Some(texture) = &item.texture else {
        let start = u64::from(site.offset);
        return Some(start..start + u64::from(transfer.bytes?));
    };
    let [width, height, layers] = transfer.size?;
    let level = site.level.into();
    let images = workload::View { level, levels: 1, layer: site.origin[2], layers };
    let range = item.ranges_of(images)?.pop()?;
    (texture.size_at(level)[..2] == [width, height]).then_some(range)
}

/// Finds the item at one end, and notes what is done to it.
fn end(
    items: &mut Items<'_>,
    site: &Site,
    transfer: &Transfer,
    access: Access,
) -> Result<(usize, SiteTable), String> {
    let index = item(items, site, transfer, access)?;
    let item = &mut items.all[index];
    item.is_raw = true;
    match covered(item, site, transfer) {
        Some(range) => item.access(range, access),
        None => item.access(0..item.bytes, Access::ReadWrite),
    }
    let table = SiteTable {
        name: item.name.clone(),
        offset: unless_zero(site.offset),
        bytes_per_row: site.bytes_per_row.and_then(unless_zero),
        rows_per_image: site.rows_per_image.and_then(unless_zero),
        level: unless_zero(site.level.into()),
        origin: (site.origin != [0; 3]).then(|| site.origin.map(Amount::from)),
    };
    if access == Access::Write {
        items.note_written(index, site.resource);
    }
    Ok((index, table))
}

fn shortest(table: SiteTable) -> SiteSpec {
    match table {
        SiteTable {
            name,
            offset: None,
            bytes_per_row: None,
            rows_per_image: None,
            level: None,
            origin: None,
        } => SiteSpec::Named(name),
        table => SiteSpec::Table(Box::new(table)),
    }
}

/// No shader declares a buffer that the page maps, so it holds what its source holds.
fn note_read_back(items: &mut Items<'_>, source: usize, copy: usize) {
    let format = items.all[source].texture.as_ref().map(|texture| texture.format);
    let number = match format {
        Some(format) if matches!(format.codec, None | Some(Codec::Bgra | Codec::Depth)) => {
            Some(format.number)
        }
        Some(_) => None,
        None => items.all[source].common_number(),
    };
    items.all[copy].number = number;
    items.all[copy].copy_of = Some(source);
    if items.all[source].is_written {
        items.read_back.push(copy);
    }
}

/// An entry of `passes`.
pub(super) fn of(items: &mut Items<'_>, transfer: &Transfer) -> Result<PassSpec, String> {
    let bytes = transfer.bytes.map(Amount::from);
    let Some(from) = &transfer.from else {
        let (_, SiteTable { name, offset, .. }) =
            end(items, &transfer.to, transfer, Access::Write)?;
        let part = PartSpec { name, offset, bytes, ..PartSpec::default() };
        return Ok(PassSpec { clear: Some(BindSpec::Part(Box::new(part))), ..PassSpec::default() });
    };
    let (source, from) = end(items, from, transfer, Access::Read)?;
    let (copy, to) = end(items, &transfer.to, transfer, Access::Write)?;
    if transfer.is_read_back {
        note_read_back(items, source, copy);
    }
    let size = transfer.size.map(|size| size.map(Amount::from));
    let copy = CopySpec { from: shortest(from), to: shortest(to), bytes, size };
    Ok(PassSpec { copy: Some(copy), ..PassSpec::default() })
}
