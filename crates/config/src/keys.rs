//! Every key and fixed word of a config.

use std::sync::LazyLock;

use sharplaw_core::{Axis, Domain, PlotKind, Role};
use sharplaw_data::{ImageSet, Step};
use sharplaw_features::FAMILIES;
use sharplaw_features::schedule::METHODS;
use sharplaw_metrics::METRICS;
use sharplaw_sweep::{Precision, RIDGE, Scale, keys_of};

#[derive(Clone, Copy)]
pub struct Key {
    pub name: &'static str,
    pub shape: Shape,
    pub about: &'static str,
}

/// What a key takes, as far as a JSON Schema can say.
#[derive(Clone, Copy)]
pub enum Shape {
    Text,
    Flag,
    Whole,
    Number,
    /// Text or a number.
    Label,
    Word(fn() -> Vec<&'static str>),
    /// One such value, or a list of them.
    Several(&'static Shape),
    /// The same, with ranges.
    Swept(&'static Shape),
    Table(&'static [Key]),
    /// The table of the keys that have this role.
    OfRole(Role),
    /// One of these words, or a list of them.
    Words(&'static [&'static str]),
    /// Two numbers.
    Pair,
    /// A flag, or names.
    Save,
    Activation,
    /// The activations of a search.
    Candidates,
    Plugin,
}

use Shape::{Flag, Label, Number, OfRole, Several, Swept, Table, Text, Whole, Word};

const fn key(name: &'static str, shape: Shape, about: &'static str) -> Key {
    Key { name, shape, about }
}

#[rustfmt::skip]
pub const TOP: &[Key] = &[
    key("title", Text, "The heading of the report"),
    key("seed", Whole, "The seed of every draw; 0 by default"),
    key("trials", Whole, "Draws of each cell; 10 by default"),
    key("draws", Word(|| names(DRAWS)), "Whether the cells of a trial share their draws"),
    key("plugins", Several(&Shape::Plugin), "Manifests of activations, or folders of them"),
    key("data", Several(&Table(DATA)), "The points and their labels; [[data]] gives several"),
    key("model", OfRole(Role::Model), "What is fitted"),
    key("solver", OfRole(Role::Solver), "How it is fitted"),
    key("measure", OfRole(Role::Measure), "What is measured"),
    key("search", Table(SEARCH), "What `sharplaw search` looks for, in place of model.activation"),
    key("plot", Several(&Table(PLOT)), "Figures; by default they follow what is swept"),
];

#[rustfmt::skip]
pub const DATA: &[Key] = &[
    key("source", Several(&Word(|| names(SOURCES))), "A sampler, a standard dataset, or your own files"),
    key("name", Text, "What the `data` column calls it; by default the source's name"),
    key("d", Swept(&Number), "A sampler's dimension"),
    key("n", Swept(&Label), "Training samples: numbers, or formulas in d"),
    key("test_points", Swept(&Label), "Points at which S is measured, or \"all\" of a dataset's; 32 by default"),
    key("preprocess", Several(&Word(|| names(STEPS))), "Steps applied to the points, in order"),
    key("teacher", Several(&Text), "A sampler's target: none, linear, quadratic or a formula in x"),
    key("noise", Swept(&Number), "The standard deviation of the label noise; 1 for a sampler without a teacher, else 0"),
    key("flip", Swept(&Number), "The share of training labels changed to another class; 0 by default"),
    key("covariance", Table(COVARIANCE), "The variances of gaussian, scaled to sum to d"),
    key("latent", Swept(&Whole), "The dimension that generator starts from"),
    key("depth", Swept(&Whole), "The layers of generator"),
    key("classes", Several(&Label), "The classes to keep, or \"all\". Two are labelled +1 and −1; more get an output each"),
    key("path", Text, "The folder of a standard dataset"),
    key("shuffle", Flag, "Draw a dataset's rows at random; false takes the first n"),
    key("train_x", Text, "Training points, one a row: file.npy or file.npz:key"),
    key("train_y", Text, "Their labels"),
    key("test_x", Text, "Test points, one a row"),
    key("test_y", Text, "Their labels"),
    key("train", Text, "A table of training rows: CSV or the like, ARFF or LIBSVM"),
    key("test", Text, "A table of test rows"),
    key("label", Label, "The column of labels: its name, or its index from 0"),
    key("drop", Several(&Label), "Columns to leave out: names, or indices from 0"),
    key("header", Flag, "Whether a row of names stands above the data; by default, as the file shows"),
    key("delimiter", Text, "What separates cells: tab, space, or a mark such as a comma"),
    key("decimal", Text, "The decimal mark: a point or a comma"),
    key("skip_rows", Whole, "Lines to pass over at the top of each table; 0 by default"),
];

#[rustfmt::skip]
pub const COVARIANCE: &[Key] = &[
    key("power_law", Swept(&Number), "The exponent a in variances proportional to i^(−a)"),
    key("spikes", Several(&Number), "The variances of the first coordinates; the rest are 1"),
];

#[rustfmt::skip]
const MODEL: &[Key] = &[
    key("kind", Several(&Word(|| FAMILIES.iter().map(|family| family.name()).collect())), "The models"),
    key("activation", Several(&Shape::Activation), "Names, formulas in x, or names with parameters"),
    key("k", Swept(&Label), "Neurons: numbers, formulas in d and n, or \"inf\""),
    key("weights", Text, "The first layer, one neuron a row: file.npy or file.npz:key"),
];

#[rustfmt::skip]
const SOLVER: &[Key] = &[
    key("precision", Word(|| names(PRECISIONS)), "auto uses single precision where it is accurate"),
    key("method", Several(&Word(|| METHODS.to_vec())), "A direct solve, gradient descent on the kernel system, or training by sgd or adam"),
    key("max_steps", Whole, "Steps of descent after which a cell fails"),
    key("tolerance", Number, "The relative residual at which descent stops"),
];

#[rustfmt::skip]
const MEASURE: &[Key] = &[
    key("scale", Several(&Word(|| names(SCALES))), "The length that multiplies the gradient: ‖z‖ or √d"),
    key("extra", Several(&Word(|| METRICS.iter().filter_map(|metric| metric.extra()).collect())), "Further groups of columns"),
    key("save", Shape::Save, "Write each cell's arrays: all of them, or those named"),
];

#[rustfmt::skip]
pub const PLOT: &[Key] = &[
    key("kind", Word(|| names(PLOT_KINDS)), "Curves, a Pareto front or a heat map"),
    key("title", Text, "A line above the figure, with maths between $ signs"),
    key("x", Text, "The column along the horizontal axis, which can be a metric, or a formula in columns"),
    key("y", Several(&Text), "The metrics or formulas along the vertical axis; in a heat map, a setting"),
    key("color", Text, "The metric or formula that a heat map shows"),
    key("by", Several(&Text), "A curve for each value of these columns"),
    key("panels", Several(&Text), "A panel for each value of these columns"),
    key("log", Several(&Word(|| names(AXES))), "The logarithmic axes"),
    key("where", Text, "Which cells to draw, as in \"ridge == 0 and activation != 'relu'\""),
    key("reference", Several(&Text), "Formulas in columns, drawn as dashed curves"),
    key("x_label", Text, "The title of the axis of x, with maths between $ signs"),
    key("y_label", Text, "The title of the axis of y, with maths between $ signs"),
    key("x_range", Shape::Pair, "The ends of the axis of x"),
    key("y_range", Shape::Pair, "The ends of the axis of y"),
    key("width", Text, "The figure's exact width, such as \"3.25in\" or \"8cm\""),
    key("height", Text, "Its exact height"),
];

#[rustfmt::skip]
pub const SEARCH: &[Key] = &[
    key("activation", Shape::Candidates, "The candidates: { hermite = 4 }, or a manifest's name with bounds on its parameters"),
    key("ridge", Shape::Pair, "Bounds on the ridge; by default it is the best of solver.ridge"),
    key("minimize", Text, "A formula in the columns of the results"),
    key("subject_to", Several(&Text), "Inequalities in those columns"),
    key("evaluations", Whole, "Candidates to try; 300 by default"),
    key("trials", Whole, "Draws that each is scored on; 2 by default"),
];

#[rustfmt::skip]
pub const RANGE: &[Key] = &[
    key("from", Label, "The first value"),
    key("to", Label, "The largest value, which is included"),
    key("step", Label, "The gap between values"),
    key("points", Whole, "The number of values, evenly spaced in the logarithm"),
];

/// The keys of `[model]`, `[solver]` or `[measure]`: those above, and those that families and
/// metrics declare.
pub fn of_role(role: Role) -> &'static [Key] {
    static TABLES: LazyLock<[Vec<Key>; 3]> = LazyLock::new(|| {
        [
            (Role::Model, MODEL),
            (Role::Solver, SOLVER),
            (Role::Measure, MEASURE),
        ]
        .map(|(role, fixed)| {
            let declared = [&RIDGE].into_iter().chain(keys_of(FAMILIES, METRICS));
            let mut keys = fixed.to_vec();
            for own in declared.filter(|own| own.role.table() == role.table()) {
                let own = of_declared(own);
                if keys.iter().all(|known| known.name != own.name) {
                    keys.push(own);
                }
            }
            keys
        })
    });
    let [model, solver, measure] = &*TABLES;
    match role {
        Role::Model => model,
        Role::Solver | Role::Checkpoint => solver,
        Role::Threat | Role::Measure => measure,
    }
}

/// A key that a family or a metric declares, as a config writes it.
pub fn of_declared(declared: &'static sharplaw_core::Key) -> Key {
    let (name, shape) = match declared.domain {
        Domain::Positive | Domain::NonNegative => (declared.name(), Swept(&Label)),
        Domain::Whole { .. } => (declared.name(), Swept(&Whole)),
        Domain::Flag => (declared.name(), Several(&Flag)),
        Domain::Words(words) => (declared.name(), Shape::Words(words)),
        Domain::EndOf(pair) => (pair, Shape::Pair),
    };
    key(name, shape, declared.help)
}

/// Where a key belongs, for one that was found elsewhere.
pub fn home(name: &str) -> Option<&'static str> {
    let homes = [
        (TOP, "at the top of the file, before the first [table]"),
        (DATA, "under [data]"),
        (of_role(Role::Model), "under [model]"),
        (of_role(Role::Solver), "under [solver]"),
        (of_role(Role::Measure), "under [measure]"),
        (PLOT, "under [[plot]]"),
        (SEARCH, "under [search]"),
        (COVARIANCE, "in `covariance = { … }`"),
    ];
    let holds = |(keys, _): &(&[Key], _)| keys.iter().any(|key| key.name == name);
    homes.into_iter().find(holds).map(|(_, home)| home)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Gaussian,
    Sphere,
    Hypercube,
    Cube,
    Generator,
    Images(ImageSet),
    Files,
    /// One of the datasets that a program has handed over.
    Input(usize),
}

impl Source {
    pub fn is_sampler(self) -> bool {
        !matches!(self, Self::Images(_) | Self::Files | Self::Input(_))
    }
}

/// Fixed words and their meanings. Where there is a default, it comes first.
pub type Words<T> = &'static [(&'static str, T)];

pub const DRAWS: Words<bool> = &[("nested", false), ("independent", true)];
pub const SOURCES: Words<Source> = &[
    ("gaussian", Source::Gaussian),
    ("sphere", Source::Sphere),
    ("hypercube", Source::Hypercube),
    ("cube", Source::Cube),
    ("generator", Source::Generator),
    ("mnist", Source::Images(ImageSet::Mnist)),
    ("fashion-mnist", Source::Images(ImageSet::FashionMnist)),
    ("cifar10", Source::Images(ImageSet::Cifar10)),
    ("files", Source::Files),
];
pub const STEPS: Words<Step> = &[
    ("center", Step::Center),
    ("standardize", Step::Standardize),
    ("sphere", Step::Sphere),
];
pub const PRECISIONS: Words<Precision> = &[("auto", Precision::Auto), ("f64", Precision::F64)];
pub const SCALES: Words<Scale> = &[("norm", Scale::Norm), ("sqrt_d", Scale::SqrtD)];
pub const AXES: Words<Axis> = &[("x", Axis::X), ("y", Axis::Y), ("color", Axis::Color)];

pub const PLOT_KINDS: Words<PlotKind> = &[
    ("lines", PlotKind::Lines),
    ("pareto", PlotKind::Pareto),
    ("heatmap", PlotKind::Heatmap),
];

fn names<T>(words: Words<T>) -> Vec<&'static str> {
    words.iter().map(|(name, _)| *name).collect()
}
