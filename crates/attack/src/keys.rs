//! The keys of `[measure]` that shape an attack.

use sharplaw_core::{Column, Domain, Key, KeyValues, Role};

const WHY_NOT: &str = "shapes an attack, and nothing here runs one; add \"attack\" to `extra`, or \
                       train against one with `train_delta` or `train_epsilon`";

/// `norm` and the two ends of `bounds`, for the cells that `take` them.
pub const fn declare(role: Role, takes: fn(&KeyValues, f64) -> bool) -> [Key; 3] {
    let norm = Key {
        column: Column::setting("norm", "norm of the attack", "norm")
            .text()
            .measure_only(),
        role,
        domain: Domain::Words(&["l2", "linf"]),
        defaults: &[],
        neutral: &[0.0],
        takes,
        stored_as: "norm",
        help: "The norm of an attack's ball; l2 by default",
        why_not: WHY_NOT,
    };
    [
        norm,
        end("bounds_low", "lower end of the box", "low", role, takes),
        end("bounds_high", "upper end of the box", "high", role, takes),
    ]
}

const fn end(
    name: &'static str,
    title: &'static str,
    stored_as: &'static str,
    role: Role,
    takes: fn(&KeyValues, f64) -> bool,
) -> Key {
    Key {
        column: Column::setting(name, title, name),
        role,
        domain: Domain::EndOf("bounds"),
        defaults: &[],
        neutral: &[],
        takes,
        stored_as,
        help: "The least and the largest value of a coordinate of an attacked point",
        why_not: WHY_NOT,
    }
}

/// Those of the attack that measures a model.
pub static MEASURING: [Key; 3] = declare(Role::Measure, Key::ALWAYS);
