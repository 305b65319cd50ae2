//! Recognises sizes that were given as formulas of other sizes.
//!
//! With `k = ["2 * n", "4 * n"]` the widths differ from one n to the next, and a curve against n
//! must follow one formula, not one width. The table holds only the numbers, so the formulas are
//! recovered from them: the smallest width of each n belongs to one, the next to another.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::number;

/// A size, with `u64::MAX` for an infinite one.
pub(super) type Size = u64;

/// Which entry of the config's list gave a size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Track {
    /// The formula with so many smaller ones.
    Formula(usize),
    /// A plain number.
    Constant(Size),
}

/// The track of each cell, given the sizes before it and its own.
pub(super) fn tracks(cells: &[(Vec<Size>, Size)]) -> Vec<Track> {
    let mut by_parents: BTreeMap<&[Size], BTreeSet<Size>> = BTreeMap::new();
    for (parents, size) in cells {
        by_parents.entry(parents).or_default().insert(*size);
    }
    let lists: BTreeSet<&BTreeSet<Size>> = by_parents.values().collect();
    let lists: Vec<Vec<Size>> = lists.iter().map(|l| l.iter().copied().collect()).collect();
    let in_all = |size: &Size| lists.iter().all(|list| list.binary_search(size).is_ok());
    let first = lists.first().into_iter().flatten();
    let common: BTreeSet<Size> = first.copied().filter(in_all).collect();

    // A size that every list has is a constant, unless it is where formulas happen to meet, as
    // n, 2n and 4n do at 400 for n = 100, 200 and 400. Then it has a different rank in each.
    let keeps_a_rank = |size: &Size| {
        let ranks = lists.iter().map(|list| list.binary_search(size));
        *size == Size::MAX || ranks.collect::<BTreeSet<_>>().len() < lists.len().max(2)
    };
    let steady: BTreeSet<Size> = common.iter().copied().filter(keeps_a_rank).collect();
    let leaves_equal_lists = |constants: &&BTreeSet<Size>| {
        let counts = lists.iter().map(|list| list.len() - constants.len());
        let counts: Vec<usize> = counts.filter(|&count| count > 0).collect();
        counts.len() >= 2 && counts.iter().all(|&count| count == counts[0])
    };
    let mut ranks = HashMap::new();
    if let Some(constants) = [&steady, &common].into_iter().find(leaves_equal_lists) {
        for (parents, list) in &by_parents {
            let formulas = list.difference(constants).enumerate();
            ranks.extend(formulas.map(|(rank, size)| ((*parents, *size), rank)));
        }
    }
    let track = |(parents, size): &(Vec<Size>, Size)| match ranks.get(&(parents, *size)) {
        Some(&rank) => Track::Formula(rank),
        None => Track::Constant(*size),
    };
    cells.iter().map(track).collect()
}

/// "= 4n" or "≈ d^1.5/10", if such a law gives every (parent, size), in ascending order.
pub(super) fn law(parent: &str, points: &[(f64, f64)]) -> Option<String> {
    let (&(x0, y0), &(x1, y1)) = (points.first()?, points.last()?);
    if x0 == x1 {
        return None;
    }
    if let Some(law) = multiple(parent, 1.0, points) {
        return Some(format!("= {law}"));
    }
    // Some power passes through any two points, so it takes three to show one. The simplest is
    // tried first, since rounding to whole sizes leaves a choice.
    let slope = (y1 / y0).ln() / (x1 / x0).ln();
    let powers = [2.0, 4.0, 10.0, 100.0].map(|parts| (slope * parts).round() / parts);
    let law = |&power: &f64| multiple(&format!("{parent}^{power}"), power, points);
    let law = powers.iter().filter(|_| points.len() >= 3).find_map(law)?;
    Some(format!("≈ {law}"))
}

/// The shortest multiple of `term`, which stands for parent^power, that rounds to every size.
fn multiple(term: &str, power: f64, points: &[(f64, f64)]) -> Option<String> {
    let slack = if power == 1.0 { 0.0 } else { 0.005 };
    let holds = |&factor: &f64| {
        let fits = |&(x, y): &(f64, f64)| (factor * x.powf(power) - y).abs() <= 0.501 + slack * y;
        points.iter().all(fits)
    };
    let ratio = points.last().map(|(x, y)| y / x.powf(power))?;
    let divisor = ratio.recip().round();
    if divisor > 1.0 && holds(&divisor.recip()) {
        return Some(format!("{term}/{divisor}"));
    }
    let factor = (1..=4)
        .map(|digits| number::snapped(ratio, digits))
        .find(holds)?;
    let written = number::typeset(&number::setting(factor));
    Some(match (factor, power) {
        (1.0, _) => term.to_owned(),
        (_, 1.0) => format!("{written}{term}"),
        _ => format!("{written}·{term}"),
    })
}
