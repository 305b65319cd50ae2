//! Messages that point at a place in a text.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
pub use sharplaw_formula::nearest;

/// `message`, and under it the line of `source` that holds `span`, marked with carets.
pub fn render(message: &str, path: Option<&str>, source: &str, span: Range<usize>) -> String {
    let boundary = |at: usize| {
        let mut earlier = (0..=at.min(source.len())).rev();
        earlier.find(|&at| source.is_char_boundary(at)).unwrap_or(0)
    };
    let span = boundary(span.start)..boundary(span.end.max(span.start));
    let snippet = Snippet::source(source)
        .path(path)
        .annotation(AnnotationKind::Primary.span(span));
    let place = Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]);
    format!("{message}\n{place}")
}

/// Where the bytes `inner` of a string's `value` stand in the TOML `source`, given the span of the
/// string with its quotes. If escapes hide the place, this is the whole string.
pub fn within(
    source: &str,
    string: Range<usize>,
    value: &str,
    inner: Range<usize>,
) -> Range<usize> {
    let written = source.get(string.clone()).and_then(|text| text.get(1..));
    match written.and_then(|text| text.find(value)) {
        Some(offset) => {
            let start = string.start + 1 + offset;
            start + inner.start..start + inner.end
        }
        None => string,
    }
}

/// How a message about the unknown `name` ends: with the nearest known one, or else all of them.
pub(crate) fn suggest(name: &str, known: &[&str]) -> String {
    match nearest(name, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if known.is_empty() => "there are none".into(),
        None => format!("the choices are {}", known.join(", ")),
    }
}

/// A parameter's value as labels show it, in the fewest digits that identify it: 2, 0.1, 1e-9.
pub fn shortest(value: f64) -> String {
    let text = format!("{:?}", value + 0.0);
    text.strip_suffix(".0").unwrap_or(&text).into()
}
