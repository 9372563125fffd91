//! One checked buffer or texture, across all builds.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use shader_bench_workload::{
    Bytes, CheckSpec, Codec, Column, Data, Field, Layout, Number, OutputSpec, Packing, PerResource,
    Plan, Resource, Role, join,
};

use crate::pattern::Axis;
use crate::poison::Poison;

/// A member that some build declares.
pub(crate) struct Member {
    pub field: Field,
    /// That of the first build to declare it.
    pub layout: Arc<Layout>,
    /// What its values are compared as, which differs from the field's type if it is packed.
    pub number: Number,
}

impl Member {
    /// Compared values in one value of the field.
    pub fn parts(&self) -> usize {
        self.field.number.bytes() / self.number.bytes()
    }

    /// Compared values in one row.
    pub fn width(&self) -> usize {
        self.field.width() as usize * self.parts()
    }

    /// Compared values in the whole buffer.
    pub fn length(&self) -> usize {
        self.layout.values(&self.field) as usize * self.parts()
    }

    /// How many components repeat through its values, each of which may have a scale of its own.
    pub fn lanes(&self) -> usize {
        const MOST: usize = 16;
        let innermost = self.field.levels.last().map_or(1, |&(count, _)| count as usize);
        let choices = [self.width(), innermost * self.parts()];
        choices.into_iter().find(|lanes| (1..=MOST).contains(lanes)).unwrap_or(1)
    }

    /// The field's values as they are compared.
    pub fn view(&self, column: &Column) -> Column {
        Column { number: self.number, bytes: column.bytes.clone() }
    }
}

/// What a call left in a build's resources. Those that were not read are empty.
pub(crate) type Contents = PerResource<Bytes>;

pub(crate) struct Output {
    pub spec: OutputSpec,
    pub members: Vec<Member>,
    /// Whether it starts as its fill, and not as poison.
    pub is_in_place: bool,
    pub is_image: bool,
    /// Whether every poison comes back from the device as it went there.
    pub holds_poison: bool,
    /// The marked poison in the first layout that it was made for. Most calls start with it.
    marked: OnceLock<(Layout, Bytes)>,
}

fn compared_as(spec: &OutputSpec, field: &Field) -> Number {
    match spec.packing(field) {
        Some(Packing::F32) => Number::F32,
        Some(Packing::F16) => Number::F16,
        Some(Packing::Unorm8) => Number::Unorm8,
        None => field.number,
    }
}

/// What an output of one of `data`'s builds holds before the first checked call.
pub fn first_poison(checks: &CheckSpec, data: &Data, resource: &Resource) -> Option<Bytes> {
    let spec = checks.outputs.iter().find(|spec| spec.name == resource.name)?;
    let plans: Vec<_> = data.plans().map(|(_, plan)| plan).collect();
    Some(Output::new(spec, &plans).poisoned(resource, Poison::Marked))
}

impl Output {
    pub fn new(spec: &OutputSpec, plans: &[&Plan]) -> Self {
        let mut layouts = HashMap::<*const Layout, Arc<Layout>>::new();
        let member = |(layout, field): (&Layout, &Field)| Member {
            field: field.clone(),
            layout: layouts.entry(layout).or_insert_with(|| Arc::new(layout.clone())).clone(),
            number: compared_as(spec, field),
        };
        let resource = plans.iter().find_map(|plan| Some(plan.find(&spec.name)?.1));
        let texture = resource.and_then(|resource| resource.shape.texture());
        Self {
            members: spec.members(plans).into_iter().map(member).collect(),
            is_in_place: resource.is_some_and(|resource| resource.role != Role::Output),
            is_image: texture.is_some(),
            holds_poison: texture.is_none_or(|texture| {
                texture.is_copyable()
                    && texture.format.codec.is_none_or(|codec| codec == Codec::Bgra)
            }),
            spec: spec.clone(),
            marked: OnceLock::new(),
        }
    }

    /// How a user would write one of a member's values.
    pub fn place(&self, member: &Member, index: usize) -> String {
        let place = member.layout.describe(&self.spec.name, &member.field, index / member.parts());
        if member.parts() == 1 { place } else { format!("{place}[{}]", index % member.parts()) }
    }

    /// The dimensions of a member's compared values, the outermost first.
    pub fn axes(&self, member: &Member, length: usize) -> Vec<Axis> {
        let mut shape = member.layout.shape(&member.field);
        shape.extend((member.parts() > 1).then_some(member.parts() as u64));
        let nouns = |axis: usize| match (self.is_image, axis, shape.len() - 1 - axis) {
            (true, _, 0) => "channel",
            (true, _, 1) => "column",
            (true, _, 2) => "row",
            (true, ..) => "layer",
            (false, 0, _) => "element",
            (false, _, 0) => "component",
            (false, ..) => "column",
        };
        let axis = |(at, &length): (usize, &u64)| Axis { noun: nouns(at), length: length as usize };
        let mut axes: Vec<_> = shape.iter().enumerate().map(axis).collect();
        // A `count` leaves fewer rows than the buffer has.
        if let [rows, inner @ ..] = &mut axes[..] {
            rows.length = length / inner.iter().map(|axis| axis.length).product::<usize>().max(1);
        }
        axes
    }

    pub fn name_of(&self, member: &Member) -> String {
        join(&self.spec.name, &member.field.name)
    }

    /// One build's resource for this output, full of poison.
    pub fn poisoned(&self, resource: &Resource, poison: Poison) -> Bytes {
        if poison == Poison::Marked {
            let make = || (resource.layout.clone(), self.fill_with(resource, poison));
            let (layout, bytes) = self.marked.get_or_init(make);
            if *layout == resource.layout {
                return bytes.clone();
            }
        }
        self.fill_with(resource, poison)
    }

    fn fill_with(&self, resource: &Resource, poison: Poison) -> Bytes {
        let column = |field: &Field| {
            let number = compared_as(&self.spec, field);
            let bytes = resource.layout.values(field) as usize * field.number.bytes();
            poison.column(number, bytes / number.bytes())
        };
        resource.layout.packed(&resource.layout.fields.iter().map(column).collect::<Vec<_>>())
    }

    /// Each member's fill, if the output is updated in place.
    pub fn fills(&self, data: &Data) -> Vec<Option<Column>> {
        let mut filled = HashMap::new();
        for (build, plan) in data.plans() {
            let Some((id, resource)) = plan.find(&self.spec.name) else { continue };
            let names = resource.layout.fields.iter().map(|field| &field.name);
            filled.extend(names.zip(data.columns(build, id)));
        }
        let fill = |member: &Member| Some(member.view(filled.get(&member.field.name)?));
        self.members.iter().map(fill).collect()
    }

    /// A column for each member, cut to the count. A member that this build does not declare is
    /// one that it did not write.
    pub fn read(
        &self,
        data: &Data,
        plan: &Plan,
        contents: &Contents,
        poison: Poison,
    ) -> Vec<Column> {
        let unpack = |layout: &Layout, field: &Field, bytes: &Bytes| match layout.is_one_column() {
            true => Column { number: field.number, bytes: bytes.clone() },
            false => match (layout.unpack(field, bytes), layout.codec) {
                (column, Some(codec)) if !self.holds_poison && !self.is_in_place => {
                    codec.unrounded(&column, poison.bits(field.number))
                }
                (column, _) => column,
            },
        };
        let mut declared = HashMap::new();
        if let Some((id, Resource { layout, .. })) = plan.find(&self.spec.name) {
            declared.extend(
                layout.fields.iter().map(|field| (&field.name, (layout, field, &contents[id]))),
            );
        }
        let column =
            |(member, fill): (&Member, Option<Column>)| match declared.get(&member.field.name) {
                Some((layout, field, bytes)) => member.view(&unpack(layout, field, bytes)),
                None => fill.unwrap_or_else(|| poison.column(member.number, member.length())),
            };
        let mut columns: Vec<_> = self.members.iter().zip(self.fills(data)).map(column).collect();
        let count = self.spec.counter.as_ref().and_then(|(buffer, member)| {
            let (id, Resource { layout, .. }) = plan.find(buffer)?;
            Some(layout.unpack(layout.field(member)?, &contents[id]).get(0))
        });
        self.cut(&mut columns, count);
        columns
    }

    /// Keeps the first `count` rows.
    pub fn cut(&self, columns: &mut [Column], count: Option<u64>) {
        let Some(count) = count else { return };
        for (member, column) in
            self.members.iter().zip(columns).filter(|(member, _)| member.field.in_rows)
        {
            column.truncate((count as usize).saturating_mul(member.width()));
        }
    }
}
