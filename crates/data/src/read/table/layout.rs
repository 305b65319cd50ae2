//! What each column of a table is for.

use crate::file_spec::Column;
use crate::read::{Problem, quoted, unknown};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Feature,
    Label,
    Dropped,
    /// pandas' index or R's row names.
    RowName,
    /// A spreadsheet's margin, with neither a name nor values.
    Blank,
}

pub(super) struct Layout {
    pub roles: Vec<Role>,
    /// One a column, if there is a header.
    pub names: Option<Vec<String>>,
}

impl Layout {
    /// Takes the label and the dropped columns from among those that `roles` calls features.
    pub fn new(
        roles: Vec<Role>,
        names: Option<Vec<String>>,
        label: &Column,
        drop: &[Column],
    ) -> Result<Self, Problem> {
        let mut layout = Self { roles, names };
        let counted: Vec<usize> = layout.columns(Role::Feature).collect();
        let label = layout.find(label, "label", &counted)?;
        let has_row_names = layout.roles.contains(&Role::RowName);
        for column in drop {
            if has_row_names && matches!(column, Column::Index(0..)) {
                return Err(
                    "starts with row names, which are left out already, so an index in `drop` \
                            may or may not count them; give `drop` names instead"
                        .into(),
                );
            }
            let column = layout.find(column, "drop", &counted)?;
            if column == label {
                return Err(format!(
                    "{} is both the `label` and in `drop`",
                    layout.column(label)
                ));
            }
            layout.roles[column] = Role::Dropped;
        }
        layout.roles[label] = Role::Label;
        if !layout.roles.contains(&Role::Feature) {
            let advice = match drop {
                [] => "separate cells with commas, semicolons, tabs or spaces, or set `delimiter`",
                _ => "`drop` leaves no feature",
            };
            return Err(format!("has no column besides the label; {advice}"));
        }
        Ok(layout)
    }

    pub fn columns(&self, role: Role) -> impl Iterator<Item = usize> {
        (0..self.roles.len()).filter(move |&column| self.roles[column] == role)
    }

    /// The column that `key` asks for. An index is into `counted`.
    fn find(&self, wanted: &Column, key: &str, counted: &[usize]) -> Result<usize, Problem> {
        match (wanted, &self.names) {
            (&Column::Index(index), _) => {
                let count = counted.len() as i64;
                let position = usize::try_from(if index < 0 { index + count } else { index });
                position.ok().and_then(|at| counted.get(at).copied()).ok_or_else(|| format!(
                    "has {count} columns, so `{key} = {index}` is beyond them; the first is 0 and the last is -1"
                ))
            }
            (Column::Name(name), None) => Err(format!(
                "has no header with a column {}; give `{key}` as an index, such as 0 for the first \
                 column or -1 for the last",
                quoted(name)
            )),
            (Column::Name(name), Some(names)) => {
                let is_exact = names.contains(name);
                let matches = |&at: &usize| {
                    if is_exact {
                        names[at] == *name
                    } else {
                        same_name(&names[at], name)
                    }
                };
                match (0..names.len()).filter(matches).collect::<Vec<_>>()[..] {
                    [column] => Ok(column),
                    [] => Err(format!(
                        "{}; correct `{key}`",
                        unknown("column", name, names)
                    )),
                    ref several => Err(format!(
                        "has {} columns called {}; give `{key}` as an index",
                        several.len(),
                        quoted(name)
                    )),
                }
            }
        }
    }

    pub fn name(&self, column: usize) -> Option<&str> {
        let name = &self.names.as_ref()?[column];
        (!name.is_empty()).then_some(name)
    }

    /// Names a column, counting from 1 as an editor does.
    pub fn column(&self, column: usize) -> String {
        match self.name(column) {
            Some(name) => format!("column {} ({})", column + 1, quoted(name)),
            None => format!("column {}", column + 1),
        }
    }

    /// The line of a config that leaves a column out.
    pub fn drop_key(&self, column: usize) -> String {
        match self.name(column) {
            Some(name) => format!("`drop = [{name:?}]`"),
            None => format!("`drop = [{column}]`"),
        }
    }
}

pub(super) fn same_name(a: &str, b: &str) -> bool {
    a.to_lowercase() == b.trim().to_lowercase()
}
