//! What the SIMD kernels share: packs of either precision, and prefetching.

use pulp::Simd;

use crate::Real;

/// One interface to pulp's vectors of either precision.
pub(crate) trait Lanes: Real {
    type Pack<S: Simd>: bytemuck::Pod;
    fn splat<S: Simd>(simd: S, value: Self) -> Self::Pack<S>;
    fn fma<S: Simd>(simd: S, a: Self::Pack<S>, b: Self::Pack<S>, c: Self::Pack<S>)
    -> Self::Pack<S>;
    fn total<S: Simd>(simd: S, pack: Self::Pack<S>) -> Self;
    fn split<S: Simd>(values: &[Self]) -> (&[Self::Pack<S>], &[Self]);
    fn split_mut<S: Simd>(values: &mut [Self]) -> (&mut [Self::Pack<S>], &mut [Self]);
}

macro_rules! lanes {
    ($t:ty, $pack:ident, $splat:ident, $fma:ident, $total:ident, $split:ident, $split_mut:ident) => {
        impl Lanes for $t {
            type Pack<S: Simd> = S::$pack;
            #[inline(always)]
            fn splat<S: Simd>(simd: S, value: Self) -> S::$pack {
                simd.$splat(value)
            }
            #[inline(always)]
            fn fma<S: Simd>(simd: S, a: S::$pack, b: S::$pack, c: S::$pack) -> S::$pack {
                simd.$fma(a, b, c)
            }
            #[inline(always)]
            fn total<S: Simd>(simd: S, pack: S::$pack) -> Self {
                simd.$total(pack)
            }
            #[inline(always)]
            fn split<S: Simd>(values: &[Self]) -> (&[S::$pack], &[Self]) {
                S::$split(values)
            }
            #[inline(always)]
            fn split_mut<S: Simd>(values: &mut [Self]) -> (&mut [S::$pack], &mut [Self]) {
                S::$split_mut(values)
            }
        }
    };
}

lanes!(
    f32,
    f32s,
    splat_f32s,
    mul_add_e_f32s,
    reduce_sum_f32s,
    as_simd_f32s,
    as_mut_simd_f32s
);
lanes!(
    f64,
    f64s,
    splat_f64s,
    mul_add_e_f64s,
    reduce_sum_f64s,
    as_simd_f64s,
    as_mut_simd_f64s
);

/// A cursor that draws memory into cache a little at each turn of a kernel's inner loop, so that
/// the next panel arrives while this one is multiplied.
#[derive(Clone, Copy)]
pub struct Ahead {
    address: *const u8,
    step: usize,
}

impl Ahead {
    /// A cursor that moves `step` bytes at a time from `start`, which need not be valid.
    pub fn new<T>(start: *const T, step: usize) -> Self {
        Self {
            address: start.cast(),
            step,
        }
    }

    /// A cursor that stays on memory already in use.
    pub fn none<T>(at: &[T]) -> Self {
        Self::new(at.as_ptr(), 0)
    }

    /// One turn, which with wider packs covers more memory and so takes more steps.
    #[inline(always)]
    pub(crate) fn advance<S: Simd>(&mut self) {
        for _ in 0..size_of::<S::f32s>().div_ceil(32) {
            prefetch(self.address);
            self.address = self.address.wrapping_add(self.step);
        }
    }
}

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
#[allow(unsafe_code)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub(crate) fn prefetch<T>(address: *const T) {
    // SAFETY: every x86-64 has SSE, and a prefetch is a hint that cannot fault at any address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(address.cast());
    }
}
