//! What a workload says of how its outputs are checked, as plain data for the checker.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use shader_bench_builds::document::{At, InputError, choices};

use crate::codec::Codec;
use crate::column::Column;
use crate::files::Reader;
use crate::fill::covers;
use crate::format::{DataSpec, PackedSpec, Packing, ReferenceSpec, ToleranceSpec, WorkloadFile};
use crate::layout::{Field, Layout, join};
use crate::plan::{Plan, Resource, Role};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckSpec {
    pub outputs: Vec<OutputSpec>,
    pub reference: Option<ReferenceSpec>,
    /// The names of the workload's further sets of inputs.
    pub input_sets: Vec<String>,
    /// Those of them that run only where they are seen to end.
    pub risky_sets: Vec<String>,
    /// The one of them that the `expect` files hold for, if not the timed inputs.
    pub expect_inputs: Option<String>,
    /// Whether the workload was captured from an application.
    pub is_captured: bool,
    /// Whether the baseline has the very shaders that the application ran.
    pub is_baseline_unedited: bool,
    /// `n`, the parameters and the overrides, which a reference gets.
    pub params: BTreeMap<String, f64>,
    /// Where data files and the reference command start.
    pub folder: PathBuf,
}

/// One checked buffer or texture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutputSpec {
    pub name: String,
    pub tolerance: ToleranceSpec,
    pub expect: Option<String>,
    pub expect_tolerance: Option<ToleranceSpec>,
    pub unordered: bool,
    pub sparse: bool,
    /// For a target that the workload does not list as an output, and so has no reference for.
    pub is_implied: bool,
    /// The buffer and member that say how many rows count.
    pub counter: Option<(String, String)>,
    unchecked: Vec<String>,
    packed: Option<PackedSpec>,
}

impl CheckSpec {
    /// Whether every output has a reference other than a build.
    pub fn is_independent(&self) -> bool {
        self.reference.is_some()
            || self.outputs.iter().all(|output| output.expect.is_some() || output.is_implied)
    }

    /// Whether the `expect` files are a check of their own, beside the one against the baseline.
    pub fn expects_apart(&self) -> bool {
        self.expect_inputs.is_some()
            || (self.is_captured && self.outputs.iter().any(|output| output.expect.is_some()))
            || self.outputs.iter().any(|output| output.expect_tolerance.is_some())
    }

    /// Leaves the baseline as the only reference.
    pub fn forget_expect_files(&mut self) {
        self.expect_inputs = None;
        self.outputs.iter_mut().for_each(OutputSpec::forget_expect_file);
    }

    /// `plans` are those of the builds that have one, and `root` is the workload file's.
    pub(crate) fn new(
        file: &WorkloadFile,
        root: &At<'_>,
        plans: &[&Plan],
        params: BTreeMap<String, f64>,
        folder: &Path,
    ) -> Result<Self, InputError> {
        let mut outputs = Vec::new();
        for (table, specs) in [("buffers", &file.buffers), ("textures", &file.textures)] {
            for (name, spec) in specs.iter().filter(|(_, spec)| spec.output && !plans.is_empty()) {
                outputs.push(OutputSpec::new(name, spec, plans, &root.key(table).key(name))?);
            }
        }
        // A build with a plan of its own need not have the others' targets.
        let is_common =
            |name| plans.iter().all(|plan| plan.plan_sha256.is_none() || plan.find(name).is_some());
        let outliers = file
            .textures
            .values()
            .filter_map(|texture| texture.tolerance?.outliers)
            .reduce(f64::max);
        let tolerance = Some(ToleranceSpec { outliers, ..ToleranceSpec::default() });
        let spec = DataSpec { sparse: true, tolerance, ..DataSpec::default() };
        for Resource { name, role, .. } in plans.iter().take(1).flat_map(|plan| &plan.resources) {
            if *role == Role::Output
                && is_common(name)
                && outputs.iter().all(|output| output.name != *name)
            {
                outputs.push(OutputSpec {
                    is_implied: true,
                    ..OutputSpec::new(name, &spec, plans, root)?
                });
            }
        }
        Ok(Self {
            outputs,
            reference: file.reference.clone(),
            input_sets: file.inputs.keys().cloned().collect(),
            risky_sets: file.risky_inputs.clone(),
            expect_inputs: file.expect_inputs.clone(),
            is_captured: file.captured_with.is_some(),
            is_baseline_unedited: false,
            params,
            folder: folder.to_owned(),
        })
    }
}

impl OutputSpec {
    fn new(name: &str, spec: &DataSpec, plans: &[&Plan], at: &At<'_>) -> Result<Self, InputError> {
        let counter = spec.count.as_deref().map(|count| counter(plans, count)).transpose();
        let codec = plans.iter().find_map(|plan| plan.find(name)?.1.layout.codec);
        let output = Self {
            name: name.to_owned(),
            tolerance: with_one_step(spec.tolerance.unwrap_or_default(), codec),
            is_implied: false,
            expect: spec.expect.clone(),
            expect_tolerance: spec
                .expect_tolerance
                .map(|tolerance| with_one_step(tolerance, codec)),
            unordered: spec.unordered,
            sparse: spec.sparse,
            counter: counter.map_err(|cause| at.key("count").error(cause))?,
            unchecked: spec.unchecked.clone(),
            packed: spec.packed.clone(),
        };
        let fields: Vec<_> = output.members(plans).into_iter().map(|(_, field)| field).collect();
        if fields.is_empty() {
            let cause = "no member is left to check\n  use `check = false` instead of `output`";
            return Err(at.key("unchecked").error(cause));
        }
        let holds_words = |&(key, packing): &(&str, Packing)| {
            fields.iter().any(|field| covers(key, &field.name) && packing.fits(field))
        };
        let packed_keys = output.packed.iter().flat_map(PackedSpec::by_member);
        if let Some((key, _)) = packed_keys.into_iter().find(|own| !holds_words(own)) {
            let cause = format!("`{}` holds no integers to unpack", join(name, key));
            return Err(at.key("packed").error(cause));
        }
        let is_exact =
            |field: &&Field| field.number.is_integer() && output.packing(field).is_none();
        if let Some((key, _)) = spec.tolerances().find(|(_, tolerance)| tolerance.has_bound())
            && fields.iter().all(is_exact)
        {
            return Err(at.key(key).error(
                "integers must match exactly, so they take no tolerance but `outliers`\n  \
                 if they hold halves or colours, set `packed = \"f16\"` or `\"unorm8\"`",
            ));
        }
        if (spec.unordered || spec.count.is_some()) && !fields.iter().any(|field| field.in_rows) {
            return Err(at.error("`unordered` and `count` need an array"));
        }
        Ok(output)
    }

    pub fn forget_expect_file(&mut self) {
        self.expect = None;
        self.expect_tolerance = None;
    }

    /// The checked members that any build declares, each as the first to declare it lays it out.
    pub fn members<'a>(&self, plans: &[&'a Plan]) -> Vec<(&'a Layout, &'a Field)> {
        let resources = plans.iter().filter_map(|plan| Some(plan.find(&self.name)?.1));
        let fields = resources.flat_map(|resource| {
            resource.layout.fields.iter().map(|field| (&resource.layout, field))
        });
        let mut seen = HashSet::new();
        let is_checked = |field: &Field| !self.unchecked.iter().any(|key| covers(key, &field.name));
        fields.filter(|(_, field)| is_checked(field) && seen.insert(&field.name)).collect()
    }

    /// What the integers of a member hold, if the workload says that they are packed.
    pub fn packing(&self, field: &Field) -> Option<Packing> {
        let keys = self.packed.as_ref()?.by_member();
        let own = keys.into_iter().filter(|(key, _)| covers(key, &field.name));
        own.max_by_key(|(key, _)| key.len())
            .map(|(_, packing)| packing)
            .filter(|own| own.fits(field))
    }

    /// A column for each of [`Self::members`], from a data file.
    pub fn read(&self, plans: &[&Plan], folder: &Path, file: &str) -> Result<Vec<Column>, String> {
        let mut reader = Reader::new(folder);
        let column = |(layout, field): (&Layout, &Field)| {
            reader.column(file, &field.name, (layout, field), self.counter.is_some())
        };
        self.members(plans).into_iter().map(column).collect()
    }
}

/// A packed format's steps are longer than those of the type that the host sees it as.
fn with_one_step(stated: ToleranceSpec, codec: Option<Codec>) -> ToleranceSpec {
    match (codec, stated.abs.or(stated.ulp).or(stated.nmse)) {
        (Some(Codec::Rgb10a2Unorm), None) => ToleranceSpec { abs: Some(1.02 / 1023.0), ..stated },
        (Some(Codec::Rg11b10), None) if stated.rel.is_none() => {
            ToleranceSpec { ulp: Some(32.0), ..stated }
        }
        _ => stated,
    }
}

impl Packing {
    fn fits(self, field: &Field) -> bool {
        field.number.is_integer() && field.number.bytes() >= if self == Self::F32 { 4 } else { 2 }
    }
}

impl PackedSpec {
    /// The empty key stands for every member.
    fn by_member(&self) -> Vec<(&str, Packing)> {
        match self {
            Self::All(packing) => vec![("", *packing)],
            Self::ByMember(members) => {
                members.iter().map(|(key, packing)| (&**key, *packing)).collect()
            }
        }
    }
}

fn counter(plans: &[&Plan], count: &str) -> Result<(String, String), String> {
    let mut found = None;
    for plan in plans {
        let mut valid = Vec::new();
        for resource in plan.resources.iter().filter(|resource| resource.role != Role::Scratch) {
            let layout = &resource.layout;
            let is_single = |field: &&Field| field.number.is_integer() && layout.values(field) == 1;
            for field in layout.fields.iter().filter(is_single) {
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
