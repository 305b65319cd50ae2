//! `figures/NAME.py`: a matplotlib script that draws the points of `NAME.csv`.
//!
//! It is a few lists of settings, followed by a fixed text. Every label goes through [`lines`].

use std::fmt::Write;

use plotters::style::RGBColor;

use super::layout::{Axes, Layout};
use super::scale::Scale;
use super::{Guide, Line, Marker, Panel, Spacing, Style};
use crate::number;
use crate::spec::maths::{self, Level};

const IMPORTS: &str = include_str!("scripts/imports.py.in");
const ZERO: &str = include_str!("scripts/zero.py.in");
const LINES: &str = include_str!("scripts/lines.py.in");
const HEATMAP: &str = include_str!("scripts/heatmap.py.in");
const SUBPLOTS: &str = include_str!("scripts/subplots.py.in");
const SAVE: &str = include_str!("scripts/save.py.in");

/// matplotlib's names for the shapes of `style`, and for its patterns of dashes.
const MARKERS: [&str; 8] = ["o", "s", "^", "D", "v", "*", "X", "<"];
const DASHES: [&str; 4] = ["\"--\"", "\":\"", "(0, (10, 3))", "(0, (3, 5))"];

/// `name` holds only letters, digits, `_` and `-`.
pub(super) fn python(name: &str, layout: &Layout, styles: &[Style], size: [f64; 2]) -> String {
    let figure = layout.figure;
    let [width, height] = size.map(|points| points / 72.0);
    let mut scales = layout.axes.iter().flat_map(|axes| [&axes.x, &axes.y]);
    let zero = if scales.any(|scale| scale.axis_break().is_some()) {
        ZERO
    } else {
        ""
    };
    let mut script = format!(
        "\"\"\"Draws {name}.csv. Edit a copy, since sharplaw writes this file again.\"\"\"\n\n\
         {IMPORTS}{zero}\n\
         POINTS = Path(__file__).with_name(\"{name}.csv\")\n\
         TITLE = {}\n\
         ROWS, COLUMNS = {}, {}\n\
         INCHES = ({}, {})\n",
        lines(&layout.heading),
        layout.rows(),
        layout.columns,
        rounded(width),
        rounded(height),
    );
    let panels = figure.panels.iter().zip(&layout.axes);
    script += &list("PANELS", panels.map(|(panel, axes)| settings(panel, axes)));
    let body = match figure.colour_bar.as_ref().zip(layout.colour_bar.as_ref()) {
        Some((guide, bar)) => {
            let [low, high] = bar.scale.limits().map(rounded);
            let norm = if bar.scale.is_log() { "log" } else { "linear" };
            script += &format!("COLORS = dict(norm=\"{norm}\", vmin={low}, vmax={high})\n");
            script += &format!("COLOR_LABEL = {}\n", label(&guide.title));
            HEATMAP
        }
        None => {
            script += &lists_of_lines(layout, styles);
            LINES
        }
    };
    [&script, SUBPLOTS, body, SAVE].join("\n")
}

fn lists_of_lines(layout: &Layout, styles: &[Style]) -> String {
    let figure = layout.figure;
    let styles = styles.iter().map(|style| format!("dict({})", look(style)));
    let entry =
        |(name, style): &(String, Style)| format!("({}, dict({}))", label(name), look(style));
    let panels = figure.panels.iter().enumerate();
    let tags = panels.flat_map(|(subplot, panel)| {
        let tags = panel.tags.iter();
        tags.map(move |(x, y, text)| format!("({subplot}, {x:?}, {y:?}, {})", label(text)))
    });
    list("STYLES", styles)
        + &list("LEGEND", figure.legend.iter().flatten().map(entry))
        + &format!("LEGEND_COLUMNS = {}\n", layout.legend_columns())
        + &list("TAGS", tags)
}

fn list(name: &str, items: impl Iterator<Item = String>) -> String {
    let lines: String = items.map(|item| format!("\n    {item},")).collect();
    let end = if lines.is_empty() { "" } else { "\n" };
    format!("{name} = [{lines}{end}]\n")
}

/// The arguments of `Axes.set`, a line for each axis.
fn settings(panel: &Panel, axes: &Axes) -> String {
    let x = axis('x', &panel.x, &axes.x, &axes.x_title, true);
    let y = axis('y', &panel.y, &axes.y, &axes.y_title, axes.label_width > 0);
    let title = lines(&axes.title);
    format!("dict(title={title},\n         {x},\n         {y})")
}

fn axis(name: char, guide: &Guide, scale: &Scale, title: &[String], has_labels: bool) -> String {
    let mut arguments = Vec::new();
    if !title.is_empty() {
        arguments.push(format!("{name}label={}", lines(title)));
    }
    let [mut low, high] = scale.limits();
    if scale.axis_break().is_some() {
        arguments.push(format!("{name}scale=log_with_zero({})", rounded(low)));
        low *= -0.3;
    } else if scale.is_log() {
        arguments.push(format!("{name}scale=\"log\""));
    }
    // matplotlib finds good ticks only for a linear axis.
    let has_ticks = guide.spacing != Spacing::Linear && !scale.ticks.is_empty();
    if has_ticks {
        let places = scale.ticks.iter().map(|(tick, _)| format!("{tick:?}"));
        arguments.push(format!(
            "{name}ticks=[{}]",
            Vec::from_iter(places).join(", ")
        ));
    }
    if has_ticks || !has_labels {
        let labels = scale
            .ticks
            .iter()
            .filter(|_| has_labels)
            .map(|(_, text)| label(text));
        arguments.push(format!(
            "{name}ticklabels=[{}]",
            Vec::from_iter(labels).join(", ")
        ));
    }
    arguments.push(format!("{name}lim=({}, {})", rounded(low), rounded(high)));
    arguments.join(", ")
}

fn rounded(limit: f64) -> String {
    format!("{:?}", number::snapped(limit, 6))
}

/// The arguments of `Axes.plot`.
fn look(style: &Style) -> String {
    let RGBColor(red, green, blue) = style.colour;
    let line = match style.line {
        Line::None => "ls=\"none\"".to_owned(),
        Line::Solid => "ls=\"-\"".to_owned(),
        Line::Steps => "drawstyle=\"steps-post\", lw=1.3".to_owned(),
        Line::Dashed(pattern) => format!("ls={}, zorder=3", DASHES[pattern % DASHES.len()]),
        Line::Band => "lw=6, alpha=0.2".to_owned(),
        Line::Bar => "lw=0.6".to_owned(),
    };
    let shape = |shape: usize| format!(", marker=\"{}\"", MARKERS[shape % MARKERS.len()]);
    let marker = match style.marker {
        Marker::None => String::new(),
        Marker::Filled(index) => shape(index),
        Marker::Faint(index) => shape(index) + ", ms=3, alpha=0.45",
        Marker::Hollow(index) => shape(index) + ", ms=6, mfc=\"none\"",
        Marker::Ring => shape(0) + ", ms=8, mfc=\"none\"",
    };
    format!("color=\"#{red:02x}{green:02x}{blue:02x}\", {line}{marker}")
}

/// A typeset label as a Python string.
fn label(text: &str) -> String {
    lines(&[text.to_owned()])
}

fn lines(lines: &[String]) -> String {
    let escaped = lines.iter().map(|line| escaped(&for_matplotlib(line)));
    format!("\"{}\"", Vec::from_iter(escaped).join("\\n"))
}

/// Text that matplotlib reads as maths only where it has subscripts and superscripts.
fn for_matplotlib(text: &str) -> String {
    let mathtext = |run: &str| -> String {
        let escaped = |c: char| match c {
            ' ' | '{' | '}' | '%' | '#' | '_' | '$' => format!("\\{c}"),
            '\\' => "\\backslash ".to_owned(),
            // matplotlib's maths has no way to write these, but has their like.
            '^' => "ˆ".to_owned(),
            '~' => "∼".to_owned(),
            '\'' | '`' => "′".to_owned(),
            '"' => "″".to_owned(),
            _ => c.to_string(),
        };
        run.chars().map(escaped).collect()
    };
    let mut plain = String::new();
    for (level, run) in maths::runs(text) {
        let sign = match level {
            Level::Base => {
                plain += &run.replace('$', "\\$");
                continue;
            }
            Level::Sub => '_',
            Level::Super => '^',
        };
        // A backslash would turn the opening `$` into text.
        let gap = if plain.ends_with('\\') { " " } else { "" };
        plain += &format!("{gap}${sign}{{{}}}$", mathtext(&run));
    }
    plain
}

/// The inside of a Python string.
fn escaped(text: &str) -> String {
    let mut literal = String::new();
    for c in text.chars() {
        match c {
            '"' | '\\' => literal.extend(['\\', c]),
            // Marks of direction and of line ends could disguise the code around them.
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                write!(literal, "\\u{:04x}", u32::from(c)).expect("a string grows");
            }
            _ if c.is_control() => literal.push(' '),
            _ => literal.push(c),
        }
    }
    literal
}
