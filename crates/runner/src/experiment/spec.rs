//! An experiment as plain data, and the table that it makes.

use std::sync::Arc;

use faer::Mat;
use itertools::Itertools;
use sharplaw_activation::Resolved;
use sharplaw_core::{Column, Columns, Key, KeyValues, PlotSpec, Value};
use sharplaw_data::{ArrayPath, description_columns};
use sharplaw_features::schedule::is_trained;
use sharplaw_features::{Family, NamedActivation, Ridge};
use sharplaw_sweep::{Cell, Scale, Settings, Width, columns, keys_of};

use super::data::DataSweep;

/// The most cells in a sweep, far above real use.
pub const MAX_CELLS: usize = 1_000_000;

/// A first layer to use instead of drawing one.
#[derive(Clone, Debug)]
pub enum Weights {
    /// In a file, a neuron a row.
    File(ArrayPath),
    /// In memory, a neuron a column.
    Array(Arc<Mat<f64>>),
}

/// Everything that an experiment asks for. It can hold arrays and functions, and a config is one
/// way to write it.
#[derive(Clone, Debug)]
pub struct ExperimentSpec {
    /// The heading of the report.
    pub title: Option<String>,
    /// Draws of each cell.
    pub trials: usize,
    /// How cells are solved and what is measured. Its scale is each of `scales` in turn.
    pub settings: Settings,
    /// The lengths in S.
    pub scales: Vec<Scale>,
    /// The sources.
    pub data: Vec<DataSweep>,
    /// The kinds of model.
    pub families: Vec<&'static dyn Family>,
    /// What [`Cell::activation`] indexes.
    pub activations: Vec<Resolved>,
    /// The parameters of activations that get a column.
    pub parameters: Vec<String>,
    /// The ridges.
    pub ridges: Vec<f64>,
    /// The values of keys that the families and metrics read. One that is not here has its defaults.
    pub keys: Vec<(&'static Key, Vec<f64>)>,
    /// The first layer, if it is not drawn.
    pub weights: Option<Weights>,
    /// The figures asked for.
    pub plots: Vec<PlotSpec>,
    /// What the user should be told, such as a manifest shadowing a standard one.
    pub notes: Vec<String>,
    /// The config that a run folder records.
    pub config: toml::Table,
}

/// What the cells of a source have in common, once it is opened.
#[derive(Clone, Copy, Debug)]
pub struct OpenedSource {
    /// The input dimension.
    pub d: usize,
    /// The labels of each point.
    pub outputs: usize,
    /// The test points, if their number is known.
    pub test_points: Option<usize>,
    /// The length in S.
    pub scale: Scale,
}

impl ExperimentSpec {
    /// The activations, as a sweep takes them.
    pub fn named_activations(&self) -> Vec<NamedActivation> {
        let named = |one: &Resolved| NamedActivation::new(one.label.clone(), one.function.clone());
        self.activations.iter().map(named).collect()
    }

    fn given(&self, key: &Key) -> &[f64] {
        let given = self.keys.iter().find(|(given, _)| *given == key);
        given.map_or(&[], |(_, values)| values)
    }

    /// A key can be there twice, as that of a family and of a metric.
    fn keys_for(&self, family: &'static dyn Family) -> Vec<&'static Key> {
        let of_metrics = keys_of(&[], &self.settings.metrics);
        [family.keys(), of_metrics].concat()
    }

    /// The choices of values for a family's keys and for the metrics'.
    pub fn choices(&self, family: &'static dyn Family) -> Vec<KeyValues> {
        KeyValues::choices(&self.keys_for(family), |key| self.given(key))
    }

    /// At least the number of a family's choices, found without listing them.
    pub fn most_choices(&self, family: &'static dyn Family) -> f64 {
        let keys = keys_of(&[family], &self.settings.metrics).into_iter();
        let counts = keys.map(|key| self.given(key).len().max(key.defaults.len()).max(1) as f64);
        counts.product()
    }

    /// Why some model cannot be run at infinite width, if one cannot.
    pub fn why_no_limit(&self) -> Option<String> {
        self.families.iter().find_map(|&family| {
            let choices = self.choices(family);
            let reason = choices.iter().find_map(|keys| family.limit(keys).err())?;
            Some(format!("this {} {reason}", family.name()))
        })
    }

    /// The most points of a draw that a model of `n` samples reads.
    pub(crate) fn points_read(&self, n: usize) -> usize {
        let of_family = |&family: &&'static dyn Family| {
            let choices = self.choices(family).into_iter();
            choices.map(move |keys| family.training(&keys).points(n))
        };
        self.families.iter().flat_map(of_family).max().unwrap_or(n)
    }

    fn ridges_of(&self, family: &dyn Family) -> &[f64] {
        match family.ridge() {
            Ridge::Swept => &self.ridges,
            Ridge::Absent | Ridge::Refused => &[0.0],
        }
    }

    /// How many cells share one labelled source, scale, d, n and k.
    pub fn cells_of_a_size(&self) -> f64 {
        let models = |&family: &&'static dyn Family| {
            let choices = match self.most_choices(family) {
                most if most > MAX_CELLS as f64 => most,
                _ => self.choices(family).len() as f64,
            };
            choices * self.ridges_of(family).len() as f64
        };
        self.families.iter().map(models).sum::<f64>() * self.activations.len() as f64
    }

    /// The cells at these sizes under so many labellings, in the order of the results.
    pub fn cells(&self, labellings: usize, sizes: &[(usize, Width)]) -> Vec<Cell> {
        let mut cells = Vec::new();
        for (labels, &family) in (0..labellings).cartesian_product(&self.families) {
            let (ridges, choices) = (self.ridges_of(family), self.choices(family));
            let all = itertools::iproduct!(0..self.activations.len(), sizes, ridges, &choices);
            cells.extend(all.map(|(activation, &(n, k), &ridge, keys)| Cell {
                family,
                activation,
                labels,
                n,
                k,
                ridge,
                keys: keys.clone(),
            }));
        }
        cells
    }

    /// The columns of the results.
    pub fn columns(&self) -> Columns {
        let mut keys = columns::fixed().to_vec();
        let choices = self
            .families
            .iter()
            .flat_map(|&family| self.choices(family));
        let choices: Vec<KeyValues> = choices.collect();
        let mut swept = keys_of(&self.families, &self.settings.metrics);
        swept.retain(|key| choices.iter().any(|choice| choice.get(key).is_some()));
        keys.extend(swept.iter().map(|key| key.column.clone()));
        keys.extend(self.parameters.iter().map(|name| Column::parameter(name)));

        let mut applies = vec![false; description_columns().count()];
        for data in &self.data {
            for labelling in &data.labellings {
                for (applies, value) in applies.iter_mut().zip(data.describe(labelling, Some(0))) {
                    *applies |= value != Value::Empty;
                }
            }
        }
        let described = description_columns()
            .zip(applies)
            .filter(|(_, applies)| *applies);
        keys.extend(described.map(|(column, _)| column.clone()));
        let mut scope = self.settings.scope(&self.families);
        scope.gradient_descent |= choices.iter().any(is_trained);
        Columns {
            keys,
            metrics: columns::measured(&scope),
        }
    }

    /// The value of each of `cells` in each key column, for cells on `data`.
    pub fn keys(
        &self,
        columns: &Columns,
        data: &DataSweep,
        opened: OpenedSource,
        cells: &[Cell],
    ) -> Vec<Vec<Value>> {
        let OpenedSource {
            d,
            outputs,
            test_points,
            scale,
        } = opened;
        let describe = |labelling| data.describe(labelling, test_points);
        let descriptions: Vec<Vec<Value>> = data.labellings.iter().map(describe).collect();
        let key = |cell: &Cell| {
            let activation = &self.activations[cell.activation];
            let fixed: [Value; 9] = [
                cell.family.name().into(),
                data.name.as_str().into(),
                activation.label.as_str().into(),
                d.into(),
                cell.n.into(),
                cell.k.as_f64().into(),
                cell.p(d, outputs).into(),
                cell.ridge.into(),
                scale.name().into(),
            ];
            let further = |column: &Column| {
                let name = &*column.name;
                if let Some(place) = description_columns().position(|known| known.name == name) {
                    return descriptions[cell.labels][place].clone();
                }
                match name.strip_prefix("param_") {
                    Some(parameter) => activation.params.get(parameter).copied().into(),
                    None => cell.coordinate(name),
                }
            };
            let further = columns.keys[fixed.len()..].iter().map(further);
            fixed.iter().cloned().chain(further).collect()
        };
        cells.iter().map(key).collect()
    }
}
