//! Data for sharplaw: seeded streams, samplers, labels and dataset readers.
