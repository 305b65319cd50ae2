//! What the libraries that people copy formulas from call each function.

/// A library, where that decides what a name means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Library {
    /// No prefix, or Python's `math`.
    Plain,
    NumPy,
    Torch,
    /// `jax.nn`, and Flax, which goes by `nn`.
    Jax,
    TensorFlow,
}

const PREFIXES: [(&str, Library); 23] = [
    ("math", Library::Plain),
    ("np", Library::NumPy),
    ("numpy", Library::NumPy),
    ("jnp", Library::NumPy),
    ("jax.numpy", Library::NumPy),
    ("cp", Library::NumPy),
    ("scipy.special", Library::NumPy),
    ("sp.special", Library::NumPy),
    ("special", Library::NumPy),
    ("jax.scipy.special", Library::NumPy),
    ("torch", Library::Torch),
    ("torch.special", Library::Torch),
    ("torch.nn.functional", Library::Torch),
    ("nn.functional", Library::Torch),
    ("F", Library::Torch),
    ("jax.nn", Library::Jax),
    ("jax.lax", Library::Plain),
    ("lax", Library::Plain),
    ("nn", Library::Jax),
    ("tf", Library::TensorFlow),
    ("tf.math", Library::TensorFlow),
    ("tf.nn", Library::TensorFlow),
    ("tensorflow", Library::TensorFlow),
];

/// Other names for a function or a standard activation, each with ours.
const SYNONYMS: [(&str, &str); 26] = [
    ("absolute", "abs"),
    ("fabs", "abs"),
    ("sgn", "sign"),
    ("arcsin", "asin"),
    ("arccos", "acos"),
    ("arctan", "atan"),
    ("arcsinh", "asinh"),
    ("arccosh", "acosh"),
    ("arctanh", "atanh"),
    ("arsinh", "asinh"),
    ("arcosh", "acosh"),
    ("artanh", "atanh"),
    ("expit", "sigmoid"),
    ("maximum", "max"),
    ("minimum", "min"),
    ("clamp_min", "max"),
    ("clamp_max", "min"),
    ("where", "if"),
    ("power", "pow"),
    ("clamp", "clip"),
    ("swish", "silu"),
    ("hardtanh", "hard_tanh"),
    ("soft_sign", "softsign"),
    ("logsigmoid", "log_sigmoid"),
    ("hardswish", "hard_swish"),
    ("log_expit", "log_sigmoid"),
];

/// The functions that are written in terms of others, in `x` and, if they take two arguments, `y`.
/// Stored runs are recognised by what these expand to, so none may change.
pub(crate) const COMPOSITES: [(&str, &str); 23] = [
    ("pow", "x^y"),
    ("add", "x + y"),
    ("subtract", "x - y"),
    ("multiply", "x * y"),
    ("divide", "x / y"),
    ("negative", "-x"),
    ("reciprocal", "1 / x"),
    ("rsqrt", "1 / sqrt(x)"),
    ("hypot", "sqrt(x^2 + y^2)"),
    ("exp2", "2^x"),
    ("log2", "log(x) / log(2)"),
    ("log10", "log(x) / log(10)"),
    (
        "logaddexp",
        "if(x > y, x + softplus(y - x), y + softplus(x - y))",
    ),
    ("asin", "2 * atan(x / (1 + sqrt((1 - x) * (1 + x))))"),
    ("acos", "2 * atan(sqrt((1 - x) / (1 + x)))"),
    ("sech", "1 / cosh(x)"),
    ("heaviside", "if(x == 0, y, x > 0)"),
    ("sinc", "if(x == 0, 1, sin(pi * x) / (pi * x))"),
    ("log_sigmoid", "-softplus(-x)"),
    ("relu6", "min(max(x, 0), 6)"),
    ("hard_swish", "x * min(max(x + 3, 0), 6) / 6"),
    ("zeros_like", "0 * x"),
    ("ones_like", "1 + 0 * x"),
];

/// A name as it was written, such as `np.arctan`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Name<'a> {
    pub library: Library,
    /// Without the prefix.
    pub bare: &'a str,
    /// What we call it.
    pub canonical: &'a str,
}

impl<'a> Name<'a> {
    /// None if the prefix is unknown.
    pub(crate) fn read(written: &'a str) -> Option<Self> {
        let (library, bare) = match written.rsplit_once('.') {
            Some((prefix, bare)) => (lookup(&PREFIXES, prefix)?, bare),
            None => (Library::Plain, written),
        };
        let canonical = lookup(&SYNONYMS, bare).unwrap_or(bare);
        Some(Self {
            library,
            bare,
            canonical,
        })
    }

    /// Why a call with this many arguments is refused, if its library means something else by it
    /// than we do, or libraries disagree.
    pub(crate) fn conflict(self, arguments: usize) -> Option<&'static str> {
        use Library::{Jax, NumPy, Plain, TensorFlow, Torch};
        Some(match (self.library, self.bare) {
            (NumPy | Torch, "max" | "min") => {
                "can reduce along an axis: write `maximum(a, b)` or `minimum(a, b)`"
            }
            (Plain, "sinc") => {
                "is sin(πx)/(πx) to some and sin(x)/x to others: write `np.sinc(x)` for the first, \
                 or `if(x == 0, 1, sin(x) / x)`"
            }
            (Jax, "gelu") => {
                "is the tanh approximation by default: write `gelu_tanh(x)` or `gelu(x)`"
            }
            (TensorFlow, "leaky_relu") if arguments == 1 => {
                "has the slope 0.2, and ours 0.01: give it, as in `leaky_relu(x, 0.2)`"
            }
            _ => return None,
        })
    }
}

/// Our name for the function of one argument that a library calls `written`, as `silu` for `F.silu`
/// or `swish`. It need not be one that exists.
pub fn canonical_name(written: &str) -> Option<&str> {
    let name = Name::read(written)?;
    name.conflict(1).is_none().then_some(name.canonical)
}

pub(crate) fn synonyms<'a>() -> impl Iterator<Item = (&'a str, &'a str)> {
    SYNONYMS.into_iter()
}

pub(crate) fn lookup<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    let entry = table.iter().find(|entry| entry.0 == name);
    entry.map(|entry| entry.1)
}
