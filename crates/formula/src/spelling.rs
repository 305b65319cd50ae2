//! Tells a misspelt name from the name of something else.
//!
//! In this field one letter makes another function or dataset: `celu`, `asinh`, `kmnist`, `cifar100`.
//! Whoever follows a wrong suggestion measures the wrong thing, so only slips of the hand count.

/// Real names that the rules below would take for slips.
const OTHER_THINGS: [&str; 7] = [
    "arccot", "arccsc", "arccoth", "glu", "rrelu", "slu", "softmin",
];

/// Below this length, most changes of a letter give another plausible name.
const LONG: usize = 6;
/// From this length, a name is recognisable after two edits.
const VERY_LONG: usize = 8;

/// The candidate that `name` most likely misspells, if any is close.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    if OTHER_THINGS.contains(&name.as_str()) {
        return None;
    }
    candidates
        .into_iter()
        .filter_map(|candidate| Some((slips(&name, &candidate.to_lowercase())?, candidate)))
        .min_by_key(|&(slips, candidate)| (slips, candidate.len().abs_diff(name.len())))
        .map(|(_, candidate)| candidate)
}

/// The number of slips that turn `meant` into `typed`, if slips can explain the difference.
fn slips(typed: &str, meant: &str) -> Option<usize> {
    let (typed_length, meant_length) = (typed.chars().count(), meant.chars().count());
    if typed_length.abs_diff(meant_length) > 2 || digits(typed) != digits(meant) {
        return None;
    }
    // A short name stays short behind a qualifier: `leaky_gelu` is to `leaky_relu` as `gelu` to `relu`.
    if let Some((qualifier, name)) = meant.rsplit_once('_')
        && (3..=4).contains(&name.len())
        && let Some(typed_name) = typed.strip_prefix(&format!("{qualifier}_"))
    {
        return slips(typed_name, name);
    }
    let edits = strsim::osa_distance(typed, meant);
    let is_plural =
        |long: &str, short: &str| short.len() > 2 && long.strip_suffix('s') == Some(short);
    let has_same_letters = undoubled(typed) == undoubled(meant) || sorted(typed) == sorted(meant);
    let is_slip =
        if (edits <= 1 && has_same_letters) || is_plural(typed, meant) || is_plural(meant, typed) {
            true
        } else if typed.contains(meant) {
            // An affix, as in `prelu` or `erfc`.
            false
        } else if meant_length < LONG {
            let is_inner_omission = typed_length < meant_length && !meant.contains(typed);
            edits == 1 && is_inner_omission && typed_length > 2
        } else {
            edits == 1 || (edits == 2 && meant_length >= VERY_LONG)
        };
    is_slip.then_some(edits)
}

fn digits(name: &str) -> String {
    name.chars().filter(char::is_ascii_digit).collect()
}

fn undoubled(name: &str) -> Vec<char> {
    let mut letters: Vec<char> = name.chars().collect();
    letters.dedup();
    letters
}

fn sorted(name: &str) -> Vec<char> {
    let mut letters: Vec<char> = name.chars().collect();
    letters.sort_unstable();
    letters
}
