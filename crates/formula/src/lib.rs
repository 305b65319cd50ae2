//! Formulas for sharplaw: parsing, exact derivatives and SIMD evaluation.
