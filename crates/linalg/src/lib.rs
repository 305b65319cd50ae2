//! Dense linear algebra for sharplaw, where faer's generics are compiled once.
