//! `teacher`, `noise` and `flip`.

use itertools::Itertools;
use sharplaw_activation::Registry;
use sharplaw_data::{Labelling, Teacher};

use crate::axis::Axis;
use crate::domain::Domain;
use crate::error::Result;
use crate::keys::Source;
use crate::node::Node;
use crate::place::suggestion;
use crate::section::Section;

pub struct Labels {
    /// Of the samplers.
    teachers: Vec<Teacher>,
    /// None if each takes its own default.
    noises: Option<Vec<f64>>,
    flips: Vec<f64>,
}

impl Labels {
    pub fn read(data: &mut Section, sources: &[Source], registry: &Registry) -> Result<Self> {
        let mut teachers: Vec<Teacher> = Vec::new();
        if sources.iter().any(|source| source.is_sampler()) {
            let items = data.or("teacher", "none").some_items()?.iter();
            teachers = items
                .map(|item| teacher(item, registry))
                .collect::<Result<_>>()?;
            teachers = teachers
                .into_iter()
                .unique_by(|teacher| teacher.name().to_owned())
                .collect();
        }
        // The default is written down only where it is the same for every cell.
        if sources.iter().all(|source| source.is_sampler())
            && let Ok(noise) = teachers
                .iter()
                .map(Teacher::default_noise)
                .all_equal_value()
        {
            data.or("noise", noise);
        }
        let numbers = |key: &str, domain: Domain| {
            let read = |node: &Node| Axis::read(node, key, domain)?.values(&[]);
            data.get(key).map(read).transpose()
        };
        Ok(Self {
            teachers,
            noises: numbers("noise", Domain::NonNegative)?,
            flips: numbers("flip", Domain::Share)?.unwrap_or(vec![0.0]),
        })
    }

    pub fn count(&self, is_sampler: bool) -> f64 {
        let teachers = if is_sampler { self.teachers.len() } else { 1 };
        teachers as f64 * self.noises.as_ref().map_or(1, Vec::len) as f64 * self.flips.len() as f64
    }

    pub fn list(&self, is_sampler: bool) -> Vec<Labelling> {
        let mut labellings = Vec::new();
        for teacher in if is_sampler {
            &self.teachers[..]
        } else {
            &[Teacher::None]
        } {
            let default = [if is_sampler {
                teacher.default_noise()
            } else {
                0.0
            }];
            let noises = self.noises.as_deref().unwrap_or(&default);
            let pairs = noises.iter().cartesian_product(&self.flips);
            labellings.extend(pairs.map(|(&noise, &flip)| Labelling {
                teacher: teacher.clone(),
                noise,
                flip,
            }));
        }
        labellings
    }
}

fn teacher(node: &Node, registry: &Registry) -> Result<Teacher> {
    let text = node.text()?;
    match (text, registry.formula(text)) {
        ("none", _) => Ok(Teacher::None),
        ("linear", _) => Ok(Teacher::Linear),
        ("quadratic", _) => Ok(Teacher::Quadratic),
        (_, Ok(formula)) => Ok(Teacher::function(text, move |x| formula.value(&[x]))),
        _ if text.chars().all(char::is_alphabetic) => {
            let advice = suggestion(text, &["none", "linear", "quadratic"]);
            let message = format!("`{text:.60}` is neither a teacher nor a formula in x; {advice}");
            Err(node.place.error(message))
        }
        (_, Err(error)) => Err(node.place.within(text, error.span).error(error.message)),
    }
}
