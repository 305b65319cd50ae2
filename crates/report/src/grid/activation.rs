//! Takes swept parameters out of activations' labels.

use std::collections::HashMap;

use sharplaw_core::{Column, Value};

use crate::CellSummary;

/// The name and the `a=2` parts of a label such as `blend(a=2,t=0.1)`.
fn split_label<'a>(cell: &CellSummary<'a>) -> Option<(&'a str, &'a str)> {
    let label = cell.key("activation").text()?;
    label.strip_suffix(')')?.split_once('(')
}

/// Whether a parameter takes several values within one activation.
pub(super) fn is_swept(column: &str, cells: &[CellSummary]) -> bool {
    let mut first_values = HashMap::new();
    cells.iter().any(|cell| {
        let (Some(value), Some((name, _))) = (cell.key(column).number(), split_label(cell)) else {
            return false;
        };
        *first_values.entry(name).or_insert(value) != value
    })
}

/// A cell's activation without its swept parameters, which are dimensions of their own.
pub(super) fn family(cell: &CellSummary, swept: &[&Column]) -> Value {
    let own = swept
        .iter()
        .filter(|c| cell.key(&c.name).number().is_some());
    let names = own.filter_map(|column| column.parameter_name());
    let prefixes: Vec<String> = names.map(|name| format!("{name}=")).collect();
    let Some((name, parts)) = split_label(cell).filter(|_| !prefixes.is_empty()) else {
        return cell.key("activation").clone();
    };
    let is_kept = |part: &&str| !prefixes.iter().any(|prefix| part.starts_with(prefix));
    match parts.split(',').filter(is_kept).collect::<Vec<_>>()[..] {
        [] => name.into(),
        ref kept => format!("{name}({})", kept.join(",")).into(),
    }
}
