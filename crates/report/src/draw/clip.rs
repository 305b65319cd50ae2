//! Cuts lines and bands at the edge of a panel, which is the unit square here.
//!
//! plotters moves an outlying corner onto the edge instead, which would bend a line.

pub(super) type Point = [f64; 2];

/// The square's sides: a coordinate, its bound, and the sign of the way in.
const SIDES: [(usize, f64, f64); 4] =
    [(0, 0.0, 1.0), (0, 1.0, -1.0), (1, 0.0, 1.0), (1, 1.0, -1.0)];

type Side = (usize, f64, f64);

fn is_within(point: Point, (axis, bound, inwards): Side) -> bool {
    (point[axis] - bound) * inwards >= -1e-9
}

pub(super) fn is_inside(point: Point) -> bool {
    SIDES.iter().all(|&side| is_within(point, side))
}

fn crossing(from: Point, to: Point, (axis, bound, _): Side) -> Point {
    let share = (bound - from[axis]) / (to[axis] - from[axis]);
    [0, 1].map(|i| from[i] + share * (to[i] - from[i]))
}

/// The stretches of a line that are inside.
pub(super) fn line(points: Vec<Point>) -> Vec<Vec<Point>> {
    SIDES.iter().fold(vec![points], |lines, &side| {
        lines.iter().flat_map(|line| cut(line, side)).collect()
    })
}

/// The part of a polygon that is inside (Sutherland and Hodgman).
pub(super) fn polygon(corners: Vec<Point>) -> Vec<Point> {
    SIDES.iter().fold(corners, |mut corners, &side| {
        corners.extend(corners.first().copied());
        let mut inside = cut(&corners, side).concat();
        inside.pop_if(|last| Some(&*last) == corners.first());
        inside
    })
}

fn cut(line: &[Point], side: Side) -> Vec<Vec<Point>> {
    let mut stretches = Vec::new();
    let mut stretch = Vec::new();
    for (index, &point) in line.iter().enumerate() {
        let previous = line[index.saturating_sub(1)];
        if is_within(previous, side) != is_within(point, side) {
            stretch.push(crossing(previous, point, side));
        }
        if is_within(point, side) {
            stretch.push(point);
        } else if !stretch.is_empty() {
            stretches.push(std::mem::take(&mut stretch));
        }
    }
    stretches.extend((!stretch.is_empty()).then_some(stretch));
    stretches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_keeps_its_slope_where_it_leaves_and_returns() {
        let peak = vec![[0.0, 0.0], [0.5, 2.0], [1.0, 0.0]];
        let expected = [[[0.0, 0.0], [0.25, 1.0]], [[0.75, 1.0], [1.0, 0.0]]];
        assert_eq!(line(peak.clone()), expected);
        assert_eq!(polygon(peak), expected.concat());
    }
}
