//! A workload's buffers and passes, as one build's own plan changes them.

use std::borrow::Cow;

use indexmap::IndexMap;
use shader_bench_builds::Build;
use shader_bench_record::RuntimeChecks;
use shader_bench_shader::sha256;

use crate::case::CaseSpec;
use crate::format::{DataSpec, PassSpec, PlanSpec, SamplerSpec};
use crate::lint;
use crate::plan::Role;
use shader_bench_builds::document::{At, Document, InputError, choices};

#[derive(Clone, Copy, Debug)]
pub(super) enum Class {
    Buffer,
    Texture,
    Sampler(SamplerSpec),
}

impl Class {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Buffer => "buffer",
            Self::Texture => "texture",
            Self::Sampler(_) => "sampler",
        }
    }
}

pub(super) struct Item<'a> {
    pub class: Class,
    pub spec: DataSpec,
    pub role: Role,
    pub at: At<'a>,
    /// False for one from a build's own plan.
    pub is_shared: bool,
}

impl Item<'_> {
    /// The `value` or the `fill`, and which of the two keys it is.
    pub fn contents(&self) -> Option<(&'static str, &toml::Value)> {
        self.spec.value.as_ref().map(|value| ("value", value)).or(self
            .spec
            .fill
            .as_ref()
            .map(|fill| ("fill", fill)))
    }
}

pub(super) struct MergedSpec<'a> {
    pub items: IndexMap<String, Item<'a>>,
    /// The workload's, or the build's own.
    pub passes: Cow<'a, [PassSpec]>,
    pub passes_at: At<'a>,
    pub runtime_checks: RuntimeChecks,
    pub plan_sha256: Option<String>,
    /// Whether a variable may take an item whose name is like its own. It may not where the item
    /// could be another shader's, nor in a capture, which binds every variable itself.
    pub matches_stems: bool,
    /// Whether any item has a `binding`.
    pub states_bindings: bool,
}

fn role(spec: &DataSpec, restore: Option<bool>) -> Role {
    let restore = spec.restore.or(restore).unwrap_or(true);
    match (spec.fill.is_some() || spec.value.is_some(), spec.output) {
        _ if spec.check == Some(false) => Role::State { restore },
        (true, true) => Role::InPlace { restore },
        (true, false) => Role::Input,
        (false, true) => Role::Output,
        (false, false) => Role::Scratch,
    }
}

impl<'a> MergedSpec<'a> {
    pub fn new(case: &'a CaseSpec, build: &'a Build) -> Result<Self, InputError> {
        let file = &case.workload.file;
        let root = case.workload.source.document.root();
        let mut items = IndexMap::new();
        for (class, table, specs) in [
            (Class::Buffer, "buffers", &file.buffers),
            (Class::Texture, "textures", &file.textures),
        ] {
            for (name, spec) in specs {
                let role = role(spec, file.restore);
                let at = root.key(table).key(name);
                items.insert(
                    name.clone(),
                    Item { class, spec: spec.clone(), role, at, is_shared: true },
                );
            }
        }
        for (name, &sampler) in &file.samplers {
            let spec = DataSpec { binding: sampler.binding, ..DataSpec::default() };
            let at = root.key("samplers").key(name);
            items.insert(
                name.clone(),
                Item {
                    class: Class::Sampler(sampler),
                    spec,
                    role: Role::Scratch,
                    at,
                    is_shared: true,
                },
            );
        }
        let plan = build.plans.get(case.workload.name());
        let mut merged = Self {
            items,
            passes: Cow::Borrowed(&file.passes),
            passes_at: root.key("passes"),
            runtime_checks: build.info.checks,
            plan_sha256: plan.map(|plan| sha256([&plan.text])),
            matches_stems: false,
            states_bindings: false,
        };
        if let Some(plan) = plan {
            merged.apply(plan, file.restore)?;
        }
        let shaders: Vec<_> = merged.passes.iter().flat_map(PassSpec::shaders).collect();
        merged.matches_stems =
            file.captured_with.is_none() && shaders.iter().all(|shader| *shader == shaders[0]);
        merged.states_bindings = merged.items.values().any(|item| item.spec.binding.is_some());
        Ok(merged)
    }

    fn apply(&mut self, document: &'a Document, restore: Option<bool>) -> Result<(), InputError> {
        let plan = document.parse::<PlanSpec>()?;
        let root = document.root();
        if let Some(passes) = plan.passes {
            (self.passes, self.passes_at) = (passes.into(), root.key("passes"));
            lint::passes(&self.passes, &self.passes_at)?;
            self.items.retain(|_, item| {
                item.role != Role::Scratch || matches!(item.class, Class::Sampler(_))
            });
        }
        for (class, table, specs) in
            [(Class::Buffer, "buffers", plan.buffers), (Class::Texture, "textures", plan.textures)]
        {
            for (name, spec) in specs {
                let at = root.key(table).key(&name);
                lint::data(&name, &spec, table == "textures", &at)?;
                match self.items.get_mut(&name).filter(|item| item.role != Role::Scratch) {
                    Some(item) => {
                        if (DataSpec { members: None, binding: None, ..spec.clone() })
                            != DataSpec::default()
                        {
                            return Err(at.error(format!(
                                "the builds share `{name}`, so a plan may set only its `members` and `binding`"
                            )));
                        }
                        item.spec.members = spec.members.or(item.spec.members.take());
                        item.spec.binding = spec.binding.or(item.spec.binding);
                    }
                    None if spec.output => return Err(at.error("a plan cannot add an output")),
                    None => {
                        let role = role(&spec, restore);
                        self.items.insert(name, Item { class, spec, role, at, is_shared: false });
                    }
                }
            }
        }
        Ok(())
    }

    /// The item that a pass names at `at`.
    pub fn item(&self, name: &str, at: &At<'_>) -> Result<&Item<'a>, InputError> {
        self.items.get(name).ok_or_else(|| {
            at.error(format!(
                "there is no buffer or texture `{name}`\n  {}",
                choices(name, self.items.keys().map(String::as_str))
            ))
        })
    }
}
