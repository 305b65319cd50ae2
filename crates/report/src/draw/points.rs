//! `figures/NAME.csv`: the points that a figure draws.

use super::{Estimate, Figure, Guide, Shape, Spacing, Style};
use crate::csv_files::Sheet;

/// The styles of a figure's series, each once, in the order in which they are numbered.
pub(super) fn styles(figure: &Figure) -> Vec<Style> {
    let mut styles = Vec::new();
    for series in figure.panels.iter().flat_map(|panel| &panel.series) {
        if !styles.contains(&series.style) {
            styles.push(series.style);
        }
    }
    styles
}

pub(super) fn csv(figure: &Figure, styles: &[Style]) -> Vec<u8> {
    match figure.colour_bar {
        Some(_) => patches(figure),
        None => lines(figure, styles),
    }
}

fn estimate(sheet: &mut Sheet, estimate: Option<Estimate>) {
    sheet.number(estimate.map(|estimate| estimate.value));
    sheet.number(estimate.map(|estimate| estimate.low));
    sheet.number(estimate.map(|estimate| estimate.high));
}

fn lines(figure: &Figure, styles: &[Style]) -> Vec<u8> {
    let header = "panel curve metric x x_low x_high y y_low y_high subplot line style";
    let mut sheet = Sheet::new(header.split(' '));
    let panels = figure.panels.iter().enumerate();
    let all = panels.flat_map(|(subplot, panel)| panel.series.iter().map(move |s| (subplot, s)));
    for (line, (subplot, series)) in all.enumerate() {
        let style = styles.iter().position(|style| *style == series.style);
        let points = match &series.shape {
            Shape::Path(points) => points.iter().map(|&(x, y)| (Some(x), y)).collect(),
            Shape::Level(level) => vec![(None, *level)],
        };
        for (x, y) in points {
            sheet.text(&figure.panels[subplot].title);
            sheet.text(&series.curve);
            sheet.text(&series.metric);
            estimate(&mut sheet, x);
            estimate(&mut sheet, Some(y));
            for index in [Some(subplot), Some(line), style] {
                sheet.number(index.map(|index| index as f64));
            }
            sheet.end_row();
        }
    }
    sheet.into_bytes()
}

fn patches(figure: &Figure) -> Vec<u8> {
    let mut sheet = Sheet::new("panel x y value low high subplot column row".split(' '));
    for (subplot, panel) in figure.panels.iter().enumerate() {
        for patch in &panel.patches {
            sheet.text(&panel.title);
            level(&mut sheet, &panel.x, patch.column);
            level(&mut sheet, &panel.y, patch.row);
            estimate(&mut sheet, Some(patch.value));
            for index in [subplot, patch.column, patch.row] {
                sheet.number(index as f64);
            }
            sheet.end_row();
        }
    }
    sheet.into_bytes()
}

fn level(sheet: &mut Sheet, guide: &Guide, index: usize) {
    match &guide.spacing {
        Spacing::Names(names) => sheet.text(&names[index]),
        Spacing::Levels(levels) => sheet.value(&levels[index].0),
        Spacing::Linear | Spacing::Log => sheet.number(index as f64),
    }
}
