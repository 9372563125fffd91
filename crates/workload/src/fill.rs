//! From a `value` or `fill` to the values of each field.
//!
//! A value depends on the seed, the buffer, the member's name and the index, never on layout.

use std::path::Path;

use indexmap::IndexMap;
use sha2::{Digest, Sha256};
use toml::Value;

use crate::column::Column;
use crate::files;
use crate::formula::Formula;
use crate::layout::{Field, Layout, join};
use crate::number::Number;
use crate::scope::Scope;
use shader_bench_builds::document::choices;

/// The key that stands for every member without a key of its own.
pub(crate) const OTHERS: &str = "*";

#[derive(Clone, Debug, PartialEq)]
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
        && (table.get("random").is_some_and(Value::is_array)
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
        let name = &*field.name;
        let own =
            members.iter().filter(|(key, _)| covers(key, name)).max_by_key(|(key, _)| key.len());
        let Some((key, value)) = own.or_else(|| members.get_key_value(OTHERS)) else {
            let given = members.keys().map(String::as_str);
            return Err(match name {
                "" => "it is no struct, so it takes no table of members".to_owned(),
                _ => format!(
                    "member `{name}` has no value\n  of those given, {}",
                    choices(name, given)
                ),
            });
        };
        let inner = name.strip_prefix(&**key).unwrap_or(name).trim_start_matches('.');
        Fill::parse(value, layout, field, inner, scope).map_err(|cause| {
            if name.is_empty() { cause } else { format!("member `{name}`: {cause}") }
        })
    };
    layout.fields.iter().map(fill).collect()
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
                    None => Self::random(&table["random"], number, scope),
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

    fn random(bounds: &Value, number: Number, scope: &Scope) -> Result<Self, String> {
        let bound = |value: &Value| match value {
            Value::Integer(value) => Ok(*value as f64),
            Value::Float(value) if value.is_finite() => Ok(*value),
            Value::String(text) => scope.evaluate(text),
            _ => Err("`random` takes two finite numbers: [low, high]".to_owned()),
        };
        let Some([first, second]) = bounds.as_array().map(Vec::as_slice) else {
            return Err("`random` takes two numbers: [low, high]".to_owned());
        };
        let (low, high) = (bound(first)?, bound(second)?);
        if low >= high {
            return Err(format!("`random` has no values from {low} up to, but without, {high}"));
        }
        number.encode(low)?;
        let Some(range) = number.integers() else {
            return number.encode(high).map(|_| Self::Floats { low, high });
        };
        if high.fract() != 0.0 || high as i128 - 1 > *range.end() {
            return Err(format!("{number} cannot hold every value below {high}"));
        }
        if high - low == 1.0 && !second.is_str() {
            return Err(format!(
                "`random` leaves out its upper bound, so this gives only {low}\n  write [{low}, {}] to get {high} too",
                high + 1.0
            ));
        }
        Ok(Self::Integers { low: low as i128, count: (high as i128 - low as i128) as u128 })
    }

    /// `name` is the buffer's and the member's; files start from `folder`.
    pub fn generate(
        &self,
        layout: &Layout,
        field: &Field,
        name: &str,
        seed: u64,
        folder: &Path,
    ) -> Result<Column, String> {
        let (number, length) = (field.number, layout.values(field) as usize);
        let stream = Stream::new(seed, name);
        Ok(match *self {
            Self::Cycle(ref bits) => {
                Column::from_fn(number, length, |index| bits[index % bits.len()])
            }
            Self::Index if number.is_integer() || number == Number::Unorm8 => {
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
                    number.rank(number.nearest(high)) - i128::from(number != Number::Unorm8),
                );
                let top = number.value(top).max(low);
                Column::from_fn(number, length, |index| {
                    let unit = (stream.bits(index) >> 11) as f64 / (1u64 << 53) as f64;
                    number.nearest((low * (1.0 - unit) + high * unit).min(top))
                })
            }
            Self::Formula { ref formula, ref arguments, position } => {
                Column::try_from_fn(number, length, |index| {
                    number.encode(formula.evaluate(&|at| {
                        if at == position { index as f64 } else { arguments[at] }
                    }))
                })?
            }
            Self::File { ref name, ref member } => {
                files::read_column(folder, name, member, layout, field, false)?
            }
        })
    }
}

/// Random bits that can be had at any index, so that all cores can make one column.
#[derive(Clone, Copy)]
pub(crate) struct Stream(u64);

impl Stream {
    pub fn new(seed: u64, name: &str) -> Self {
        let digest = Sha256::new().chain_update(seed.to_le_bytes()).chain_update(name).finalize();
        Self(crate::column::load(&digest, 8, 0))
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
