//! The points and classes of a standard set, as a reader would see them.

use crate::spec::{Class, ImageSet};

#[rustfmt::skip]
const CLOTHES: [&str; 10] = [
    "T-shirt", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "boot",
];
#[rustfmt::skip]
const THINGS: [&str; 10] = [
    "plane", "car", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck",
];

impl ImageSet {
    /// The pixels along a side of its square images.
    pub fn side(self) -> usize {
        match self {
            Self::Mnist | Self::FashionMnist => 28,
            Self::Cifar10 => 32,
        }
    }

    /// A short name for one of its classes.
    pub fn class_name(self, class: &Class) -> String {
        let names: &[&str] = match self {
            Self::Mnist => &[],
            Self::FashionMnist => &CLOTHES,
            Self::Cifar10 => &THINGS,
        };
        let name = match class {
            Class::Number(number) => names.get(*number as usize),
            Class::Text(_) => None,
        };
        name.map_or_else(|| class.name(), |&name| name.to_owned())
    }
}

/// The bytes of an image, row by row with each pixel's colours together. A point has its colours
/// one after another, from 0 to 1; what lies beyond is clipped.
pub(crate) fn pixels(set: ImageSet, point: &[f64]) -> Vec<u8> {
    let area = set.side() * set.side();
    let colours = |pixel: usize| point[pixel..].iter().step_by(area);
    let shades = (0..area).flat_map(colours);
    shades.map(|shade| (255.0 * shade).round() as u8).collect()
}
