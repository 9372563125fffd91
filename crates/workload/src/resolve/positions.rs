//! Matches the variables that no name finds, by where they are bound and what they hold.

use std::mem::{Discriminant, discriminant};

use shader_bench_shader::{Access, Slot, Variable};

use crate::layout::Layout;
use crate::number::Number;

/// Something that no variable has taken yet.
pub(super) struct Spare<'a> {
    /// None for a variable of the guide that nothing supplies.
    pub key: Option<&'a str>,
    pub noun: &'static str,
    /// Its `binding` in the workload.
    pub stated: Option<[u32; 2]>,
    /// The variable that took it in the guide.
    pub model: Option<&'a Variable>,
}

pub(super) fn noun(variable: &Variable) -> &'static str {
    match variable.slot {
        Slot::Uniform(_) | Slot::Storage { .. } => "buffer",
        Slot::Texture { .. } | Slot::StorageTexture { .. } => "texture",
        Slot::Sampler { .. } => "sampler",
    }
}

pub(super) fn place(variable: &Variable) -> [u32; 2] {
    [variable.group, variable.binding]
}

/// A declaration, less all that compilers change: names, offsets and the grouping of scalars.
#[derive(PartialEq)]
struct Outline {
    slot: Discriminant<Slot>,
    is_writable: bool,
    compares: bool,
    /// Each run of one kind of scalar, with whether it repeats in elements, and its length.
    scalars: Vec<(Number, bool, u64)>,
}

fn outline(variable: &Variable) -> Outline {
    let (fields, is_writable) = match &variable.slot {
        Slot::Uniform(ty) => (Layout::of(ty).0.fields, false),
        Slot::Storage { ty, writable } => (Layout::of(ty).0.fields, *writable),
        Slot::StorageTexture { access, .. } => (Vec::new(), *access != Access::Read),
        Slot::Texture { .. } | Slot::Sampler { .. } => (Vec::new(), false),
    };
    let runs = fields.chunk_by(|a, b| (a.number, a.in_rows) == (b.number, b.in_rows));
    let scalars = runs.map(|run| {
        (
            run[0].number,
            run[0].in_rows,
            run.iter().map(|field| field.width()).fold(0, u64::saturating_add),
        )
    });
    let compares = matches!(variable.slot, Slot::Sampler { compares: true, .. });
    Outline {
        slot: discriminant(&variable.slot),
        is_writable,
        compares,
        scalars: scalars.collect(),
    }
}

pub(super) struct Placing {
    /// For each variable, the position of its spare.
    pub spares: Vec<usize>,
    pub has_moved: bool,
}

/// The first way that accounts for every variable. Bindings are trusted while the declarations
/// there agree, so that code which uses the wrong buffer is not mended by a match.
pub(super) fn assign(variables: &[&Variable], spares: &[Spare<'_>]) -> Option<Placing> {
    let stated = |spare: &Spare<'_>| spare.stated;
    let guided = |spare: &Spare<'_>| spare.model.map(place);
    let is_same = |a: &Variable, b: &Variable| outline(a) == outline(b);
    let is_any = |_: &Variable, _: &Variable| true;
    let stayed = |spares| Placing { spares, has_moved: false };
    let moved = |spares| Placing { spares, has_moved: true };
    [&is_same as Likeness<'_>, &is_any].into_iter().find_map(|is_like| {
        by_place(variables, spares, stated, is_like)
            .or_else(|| by_place(variables, spares, guided, is_like))
            .map(stayed)
            .or_else(|| by_order(variables, spares, is_like).map(moved))
    })
}

type Likeness<'a> = &'a dyn Fn(&Variable, &Variable) -> bool;

fn by_place(
    variables: &[&Variable],
    spares: &[Spare<'_>],
    place_of: fn(&Spare<'_>) -> Option<[u32; 2]>,
    is_like: Likeness<'_>,
) -> Option<Vec<usize>> {
    let find = |&variable: &&Variable| {
        let mut there = (0..spares.len()).filter(|&at| {
            let spare = &spares[at];
            (place_of(spare), spare.noun) == (Some(place(variable)), noun(variable))
                && spare.model.is_none_or(|model| is_like(variable, model))
        });
        let first = there.next()?;
        // Passes may have different buffers at one binding. The guide's come first.
        let is_rival = |at: usize| spares[at].model.is_some() == spares[first].model.is_some();
        (!there.any(is_rival)).then_some(first)
    };
    variables.iter().map(find).collect()
}

/// Bindings that moved keep their order among those that are alike, and read or written alike.
fn by_order(
    variables: &[&Variable],
    spares: &[Spare<'_>],
    is_like: Likeness<'_>,
) -> Option<Vec<usize>> {
    let role = |variable: &Variable| (noun(variable), variable.access == Access::Read);
    let find = |(position, &variable): (usize, &&Variable)| {
        let is_peer = |other: &Variable| role(other) == role(variable) && is_like(variable, other);
        let is_open =
            |at: &usize| spares[*at].model.is_some_and(|model| model.used && is_peer(model));
        let theirs: Vec<_> = (0..spares.len()).filter(is_open).collect();
        let peers = |among: &[&Variable]| among.iter().filter(|other| is_peer(other)).count();
        (theirs.len() == peers(variables)).then(|| theirs[peers(&variables[..position])])
    };
    variables.iter().enumerate().map(find).collect()
}
