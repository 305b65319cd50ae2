//! What a kernel gives at a test point.

/// The limit of K/p between a test point z and each training point.
///
/// ∇_z K(x_i, z) = `along_x[i]`·x_i + `along_z[i]`·z.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cross {
    /// K(x_i, z).
    pub values: Vec<f64>,
    /// The multiple of x_i in the gradient.
    pub along_x: Vec<f64>,
    /// The multiple of z in the gradient.
    pub along_z: Vec<f64>,
    /// K(z, z).
    pub diagonal: f64,
}
