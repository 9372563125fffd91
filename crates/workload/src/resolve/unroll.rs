//! Walks one build's passes, with their loops, into steps.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use indexmap::IndexMap;
use shader_bench_builds::Build;
use shader_bench_shader::{Blame, Entry, Program, Slot, Stage, Variable};

use super::outline::{Class, Outline};
use super::{Unbuilt, dispatch, variables};
use crate::format::{Amount, PassSpec};
use crate::scope::{Scope, variables_in};
use crate::{Binding, Case, Draw, Groups, ResourceId, Role, Step};
use shader_bench_builds::document::{At, InputError};

/// The most steps, and the most turns of loops, in one call.
pub const MAX_STEPS: usize = 20_000;

/// One build's steps, before the layouts of its buffers are settled.
pub(super) struct Draft<'a> {
    pub outline: &'a Outline<'a>,
    pub programs: Vec<Arc<Program>>,
    /// With where each is written. The `bytes` of a copy are 0 unless they were stated.
    pub steps: Vec<(Step, At<'a>)>,
    /// By resource name: the item, and the variables that its contents are computed with.
    pub resources: IndexMap<String, (String, Scope)>,
    /// Each way in which an item is declared, with the declaring file.
    pub declarations: HashMap<String, Vec<(Slot, String)>>,
    /// Each pass that ran, by its address in the outline, with the programs it ran.
    pub passes: HashMap<*const PassSpec, PassUse>,
    pub notes: BTreeSet<String>,
}

#[derive(Default)]
pub(super) struct PassUse {
    pub programs: BTreeSet<usize>,
    pub bind_keys: BTreeSet<String>,
}

type ProgramKey = (String, Stage, Option<String>, Vec<(String, u64)>);

struct Walk<'a> {
    case: &'a Case,
    build: &'a Build,
    draft: Draft<'a>,
    programs: HashMap<ProgramKey, usize>,
    constants: HashMap<(usize, String), Option<f64>>,
    /// For each item, the loop variables that its contents use.
    varying: HashMap<&'a str, Vec<String>>,
    /// What each name stands for after the swaps so far.
    aliases: HashMap<String, String>,
    turns: usize,
}

pub(super) fn unroll<'a>(
    case: &'a Case,
    outline: &'a Outline<'a>,
    build: &'a Build,
) -> Result<Draft<'a>, Unbuilt> {
    let (programs, steps, resources, declarations, passes, notes) = Default::default();
    let draft = Draft { outline, programs, steps, resources, declarations, passes, notes };
    let varying = outline.items.iter().filter(|(_, item)| item.role == Role::Input).filter_map(
        |(name, item)| {
            let used = variables_in(item.spec.value.as_ref()?).into_iter();
            Some((&**name, used.filter(|variable| !case.scope.0.contains_key(variable)).collect()))
        },
    );
    let (programs, constants, aliases) = Default::default();
    let mut walk = Walk {
        case,
        build,
        draft,
        programs,
        constants,
        varying: varying.collect(),
        aliases,
        turns: 0,
    };
    walk.passes(&outline.passes, &case.scope, &outline.passes_at)?;
    if walk.draft.steps.is_empty() {
        return Err(outline
            .passes_at
            .error(format!("the loops run no pass at n = {}", case.size))
            .into());
    }
    // An output that no step touches must still be there, to be found unwritten.
    for (name, _) in outline.items.iter().filter(|(_, item)| item.role.is_checked()) {
        walk.physical(name, &case.scope);
    }
    Ok(walk.draft)
}

impl<'a> Walk<'a> {
    fn passes(&mut self, passes: &[PassSpec], scope: &Scope, at: &At<'a>) -> Result<(), Unbuilt> {
        passes
            .iter()
            .enumerate()
            .try_for_each(|(index, pass)| self.loops(pass, 0, scope, &at.key(index)))
    }

    fn take_turn(&mut self, at: &At<'_>) -> Result<(), InputError> {
        self.turns += 1;
        if self.turns > 4 * MAX_STEPS || self.draft.steps.len() >= MAX_STEPS {
            return Err(
                at.error(format!("one call would have more steps than the limit of {MAX_STEPS}"))
            );
        }
        Ok(())
    }

    fn define(
        &self,
        scope: &mut Scope,
        name: &str,
        value: f64,
        at: &At<'_>,
    ) -> Result<(), InputError> {
        if self.case.scope.0.contains_key(name) {
            return Err(at.error(format!("`{name}` is already the size or a parameter")));
        }
        scope.set(name, value);
        Ok(())
    }

    fn loops(
        &mut self,
        pass: &PassSpec,
        depth: usize,
        scope: &Scope,
        at: &At<'a>,
    ) -> Result<(), Unbuilt> {
        let mut scope = scope.clone();
        let Some((name, range)) = pass.loops.get_index(depth) else {
            for (name, amount) in &pass.locals {
                let at = at.key("let").key(name);
                let value = scope.number(amount, &at)?;
                self.define(&mut scope, name, value, &at)?;
            }
            let repeat =
                pass.repeat.as_ref().map_or(Ok(1), |it| scope.whole(it, 0, &at.key("repeat")))?;
            return (0..repeat).try_for_each(|_| self.turn(pass, &scope, at));
        };
        let here = at.key("for").key(name);
        let (from, to) = (scope.number(&range.from, &here)?, scope.number(&range.to, &here)?);
        let step = range.step.as_ref().map_or(Ok(1.0), |step| scope.number(step, &here))?;
        if step == 0.0 || depth > 32 {
            return Err(here
                .error("a loop's step cannot be 0, and loops nest at most 32 deep")
                .into());
        }
        for turn in 0..((to - from) / step + 1.0).floor() as u64 {
            self.take_turn(&here)?;
            self.define(&mut scope, name, from + turn as f64 * step, &here)?;
            self.loops(pass, depth + 1, &scope, at)?;
        }
        Ok(())
    }

    fn turn(&mut self, pass: &PassSpec, scope: &Scope, at: &At<'a>) -> Result<(), Unbuilt> {
        self.take_turn(at)?;
        let step = match pass {
            PassSpec { shader: Some(shader), .. } => Some(self.dispatch(pass, shader, scope, at)?),
            PassSpec { fragment: Some(shader), target: Some(target), .. } => {
                Some(self.draw(pass, shader, target, scope, at)?)
            }
            PassSpec { copy: Some(copy), .. } => {
                let at = at.key("copy");
                let from = self.named(&copy.from, Class::Buffer, scope, &at)?;
                let to = self.named(&copy.to, Class::Buffer, scope, &at)?;
                let bytes =
                    copy.bytes.as_ref().map_or(Ok(0), |bytes| scope.whole(bytes, 4, &at))?;
                Some(Step::Copy { from, to, bytes })
            }
            _ => {
                self.passes(pass.passes.as_deref().unwrap_or_default(), scope, &at.key("passes"))?;
                None
            }
        };
        self.draft.steps.extend(step.map(|step| (step, at.clone())));
        if let Some([first, second]) = &pass.swap {
            let at = at.key("swap");
            let classes =
                [self.draft.outline.item(first, &at)?, self.draft.outline.item(second, &at)?]
                    .map(|it| it.class.noun());
            if classes[0] != classes[1] {
                return Err(at
                    .error(format!("a {} cannot trade places with a {}", classes[0], classes[1]))
                    .into());
            }
            let now = [first, second].map(|name| self.alias(name));
            self.aliases.extend([second.clone(), first.clone()].into_iter().zip(now));
        }
        Ok(())
    }

    fn dispatch(
        &mut self,
        pass: &PassSpec,
        shader: &str,
        scope: &Scope,
        at: &At<'a>,
    ) -> Result<Step, Unbuilt> {
        let program =
            self.program(pass, shader, Stage::Compute, pass.entry.as_deref(), scope, at)?;
        let bindings = self.bind(pass, &[program], scope, at)?;
        let local = self.with_constants(pass, program, scope);
        let reflected = self.draft.programs[program].clone();
        let groups = match &pass.indirect {
            Some(buffer) => Groups::Indirect {
                resource: self.named(buffer, Class::Buffer, scope, &at.key("indirect"))?,
                offset: pass
                    .indirect_offset
                    .as_ref()
                    .map_or(Ok(0), |it| local.whole(it, 0, &at.key("indirect_offset")))?,
            },
            None => {
                let (groups, note) = dispatch::groups(pass, &reflected, &local, at)?;
                self.draft
                    .notes
                    .extend(note.filter(|_| self.case.workload.source.folder.is_some()));
                Groups::Direct(groups)
            }
        };
        let immediates = dispatch::immediates(pass, &[(reflected, local)], at)?;
        Ok(Step::Dispatch { program, bindings, immediates, groups })
    }

    fn draw(
        &mut self,
        pass: &PassSpec,
        shader: &str,
        target: &str,
        scope: &Scope,
        at: &At<'a>,
    ) -> Result<Step, Unbuilt> {
        let fragment =
            self.program(pass, shader, Stage::Fragment, pass.entry.as_deref(), scope, at)?;
        let vertex = pass.vertex.as_ref().map(|it| {
            self.program(pass, it, Stage::Vertex, pass.vertex_entry.as_deref(), scope, at)
        });
        let vertex = vertex.transpose()?;
        let programs: Vec<_> = vertex.into_iter().chain([fragment]).collect();
        let bindings = self.bind(pass, &programs, scope, at)?;
        let stage = |&index: &usize| {
            (self.draft.programs[index].clone(), self.with_constants(pass, index, scope))
        };
        let stages: Vec<_> = programs.iter().map(stage).collect();
        let immediates = dispatch::immediates(pass, &stages, at)?;
        let reflected = |index: usize| &*self.draft.programs[index];
        variables::inputs_are_supplied(vertex.map(reflected), reflected(fragment), at)?;
        let count = |amount: &Option<Amount>, default, key| {
            let count =
                amount.as_ref().map_or(Ok(default), |it| scope.whole(it, 1, &at.key(key)))?;
            u32::try_from(count).map_err(|_| at.key(key).error("that is past the limit of 2^32"))
        };
        let (vertices, instances) =
            (count(&pass.vertices, 3, "vertices")?, count(&pass.instances, 1, "instances")?);
        let target = self.named(target, Class::Texture, scope, &at.key("target"))?;
        Ok(Step::Draw(Draw { vertex, fragment, bindings, immediates, target, vertices, instances }))
    }

    fn program(
        &mut self,
        pass: &PassSpec,
        shader: &str,
        stage: Stage,
        name: Option<&str>,
        scope: &Scope,
        at: &At<'_>,
    ) -> Result<usize, Unbuilt> {
        let shared = self.case.workload.file.overrides.keys().chain(self.case.point.keys());
        let mut overrides: BTreeMap<_, _> =
            shared.map(|name| (name.clone(), self.case.scope.0[name])).collect();
        for (name, amount) in &pass.overrides {
            overrides.insert(name.clone(), scope.number(amount, &at.key("overrides").key(name))?);
        }
        let values =
            overrides.iter().map(|(name, value)| (name.clone(), value.to_bits())).collect();
        let key = (shader.to_owned(), stage, name.map(str::to_owned), values);
        if !self.programs.contains_key(&key) {
            let file = self
                .build
                .shaders
                .get(shader)
                .ok_or_else(|| Unbuilt::Missing(shader.to_owned()))?;
            let program =
                file.reflect(Entry { stage, name, overrides: &overrides }).map_err(|error| {
                    match error.blame {
                        Blame::Shader => Unbuilt::Broken(error),
                        Blame::Request => at.error(error).into(),
                    }
                })?;
            self.programs.insert(key.clone(), self.draft.programs.len());
            self.draft.programs.push(Arc::new(program));
        }
        self.draft.passes.entry(pass).or_default().programs.insert(self.programs[&key]);
        Ok(self.programs[&key])
    }

    /// The scope, with what this build's shader says for the names that the pass uses. An
    /// override that the workload sets yields to a build that has it as a constant instead.
    fn with_constants(&mut self, pass: &PassSpec, program: usize, scope: &Scope) -> Scope {
        let amounts =
            pass.threads.iter().chain(&pass.groups).flatten().chain(&pass.indirect_offset);
        let used = amounts
            .flat_map(Amount::variables)
            .chain(pass.immediates.iter().flat_map(variables_in));
        let (file, mut local) = (&self.case.workload.file, scope.clone());
        for name in used {
            let is_override = (file.overrides.contains_key(&name)
                || file.sweep.contains_key(&name))
                && !file.params.contains_key(&name);
            if is_override || !scope.0.contains_key(&name) {
                let look_up = || dispatch::shader_value(&self.draft.programs[program], &name);
                let value = *self.constants.entry((program, name.clone())).or_insert_with(look_up);
                local.0.extend(value.map(|value| (name, value)));
            }
        }
        local
    }

    fn bind(
        &mut self,
        pass: &PassSpec,
        programs: &[usize],
        scope: &Scope,
        at: &At<'_>,
    ) -> Result<Vec<Binding>, InputError> {
        let mut bindings = Vec::new();
        for &index in programs {
            let program = self.draft.programs[index].clone();
            for (variable, found) in variables::match_all(&program, pass, self.draft.outline, at)? {
                self.draft.passes.entry(pass).or_default().bind_keys.extend(found.key);
                let item = self.alias(&found.item);
                let known = self.draft.declarations.entry(item.clone()).or_default();
                if !known.iter().any(|(slot, _)| *slot == variable.slot) {
                    // Of declarations that say as much, the first counts, and a used one is the better guide.
                    let label = format!("{} as `{}`", program.label, variables::shown(variable));
                    known.insert(
                        if variable.used { 0 } else { known.len() },
                        (variable.slot.clone(), label),
                    );
                }
                let Variable { group, binding, used, .. } = *variable;
                bindings.extend(used.then(|| Binding {
                    group,
                    binding,
                    resource: self.physical(&item, scope),
                }));
            }
        }
        variables::one_for_each_place(bindings, |resource| &self.draft.resources[resource].0, at)
    }

    fn alias(&self, name: &str) -> String {
        self.aliases.get(name).map_or(name, String::as_str).to_owned()
    }

    /// The resource behind a name that a pass gives at `at`.
    fn named(
        &mut self,
        name: &str,
        class: Class,
        scope: &Scope,
        at: &At<'_>,
    ) -> Result<ResourceId, InputError> {
        if self.draft.outline.item(name, at)?.class.noun() != class.noun() {
            return Err(at.error(format!("`{name}` is not a {}", class.noun())));
        }
        Ok(self.physical(&self.alias(name), scope))
    }

    /// An input whose `value` uses loop variables is one resource for each of their values.
    fn physical(&mut self, item: &str, scope: &Scope) -> ResourceId {
        let varying = self.varying.get(item).into_iter().flatten();
        let settings: String =
            varying.filter_map(|name| Some(format!("#{name}={}", scope.0.get(name)?))).collect();
        let scope = if settings.is_empty() { &self.case.scope } else { scope };
        let entry = self.draft.resources.entry(format!("{item}{settings}"));
        let index = entry.index();
        entry.or_insert_with(|| (item.to_owned(), scope.clone()));
        index
    }
}
