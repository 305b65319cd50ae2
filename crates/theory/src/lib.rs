//! Gaussian moments, the theorems' rates and closed-form predictions for sharplaw.
