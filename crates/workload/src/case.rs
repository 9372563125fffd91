//! A workload at each of its sizes and at each point of its sweep.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;
use shader_bench_record::{self as record, Kind, Metric, Profile};
use shader_bench_shader::sha256;

use crate::format::Amount;
use crate::scope::Scope;
use crate::{InputError, Workload};
use shader_bench_builds::document::At;

/// The most cases that one workload may have.
pub const MAX_CASES: usize = 10_000;

#[derive(Clone, Debug)]
pub struct Case {
    pub id: String,
    pub workload: Arc<Workload>,
    pub size: u64,
    pub(crate) point: IndexMap<String, f64>,
    /// `n`, the point and the parameters.
    pub(crate) scope: Scope,
    elements: u64,
    bytes_moved: Option<u64>,
}

impl Case {
    pub fn all(workloads: &[Arc<Workload>], profile: &Profile) -> Result<Vec<Self>, InputError> {
        let mut cases = Vec::new();
        for workload in workloads {
            cases.extend(Self::of(workload, profile)?);
        }
        Ok(cases)
    }

    fn of(workload: &Arc<Workload>, profile: &Profile) -> Result<Vec<Self>, InputError> {
        let (file, root) = (&workload.file, workload.source.document.root());
        let sizes = match (&file.sizes, file.kind.metric()) {
            (Some(sizes), _) => {
                let size = |size| Scope::default().whole(size, 1, &root.key("sizes"));
                sizes.iter().map(size).collect::<Result<_, _>>()?
            }
            (None, Metric::GpuNs) => profile.sizes.clone(),
            (None, Metric::HostNs) => profile.host_sizes.clone(),
        };
        let count = file
            .sweep
            .values()
            .fold(sizes.len(), |count, values| count.saturating_mul(values.len()));
        let at = root.key(if file.sweep.is_empty() { "sizes" } else { "sweep" });
        if !(1..=MAX_CASES).contains(&count) {
            return Err(
                at.error(format!("this gives {count} cases, and there must be 1 to {MAX_CASES}"))
            );
        }
        let mut cases = Vec::new();
        for size in sizes {
            let scope = Scope([("n".to_owned(), size as f64)].into());
            let mut points = vec![IndexMap::new()];
            for (name, amounts) in &file.sweep {
                let values = amounts.iter().map(|amount| scope.number(amount, &at.key(name)));
                let values = values.collect::<Result<Vec<_>, _>>()?;
                let extend = |point: &IndexMap<String, f64>| {
                    let with =
                        |&value| point.clone().into_iter().chain([(name.clone(), value)]).collect();
                    values.iter().map(with).collect::<Vec<_>>()
                };
                points = points.iter().flat_map(extend).collect();
            }
            for point in points {
                cases.push(Self::new(workload, size, point, scope.clone())?);
            }
        }
        let mut ids = HashSet::new();
        match cases.iter().find(|case| !ids.insert(&case.id)) {
            Some(case) => Err(at.error(format!("the case {} is listed twice", case.id))),
            None => Ok(cases),
        }
    }

    fn new(
        workload: &Arc<Workload>,
        size: u64,
        point: IndexMap<String, f64>,
        mut scope: Scope,
    ) -> Result<Self, InputError> {
        let (file, root) = (&workload.file, workload.source.document.root());
        scope.0.extend(point.clone());
        for (name, amount) in file.params.iter().filter(|(name, _)| !point.contains_key(*name)) {
            scope.set(name, scope.number(amount, &root.key("params").key(name))?);
        }
        for (name, amount) in file.overrides.iter().filter(|(name, _)| !point.contains_key(*name)) {
            scope.set(name, scope.number(amount, &root.key("overrides").key(name))?);
        }
        let whole = |amount: &Option<Amount>, key| {
            amount.as_ref().map(|it| scope.whole(it, 1, &root.key(key))).transpose()
        };
        let (elements, bytes_moved) =
            (whole(&file.elements, "elements")?, whole(&file.bytes, "bytes")?);

        // Sorted, so that the order in which a file lists its sweep does not change ids.
        let mut settings: Vec<_> =
            point.iter().map(|(name, value)| format!("{name}={value}")).collect();
        settings.sort();
        let separator = if settings.is_empty() { "" } else { "/" };
        let id = format!("{}/{size}{separator}{}", workload.name(), settings.join(","));
        let elements = elements.unwrap_or(size);
        Ok(Self { id, workload: workload.clone(), size, point, scope, elements, bytes_moved })
    }

    pub fn kind(&self) -> Kind {
        self.workload.file.kind
    }

    /// Where the workload file describes a buffer or a texture.
    pub(crate) fn place_of(&self, item: &str) -> At<'_> {
        let table =
            if self.workload.file.textures.contains_key(item) { "textures" } else { "buffers" };
        self.workload.source.document.root().key(table).key(item)
    }

    /// What this case shares with its alternatives, if it has any.
    pub fn family(&self) -> Option<String> {
        let swept = (!self.point.is_empty()).then(|| self.workload.name());
        let name = self.workload.file.group.as_deref().or(swept)?;
        Some(format!("{name}/{}", self.size))
    }

    /// The case's entry in a record, before anything is measured.
    pub fn entry(&self, seed: u64) -> record::Case {
        let hash = |workload: &str| sha256([format!("{workload} {} {seed}", self.id)]);
        record::Case {
            id: self.id.clone(),
            workload: self.workload.name().to_owned(),
            section: self.workload.file.section,
            kind: self.kind(),
            size: self.size,
            point: self.point.clone().into_iter().collect(),
            family: self.family(),
            workload_sha256: hash(&self.workload.sha256),
            timed_work_sha256: Some(hash(&self.workload.timed_sha256)),
            metric: self.kind().metric(),
            elements: Some(self.elements),
            bytes_moved: self.bytes_moved,
            ..record::Case::default()
        }
    }
}
