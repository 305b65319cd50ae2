//! One trial of a sweep: shares work between its cells, within a memory budget.
//!
//! A trial draws its largest data and layer once, and each [`Cell`] takes their leading part. Cells
//! that need the same fit are one problem, and problems go down the list of routes in `routes`,
//! fastest first. A route takes the problems that it can, and hands on those whose accuracy it
//! could not show, so falling back is a loop. The last route for each kind of problem takes no
//! shortcut, and warns where even it loses digits.
//!
//! Each route states its own memory and work. [`Job::plan`] uses that to decide how many trials
//! run at once, and the trial uses it again to lay each route out within its share.

mod accuracy;
mod cell;
pub mod columns;
mod error;
mod fit;
mod job;
mod layout;
mod measure;
mod observer;
mod outputs;
mod plan;
mod pre_activation;
mod problem;
mod routes;
mod run;
mod save;
mod settings;
mod shares;
mod trial;
mod unfitted;
mod warnings;

pub use cell::{Cell, RIDGE, Width, keys_of};
pub use error::{Error, rounded_up};
pub use fit::{Fitted, ModelSpec, fit, source_to_fit};
pub use job::Job;
pub use observer::{Observer, Outcome};
pub use plan::{Plan, process_bytes};
pub use save::Save;
pub use settings::{Method, Precision, Scale, Settings};
pub use shares::ShareCost;
