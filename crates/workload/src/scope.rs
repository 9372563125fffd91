//! Named numbers, and amounts computed from them.

use std::collections::{BTreeMap, BTreeSet};

use crate::format::Amount;
use crate::formula::Formula;
use shader_bench_builds::document::{At, InputError, choices};

/// Past this, an f64 no longer holds every integer.
const MAX_WHOLE: f64 = (1u64 << 53) as f64;

/// The variables that arithmetic can use.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Scope(pub BTreeMap<String, f64>);

impl Scope {
    pub fn set(&mut self, name: &str, value: f64) {
        self.0.insert(name.to_owned(), value);
    }

    pub fn arguments(&self, formula: &Formula) -> Result<Vec<f64>, String> {
        let value = |name: &String| {
            self.0.get(name).copied().ok_or_else(|| {
                format!(
                    "unknown variable `{name}`\n  {}",
                    choices(name, self.0.keys().map(String::as_str))
                )
            })
        };
        formula.variables().iter().map(value).collect()
    }

    pub fn evaluate(&self, text: &str) -> Result<f64, String> {
        let formula = Formula::parse(text)?;
        let arguments = self.arguments(&formula)?;
        let value = formula.evaluate(&|position| arguments[position]);
        if value.is_finite() {
            Ok(value)
        } else {
            Err(format!("`{text}` is {value}, not a finite number"))
        }
    }

    pub fn number(&self, amount: &Amount, at: &At<'_>) -> Result<f64, InputError> {
        match amount {
            Amount::Number(value) if value.is_finite() => Ok(*value),
            Amount::Number(value) => Err(at.error(format!("{value} is not a finite number"))),
            Amount::Flag(on) => Ok(u8::from(*on).into()),
            Amount::Text(text) => self.evaluate(text).map_err(|cause| at.error(cause)),
        }
    }

    /// A whole number of at least `least`.
    pub fn whole(&self, amount: &Amount, least: u64, at: &At<'_>) -> Result<u64, InputError> {
        let value = self.number(amount, at)?;
        let cause = if value < least as f64 {
            format!("it must be at least {least}")
        } else if value > MAX_WHOLE {
            "that is past the limit of 2^53".to_owned()
        } else if value.fract() != 0.0 {
            "it must be a whole number\n  round it with ceil_div or floor".to_owned()
        } else {
            return Ok(value as u64);
        };
        Err(at.error(match amount {
            Amount::Text(text) => format!("`{text}` is {value}, but {cause}"),
            _ => format!("the value is {value}, but {cause}"),
        }))
    }

    /// The same, where it must fit 32 bits.
    pub fn count(&self, amount: &Amount, least: u64, at: &At<'_>) -> Result<u32, InputError> {
        u32::try_from(self.whole(amount, least, at)?)
            .map_err(|_| at.error("that is past the limit of 2^32"))
    }
}

impl Amount {
    pub(crate) fn variables(&self) -> BTreeSet<String> {
        match self {
            Self::Text(text) => variables_of(text),
            _ => BTreeSet::new(),
        }
    }
}

fn variables_of(text: &str) -> BTreeSet<String> {
    Formula::parse(text).iter().flat_map(Formula::variables).cloned().collect()
}

/// The variables of every string inside a value.
pub(crate) fn variables_in(value: &toml::Value) -> BTreeSet<String> {
    match value {
        toml::Value::String(text) => variables_of(text),
        toml::Value::Array(items) => items.iter().flat_map(variables_in).collect(),
        toml::Value::Table(table) => table.values().flat_map(variables_in).collect(),
        _ => BTreeSet::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn evaluate(text: &str) -> Result<f64, String> {
        Scope([("n".into(), 10.0), ("min_size".into(), 4.0), ("e".into(), 3.0)].into())
            .evaluate(text)
    }

    #[test]
    fn arithmetic_follows_the_usual_rules() {
        for (text, value) in [
            ("n - 3 - 2", 5.0),
            ("n - 3 + 2", 9.0),
            ("100 / n / 5", 2.0),
            ("n / 5 * 4", 8.0),
            ("n * 3 / 2 - 1", 14.0),
            ("2 * 3 ^ 2", 18.0),
            ("2 ^ (e - 1)", 4.0),
            ("-n + 1", -9.0),
            ("-2 ^ 2 + 2 ^ 3 ^ 2", 508.0),
            ("n % 4", 2.0),
            ("ceil_div(n, 4) * 4", 12.0),
            ("ceil_div(n + 7, min_size * 2)", 3.0),
            ("ceil_div(ceil_div(n, 2), 2)", 3.0),
            ("max(1, min(n, min_size))", 4.0),
            ("min(max(n, 20) - 1, max(2, e) * 7) + 1", 20.0),
            ("ceil(sqrt(n))", 4.0),
            ("log2(1_024) + 1e2", 110.0),
            ("n * 2 <= 20 && e < n", 1.0),
            ("(n > 10) + (n >= 10) + (n == 10) + (n != 10) + (n < 10)", 2.0),
            ("1 || 0 && 0", 1.0),
            ("!n + !0 + !!e", 2.0),
            ("n > 5 ? n - 1 : 2 + 2", 9.0),
            ("n < 5 ? 1 : n < 20 ? 2 : 3", 2.0),
            ("min(e ? 7 : 8, 9)", 7.0),
            ("(n > 5) == true", 1.0),
            ("e != 3 && n % (e - 3) == 0", 0.0),
            ("e == 3 ? 1 : n / (e - 3)", 1.0),
        ] {
            assert_eq!(evaluate(text), Ok(value), "{text}");
        }
    }

    #[test]
    fn malformed_arithmetic_is_an_error() {
        for text in
            ["", "n +", "(n", "n)", "min(n)", "min(1, 2, 3)", ",", "n n", "foo(n)", "1 / 0", "é"]
        {
            assert!(evaluate(text).is_err(), "{text}");
        }
        for text in
            ["n = 1", "n ? 1", "n & 1", "n << 1", "1 < n < 4", "n % 0 == 0", "0 / 0 ? 1 : 2"]
        {
            assert!(evaluate(text).is_err(), "{text}");
        }
    }

    #[test]
    fn an_unknown_variable_is_answered_with_the_nearest() {
        assert!(evaluate("min_sise").unwrap_err().contains("`min_size`"));
    }
}
