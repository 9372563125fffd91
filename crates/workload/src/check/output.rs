//! One checked buffer or texture, across both builds.

use rayon::prelude::*;
use shader_bench_record::Side;

use super::Poison;
use crate::column::Column;
use crate::fill::covers;
use crate::format::DataSpec;
use crate::layout::{Field, Layout, join};
use crate::{Case, Data, Role, Shape};
use shader_bench_builds::document::{InputError, choices};

/// A member that either build declares.
pub(super) struct Member {
    pub field: Field,
    /// That of the first build to declare it.
    pub layout: Layout,
    /// Its fill, if the buffer is updated in place.
    pub filled: Option<Column>,
}

impl Member {
    /// Its values before a call.
    pub fn start(&self, poison: Poison) -> Column {
        let length = self.layout.values(&self.field) as usize;
        self.filled.clone().unwrap_or_else(|| poison.column(self.field.number, length))
    }
}

pub(super) struct Output {
    pub name: String,
    pub spec: DataSpec,
    pub members: Vec<Member>,
    pub starts_as_poison: bool,
    /// A texture's width and height.
    pub image: Option<[u32; 2]>,
    /// The buffer and member that say how many rows count.
    pub counter: Option<(String, String)>,
}

impl Output {
    pub fn all(case: &Case, data: &Data) -> Result<Vec<Self>, InputError> {
        let file = &case.workload.file;
        let outputs = file.buffers.iter().chain(&file.textures).filter(|(_, spec)| spec.output);
        outputs.map(|(name, spec)| Self::new(case, data, name, spec)).collect()
    }

    fn new(case: &Case, data: &Data, name: &str, spec: &DataSpec) -> Result<Self, InputError> {
        let (name, spec, at) = (name.to_owned(), spec.clone(), case.place_of(name));
        let mut output = Self {
            name,
            spec,
            members: Vec::new(),
            starts_as_poison: false,
            image: None,
            counter: None,
        };
        for side in Side::BOTH {
            let Some((_, resource)) = data.find(side, &output.name) else { continue };
            output.starts_as_poison = resource.role == Role::Output;
            if let Shape::Texture { width, height, .. } = resource.shape {
                output.image = Some([width, height]);
            }
            for field in &resource.layout.fields {
                let is_skipped =
                    output.spec.unchecked.iter().any(|member| covers(member, &field.name));
                if !is_skipped
                    && !output.members.iter().any(|member| member.field.name == field.name)
                {
                    let filled = data.column(side, resource, field).cloned();
                    output.members.push(Member {
                        field: field.clone(),
                        layout: resource.layout.clone(),
                        filled,
                    });
                }
            }
        }
        let fields = || output.members.iter().map(|member| &member.field);
        if output.members.is_empty() {
            return Err(at
                .key("unchecked")
                .error("no member is left to check\n  use `check = false` instead of `output`"));
        }
        if output.spec.tolerance.is_some() && fields().all(|field| field.number.is_integer()) {
            return Err(at
                .key("tolerance")
                .error("integers must match exactly, so they take no tolerance"));
        }
        if (output.spec.unordered || output.spec.count.is_some())
            && !fields().any(|field| field.in_rows)
        {
            return Err(at.error("`unordered` and `count` need an array"));
        }
        output.counter = output
            .spec
            .count
            .as_deref()
            .map(|count| counter(data, count))
            .transpose()
            .map_err(|cause| at.key("count").error(cause))?;
        Ok(output)
    }

    /// An unordered output is compared after sorting, where two patterns would sort apart.
    pub fn poison(&self, wanted: Poison) -> Poison {
        if self.spec.unordered { Poison::First } else { wanted }
    }

    /// Keeps the first `count` rows, and sorts the rows if their order is free.
    pub fn arrange(&self, columns: &mut [Column], count: Option<u64>) {
        let rows = self.members.iter().zip(columns).filter(|(member, _)| member.field.in_rows);
        let mut rows: Vec<_> =
            rows.map(|(member, column)| (member.field.width() as usize, column)).collect();
        for (width, column) in &mut rows {
            column.truncate(
                count.map_or(usize::MAX, |count| (count as usize).saturating_mul(*width)),
            );
        }
        let length = rows.iter().map(|(width, column)| column.len() / width).min();
        let Some(length) = length.filter(|_| self.spec.unordered) else { return };
        // Integers go first: they are exact, so rounding cannot pair rows that they tell apart.
        rows.sort_by_key(|(_, column)| !column.number.is_integer());
        let key = |row: usize| {
            rows.iter().flat_map(move |(width, column)| {
                (row * width..(row + 1) * width).map(|index| sort_key(column, index))
            })
        };
        let mut order: Vec<_> = (0..length).collect();
        order.par_sort_unstable_by(|&a, &b| key(a).cmp(key(b)));
        for (width, column) in rows {
            let value = |index: usize| column.get(order[index / width] * width + index % width);
            *column = Column::from_fn(column.number, length * width, value);
        }
    }
}

/// NaNs of either sign go last together, since they count as equal.
fn sort_key(column: &Column, index: usize) -> i128 {
    let (number, bits) = (column.number, column.get(index));
    if number.value(bits).is_nan() {
        i128::MAX - i128::from(bits != Poison::First.bits(number))
    } else {
        number.rank(bits)
    }
}

fn counter(data: &Data, count: &str) -> Result<(String, String), String> {
    let mut found = None;
    for plan in Side::BOTH.into_iter().filter_map(|side| data.plan(side)) {
        let mut valid = Vec::new();
        for resource in plan.resources.iter().filter(|resource| resource.role != Role::Scratch) {
            let layout = &resource.layout;
            for field in layout
                .fields
                .iter()
                .filter(|field| field.number.is_integer() && layout.values(field) == 1)
            {
                let target = (resource.name.clone(), field.name.clone());
                valid.push((join(&resource.name, &field.name), target.clone()));
                valid.extend((layout.fields.len() == 1).then(|| (resource.name.clone(), target)));
            }
        }
        let Some((_, target)) = valid.iter().find(|(name, _)| name == count) else {
            let choices = choices(count, valid.iter().map(|(name, _)| &**name));
            return Err(format!(
                "`{count}` is no single integer in a buffer with a fill or an output\n  {choices}"
            ));
        };
        found = Some(target.clone());
    }
    found.ok_or_else(|| "no build can run".to_owned())
}
