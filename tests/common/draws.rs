//! Seeded points and labels, and the files that hold them.

use std::f64::consts::TAU;
use std::fs;
use std::path::Path;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::dense::Vectors;
use super::npy;

/// The keys of `[data]` that read what [`Arrays::write`] writes.
pub const FILES: &str = "source = 'files'\nshuffle = false\n\
    train_x = 'x.npy'\ntrain_y = 'y.npy'\ntest_x = 'z.npy'\ntest_y = 't.npy'\n";

/// `count` vectors of `length` normal entries.
pub fn normal(rng: &mut ChaCha8Rng, count: usize, length: usize, deviation: f64) -> Vectors {
    let mut entry = || {
        let radius = (-2.0 * (1.0 - rng.random::<f64>()).ln()).sqrt();
        deviation * radius * (TAU * rng.random::<f64>()).cos()
    };
    (0..count)
        .map(|_| (0..length).map(|_| entry()).collect())
        .collect()
}

/// Everything that a fit reads.
pub struct Arrays {
    pub x: Vectors,
    pub y: Vec<f64>,
    pub z: Vectors,
    /// Empty if sharplaw draws them.
    pub neurons: Vectors,
}

impl Arrays {
    pub fn write(&self, folder: &Path) {
        let write = |name: &str, shape: &[usize], values: &[f64]| {
            fs::write(folder.join(name), npy::encode(shape, values)).unwrap();
        };
        for (name, rows) in [
            ("x.npy", &self.x),
            ("z.npy", &self.z),
            ("w.npy", &self.neurons),
        ] {
            if let Some(first) = rows.first() {
                write(name, &[rows.len(), first.len()], &rows.concat());
            }
        }
        write("y.npy", &[self.y.len()], &self.y);
        write("t.npy", &[self.z.len()], &self.y[..self.z.len()]);
    }
}
