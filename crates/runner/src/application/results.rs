//! What a version shows or reads back, and how that differs from another version's.

use shader_bench_check::{Picture, PictureDifference, Transparency, Values};
use shader_bench_record::{ComparedResult, Flip};
use shader_bench_shader::sha256;
use shader_bench_workload::{Bytes, NoVerdict, Outcome, Plan, Replay, Resource, ResourceId, Use};

/// Another device rasterises and filters in its own way, and its errors grow from pass to pass. So a
/// replay's results need only be roughly the application's. Each pass is held to more by itself.
const MOST_REPLAY_FLIP: f64 = 0.08;
const MOST_REPLAY_ERROR: f64 = 0.02;

/// One result of a replay.
pub(super) struct Observed {
    pub kind: Use,
    resource: Resource,
    replayed: Values,
    /// What the application itself had.
    own: Option<Bytes>,
}

/// Two versions' results, held against each other.
pub(super) struct Compared {
    pub result: ComparedResult,
    /// How they differ, if they do not pass.
    pub difference: Option<String>,
    /// PNG files by name.
    pub images: Vec<(String, Vec<u8>)>,
    /// Whether these are the results of the applications themselves, and not of their replays.
    pub is_of_applications: bool,
}

/// The contents of one of a workload's resources, with the tolerance that the workload gives it.
pub(super) fn values(replay: &Replay, resource: &Resource, bytes: Bytes) -> Values {
    let output = replay.checks.outputs.iter().find(|output| output.name == resource.name);
    let tolerance = output.map(|output| output.tolerance).unwrap_or_default();
    Values { layout: resource.layout.clone(), bytes, tolerance }
}

fn described(flip: Flip, max_flip: Option<f64>) -> String {
    let Flip { mean, peak, peak_at: [x, y], .. } = flip;
    let remedy = match max_flip {
        Some(most) => format!("--max-flip allows {most}"),
        None => format!("if that is meant, --max-flip {:.3} allows it", mean + 1e-3),
    };
    format!("its mean FLIP error is {mean:.4}, with a peak of {peak:.2} at ({x}, {y}); {remedy}")
}

impl Observed {
    pub fn new(
        outcome: &Outcome,
        replay: &Replay,
        plan: &Plan,
        id: ResourceId,
        bytes: Bytes,
    ) -> Result<Self, NoVerdict> {
        let resource = plan.resources[id].clone();
        let own =
            outcome.file.as_ref().map(|file| resource.contents_in(&replay.checks.folder, file));
        Ok(Self {
            kind: outcome.kind,
            replayed: values(replay, &resource, bytes),
            own: own.transpose().map_err(NoVerdict::failed)?,
            resource,
        })
    }

    pub fn is_shown(&self) -> bool {
        self.kind != Use::ReadBack
    }

    pub fn value_count(&self) -> u64 {
        self.replayed.count()
    }

    /// Whether it would be the same if no pass did anything.
    pub fn is_blank(&self) -> bool {
        let picture = self.picture(&self.replayed.bytes);
        picture.map_or_else(|| self.replayed.is_zero(), |picture| picture.is_blank())
    }

    fn picture(&self, contents: &[u8]) -> Option<Picture> {
        let transparency = match self.kind {
            Use::Shown => Transparency::Opaque,
            Use::ShownWithAlpha => Transparency::Premultiplied,
            Use::ReadBack => return None,
        };
        Picture::of(&self.resource, contents, transparency)
    }

    fn holding(&self, bytes: Bytes) -> Values {
        Values { bytes, ..self.replayed.clone() }
    }

    /// How the replay is far from the application's own result, if it is.
    pub fn miss(&self) -> Option<String> {
        let own = self.own.as_ref()?;
        if let Some((own, replayed)) = self.picture(own).zip(self.picture(&self.replayed.bytes)) {
            let mean = own.difference(&replayed).ok()?.flip.mean;
            let miss = format!("the picture, with a mean FLIP error of {mean:.3}");
            return (mean > MOST_REPLAY_FLIP).then_some(miss);
        }
        let difference =
            self.holding(own.clone()).difference(&self.replayed, &self.resource.name)?;
        let miss = format!("what it reads back: {}", difference.message);
        (difference.relative_error > MOST_REPLAY_ERROR).then_some(miss)
    }

    /// How the contents of a later replay differ, if they do.
    pub fn change_to(&self, later: Bytes) -> Option<String> {
        let first = &self.replayed.bytes;
        let change = self.differing([first, &later], self, None).1?;
        Some(format!("`{}`: {change}", self.resource.name))
    }

    /// `contents` are of this result and of `other`.
    fn differing(
        &self,
        contents: [&Bytes; 2],
        other: &Self,
        max_flip: Option<f64>,
    ) -> (Option<PictureDifference>, Option<String>) {
        let Some((old, new)) = self.picture(contents[0]).zip(other.picture(contents[1])) else {
            let actual = other.holding(contents[1].clone());
            let found = self.holding(contents[0].clone()).difference(&actual, &other.resource.name);
            return (None, found.map(|difference| difference.message));
        };
        match old.difference(&new) {
            Ok(found) => {
                let message = (!found.passes(max_flip)).then(|| described(found.flip, max_flip));
                (Some(found), message)
            }
            Err(cause) => (None, Some(cause)),
        }
    }

    /// The two replays' results.
    pub fn compare(&self, candidate: &Self, name: String, max_flip: Option<f64>) -> Compared {
        let contents = [&self.replayed.bytes, &candidate.replayed.bytes];
        self.compare_contents(contents, candidate, name, max_flip)
    }

    /// The results that the two applications had themselves, if both captures hold them.
    pub fn compare_own(
        &self,
        candidate: &Self,
        name: String,
        max_flip: Option<f64>,
    ) -> Option<Compared> {
        let contents = [self.own.as_ref()?, candidate.own.as_ref()?];
        let compared = self.compare_contents(contents, candidate, name, max_flip);
        Some(Compared { is_of_applications: true, ..compared })
    }

    fn compare_contents(
        &self,
        contents: [&Bytes; 2],
        candidate: &Self,
        name: String,
        max_flip: Option<f64>,
    ) -> Compared {
        let (pictures, difference) = self.differing(contents, candidate, max_flip);
        let files = [
            ("baseline", self.picture(contents[0]).map(|picture| picture.png())),
            ("candidate", candidate.picture(contents[1]).map(|picture| picture.png())),
            ("error", pictures.as_ref().map(PictureDifference::png)),
        ];
        let stem = name.trim_start_matches("the ").replace(' ', "-");
        let images =
            files.into_iter().filter_map(|(of, png)| Some((format!("{stem}-{of}.png"), png?)));
        let images: Vec<_> = images.collect();
        let result = ComparedResult {
            name,
            passed: difference.is_none(),
            flip: pictures.map(|found| Flip { max_mean: max_flip, ..found.flip }),
            pictures: images.iter().map(|(file, png)| (file.clone(), sha256([png]))).collect(),
        };
        Compared { result, difference, images, is_of_applications: false }
    }
}
