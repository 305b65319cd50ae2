//! The random-features and neural tangent models of sharplaw.
