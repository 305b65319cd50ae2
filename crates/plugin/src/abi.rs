//! The C ABI of sharplaw's native activations, with a safe trait and a macro that exports it.

use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The version of the ABI. A host loads only plugins of its own version.
pub const ABI_VERSION: u32 = 1;

/// Which of φ, φ′ and φ″ to evaluate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// φ.
    Value = 0,
    /// φ′.
    First = 1,
    /// φ″.
    Second = 2,
}

impl Order {
    /// Every order, lowest first.
    pub const ALL: [Self; 3] = [Self::Value, Self::First, Self::Second];
}

/// How an evaluation went. Any status but `OK` fails the cells that needed it. Negative ones are
/// reserved; positive ones are the plugin's own, and are shown to the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
#[must_use]
pub struct Status(pub i32);

impl Status {
    /// Every result was written.
    pub const OK: Self = Self(0);
    /// The plugin panicked, and caught the panic itself.
    pub const PANICKED: Self = Self(-1);
    /// The order was none of 0, 1 and 2.
    pub const UNKNOWN_ORDER: Self = Self(-2);
}

/// A parameter that configs can set and sweep.
#[repr(C)]
pub struct Param {
    /// A static string that ends in NUL.
    pub name: *const c_char,
    /// Its value where neither the config nor the manifest gives one.
    pub default: f64,
}

impl Param {
    /// A parameter with its default.
    pub const fn new(name: &'static CStr, default: f64) -> Self {
        Self {
            name: name.as_ptr(),
            default,
        }
    }
}

/// [`Plugin::eval`] as C sees it. The buffers hold `n` elements each and do not overlap.
pub type RawEval<T> = unsafe extern "C" fn(
    params: *const f64,
    order: u32,
    x: *const T,
    y: *mut T,
    n: usize,
) -> Status;

/// What the exported function `sharplaw_plugin` points to. All of it is static.
#[repr(C)]
pub struct Descriptor {
    /// [`ABI_VERSION`].
    pub abi_version: u32,
    /// The size of this struct in bytes.
    pub size: u32,
    /// A string that ends in NUL.
    pub name: *const c_char,
    /// The parameters, in the order in which their values are passed.
    pub params: *const Param,
    /// How many there are.
    pub param_count: usize,
    /// Evaluates in double precision. Required.
    pub eval_f64: Option<RawEval<f64>>,
    /// Evaluates in single precision. Without it, the host goes through `eval_f64`.
    pub eval_f32: Option<RawEval<f32>>,
}

/// The signature of [`Plugin::eval`], in either precision.
pub type Eval<T> = fn(params: &[f64], order: Order, x: &[T], y: &mut [T]) -> Status;

/// An activation with its first two derivatives. Export it with [`export!`](crate::export).
pub trait Plugin {
    /// The name by which messages refer to the plugin.
    const NAME: &CStr;
    /// Its parameters.
    const PARAMS: &[Param] = &[];
    /// A faster twin of [`Plugin::eval`] in single precision.
    const EVAL_F32: Option<Eval<f32>> = None;

    /// Writes the derivative of the given order at each `x` into `y`, which is as long. `params`
    /// follows `PARAMS`. Calls come from many threads at once, and must be pure.
    fn eval(params: &[f64], order: Order, x: &[f64], y: &mut [f64]) -> Status;
}

impl Descriptor {
    /// The descriptor of `P`.
    pub const fn of<P: Plugin>() -> Self {
        Self {
            abi_version: ABI_VERSION,
            size: size_of::<Self>() as u32,
            name: P::NAME.as_ptr(),
            params: P::PARAMS.as_ptr(),
            param_count: P::PARAMS.len(),
            eval_f64: Some(eval_f64::<P>),
            eval_f32: if P::EVAL_F32.is_some() {
                Some(eval_f32::<P>)
            } else {
                None
            },
        }
    }
}

/// Exports a type that implements [`Plugin`]. Use it once, in a crate of type `cdylib`.
#[macro_export]
macro_rules! export {
    ($plugin:ty) => {
        #[cfg(panic = "abort")]
        compile_error!("a plugin needs panic = \"unwind\", or a panic would end the whole run");

        /// The entry point that sharplaw looks for.
        #[unsafe(no_mangle)]
        pub extern "C" fn sharplaw_plugin() -> *const $crate::Descriptor {
            const DESCRIPTOR: &$crate::Descriptor = &$crate::Descriptor::of::<$plugin>();
            DESCRIPTOR
        }
    };
}

macro_rules! adapter {
    ($name:ident, $float:ty, $eval:expr) => {
        unsafe extern "C" fn $name<P: Plugin>(
            params: *const f64,
            order: u32,
            x: *const $float,
            y: *mut $float,
            n: usize,
        ) -> Status {
            let Some(&order) = Order::ALL.get(order as usize) else {
                return Status::UNKNOWN_ORDER;
            };
            // SAFETY: the host passes a value for each parameter, and two separate buffers of n
            // initialised elements. None of the three is null, even if it is empty.
            let (params, x, y) = unsafe {
                (
                    std::slice::from_raw_parts(params, P::PARAMS.len()),
                    std::slice::from_raw_parts(x, n),
                    std::slice::from_raw_parts_mut(y, n),
                )
            };
            // A panic must not unwind into the host, which discards `y` after a failure.
            catch_unwind(AssertUnwindSafe(|| $eval(params, order, x, y)))
                .unwrap_or(Status::PANICKED)
        }
    };
}

adapter!(eval_f64, f64, P::eval);
adapter!(
    eval_f32,
    f32,
    P::EVAL_F32.expect("exported only if it is given")
);
