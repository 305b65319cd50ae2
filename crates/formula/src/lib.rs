//! Formulas: parsing, exact derivatives and SIMD evaluation.
//!
//! ```
//! let formula = sharplaw_formula::Formula::parse("cos(x) + t * sin(x)", &["x", "t"])?;
//! assert_eq!(formula.value(&[0.0, 0.5]), 1.0);
//!
//! let mut slopes = [0.0];
//! formula.program(1, &[0.5]).eval(&[0.0], &mut slopes);
//! assert_eq!(slopes, [0.5]);
//! # Ok::<(), sharplaw_formula::Error>(())
//! ```
//!
//! # Design
//!
//! A formula is a list of nodes, each after its operands, so only the parser recurses. Derivatives
//! are added to a graph that holds every subexpression once, and each order adds a bounded number
//! of nodes for every node there was.
//!
//! A [`Program`] has two evaluators. The fast one applies one operation at a time to a block that
//! stays in the first-level cache, with the kernels of [`simd`]. Where it cannot be accurate, as
//! after an overflow or at the sine of a huge number, it yields NaN or an infinity. Those few
//! elements go to the careful one, which is scalar and has a practically unbounded exponent. So
//! `log(1 + exp(x))` is right at x = 1000 without being recognised as softplus, and a value that
//! is still not finite is the formula's own.
//!
//! A call of a function that is defined by a formula, such as `relu`, is expanded in place. Around a
//! removable gap, such as that of sin(x)/x, a quotient gives way to its Taylor polynomial.

mod careful;
mod derivative;
mod error;
mod formula;
mod functions;
mod gap;
mod graph;
mod lexer;
mod names;
mod node;
mod parser;
mod program;
mod schedule;
pub mod simd;
mod spelling;
mod wide;

pub use error::Error;
pub use formula::Formula;
pub use functions::Definitions;
pub use names::canonical_name;
pub use parser::{MAX_DEPTH, MAX_LENGTH, is_function, is_reserved};
pub use program::Program;
pub use spelling::nearest;
