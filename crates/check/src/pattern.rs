//! Says how the wrong values of a member lie: in its tail, in one row, in every fourth element.
//!
//! Each statement holds for every wrong value. Some of the places that it names may be right.

/// The longest period that is looked for, and how often one must repeat.
const MAX_PERIOD: usize = 4096;
const LEAST_PERIODS: usize = 4;
/// Up to this many places are listed one by one.
const MAX_LISTED: usize = 4;

/// One dimension of a member, with the noun for a place along it.
pub(crate) struct Axis {
    pub noun: &'static str,
    pub length: usize,
}

/// Whether `count` is at least three quarters of `all`.
fn is_most(count: usize, all: usize) -> bool {
    4 * count >= 3 * all
}

fn marked(marks: &[bool]) -> impl DoubleEndedIterator<Item = usize> + Clone {
    (0..marks.len()).filter(|&place| marks[place])
}

/// Such as `row 3`, `rows 3 to 9` or `rows 0, 2 and 7`. None for more than can be listed.
fn listed(noun: &str, places: &[usize]) -> Option<String> {
    match places {
        [] => None,
        [only] => Some(format!("{noun} {only}")),
        [first, _, .., last] if last - first < places.len() => {
            Some(format!("{noun}s {first} to {last}"))
        }
        [others @ .., last] => (places.len() <= MAX_LISTED).then(|| {
            let others: Vec<_> = others.iter().map(usize::to_string).collect();
            format!("{noun}s {} and {last}", others.join(", "))
        }),
    }
}

/// The marked places within a period, unless nearly all of them are.
fn residues(places: &[u32], period: usize) -> Option<Vec<usize>> {
    let mut is_hit = vec![false; period];
    let mut count = 0;
    for &place in places {
        count += usize::from(!std::mem::replace(&mut is_hit[place as usize % period], true));
        if 8 * count > 7 * period {
            return None;
        }
    }
    Some(marked(&is_hit).collect())
}

fn periodic(noun: &str, marks: &[bool], first: usize, last: usize) -> Option<String> {
    let places: Vec<_> = marked(marks).map(u32::try_from).collect::<Result<_, _>>().ok()?;
    let periods = |period: usize| last / period - first / period + 1;
    (2..=MAX_PERIOD).take_while(|&period| periods(period) >= LEAST_PERIODS).find_map(|period| {
        let residues = residues(&places, period)?;
        let is_regular = is_most(places.len(), residues.len() * periods(period))
            && places.len() >= LEAST_PERIODS * residues.len();
        Some(format!("{} of every {period}", listed(noun, &residues).filter(|_| is_regular)?))
    })
}

/// The part of an axis that holds all its marks. None if they lie all over it.
fn part(noun: &str, marks: &[bool]) -> Option<String> {
    let first = marked(marks).next()?;
    let last = marked(marks).next_back()?;
    let count = marked(marks).count();
    let span = last - first + 1;
    if count == marks.len() {
        return None;
    }
    let is_run = is_most(count, span) && 8 * span <= 7 * marks.len();
    let run = match span {
        1 => noun.to_owned(),
        _ => format!("{span} {noun}s"),
    };
    match periodic(noun, marks, first, last) {
        Some(periodic) => Some(periodic),
        None if is_run && last + 1 == marks.len() => Some(format!("the last {run}")),
        None if is_run && first == 0 => Some(format!("the first {run}")),
        None if count <= MAX_LISTED => listed(noun, &marked(marks).collect::<Vec<_>>()),
        None if is_run || 4 * span <= marks.len() => Some(format!("{noun}s {first} to {last}")),
        None => None,
    }
}

/// `is_wrong` has every value of the member, and the outermost axis comes first. None where the
/// first wrong value says it all.
pub(crate) fn describe(is_wrong: &[bool], axes: &[Axis]) -> Option<String> {
    let mut marks: Vec<_> = axes.iter().map(|axis| vec![false; axis.length]).collect();
    let mut count = 0;
    for mut index in marked(is_wrong) {
        count += 1;
        for marks in marks.iter_mut().rev() {
            let length = marks.len();
            marks[index % length] = true;
            index /= length;
        }
    }
    let parts = axes.iter().zip(&marks).filter_map(|(axis, marks)| part(axis.noun, marks));
    let parts: Vec<_> = parts.collect();
    Some(match count {
        1 if is_wrong.len() > 1 && is_wrong.last() == Some(&true) => {
            "only the last value is wrong".to_owned()
        }
        0 | 1 => return None,
        _ if count == is_wrong.len() => "all values are wrong".to_owned(),
        _ if !parts.is_empty() => format!("the wrong values lie in {}", parts.join(", and in ")),
        _ if is_most(count, is_wrong.len()) => "nearly all values are wrong".to_owned(),
        _ => "the wrong values are scattered".to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use shader_bench_workload::Stream;

    use super::*;

    fn of_array(is_wrong: impl Fn(usize) -> bool) -> Option<String> {
        let marks: Vec<_> = (0..4099).map(is_wrong).collect();
        describe(&marks, &[Axis { noun: "element", length: marks.len() }])
    }

    #[test]
    fn each_pattern_of_an_array_is_named() {
        let random = |index| Stream::new(1, "marks").unit(index);
        let patterns: [(&dyn Fn(usize) -> bool, &str); 12] = [
            (&|_| true, "all values are wrong"),
            (&|index| random(index) < 0.95, "nearly all values are wrong"),
            (&|index| random(index) < 0.01, "the wrong values are scattered"),
            (&|index| index == 4098, "only the last value is wrong"),
            (&|index| index >= 4096, "lie in the last 3 elements"),
            (&|index| index < 64 && index != 9, "lie in the first 64 elements"),
            (&|index| index / 67 == 2, "lie in elements 134 to 200"),
            (&|index| index % 4 == 3, "lie in element 3 of every 4"),
            (&|index| index % 4 == 3 && random(index) < 0.9, "lie in element 3 of every 4"),
            (&|index| index % 67 >= 64, "lie in elements 64 to 66 of every 67"),
            (&|index| (index + 1) % 67 < 2, "lie in elements 0 and 66 of every 67"),
            (&|index| index == 5 || index == 900, "lie in elements 5 and 900"),
        ];
        for (is_wrong, words) in patterns {
            let found = of_array(is_wrong).unwrap();
            assert!(found.ends_with(words), "{found}, and not {words}");
        }
        assert_eq!(of_array(|index| index == 5), None);
    }

    #[test]
    fn a_picture_has_rows_columns_and_channels() {
        let axes = [("row", 45), ("column", 67), ("channel", 4)];
        let axes = axes.map(|(noun, length)| Axis { noun, length });
        let of = |is_wrong: fn(usize, usize, usize) -> bool| {
            let marks = (0..45 * 67 * 4).map(|at| is_wrong(at / 268, at / 4 % 67, at % 4));
            describe(&marks.collect::<Vec<_>>(), &axes).unwrap()
        };
        assert_eq!(of(|row, _, _| row == 7), "the wrong values lie in row 7");
        assert_eq!(
            of(|_, column, channel| column == 66 && channel == 1),
            "the wrong values lie in the last column, and in channel 1"
        );
    }
}
