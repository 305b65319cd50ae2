//! Test images, clean and attacked, as plain data.

use sharplaw_core::Value;

/// A square image.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    side: usize,
    pixels: Vec<u8>,
}

impl Picture {
    /// The longest side that is drawn.
    const MOST_SIDE: usize = 32;

    /// An image from its bytes, row by row, if they are one grey or three colours for each pixel.
    pub fn new(side: usize, pixels: Vec<u8>) -> Option<Self> {
        let fits = |colours: usize| pixels.len() == colours * side * side;
        let is_whole = (1..=Self::MOST_SIDE).contains(&side) && (fits(1) || fits(3));
        is_whole.then_some(Self { side, pixels })
    }

    /// The pixels along a side.
    pub fn side(&self) -> usize {
        self.side
    }

    /// The bytes.
    pub fn pixels(&self) -> &[u8] {
        &self.pixels
    }

    pub(crate) fn colours(&self) -> usize {
        self.pixels.len() / (self.side * self.side)
    }
}

/// One test image under one model's attack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Example {
    /// The image.
    pub clean: Picture,
    /// The worst that the attack made of it.
    pub attacked: Picture,
    /// Its class.
    pub class: String,
    /// The class that the model gives the clean image; none for a tie.
    pub predicted: Option<String>,
    /// The same for the attacked one.
    pub predicted_attacked: Option<String>,
}

/// The examples of one set of test images, which make one figure.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gallery {
    /// Some cells, each as its key and its examples.
    pub cells: Vec<(Vec<Value>, Vec<Example>)>,
    /// How many cells they were chosen from.
    pub chosen_from: usize,
}

impl Gallery {
    /// The most cells that a figure shows.
    pub const MOST_CELLS: usize = 8;
    /// The most examples of a cell that it shows.
    pub const MOST_EXAMPLES: usize = 8;
}
