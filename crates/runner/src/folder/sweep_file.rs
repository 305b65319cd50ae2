//! `sweep.json`: all that `report` needs besides the parts, so that it runs without the config's
//! data or plugins.

use serde::{Deserialize, Serialize};
use sharplaw_core::{Axis, Column, Columns, Origin, PlotKind, PlotSpec, Value};
use sharplaw_data::description_columns;
use sharplaw_report::{Profile, Published, Report};

use super::entry::Entry;
use super::names::Names;
use crate::outline::{NamedCell, Outline};

#[derive(Deserialize, Serialize)]
struct SweepFile {
    title: String,
    trials: usize,
    keys: Vec<String>,
    metrics: Vec<String>,
    text_metrics: Vec<String>,
    cells: Vec<StoredCell>,
    plots: Vec<StoredPlot>,
    profiles: Vec<StoredProfile>,
    published: Vec<StoredPoint>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

#[derive(Deserialize, Serialize)]
struct StoredCell {
    name: String,
    key: Vec<Entry>,
    /// Metrics that follow from the cell alone, by their place among `metrics`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    derived: Vec<(usize, Entry)>,
}

// The report's own types are free to change; these, being the format, are not.

#[derive(Deserialize, Serialize)]
struct StoredPlot(#[serde(with = "PlotFields")] PlotSpec);

#[derive(Deserialize, Serialize)]
#[serde(remote = "PlotSpec")]
struct PlotFields {
    title: Option<String>,
    x: Option<String>,
    y: Vec<String>,
    by: Vec<String>,
    panels: Vec<String>,
    #[serde(with = "axes")]
    log: Option<Vec<Axis>>,
    #[serde(default, with = "KindWords")]
    kind: PlotKind,
    color: Option<String>,
    #[serde(rename = "where")]
    condition: Option<String>,
    #[serde(default)]
    reference: Vec<String>,
    x_label: Option<String>,
    y_label: Option<String>,
    x_range: Option<[f64; 2]>,
    y_range: Option<[f64; 2]>,
    width: Option<f64>,
    height: Option<f64>,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "PlotKind", rename_all = "lowercase")]
enum KindWords {
    Lines,
    Pareto,
    Heatmap,
}

#[derive(Deserialize, Serialize)]
struct StoredProfile {
    label: String,
    samples: Vec<[Entry; 3]>,
    facts: Vec<(String, String)>,
    verdicts: Vec<String>,
}

#[derive(Deserialize, Serialize)]
struct StoredPoint(#[serde(with = "PointFields")] Published);

#[derive(Deserialize, Serialize)]
#[serde(remote = "Published")]
struct PointFields {
    activation: String,
    n: usize,
    k: usize,
    sensitivity: f64,
}

mod axes {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use sharplaw_core::Axis;

    pub fn serialize<S: Serializer>(axes: &Option<Vec<Axis>>, to: S) -> Result<S::Ok, S::Error> {
        let name = |axis: &Axis| match axis {
            Axis::X => 'x',
            Axis::Y => 'y',
            Axis::Color => 'c',
        };
        let names = axes
            .as_ref()
            .map(|axes| Vec::from_iter(axes.iter().map(name)));
        names.serialize(to)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Option<Vec<Axis>>, D::Error> {
        let axis = |name: char| match name {
            'x' => Axis::X,
            'c' => Axis::Color,
            _ => Axis::Y,
        };
        let names = Option::<Vec<char>>::deserialize(from)?;
        Ok(names.map(|names| names.into_iter().map(axis).collect()))
    }
}

/// Stores an outline, and of `page` the title, plots, profiles, published points and warnings.
pub(super) fn encode(outline: &Outline, page: &Report, names: &Names) -> Vec<u8> {
    let cell = |cell: &NamedCell| StoredCell {
        name: names.stored(&cell.name).to_owned(),
        derived: cell
            .derived
            .iter()
            .map(|(place, value)| (*place, value.into()))
            .collect(),
        key: cell.key.iter().map(Entry::from).collect(),
    };
    let sample = |sample: &[f64; 3]| sample.map(|number| Entry::from(&number.into()));
    let profile = |profile: &Profile| StoredProfile {
        label: profile.label.clone(),
        samples: profile.samples.iter().map(sample).collect(),
        facts: profile.facts.clone(),
        verdicts: profile.verdicts.clone(),
    };
    let name = |column: &Column| column.name.to_string();
    let file = SweepFile {
        title: page.title.clone(),
        trials: outline.trials,
        keys: outline.columns.keys.iter().map(name).collect(),
        metrics: outline.columns.metrics.iter().map(name).collect(),
        text_metrics: outline
            .columns
            .metrics
            .iter()
            .filter(|column| column.text)
            .map(name)
            .collect(),
        cells: outline.cells.iter().map(cell).collect(),
        plots: page.plots.iter().cloned().map(StoredPlot).collect(),
        profiles: page.profiles.iter().map(profile).collect(),
        published: page.published.iter().cloned().map(StoredPoint).collect(),
        warnings: page.warnings.clone(),
    };
    serde_json::to_vec(&file).expect("plain data always serialises")
}

pub(super) fn decode(bytes: &[u8], names: &Names) -> Result<(Outline, Report), String> {
    let file: SweepFile = serde_json::from_slice(bytes).map_err(|error| error.to_string())?;
    if let Some(cell) = file.cells.iter().find(|cell| {
        cell.key.len() != file.keys.len()
            || cell
                .derived
                .iter()
                .any(|(place, _)| *place >= file.metrics.len())
    }) {
        return Err(format!(
            "the key of {} does not match the columns",
            cell.name
        ));
    }
    let cell = |cell: StoredCell| NamedCell {
        name: names.full(cell.name),
        derived: cell
            .derived
            .iter()
            .map(|(place, entry)| (*place, entry.into()))
            .collect(),
        key: cell.key.iter().map(Value::from).collect(),
    };
    let number = |entry: Entry| Value::from(&entry).number().unwrap_or(f64::NAN);
    let profile = |profile: StoredProfile| Profile {
        label: profile.label,
        samples: profile
            .samples
            .into_iter()
            .map(|sample| sample.map(number))
            .collect(),
        facts: profile.facts,
        verdicts: profile.verdicts,
    };
    let outline = Outline {
        trials: file.trials,
        columns: columns(&file),
        cells: file.cells.into_iter().map(cell).collect(),
    };
    let page = Report {
        title: file.title,
        plots: file.plots.into_iter().map(|plot| plot.0).collect(),
        profiles: file.profiles.into_iter().map(profile).collect(),
        published: file.published.into_iter().map(|point| point.0).collect(),
        warnings: file.warnings,
        ..Report::default()
    };
    Ok((outline, page))
}

/// The stored columns, as this version declares them.
fn columns(file: &SweepFile) -> Columns {
    let mut declared = sharplaw_sweep::columns::declared();
    declared.extend(description_columns().cloned());
    let column = |name: &String, origin: Origin| {
        if let Some(parameter) = name.strip_prefix("param_") {
            return Column::parameter(parameter);
        }
        let known = declared.iter().find(|column| column.name == *name).cloned();
        known.unwrap_or_else(|| Column {
            text: file.text_metrics.contains(name),
            ..Column::undeclared(name, origin)
        })
    };
    Columns {
        keys: file
            .keys
            .iter()
            .map(|name| column(name, Origin::Setting))
            .collect(),
        metrics: file
            .metrics
            .iter()
            .map(|name| column(name, Origin::Measured))
            .collect(),
    }
}
