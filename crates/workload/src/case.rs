//! A workload at each of its sizes and at each point of its sweep.

use std::collections::HashSet;
use std::sync::Arc;

use shader_bench_builds::Variant;
use shader_bench_builds::document::{At, InputError};
use shader_bench_record::{Metric, Profile};

use crate::case_plan::CasePlan;
use crate::data::validate_fills;
use crate::format::Amount;
use crate::scope::Scope;
use crate::sweep::{self, Point};
use crate::variation;
use crate::workload::Workload;

/// One case as its workload describes it, before it meets any build.
#[derive(Clone, Debug)]
pub struct CaseSpec {
    pub id: String,
    pub workload: Arc<Workload>,
    pub size: u64,
    pub(crate) point: Point,
    /// Every point of the sweep at this size.
    points: Arc<[Point]>,
    /// `n`, the point and the parameters.
    pub(crate) scope: Scope,
    pub(crate) variant: Variant,
    pub(crate) elements: u64,
    pub(crate) bytes_moved: Option<u64>,
    /// Arithmetic that has no value here, though it may at other points.
    pub(crate) fault: Option<InputError>,
}

impl CaseSpec {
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
        let mut cases = Vec::new();
        for (&size, points) in sizes.iter().zip(sweep::points(file, &root, &sizes)?) {
            let points: Arc<[_]> = points.into();
            cases.extend(points.iter().map(|point| Self::new(workload, size, point, &points)));
        }
        let mut ids = HashSet::new();
        match cases.iter().find(|case| !ids.insert(&case.id)) {
            Some(Self { id, point, .. }) => {
                let at = root.key(if point.is_empty() { "sizes" } else { "sweep" });
                Err(at.error(format!("the case {id} is listed twice")))
            }
            None => Ok(cases),
        }
    }

    fn new(workload: &Arc<Workload>, size: u64, point: &Point, points: &Arc<[Point]>) -> Self {
        let (file, root) = (&workload.file, workload.source.document.root());
        let (scope, mut fault) = sweep::scope(file, &root, size, point);
        let mut whole = |amount: &Option<Amount>, key| {
            let value = scope.whole(amount.as_ref()?, 1, &root.key(key));
            value.map_err(|error| fault = fault.take().or(Some(error))).ok()
        };
        let (elements, bytes_moved) =
            (whole(&file.elements, "elements"), whole(&file.bytes, "bytes"));
        let separator = if point.is_empty() { "" } else { "/" };
        Self {
            id: format!("{}/{size}{separator}{}", workload.name(), sweep::label(file, point)),
            workload: workload.clone(),
            size,
            point: point.clone(),
            points: points.clone(),
            variant: file.variant(point, &scope),
            scope,
            elements: elements.unwrap_or(size),
            bytes_moved,
            fault,
        }
    }

    /// A workload that has no sweep, at any size.
    pub fn at_size(workload: &Arc<Workload>, size: u64) -> Self {
        Self::new(workload, size, &Point::new(), &Arc::from([Point::new()]))
    }

    /// If it is larger than its workload's `small_size`: the case without its further sets of
    /// inputs, and the one of that size, which has them.
    pub(crate) fn split(&self) -> Option<[Self; 2]> {
        let size = self.workload.small_size().filter(|&size| size < self.size)?;
        let mut workload = Workload::clone(&self.workload);
        workload.file.inputs.clear();
        let small = Self::new(&self.workload, size, &self.point, &self.points);
        Some([Self { workload: Arc::new(workload), ..self.clone() }, small])
    }

    /// The case in each variation of its workload, by name. Its sources are compiled as this case's are.
    pub(crate) fn variations(&self) -> impl Iterator<Item = (&str, Self)> {
        let file = &self.workload.file;
        file.variations.iter().map(move |(name, variation)| {
            let workload =
                Workload { file: file.varied(variation), ..Workload::clone(&self.workload) };
            let size = variation.size.or(file.small_size).map_or(self.size, |own| own.get().into());
            let case = Self::new(&Arc::new(workload), size, &self.point, &self.points);
            (&**name, Self { id: self.id.clone(), variant: self.variant.clone(), ..case })
        })
    }

    /// The cases of the same sweep at the same size, this one among them.
    pub(crate) fn sweep(&self) -> impl Iterator<Item = Self> {
        self.points.iter().map(|point| Self::new(&self.workload, self.size, point, &self.points))
    }

    /// The same case with no swept value set.
    pub(crate) fn at_defaults(&self) -> Self {
        Self::new(&self.workload, self.size, &Point::new(), &self.points)
    }

    /// Where the workload file describes a buffer or a texture.
    fn place_of(&self, item: &str) -> At<'_> {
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

    /// Reads every data file that the case names, so that a bad one is found before measuring.
    pub fn validate_data(&self, case: &CasePlan) -> Result<(), InputError> {
        case.small.iter().try_for_each(|small| self.validate_data(small))?;
        for (name, varied) in &case.variations {
            self.validate_data(varied).map_err(variation::within(name))?;
        }
        let plans: Vec<_> = case.builds.iter().flatten().map(|plan| &**plan).collect();
        let folder = self.workload.folder();
        validate_fills(&plans, folder)
            .map_err(|error| self.place_of(&error.item).key("fill").error(error.cause))?;
        for output in &case.checks.outputs {
            if let Some(file) = &output.expect {
                let at = self.place_of(&output.name).key("expect");
                output.read(&plans, folder, file).map_err(|cause| at.error(cause))?;
            }
        }
        Ok(())
    }
}
