//! An activation's card.

use maud::{Markup, PreEscaped, html};

use super::snippets::facts;
use crate::draw::{self, Estimate, Figure, Guide, Line, Marker, Panel, Series, Shape, Style};
use crate::{Error, Profile, names};

pub(super) fn card(profile: &Profile) -> Result<Markup, Error> {
    let svg = draw::svg("an activation's graph", &graph(profile))?;
    Ok(html! {
        article {
            h3 { (names::abridged(&profile.label, 200)) }
            div role="img" aria-label="The activation and its derivative" { (PreEscaped(svg)) }
            (facts(&profile.facts))
            @for verdict in &profile.verdicts { p { (verdict) } }
        }
    })
}

fn graph(profile: &Profile) -> Figure {
    let (mut series, mut legend) = (Vec::new(), Vec::new());
    for (order, name) in ["φ", "φ′"].into_iter().enumerate() {
        let style = Style::new(draw::colour(order), Line::Solid, Marker::None);
        let point =
            |sample: &[f64; 3]| Estimate::exact(sample[0]).zip(Estimate::exact(sample[order + 1]));
        let points: Vec<_> = profile.samples.iter().map(point).collect();
        let runs = points.split(Option::is_none).filter(|run| !run.is_empty());
        let paths = runs.map(|run| Shape::Path(run.iter().flatten().copied().collect()));
        series.extend(paths.map(|shape| Series {
            style,
            shape,
            curve: String::new(),
            metric: name.to_owned(),
        }));
        legend.push((name.to_owned(), style));
    }
    Figure {
        panels: vec![Panel {
            x: Guide {
                title: "x".to_owned(),
                ..Guide::default()
            },
            series,
            apology: "no finite values",
            ..Panel::default()
        }],
        columns: 1,
        legend: vec![legend],
        is_inset: true,
        ..Figure::default()
    }
}
