"""Prints src/simd/coefficients.rs. Needs mpmath; run `cargo fmt` afterwards.

Each table is a Chebyshev interpolant, which is within a small factor of the best polynomial.
"""

import struct
from collections.abc import Callable, Sequence
from typing import Any

import mpmath as mp

mp.mp.dps = 80
Function = Callable[[Any], Any]
# Keeps the removable singularities at 0 out of the fitted ranges.
TINY = mp.mpf(10) ** -20


def literal(value: Any, kind: str) -> str:
    """The shortest decimal that reads back as `value` rounded to f32 or f64."""
    if kind == "f64":
        return repr(float(value))
    single = struct.pack("f", float(value))
    exact = struct.unpack("f", single)[0]
    texts = (repr(float(f"{exact:.{digits}e}")) for digits in range(9))
    return next(text for text in texts if struct.pack("f", float(text)) == single)


def split(value: Any, bits: int, parts: int) -> list[Any]:
    """`value` as a sum in which every term but the last has only `bits` significant bits."""
    if parts == 1:
        return [value]
    with mp.workprec(bits):
        head = +value
    return [head, *split(value - head, bits, parts - 1)]


def of_square(function: Function) -> Function:
    return lambda z: function(mp.sqrt(z))


def erf_tail(u: Any) -> Any:
    x = 1 / (u + mp.mpf(1) / 4) - 2
    return mp.erfc(x) * mp.exp(x * x)


HALF_LN_2 = mp.log(2) / 2 * 1.001
OCTANT = (mp.pi / 4 * 1.001) ** 2
# name, function, range, terms in f32, terms in f64
FITS: Sequence[tuple[str, Function, tuple[Any, Any], int, int]] = [
    ("EXP", lambda r: (mp.expm1(r) - r) / r**2, (TINY - HALF_LN_2, HALF_LN_2), 5, 11),
    ("LOG", of_square(lambda s: 2 * (mp.atanh(s) - s) / s**3), (TINY, 0.02944), 3, 7),
    ("SIN", of_square(lambda r: (mp.sin(r) - r) / r**3), (TINY, OCTANT), 3, 6),
    ("COS", of_square(lambda r: (mp.cos(r) - 1) / r**2), (TINY, OCTANT), 4, 7),
    ("ATAN", of_square(lambda t: (mp.atan(t) - t) / t**3), (TINY, 1), 9, 21),
    ("ERF", of_square(lambda x: mp.erf(x) / x - 1), (TINY, 1), 7, 12),
    ("ERF_TAIL", erf_tail, (-0.125, mp.mpf(1) / 12), 7, 16),
]


def main() -> None:
    print("//! Written by `tools/coefficients.py`. Polynomials start at their highest power.\n")
    print("use super::real::Coefficients;")
    for kind, bits in (("f32", 12), ("f64", 32)):
        tables = {
            "LN_2": split(mp.log(2), bits, 2),
            "HALF_PI": split(mp.pi / 2, bits, 3),
        }
        for name, function, interval, single, double in FITS:
            tables[name] = mp.chebyfit(function, interval, single if kind == "f32" else double)
        print(f"\nimpl Coefficients for {kind} {{")
        for name, table in tables.items():
            terms = ", ".join(literal(term, kind) for term in table)
            print(f"    const {name}: &[Self] = &[{terms}];")
        print("}")


if __name__ == "__main__":
    main()
