//! Moves the camera back, where a vertex shader puts its vertices outside the picture.
//!
//! Reading gives each matrix a value near the identity. That is not enough where the code scales
//! its vertices up, as from packed integers to a world.

use shader_bench_builds::Build;
use shader_bench_inspect::rehearsal::Manner;
use shader_bench_workload::BuildId;

use super::explorer::MAX_EFFORT;
use super::problem::{Problem, Template};
use super::trials::{Sets, Trials};
use crate::items::Source;
use crate::values::to_four_decimals;

/// With this share of its vertices in view, a mesh covers enough pixels.
const ENOUGH: f64 = 0.15;

/// The share of the vertices that are in view, and the median of how far they are from the centre.
fn view(trials: &mut Trials<'_>, problem: &Problem) -> Option<(f64, f64)> {
    let staged = trials.staged(problem, BuildId::BASELINE, Sets::Without)?;
    let positions = trials.rehearse(&staged, None, &Manner::Backwards, MAX_EFFORT)?.positions;
    let is_in_view =
        |&&[x, y, z, w]: &&[f64; 4]| x.abs().max(y.abs()) <= w && (0.0..=w).contains(&z);
    let share = positions.iter().filter(is_in_view).count() as f64 / positions.len() as f64;
    let mut reaches = Vec::from_iter(
        positions.iter().map(|own| own.iter().fold(0.0, |most, x| x.abs().max(most))),
    );
    reaches.sort_by(f64::total_cmp);
    Some((share, *reaches.get(reaches.len() / 2).filter(|reach| reach.is_finite())?))
}

/// For each matrix of settings with four rows and columns, the cells that are added to z and to w.
fn last_cells(template: &Template) -> Vec<[Source; 2]> {
    let mut all = Vec::new();
    for (index, item) in template.items.iter().enumerate() {
        for (field, bytes) in item.layout.fields.iter().zip(&item.settings) {
            if field.number.is_float() && matches!(field.levels[..], [.., (4, _), (4, _)]) {
                let matrices = bytes.as_chunks::<16>().0.iter();
                all.extend(
                    matrices.map(|cells| [14, 15].map(|at| Source::Setting(index, cells[at]))),
                );
            }
        }
    }
    all
}

/// Changes the one matrix that brings most vertices into view, if too few are there.
pub(super) fn bring_into_view(template: &mut Template, name: &str, builds: &[Build]) {
    if template.file.passes.iter().all(|pass| pass.vertex.is_none()) {
        return;
    }
    let mut trials = Trials::new(template, name, builds);
    let Some((share, reach)) = view(&mut trials, &template.start).filter(|own| own.0 < ENOUGH)
    else {
        return;
    };
    let values = [0.7, 1.4].map(|factor| to_four_decimals(factor * reach));
    let tried = last_cells(template).into_iter().filter_map(|cells| {
        let mut problem = template.start.clone();
        problem.values.extend(cells.into_iter().zip(values));
        Some((view(&mut trials, &problem)?.0, cells))
    });
    let best = tried.filter(|own| own.0 > share).max_by(|a, b| a.0.total_cmp(&b.0));
    for (source, value) in best.into_iter().flat_map(|(_, cells)| cells.into_iter().zip(values)) {
        template.start.values.insert(source, value);
        template.restate(source, &value.into());
    }
}
