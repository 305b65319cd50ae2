//! Sizes the panels so that the whole figure has the sides that are asked for.
//!
//! The room that text takes depends on the panels' size, through wrapping and the choice of ticks.
//! So the size is found by correcting a guess a few times.

use super::canvas::{PT, Pixel};
use super::layout::Layout;
use super::{COLOURS, Figure, Spacing};

/// The column and the page of a two-column paper: 3.25 and 6.75 inches.
const COLUMN: i32 = 234 * PT;
const PAGE: i32 = 486 * PT;

/// The least area between a panel's axes.
const LEAST_PLOT: Pixel = (45 * PT, 35 * PT);
/// Panels are stacked rather than made narrower than this.
const COMFORTABLE_WIDTH: i32 = 70 * PT;
/// The height of a panel that follows from its width stays within these.
const HEIGHTS: [i32; 2] = [80 * PT, 200 * PT];

/// After these corrections a panel only shrinks, so that they cannot go back and forth.
const FREE_CORRECTIONS: usize = 3;
const MOST_CORRECTIONS: usize = 8;

/// The layout at the figure's own sides, or else the sentence that says why there is none.
pub(super) fn exact(figure: &Figure) -> Result<Layout<'_>, String> {
    let natural = natural(figure);
    if figure.width.is_none() && figure.height.is_none() {
        return Ok(natural);
    }
    let in_units = |points: f64| (points * f64::from(PT) + 1e-6) as i32;
    let width = figure.width.map_or(natural.width, in_units);
    let height = figure.height.map(in_units);
    let is_even = |columns: &usize| {
        figure.columns.is_multiple_of(*columns)
            || height.is_some() && columns.is_multiple_of(figure.columns)
    };
    let choices = (1..=figure.panels.len()).rev().filter(is_even);
    let layouts = choices.filter_map(|columns| fit(figure, columns, width, height));
    let layouts = layouts.filter(|layout| layout.losses() <= natural.losses());
    let merit = |layout: &Layout| match height {
        Some(_) => (layout.plot.0.min(layout.plot.1 * 4 / 3), layout.columns),
        None => (layout.plot.0.min(COMFORTABLE_WIDTH), layout.columns),
    };
    layouts.max_by_key(merit).ok_or_else(|| too_small(&natural))
}

fn too_small(natural: &Layout) -> String {
    let figure = natural.figure;
    let sides = [("width", figure.width), ("height", figure.height)];
    let side =
        |(key, points): (&str, Option<f64>)| Some(format!("a `{key}` of {:.2}in", points? / 72.0));
    let sides: Vec<String> = sides.into_iter().filter_map(side).collect();
    let inches = |length: i32| f64::from(length) / f64::from(72 * PT);
    format!(
        "with {}, the figure is too small for its labels; left alone it is {:.2}in by {:.2}in",
        sides.join(" and "),
        inches(natural.width),
        inches(natural.needed_height()),
    )
}

/// One panel fills a paper's column, and two or three fill its page, where that costs no label.
pub(super) fn natural(figure: &Figure) -> Layout<'_> {
    let plot = natural_plot(figure, figure.columns);
    let roomy = Layout::new(figure, figure.columns, plot, None);
    let width = match figure.columns {
        1 if !figure.is_inset && curves(figure) <= COLOURS + 1 => COLUMN,
        2 | 3 => PAGE,
        _ => return roomy,
    };
    let is_as_good =
        |fitted: &Layout| fitted.losses() <= roomy.losses() && 3 * fitted.plot.0 >= 2 * plot.0;
    let fitted = fit(figure, figure.columns, width, None);
    fitted.filter(is_as_good).unwrap_or(roomy)
}

fn fit(figure: &Figure, columns: usize, width: i32, height: Option<i32>) -> Option<Layout<'_>> {
    let mut plot = natural_plot(figure, columns);
    for correction in 0..MOST_CORRECTIONS {
        let layout = Layout::new(figure, columns, plot, Some(width));
        let spare_width = width - layout.needed_width();
        let mut next = (plot.0 + spare_width.div_euclid(columns as i32), 0);
        next.1 = match height {
            Some(height) => {
                let spare_height = height - layout.needed_height();
                plot.1 + spare_height.div_euclid(layout.rows() as i32)
            }
            None => height_for(figure, (next.0 * 3 / 4).clamp(HEIGHTS[0], HEIGHTS[1])),
        };
        if correction >= FREE_CORRECTIONS {
            next = (next.0.min(plot.0), next.1.min(plot.1));
        }
        if next == plot {
            return (plot.0 >= LEAST_PLOT.0 && plot.1 >= LEAST_PLOT.1).then_some(layout);
        }
        if next.0 < LEAST_PLOT.0 / 2 || next.1 < LEAST_PLOT.1 / 2 {
            return None;
        }
        plot = next;
    }
    None
}

fn curves(figure: &Figure) -> usize {
    figure.legend.first().map_or(1, Vec::len)
}

fn natural_plot(figure: &Figure, columns: usize) -> Pixel {
    let (width, height) = match figure.is_inset {
        true => (130 * PT, 85 * PT),
        false => panel_size(columns, curves(figure)),
    };
    (width, height_for(figure, height))
}

/// A panel of named rows is as high as they need; any other has the `usual` height.
fn height_for(figure: &Figure, usual: i32) -> i32 {
    match (&figure.panels[0].y.spacing, &figure.colour_bar) {
        (Spacing::Names(names), None) => height_of_rows(names.len(), curves(figure)),
        (Spacing::Names(names), Some(_)) => height_of_rows(names.len(), 1).max(usual),
        _ => usual,
    }
}

/// The area between a panel's axes, before it is fitted to a paper.
pub(super) fn panel_size(columns: usize, curves: usize) -> Pixel {
    match columns {
        1 if curves > COLOURS + 1 => (390 * PT, 290 * PT),
        1 => (205 * PT, 150 * PT),
        2 => (205 * PT, 160 * PT),
        _ => (130 * PT, 105 * PT),
    }
}

/// The height of a panel of named rows.
pub(super) fn height_of_rows(rows: usize, curves: usize) -> i32 {
    let marks = curves.clamp(1, 8) as i32;
    (rows as i32 * (9 + 3 * marks) * PT).max(45 * PT)
}
