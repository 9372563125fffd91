//! Walks one build's passes, with their loops, into steps.

use shader_bench_builds::document::{At, InputError};
use shader_bench_shader::Stage;

use super::merged::{Class, MergedSpec};
use super::programs::Reflector;
use super::supply::{Models, Supplier};
use super::unrolled::{Obstacle, UnrolledPlan};
use super::{dispatch, draws, immediates, transfers};
use crate::case::CaseSpec;
use crate::draw::{Draw, RenderPass};
use crate::format::PassSpec;
use crate::plan::{Groups, Step};
use crate::scope::Scope;

/// The most steps, and the most turns of loops, in one call.
pub const MAX_STEPS: usize = 20_000;

struct Walk<'a, 'g> {
    supplier: Supplier<'a, 'g>,
    turns: usize,
    /// The targets of the last render pass that was begun.
    targets: RenderPass,
}

pub(super) fn unroll<'a>(
    case: &'a CaseSpec,
    spec: &'a MergedSpec<'a>,
    reflector: &Reflector<'_>,
    models: Models<'_, 'a>,
) -> Result<UnrolledPlan<'a>, Obstacle> {
    let supplier = Supplier::new(case, UnrolledPlan::new(spec), reflector, models);
    let mut walk = Walk { supplier, turns: 0, targets: RenderPass::default() };
    walk.passes(&spec.passes, &case.scope, &spec.passes_at)?;
    if walk.supplier.plan.steps.is_empty() {
        let cause = format!("the loops run no pass at n = {}", case.size);
        return Err(spec.passes_at.error(cause).into());
    }
    // An output that no step touches must still be there, to be found unwritten.
    for (name, _) in spec.items.iter().filter(|(_, item)| item.role.is_checked()) {
        walk.supplier.physical(name, &case.scope);
    }
    Ok(walk.supplier.plan)
}

impl<'a> Walk<'a, '_> {
    fn passes(&mut self, passes: &[PassSpec], scope: &Scope, at: &At<'a>) -> Result<(), Obstacle> {
        passes
            .iter()
            .enumerate()
            .try_for_each(|(index, pass)| self.loops(pass, 0, scope, &at.key(index)))
    }

    fn take_turn(&mut self, at: &At<'_>) -> Result<(), InputError> {
        self.turns += 1;
        if self.turns > 4 * MAX_STEPS || self.supplier.plan.steps.len() >= MAX_STEPS {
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
        if self.supplier.case.scope.0.contains_key(name) {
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
    ) -> Result<(), Obstacle> {
        let mut scope = scope.clone();
        let Some((name, range)) = pass.loops.get_index(depth) else {
            for (name, amount) in &pass.locals {
                let at = at.key("let").key(name);
                let value = scope.number(amount, &at)?;
                self.define(&mut scope, name, value, &at)?;
            }
            let repeat = pass
                .repeat
                .as_ref()
                .map_or(Ok(1), |amount| scope.whole(amount, 0, &at.key("repeat")))?;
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

    fn turn(&mut self, pass: &PassSpec, scope: &Scope, at: &At<'a>) -> Result<(), Obstacle> {
        self.take_turn(at)?;
        let first = self.supplier.plan.steps.len();
        let begun = draws::render_pass(&mut self.supplier, pass, scope, at)?;
        begun.iter().for_each(|targets| self.targets = targets.clone());
        let step = match pass {
            PassSpec { shader: Some(shader), .. } => Some(self.dispatch(pass, shader, scope, at)?),
            _ if pass.is_draw() => {
                let draw = draws::draw(&mut self.supplier, pass, &self.targets, scope, at)?;
                Some(Step::Draw(Box::new(draw)))
            }
            PassSpec { copy: Some(copy), .. } => {
                Some(Step::Copy(transfers::copy(&mut self.supplier, copy, scope, &at.key("copy"))?))
            }
            PassSpec { clear: Some(part), .. } => Some(Step::Copy(transfers::clear(
                &mut self.supplier,
                part,
                scope,
                &at.key("clear"),
            )?)),
            PassSpec { passes: Some(inner), .. } if inner.is_empty() => {
                Some(Step::Draw(Box::new(Draw::empty())))
            }
            _ => {
                self.passes(pass.passes.as_deref().unwrap_or_default(), scope, &at.key("passes"))?;
                None
            }
        };
        self.supplier.plan.steps.extend(step.map(|step| (step, at.clone())));
        if let Some(targets) = begun {
            draws::close(&mut self.supplier, pass, first, targets);
        }
        if let Some([first, second]) = &pass.swap {
            let at = at.key("swap");
            let classes = [
                self.supplier.plan.spec.item(first, &at)?,
                self.supplier.plan.spec.item(second, &at)?,
            ]
            .map(|item| item.class.noun());
            if classes[0] != classes[1] {
                return Err(at
                    .error(format!("a {} cannot trade places with a {}", classes[0], classes[1]))
                    .into());
            }
            let now = [first, second].map(|name| self.supplier.alias(name));
            self.supplier.aliases.extend([second.clone(), first.clone()].into_iter().zip(now));
        }
        Ok(())
    }

    fn dispatch(
        &mut self,
        pass: &PassSpec,
        shader: &str,
        scope: &Scope,
        at: &At<'a>,
    ) -> Result<Step, Obstacle> {
        let supplier = &mut self.supplier;
        let program = supplier.program(
            pass,
            (shader, Stage::Compute, pass.entry.as_deref()),
            Default::default(),
            scope,
            at,
        )?;
        let fitting = supplier.fit(pass, program, at)?;
        let bindings = supplier.bind(pass, &[&fitting], scope, at)?;
        let local = supplier.with_constants(pass, program, scope);
        let groups = match &pass.indirect {
            Some(buffer) => Groups::Indirect {
                resource: supplier.named(buffer, Class::Buffer, scope, &at.key("indirect"))?,
                offset: pass
                    .indirect_offset
                    .as_ref()
                    .map_or(Ok(0), |amount| local.whole(amount, 0, &at.key("indirect_offset")))?,
            },
            None => Groups::Direct(dispatch::groups(pass, &fitting.program, &local, at)?),
        };
        let immediates = immediates::bytes(pass, &[(fitting, local)], at)?;
        Ok(Step::Dispatch { program, bindings, immediates, groups })
    }
}
