//! The ways to fit a problem.

mod descent;
mod formed;
mod implicit;
mod kernel_solver;
mod penalised;
mod primal;
mod route;
mod whole;

use sharplaw_theory::Effort;

use implicit::PrecisionPolicy;
pub(crate) use primal::is_primal;
pub(crate) use route::{Assignment, Route};

/// Every route, in the order in which they are tried.
pub(crate) static ROUTES: &[&dyn Route] = &[
    &primal::Primal { sampled: true },
    &primal::Primal { sampled: false },
    &implicit::Implicit(PrecisionPolicy::SINGLE),
    &implicit::Implicit(PrecisionPolicy::MIXED),
    &implicit::Implicit(PrecisionPolicy::DOUBLE),
    &formed::Formed { iterate: true },
    &formed::Formed { iterate: false },
    &whole::Packed(whole::Whole(Effort::Usual)),
    &whole::Packed(whole::Whole(Effort::Utmost)),
    &whole::Whole(Effort::Usual),
    &whole::Whole(Effort::Utmost),
    &penalised::Penalised,
    &descent::Descent,
];
