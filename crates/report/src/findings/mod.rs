//! What the numbers show, in sentences that claim no more than a test over the trials allows.
//!
//! The first figure's metric leads: which setting moves it most, and which cell is best. Then come
//! the curves of each figure, the largest change first. The curves of a page share one chance of 5%
//! of a false claim where nothing changes.

mod best;
mod checks;
mod effects;
mod finding;
mod trend;

use sharplaw_core::{Origin, PlotKind, PlotSpec};

use crate::Published;
use crate::grid::Grid;
use crate::interval::{ALPHA, Student};
use crate::plot::Roles;
use crate::view::{Selection, View, with_view};
pub(crate) use checks::error_bars;
pub(crate) use finding::Finding;
use finding::{FORMS_OF_S, Metric, with_model_and_activation};
use trend::{Shape, Trend};

// More sentences than these go unread.
const MOST_SUBJECTS: usize = 4;
const MOST_LEADING_CURVES: usize = 3;
const MOST_OTHER_CURVES: usize = 1;

/// The results, the most important first.
pub(crate) fn ranked(grid: &Grid, plots: &[(PlotSpec, Selection)]) -> Vec<Finding> {
    if !grid.has("sensitivity") {
        return vec![Finding::new("No results", "No cell gave a value of S.")];
    }
    let subjects = subjects(grid, plots);
    let alpha = ALPHA / subjects.len() as f64;
    let mut findings = Vec::new();
    let mut described = Vec::new();
    let traded = plots.first().and_then(|(plot, _)| traded(plot));
    for (plot, selection) in &subjects {
        let is_leading = findings.is_empty();
        let mut more = with_view(grid, plot, *selection, |view| {
            of_subject(view, is_leading, traded, alpha, &mut described)
        });
        more.retain(|finding| !findings.contains(finding));
        findings.extend(more);
    }
    findings
}

/// What qualifies the results, and how they compare with theory and with the paper.
pub(crate) fn checks(grid: &Grid, published: &[Published]) -> Vec<Finding> {
    let (cells, swept) = grid.relevant_to(&["sensitivity"], &[]);
    let mut findings = Vec::from_iter(checks::small_outputs(grid, &cells));
    findings.extend(checks::predictions(grid, &cells, &swept));
    findings.extend(checks::publication(grid, published, &swept));
    findings.extend(checks::interpolation(grid));
    findings
}

/// The measure of fit that a plot sets its metric against. Its best cell is the other end of the
/// trade-off.
fn traded(plot: &PlotSpec) -> Option<&str> {
    let default = (plot.kind == PlotKind::Pareto).then_some("test_mse");
    let x = plot.x.as_deref().or(default);
    x.filter(|x| ["test_mse", "test_accuracy"].contains(x))
}

/// A plot for each measured metric that is drawn, and one of S if none shows it.
fn subjects(grid: &Grid, plots: &[(PlotSpec, Selection)]) -> Vec<(PlotSpec, Selection)> {
    let mut subjects: Vec<(PlotSpec, Selection)> = Vec::new();
    for (plot, selection) in plots {
        for metric in plot.metrics() {
            // A name that no column has is a formula.
            let column = grid.columns.get(&metric);
            let is_result = column
                .is_none_or(|c| c.origin == Origin::Measured && c.fitted && grid.has(&metric));
            let mut subject = match plot.kind {
                PlotKind::Lines => plot.clone(),
                PlotKind::Pareto | PlotKind::Heatmap => PlotSpec::default(),
            };
            subject.y = vec![metric];
            subject.condition = plot.condition.clone();
            subject.reference.clear();
            let is_same = |(other, _): &(PlotSpec, _)| {
                (&other.x, &other.y, &other.condition)
                    == (&subject.x, &subject.y, &subject.condition)
            };
            // A front or a heat map has no curves of its own to add.
            let is_covered = plot.kind != PlotKind::Lines
                && subjects.iter().any(|(other, _)| other.y == subject.y);
            if is_result && !is_covered && !subjects.iter().any(is_same) {
                subjects.push((subject, *selection));
            }
        }
    }
    subjects.truncate(MOST_SUBJECTS);
    if !subjects
        .iter()
        .any(|(plot, _)| FORMS_OF_S.contains(&plot.y[0].as_str()))
    {
        subjects.push((PlotSpec::default(), Selection::All));
    }
    subjects
}

/// `described` lists the metrics, with what moves along their curves and their `where`, that have
/// findings already.
fn of_subject(
    view: &View,
    is_leading: bool,
    traded: Option<&str>,
    alpha: f64,
    described: &mut Vec<[Option<String>; 3]>,
) -> Vec<Finding> {
    let grid = view.grid;
    let names = view.spec.metrics();
    let Some(metric) = Metric::of(view, &names[0]) else {
        return Vec::new();
    };
    let mut roles = Roles::assign(grid, view.spec, &names);
    roles
        .cells
        .retain(|&cell| metric.value(&grid.cells[cell]).is_some());
    let along = roles.along.map(|along| along.column.clone());
    let subject = [Some(names[0].clone()), along, view.spec.condition.clone()];
    if described.contains(&subject) {
        return Vec::new();
    }
    described.push(subject);
    if let Some(finding) = checks::only_rounding(view, &metric, &roles.cells) {
        return vec![finding];
    }
    let mut findings = Vec::new();
    if is_leading {
        let (mut cells, swept) = grid.relevant_to(&[&names[0]], &[]);
        cells.retain(|&cell| metric.value(&grid.cells[cell]).is_some());
        findings.extend(effects::ranking(grid, &cells, &swept, &metric));
        findings.extend(best::cells(grid, &cells, &swept, &metric));
        if let Some(traded) = traded.and_then(|traded| Metric::of(view, traded)) {
            cells.retain(|&cell| traded.value(&grid.cells[cell]).is_some());
            findings.extend(best::cells(grid, &cells, &swept, &traded));
        }
    }
    let limit = if is_leading {
        MOST_LEADING_CURVES
    } else {
        MOST_OTHER_CURVES
    };
    let needs_points = findings.is_empty();
    findings.extend(trends(grid, roles, &metric, alpha, limit, needs_points));
    findings
}

/// A finding for each of the curves that change most, and one for the rest. A curve of one point
/// counts only if it `needs_points`.
fn trends(
    grid: &Grid,
    roles: Roles,
    metric: &Metric,
    alpha: f64,
    limit: usize,
    needs_points: bool,
) -> Vec<Finding> {
    let along = roles.along.filter(|_| roles.rows.is_none());
    let along = along.map(|along| {
        if roles.x_is_metric {
            &along.column
        } else {
            &roles.x
        }
    });
    let along = along.map_or("", String::as_str);
    let mut others = [roles.by, roles.panels, Vec::from_iter(roles.rows)].concat();
    others.sort_by_key(|other| grid.columns.key(&other.column));
    let named = with_model_and_activation(grid, &others);

    let mut curves = grid.group(&roles.cells, &others);
    let tests = curves.iter().filter(|curve| curve.len() > 1).count();
    curves.retain(|curve| curve.len() > 1 || needs_points && tests == 0);
    // Benjamini and Hochberg's rule: the more curves pass, the less strict the test of each.
    let mut passing = tests.max(1);
    let mut trends = loop {
        let mut student = Student::new(alpha * passing as f64 / tests.max(1) as f64);
        let trend = |curve: &Vec<usize>| {
            let cells = curve.iter().map(|&cell| &grid.cells[cell]).collect();
            (
                curve[0],
                trend::describe(cells, along, metric, &mut student),
            )
        };
        let trends: Vec<(usize, Trend)> = curves.iter().map(trend).collect();
        let claims = trends.iter().filter(|(_, trend)| trend.shape.is_claim());
        match claims.count().max(1) {
            claims if claims < passing => passing = claims,
            _ => break trends,
        }
    };
    trends.sort_by(|(_, a), (_, b)| b.effect.total_cmp(&a.effect));
    // A tally of one curve would be no shorter than its sentence.
    let shown = if trends.len() <= limit + 1 {
        trends.len()
    } else {
        limit
    };
    let rest = trends.split_off(shown);
    let shapes: Vec<Shape> = rest.iter().map(|(_, trend)| trend.shape).collect();
    let rest = trend::tally(&shapes, metric, grid.columns.symbol(along));
    let finding =
        |(cell, trend): (usize, Trend)| Finding::new(grid.describe(cell, &named), trend.text);
    trends.into_iter().map(finding).chain(rest).collect()
}
