//! The ways to fit a problem.

mod descent;
mod formed;
mod implicit;
mod kernel_solver;
mod limit;
mod route;

use sharplaw_theory::Effort;

use implicit::PrecisionPolicy;
pub(crate) use route::{Assignment, Route};

/// Every route, in the order in which they are tried.
pub(crate) static ROUTES: &[&dyn Route] = &[
    &implicit::Implicit(PrecisionPolicy::SINGLE),
    &implicit::Implicit(PrecisionPolicy::DOUBLE),
    &formed::Formed { iterate: true },
    &formed::Formed { iterate: false },
    &limit::Limit(Effort::Usual),
    &limit::Limit(Effort::Utmost),
    &descent::Descent,
];
