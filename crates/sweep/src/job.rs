//! What to run, and how a trial is dealt out to the routes.

use std::sync::{Arc, OnceLock};

use faer::MatRef;
use sharplaw_activation::Activation;
use sharplaw_data::{Key, Source};
use sharplaw_linalg::release_memory;
use sharplaw_theory::Traits;

use crate::cost::{self, Routes};
use crate::implicit::Grade;
use crate::problem::Problem;
use crate::progress::Progress;
use crate::trial::Trial;
use crate::{Cell, Error, Observer, Plan, Settings, formed, implicit, limit, network};

/// An activation under study.
#[derive(Clone)]
pub struct Subject {
    /// Its name in results.
    pub label: String,
    pub(crate) function: Arc<dyn Activation>,
    traits: Arc<OnceLock<Result<Traits, Error>>>,
}

impl Subject {
    /// An activation and its label.
    pub fn new(label: String, function: Arc<dyn Activation>) -> Self {
        Self {
            label,
            function,
            traits: Arc::default(),
        }
    }

    /// Its moments and kinks, found once.
    pub(crate) fn traits(&self) -> Result<&Traits, Error> {
        self.traits
            .get_or_init(|| Ok(Traits::of(&*self.function)?))
            .as_ref()
            .map_err(Clone::clone)
    }
}

/// Cells on one data source.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// The data.
    pub source: &'a Source,
    /// A first layer to use instead of drawing one, d×k, with a neuron for every cell's k.
    pub weights: Option<MatRef<'a, f64>>,
    /// The activations that cells refer to.
    pub activations: &'a [Subject],
    /// The cells, in any order.
    pub cells: &'a [Cell],
    /// What they have in common.
    pub settings: &'a Settings,
}

impl Job<'_> {
    /// Runs one trial of every cell, on the current rayon pool.
    pub fn run(&self, plan: &Plan, trial: u64, observer: &dyn Observer) {
        let problems = Problem::all(self.cells);
        let draws: Vec<Routes<'_>> = self
            .draws(&problems)
            .map(|draw| Routes::choose(self, &draw, plan.room))
            .collect();
        let progress = Progress::new(observer, draws.iter().map(|routes| routes.cost.work).sum());
        for routes in draws {
            if observer.should_stop() {
                return;
            }
            let problems = routes.all();
            let key = Key {
                seed: self.settings.seed,
                trial,
                salt: self.salt(&problems[0].cell),
            };
            let Some(trial) = Trial::draw(*self, key, &problems, plan.room, &progress) else {
                continue;
            };
            let mut left = implicit::run(&trial, &routes.implicit, routes.grade);
            if routes.grade == Grade::SINGLE {
                let (wide, rest) = cost::split(self, left, plan.room, Grade::DOUBLE);
                left = [implicit::run(&trial, &wide, Grade::DOUBLE), rest].concat();
            }
            left.extend(routes.formed);
            // Problems were made in order, so their addresses restore it.
            left.sort_by_key(|&problem| std::ptr::from_ref(problem));
            formed::run(&trial, &left);
            if !routes.limit.is_empty() || !routes.network.is_empty() {
                release_memory();
            }
            limit::run(&trial, &routes.limit, plan);
            routes
                .network
                .iter()
                .for_each(|problem| network::run(&trial, problem));
        }
        progress.complete();
    }

    /// The groups of problems that share their data and neurons.
    pub(crate) fn draws<'p>(
        &self,
        problems: &'p [Problem],
    ) -> impl Iterator<Item = Vec<&'p Problem>> + use<'p> {
        let size = if self.settings.independent {
            1
        } else {
            problems.len().max(1)
        };
        problems.chunks(size).map(|draw| draw.iter().collect())
    }

    /// What sets an independent cell's draws apart: the FNV-1a hash of its coordinates, which
    /// must never change.
    fn salt(&self, cell: &Cell) -> u64 {
        if !self.settings.independent {
            return 0;
        }
        let Cell {
            model,
            activation,
            n,
            k,
            ridge,
            output_scale,
            ..
        } = *cell;
        let (label, d) = (&self.activations[activation].label, self.source.d());
        let (ridge, scale) = (ridge.abs().to_bits(), output_scale.map_or(0, f64::to_bits));
        let text = format!("{} {d} {n} {k} {ridge} {scale} {label}", model.name());
        text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
        })
    }
}
