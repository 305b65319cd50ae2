//! The columns that say which data a row is from.

use sharplaw_core::{Column, Origin::Setting, Value};

use crate::spec::{Class, Classes, Covariance, Labelling, Origin, Sampler, Spec};

/// All that tells one set of data from another, besides its name, d and n.
#[derive(Clone, Copy)]
pub struct Description<'a> {
    /// The points.
    pub spec: &'a Spec,
    /// Their labels.
    pub labelling: &'a Labelling,
    /// The number of test points, if it is known.
    pub test_points: Option<usize>,
}

/// A column, and its value, which is empty where it does not apply.
struct Entry(Column, fn(&Description<'_>) -> Value);

const fn setting(name: &'static str, title: &'static str) -> Column {
    Column::new(name, title, Setting)
}

static ENTRIES: &[Entry] = &[
    Entry(setting("teacher", "teacher").text(), |data| {
        data.sampler().map(|_| data.labelling.teacher.name()).into()
    }),
    Entry(setting("noise", "label noise"), |data| {
        data.labelling.noise.into()
    }),
    Entry(setting("flip", "share of labels flipped"), flip),
    Entry(setting("classes", "classes").text(), classes),
    Entry(setting("preprocess", "preprocessing").text(), preprocess),
    Entry(
        setting("covariance", "covariance")
            .text()
            .restates("power_law"),
        covariance,
    ),
    Entry(
        setting("power_law", "exponent of the variances"),
        |data| match data.sampler() {
            Some(Sampler::Gaussian(Covariance::PowerLaw(exponent))) => (*exponent).into(),
            _ => Value::Empty,
        },
    ),
    Entry(setting("latent", "latent dimension"), |data| {
        match data.sampler() {
            Some(Sampler::Generator { latent, .. }) => (*latent).into(),
            _ => Value::Empty,
        }
    }),
    Entry(
        setting("generator_depth", "depth of the generator"),
        |data| match data.sampler() {
            Some(Sampler::Generator { depth, .. }) => (*depth).into(),
            _ => Value::Empty,
        },
    ),
    Entry(setting("test_points", "test points"), |data| {
        data.test_points.into()
    }),
];

/// Every column that describes data, in order.
pub fn description_columns() -> impl Iterator<Item = &'static Column> {
    ENTRIES.iter().map(|entry| &entry.0)
}

impl Description<'_> {
    /// Its value in each of the [`description_columns`].
    pub fn values(&self) -> Vec<Value> {
        ENTRIES.iter().map(|entry| entry.1(self)).collect()
    }

    fn sampler(&self) -> Option<&Sampler> {
        match &self.spec.origin {
            Origin::Sampler(sampler) => Some(sampler),
            Origin::Images { .. } | Origin::Files { .. } => None,
        }
    }
}

/// A sampler has classes only under a teacher such as `sign(x)`.
fn flip(data: &Description<'_>) -> Value {
    let applies =
        data.sampler().is_none() || data.labelling.flip > 0.0 || data.labelling.teacher.is_signed();
    applies.then_some(data.labelling.flip).into()
}

fn classes(data: &Description<'_>) -> Value {
    let classes = match &data.spec.origin {
        Origin::Images { classes, .. } => Some(classes),
        Origin::Files { classes, .. } => classes.as_ref(),
        Origin::Sampler(_) => None,
    };
    match classes {
        None => Value::Empty,
        Some(Classes::All) => "all".into(),
        Some(Classes::Listed(classes)) => {
            let names: Vec<String> = classes.iter().map(Class::name).collect();
            names.join(" vs ").into()
        }
    }
}

fn preprocess(data: &Description<'_>) -> Value {
    let steps: Vec<&str> = data
        .spec
        .preprocess
        .iter()
        .map(|step| step.name())
        .collect();
    match steps.is_empty() {
        true => "none".into(),
        false => steps.join(" ").into(),
    }
}

fn covariance(data: &Description<'_>) -> Value {
    let Some(Sampler::Gaussian(covariance)) = data.sampler() else {
        return Value::Empty;
    };
    match covariance {
        Covariance::Identity => "identity".into(),
        Covariance::PowerLaw(exponent) => format!("power_law {exponent}").into(),
        Covariance::Spikes(spikes) => {
            let spikes: Vec<String> = spikes.iter().map(f64::to_string).collect();
            format!("spikes {}", spikes.join(" ")).into()
        }
    }
}
