//! The two precisions, and the sequential kernels compiled for each.

use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::matmul::{self, triangular::BlockStructure};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Accum, MatMut, MatRef, Par};

use crate::blocked::Blocked;
use crate::lanes::Ahead;
use crate::{Aligned, Error, skinny, symmetric};

/// `f32` or `f64`. The hidden methods are this crate's sequential kernels.
pub trait Real:
    bytemuck::Pod
    + Send
    + Sync
    + PartialOrd
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + AddAssign
{
    /// Zero.
    const ZERO: Self;

    /// The nearest value of this precision.
    fn round_from(value: f64) -> Self;

    /// Whether every value is a number of size at most `limit`.
    fn all_within(values: &[Self], limit: Self) -> bool;

    /// dst = scale·ab, or dst += scale·ab, over all of dst or its lower triangle.
    #[doc(hidden)]
    fn gemm(dst: MatMut<'_, Self>, update: Update, a: MatRef<'_, Self>, b: MatRef<'_, Self>);

    #[doc(hidden)]
    fn factor(a: MatMut<'_, Self>) -> Result<(), Error>;

    #[doc(hidden)]
    fn solve_lower(l: MatRef<'_, Self>, b: MatMut<'_, Self>);

    #[doc(hidden)]
    fn symmetric(columns: symmetric::Columns<'_, Self>) -> Vec<Aligned<Self>>;

    #[doc(hidden)]
    fn dots(a: MatRef<'_, Self>, xs: &[&[Self]], out: &mut [Self], ahead: Ahead) -> Ahead;

    #[doc(hidden)]
    fn axpys(a: MatRef<'_, Self>, weights: &[Self], ys: &mut [&mut [Self]], ahead: Ahead) -> Ahead;
}

/// How a product meets its destination.
#[derive(Clone, Copy)]
pub struct Update {
    pub accumulate: Accum,
    pub scale: f64,
    pub lower_only: bool,
}

impl Update {
    pub const REPLACE: Self = Self {
        accumulate: Accum::Replace,
        scale: 1.0,
        lower_only: false,
    };

    pub fn add(scale: f64) -> Self {
        Self {
            accumulate: Accum::Add,
            scale,
            lower_only: false,
        }
    }
}

// `inline(never)` keeps each body, and the faer code behind it, compiled in this crate.
macro_rules! real {
    ($t:ty) => {
        impl Real for $t {
            const ZERO: Self = 0.0;

            #[inline]
            fn round_from(value: f64) -> Self {
                value as $t
            }

            #[inline(never)]
            fn all_within(values: &[Self], limit: Self) -> bool {
                values
                    .iter()
                    .fold(true, |all, value| all & (value.abs() <= limit))
            }

            #[inline(never)]
            fn gemm(
                dst: MatMut<'_, Self>,
                update: Update,
                a: MatRef<'_, Self>,
                b: MatRef<'_, Self>,
            ) {
                let blocked = Blocked { dst, update, a, b };
                if blocked.pays() {
                    return blocked.multiply();
                }
                let dst = blocked.dst;
                let Update {
                    accumulate,
                    scale,
                    lower_only,
                } = update;
                let (whole, lower) = (BlockStructure::Rectangular, BlockStructure::TriangularLower);
                if lower_only {
                    matmul::triangular::matmul(
                        dst,
                        lower,
                        accumulate,
                        a,
                        whole,
                        b,
                        whole,
                        scale as $t,
                        Par::Seq,
                    );
                } else {
                    matmul::matmul(dst, accumulate, a, b, scale as $t, Par::Seq);
                }
            }

            #[inline(never)]
            fn factor(a: MatMut<'_, Self>) -> Result<(), Error> {
                let scratch =
                    llt::cholesky_in_place_scratch::<$t>(a.nrows(), Par::Seq, Default::default());
                let mut buffer = MemBuffer::new(scratch);
                let stack = MemStack::new(&mut buffer);
                match llt::cholesky_in_place(
                    a,
                    Default::default(),
                    Par::Seq,
                    stack,
                    Default::default(),
                ) {
                    Ok(_) => Ok(()),
                    Err(llt::LltError::NonPositivePivot { index }) => Err(Error::Pivot(index)),
                }
            }

            #[inline(never)]
            fn solve_lower(l: MatRef<'_, Self>, b: MatMut<'_, Self>) {
                solve_lower_triangular_in_place(l, b, Par::Seq);
            }

            #[inline(never)]
            fn symmetric(columns: symmetric::Columns<'_, Self>) -> Vec<Aligned<Self>> {
                pulp::Arch::new().dispatch(columns)
            }

            #[inline(never)]
            fn dots(a: MatRef<'_, Self>, xs: &[&[Self]], out: &mut [Self], ahead: Ahead) -> Ahead {
                pulp::Arch::new().dispatch(skinny::Dots { a, xs, out, ahead })
            }

            #[inline(never)]
            fn axpys(
                a: MatRef<'_, Self>,
                weights: &[Self],
                ys: &mut [&mut [Self]],
                ahead: Ahead,
            ) -> Ahead {
                pulp::Arch::new().dispatch(skinny::Axpys {
                    a,
                    weights,
                    ys,
                    ahead,
                })
            }
        }
    };
}

real!(f32);
real!(f64);
