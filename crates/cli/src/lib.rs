//! The sharplaw command line.
