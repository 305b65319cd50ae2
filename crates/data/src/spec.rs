//! Plain descriptions of data sources.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::file_spec::Files;

/// Where points come from, and what is done to them.
#[derive(Clone, Debug, PartialEq)]
pub struct Spec {
    /// The source.
    pub origin: Origin,
    /// Applied in order, each step fitted on what the earlier ones leave.
    pub preprocess: Vec<Step>,
}

/// A source of points. A dataset has labels of its own.
#[derive(Clone, Debug, PartialEq)]
#[allow(
    clippy::large_enum_variant,
    reason = "there is one for each source, and it is seldom moved"
)]
pub enum Origin {
    /// A distribution in any dimension.
    Sampler(Sampler),
    /// Some classes of a standard set of images, with pixels divided by 255.
    Images {
        /// Which set.
        set: ImageSet,
        /// The classes to keep.
        classes: Classes,
        /// Where its files are, instead of its folder in the [`Store`](crate::Store).
        path: Option<PathBuf>,
        /// Draw the training rows at random, instead of taking the first.
        shuffle: bool,
    },
    /// The user's own files.
    Files {
        /// The files.
        files: Files,
        /// The classes to keep. Without them, numbers are targets.
        classes: Option<Classes>,
        /// Draw the training and held-out rows at random, instead of taking the first and the last.
        shuffle: bool,
    },
}

impl Origin {
    /// The name used in configs and results.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Sampler(sampler) => sampler.name(),
            Self::Images { set, .. } => set.name(),
            Self::Files { .. } => "files",
        }
    }
}

/// A Lipschitz-concentrated distribution with E‖x‖² = d.
#[derive(Clone, Debug, PartialEq)]
pub enum Sampler {
    /// Gaussian with a diagonal covariance.
    Gaussian(Covariance),
    /// Uniform on the sphere of radius √d.
    Sphere,
    /// Uniform on {−1, +1}ᵈ.
    Hypercube,
    /// Uniform on [−√3, √3]ᵈ.
    Cube,
    /// A Gaussian pushed through a random leaky-relu network.
    Generator {
        /// The dimension of the Gaussian.
        latent: usize,
        /// The number of layers.
        depth: usize,
    },
}

impl Sampler {
    /// The name used in configs and results.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Gaussian(_) => "gaussian",
            Self::Sphere => "sphere",
            Self::Hypercube => "hypercube",
            Self::Cube => "cube",
            Self::Generator { .. } => "generator",
        }
    }
}

/// The variances of a Gaussian's coordinates, before they are scaled to sum to d.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Covariance {
    /// All equal.
    #[default]
    Identity,
    /// i^(−a) for coordinate i, counted from 1.
    PowerLaw(f64),
    /// These for the first coordinates, and 1 for the rest.
    Spikes(Vec<f64>),
}

/// The function g in y = g(u·x) + noise·ρ.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Teacher {
    /// Zero: the labels are pure noise.
    #[default]
    None,
    /// t.
    Linear,
    /// (t² − 1)/√2.
    Quadratic,
    /// Any function.
    Function(TeacherFunction),
}

/// A function g, known by its text. Two with one text are taken to be the same.
#[derive(Clone)]
pub struct TeacherFunction {
    /// Its formula in `x`, or else a name.
    pub text: String,
    /// g.
    pub function: Arc<dyn Fn(f64) -> f64 + Send + Sync>,
    /// What a grid of its values shows. Every noise level of a sweep asks, so clones share it.
    pub(crate) survey: Arc<OnceLock<Survey>>,
}

/// What a teacher gives over the values that u·x takes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Survey {
    /// The first place at which it is not finite.
    pub fault: Option<f64>,
    /// Every value is ±1, as with `sign(x)`.
    pub is_signed: bool,
}

impl PartialEq for TeacherFunction {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl fmt::Debug for TeacherFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

/// How the points of a source are labelled. Sources that differ in this alone share their points.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Labelling {
    /// For a sampler, the function g in y = g(u·x) + noise·ρ. A dataset has its own labels.
    pub teacher: Teacher,
    /// The standard deviation of Gaussian noise in the labels. A dataset's test labels get none.
    pub noise: f64,
    /// The share of training labels that are changed to another class, before any noise.
    pub flip: f64,
}

impl Teacher {
    /// The teacher that is this function, and is known by this text.
    pub fn function(text: &str, function: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Self {
        Self::Function(TeacherFunction {
            text: text.to_owned(),
            function: Arc::new(function),
            survey: Arc::default(),
        })
    }

    /// The name used in configs and results.
    pub fn name(&self) -> &str {
        match self {
            Self::None => "none",
            Self::Linear => "linear",
            Self::Quadratic => "quadratic",
            Self::Function(function) => &function.text,
        }
    }

    /// The deviation of the label noise when none is given.
    pub fn default_noise(&self) -> f64 {
        if *self == Self::None { 1.0 } else { 0.0 }
    }
}

/// A standard set of images in ten classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageSet {
    /// Handwritten digits, 28×28.
    Mnist,
    /// Clothing, 28×28.
    FashionMnist,
    /// Colour photographs, 3×32×32.
    Cifar10,
}

impl ImageSet {
    /// Every set.
    pub const ALL: [Self; 3] = [Self::Mnist, Self::FashionMnist, Self::Cifar10];

    /// The name used in configs, in results and for its folder.
    pub fn name(self) -> &'static str {
        match self {
            Self::Mnist => "mnist",
            Self::FashionMnist => "fashion-mnist",
            Self::Cifar10 => "cifar10",
        }
    }

    /// The dimension of its images.
    pub fn d(self) -> usize {
        match self {
            Self::Mnist | Self::FashionMnist => 28 * 28,
            Self::Cifar10 => 3 * 32 * 32,
        }
    }
}

/// The classes of a dataset that are fitted.
///
/// Two make one output, which is +1 for the first and −1 for the second. More make an output each,
/// which is +1 for its own class and −1 for the others.
#[derive(Clone, Debug, PartialEq)]
pub enum Classes {
    /// Every label of the training rows, in ascending order.
    All,
    /// Two or more, in this order. Other rows are left out.
    Listed(Vec<Class>),
}

impl Classes {
    /// The classes with these numbers.
    pub fn numbered(numbers: impl IntoIterator<Item = impl Into<f64>>) -> Self {
        let numbers = numbers.into_iter();
        Self::Listed(numbers.map(|number| Class::Number(number.into())).collect())
    }

    /// Whether the rows with this label are kept.
    pub(crate) fn keeps(&self, label: &Class) -> bool {
        match self {
            Self::All => true,
            Self::Listed(classes) => classes.contains(label),
        }
    }
}

/// A label, as a file has it. Numbers come before words.
#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub enum Class {
    /// A number, however it is spelt.
    Number(f64),
    /// A word.
    Text(String),
}

impl Class {
    /// Its name in results: a word has no quotes.
    pub fn name(&self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Text(text) => text.clone(),
        }
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Text(text) => write!(f, "{text:?}"),
        }
    }
}

/// One step of preprocessing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Subtract each coordinate's mean.
    Center,
    /// Subtract each coordinate's mean and divide by its deviation. A constant one becomes zero.
    Standardize,
    /// Scale each point to length √d.
    Sphere,
}

impl Step {
    /// The name used in configs.
    pub fn name(self) -> &'static str {
        match self {
            Self::Center => "center",
            Self::Standardize => "standardize",
            Self::Sphere => "sphere",
        }
    }
}
