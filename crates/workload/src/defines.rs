//! A workload's `[defines]`, and what each case asks of the compilers.

use shader_bench_builds::document::{At, InputError};
use shader_bench_builds::{Define, Variant};

use crate::format::{Amount, Axis, DefineSpec, WorkloadFile};
use crate::formula::Formula;
use crate::scope::Scope;
use crate::sweep::Point;

impl DefineSpec {
    pub(crate) fn number(&self) -> Option<f64> {
        match self {
            Self::Flag(on) => Some(u8::from(*on).into()),
            Self::Integer(value) => Some(*value as f64),
            Self::Float(value) => Some(*value),
            Self::Text(text) => text.parse().ok(),
        }
        .filter(|value| value.is_finite())
    }

    /// None leaves the name undefined. Text is arithmetic if it uses the workload's names.
    fn text(&self, scope: &Scope) -> Option<String> {
        match self {
            Self::Flag(on) => on.then(|| "1".to_owned()),
            Self::Integer(value) => Some(value.to_string()),
            Self::Float(value) => Some(format!("{value:?}")),
            Self::Text(text) => {
                let is_arithmetic =
                    Formula::parse(text).is_ok_and(|formula| !formula.variables().is_empty());
                let value = scope.evaluate(text).ok().filter(|_| is_arithmetic);
                Some(value.map_or(text.clone(), |value| value.to_string()))
            }
        }
    }
}

/// Checks the defines. Points are numbers, so where a define is swept over words, each word's
/// position takes its place.
pub(crate) fn prepare(file: &mut WorkloadFile, root: &At<'_>) -> Result<(), InputError> {
    for (name, spec) in &file.defines {
        let at = root.key("defines").key(name);
        let text = spec.text(&Scope::default()).unwrap_or_default();
        Define::new(name, &text).map_err(|cause| at.error(cause))?;
        if name == "n" {
            return Err(at.error("`n` is the size\n  define another name as \"n\""));
        }

        let is_word = |amount: &Amount| matches!(amount, Amount::Text(text) if !Formula::parse(text).is_ok_and(|formula| formula.variables().iter().all(|name| name == "n")));
        let axes = file.sweep.grids_mut().iter_mut().filter_map(|grid| grid.get_mut(name));
        let axes: Vec<_> = axes.collect();
        if !axes.iter().flat_map(|axis| axis.values()).any(is_word) {
            continue;
        }
        let words = file.words.entry(name.clone()).or_default();
        for axis in axes {
            let mut positions = Vec::new();
            for amount in axis.values() {
                let word = amount.to_string();
                if word.contains(|c: char| c.is_control() || ",/@".contains(c)) {
                    let cause =
                        format!("`{word}` is part of a case's id, and cannot hold , / or @");
                    return Err(root.key("sweep").key(name).error(cause));
                }
                positions.push(Amount::Number(words.insert_full(word).0 as f64));
            }
            *axis = Axis::Many(positions);
        }
    }
    Ok(())
}

impl WorkloadFile {
    /// The word that a swept value stands for.
    pub(crate) fn word(&self, name: &str, value: f64) -> Option<&String> {
        self.words.get(name)?.get_index(value as usize)
    }

    pub(crate) fn variant(&self, point: &Point, scope: &Scope) -> Variant {
        let swept = |name: &String, value: f64| {
            let axes = self.sweep.grids().iter().filter_map(|grid| grid.get(name));
            let is_flag = axes.flat_map(Axis::values).any(|value| matches!(value, Amount::Flag(_)));
            match (self.word(name, value), self.defines.get(name)) {
                (Some(word), _) => Some(word.clone()),
                (_, Some(DefineSpec::Flag(_))) if value == 0.0 => None,
                _ if is_flag && value == 0.0 => None,
                (_, Some(DefineSpec::Float(_))) => Some(format!("{value:?}")),
                _ => Some(value.to_string()),
            }
        };
        let defines = self.defines.iter().filter_map(|(name, spec)| {
            let text = point
                .get(name)
                .map_or_else(|| spec.text(scope), |&swept_value| swept(name, swept_value));
            Some((name.clone(), text?))
        });
        let is_free = |name: &String| {
            !self.defines.contains_key(name)
                && !self.overrides.contains_key(name)
                && Define::new(name, "").is_ok()
        };
        let others = point.iter().filter(|(name, _)| is_free(name));
        let others = others.filter_map(|(name, &value)| Some((name.clone(), swept(name, value)?)));
        Variant { defines: defines.collect(), swept: others.collect() }
    }
}
