//! Errors against the labels.

use sharplaw_core::{Column, Error, Sizes};

use crate::metric::{Metric, MetricCost, Needs, Scope};
use crate::statistics::root_mean_square;
use crate::views::{Findings, ModelView};

static TRAIN_MSE: Column = Column::measured("train_mse", "training error (MSE)")
    .quantity("mean squared error")
    .of_version_0_1();
static TEST_MSE: Column = Column::measured("test_mse", "test error (MSE)")
    .quantity("mean squared error")
    .of_version_0_1();
static TEST_ACCURACY: Column = Column::measured("test_accuracy", "test accuracy")
    .quantity("accuracy")
    .when_empty("it needs labels that are classes")
    .of_version_0_1();
static OUTPUT_RMS: Column =
    Column::measured("output_rms", "root mean square of f").of_version_0_1();

pub(crate) struct Errors;

impl Metric for Errors {
    fn extra(&self) -> Option<&'static str> {
        None
    }

    fn columns(&self, _: &Scope<'_>) -> Vec<&'static Column> {
        vec![&TRAIN_MSE, &TEST_MSE, &TEST_ACCURACY, &OUTPUT_RMS]
    }

    fn needs(&self) -> Needs {
        Needs::default()
    }

    fn cost(&self, _: Sizes) -> MetricCost {
        MetricCost::default()
    }

    fn measure(&self, model: &ModelView<'_>, findings: &mut Findings) -> Result<(), Error> {
        let outputs = &model.evaluation.values;
        let row = &mut findings.values;
        row.set(&TRAIN_MSE, mean_squared_error(model.fitted, model.labels));
        row.set(&TEST_MSE, mean_squared_error(outputs, model.test_labels));
        row.set(&OUTPUT_RMS, root_mean_square(outputs));
        if model.case.facts.signed_labels {
            let margins = margins(outputs, model.test_labels, model.evaluation.outputs());
            row.set(&TEST_ACCURACY, accuracy(&margins));
        }
        Ok(())
    }
}

fn mean_squared_error(outputs: &[f64], labels: &[f64]) -> f64 {
    let squares = outputs.iter().zip(labels).map(|(f, y)| (f - y).powi(2));
    squares.sum::<f64>() / outputs.len() as f64
}

/// Each point's [`margin`], for a model of so many outputs.
pub(crate) fn margins(values: &[f64], labels: &[f64], outputs: usize) -> Vec<f64> {
    let points = values.chunks(outputs).zip(labels.chunks(outputs));
    points.map(|(f, y)| margin(f, y)).collect()
}

/// y·f for one output. For several, that of the true class less the largest other.
pub(crate) fn margin(f: &[f64], y: &[f64]) -> f64 {
    if let ([f], [y]) = (f, y) {
        return f * y;
    }
    let largest = |is_true: bool| {
        let own = f.iter().zip(y).filter(|&(_, &y)| (y > 0.0) == is_true);
        own.fold(f64::NEG_INFINITY, |largest, (&f, _)| largest.max(f))
    };
    largest(true) - largest(false)
}

/// The share of points that are classified rightly. A tie is wrong.
pub(crate) fn accuracy(margins: &[f64]) -> f64 {
    let right = margins.iter().filter(|&&margin| margin > 0.0);
    right.count() as f64 / margins.len() as f64
}

/// The place of the class that one point's outputs, or its labels, stand for; none for a tie.
pub(crate) fn class_of(f: &[f64]) -> Option<usize> {
    let scores = match f {
        [f] => &[*f, -f],
        several => several,
    };
    let top = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let mut winners = (0..scores.len()).filter(|&c| scores[c] == top);
    winners.next().filter(|_| winners.next().is_none())
}
