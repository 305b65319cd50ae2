//! Solvers for sharplaw's kernel systems.
