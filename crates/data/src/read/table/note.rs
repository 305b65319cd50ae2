//! The note that says how a table was read.

use std::collections::HashSet;

use itertools::Itertools;

use super::builder::Table;
use super::layout::Role;
use crate::read::{counted, some_of};

/// The rows, the features, the label, the format, and all that was passed over.
pub(crate) fn note(table: &Table) -> String {
    let layout = &table.layout;
    let columns = |role| {
        layout
            .columns(role)
            .map(|at| layout.column(at))
            .collect_vec()
    };
    let mut note = format!(
        "read {} of {} as {}. The label is {}",
        counted(table.lines.len(), "row"),
        counted(table.d, "feature"),
        table.form,
        columns(Role::Label).concat()
    );
    let mut passed_over = Vec::new();
    if table.skipped_lines > 0 {
        passed_over.push(counted(table.skipped_lines, "title or comment line"));
    }
    if table.has_query_ids {
        passed_over.push("each qid".into());
    }
    for (role, reason) in [
        (Role::RowName, "row names"),
        (Role::Blank, "empty"),
        (Role::Dropped, "dropped"),
    ] {
        if layout.roles.contains(&role) {
            passed_over.push(format!(
                "{} as {reason}",
                some_of(columns(role).into_iter())
            ));
        }
    }
    if !passed_over.is_empty() {
        note += &format!(". Passed over: {}", passed_over.join("; "));
    }
    let mut features = layout.columns(Role::Feature).enumerate();
    if let Some((_, column)) =
        features.find(|&(index, column)| is_identifier(table, index, layout.name(column)))
    {
        note += &format!(
            ". The feature in {} looks like an identifier; if it is one, set {}",
            layout.column(column),
            layout.drop_key(column)
        );
    }
    note
}

/// Whole numbers that all differ, and either rise throughout or have an identifier's name.
fn is_identifier(table: &Table, feature: usize, name: Option<&str>) -> bool {
    let name = name.unwrap_or_default();
    let last_word = name.rsplit(['_', ' ', '.', '-']).next().unwrap_or_default();
    let is_named = ["id", "idx", "index", "row", "no", "nr"].contains(&&*last_word.to_lowercase())
        || name.ends_with("Id")
        || name.ends_with("ID");
    let mut values = table.feature(feature);
    let rises = table.lines.len() >= 8 && values.clone().is_sorted();
    let mut seen = HashSet::new();
    (is_named || rises) && values.all(|x| x.fract() == 0.0 && seen.insert(x.to_bits()))
}
