//! Labels a trial's points, and spoils the training labels as asked.

use faer::MatMut;
use rand::RngExt;
use sharplaw_linalg::for_each_column;

use crate::error::Error;
use crate::sample::{Drawn, Labels};
use crate::spec::{Labelling, Teacher};
use crate::stream::{Key, Purpose, fill_normal};
use crate::supply::Supply;
use crate::teacher::Target;

/// (√5 − 1)/2. Its multiples fill the unit interval as evenly as those of any number do.
const GOLDEN_RATIO: f64 = 0.618_033_988_749_894_9;

/// A labelling that has been checked against its points.
pub(crate) struct Labeller {
    pub labelling: Labelling,
    target: Target,
    /// Before any noise, every label is ±1.
    pub has_classes: bool,
}

impl Labeller {
    pub fn new(labelling: &Labelling, supply: &Supply) -> Result<Self, Error> {
        let Labelling {
            teacher,
            noise,
            flip,
        } = labelling;
        if !(noise.is_finite() && *noise >= 0.0) {
            let problem = format!(
                "is a standard deviation, so it must be finite and at least 0, not {noise}"
            );
            return Err(Error::setting("noise", problem));
        }
        if !(0.0..=1.0).contains(flip) {
            let problem = format!("is a share, so it must be from 0 to 1, not {flip}");
            return Err(Error::setting("flip", problem));
        }
        let target = Target::new(teacher)?;
        let (has_classes, advice) = match supply {
            Supply::Sampled { .. } => (teacher.is_signed(), "take teacher = \"sign(x)\""),
            Supply::Stored(_) if *teacher != Teacher::None => {
                return Err(Error::setting(
                    "teacher",
                    "is for samplers, and a dataset has its own labels",
                ));
            }
            Supply::Stored(data) => (
                data.is_signed(),
                "set `classes` to \"all\" or to a list of them",
            ),
        };
        if *flip > 0.0 && !has_classes {
            let problem = format!(
                "changes a label to another class, and these labels are not the classes +1 and −1; \
                 {advice}, or use `noise`"
            );
            return Err(Error::setting("flip", problem));
        }
        Ok(Self {
            labelling: labelling.clone(),
            target,
            has_classes,
        })
    }

    pub fn label(&self, supply: &Supply, key: Key, drawn: &Drawn) -> Result<Labels, Error> {
        let Labelling { noise, flip, .. } = self.labelling;
        let outputs = supply.outputs();
        if let Supply::Stored(data) = supply
            && let Some(vectors) = &data.vectors
        {
            let of_row = |&row: &usize| &vectors.train[row * outputs..][..outputs];
            let mut train: Vec<f64> = drawn.rows.iter().flat_map(of_row).copied().collect();
            add_noise(&mut train, outputs, noise, key, Purpose::TrainNoise);
            let test = vectors.test[..drawn.z.ncols() * outputs].to_vec();
            return Ok(Labels { train, test });
        }
        let (mut train, test) = match supply {
            Supply::Sampled { .. } => {
                let train = self.target.values(&drawn.x, key)?;
                let mut test = self.target.values(&drawn.z, key)?;
                add_noise(&mut test, outputs, noise, key, Purpose::TestNoise);
                (train, test)
            }
            Supply::Stored(data) => {
                let of = |rows: &[usize]| rows.iter().map(|&row| data.train.labels[row]).collect();
                let test = match &drawn.validation_rows {
                    Some(rows) => of(rows),
                    None => data.test.labels[..drawn.z.ncols()].to_vec(),
                };
                (of(&drawn.rows), test)
            }
        };
        flip_share(&mut train, outputs, flip, key);
        let mut train = one_an_output(train, outputs);
        add_noise(&mut train, outputs, noise, key, Purpose::TrainNoise);
        Ok(Labels {
            train,
            test: one_an_output(test, outputs),
        })
    }
}

/// With several outputs, turns the place of each point's class into +1 there and −1 elsewhere.
fn one_an_output(labels: Vec<f64>, outputs: usize) -> Vec<f64> {
    if outputs == 1 {
        return labels;
    }
    let mut signs = vec![-1.0; labels.len() * outputs];
    for (point, place) in signs.chunks_mut(outputs).zip(labels) {
        point[place as usize] = 1.0;
    }
    signs
}

fn add_noise(labels: &mut [f64], outputs: usize, deviation: f64, key: Key, purpose: Purpose) {
    if deviation == 0.0 {
        return;
    }
    let points = labels.len() / outputs;
    let labels = MatMut::from_column_major_slice_mut(labels, outputs, points);
    for_each_column(labels, |i, point| {
        let mut rho = vec![0.0; outputs];
        fill_normal(key, purpose, i as u64, &mut rho);
        for (label, rho) in point.iter_mut().zip(&rho) {
            *label += deviation * rho;
        }
    });
}

/// Label i is flipped if the i-th point of an evenly spread sequence, from a random start, lies
/// below the share. So the share is met to a few labels at every n, and a larger n or share keeps
/// the flips of a smaller one.
fn flip_share(labels: &mut [f64], outputs: usize, share: f64, key: Key) {
    let start: f64 = key.stream(Purpose::Flip, 0).random();
    for (i, label) in labels.iter_mut().enumerate() {
        if (start + i as f64 * GOLDEN_RATIO).fract() < share {
            *label = another_class(*label, outputs, key, i);
        }
    }
}

/// Any class but that of label i, each as likely as the next.
fn another_class(label: f64, outputs: usize, key: Key, i: usize) -> f64 {
    if outputs == 1 {
        return -label;
    }
    let mut stream = key.stream(Purpose::FlippedTo, i as u64);
    let ahead = stream.random_range(1..outputs as u64);
    ((label as u64 + ahead) % outputs as u64) as f64
}
