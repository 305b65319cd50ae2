//! One model, fitted to a caller's own data.

use faer::{Mat, MatRef};
use sharplaw_data::{Key, draw_neuron};
use sharplaw_features::{Features, Fit, Hidden, Inputs, Kernel, Layer};
use sharplaw_linalg::gram;
use sharplaw_solvers::{Path, PathOptions, System};

use crate::{Cell, Error, Model, Subject, Width};

/// Neurons held at once.
const BLOCK: usize = 1024;

/// A fitted model. It holds no neurons, but draws them again when it is evaluated.
pub struct Fitted {
    features: Features,
    subject: Subject,
    key: Key,
    x: Mat<f64>,
    k: usize,
    alpha: Vec<f64>,
    rank: Option<usize>,
}

/// Fits rf or ntk in f64 to the columns of `x`, with the neurons of the seed's first trial.
pub fn fit(
    model: Model,
    subject: &Subject,
    x: Mat<f64>,
    y: &[f64],
    k: usize,
    ridge: f64,
    seed: u64,
) -> Result<Fitted, Error> {
    let (d, n) = x.shape();
    let features = match model {
        Model::Rf => Features::Random,
        Model::Ntk => Features::Tangent,
        Model::Network => {
            return Err(Error::Cell(
                "a network is trained only in an experiment".into(),
            ));
        }
    };
    if d == 0 || n == 0 || k == 0 || y.len() != n {
        return Err(Error::Cell(format!(
            "cannot fit {} labels to {n} points of dimension {d} with {k} neurons",
            y.len()
        )));
    }
    let key = Key {
        seed,
        trial: 0,
        salt: 0,
    };
    let mut fitted = Fitted {
        features,
        subject: subject.clone(),
        key,
        x,
        k,
        alpha: Vec::new(),
        rank: None,
    };
    let cell = Cell {
        model,
        activation: 0,
        n,
        k: Width::Finite(k),
        ridge,
        output_scale: None,
        delta: None,
    };
    let solution = fitted.with_hidden(|inputs, hidden| {
        let inner = (features == Features::Tangent).then(|| gram(inputs.x));
        let mut kernel = inner.as_ref().map_or_else(
            || Kernel::random(inputs),
            |inner| Kernel::tangent(inputs, inner.as_ref()),
        );
        hidden.for_each_block(0..k, |block| kernel.add(block))?;
        hidden.check(n, k)?;
        let mut path = Path::new(PathOptions {
            single: false,
            keep_factor: false,
            spare_bytes: f64::INFINITY,
        });
        Ok(path
            .solve(
                System {
                    kernel: kernel.lower(),
                    shift: ridge * cell.p(d),
                    y,
                },
                &[n],
            )
            .swap_remove(0)?)
    })?;
    (fitted.alpha, fitted.rank) = (solution.alpha, (ridge == 0.0).then_some(solution.rank));
    Ok(fitted)
}

impl Fitted {
    /// f and ∇f at the columns of `z`, which has d rows.
    pub fn evaluate(&self, z: MatRef<'_, f64>) -> Result<(Vec<f64>, Mat<f64>), Error> {
        self.with_hidden(|_, hidden| {
            Ok(hidden
                .respond(
                    &[Fit {
                        k: self.k,
                        alpha: &self.alpha,
                    }],
                    z,
                )?
                .swap_remove(0)?
                .into_values_and_gradients())
        })
    }

    /// The numerical rank of the features, if there is no ridge.
    pub fn rank(&self) -> Option<usize> {
        self.rank
    }

    fn with_hidden<R>(
        &self,
        work: impl FnOnce(Inputs<'_>, &Hidden<'_, f64>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let neurons = |j: usize, out: &mut [f64]| draw_neuron(self.key, j, out);
        let inputs = Inputs {
            x: self.x.as_ref(),
            neurons: &neurons,
            block: BLOCK,
            meter: &|_| true,
        };
        work(
            inputs,
            &Hidden::new(&Layer::new(inputs), &*self.subject.function, self.features),
        )
    }
}
