#!/usr/bin/env python3
"""The JAX peer of benches/training.rs: a 784-512-512-10 relu network on MNIST, by Adam in float32.

usage: training_peer.py DATA_DIR [EPOCHS]

The model, the loss and the batches are those of sharplaw's `mlp`. It is written in two ways, with
one compiled call a step and with one an epoch. For each, this prints the median seconds of an epoch
after the first, which also compiles, and the test accuracy.
"""

import gzip
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

WIDTHS = [784, 512, 512, 10]
BATCH = 128
RATE = 1e-3

Weights = list[Array]
State = tuple[Weights, Weights, Weights, Array]
Order = NDArray[np.int32]


def read(folder: Path, part: str) -> tuple[Array, Array]:
    """Pixels in [0, 1], and labels of +1 in the class's column and -1 elsewhere."""
    images = gzip.decompress((folder / f"{part}-images-idx3-ubyte.gz").read_bytes())
    digits = gzip.decompress((folder / f"{part}-labels-idx1-ubyte.gz").read_bytes())
    x = np.frombuffer(images, np.uint8, offset=16).reshape(-1, 784) / np.float32(255)
    y = 2 * np.eye(10, dtype=np.float32)[np.frombuffer(digits, np.uint8, offset=8)] - 1
    return jnp.asarray(x), jnp.asarray(y)


def network(weights: Weights, x: Array) -> Array:
    for w in weights[:-1]:
        x = jax.nn.relu(x @ w)
    return x @ weights[-1]


def loss(weights: Weights, x: Array, y: Array) -> Array:
    return jnp.sum((network(weights, x) - y) ** 2) / (2 * len(x))


def adam(state: State, x: Array, y: Array, batch: Array) -> State:
    weights, first, second, t = state
    gradients = jax.grad(loss)(weights, x[batch], y[batch])
    t = t + 1
    first = [0.9 * m + 0.1 * g for m, g in zip(first, gradients)]
    second = [0.999 * v + 0.001 * g * g for v, g in zip(second, gradients)]
    rate, correction = RATE / (1 - 0.9**t), 1 / (1 - 0.999**t)
    moves = [rate * m / (jnp.sqrt(correction * v) + 1e-8) for m, v in zip(first, second)]
    return [w - move for w, move in zip(weights, moves)], first, second, t


step = jax.jit(adam, donate_argnums=0)


def by_steps(state: State, x: Array, y: Array, order: Order) -> State:
    for start in range(0, len(order), BATCH):
        state = step(state, x, y, order[start : start + BATCH])
    return state


@partial(jax.jit, donate_argnums=0)
def by_scan(state: State, x: Array, y: Array, order: Array) -> State:
    whole = len(order) // BATCH * BATCH
    batches = order[:whole].reshape(-1, BATCH)
    state, _ = jax.lax.scan(lambda state, batch: (adam(state, x, y, batch), None), state, batches)
    return adam(state, x, y, order[whole:])


def main() -> None:
    folder, epochs = Path(sys.argv[1]) / "mnist", int(sys.argv[2]) if sys.argv[2:] else 10
    x, y = read(folder, "train")
    test_x, test_y = read(folder, "t10k")
    ways: dict[str, Callable[[State, Array, Array, Order], State]] = {
        "a call a step": by_steps,
        "a call an epoch": by_scan,
    }
    for name, take_epoch in ways.items():
        rng = np.random.default_rng(0)
        shapes = list(pairwise(WIDTHS))
        weights = [jnp.asarray(rng.normal(0, m**-0.5, (m, k)), jnp.float32) for m, k in shapes]
        first, second = ([jnp.zeros(shape) for shape in shapes] for _ in range(2))
        state: State = (weights, first, second, jnp.zeros(()))
        seconds = []
        for _ in range(epochs):
            start = time.perf_counter()
            order = rng.permutation(len(x)).astype(np.int32)
            state = take_epoch(state, x, y, order)
            state[0][0].block_until_ready()
            seconds.append(time.perf_counter() - start)
        accuracy = jnp.mean(network(state[0], test_x).argmax(1) == test_y.argmax(1))
        print(f"{name}: {statistics.median(seconds[1:]):.3f} s an epoch, accuracy {accuracy:.4f}")


if __name__ == "__main__":
    main()
