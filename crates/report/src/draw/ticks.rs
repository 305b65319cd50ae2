//! Round numbers for an axis.

use crate::number;

/// The most labelled ticks on an axis.
pub(super) const MOST: usize = 7;

/// Ever sparser choices of ticks for a linear axis.
pub(super) fn linear(low: f64, high: f64) -> impl Iterator<Item = Vec<f64>> {
    let first = ((high - low) / MOST as f64).log10().floor() as i32;
    let steps = (first..first + 3).flat_map(|power| [1, 2, 5].map(|digit| (digit, power)));
    steps.map(move |(digit, power)| {
        let step = decimal(digit, power);
        let multiples = (low / step).ceil() as i64..=(high / step).floor() as i64;
        multiples.map(|i| decimal(i * digit, power)).collect()
    })
}

/// Ever sparser choices of ticks for a logarithmic axis.
pub(super) fn logarithmic(low: f64, high: f64) -> Vec<Vec<f64>> {
    if high / low < 4.0 {
        return linear(low, high).collect();
    }
    let dense = [&[1, 2, 3, 5, 7][..], &[1, 2, 3, 5], &[1, 2, 5], &[1, 3]];
    let dense = dense.map(|digits| multiples(low, high, digits, 1));
    // Sevens are clutter once there is a whole decade.
    let dense = dense.into_iter().skip(usize::from(high / low > 10.0));
    let strides = [1, 2, 3, 4, 5, 10, 20, 50, 100, 200];
    let sparse = strides.map(|stride| multiples(low, high, &[1], stride));
    dense.chain(sparse).collect()
}

/// Ticks that follow the values swept: the values themselves if they are few and round, such as
/// 400, 800 and 1600, else doublings from the first to the last.
pub(super) fn of_settings(settings: &[f64], is_log: bool) -> Vec<Vec<f64>> {
    let [first, .., last] = *settings else {
        return Vec::new();
    };
    let doublings = (0..MOST as i32).map(|power| first * 2f64.powi(power));
    let mut doublings: Vec<f64> = doublings.take_while(|&x| x <= last).collect();
    if !is_log || doublings.len() < 3 || doublings.last() != Some(&last) {
        doublings.clear();
    }
    let is_round = |&x: &f64| [x, 4.0 * x].iter().any(|&x| number::snapped(x, 2) == x);
    let choices = [settings.to_vec(), doublings].into_iter();
    choices
        .filter(|ticks| !ticks.is_empty() && ticks.iter().all(is_round))
        .collect()
}

/// The unlabelled lines that show an axis to be logarithmic.
pub(super) fn minor(low: f64, high: f64) -> Vec<f64> {
    match (high / low).log10() {
        ..=4.5 => multiples(low, high, &[1, 2, 3, 4, 5, 6, 7, 8, 9], 1),
        ..=16.0 => multiples(low, high, &[1], 1),
        _ => Vec::new(),
    }
}

fn multiples(low: f64, high: f64, digits: &[i64], stride: i32) -> Vec<f64> {
    let powers = low.log10().floor() as i32..=high.log10().ceil() as i32;
    let powers = powers.filter(|power| power % stride == 0);
    let ticks = powers.flat_map(|power| digits.iter().map(move |&digit| decimal(digit, power)));
    ticks.filter(|tick| (low..=high).contains(tick)).collect()
}

/// The float nearest to digits × 10^power, which a product would miss.
fn decimal(digits: i64, power: i32) -> f64 {
    format!("{digits}e{power}").parse().unwrap_or(f64::NAN)
}

/// Labels in one notation for the whole axis.
pub(super) fn labels(ticks: &[f64], is_log: bool) -> Vec<String> {
    let sizes = || ticks.iter().map(|tick| tick.abs()).filter(|&x| x > 0.0);
    let is_decades =
        is_log && ticks.len() > 3 && sizes().all(|x| format!("{x:e}").starts_with("1e"));
    let plain = if is_decades { 1e-3..2e3 } else { 1e-4..1e6 };
    let is_plain = sizes().all(|x| plain.contains(&x));
    let decimals = |tick: &f64| tick.to_string().split_once('.').map_or(0, |(_, d)| d.len());
    let decimals = ticks.iter().map(decimals).max().unwrap_or(0);
    let label = |&tick: &f64| match (is_plain, is_log) {
        _ if tick == 0.0 => "0".to_owned(),
        (true, true) => tick.to_string(),
        (true, false) => format!("{tick:.decimals$}"),
        (false, _) => format!("{tick:e}"),
    };
    ticks.iter().map(|t| number::typeset(&label(t))).collect()
}
