//! What the theory says of a cell.

use sharplaw_data::Source;
use sharplaw_theory::{Family, Measured, Setting};

use crate::{Cell, Model, Subject};

pub(crate) fn family(model: Model) -> Family {
    match model {
        Model::Rf => Family::Rf,
        Model::Ntk | Model::Network => Family::Ntk,
    }
}

fn setting(source: &Source, cell: &Cell) -> Setting {
    Setting {
        family: family(cell.model),
        d: source.d(),
        n: cell.n,
        k: cell.k.as_f64(),
        ridge: cell.ridge,
        noise: source.facts().noise,
    }
}

/// The closed-form root mean square of S, where its assumptions hold. They include drawn weights,
/// which is for the caller to check.
pub fn predict(source: &Source, subject: &Subject, cell: &Cell) -> Option<f64> {
    let facts = source.facts();
    if !facts.isotropic || !facts.pure_noise_labels || cell.model == Model::Network {
        return None;
    }
    sharplaw_theory::predict(subject.traits().ok()?, &setting(source, cell))
}

/// The rates and bounds that cover the cell. There are none for an activation without moments.
pub(crate) fn rates(
    source: &Source,
    subject: &Subject,
    cell: &Cell,
    measured: &Measured,
) -> Vec<(&'static str, f64)> {
    subject.traits().map_or(Vec::new(), |traits| {
        sharplaw_theory::rates(traits, &setting(source, cell), measured)
    })
}
