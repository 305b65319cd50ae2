//! The operations of which formulas are made.

/// A node's position in its list. Operands come before the node that uses them.
pub(crate) type Id = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unary {
    Abs,
    Acosh,
    Asinh,
    Atan,
    Atanh,
    Cos,
    Cosh,
    Erf,
    Exp,
    Expm1,
    Log,
    Log1p,
    /// 1/cosh², which only derivatives use: 1 − tanh² loses every digit in the tails.
    Sech2,
    Sigmoid,
    Sign,
    Sin,
    Sinh,
    Softplus,
    Sqrt,
    Tan,
    Tanh,
}

/// The functions of one argument that a formula can name.
pub(crate) const FUNCTIONS: [(&str, Unary); 20] = [
    ("exp", Unary::Exp),
    ("expm1", Unary::Expm1),
    ("log", Unary::Log),
    ("log1p", Unary::Log1p),
    ("sqrt", Unary::Sqrt),
    ("abs", Unary::Abs),
    ("sign", Unary::Sign),
    ("sin", Unary::Sin),
    ("cos", Unary::Cos),
    ("tan", Unary::Tan),
    ("atan", Unary::Atan),
    ("sinh", Unary::Sinh),
    ("cosh", Unary::Cosh),
    ("tanh", Unary::Tanh),
    ("asinh", Unary::Asinh),
    ("acosh", Unary::Acosh),
    ("atanh", Unary::Atanh),
    ("erf", Unary::Erf),
    ("sigmoid", Unary::Sigmoid),
    ("softplus", Unary::Softplus),
];

/// Comparisons give 1 or 0. They pass a NaN on, as `Max` and `Min` do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binary {
    Add,
    Sub,
    Mul,
    /// The product of the chain rule, in which zero times anything is zero: a constant stretch
    /// has slope 0 however steep the function applied to it.
    Chain,
    Div,
    Pow,
    Max,
    Min,
    Less,
    LessEqual,
    Equal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    /// The bits of an f64, so that nodes can be hashed.
    Constant(u64),
    Variable(usize),
    Unary(Unary, Id),
    Binary(Binary, Id, Id),
    /// `if(condition, then, otherwise)`, where any condition but 0 holds.
    Select(Id, Id, Id),
}

impl Node {
    pub(crate) fn constant(value: f64) -> Self {
        Self::Constant(value.to_bits())
    }

    pub(crate) fn as_constant(self) -> Option<f64> {
        match self {
            Self::Constant(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    pub(crate) fn map_operands(self, mut map: impl FnMut(Id) -> Id) -> Self {
        match self {
            Self::Constant(_) | Self::Variable(_) => self,
            Self::Unary(op, a) => Self::Unary(op, map(a)),
            Self::Binary(op, a, b) => Self::Binary(op, map(a), map(b)),
            Self::Select(condition, a, b) => Self::Select(map(condition), map(a), map(b)),
        }
    }

    pub(crate) fn for_each_operand(self, mut visit: impl FnMut(Id)) {
        self.map_operands(|id| {
            visit(id);
            id
        });
    }
}
