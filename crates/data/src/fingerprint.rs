//! Hashes that go by what data means. Run folders store them, so their encoding never changes.

use faer::MatRef;
use sha2::{Digest, Sha256};

use crate::rows::{Rows, Values};
use crate::spec::{Covariance, Labelling, Sampler, Step, Teacher};
use crate::supply::Supply;

/// A SHA-256, in hexadecimal, of a matrix's shape and entries.
pub fn matrix_fingerprint(matrix: MatRef<'_, f64>) -> String {
    let mut hasher = Hasher::default();
    for column in matrix.col_iter() {
        hasher.floats(&column.iter().copied().collect::<Vec<_>>());
    }
    hex(&hasher.0.finalize())
}

/// The hash of a source's points, and of a dataset's own labels. Each labelling goes on from it.
#[derive(Clone)]
pub(crate) struct PointsHash(Hasher);

impl PointsHash {
    pub fn of(supply: &Supply, steps: &[Step]) -> Self {
        let mut hasher = Hasher::default();
        steps.iter().for_each(|step| hasher.word(step.name()));
        match supply {
            Supply::Sampled { sampler, .. } => {
                hasher.word("sampled");
                hasher.sampler(sampler);
            }
            Supply::Stored(data) => {
                hasher.word(if data.shuffle { "shuffled" } else { "ordered" });
                hasher.rows(&data.train);
                hasher.rows(&data.test);
                // The places of classes are not the same numbers as targets.
                if data.outputs() > 1 {
                    hasher.word("outputs");
                    hasher.floats(&[data.outputs() as f64]);
                }
            }
        }
        Self(hasher)
    }

    /// Noise on a dataset and flips count only where they are not zero, as in format 1.
    pub fn with_labels(&self, supply: &Supply, labelling: &Labelling) -> String {
        let mut hasher = self.0.clone();
        if matches!(supply, Supply::Sampled { .. }) {
            hasher.word(&match &labelling.teacher {
                Teacher::None => "0".to_owned(),
                Teacher::Linear => "x".to_owned(),
                Teacher::Quadratic => "(x*x-1)/sqrt(2)".to_owned(),
                Teacher::Function(function) => function.text.split_whitespace().collect(),
            });
            hasher.floats(&[labelling.noise]);
        } else if labelling.noise != 0.0 {
            hasher.word("noise");
            hasher.floats(&[labelling.noise]);
        }
        if labelling.flip != 0.0 {
            hasher.word("flip");
            hasher.floats(&[labelling.flip]);
        }
        hex(&hasher.0.finalize())
    }
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Each field follows its length, so that no two lists of fields run together alike.
#[derive(Clone, Default)]
struct Hasher(Sha256);

impl Hasher {
    fn bytes(&mut self, bytes: &[u8]) {
        self.0.update((bytes.len() as u64).to_le_bytes());
        self.0.update(bytes);
    }

    fn word(&mut self, word: &str) {
        self.bytes(word.as_bytes());
    }

    fn floats(&mut self, floats: &[f64]) {
        self.0.update((floats.len() as u64).to_le_bytes());
        for chunk in floats.chunks(4096) {
            // Adding zero turns −0 into +0.
            let words: Vec<[u8; 8]> = chunk.iter().map(|x| (x + 0.0).to_le_bytes()).collect();
            self.0.update(words.as_flattened());
        }
    }

    fn sampler(&mut self, sampler: &Sampler) {
        let (name, parameters) = match sampler {
            Sampler::Gaussian(Covariance::PowerLaw(a)) => ("power_law", vec![*a]),
            Sampler::Gaussian(Covariance::Spikes(spikes)) => ("spikes", spikes.clone()),
            Sampler::Generator { latent, depth } => {
                ("generator", vec![*latent as f64, *depth as f64])
            }
            Sampler::Gaussian(Covariance::Identity)
            | Sampler::Sphere
            | Sampler::Hypercube
            | Sampler::Cube => (sampler.name(), Vec::new()),
        };
        self.word(name);
        self.floats(&parameters);
    }

    fn rows(&mut self, rows: &Rows) {
        self.floats(&rows.labels);
        match &rows.values {
            Values::Pixels(bytes) => {
                self.word("pixels");
                self.bytes(bytes);
            }
            Values::Bytes(bytes) => {
                self.word("bytes");
                self.bytes(bytes);
            }
            Values::Floats(floats) if floats.iter().all(|&x| f64::from(x as u8) == x) => {
                self.word("bytes");
                self.bytes(&floats.iter().map(|&x| x as u8).collect::<Vec<_>>());
            }
            Values::Floats(floats) => {
                self.word("floats");
                self.floats(floats);
            }
        }
    }
}
