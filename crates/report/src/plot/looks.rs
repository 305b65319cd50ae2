//! Which style stands for which curve and metric, and the legend that says so.

use sharplaw_core::Origin;

use super::centre::Centre;
use super::layer::Layer;
use super::palette::Pen;
use crate::draw::{Errors, INK, Line, Marker, Series, Shape, Style, colour, contrasting};

/// Colour tells curves apart, and the line or marker tells metrics apart. With one curve, or one
/// metric, the other has both.
pub(super) struct Looks<'a> {
    pub layers: &'a [Layer],
    /// The name and the pen of each curve.
    pub names: Vec<String>,
    pub pens: Vec<Pen>,
    pub is_joined: bool,
    pub centre: Centre,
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

    pub fn curves(&self) -> usize {
        self.pens.len()
    }

    /// The measured layers on the same axis as one.
    fn measured_beside(&self, metric: usize) -> impl Iterator<Item = usize> {
        let quantity = self.layers[metric].quantity;
        let layers = 0..self.layers.len();
        layers.filter(move |&other| {
            self.is_measured(other) && self.layers[other].quantity == quantity
        })
    }

    pub fn style(&self, curve: Option<usize>, metric: usize) -> Style {
        let pen = curve.map(|curve| self.pens[curve]);
        if !self.is_measured(metric) {
            // The boldest dashes come first on each axis.
            let quantity = self.layers[metric].quantity;
            let is_rival = |layer: &&Layer| !layer.is_measured() && layer.quantity == quantity;
            let rank = self.layers[..metric].iter().filter(is_rival).count();
            let pen = pen.filter(|_| self.curves() > 1);
            let has_data = self.measured_beside(metric).next().is_some();
            let shade = |pen: Pen| {
                if has_data {
                    contrasting(pen.colour)
                } else {
                    pen.colour
                }
            };
            return Style::new(pen.map_or(INK, shade), Line::Dashed(rank), Marker::None);
        }
        let rank = self
            .measured_beside(metric)
            .filter(|&other| other < metric)
            .count();
        let line = if self.is_joined {
            Line::Solid
        } else {
            Line::None
        };
        let marker = |shape| match rank % 2 {
            0 => Marker::Filled(shape + rank / 2),
            _ => Marker::Hollow(shape + rank / 2),
        };
        match pen {
            _ if self.curves() == 1 => Style::new(colour(rank), line, marker(rank.div_ceil(2))),
            // Past two metrics, the shape is needed to tell them apart.
            Some(pen) if self.measured_beside(metric).count() <= 2 => {
                Style::new(pen.colour, line, marker(pen.shape))
            }
            _ => Style::new(pen.map_or(INK, |pen| pen.colour), line, marker(0)),
        }
    }

    /// An entry for whatever was drawn. `level` is the name of a level line, such as "k = ∞".
    pub fn legend(&self, drawn: &[&Tagged], level: Option<String>) -> Vec<Vec<(String, Style)>> {
        let is_level = |tagged: &&&Tagged| matches!(tagged.series.shape, Shape::Level(_));
        let first_measured = (0..self.layers.len()).find(|&metric| self.is_measured(metric));
        let curve_entry = |(curve, name): (usize, &String)| {
            let own = || drawn.iter().filter(|tagged| tagged.curve == Some(curve));
            own().next().filter(|_| self.curves() > 1)?;
            let mut style = self.style(Some(curve), first_measured.unwrap_or(0));
            if own().all(|tagged| is_level(&tagged)) {
                style.marker = Marker::None;
            }
            Some((name.clone(), style))
        };
        let curves = self.names.iter().enumerate().filter_map(curve_entry);

        let has = |metric: Option<usize>| drawn.iter().any(|tagged| tagged.metric == metric);
        let shown: Vec<usize> = (0..self.layers.len()).filter(|&m| has(Some(m))).collect();
        // The axis names a lone measurement already.
        let is_on_axis =
            |metric| self.is_measured(metric) && self.measured_beside(metric).count() == 1;
        let has_one_axis = self.layers.iter().all(|layer| layer.quantity == 0);
        let needs_key = |&&metric: &&usize| {
            !is_on_axis(metric) || self.curves() == 1 && has_one_axis && shown.len() > 1
        };
        let metric_entry = |&metric: &usize| {
            let mut name = self.layers[metric].title();
            if self.layers[metric].column.origin == Origin::Rate {
                name += " (rate, constant unknown)";
            }
            (name, self.style(None, metric))
        };
        let mut keys: Vec<_> = shown.iter().filter(needs_key).map(metric_entry).collect();
        let neutral = if self.curves() == 1 { colour(0) } else { INK };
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
            key(self.centre.spread(), line, Marker::None);
        }
        vec![curves.collect(), keys]
    }
}
