//! Says what is wrong, in words and in images.

use shader_bench_workload::{BuildId, Column, Data, Resource, ResourceId, ToleranceSpec, files};

use crate::compare::{Start, Tally, Terms, compare};
use crate::expected::{Expectation, Expected};
use crate::output::Output;
use crate::poison::Poison;
use crate::strength::{Design, weakness};
use crate::tolerance::{Fit, Tolerance, step_at, sum_of_squares};

/// A larger difference is not taken for rounding, so no tolerance is suggested for it.
const MOST_SUGGESTED: f64 = 0.02;

/// One member that differs from what was expected.
pub(crate) struct Mismatch<'a> {
    pub output: &'a Output,
    pub expectation: &'a Expectation,
    /// The values of all the output's members.
    pub actual: &'a [Column],
    pub member: usize,
    pub terms: Terms,
    pub tally: Tally,
}

impl Mismatch<'_> {
    fn columns(&self) -> (&Expected, &Column) {
        (&self.expectation.members[self.member], &self.actual[self.member])
    }

    pub fn message(&self) -> String {
        let (member, (expected, actual)) = (&self.output.members[self.member], self.columns());
        let number = member.number;
        let all = expected.values.len();
        let Some(index) = self.tally.first_wrong else {
            let [wanted, found] = [all, actual.len()].map(|length| length / member.width());
            return format!(
                "`{}` has {found} elements by its count, expected {wanted}",
                self.output.spec.name
            );
        };
        let wanted = match expected.is_unwritten(index) && expected.poison == Some(Poison::Marked) {
            true => "it left unwritten".to_owned(),
            false => number.show(expected.values.get(index)),
        };
        let found = match actual.get(index) {
            bits if bits == Poison::Marked.bits(number)
                && self.terms.start == Start::Poison(Poison::Marked) =>
            {
                "was never written".to_owned()
            }
            bits => format!("is {}", number.show(bits)),
        };
        let mut message = String::new();
        if self.tally.unwritten == all as u64 {
            message += &format!("nothing was written to `{}`: ", self.output.name_of(member));
        }
        let of_member = if self.output.members.len() > 1 { " of this member" } else { "" };
        let sorted = if self.output.spec.unordered { " after sorting" } else { "" };
        message += &format!(
            "`{}` {found}{sorted}, expected {wanted}; {} of {all} values{of_member} differ",
            self.output.place(member, index),
            self.tally.wrong
        );
        if expected.outlier_share() > 0.0 && self.tally.gross == 0 {
            message += &format!(", and `outliers` allows {}", expected.allowed_outliers());
        }
        if let Tolerance::Squares { .. } = expected.tolerance() {
            let nmse = normalised_squares(expected, &self.tally);
            message += &format!(", and the normalised mean squared error is {nmse:.1e}");
        }
        message
    }

    /// Where the two differ, without saying which is right.
    pub fn contrast(&self) -> String {
        let (member, (expected, actual)) = (&self.output.members[self.member], self.columns());
        let Some(index) = self.tally.first_wrong else {
            return format!("`{}` has another count", self.output.spec.name);
        };
        let [one, other] =
            [&expected.values, actual].map(|values| member.number.show(values.get(index)));
        let place = self.output.place(member, index);
        format!(
            "`{place}` is {one} in one and {other} in the other; {} of {} values differ",
            self.tally.wrong,
            actual.len()
        )
    }

    /// The tolerance that would have passed, if the differences are small, and if ten times as much
    /// would still leave a check that proves something.
    pub fn suggestion(&self, design: &Design) -> Option<String> {
        let stated = self.output.spec.tolerance;
        let members = || self.expectation.members.iter().zip(self.actual);
        if stated.outliers.is_some()
            || members().any(|(expectation, actual)| expectation.values.len() != actual.len())
        {
            return None;
        }
        let is_bytes = members().all(|(_, actual)| actual.number.is_normalised());
        let needs = members().map(|(expected, actual)| match stated.nmse {
            Some(_) if actual.number.is_integer() => (0.0, 0.0),
            Some(_) => {
                let nmse = normalised_squares(expected, &compare(expected, actual, self.terms));
                (nmse, nmse.sqrt())
            }
            None => shortfall(expected, actual, is_bytes),
        });
        let (needed, share) = needs.fold((0f64, 0f64), |a, b| (a.0.max(b.0), a.1.max(b.1)));
        if needed == 0.0 || share > MOST_SUGGESTED {
            return None;
        }
        // Other inputs will bring somewhat larger errors.
        let amount = format!("{:.0e}", 2.0 * needed).parse::<f64>().ok()?;
        let spec = |amount: f64| match stated {
            ToleranceSpec { ulp: Some(_), .. } => ToleranceSpec { ulp: Some(amount), ..stated },
            ToleranceSpec { nmse: Some(_), .. } => ToleranceSpec { nmse: Some(amount), ..stated },
            _ if is_bytes => ToleranceSpec { abs: Some(amount), ..stated },
            _ => ToleranceSpec { rel: Some(amount), ..stated },
        };
        let passes = members().all(|(expected, actual)| {
            let expected = expected.under(spec(amount));
            compare(&expected, actual, self.terms).fit(&expected) == Fit::Passes
        });
        let loose: Vec<_> =
            members().map(|(expectation, _)| expectation.under(spec(10.0 * amount))).collect();
        let ToleranceSpec { rel, abs, ulp, nmse, .. } = spec(amount);
        let keys = [
            rel.map(|bound| format!("rel = {bound:e}")),
            abs.map(|bound| format!("abs = {bound:e}")),
            ulp.map(|steps| format!("ulp = {steps}")),
            nmse.map(|bound| format!("nmse = {bound:e}")),
        ];
        let keys: Vec<_> = keys.into_iter().flatten().collect();
        (passes && weakness(self.output, &loose, design).is_none())
            .then(|| format!("tolerance = {{ {} }} would have passed", keys.join(", ")))
    }

    /// For a texture: the actual, expected and difference images, each with its file's name.
    /// The difference is white where a channel is past the tolerance, and grey by its size elsewhere.
    pub fn images(&self) -> Vec<(String, Vec<u8>)> {
        let (member, (expected, actual)) = (&self.output.members[self.member], self.columns());
        let (true, &[.., width, channels]) =
            (self.output.is_image, &member.layout.shape(&member.field)[..])
        else {
            return Vec::new();
        };
        // Layers and samples lie below each other.
        let size = [width, actual.len() as u64 / width / channels].map(|side| side as u32);
        let channels = channels as usize;
        let value = |column: &Column, index| column.number.value(column.get(index));
        let values = (0..actual.len()).map(|index| value(&expected.values, index));
        let full = values.filter(|value| value.is_finite()).fold(1.0, f64::max);
        let picture = |column: &Column| {
            files::png::encode(size, |pixel, colour| match (channels, colour) {
                (2, 2) => 0.0,
                _ => value(column, pixel * channels + colour % channels) / full,
            })
        };
        let difference = files::png::encode(size, |pixel, _| {
            let level = |index| match expected.accepts(index, actual.get(index)) {
                true => (value(actual, index) - value(&expected.values, index)).abs() / full,
                false => 1.0,
            };
            (pixel * channels..(pixel + 1) * channels).map(level).fold(0.0, f64::max)
        });
        let images = [
            ("actual", picture(actual)),
            ("expected", picture(&expected.values)),
            ("difference", difference),
        ];
        images
            .map(|(kind, bytes)| (format!("{}-{kind}.png", self.output.name_of(member)), bytes))
            .into()
    }
}

fn normalised_squares(expected: &Expected, tally: &Tally) -> f64 {
    if tally.squares == 0.0 { 0.0 } else { tally.squares / sum_of_squares(&expected.values).0 }
}

/// The largest error of a member in the unit of its tolerance, and as a share of the value.
fn shortfall(expected: &Expected, actual: &Column, is_absolute: bool) -> (f64, f64) {
    let number = actual.number;
    let tolerance = expected.tolerance();
    let differing = (0..actual.len()).filter(|&index| {
        !expected.is_unwritten(index) && !expected.accepts(index, actual.get(index))
    });
    let errors = differing.map(|index| {
        let wanted = number.value(expected.values.get(index));
        let error = (number.value(actual.get(index)) - wanted).abs();
        let share = if is_absolute { error } else { error / tolerance.magnitude(index, wanted) };
        match tolerance {
            Tolerance::Steps(_) => (error / step_at(number, wanted.abs()), share),
            _ => (share, share),
        }
    });
    errors.fold((0.0, 0.0), |most, error| (most.0.max(error.0), most.1.max(error.1)))
}

/// How an input differs from what it was given, if it does in anything but padding.
pub(crate) fn changed_input(
    data: &Data,
    build: BuildId,
    (id, resource): (ResourceId, &Resource),
    bytes: &[u8],
) -> Option<String> {
    resource.layout.fields.iter().zip(data.columns(build, id)).find_map(|(field, given)| {
        let found = resource.layout.unpack(field, bytes);
        let mut changed = (0..given.len()).filter(|&index| given.get(index) != found.get(index));
        let index = changed.next()?;
        let name = resource.item();
        Some(format!(
            "input `{name}` changed at {index}: `{}` is {}, was {}; {} of {} values differ\n  \
             if the kernel should change it, set `output = true` or `check = false` on it",
            resource.layout.describe(name, field, index),
            field.number.show(found.get(index)),
            field.number.show(given.get(index)),
            changed.count() + 1,
            given.len()
        ))
    })
}
