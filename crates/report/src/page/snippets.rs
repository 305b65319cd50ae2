//! Markup that several sections use.

use maud::{Markup, html};

use crate::TextTable;

/// Says so if a list is cut short.
pub(super) fn more(count: usize, limit: usize, things: &str) -> Markup {
    html! {
        @if count > limit { p.quiet { "The first " (limit) " of " (count) " " (things) " are shown." } }
    }
}

pub(super) fn facts(facts: &[(String, String)]) -> Markup {
    html! { dl { @for (name, value) in facts { dt { (name) } dd { (value) } } } }
}

pub(super) fn text_table(table: &TextTable) -> Markup {
    html! {
        h3.listing { (table.title) }
        div.scroll.tall.listing {
            table {
                thead { tr { @for name in &table.header { th.text scope="col" { (name) } } } }
                tbody { @for row in &table.rows { tr { @for entry in row { td.text { (entry) } } } } }
            }
        }
    }
}
