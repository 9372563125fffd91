//! Which of a family's cases solve the same problem with the same result, and so can be ranked.

use std::collections::BTreeMap;

use crate::case::Case;

/// Why a case that ran is left out of its family's ranking.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unranked<'a> {
    /// No alternative has its shape.
    OtherShape,
    /// Its output is not that of the defaults, or of most others. With an id that it differs from,
    /// and where.
    Differs(Option<(&'a str, &'a str)>),
}

/// The cases of one family.
pub(crate) struct Sorted<'a> {
    /// Each holds two or more cases of one shape that agree.
    pub fields: Vec<Vec<&'a Case>>,
    pub unranked: Vec<(&'a Case, Unranked<'a>)>,
}

fn same_as(case: &Case) -> Option<&str> {
    case.agreement.as_ref()?.same_as.as_deref()
}

/// The output that counts as right: the one trusted output, or else that of more than half.
fn accepted<'a>(cases: &[&'a Case]) -> Option<&'a str> {
    let is_trusted =
        |case: &&Case| case.agreement.as_ref().is_some_and(|agreement| agreement.is_trusted);
    let trusted: Vec<_> = cases.iter().copied().filter(is_trusted).collect();
    let voters = if trusted.is_empty() { cases } else { &trusted };
    let mut votes = BTreeMap::<&str, usize>::new();
    voters
        .iter()
        .filter_map(|case| same_as(case))
        .for_each(|id| *votes.entry(id).or_default() += 1);
    // Defaults that are no point of the sweep are named by the cases that differ from them.
    let is_from_defaults = |case: &&Case| {
        let difference =
            case.agreement.as_ref().and_then(|agreement| agreement.difference.as_ref());
        difference.is_some_and(|(other, _)| !cases.iter().any(|case| same_as(case) == Some(other)))
    };
    let has_vouched = cases.iter().any(|case| same_as(case).is_none());
    if trusted.is_empty() && (has_vouched || cases.iter().all(is_from_defaults)) {
        return None;
    }
    votes.into_iter().find(|(_, count)| 2 * count > voters.len()).map(|(id, _)| id)
}

pub(crate) fn sort<'a>(cases: &[&'a Case]) -> Sorted<'a> {
    let mut shapes = Vec::<(Option<&str>, Vec<&Case>)>::new();
    for &case in cases {
        let shape = case.agreement.as_ref().map(|agreement| &*agreement.shape);
        match shapes.iter_mut().find(|(known, _)| *known == shape) {
            Some((_, cases)) => cases.push(case),
            None => shapes.push((shape, vec![case])),
        }
    }
    let mut sorted = Sorted { fields: Vec::new(), unranked: Vec::new() };
    for (_, cases) in shapes {
        if let [only] = cases[..] {
            sorted.unranked.push((only, Unranked::OtherShape));
            continue;
        }
        let right = accepted(&cases);
        let agrees = |case: &&Case| same_as(case).is_none() || same_as(case) == right;
        let (field, others): (Vec<_>, Vec<_>) = cases.iter().copied().partition(agrees);
        let own = |case: &'a Case| {
            let (other, place) = case.agreement.as_ref()?.difference.as_ref()?;
            Some((&**other, &**place))
        };
        // The first case had nothing to differ from, but the later ones say how they do from it.
        let of_later = |case: &Case| {
            let mut later =
                field.iter().chain(&others).filter_map(|other| Some((&*other.id, own(other)?)));
            later
                .find(|(_, (other, _))| Some(*other) == same_as(case))
                .map(|(id, (_, place))| (id, place))
        };
        let differs =
            |&case: &&'a Case| (case, Unranked::Differs(own(case).or_else(|| of_later(case))));
        sorted.unranked.extend(others.iter().map(differs));
        sorted.fields.extend((field.len() > 1).then_some(field));
    }
    sorted
}
