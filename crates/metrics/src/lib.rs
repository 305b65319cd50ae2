//! Sensitivity, errors, spectra and attacks for sharplaw.
