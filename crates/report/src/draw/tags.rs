//! Short labels beside points, each where it hides the least.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{Canvas, Drawn, PT, Pixel};
use super::panel::Frame;
use super::text::SMALL;
use super::{INK, Panel, clip};

/// From a point to the middle of its label. Past the first, a line joins the two.
const DISTANCES: [f64; 5] = [80.0, 140.0, 200.0, 270.0, 350.0];
const DIRECTIONS: u32 = 12;

/// A hidden point is as bad as a label this much further away.
const COST_OF_A_POINT: f64 = 150.0;

/// The middle of a label, and half its sides.
#[derive(Clone, Copy)]
struct Area {
    centre: Pixel,
    half: Pixel,
}

impl Area {
    fn meets(self, other: Self) -> bool {
        (self.centre.0 - other.centre.0).abs() < self.half.0 + other.half.0
            && (self.centre.1 - other.centre.1).abs() < self.half.1 + other.half.1
    }

    fn is_within(self, frame: &Frame) -> bool {
        let offset = (
            self.centre.0 - frame.corner.0,
            self.centre.1 - frame.corner.1,
        );
        (self.half.0..=frame.size.0 - self.half.0).contains(&offset.0)
            && (self.half.1..=frame.size.1 - self.half.1).contains(&offset.1)
    }
}

pub(super) fn draw(canvas: &Canvas, frame: &Frame, panel: &Panel) -> Drawn {
    if panel.tags.is_empty() {
        return Ok(());
    }
    let visible = |x, y| Some(frame.place(x, y)).filter(|&place| clip::is_inside(place));
    let markers = panel
        .points()
        .filter_map(|(x, y)| visible(x?.value, y.value));
    let marker = |place| Area {
        centre: frame.pixel(place),
        half: (2 * PT, 2 * PT),
    };
    let markers: Vec<Area> = markers.map(marker).collect();
    let mut taken: Vec<Area> = Vec::new();
    for (x, y, text) in &panel.tags {
        let Some(point) = visible(*x, *y).map(|place| frame.pixel(place)) else {
            continue;
        };
        let half = (SMALL.width(text) / 2 + PT, SMALL.line_height() / 2);
        let is_free = |area: &Area| area.is_within(frame) && !taken.iter().any(|t| t.meets(*area));
        let choices = candidates(point, half).filter(|(area, _)| is_free(area));
        let cost = |&(area, distance): &(Area, f64)| {
            let hidden = markers.iter().filter(|marker| marker.meets(area)).count();
            (distance + COST_OF_A_POINT * hidden as f64) as u64
        };
        let Some((area, distance)) = choices.min_by_key(cost) else {
            continue;
        };
        if distance > DISTANCES[0] {
            let share = 1.0 - f64::from(half.1) / distance;
            let towards = |from: i32, to: i32| from + (share * f64::from(to - from)) as i32;
            let end = (
                towards(point.0, area.centre.0),
                towards(point.1, area.centre.1),
            );
            canvas.draw(&PathElement::new([point, end], INK.stroke_width(3)))?;
        }
        let top = (area.centre.0, area.centre.1 - half.1);
        SMALL.draw(canvas, std::slice::from_ref(text), top, HPos::Center)?;
        taken.push(area);
    }
    Ok(())
}

/// Places around a point, starting below it and to its left, where a front leaves room.
fn candidates((x, y): Pixel, half: Pixel) -> impl Iterator<Item = (Area, f64)> {
    DISTANCES.into_iter().flat_map(move |distance| {
        (0..DIRECTIONS).map(move |direction| {
            let turn = 0.375 + f64::from(direction) / f64::from(DIRECTIONS);
            let (sin, cos) = (std::f64::consts::TAU * turn).sin_cos();
            let centre = (x + (distance * cos) as i32, y + (distance * sin) as i32);
            (Area { centre, half }, distance)
        })
    })
}
