//! From a `value` or `fill` to the values of each field.
//!
//! A value depends on the seed, the buffer, the member's name and the index, never on layout.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use toml::Value;

use crate::column::Column;
use crate::files::Reader;
use crate::formula::Formula;
use crate::layout::{Field, Layout, join};
use crate::number::Number;
use crate::scope::Scope;
use shader_bench_builds::document::choices;

/// The key that stands for every member without a key of its own.
pub(crate) const OTHERS: &str = "*";

/// The fills that take two bounds.
const RANGES: [&str; 4] = ["random", "magnitudes", "f16_bits", "f32_bits"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Fill {
    /// These bits, again and again.
    Cycle(Vec<u64>),
    Index,
    Bits,
    /// `high` is left out.
    Floats {
        low: f64,
        high: f64,
    },
    /// Floats of either sign, whose magnitudes are spread evenly in the logarithm.
    Magnitudes {
        low: f64,
        high: f64,
    },
    /// Integers that are filled with the bits of such floats.
    FloatBits {
        float: Number,
        low: f64,
        high: f64,
    },
    Integers {
        low: i128,
        count: u128,
    },
    /// Arithmetic over the index, which goes in at `position`.
    Formula {
        formula: Formula,
        arguments: Vec<f64>,
        position: usize,
    },
    /// `member` is empty for a plain array.
    File {
        name: String,
        member: String,
    },
}

fn is_one_fill(table: &toml::Table) -> bool {
    table.len() == 1
        && (RANGES.iter().any(|&key| table.get(key).is_some_and(Value::is_array))
            || table.get("file").is_some_and(Value::is_str))
}

/// A fill by member, under dotted names, in the order written. A list of tables is turned into a
/// list for each member. Anything that is not by member comes back under the empty name.
pub(crate) fn by_member(value: &Value) -> IndexMap<String, Value> {
    let mut members = IndexMap::<String, Value>::new();
    match value {
        Value::Table(table) if !is_one_fill(table) => {
            for (key, value) in table {
                members.extend(
                    by_member(value).into_iter().map(|(name, fill)| (join(key, &name), fill)),
                );
            }
        }
        Value::Array(items) if items.first().is_some_and(Value::is_table) => {
            let mut lists = IndexMap::<String, Vec<Value>>::new();
            for (name, value) in items.iter().flat_map(by_member) {
                lists.entry(name).or_default().push(value);
            }
            members.extend(lists.into_iter().map(|(name, list)| (name, Value::Array(list))));
        }
        _ => drop(members.insert(String::new(), value.clone())),
    }
    members
}

/// Whether a key gives the fill of a field: by its name, or by that of a struct around it.
pub(crate) fn covers(key: &str, field: &str) -> bool {
    key.is_empty()
        || field.strip_prefix(key).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// One fill for each field of the layout.
pub(crate) fn for_layout(
    value: &Value,
    layout: &Layout,
    scope: &Scope,
) -> Result<Vec<Fill>, String> {
    let members = by_member(value);
    let fill = |field: &Field| {
        for_field(&members, layout, field, scope).unwrap_or_else(|| match &*field.name {
            "" => Err("it is no struct, so it takes no table of members".to_owned()),
            name => Err(format!(
                "member `{name}` has no value\n  of those given, {}",
                choices(name, members.keys().map(String::as_str))
            )),
        })
    };
    layout.fields.iter().map(fill).collect()
}

/// `fills`, but for the members that `value` gives another.
pub(crate) fn changed(
    fills: &[Fill],
    value: &Value,
    layout: &Layout,
    scope: &Scope,
) -> Result<Vec<Fill>, String> {
    let members = by_member(value);
    let fill = |(field, own): (_, &Fill)| {
        for_field(&members, layout, field, scope).unwrap_or_else(|| Ok(own.clone()))
    };
    layout.fields.iter().zip(fills).map(fill).collect()
}

/// By the field's own name, else by that of the nearest struct around it, else as one of the others.
fn for_field(
    members: &IndexMap<String, Value>,
    layout: &Layout,
    field: &Field,
    scope: &Scope,
) -> Option<Result<Fill, String>> {
    let name = &*field.name;
    let around = name.rmatch_indices('.').map(|(end, _)| &name[..end]);
    let mut keys = [name].into_iter().chain(around).chain(["", OTHERS]);
    let (key, value) = keys.find_map(|key| members.get_key_value(key))?;
    let inner = name.strip_prefix(&**key).unwrap_or(name).trim_start_matches('.');
    Some(
        Fill::parse(value, layout, field, inner, scope).map_err(|cause| {
            if name.is_empty() { cause } else { format!("member `{name}`: {cause}") }
        }),
    )
}

/// The two numbers of a fill that takes bounds.
fn bounds(key: &str, value: &Value, scope: &Scope) -> Result<[f64; 2], String> {
    let unfit = || format!("`{key}` takes two finite numbers: [low, high]");
    let bound = |value: &Value| match value {
        Value::Integer(value) => Ok(*value as f64),
        Value::Float(value) if value.is_finite() => Ok(*value),
        Value::String(text) => scope.evaluate(text),
        _ => Err(unfit()),
    };
    let Some([first, second]) = value.as_array().map(Vec::as_slice) else { return Err(unfit()) };
    let (low, high) = (bound(first)?, bound(second)?);
    if low >= high {
        return Err(format!("`{key}` has no values from {low} up to, but without, {high}"));
    }
    Ok([low, high])
}

fn literal(
    value: &Value,
    number: Number,
    scope: &Scope,
    bits: &mut Vec<u64>,
) -> Result<(), String> {
    let encoded = match value {
        Value::Integer(value) => number.encode_integer((*value).into()),
        Value::Boolean(on) => number.encode_integer((*on).into()),
        Value::Float(value) => number.encode(*value),
        Value::String(text) => number.encode(scope.evaluate(text)?),
        Value::Array(items) => {
            return items.iter().try_for_each(|item| literal(item, number, scope, bits));
        }
        _ => Err(format!("expected a number, found a {}", value.type_str())),
    };
    bits.push(encoded?);
    Ok(())
}

impl Fill {
    fn parse(
        value: &Value,
        layout: &Layout,
        field: &Field,
        member: &str,
        scope: &Scope,
    ) -> Result<Self, String> {
        let number = field.number;
        match value {
            Value::String(text) if text == "index" && !scope.0.contains_key(text) => {
                return Ok(Self::Index);
            }
            Value::String(text) if text == "bits" && !scope.0.contains_key(text) => {
                return Ok(Self::Bits);
            }
            Value::String(text) if !scope.0.contains_key("i") => {
                let formula = Formula::parse(text)?;
                if let Some(position) = formula.variables().iter().position(|name| name == "i") {
                    let mut scope = scope.clone();
                    scope.set("i", 0.0);
                    return Ok(Self::Formula {
                        arguments: scope.arguments(&formula)?,
                        formula,
                        position,
                    });
                }
            }
            Value::Table(table) => {
                return match table.get("file").and_then(Value::as_str) {
                    Some(name) => {
                        Ok(Self::File { name: name.to_owned(), member: member.to_owned() })
                    }
                    None => Self::range(table, number, scope),
                };
            }
            _ => {}
        }
        let mut bits = Vec::new();
        literal(value, number, scope, &mut bits)?;
        let (given, all) = (bits.len() as u64, layout.values(field));
        if value.is_array() && given != field.width() && given != all {
            return Err(format!("the list has {given} values, but {all} are needed"));
        }
        Ok(Self::Cycle(bits))
    }

    pub fn is_random(&self) -> bool {
        matches!(
            self,
            Self::Bits
                | Self::Floats { .. }
                | Self::FloatBits { .. }
                | Self::Magnitudes { .. }
                | Self::Integers { .. }
        )
    }

    fn range(table: &toml::Table, number: Number, scope: &Scope) -> Result<Self, String> {
        let (key, value) = table.iter().next().expect("a fill is a table of one key");
        let float = match &**key {
            "magnitudes" => return Self::magnitudes(value, number, scope),
            "f16_bits" => Number::F16,
            "f32_bits" => Number::F32,
            _ => return Self::random(value, number, scope),
        };
        if !number.is_integer() || number.bytes() < float.bytes() {
            return Err(format!("`{key}` is for integers of at least {} bits", 8 * float.bytes()));
        }
        let [low, high] = bounds(key, value, scope)?;
        float.encode(low).and(float.encode(high)).map(|_| Self::FloatBits { float, low, high })
    }

    fn magnitudes(value: &Value, number: Number, scope: &Scope) -> Result<Self, String> {
        let [low, high] = bounds("magnitudes", value, scope)?;
        if !number.is_float() || low <= 0.0 {
            return Err("`magnitudes` is for floats, and its bounds must be above 0".to_owned());
        }
        number.encode(high).map(|_| Self::Magnitudes { low, high })
    }

    fn random(value: &Value, number: Number, scope: &Scope) -> Result<Self, String> {
        let [low, high] = bounds("random", value, scope)?;
        number.encode(low)?;
        let Some(range) = number.integers() else {
            return number.encode(high).map(|_| Self::Floats { low, high });
        };
        if high.fract() != 0.0 || high as i128 - 1 > *range.end() {
            return Err(format!("{number} cannot hold every value below {high}"));
        }
        if high - low == 1.0 && !value[1].is_str() {
            return Err(format!(
                "`random` leaves out its upper bound, so this gives only {low}\n  write [{low}, {}] to get {high} too",
                high + 1.0
            ));
        }
        Ok(Self::Integers { low: low as i128, count: (high as i128 - low as i128) as u128 })
    }

    /// `name` is the buffer's and the member's.
    pub fn generate(
        &self,
        layout: &Layout,
        field: &Field,
        name: &str,
        seed: u64,
        files: &mut Reader<'_>,
    ) -> Result<Column, String> {
        let (number, length) = (field.number, layout.values(field) as usize);
        let stream = Stream::new(seed, name);
        Ok(match *self {
            Self::Cycle(ref bits) => {
                Column::from_fn(number, length, |index| bits[index % bits.len()])
            }
            Self::Index if number.is_integer() || number.is_normalised() => {
                Column::from_fn(number, length, |index| index as u64)
            }
            Self::Index => {
                Column::try_from_fn(number, length, |index| number.encode(index as f64))?
            }
            Self::Bits => Column::from_fn(number, length, |index| stream.bits(index)),
            Self::Integers { low, count } => Column::from_fn(number, length, |index| {
                (low + ((u128::from(stream.bits(index)) * count) >> 64) as i128) as u64
            }),
            Self::Floats { low, high } => {
                // Rounding to a narrow type could otherwise reach `high`.
                let top = number.at_rank(
                    number.rank(number.nearest(high)) - i128::from(!number.is_normalised()),
                );
                let top = number.value(top).max(low);
                Column::from_fn(number, length, |index| {
                    let unit = stream.unit(index);
                    number.nearest((low * (1.0 - unit) + high * unit).min(top))
                })
            }
            Self::FloatBits { float, low, high } => {
                let count = number.bytes() / float.bytes();
                Column::from_fn(number, length, |index| {
                    (0..count).fold(0, |bits, part| {
                        let value = low + (high - low) * stream.unit(index * count + part);
                        bits | float.nearest(value) << (8 * float.bytes() * part)
                    })
                })
            }
            Self::Magnitudes { low, high } => Column::from_fn(number, length, |index| {
                let sign = if stream.bits(index) & 1 == 0 { 1.0 } else { -1.0 };
                number.nearest(sign * low * (high / low).powf(stream.unit(index)))
            }),
            Self::Formula { ref formula, ref arguments, position } => {
                Column::try_from_fn(number, length, |index| {
                    number.encode(formula.evaluate(&|at| {
                        if at == position { index as f64 } else { arguments[at] }
                    }))
                })?
            }
            Self::File { ref name, ref member } => {
                files.column(name, member, (layout, field), false)?
            }
        })
    }
}

/// Random bits that can be had at any index, so that all cores can make one column.
#[derive(Clone, Copy)]
pub struct Stream(u64);

impl Stream {
    pub fn new(seed: u64, name: &str) -> Self {
        let digest = Sha256::new().chain_update(seed.to_le_bytes()).chain_update(name).finalize();
        Self(crate::column::load(&digest, 8, 0))
    }

    /// From 0 up to, but without, 1.
    #[inline]
    pub fn unit(self, index: usize) -> f64 {
        (self.bits(index) >> 11) as f64 / (1u64 << 53) as f64
    }

    /// SplitMix64 (Steele, Lea and Flood, 2014).
    #[inline]
    pub fn bits(self, index: usize) -> u64 {
        let mut state = self.0.wrapping_add((index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        state ^ state >> 31
    }
}
