//! What the dispatches of one group have in common: all but where their data lie, and what they are.

use shader_bench_layer::Wire;
use shader_bench_layer::protocol::{Bound, Dispatch, Range, View};

use super::formats;
use super::kernel::{Binding, Code};

pub(super) struct Shape {
    /// None for an indirect call.
    pub groups: Option<[u32; 3]>,
    pub push_constants: Vec<u8>,
    /// As the dispatch's. A range's `memory` and a view's `image` are the number of an *item*: a
    /// buffer or a texture of the workload. That is the position of the first binding to have it.
    pub bound: Vec<Bound>,
}

/// Ranges share a buffer if they are the same, or if the kernel can write what another one reaches.
/// A kernel that works in place must be replayed in place.
fn share_a_buffer(first: (&Binding, &Range), second: (&Binding, &Range)) -> bool {
    let is_either_written = first.0.is_written() || second.0.is_written();
    first.0.is_storage_buffer()
        && second.0.is_storage_buffer()
        && (first.1 == second.1 || is_either_written && first.1.overlaps(second.1))
}

/// For each binding, the first one that has the same item.
fn items(bindings: &[Binding], bound: &[Bound]) -> Result<Vec<usize>, String> {
    let mut items = Vec::from_iter(0..bound.len());
    let all = Vec::from_iter(bindings.iter().zip(bound).enumerate());
    for (at, (binding, own)) in &all {
        for (earlier, (other_binding, other)) in &all[..*at] {
            let is_either_written = binding.is_written() || other_binding.is_written();
            let is_shared = match (own.range.zip(other.range), own.view.zip(other.view)) {
                (Some((own, other)), _) => share_a_buffer((binding, &own), (other_binding, &other)),
                (_, Some((own, other))) if own == other => true,
                (_, Some((own, other))) if is_either_written && own.overlaps(&other) => {
                    return Err("it writes an image that it also binds through another view".into());
                }
                _ => false,
            };
            if is_shared {
                let kept = items[*at].min(items[*earlier]);
                let joined = items[*at].max(items[*earlier]);
                items.iter_mut().filter(|item| **item == joined).for_each(|item| *item = kept);
            }
        }
    }
    Ok(items)
}

/// Cuts each range down to what the shader can reach.
pub(super) fn trim(code: &Code, bound: &mut [Bound]) {
    for (binding, bound) in code.bindings.iter().zip(bound) {
        if let Some((range, reach)) = bound.range.as_mut().zip(binding.reach()) {
            range.bytes = range.bytes.min(reach.next_multiple_of(16));
        }
    }
}

impl Shape {
    /// The error says why the dispatch cannot be replayed.
    pub fn of(code: &Code, dispatch: &Dispatch) -> Result<Self, String> {
        let all = &dispatch.bound;
        let items = items(&code.bindings, all)?;
        let start = |item| {
            let sharers = all.iter().zip(&items).filter(|(_, own)| **own == item);
            sharers.filter_map(|(bound, _)| Some(bound.range?.offset)).min().unwrap_or(0)
        };
        let placed = |(bound, &item): (&Bound, &usize)| {
            bound.view.as_ref().map(formats::texture).transpose()?;
            let number = item as u64;
            Ok(Bound {
                range: bound.range.map(|own| Range {
                    memory: number,
                    offset: own.offset - start(item),
                    ..own
                }),
                view: bound.view.map(|own| View { image: number, level: 0, layer: 0, ..own }),
                sampler: bound.sampler,
            })
        };
        Ok(Self {
            groups: dispatch.groups,
            push_constants: code.declared(&dispatch.push_constants),
            bound: all.iter().zip(&items).map(placed).collect::<Result<_, String>>()?,
        })
    }

    /// Equal for equal shapes.
    pub fn key(&self) -> Vec<u8> {
        let mut key = Vec::new();
        let all = (self.groups, (self.push_constants.clone(), self.bound.clone()));
        all.put(&mut key).expect("memory takes any write");
        key
    }

    /// The bytes of its item that a binding has. None for a sampler.
    pub fn span(&self, binding: usize) -> Option<Range> {
        let Bound { range, view, .. } = self.bound[binding];
        range.or_else(|| {
            let view = view?;
            Some(Range {
                memory: view.image,
                offset: 0,
                bytes: formats::texture(&view).ok()?.bytes(),
            })
        })
    }

    /// Each binding that has an item, with its span there.
    pub fn spans(&self) -> impl Iterator<Item = (usize, Range)> {
        (0..self.bound.len()).filter_map(|binding| Some((binding, self.span(binding)?)))
    }

    /// Of the chosen bindings, those that must be copied to have the bytes of them all.
    pub fn covering(&self, is_chosen: impl Fn(usize) -> bool) -> Vec<(usize, Range)> {
        let mut chosen = Vec::from_iter(self.spans().filter(|(binding, _)| is_chosen(*binding)));
        chosen.sort_by_key(|(_, span)| std::cmp::Reverse(span.bytes));
        let mut covering = Vec::<(usize, Range)>::new();
        for (binding, span) in chosen {
            let holds = |(_, outer): &(usize, Range)| {
                outer.memory == span.memory
                    && outer.offset <= span.offset
                    && span.end() <= outer.end()
            };
            if !covering.iter().any(holds) {
                covering.push((binding, span));
            }
        }
        covering
    }
}
