//! Measures how sensitive an interpolating model is to its input.
