//! A point for each cell, and the front of those that no other cell beats in both metrics.

use std::collections::{BTreeSet, HashMap};

use plotters::style::RGBColor;
use sharplaw_core::Axis;

use super::centre::Centre;
use super::palette::{self, Pen};
use super::roles::Roles;
use super::{Drawing, caption, naming, omit_excess, spacing};
use crate::draw::{
    Errors, Estimate, Figure, INK, Line, Marker, Panel, Series, Shape, Spacing, Style,
};
use crate::grid::{Dimension, Grid};
use crate::view::View;
use crate::{TextTable, number};

/// The most cells that a figure names, and that the page lists.
pub(super) const MOST_NAMED: usize = 12;
const MOST_LISTED: usize = 200;

#[derive(Clone, Copy)]
struct Point {
    cell: usize,
    x: Estimate,
    y: Estimate,
    /// Which of the plot's `by` it belongs to.
    group: usize,
    pen: Pen,
}

impl Point {
    fn style(&self, marker: fn(usize) -> Marker) -> Style {
        Style::new(self.pen.colour, Line::None, marker(self.pen.shape))
    }
}

/// One panel's points. Those of the front go from the best x to the best y.
struct Cloud {
    front: Vec<Point>,
    dominated: Vec<Point>,
}

impl Cloud {
    /// `signs` turn each metric into one of which less is better.
    fn of(mut points: Vec<Point>, signs: [f64; 2]) -> Self {
        let cost = |point: &Point| [signs[0] * point.x.value, signs[1] * point.y.value];
        points.sort_by(|a, b| cost(a).partial_cmp(&cost(b)).expect("estimates are finite"));
        let mut best = [f64::INFINITY; 2];
        let (front, dominated) = points.into_iter().partition(|point| {
            let is_on_front = cost(point)[1] < best[1] || cost(point) == best;
            if is_on_front {
                best = cost(point);
            }
            is_on_front
        });
        Self { front, dominated }
    }

    /// Only the front has error bars, which would otherwise bury it. The last group is on top.
    fn series(&self, metric: &str, name: impl Fn(usize) -> String) -> Vec<Series> {
        let series = |style, points, curve| Series {
            style,
            shape: Shape::Path(points),
            curve,
            metric: metric.to_owned(),
        };
        let bare = |point: &Point| (point.x.without_error(), point.y.without_error());
        let faint = |p: &Point| series(p.style(Marker::Faint), vec![bare(p)], name(p.cell));
        let bold = |p: &Point| series(p.style(Marker::Filled), vec![(p.x, p.y)], name(p.cell));
        let steps = (self.front.len() > 1).then(|| {
            series(
                steps(),
                self.front.iter().map(bare).collect(),
                "Pareto front".into(),
            )
        });
        let dominated = self.dominated.iter().map(faint);
        let mut front: Vec<&Point> = self.front.iter().collect();
        front.sort_by_key(|point| point.group);
        dominated
            .chain(steps)
            .chain(front.into_iter().map(bold))
            .collect()
    }
}

fn steps() -> Style {
    Style::new(RGBColor(0xb0, 0xb0, 0xb0), Line::Steps, Marker::None)
}

pub(super) fn drawing(view: &View, roles: &Roles) -> Drawing {
    let View { grid, spec, .. } = *view;
    let metrics = [roles.x.clone(), spec.metrics().remove(0)];
    let centre = Centre::of(grid, &roles.cells, &metrics);
    let mut groups = roles.panel_cells(grid);
    let omission = omit_excess(&mut Vec::new(), &mut groups, 1);
    let curves = grid.group(&roles.cells, &roles.by);
    let pens = palette::pens(grid, &curves, &roles.by);
    let members = curves.iter().enumerate();
    let members = members.flat_map(|(group, cells)| cells.iter().map(move |&cell| (cell, group)));
    let group_of: HashMap<usize, usize> = members.collect();
    let point = |&cell: &usize| {
        Some(Point {
            cell,
            x: centre.estimate(&grid.cells[cell], &metrics[0])?,
            y: centre.estimate(&grid.cells[cell], &metrics[1])?,
            group: group_of[&cell],
            pen: pens[group_of[&cell]],
        })
    };
    let signs = metrics
        .each_ref()
        .map(|metric| match view.is_maximised(metric) {
            true => -1.0,
            false => 1.0,
        });
    let cloud = |cells: &Vec<usize>| Cloud::of(cells.iter().filter_map(point).collect(), signs);
    let clouds: Vec<Cloud> = groups.iter().map(cloud).collect();

    let mut swept = grid.swept();
    swept.retain(|dimension| grid.group(&roles.cells, &[*dimension]).len() > 1);
    let name = |cell: usize| grid.describe_cell(cell, &swept);
    let panel = |(cells, cloud): (&Vec<usize>, &Cloud)| Panel {
        series: cloud.series(&metrics[1], name),
        ..super::panel(grid, roles, cells)
    };
    let mut panels: Vec<Panel> = groups.iter().zip(&clouds).map(panel).collect();
    let named = name_the_front(grid, &clouds, &mut panels, &swept);
    let mut caption = caption::of_front(view, roles, &metrics, centre);
    set_guides(view, &metrics, &mut panels, &mut caption);

    let colour_key = |(cells, pen): (&Vec<usize>, &Pen)| {
        let style = Style::new(pen.colour, Line::None, Marker::Filled(pen.shape));
        (naming::name(grid, cells, &roles.by), style)
    };
    let has_key = (2..=crate::draw::LOOKS).contains(&curves.len());
    let colours = curves.iter().zip(&pens).filter(|_| has_key).map(colour_key);
    let warnings = caption::absent(grid, &roles.cells, &metrics);
    caption.extend(warnings.iter().map(|clause| caption::sentence(clause)));
    Drawing {
        name: naming::file_stem(&metrics[1], &metrics[0]) + "_front",
        table: table(grid, &clouds, &metrics, centre, &swept),
        figure: Figure {
            columns: roles.columns(panels.len(), 1),
            legend: vec![colours.collect(), line_keys(&panels, centre), named],
            panels,
            ..Figure::default()
        },
        caption,
        warnings,
        omission,
    }
}

fn line_keys(panels: &[Panel], centre: Centre) -> Vec<(String, Style)> {
    let series = || panels.iter().flat_map(|panel| &panel.series);
    let mut keys = Vec::new();
    if series().any(|series| series.style == steps()) {
        keys.push(("Pareto front".to_owned(), steps()));
    }
    if series().any(|series| series.shape.errors() == Errors::Bars) {
        let bar = Style::new(INK, Line::Bar, Marker::None);
        keys.push((centre.spread().to_owned(), bar));
    }
    keys
}

/// Numbers the fronts' cells in their panels, and gives the legend's entry for each number.
fn name_the_front(
    grid: &Grid,
    clouds: &[Cloud],
    panels: &mut [Panel],
    swept: &[&Dimension],
) -> Vec<(String, Style)> {
    let fronts = clouds.iter().enumerate();
    let all = fronts.flat_map(|(panel, cloud)| cloud.front.iter().map(move |point| (panel, point)));
    let all: Vec<(usize, &Point)> = all.collect();
    let groups: Vec<usize> = all.iter().map(|(_, point)| point.group).collect();
    let entry = |index: usize| {
        let (panel, point) = all[index];
        let number = index + 1;
        panels[panel]
            .tags
            .push((point.x.value, point.y.value, number.to_string()));
        let name = grid.describe_cell(point.cell, swept);
        (format!("{number}: {name}"), point.style(Marker::Filled))
    };
    worth_naming(&groups).into_iter().map(entry).collect()
}

/// The places on a front that get names: each cell that is alone in its group, as the winner of a
/// search is, and others evenly spread.
fn worth_naming(groups: &[usize]) -> BTreeSet<usize> {
    if groups.len() <= MOST_NAMED {
        return (0..groups.len()).collect();
    }
    let mut sizes: HashMap<usize, usize> = HashMap::new();
    for &group in groups {
        *sizes.entry(group).or_default() += 1;
    }
    let alone = (0..groups.len()).filter(|&place| sizes[&groups[place]] == 1);
    let mut named: BTreeSet<usize> = alone.take(MOST_NAMED / 2).collect();
    let count = MOST_NAMED - named.len();
    named.extend((0..count).map(|rank| rank * (groups.len() - 1) / (count - 1)));
    named
}

fn set_guides(view: &View, metrics: &[String; 2], panels: &mut [Panel], remarks: &mut Vec<String>) {
    let columns = view.grid.columns;
    let mut guide = |axis, metric: &str, values: &[Estimate], suits| {
        let title = columns.title(metric).to_owned();
        spacing::guide(view.spec, axis, title, values, suits, remarks)
    };
    let xs: Vec<Estimate> = panels.iter().flat_map(Panel::xs).collect();
    let suits = spacing::suits_cloud(columns.get(&metrics[0]), &xs);
    let x = guide(Axis::X, &metrics[0], &xs, suits);
    let ys: Vec<Estimate> = panels.iter().flat_map(Panel::ys).collect();
    let suits = spacing::suits_metric(columns.get(&metrics[1]), &ys, x.spacing == Spacing::Log);
    let y = guide(Axis::Y, &metrics[1], &ys, suits);
    for panel in panels {
        (panel.x, panel.y) = (x.clone(), y.clone());
    }
}

fn table(
    grid: &Grid,
    clouds: &[Cloud],
    metrics: &[String; 2],
    centre: Centre,
    swept: &[&Dimension],
) -> Option<TextTable> {
    let front: Vec<&Point> = clouds.iter().flat_map(|cloud| &cloud.front).collect();
    let cells = front.len()
        + clouds
            .iter()
            .map(|cloud| cloud.dominated.len())
            .sum::<usize>();
    let row = |(number, point): (usize, &&Point)| {
        let statistics = metrics
            .iter()
            .filter_map(|metric| grid.cells[point.cell].statistic(metric));
        let written = statistics.map(|statistic| match centre {
            Centre::Mean => number::mean_in_print(statistic),
            Centre::Median => number::median_in_print(statistic),
        });
        let start = [number.to_string(), grid.describe_cell(point.cell, swept)];
        start.into_iter().chain(written).collect()
    };
    let mut title = format!(
        "The Pareto front: {} of {}",
        front.len(),
        number::counted(cells, "cell")
    );
    if front.len() > MOST_LISTED {
        title += &format!(", of which these are the first {MOST_LISTED}");
    }
    if centre == Centre::Median {
        title += &format!(", each by its {}", number::MEDIAN_KEY);
    }
    let titles = metrics.iter().map(|metric| grid.columns.title(metric));
    (!front.is_empty()).then(|| TextTable {
        title,
        header: ["No.", "cell"]
            .into_iter()
            .chain(titles)
            .map(String::from)
            .collect(),
        rows: (1..).zip(&front).take(MOST_LISTED).map(row).collect(),
    })
}
