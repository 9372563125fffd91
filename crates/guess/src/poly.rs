//! Sums of products: of a shader's values while it is read, and of a workload's names afterwards.

use std::collections::BTreeMap;
use std::fmt;

use shader_bench_workload::format::Amount;

pub(crate) fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

pub(crate) fn lcm(a: u64, b: u64) -> u64 {
    a / gcd(a, b) * b
}

/// Each product's sorted factors, with its coefficient.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Poly<A>(pub BTreeMap<Vec<A>, f64>);

impl<A: Ord + Clone> FromIterator<(Vec<A>, f64)> for Poly<A> {
    fn from_iter<I: IntoIterator<Item = (Vec<A>, f64)>>(terms: I) -> Self {
        let mut sum = BTreeMap::new();
        for (mut factors, coefficient) in terms {
            factors.sort();
            *sum.entry(factors).or_default() += coefficient;
        }
        sum.retain(|_, coefficient| *coefficient != 0.0);
        Self(sum)
    }
}

impl<A: Ord + Clone> Poly<A> {
    pub fn number(value: f64) -> Self {
        Self::from_iter([(Vec::new(), value)])
    }

    pub fn atom(atom: A) -> Self {
        Self::from_iter([(vec![atom], 1.0)])
    }

    pub fn terms(&self) -> impl Iterator<Item = (Vec<A>, f64)> {
        self.0.iter().map(|(factors, coefficient)| (factors.clone(), *coefficient))
    }

    pub fn atoms(&self) -> impl Iterator<Item = &A> {
        self.0.keys().flatten()
    }

    pub fn constant(&self) -> Option<f64> {
        self.atoms().next().is_none().then(|| self.0.values().sum::<f64>() + 0.0)
    }

    pub fn only_atom(&self) -> Option<&A> {
        let (factors, coefficient) = self.0.first_key_value()?;
        (self.0.len() == 1 && factors.len() == 1 && *coefficient == 1.0).then(|| &factors[0])
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.terms().chain(other.terms()).collect()
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.plus(&other.scaled(-1.0))
    }

    pub fn shifted(&self, by: f64) -> Self {
        self.plus(&Self::number(by))
    }

    pub fn scaled(&self, by: f64) -> Self {
        self.times(&Self::number(by))
    }

    pub fn times(&self, other: &Self) -> Self {
        let products = |(ours, a): (Vec<A>, f64)| {
            other.terms().map(move |(theirs, b)| ([ours.clone(), theirs].concat(), a * b))
        };
        self.terms().flat_map(products).collect()
    }

    pub fn keeping(&self, keep: impl Fn(&[A], f64) -> bool) -> Self {
        self.terms().filter(|(factors, coefficient)| keep(factors, *coefficient)).collect()
    }

    /// What `atom` is multiplied by.
    pub fn cofactor(&self, atom: &A) -> Self {
        let without = |(mut factors, coefficient): (Vec<A>, f64)| {
            factors.remove(factors.iter().position(|factor| factor == atom)?);
            Some((factors, coefficient))
        };
        self.terms().filter_map(without).collect()
    }

    /// The quotient by a single product, if nothing remains.
    pub fn over(&self, divisor: &Self) -> Option<Self> {
        let (factors, by) = divisor.0.first_key_value().filter(|_| divisor.0.len() == 1)?;
        let rest = factors.iter().fold(self.clone(), |rest, factor| rest.cofactor(factor));
        let is_exact = rest.0.len() == self.0.len()
            && rest.0.values().all(|coefficient| coefficient % by == 0.0);
        is_exact.then(|| {
            rest.terms().map(|(factors, coefficient)| (factors, coefficient / by)).collect()
        })
    }
}

/// One factor of a sum, as a workload writes it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Factor {
    text: String,
    /// The bits of its value at the guessed size.
    bits: u64,
    /// Whether it is `n` or a parameter, and not arithmetic over those.
    is_name: bool,
}

pub(crate) type Sum = Poly<Factor>;

impl Sum {
    /// `n` or a parameter.
    pub fn named(name: &str, value: f64) -> Self {
        Self::atom(Factor { text: name.to_owned(), bits: value.to_bits(), is_name: true })
    }

    /// `text` must be safe to multiply without parentheses.
    pub fn arithmetic(text: String, value: f64) -> Self {
        Self::atom(Factor { text, bits: value.to_bits(), is_name: false })
    }

    pub fn is_name(&self) -> bool {
        self.only_atom().is_some_and(|factor| factor.is_name)
    }

    pub fn value(&self) -> f64 {
        let product = |factors: &[Factor]| {
            factors.iter().map(|factor| f64::from_bits(factor.bits)).product::<f64>()
        };
        self.0.iter().map(|(factors, by)| by * product(factors)).sum()
    }

    /// A function of two sums, by name, unless both are plain numbers.
    pub fn call(&self, name: &str, other: &Self, value: f64) -> Self {
        match self.constant().and(other.constant()) {
            Some(_) => Self::number(value),
            None => Self::arithmetic(format!("{name}({self}, {other})"), value),
        }
    }

    pub fn ceil_div(&self, divisor: &Self) -> Self {
        let value = (self.value() / divisor.value()).ceil();
        self.over(divisor).unwrap_or_else(|| self.call("ceil_div", divisor, value))
    }

    pub fn floor_div(&self, divisor: &Self) -> Self {
        self.over(divisor).unwrap_or_else(|| match (self.only_atom(), divisor.constant()) {
            (Some(_), Some(by)) => {
                Self::arithmetic(format!("floor({self} / {by})"), (self.value() / by).floor())
            }
            _ => self.shifted(1.0).ceil_div(divisor).shifted(-1.0),
        })
    }

    /// Whether this is no less than `other`, whatever the size.
    pub fn covers(&self, other: &Self) -> bool {
        self.minus(other).0.values().all(|coefficient| *coefficient > 0.0)
    }

    /// A whole number of at least 1 that arithmetic can still spell, if this rounds up to one.
    pub fn as_count(&self) -> Option<Self> {
        let text = self.to_string();
        let value = self.value();
        let is_fit = text.len() < 120 && (1.0..=f64::from(1 << 26)).contains(&value);
        is_fit.then(|| match self.0.values().all(|coefficient| coefficient.fract() == 0.0) {
            true => self.clone(),
            false => self.call("ceil_div", &Self::number(1.0), value.ceil()),
        })
    }

    pub fn amount(&self) -> Amount {
        self.constant().map_or_else(|| Amount::Text(self.to_string()), Amount::Number)
    }

    /// As the value of a member, or as the bound of a fill.
    pub fn to_value(&self) -> toml::Value {
        toml::Value::try_from(self.amount()).expect("an amount is a number or text")
    }
}

impl fmt::Display for Sum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut terms: Vec<_> = self.terms().collect();
        terms.sort_by_key(|(factors, by)| (*by < 0.0, std::cmp::Reverse(factors.len())));
        if terms.first().is_none_or(|(factors, by)| *by < 0.0 && !factors.is_empty()) {
            terms.insert(0, (Vec::new(), 0.0));
        }
        for (position, (factors, by)) in terms.into_iter().enumerate() {
            let sign = match (position, by < 0.0) {
                (0, false) => "",
                (0, true) => "-",
                (_, false) => " + ",
                (_, true) => " - ",
            };
            let number = (by.abs() != 1.0 || factors.is_empty()).then(|| by.abs().to_string());
            let factors = number.into_iter().chain(factors.into_iter().map(|factor| factor.text));
            write!(f, "{sign}{}", factors.collect::<Vec<_>>().join(" * "))?;
        }
        Ok(())
    }
}
