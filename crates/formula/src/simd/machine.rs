//! Runs a schedule a block at a time, one vectorised loop for each step.

use pulp::{Simd, WithSimd};

use super::{InstructionSet, Math, Real, select};
use crate::node::{Binary, Unary};
use crate::schedule::{Place, Schedule, Step};

/// Long enough to hide the cost of choosing a step, and short enough that a dozen registers stay
/// in the first-level cache.
const REGISTER_BYTES: usize = 2048;

/// Room for one block, aligned for the widest vectors.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Register([u8; REGISTER_BYTES]);

/// Evaluates `schedule` at each `x`, and tells whether every result is finite.
pub(crate) fn run<T: Real>(
    instructions: InstructionSet,
    schedule: &Schedule,
    registers: &mut Vec<Register>,
    x: &[T],
    y: &mut [T],
) -> bool {
    if registers.len() < schedule.registers {
        registers.resize(schedule.registers, Register([0; REGISTER_BYTES]));
    }
    let registers: &mut [T] = bytemuck::cast_slice_mut(registers);
    instructions.0.dispatch(Job {
        schedule,
        registers,
        x,
        y,
    })
}

struct Job<'a, T> {
    schedule: &'a Schedule,
    registers: &'a mut [T],
    x: &'a [T],
    y: &'a mut [T],
}

impl<T: Real> WithSimd for Job<'_, T> {
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> bool {
        // Every vector instruction set that pulp chooses has a fused multiply-add.
        if const { S::IS_SCALAR } {
            self.run::<false>()
        } else {
            self.run::<true>()
        }
    }
}

impl<T: Real> Job<'_, T> {
    const BLOCK: usize = REGISTER_BYTES / size_of::<T>();

    #[inline(always)]
    fn run<const FUSED: bool>(self) -> bool {
        let Self {
            schedule,
            registers,
            x,
            y,
        } = self;
        for (index, &value) in schedule.constants.iter().enumerate() {
            registers[index * Self::BLOCK..][..x.len().min(Self::BLOCK)].fill(T::of(value));
        }
        let mut finite = true;
        for (x, y) in x.chunks(Self::BLOCK).zip(y.chunks_mut(Self::BLOCK)) {
            // One call of `apply` serves the last step too, so that it is inlined only once.
            for index in 0..=schedule.steps.len() {
                let (step, below, output, above) = match schedule.steps.get(index) {
                    Some(&(step, target)) => {
                        let (below, rest) = registers.split_at_mut(target * Self::BLOCK);
                        let (output, above) = rest.split_at_mut(Self::BLOCK);
                        (step, &*below, &mut output[..x.len()], &*above)
                    }
                    None => (schedule.last, &*registers, &mut *y, &[][..]),
                };
                let read = |place| match place {
                    Place::Input => x,
                    Place::Register(index) => match index * Self::BLOCK {
                        start if start < below.len() => &below[start..],
                        start => &above[start - below.len() - Self::BLOCK..],
                    },
                };
                Math::<T, FUSED>::apply(step.map(read), output);
            }
            finite &= T::all_finite(y);
        }
        finite
    }
}

/// A loop that sets each element of `$y` from the elements of the named slices. It is a macro
/// since a closure that was not inlined would be compiled without the instruction set.
macro_rules! each {
    ($y:ident, $($operand:ident),+ => $value:expr) => {{
        $(let $operand = &$operand[..$y.len()];)+
        for index in 0..$y.len() {
            $(let $operand = $operand[index];)+
            $y[index] = $value;
        }
    }};
}

impl<T: Real, const FUSED: bool> Math<T, FUSED> {
    #[inline(always)]
    fn apply(step: Step<&[T]>, y: &mut [T]) {
        match step {
            Step::Affine(a, scale, shift) => each!(y, a => T::of(scale) * a + T::of(shift)),
            Step::Unary(op, a) => Self::unary(op, a, y),
            Step::Binary(op, a, b) => Self::binary(op, a, b, y),
            Step::Select(c, a, b) => {
                each!(y, c, a, b => select(c.is_nan(), c, select(c == T::of(0.0), b, a)));
            }
        }
    }

    #[inline(always)]
    fn unary(op: Unary, a: &[T], y: &mut [T]) {
        match op {
            Unary::Abs => each!(y, a => a.abs()),
            Unary::Acosh => each!(y, a => Self::acosh(a)),
            Unary::Asinh => each!(y, a => Self::asinh(a)),
            Unary::Atan => each!(y, a => Self::atan(a)),
            Unary::Atanh => each!(y, a => Self::atanh(a)),
            Unary::Cos => each!(y, a => Self::cos(a)),
            Unary::Cosh => each!(y, a => Self::cosh(a)),
            Unary::Erf => each!(y, a => Self::erf(a)),
            Unary::Exp => each!(y, a => Self::exp(a)),
            Unary::Expm1 => each!(y, a => Self::expm1(a)),
            Unary::Log => each!(y, a => Self::log(a)),
            Unary::Log1p => each!(y, a => Self::log1p(a)),
            Unary::Sech2 => each!(y, a => Self::sech2(a)),
            Unary::Sigmoid => each!(y, a => Self::sigmoid(a)),
            Unary::Sign => each!(y, a => select(a.abs() > T::of(0.0), T::of(1.0).copysign(a), a)),
            Unary::Sin => each!(y, a => Self::sin(a)),
            Unary::Sinh => each!(y, a => Self::sinh(a)),
            Unary::Softplus => each!(y, a => Self::softplus(a)),
            Unary::Sqrt => each!(y, a => a.sqrt()),
            Unary::Tan => each!(y, a => Self::tan(a)),
            Unary::Tanh => each!(y, a => Self::tanh(a)),
        }
    }

    #[inline(always)]
    fn binary(op: Binary, a: &[T], b: &[T], y: &mut [T]) {
        let (zero, one) = (T::of(0.0), T::of(1.0));
        match op {
            Binary::Add => each!(y, a, b => a + b),
            Binary::Sub => each!(y, a, b => a - b),
            Binary::Mul | Binary::Chain => each!(y, a, b => a * b),
            // A divisor or base that overflowed would otherwise leave a plausible zero.
            Binary::Div => each!(y, a, b => select(b.is_normal(), a / b, T::NAN)),
            Binary::Pow => {
                each!(y, a, b => select(a.is_finite() & b.is_finite(), a.powf(b), T::NAN))
            }
            Binary::Max => each!(y, a, b => unless_nan(a, b, select(a > b, a, b))),
            Binary::Min => each!(y, a, b => unless_nan(a, b, select(a < b, a, b))),
            // Two values that overflowed alike have a NaN difference, and cannot be ordered.
            Binary::Less => each!(y, a, b => unless_nan(a - b, b, select(a < b, one, zero))),
            Binary::LessEqual => each!(y, a, b => unless_nan(a - b, b, select(a <= b, one, zero))),
            Binary::Equal => each!(y, a, b => unless_nan(a - b, b, select(a == b, one, zero))),
        }
    }
}

#[inline(always)]
fn unless_nan<T: Real>(a: T, b: T, value: T) -> T {
    select(a.is_nan() | b.is_nan(), T::NAN, value)
}
