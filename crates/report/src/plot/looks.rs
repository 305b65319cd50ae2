//! Which style stands for which curve and metric, and the legend that says so.

use sharplaw_core::Origin;

use super::layer::Layer;
use crate::draw::{Errors, INK, Line, Marker, Panel, Series, Shape, Style, colour};

/// Colour tells curves apart, and the line or marker tells metrics apart. With one curve, or one
/// metric, the other has both.
pub(super) struct Looks<'a> {
    pub layers: &'a [Layer],
    pub curves: usize,
    pub is_joined: bool,
}

/// A series and what it shows.
pub(super) struct Tagged {
    pub series: Series,
    /// None for theory that all curves share.
    pub curve: Option<usize>,
    /// The place of its layer; none for published points.
    pub metric: Option<usize>,
}

impl Looks<'_> {
    fn is_measured(&self, metric: usize) -> bool {
        self.layers[metric].is_measured()
    }

    pub fn style(&self, curve: Option<usize>, metric: usize) -> Style {
        let is_alike = |other: &usize| self.is_measured(*other) == self.is_measured(metric);
        let rank = (0..metric).filter(is_alike).count();
        let line = if self.is_joined {
            Line::Solid
        } else {
            Line::None
        };
        let marker = |shape| match rank % 2 {
            0 => Marker::Filled(shape + rank / 2),
            _ => Marker::Hollow(shape + rank / 2),
        };
        match curve {
            _ if !self.is_measured(metric) => {
                let curve = curve.filter(|_| self.curves > 1);
                Style::new(curve.map_or(INK, colour), Line::Dashed(rank), Marker::None)
            }
            _ if self.curves == 1 => Style::new(colour(rank), line, Marker::Filled(rank)),
            // Past two metrics, the shape is needed to tell them apart.
            Some(curve) if self.measured() <= 2 => Style::new(colour(curve), line, marker(curve)),
            _ => Style::new(curve.map_or(INK, colour), line, marker(0)),
        }
    }

    fn measured(&self) -> usize {
        let metrics = 0..self.layers.len();
        metrics.filter(|&metric| self.is_measured(metric)).count()
    }

    /// An entry for whatever was drawn. `level` is the name of a level line, such as "k = ∞".
    pub fn legend(
        &self,
        drawn: &[&Tagged],
        curve_names: &[String],
        level: Option<String>,
    ) -> Vec<Vec<(String, Style)>> {
        let is_level = |tagged: &&&Tagged| matches!(tagged.series.shape, Shape::Level(_));
        let first_measured = (0..self.layers.len()).find(|&metric| self.is_measured(metric));
        let curve_entry = |(curve, name): (usize, &String)| {
            let own = || drawn.iter().filter(|tagged| tagged.curve == Some(curve));
            own().next().filter(|_| self.curves > 1)?;
            let mut style = self.style(Some(curve), first_measured.unwrap_or(0));
            if own().all(|tagged| is_level(&tagged)) {
                style.marker = Marker::None;
            }
            Some((name.clone(), style))
        };
        let curves = curve_names.iter().enumerate().filter_map(curve_entry);

        let has = |metric: Option<usize>| drawn.iter().any(|tagged| tagged.metric == metric);
        let shown: Vec<usize> = (0..self.layers.len()).filter(|&m| has(Some(m))).collect();
        // The axis names a lone measurement already.
        let is_on_axis = |metric| self.is_measured(metric) && self.measured() == 1;
        let needs_key =
            |&&metric: &&usize| !is_on_axis(metric) || self.curves == 1 && shown.len() > 1;
        let metric_entry = |&metric: &usize| {
            let mut name = self.layers[metric].title();
            if self.layers[metric].column.origin == Origin::Rate {
                name += " (rate, constant unknown)";
            }
            (name, self.style(None, metric))
        };
        let mut keys: Vec<_> = shown.iter().filter(needs_key).map(metric_entry).collect();
        let neutral = if self.curves == 1 { colour(0) } else { INK };
        let mut key = |name: &str, line, marker| {
            keys.push((name.to_owned(), Style::new(neutral, line, marker)));
        };
        if let Some(level) = level.filter(|_| drawn.iter().any(|tagged| is_level(&tagged))) {
            key(&level, Line::Solid, Marker::None);
        }
        if has(None) {
            key("published", Line::None, Marker::Ring);
        }
        let shows = |errors| drawn.iter().any(|t| t.series.shape.errors() == errors);
        let swatches = [(Errors::Band, Line::Band), (Errors::Bars, Line::Bar)];
        if let Some((_, line)) = swatches.into_iter().find(|(errors, _)| shows(*errors)) {
            key("± 1 standard error", line, Marker::None);
        }
        vec![curves.collect(), keys]
    }
}

/// A panel of these series.
pub(super) fn panel(title: String, tagged: Vec<Tagged>, apology: &'static str) -> Panel {
    Panel {
        title,
        series: tagged.into_iter().map(|tagged| tagged.series).collect(),
        apology,
    }
}
