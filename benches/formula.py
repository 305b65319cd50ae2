"""NumPy's cost per element on the block that `cargo bench --bench formula` uses."""

import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

ELEMENTS = 4096
CALLS = 10
Block = NDArray[np.floating[Any]]
# Each writes into y, so that no allocation is timed.
ACTIVATIONS: dict[str, Callable[[Block, Block], object]] = {
    "tanh": lambda x, y: np.tanh(x, out=y),
    "square": lambda x, y: np.square(x, out=y),
    "cos": lambda x, y: np.cos(x, out=y),
    "softplus": lambda x, y: np.logaddexp(0, x, out=y),
    "relu": lambda x, y: np.maximum(x, 0, out=y),
}


def main() -> None:
    points = np.arange(ELEMENTS) * 0.618 % 1 * 8 - 4
    print(f"NumPy {np.__version__}, best of 200")
    for name, activation in ACTIVATIONS.items():
        for precision, x in (("f64", points), ("f32", points.astype(np.float32))):
            call = partial(activation, x, np.empty_like(x))
            best = min(timeit.repeat(call, number=CALLS, repeat=200))
            ns = best / CALLS / ELEMENTS * 1e9
            print(f"{name:9}{precision} {ns:6.2f} ns {1e3 / ns:7.0f} Melem/s")


if __name__ == "__main__":
    main()
