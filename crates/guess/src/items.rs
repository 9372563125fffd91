//! The buffers, textures, samplers and immediates that a guessed workload supplies.

use std::collections::{BTreeMap, HashMap};

use shader_bench_shader::flow::{Effect, Flow, Node, Place};
use shader_bench_shader::{Access, Program, Scalar, Slot, Type, Variable};

use crate::names::fresh;
use crate::views::{common_scalar, of_bytes};
use shader_bench_workload::{Field, Layout, Number, Resource, variable_names};
use toml::Value;

/// A field with more values than this is data, however it is read.
const MAX_SETTINGS: u64 = 64;

/// The items that one program uses, and what it does with each.
pub(crate) type Uses = BTreeMap<Place, (usize, Access)>;

/// Something outside the code that a value comes from, by its item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Source {
    /// One scalar that all threads see, at this byte.
    Setting(usize, u64),
    /// Any value of this field.
    Data(usize, usize),
    Length(usize),
    Side(usize, usize),
}

#[derive(Clone)]
pub(crate) struct Item {
    pub name: String,
    pub place: Place,
    pub slot: Slot,
    /// Of all entry points together.
    pub access: Access,
    pub layout: Layout,
    /// Whether it ends in a runtime-sized array.
    pub is_open: bool,
    /// For each field, the byte of each of its values if they are settings, or none if data.
    pub settings: Vec<Vec<u64>>,
    /// For a buffer whose views differ in the size of an element, the scalar that it is an array of.
    pub scalar: Option<Number>,
    /// Its length is a multiple of this, so that each view has whole elements.
    pub grain: u64,
}

impl Item {
    fn new(name: String, place: Place, slot: Slot, access: Access) -> Self {
        let (layout, is_open) = match &slot {
            Slot::Uniform(ty) | Slot::Storage { ty, .. } => Layout::of(ty),
            _ => Default::default(),
        };
        Self {
            name,
            place,
            slot,
            access,
            layout,
            is_open,
            settings: Vec::new(),
            scalar: None,
            grain: 1,
        }
    }

    /// A draw's vertex buffer, all of which is data.
    pub fn of_vertices(resource: &Resource) -> Self {
        let slot = Slot::Uniform(Type::Scalar(Scalar::F32));
        let item = Self::new(resource.name.clone(), None, slot, Access::Read);
        Self { layout: resource.layout.clone(), ..item }
    }

    /// The part of a value or a fill for the whole item that gives one setting or one field.
    pub fn part_of<'v>(&self, whole: &'v mut Value, source: Source) -> Option<&'v mut Value> {
        let (index, position) = match source {
            Source::Setting(_, byte) => {
                let index = self.settings.iter().position(|bytes| bytes.contains(&byte))?;
                (index, (self.settings[index].len() > 1).then(|| self.setting(byte).1))
            }
            Source::Data(_, field) => (field, None),
            _ => return None,
        };
        let part = match self.member_key(index) {
            Some(key) => whole.get_mut(key)?,
            None => whole,
        };
        match position {
            Some(position) => part.get_mut(position),
            None => Some(part),
        }
    }

    /// What a table of values calls a field. None if the item is no struct.
    pub fn member_key(&self, index: usize) -> Option<String> {
        match (&self.layout.fields[..], self.layout.fields.get(index)?) {
            ([only], _) if only.name.is_empty() || only.nameless => None,
            (_, field) if field.nameless => Some(format!("f{index}")),
            (_, field) => Some(field.name.clone()),
        }
    }

    /// Whether it may have any length. It may not where its elements are listed one by one.
    pub fn can_be_resized(&self) -> bool {
        let mut fields = self.layout.fields.iter().zip(&self.settings);
        self.is_open && fields.all(|(field, settings)| !field.in_rows || settings.is_empty())
    }

    pub fn is_texture(&self) -> bool {
        self.slot.texture().is_some()
    }

    pub fn is_sampler(&self) -> bool {
        matches!(self.slot, Slot::Sampler { .. })
    }

    fn start(&self, field: &Field) -> u64 {
        field.offset.saturating_add(if field.in_rows { self.layout.rows.start } else { 0 })
    }

    /// The field at a byte, where every array's index is 0.
    pub fn field_at(&self, offset: u64) -> usize {
        self.layout.fields.partition_point(|field| self.start(field) <= offset).saturating_sub(1)
    }

    /// A setting's field, and its position among that field's values.
    pub fn setting(&self, byte: u64) -> (&Field, usize) {
        let mut fields = self.layout.fields.iter().zip(&self.settings);
        let found =
            fields.find_map(|(field, bytes)| Some((field, bytes.iter().position(|&b| b == byte)?)));
        found.expect("a setting is one of its item's")
    }

    /// Empty where the compiler left none.
    pub fn label<'a>(&'a self, field: &'a Field) -> &'a str {
        match &*field.name {
            _ if field.nameless => "",
            "" if self.name.starts_with("binding_") => "",
            "" => &self.name,
            name => name,
        }
    }

    fn bytes_of(&self, field: &Field, rows: u64) -> Vec<u64> {
        let rows = field.in_rows.then_some((rows, self.layout.rows.stride));
        let levels = rows.iter().chain(&field.levels);
        levels.fold(vec![self.start(field)], |bytes, &(count, stride)| {
            let along = |&base: &u64| {
                (0..count).map(move |at| base.saturating_add(at.saturating_mul(stride)))
            };
            bytes.iter().flat_map(along).collect()
        })
    }
}

/// The items of all programs, and what each program uses. Within one step, variables at one
/// binding `are_views` of one buffer. Variables at two bindings never share an item.
pub(crate) fn gather(programs: &[&Program], are_views: bool) -> (Vec<Item>, Vec<Uses>) {
    let declared: Vec<_> = programs.iter().flat_map(|program| &program.variables).collect();
    let mut items = Vec::<Item>::new();
    let mut all_uses = Vec::<Uses>::new();
    let mut known = HashMap::new();
    let mut views = BTreeMap::<usize, Vec<Layout>>::new();
    for program in programs {
        let mut uses = Uses::new();
        for variable in program.variables.iter().filter(|variable| variable.used) {
            let place = Some((variable.group, variable.binding));
            let access = match variable.slot {
                Slot::StorageTexture { access, .. } => access,
                Slot::Storage { .. } => variable.access,
                _ => Access::Read,
            };
            let name = own_name(variable, &declared);
            let is_view = matches!(variable.slot, Slot::Storage { .. });
            let viewed = all_uses.iter().filter(|_| are_views).chain([&uses]);
            let viewed = viewed.filter(|_| is_view).find_map(|uses| Some(uses.get(&place)?.0));
            let item = viewed.unwrap_or_else(|| {
                *known.entry((place, name.clone())).or_insert_with(|| {
                    let name = fresh(&name, |name| items.iter().any(|item| item.name == name));
                    items.push(Item::new(name, place, variable.slot.clone(), access));
                    items.len() - 1
                })
            });
            if let Slot::Storage { ty, .. } = &variable.slot {
                views.entry(item).or_default().push(Layout::of(ty).0);
            }
            let both = |a, b| if a == b { a } else { Access::ReadWrite };
            items[item].access = both(items[item].access, access);
            uses.insert(
                place,
                (item, uses.get(&place).map_or(access, |earlier| both(earlier.1, access))),
            );
        }
        if let Some(ty) = &program.immediates {
            let slot = Slot::Uniform(ty.clone());
            let same = items.iter().position(|item| item.place.is_none() && item.slot == slot);
            uses.insert(None, (same.unwrap_or(items.len()), Access::Read));
            items
                .extend(same.is_none().then(|| Item::new(String::new(), None, slot, Access::Read)));
        }
        all_uses.push(uses);
    }
    for (index, views) in views {
        let item = &mut items[index];
        if let Some((scalar, grain)) = common_scalar(&views).filter(|_| item.is_open) {
            item.layout = Layout::dense(scalar, 0);
            item.scalar = Some(scalar);
            item.grain = grain;
        } else if let Some(view) = of_bytes(&views).filter(|_| item.is_open) {
            item.layout = view.clone();
        }
    }
    (items, all_uses)
}

/// A name that no variable at another binding answers to.
fn own_name(variable: &Variable, declared: &[&Variable]) -> String {
    let Variable { group, binding, .. } = *variable;
    let others = declared.iter().filter(|other| (other.group, other.binding) != (group, binding));
    let is_own = |name: &&str| {
        name.chars().all(|c| c.is_alphanumeric() || c == '_')
            && !others.clone().any(|other| variable_names(other).contains(name))
    };
    let name = variable_names(variable).into_iter().find(is_own);
    name.map_or_else(|| format!("binding_{group}_{binding}"), str::to_owned)
}

/// Tells settings from data: a setting is never written, and never picked by a computed index.
pub(crate) fn find_settings(items: &mut [Item], flows: &[Flow], uses: &[Uses]) {
    let mut is_data: Vec<_> =
        items.iter().map(|item| vec![false; item.layout.fields.len()]).collect();
    let mut rows: Vec<_> = items.iter().map(|item| item.layout.rows.count).collect();
    for (flow, uses) in flows.iter().zip(uses) {
        let buffer = |place| Some(uses.get(place)?.0).filter(|&item| !items[item].is_texture());
        for touch in flow.touches.iter().filter(|touch| touch.effect != Effect::Read) {
            let Some(item) = buffer(&touch.place) else { continue };
            let written = is_data[item].iter_mut().skip(items[item].field_at(touch.offset));
            written.take(touch.values.len().max(1)).for_each(|field| *field = true);
        }
        for node in &flow.nodes {
            let Node::Load { place, offset, indexes } = node else { continue };
            let Some(item) = buffer(place).filter(|&item| !is_data[item].is_empty()) else {
                continue;
            };
            let field = items[item].field_at(*offset);
            let constants: Option<Vec<_>> =
                indexes.iter().map(|index| flow.constant(index.0)).collect();
            let is_measured = items[item].layout.fields[field].in_rows
                && flow.find(&Node::Length(*place)).is_some();
            match constants.filter(|_| !is_measured).as_deref() {
                Some([row, ..]) if items[item].is_open => {
                    rows[item] = rows[item].max((row + 1.0) as u64);
                }
                Some(_) => {}
                None => is_data[item][field] = true,
            }
        }
    }
    for ((item, is_data), rows) in items.iter_mut().zip(is_data).zip(rows) {
        let fields = || item.layout.fields.iter().zip(&is_data);
        let has_data_rows = fields().any(|(field, &is_data)| field.in_rows && is_data);
        let is_immediate = item.place.is_none();
        let bytes = |(field, &is_data): (&Field, &bool)| {
            let count = field.width().saturating_mul(if field.in_rows { rows } else { 1 });
            let is_data = is_data
                || (field.in_rows && has_data_rows)
                || count > MAX_SETTINGS
                || item.scalar.is_some();
            // Immediates take no fill.
            let is_listed = !is_data || (is_immediate && count <= 2048);
            if is_listed && count > 0 { item.bytes_of(field, rows) } else { Vec::new() }
        };
        item.settings = fields().map(bytes).collect();
        if fields()
            .zip(&item.settings)
            .any(|((field, _), bytes)| field.in_rows && !bytes.is_empty())
        {
            item.layout.rows.count = rows;
        }
    }
}
