"""Turns a function of NumPy arrays into a formula, by calling it on a symbol."""

import math
from collections.abc import Callable
from enum import IntEnum
from numbers import Real
from typing import Any, NoReturn

import numpy as np
from numpy import polynomial
from numpy.lib.mixins import NDArrayOperatorsMixin

from _sharplaw import native
from sharplaw._arrays import Array
from sharplaw._errors import ConfigError

# The longest formula that the core reads. A loop can double the text at each turn.
_LONGEST = 10_000

# The function itself may lose digits to cancellation. A wrong trace is wrong in the first ones.
_TOLERANCE = 1e-8

# A relative change of x that is well above its rounding.
_NUDGE = 1e-13

_ADVICE = (
    "write it with arithmetic and NumPy's functions, or give it with its derivatives as "
    "sharplaw.Activation(name, f, first, second)"
)


class _Precedence(IntEnum):
    COMPARISON = 0
    SUM = 1
    PRODUCT = 2
    SIGN = 3
    POWER = 4
    ATOM = 5


_OPERATORS = {
    "add": ("+", _Precedence.SUM),
    "subtract": ("-", _Precedence.SUM),
    "multiply": ("*", _Precedence.PRODUCT),
    "divide": ("/", _Precedence.PRODUCT),
    "less": ("<", _Precedence.COMPARISON),
    "less_equal": ("<=", _Precedence.COMPARISON),
    "greater": (">", _Precedence.COMPARISON),
    "greater_equal": (">=", _Precedence.COMPARISON),
    "equal": ("==", _Precedence.COMPARISON),
    "not_equal": ("!=", _Precedence.COMPARISON),
}

# The ufuncs of NumPy and SciPy that are functions in a formula too, with their names there.
_FUNCTIONS = {
    **{name: name for name in ("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sqrt")},
    **{name: name for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "erf", "sign")},
    **{name: name for name in ("hypot", "logaddexp", "heaviside", "reciprocal")},
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "absolute": "abs",
    "fabs": "abs",
    "expit": "sigmoid",
    "log_expit": "log_sigmoid",
    "maximum": "max",
    "fmax": "max",
    "minimum": "min",
    "fmin": "min",
}


class _Untraceable(Exception):
    """The function does what no formula can."""


class _Symbol(NDArrayOperatorsMixin):
    """Stands for an array, and writes down what is done to it."""

    def __init__(self, text: str, precedence: _Precedence = _Precedence.ATOM) -> None:
        if len(text) > _LONGEST:
            raise _Untraceable(f"its formula is longer than {_LONGEST} characters")
        self.text = text
        self.precedence = precedence

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        (target,) = options.pop("out", (None,))
        if method != "__call__" or options or not isinstance(target, _Symbol | None):
            raise _Untraceable(f"it calls {ufunc.__name__} other than on each entry alone")
        result = _apply(ufunc.__name__, *map(_symbol, inputs))
        if target is None:
            return result
        target.text = result.text
        target.precedence = result.precedence
        return target

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function not in _ARRAY_FUNCTIONS:
            raise _Untraceable(f"formulas have no {function.__name__}")
        return _ARRAY_FUNCTIONS[function](*arguments, **options)

    def __array__(self, *arguments: Any, **options: Any) -> NoReturn:
        raise _Untraceable("it needs the numbers of x")

    def __bool__(self) -> NoReturn:
        raise _Untraceable("it branches on x, where np.where would do")

    def astype(self, dtype: Any) -> "_Symbol":
        if np.dtype(dtype) != np.float64:
            raise _Untraceable(f"it converts to {np.dtype(dtype)}")
        return self.copy()

    def copy(self) -> "_Symbol":
        return _Symbol(self.text, self.precedence)

    def clip(self, min: Any = None, max: Any = None) -> "_Symbol":
        return _symbol(_clip(self, min, max))

    def above(self, precedence: int) -> str:
        """Its text, in brackets unless it binds more tightly than `precedence`."""
        return self.text if self.precedence > precedence else f"({self.text})"


def _symbol(value: Any) -> _Symbol:
    if isinstance(value, _Symbol):
        return value
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, Real) or not math.isfinite(value):
        raise _Untraceable(f"{value!r} is not one finite number")
    text = repr(float(value)).removesuffix(".0")
    return _Symbol(text, _Precedence.SIGN if text.startswith("-") else _Precedence.ATOM)


def _call(name: str, *arguments: Any) -> _Symbol:
    return _Symbol(f"{name}({', '.join(_symbol(argument).text for argument in arguments)})")


def _apply(ufunc: str, x: _Symbol, *others: _Symbol) -> _Symbol:
    if ufunc in _FUNCTIONS:
        return _call(_FUNCTIONS[ufunc], x, *others)
    if ufunc in _OPERATORS:
        sign, precedence = _OPERATORS[ufunc]
        # Comparisons do not chain, and the others group from the left.
        left = x.above(max(precedence - 1, _Precedence.COMPARISON))
        return _Symbol(f"{left} {sign} {others[0].above(precedence)}", precedence)
    match ufunc:
        case "power" | "float_power":
            base, exponent = (side.above(_Precedence.POWER) for side in (x, *others))
            return _Symbol(f"{base}^{exponent}", _Precedence.POWER)
        case "square":
            return _apply("power", x, _symbol(2))
        case "negative":
            return _Symbol(f"-{x.above(_Precedence.SIGN)}", _Precedence.SIGN)
        case "positive":
            return x.copy()
        case "bitwise_and" | "logical_and":
            return _call("if", x, _apply("not_equal", others[0], _symbol(0)), 0)
        case "bitwise_or" | "logical_or":
            return _call("if", x, 1, _apply("not_equal", others[0], _symbol(0)))
        case "invert" | "logical_not":
            return _call("if", x, 0, 1)
        case "erfc":
            return _symbol(1 - _call("erf", x))
        case "ndtr":
            return _symbol((1 + _call("erf", x / _call("sqrt", 2))) / 2)
    raise _Untraceable(f"formulas have no {ufunc}")


def _clip(x: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    for name, bound in (("max", a_min), ("max", min), ("min", a_max), ("min", max)):
        if bound is not None and not (isinstance(bound, float) and math.isinf(bound)):
            x = _call(name, x, bound)
    return x


def _polyval(coefficients: Any, x: Any) -> Any:
    total, *rest = coefficients
    for coefficient in rest:
        total = total * x + coefficient
    return total


_ARRAY_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.where: lambda condition, a, b: _call("if", condition, a, b),
    np.clip: _clip,
    np.polyval: _polyval,
    np.sinc: lambda x: _call("np.sinc", x),
    np.copy: lambda x: x.copy(),
    np.zeros_like: lambda x: _symbol(0),
    np.ones_like: lambda x: _symbol(1),
}


# Calling a series makes an array of x, which its function does not.
_SERIES: dict[type, Callable[..., Any]] = {
    polynomial.Polynomial: polynomial.polynomial.polyval,
    polynomial.Chebyshev: polynomial.chebyshev.chebval,
    polynomial.Hermite: polynomial.hermite.hermval,
    polynomial.HermiteE: polynomial.hermite_e.hermeval,
    polynomial.Laguerre: polynomial.laguerre.lagval,
    polynomial.Legendre: polynomial.legendre.legval,
}


def _formula(function: Any) -> str:
    x: Any = _Symbol("x")
    if type(function) not in _SERIES:
        return _symbol(function(x)).text
    offset, scale = function.mapparms()
    if (offset, scale) != (0, 1):
        x = offset + scale * x
    return _symbol(_SERIES[type(function)](x, function.coef)).text


def values(function: Callable[[Array], Any], name: str, x: Array) -> Array:
    """A user's function at each of `x`, which it may overwrite."""
    # The core finds the values that are not finite, and says where they are.
    with np.errstate(all="ignore"):
        y = np.asarray(function(x))
    if y.dtype.kind not in "biuf" or y.shape not in (x.shape, ()):
        raise ConfigError(
            f"{name} must give a real number for each entry of an array, but for the shape "
            f"{x.shape} it gave {y.dtype} of the shape {y.shape}"
        )
    if y.ndim == 0:
        return np.full(x.shape, y, np.float64)
    return np.require(y, np.float64, ["C", "A", "E"])


def trace(function: Callable[[Array], Any], place: str) -> str:
    """The formula of the function at this `place` of a config. The two are held against each other."""
    name = f"{place} ({getattr(function, '__name__', type(function).__name__)})"
    x = _check_points()
    try:
        expected = values(function, name, x.copy())
    except Exception as error:
        error.add_note(f"sharplaw called {name} on a NumPy array.")
        raise
    try:
        formula = _formula(function)
    except Exception as cause:
        raise ConfigError(f"{name} cannot be traced into a formula: {cause}; {_ADVICE}") from cause
    # As results label it.
    formula = f"({formula})" if formula.startswith("-") else formula

    found, nudged = native.formula_values(formula, np.stack([x, x * (1 + _NUDGE)]))
    is_central = np.abs(x) < 2
    scale = np.abs(found[is_central]).max()
    with np.errstate(all="ignore"):
        allowed = _TOLERANCE * (np.abs(found) + scale)
        agrees = np.abs(found - expected) <= allowed
        # Far out the function may overflow on the way, and rounding can decide sin(x⁵).
        is_excused = ~np.isfinite(expected) | (np.abs(nudged - found) > allowed)
    wrong = np.flatnonzero(~agrees & (is_central | ~is_excused))
    if wrong.size:
        i = wrong[np.abs(x[wrong]).argmin()]
        raise ConfigError(
            f"{name} was traced as {formula}, but at x = {x[i]:.6g} it gives {expected[i]:.10g}, "
            f"and the formula {found[i]:.10g}; {_ADVICE}"
        )
    return formula


def _check_points() -> Array:
    """Points that avoid round numbers, where a jump may fall either way, and 0."""
    near = (np.arange(-256, 256) + 1 / math.pi) / 32
    far = np.geomspace(8.1, 1000.1, 32)
    return np.concatenate([[0.0], near, far, -far])
