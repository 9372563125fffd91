//! A draw and its render pass, as far as they are known before any resource has a size.

use shader_bench_builds::document::{At, InputError};
use shader_bench_shader::{Program, Stage};

use super::merged::Class;
use super::supply::Supplier;
use super::unrolled::{Implied, Obstacle};
use super::{draw_state, immediates, locations, parts, stages, vertices};
use crate::attributes;
use crate::binding::{Part, View};
use crate::draw::{Draw, DrawCount, Image, Indices, RenderPass, Target, VertexBuffer};
use crate::draw_format::{ClearSpec, TargetSpec, TargetTable, VertexBufferSpec};
use crate::format::{Amount, PassSpec};
use crate::plan::Step;
use crate::scope::Scope;
use crate::texture_format::Format;

/// Far more than any adapter has.
const MAX_TARGETS: usize = 32;
/// What a depth and a stencil value are cleared to.
const FAR: [f64; 4] = [1.0, 0.0, 0.0, 0.0];

fn target(
    supplier: &mut Supplier<'_, '_>,
    spec: &TargetTable,
    default: [f64; 4],
    scope: &Scope,
    at: &At<'_>,
) -> Result<Target, InputError> {
    let count = |amount: &Option<Amount>| {
        amount.as_ref().map_or(Ok(0), |amount| scope.count(amount, 0, at))
    };
    let resource = supplier.named(&spec.name, Class::Texture, scope, at)?;
    let image = Image { resource, level: count(&spec.level)?, layer: count(&spec.layer)? };
    let mut clear = default;
    match &spec.clear {
        Some(_) if spec.keep => return Err(at.error("`clear` and `keep` cannot both be given")),
        Some(ClearSpec::Each(values)) if values.len() > 4 => {
            return Err(at.error("`clear` takes no more than four numbers"));
        }
        Some(ClearSpec::Each(values)) => {
            for (channel, value) in clear.iter_mut().zip(values) {
                *channel = scope.number(value, at)?;
            }
        }
        // A depth alone leaves the stencil value at 0.
        Some(ClearSpec::All(value)) if default == FAR => clear[0] = scope.number(value, at)?,
        Some(ClearSpec::All(value)) => clear = [scope.number(value, at)?; 4],
        None => {}
    }
    let resolve = spec.resolve.as_ref().map(|spec| {
        let resource = supplier.named(spec.name(), Class::Texture, scope, at)?;
        let View { level, layer, .. } = match parts::stated(spec, Class::Texture, scope, at)? {
            Part::View(view) => view,
            _ => View::default(),
        };
        Ok::<_, InputError>(Image { resource, level, layer })
    });
    Ok(Target { image, clear: (!spec.keep).then_some(clear), resolve: resolve.transpose()? })
}

/// The render pass that `pass` begins, if it names any target.
pub(super) fn render_pass(
    supplier: &mut Supplier<'_, '_>,
    pass: &PassSpec,
    scope: &Scope,
    at: &At<'_>,
) -> Result<Option<RenderPass>, InputError> {
    let mut colours = Vec::new();
    let mut next = 0;
    let here = at.key("target");
    for spec in pass.target.iter().flat_map(|target| target.list()).map(TargetSpec::table) {
        let location = spec.location.map_or(next, usize::from);
        colours.resize(colours.len().max(location + 1), None);
        if colours[location].replace(target(supplier, &spec, [0.0; 4], scope, &here)?).is_some() {
            return Err(here.error(format!("two targets are at location {location}")));
        }
        next = location + 1;
    }
    let depth = pass
        .depth
        .as_ref()
        .map(|spec| target(supplier, &spec.table(), FAR, scope, &at.key("depth")));
    let pass = RenderPass { colours, depth: depth.transpose()? };
    Ok(Some(pass).filter(|pass| pass.targets().next().is_some()))
}

/// Puts the steps from `first` on into one render pass. What their fragment shaders write and the
/// workload gives no target gets one, since it would otherwise go unchecked, unless `spec` drops it.
pub(super) fn close(
    supplier: &mut Supplier<'_, '_>,
    spec: &PassSpec,
    first: usize,
    mut pass: RenderPass,
) {
    let Some(&model) = pass.targets().next() else { return };
    let like = supplier.plan.item_of(model.image.resource).to_owned();
    let fragments = supplier.plan.steps[first..]
        .iter()
        .filter_map(|(step, _)| Some(supplier.plan.programs[step.draw()?.fragment?].clone()));
    let fragments: Vec<_> = fragments.collect();
    for fragment in fragments.iter().filter(|_| !spec.drop_outputs) {
        let mut imply = |location: Option<usize>, format: String, clear| {
            let suffix = location.map_or("depth".to_owned(), |location| location.to_string());
            let name = format!("{like}@{suffix}");
            let resource = supplier.physical(&name, &Scope::default());
            supplier.plan.notes.insert(format!(
                "a fragment shader's output has no target, so it is drawn to `{name}`"
            ));
            let implied = Implied { like: like.clone(), format, location };
            supplier.plan.implied.entry(name).or_insert(implied);
            let image = Image { resource, ..model.image };
            Target { image, clear: model.clear.map(|_| clear), resolve: None }
        };
        for output in fragment
            .outputs
            .iter()
            .filter(|output| output.used && (output.stands_for as usize) < MAX_TARGETS)
        {
            let location = output.stands_for as usize;
            pass.colours.resize(pass.colours.len().max(location + 1), None);
            let format = Format::name_for(fragment, output, 16);
            pass.colours[location].get_or_insert_with(|| imply(Some(location), format, [0.0; 4]));
        }
        if fragment.writes_depth {
            pass.depth.get_or_insert_with(|| imply(None, "depth32float".to_owned(), FAR));
        }
    }
    for (position, (step, _)) in supplier.plan.steps[first..].iter_mut().enumerate() {
        if let Step::Draw(draw) = step {
            (draw.pass, draw.continues) = (pass.clone(), position > 0);
            if let Some(fragment) = fragments.first() {
                locations::move_targets(draw, fragment);
            }
        }
    }
}

/// Those that the pass lists, or else all that have a location which the shader reads.
fn vertex_buffers(
    supplier: &mut Supplier<'_, '_>,
    pass: &PassSpec,
    vertex: &Program,
    scope: &Scope,
    at: &At<'_>,
) -> Result<Vec<VertexBuffer>, InputError> {
    let spec = supplier.plan.spec;
    let at = at.key("vertex_buffers");
    let mut listed = pass.vertex_buffers.clone().unwrap_or_default();
    for (name, item) in spec.items.iter().filter(|_| pass.vertex_buffers.is_none()) {
        let attributes = attributes::described(&item.spec.attributes, &item.at)?;
        let is_read = |location| vertex.inputs.iter().any(|input| input.stands_for == location);
        let is_used = attributes.iter().any(|attribute| is_read(attribute.location));
        listed.extend(is_used.then(|| VertexBufferSpec::Named(name.clone())));
    }
    let buffer = |listed| {
        let buffer = match listed {
            VertexBufferSpec::Named(item) if spec.item(&item, &at)?.spec.attributes.is_empty() => {
                return Err(at.error(format!("`{item}` has no `attributes`")));
            }
            VertexBufferSpec::Named(item) => VertexBuffer { item, ..VertexBuffer::default() },
            VertexBufferSpec::Table { name, attributes, offset, stride, step } => {
                let offset = offset.into();
                let is_stated = true;
                let mut buffer =
                    VertexBuffer { item: name, is_stated, offset, step, ..VertexBuffer::default() };
                let all = attributes::described(&attributes, &at)?;
                let stride = stride.map_or(attributes::least_stride(&all), u64::from);
                vertices::describe(&mut buffer, all, stride, vertex, &at)?;
                buffer
            }
        };
        let resource = supplier.named(&buffer.item, Class::Buffer, scope, &at)?;
        Ok(VertexBuffer { resource, ..buffer })
    };
    listed.into_iter().map(buffer).collect()
}

/// A count of vertices or instances that is left out is 0 here.
fn count(
    supplier: &mut Supplier<'_, '_>,
    pass: &PassSpec,
    scope: &Scope,
    at: &At<'_>,
) -> Result<DrawCount, InputError> {
    let count = |amount: &Option<Amount>, least, key| {
        amount.as_ref().map_or(Ok(0), |amount| scope.count(amount, least, &at.key(key)))
    };
    Ok(match &pass.indirect {
        Some(buffer) => DrawCount::Indirect {
            resource: supplier.named(buffer, Class::Buffer, scope, &at.key("indirect"))?,
            offset: count(&pass.indirect_offset, 0, "indirect_offset")?.into(),
        },
        None => DrawCount::Direct {
            first: count(&pass.first, 0, "first")?,
            vertices: count(&pass.vertices, 1, "vertices")?,
            base_vertex: count(&pass.base_vertex, 0, "base_vertex")?,
            first_instance: count(&pass.first_instance, 0, "first_instance")?,
            instances: count(&pass.instances, 1, "instances")?,
        },
    })
}

/// `targets` are those that the workload names. [`close`] gives the draw its pass.
pub(super) fn draw(
    supplier: &mut Supplier<'_, '_>,
    pass: &PassSpec,
    targets: &RenderPass,
    scope: &Scope,
    at: &At<'_>,
) -> Result<Draw, Obstacle> {
    let [vertex_moves, fragment_moves] = supplier.link(pass, at)?;
    let mut program = |shader: &Option<String>, stage, entry: &Option<String>, moves| {
        let find = |name: &String| {
            supplier.program(pass, (name, stage, entry.as_deref()), moves, scope, at)
        };
        shader.as_ref().map(find).transpose()
    };
    let fragment = program(&pass.fragment, Stage::Fragment, &pass.entry, fragment_moves)?;
    let vertex = program(&pass.vertex, Stage::Vertex, &pass.vertex_entry, vertex_moves)?;
    let mut stages = Vec::new();
    for index in vertex.into_iter().chain(fragment) {
        stages.push((supplier.fit(pass, index, at)?, supplier.with_constants(pass, index, scope)));
    }
    let fittings: Vec<_> = stages.iter().map(|(fitting, _)| &**fitting).collect();
    if let [vertex, fragment] = fittings[..] {
        stages::inputs_are_supplied(&vertex.program, &fragment.program, at)?;
    }
    let indices = pass.indices.as_ref();
    let indices =
        indices.map(|name| supplier.named(name, Class::Buffer, scope, &at.key("indices")));
    Ok(Draw {
        vertex,
        fragment,
        indices: indices.transpose()?.map(|resource| Indices { resource, are_short: false }),
        bindings: supplier.bind(pass, &fittings, scope, at)?,
        immediates: immediates::bytes(pass, &stages, at)?,
        pass: RenderPass::default(),
        continues: false,
        state: draw_state::of(pass, targets, at)?,
        vertex_buffers: match vertex {
            Some(_) => vertex_buffers(supplier, pass, &fittings[0].program, scope, at)?,
            None => Vec::new(),
        },
        count: count(supplier, pass, scope, at)?,
    })
}
