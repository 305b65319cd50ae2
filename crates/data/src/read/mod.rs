//! File formats. A reader takes bytes and, on failure, says what is wrong with them; its caller
//! adds the file's name. No reader allocates on a header's word: memory grows as data arrives.

pub(crate) mod cifar;
pub(crate) mod idx;
pub(crate) mod input;
pub(crate) mod npy;
pub(crate) mod npz;
pub(crate) mod table;

/// What is wrong with a file, and what to do.
pub(crate) type Problem = String;

/// The first few items, for a message.
pub(crate) fn some_of(items: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 12;
    let rest = items.len().saturating_sub(SHOWN);
    let list = items.take(SHOWN).collect::<Vec<_>>().join(", ");
    if rest == 0 {
        list
    } else {
        format!("{list} and {rest} more")
    }
}

/// A count and its noun, as in "1 row" and "2 rows".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A user's text in quotes, cut short if it is long.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Says that `name` is not among `known`, and offers the nearest.
pub(crate) fn unknown(kind: &str, name: &str, known: &[String]) -> Problem {
    let nearest = sharplaw_formula::nearest(name, known.iter().map(String::as_str));
    let hint = nearest.map_or(String::new(), |other| {
        format!(" (did you mean {}?)", quoted(other))
    });
    let known = some_of(known.iter().map(|name| quoted(name)));
    format!("has no {kind} {}{hint}; it has {known}", quoted(name))
}
