//! Markup that several sections use.

use maud::{Markup, html};

/// Says so if a list is cut short.
pub(super) fn more(count: usize, limit: usize, things: &str) -> Markup {
    html! {
        @if count > limit { p.quiet { "The first " (limit) " of " (count) " " (things) " are shown." } }
    }
}

pub(super) fn facts(facts: &[(String, String)]) -> Markup {
    html! { dl { @for (name, value) in facts { dt { (name) } dd { (value) } } } }
}
