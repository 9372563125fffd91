//! One set of a case's input values, and the bytes that each build gets.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use crate::build_id::{BuildId, PerBuild};
use crate::column::Column;
use crate::files::{self, Reader};
use crate::fill::{Fill, Stream};
use crate::host::{HostInput, HostInputs};
use crate::layout::{Layout, join};
use crate::number::Number;
use crate::plan::{Plan, Resource};
use crate::resource_id::{PerResource, ResourceId};

/// Contents for the GPU. Builds that lay a buffer out alike share one allocation.
pub type Bytes = Arc<Vec<u8>>;

/// A fill whose values cannot be made.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct FillError {
    /// The workload's name for the buffer or texture.
    pub item: String,
    pub cause: String,
}

#[derive(Clone)]
struct Filled {
    /// One for each field of the layout.
    columns: Vec<Column>,
    bytes: Bytes,
}

/// A build without a plan gets no data.
#[derive(Clone)]
pub struct Data {
    plans: PerBuild<Option<Arc<Plan>>>,
    filled: PerBuild<PerResource<Option<Filled>>>,
    /// The name under `[inputs]`, for a further set.
    set: Option<String>,
}

/// What decides a column's values, but for the seed. Builds that agree in it share the column.
#[derive(PartialEq)]
struct Recipe<'a> {
    number: Number,
    length: u64,
    fill: &'a Fill,
}

impl Data {
    /// The workload's own fills, or those of its further `set`. Files start from `folder`.
    pub fn new(
        plans: &[Option<Arc<Plan>>],
        folder: &Path,
        seed: u64,
        set: Option<&str>,
    ) -> Result<Self, FillError> {
        let files = &mut Reader::new(folder);
        let plans = plans.iter().cloned().collect();
        Self::build(&plans, set, |_, _, resource, index| {
            generate(resource, index, set, seed, files)
        })
    }

    /// The same values for other plans, if those have the same resources.
    pub fn for_plans(&self, plans: &[Option<Arc<Plan>>]) -> Option<Self> {
        fn resources(plan: &Option<Arc<Plan>>) -> Option<&PerResource<Resource>> {
            Some(&plan.as_ref()?.resources)
        }
        let is_alike = self.plans.iter().map(resources).eq(plans.iter().map(resources));
        is_alike.then(|| Self { plans: plans.iter().cloned().collect(), ..self.clone() })
    }

    /// The same fills, drawn with another seed. None if no fill is random.
    pub fn redrawn(&self, seed: u64) -> Result<Option<Self>, FillError> {
        let set = self.set.as_deref();
        let mut resources = self.plans.iter().flatten().flat_map(|plan| &plan.resources);
        if !resources.any(|resource| resource.fills_of(set).iter().any(Fill::is_random)) {
            return Ok(None);
        }
        let column = |build, id, resource: &Resource, index: usize| {
            if resource.fills_of(set)[index].is_random() {
                generate(resource, index, set, seed, &mut Reader::new(Path::new(".")))
            } else {
                Ok(self.columns(build, id)[index].clone())
            }
        };
        Self::build(&self.plans, set, column).map(Some)
    }

    /// The types of the floats that [`Self::nudged`] moves.
    pub fn nudgeable(&self) -> Vec<Number> {
        let resources = self.plans.iter().flatten().flat_map(|plan| &plan.resources);
        let fields = resources.flat_map(|resource| {
            resource.layout.fields.iter().zip(resource.fills_of(self.set.as_deref()))
        });
        let moved = fields.filter(|(field, fill)| is_nudged(field.number, fill));
        moved.map(|(field, _)| field.number).collect()
    }

    /// The same values, with each float of the data moved by up to `share` of itself. A stated
    /// constant moves by a step or two, as its rounding would. Whole numbers stay, since they
    /// are often sizes and indices.
    pub fn nudged(&self, share: f64, seed: u64) -> Result<Self, FillError> {
        let set = self.set.as_deref();
        Self::build(&self.plans, set, |build, id, resource, index| {
            let column = &self.columns(build, id)[index];
            let number = column.number;
            if !is_nudged(number, &resource.fills_of(set)[index]) {
                return Ok(column.clone());
            }
            let stream =
                Stream::new(seed, &join(&resource.name, &resource.layout.fields[index].name));
            Ok(Column::from_fn(number, column.len(), |at| {
                let value = number.value(column.get(at));
                if value.fract() == 0.0 || !value.is_finite() {
                    return column.get(at);
                }
                let is_stated = matches!(resource.fills_of(set)[index], Fill::Cycle(_));
                let share = if is_stated { share.min(f32::EPSILON.into()) } else { share };
                number.nearest(value * (1.0 + share * (2.0 * stream.unit(at) - 1.0)))
            }))
        })
    }

    /// `make` gets a build, one of its resources, and the index of a field.
    fn build(
        plans: &PerBuild<Option<Arc<Plan>>>,
        set: Option<&str>,
        mut make: impl FnMut(BuildId, ResourceId, &Resource, usize) -> Result<Column, FillError>,
    ) -> Result<Self, FillError> {
        let mut made = HashMap::<(&str, &str), Vec<(Recipe<'_>, Column)>>::new();
        let mut packed = HashMap::<&str, Vec<(&Resource, Filled)>>::new();
        let mut filled = plans.map(|_| Vec::new());
        for (build, plan) in plans.with_ids() {
            for (id, resource) in plan.iter().flat_map(|plan| plan.resources.with_ids()) {
                let twins = packed.entry(&resource.name).or_default();
                let twin = twins.iter().find(|(twin, _)| *twin == resource);
                if twin.is_some() || !resource.role.is_filled() {
                    filled[build].push(twin.map(|(_, filled)| filled.clone()));
                    continue;
                }
                let mut columns = Vec::new();
                for (field, fill) in resource.layout.fields.iter().zip(resource.fills_of(set)) {
                    let length = resource.layout.values(field);
                    let recipe = Recipe { number: field.number, length, fill };
                    let known = made.entry((&resource.name, &field.name)).or_default();
                    let position = known.iter().position(|(other, _)| *other == recipe);
                    let position = position.unwrap_or(known.len());
                    if position == known.len() {
                        let column = make(build, id, resource, columns.len())?;
                        let rounded = resource.layout.codec.map(|codec| codec.rounded(&column));
                        known.push((recipe, rounded.unwrap_or(column)));
                    }
                    columns.push(known[position].1.clone());
                }
                let own = Filled { bytes: resource.layout.packed(&columns), columns };
                twins.push((resource, own.clone()));
                filled[build].push(Some(own));
            }
        }
        let filled = filled.map(|own| own.iter().cloned().collect());
        Ok(Self { plans: plans.clone(), filled, set: set.map(str::to_owned) })
    }

    pub fn plan(&self, build: BuildId) -> Option<&Plan> {
        self.plans[build].as_deref()
    }

    /// The builds that have a plan.
    pub fn plans(&self) -> impl Iterator<Item = (BuildId, &Plan)> {
        self.plans.ids().filter_map(|build| Some((build, self.plan(build)?)))
    }

    /// A column for each field of a filled resource, and none for any other.
    pub fn columns(&self, build: BuildId, resource: ResourceId) -> &[Column] {
        self.filled[build][resource].as_ref().map_or(&[], |filled| &filled.columns)
    }

    /// What a filled resource holds before a call.
    pub fn contents(&self, build: BuildId, resource: ResourceId) -> Option<&Bytes> {
        self.filled[build][resource].as_ref().map(|filled| &filled.bytes)
    }

    /// The filled resources of one build, in the form that an application would hold them.
    pub fn host_inputs(&self, build: BuildId) -> HostInputs {
        let resources = self.plan(build).into_iter().flat_map(|plan| plan.resources.with_ids());
        let input = |(id, resource): (ResourceId, &Resource)| HostInput {
            id,
            layout: resource.layout.clone(),
            columns: self.columns(build, id).to_vec(),
        };
        HostInputs(resources.filter(|(_, resource)| resource.role.is_filled()).map(input).collect())
    }
}

/// Makes the columns that can fail to be made, to find bad input before anything is measured.
pub(crate) fn validate_fills(plans: &[&Plan], folder: &Path) -> Result<(), FillError> {
    const MAX_COMPUTED_BYTES: u64 = 256 << 20;
    let files = &mut Reader::new(folder);
    for (build, plan) in plans.iter().enumerate() {
        let is_new = |own: &&Resource| {
            plans[..build].iter().flat_map(|plan| &plan.resources).all(|other| other != *own)
        };
        for resource in plan.resources.iter().filter(is_new) {
            for set in
                [None].into_iter().chain(resource.further_fills.keys().map(|key| Some(&**key)))
            {
                for (index, fill) in resource.fills_of(set).iter().enumerate() {
                    let can_fail = match fill {
                        Fill::File { .. } => true,
                        Fill::Formula { .. } => resource.layout.bytes <= MAX_COMPUTED_BYTES,
                        _ => false,
                    };
                    // A build takes the values that an earlier one has for the member.
                    let field = &resource.layout.fields[index].name;
                    let mut earlier =
                        plans[..build].iter().filter_map(|plan| plan.find(&resource.name));
                    let is_shared = matches!(fill, Fill::File { name, .. } if files::is_raw(name))
                        && earlier.any(|(_, other)| other.layout.field(field).is_some());
                    if can_fail && !is_shared {
                        generate(resource, index, set, 0, files)?;
                    }
                }
            }
        }
    }
    Ok(())
}

fn is_nudged(number: Number, fill: &Fill) -> bool {
    match fill {
        Fill::Index => false,
        Fill::Cycle(_) => number == Number::F32,
        _ => number.is_float(),
    }
}

fn generate(
    resource: &Resource,
    index: usize,
    set: Option<&str>,
    seed: u64,
    files: &mut Reader<'_>,
) -> Result<Column, FillError> {
    let (item, field) = (resource.item(), &resource.layout.fields[index]);
    let name = join(item, &field.name);
    let column =
        resource.fills_of(set)[index].generate(&resource.layout, field, &name, seed, files);
    column.map_err(|cause| FillError { item: item.to_owned(), cause: format!("`{name}`: {cause}") })
}

impl Resource {
    /// What it holds before a call, on its own fills or on those of a further set. Files start from
    /// the current folder. None unless the host fills it.
    pub fn contents(&self, seed: u64, set: Option<&str>) -> Result<Option<Bytes>, FillError> {
        if !self.role.is_filled() {
            return Ok(None);
        }
        let files = &mut Reader::new(Path::new("."));
        let columns =
            (0..self.layout.fields.len()).map(|index| generate(self, index, set, seed, files));
        Ok(Some(self.layout.packed(&columns.collect::<Result<Vec<_>, _>>()?)))
    }

    fn fills_of(&self, set: Option<&str>) -> &[Fill] {
        set.and_then(|set| self.further_fills.get(set)).unwrap_or(&self.fills)
    }
}

impl Layout {
    /// The buffer that holds these columns, one for each field.
    pub fn packed(&self, columns: &[Column]) -> Bytes {
        if self.is_one_column() {
            return columns[0].bytes.clone();
        }
        let mut bytes = vec![0; self.bytes as usize];
        self.pack(columns, &mut bytes, true);
        Arc::new(bytes)
    }
}
