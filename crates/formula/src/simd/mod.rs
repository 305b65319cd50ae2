//! The fast evaluator and its elementary functions.
//!
//! Each function of [`Math`] is written once, for one element of either precision and without
//! branches. The loops over them are inlined into a function that `pulp` compiles for each
//! instruction set and chooses at run time, where the compiler turns them into vector code.

mod coefficients;
mod exponential;
mod machine;
mod real;
mod trigonometric;

use std::marker::PhantomData;

use pulp::Arch;

pub(crate) use machine::{Register, run};
pub use real::Real;

/// Elementary functions of `T` that vectorise. `FUSED` says whether the processor has a fused
/// multiply-add. Each is within 4 ulp, or else returns NaN or an infinity.
pub struct Math<T, const FUSED: bool>(PhantomData<T>);

impl<T: Real, const FUSED: bool> Math<T, FUSED> {
    /// a·b + c.
    #[inline(always)]
    fn mad(a: T, b: T, c: T) -> T {
        if FUSED { a.mul_add(b, c) } else { a * b + c }
    }

    /// Horner's rule in x² on pairs of terms, which halves the chain of dependent operations.
    #[inline(always)]
    fn polynomial(x: T, coefficients: &[T]) -> T {
        let (head, pairs) = coefficients.split_at(2 - coefficients.len() % 2);
        let mut sum = match *head {
            [high, low] => Self::mad(high, x, low),
            _ => head[0],
        };
        for &[high, low] in pairs.as_chunks().0 {
            sum = Self::mad(sum, x * x, Self::mad(high, x, low));
        }
        sum
    }
}

/// Both arms are computed first, so this is a blend of two vectors and not a branch.
#[inline(always)]
fn select<T>(condition: bool, a: T, b: T) -> T {
    if condition { a } else { b }
}

/// An instruction set that this processor can run.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet(Arch);

impl InstructionSet {
    pub(crate) fn best() -> Self {
        Self(Arch::new())
    }

    /// Every one that this processor can run, with its name, starting from the portable one.
    pub fn available() -> Vec<(&'static str, Self)> {
        let detected = [
            Some(("portable", Arch::Scalar)),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            pulp::x86::V3::try_new().map(|simd| ("AVX2", Arch::V3(simd))),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            pulp::x86::V4::try_new().map(|simd| ("AVX-512", Arch::V4(simd))),
            #[cfg(target_arch = "aarch64")]
            pulp::aarch64::Neon::try_new().map(|simd| ("NEON", Arch::Neon(simd))),
        ];
        let detected = detected.into_iter().flatten();
        detected.map(|(name, arch)| (name, Self(arch))).collect()
    }
}
