//! Gives a pass its programs, and each program its variables, constants and immediates.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use shader_bench_builds::Unnumbered;
use shader_bench_builds::document::{At, InputError};
use shader_bench_shader::{Blame, Moves, Program, Stage, Variable};

use super::hosted::{self, Host, Matching};
use super::merged::Class;
use super::programs::{self, ProgramKey, Reflector, has_override};
use super::unrolled::{Fitting, Obstacle, UnrolledPlan};
use super::variables::{self, Keys, Matcher};
use super::{immediates, linking, locations, parts, stages};
use crate::binding::{Binding, Part};
use crate::case::CaseSpec;
use crate::format::{Amount, PassSpec};
use crate::layout::Layout;
use crate::plan::Role;
use crate::resource_id::ResourceId;
use crate::scope::{Scope, variables_in};

/// The other builds that a build's plan is made after.
#[derive(Clone, Copy, Default)]
pub(super) struct Models<'g, 'a> {
    /// A build that fits the workload by itself, to go by where this one's names do not.
    pub guide: Option<&'g UnrolledPlan<'a>>,
    /// Set if the build gets the baseline's bytes, whatever it declares.
    pub host: Option<Host<'g, 'a>>,
    /// The baseline, if the build's locations are matched with that one's by name.
    pub locations: Option<&'g Reflector<'g>>,
}

pub(super) struct Supplier<'a, 'g> {
    pub case: &'a CaseSpec,
    pub plan: UnrolledPlan<'a>,
    /// What each name stands for after the swaps so far.
    pub aliases: HashMap<String, String>,
    reflector: &'g Reflector<'g>,
    models: Models<'g, 'a>,
    programs: HashMap<ProgramKey, usize>,
    /// For each of the plan's programs.
    unnumbered: Vec<Arc<Unnumbered>>,
    constants: HashMap<(usize, String), Option<f64>>,
    /// For each item, the loop variables that its contents use.
    varying: HashMap<&'a str, Vec<String>>,
}

impl<'a, 'g> Supplier<'a, 'g> {
    pub fn new(
        case: &'a CaseSpec,
        plan: UnrolledPlan<'a>,
        reflector: &'g Reflector<'g>,
        models: Models<'g, 'a>,
    ) -> Self {
        let inputs = plan.spec.items.iter().filter(|(_, item)| item.role == Role::Input);
        let varying = inputs.filter_map(|(name, item)| {
            let used = variables_in(item.spec.value.as_ref()?).into_iter();
            Some((&**name, used.filter(|variable| !case.scope.0.contains_key(variable)).collect()))
        });
        let (varying, (aliases, programs, constants)) = (varying.collect(), Default::default());
        Self {
            case,
            plan,
            aliases,
            reflector,
            models,
            programs,
            unnumbered: Vec::new(),
            constants,
            varying,
        }
    }

    fn model(&self, pass: &PassSpec, stage: Stage) -> Option<&'g Fitting> {
        self.models.guide?.fitting(pass, stage)
    }

    /// What makes a draw's vertex shader and its fragment shader fit each other.
    pub fn link(&self, pass: &PassSpec, at: &At<'_>) -> Result<[Moves; 2], InputError> {
        let unlinked = |shader: &Option<String>, stage, entry: &Option<String>| {
            self.reflector.unlinked((shader.as_ref()?, stage, entry.as_deref()), &self.case.variant)
        };
        let vertex = unlinked(&pass.vertex, Stage::Vertex, &pass.vertex_entry);
        let fragment = unlinked(&pass.fragment, Stage::Fragment, &pass.entry);
        let Some((vertex, fragment)) = vertex.zip(fragment) else { return Ok(Default::default()) };
        linking::link(&vertex, &fragment).map_err(|cause| at.key("fragment").error(cause))
    }

    /// The index of the program in the plan.
    pub fn program(
        &mut self,
        pass: &PassSpec,
        (shader, stage, entry): (&str, Stage, Option<&str>),
        moves: Moves,
        scope: &Scope,
        at: &At<'_>,
    ) -> Result<usize, Obstacle> {
        let shared = self.case.workload.file.overrides.keys().chain(self.case.point.keys());
        let mut overrides: BTreeMap<_, _> =
            shared.map(|name| (name.clone(), self.case.scope.0[name].to_bits())).collect();
        for (name, amount) in &pass.overrides {
            let value = scope.number(amount, &at.key("overrides").key(name))?;
            overrides.insert(name.clone(), value.to_bits());
        }
        for (name, amount) in pass.vertex_overrides.iter().filter(|_| stage == Stage::Vertex) {
            let value = scope.number(amount, &at.key("vertex_overrides").key(name))?;
            overrides.insert(name.clone(), value.to_bits());
        }
        if let Some(made) = self.reflector.build.made.get(shader) {
            let listed = &self.case.workload.file.defines;
            let swept = self.case.point.keys();
            let heeded = swept.filter(|name| made.heeds(name, listed.contains_key(*name)));
            self.plan.defined.extend(heeded.cloned());
        }
        let key = ProgramKey {
            shader: shader.to_owned(),
            variant: self.case.variant.clone(),
            stage,
            entry: entry.map(str::to_owned),
            overrides,
            moves,
        };
        if !self.programs.contains_key(&key) {
            let program = self.reflect(key.clone(), self.model(pass, stage), at)?;
            self.programs.insert(key.clone(), self.plan.programs.len());
            self.plan.programs.push(program);
            self.unnumbered.push(Arc::new(self.reflector.unnumbered(&key)));
        }
        Ok(self.programs[&key])
    }

    fn reflect(
        &mut self,
        mut key: ProgramKey,
        model: Option<&Fitting>,
        at: &At<'_>,
    ) -> Result<Arc<Program>, Obstacle> {
        let reflect = |key: &ProgramKey| match self.reflector.reflect(key) {
            None => Err(Obstacle::Missing(key.shader.clone())),
            Some(Err(error)) if error.blame == Blame::Shader => Err(Obstacle::Broken(error)),
            Some(reflected) => reflected.map_err(|error| at.error(error).into()),
        };
        let program = reflect(&key)?;
        for (name, bits) in key.overrides.clone() {
            let own = match has_override(&program, &name) {
                true => Some(name.clone()),
                false => {
                    model.and_then(|model| programs::counterpart(&name, &program, &model.program))
                }
            };
            if let Some(own) = own {
                key.overrides.entry(own).or_insert(bits);
                self.plan.overridden.insert(name);
            }
        }
        let program = reflect(&key)?;
        let baseline = self.models.locations.filter(|_| key.stage != Stage::Compute);
        Ok(match baseline.and_then(|baseline| baseline.reflect(&key)?.ok()) {
            Some(baseline) => locations::named_after(program, &baseline),
            None => program,
        })
    }

    /// The scope, with what this build's shader says for the names that the pass uses. An
    /// override that the workload sets yields to a build that has it as a constant instead.
    pub fn with_constants(&mut self, pass: &PassSpec, index: usize, scope: &Scope) -> Scope {
        let amounts =
            pass.threads.iter().chain(&pass.groups).flatten().chain(&pass.indirect_offset);
        let used = amounts
            .flat_map(Amount::variables)
            .chain(pass.immediates.iter().flat_map(variables_in));
        let file = &self.case.workload.file;
        let program = self.plan.programs[index].clone();
        let guide = self.model(pass, program.stage).map(|model| &*model.program);
        let mut local = scope.clone();
        for name in used {
            let is_override = (file.overrides.contains_key(&name)
                || self.case.point.contains_key(&name))
                && !file.params.contains_key(&name);
            if !is_override && scope.0.contains_key(&name) {
                continue;
            }
            let borrow = || {
                let value =
                    programs::borrowed_value(&name, &program, guide.filter(|_| !is_override)?)?;
                let note =
                    format!("it has no constant `{name}`, so another build's {value} is used");
                self.plan.notes.insert(note);
                Some(value)
            };
            let look_up = || programs::own_value(&name, &program, guide).or_else(borrow);
            let value = *self.constants.entry((index, name.clone())).or_insert_with(look_up);
            local.0.extend(value.map(|value| (name, value)));
        }
        local
    }

    pub fn fit(
        &mut self,
        pass: &PassSpec,
        index: usize,
        at: &At<'_>,
    ) -> Result<Arc<Fitting>, InputError> {
        let key = (std::ptr::from_ref(pass), index);
        if !self.plan.fittings.contains_key(&key) {
            let program = self.plan.programs[index].clone();
            let keys = self.keys(pass, &program, at)?;
            let immediates = self.immediates(pass, &program, at)?;
            let unnumbered = self.unnumbered[index].clone();
            self.plan
                .fittings
                .insert(key, Arc::new(Fitting { program, keys, immediates, unnumbered }));
        }
        Ok(self.plan.fittings[&key].clone())
    }

    fn keys(
        &mut self,
        pass: &PassSpec,
        program: &Program,
        at: &At<'_>,
    ) -> Result<Keys, InputError> {
        let model = self.model(pass, program.stage);
        if let Some(Host { baseline, matching }) = self.models.host
            && (matching == Matching::ByBinding
                || model.is_some_and(|model| hosted::share_a_language(program, &model.program)))
        {
            return hosted::keys(program, &baseline.stages_of(pass), at);
        }
        let guide = model.map(|model| (&*model.program, &model.keys));
        let (keys, note) = Matcher { program, pass, spec: self.plan.spec, guide, at }.run()?;
        self.plan.notes.extend(note);
        Ok(keys)
    }

    fn immediates(
        &mut self,
        pass: &PassSpec,
        program: &Program,
        at: &At<'_>,
    ) -> Result<Option<Layout>, InputError> {
        let model = self.model(pass, program.stage).and_then(|model| model.immediates.as_ref());
        if self.models.host.is_some() {
            return Ok(model.cloned());
        }
        let named = immediates::layout(pass, program, model, at)?;
        self.plan.notes.extend(named.as_ref().and_then(|named| named.note("the immediates")));
        Ok(named.map(|named| named.layout))
    }

    pub fn bind(
        &mut self,
        pass: &PassSpec,
        fittings: &[&Fitting],
        scope: &Scope,
        at: &At<'_>,
    ) -> Result<Vec<Binding>, InputError> {
        let mut bindings = Vec::new();
        for Fitting { program, keys, .. } in fittings {
            for (variable, key) in program.variables.iter().zip(keys) {
                let Some(key) = key else { continue };
                let item = self.alias(variables::item_of(pass, key));
                let known = self.plan.declarations.entry(item.clone()).or_default();
                if !known.iter().any(|(slot, _)| *slot == variable.slot) {
                    // Of declarations that say as much, the first counts, and a used one is the better guide.
                    let label = format!("{} as `{}`", program.label, variables::shown(variable));
                    let position = if variable.used { 0 } else { known.len() };
                    known.insert(position, (variable.slot.clone(), label));
                }
                let Variable { group, binding, used, .. } = *variable;
                if !used {
                    continue;
                }
                let part = match (pass.bind.get(key), self.plan.spec.items.get(&item)) {
                    (Some(spec), Some(fitted)) => {
                        parts::stated(spec, fitted.class, scope, &at.key("bind").key(key))?
                    }
                    _ => Part::Whole,
                };
                bindings.push(Binding {
                    group,
                    binding,
                    resource: self.physical(&item, scope),
                    part,
                });
            }
        }
        stages::one_for_each_place(bindings, |resource| self.plan.item_of(resource), at)
    }

    pub fn alias(&self, name: &str) -> String {
        self.aliases.get(name).map_or(name, String::as_str).to_owned()
    }

    /// The resource behind a name that a pass gives at `at`.
    pub fn named(
        &mut self,
        name: &str,
        class: Class,
        scope: &Scope,
        at: &At<'_>,
    ) -> Result<ResourceId, InputError> {
        if self.plan.spec.item(name, at)?.class.noun() != class.noun() {
            return Err(at.error(format!("`{name}` is not a {}", class.noun())));
        }
        Ok(self.physical(&self.alias(name), scope))
    }

    /// An input whose `value` uses loop variables is one resource for each of their values.
    pub fn physical(&mut self, item: &str, scope: &Scope) -> ResourceId {
        let varying = self.varying.get(item).into_iter().flatten();
        let settings: String =
            varying.filter_map(|name| Some(format!("#{name}={}", scope.0.get(name)?))).collect();
        let scope = if settings.is_empty() { &self.case.scope } else { scope };
        let entry = self.plan.resources.entry(format!("{item}{settings}"));
        let id = ResourceId(entry.index());
        entry.or_insert_with(|| (item.to_owned(), scope.clone()));
        id
    }
}
