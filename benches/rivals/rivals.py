#!/usr/bin/env python3
"""The fastest NumPy we can write for each config in this folder.

usage: rivals.py WORKLOAD

Each rival shares work between cells, uses float32 wherever that gives the right answer, and runs a
trial on each core with one BLAS thread, which beats threaded BLAS here. It draws its own random
numbers. It prints the mean of its config's main metric in the last cell, then the seconds taken.
The image workloads read SHARPLAW_DATA_DIR.
"""

import gzip
import os
import sys
import time
import tomllib
from collections.abc import Callable
from multiprocessing import Pool
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"
# A pinned older kernel would slow the rival and flatter us.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve, get_blas_funcs, get_lapack_funcs

Array = NDArray[Any]
Images = tuple[Array, Array]
Function = Callable[[Array], Array]

F32, F64 = np.float32, np.float64
SAMPLES = [400, 800, 1600]
ACTIVATIONS: list[tuple[Function, Function, Function]] = [
    (np.tanh, lambda x: 1 - np.tanh(x) ** 2, lambda x: -2 * np.tanh(x) / np.cosh(x) ** 2),
    (np.square, lambda x: 2 * x, lambda x: np.full_like(x, 2.0)),
]


def mnist(part: str, classes: list[int]) -> Images:
    def read(kind: str, skip: int) -> Array:
        path = Path(os.environ["SHARPLAW_DATA_DIR"], "mnist", f"{part}-{kind}-ubyte.gz")
        return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=skip)

    x, y = read("images-idx3", 16).reshape(-1, 784), read("labels-idx1", 8)
    kept = np.isin(y, classes)
    return x[kept], np.where(y[kept] == classes[0], 1.0, -1.0)


def cifar(names: list[str]) -> Images:
    folder = Path(os.environ["SHARPLAW_DATA_DIR"], "cifar10")
    rows = np.concatenate([np.fromfile(folder / f"{name}.bin", np.uint8) for name in names])
    rows = rows.reshape(-1, 3073)
    rows = rows[rows[:, 0] < 2]
    return rows[:, 1:], 1.0 - 2.0 * rows[:, 0]


def some(rng: Generator, images: Images, n: int) -> Images:
    rows = rng.choice(len(images[1]), n, replace=False)
    return images[0][rows] / 255, images[1][rows]


def neurons(rng: Generator, k: int, d: int, dtype: Any) -> Array:
    w: Array = rng.standard_normal((k, d), dtype)
    w /= d**0.5
    return w


def nested(rng: Generator, x: Array, y: Array, z: Array, widths: list[int], tangent: bool) -> float:
    """Every activation, n and k of a paper's figure from one draw, in the precision of x."""
    syrk, trsv, trsm = get_blas_funcs(("syrk", "trsv", "trsm"), (x,))
    (potrf,) = get_lapack_funcs(("potrf",), (x,))
    n, w = len(x), neurons(rng, widths[-1], len(z), x.dtype)
    pre, wz, xz = w @ x.T, w @ z, x @ z
    inner = np.asfortranarray(x @ x.T) if tangent else None
    for phi, d_phi, dd_phi in ACTIVATIONS:
        hidden = d_phi(pre) if tangent else phi(pre)
        gram, done = np.zeros((n, n), x.dtype, order="F"), 0
        for k in widths:
            gram = syrk(1.0, hidden[done:k].T, 1.0, gram, lower=1, overwrite_c=1)
            done = k
            kernel = gram * inner if tangent else gram.copy(order="F")
            factor, info = potrf(kernel, lower=1, overwrite_a=1, clean=0)
            assert info == 0
            # The factor of a leading block is the leading block of the factor.
            padded = (np.arange(n)[:, None] < SAMPLES) * trsv(factor, y, lower=1)[:, None]
            alpha = trsm(1.0, factor, padded, lower=1, trans_a=1).T
            h, slope = hidden[:k], d_phi(wz[:k])
            if tangent:
                grad = (alpha * (slope @ h)) @ x + (dd_phi(wz[:k]) * ((alpha * xz) @ h.T)) @ w[:k]
            else:
                grad = (slope * (alpha @ h.T)) @ w[:k]
            sensitivities = np.linalg.norm(z) * np.linalg.norm(grad, axis=1)
    return float(sensitivities[-1])


def noise(rng: Generator) -> tuple[Array, Array, Array]:
    x, y, z = (rng.standard_normal(shape, F32) for shape in [(1600, 1000), (1600,), (1000,)])
    return x, y, z


def wide(rng: Generator) -> float:
    return nested(rng, *noise(rng), [*range(5000, 14001, 1000), *range(16000, 40001, 4000)], False)


def tangent(rng: Generator) -> float:
    return nested(rng, *noise(rng), [*range(15, 601, 15)], True)


def images(rng: Generator) -> float:
    x, y = some(rng, mnist("train", [0, 1]), 1600)
    widths = [*range(5000, 14001, 1000), *range(17000, 37001, 4000)]
    return nested(rng, x, y, mnist("t10k", [0, 1])[0][0] / 255, widths, False)


def mean_sensitivity(z: Array, gradients: Array) -> float:
    return float(np.mean(np.linalg.norm(z, axis=1) * np.linalg.norm(gradients, axis=1)))


def ridges(rng: Generator) -> float:
    n, d = 2000, 200
    x, z = rng.standard_normal((n, d)), rng.standard_normal((200, d), F32)
    y, w = x[:, 0] + 0.5 * rng.standard_normal(n), neurons(rng, 20000, d, F64)
    hidden, w32 = np.maximum(w @ x.T, 0), w.astype(F32)
    slopes = (z @ w32.T > 0).astype(F32)
    narrow, gram, done = hidden[:n] @ hidden[:n].T, np.zeros((n, n)), 0
    for k in np.geomspace(100, 20000, 20).round().astype(int):
        h = hidden[:k]
        if k >= n:
            gram, done = gram + hidden[done:k].T @ hidden[done:k], k
        matrix, right = (narrow[:k, :k], h @ y) if k < n else (gram, y)
        solved = []
        for ridge in np.geomspace(1e-6, 1, 13):
            shifted = matrix.copy()
            shifted.flat[:: len(matrix) + 1] += ridge * k
            factor = cho_factor(shifted.T, lower=True, overwrite_a=True, check_finite=False)
            solved.append(cho_solve(factor, right, check_finite=False))
        thetas = np.array(solved) if k < n else np.array(solved) @ h.T
        for theta in thetas.astype(F32):
            grad = (slopes[:, :k] * theta) @ w32[:k]
    return mean_sensitivity(z, grad)


def limit(rng: Generator) -> float:
    """The arc-cosine kernel, which is a closed form for relu alone."""
    x, y = some(rng, cifar([f"data_batch_{i}" for i in range(1, 6)]), 4000)
    z = cifar(["test_batch"])[0][:100] / 255
    a, b, inner = np.linalg.norm(x, axis=1), np.linalg.norm(z, axis=1)[:, None], x @ x.T
    kernel = inner * np.arccos(-np.minimum(inner / np.outer(a, a), 1))
    alpha = cho_solve(cho_factor(kernel.T, overwrite_a=True, check_finite=False), y)
    c = z @ x.T / (a * b)
    bend = c / np.sqrt(1 - c * c)
    grad = (alpha * (np.arccos(-c) + bend)) @ x - ((bend * c) @ (alpha * a))[:, None] * z / b
    return mean_sensitivity(z, grad)


def attack(rng: Generator) -> float:
    """Ten steps up and ten down, from z and from two random starts; then `lipschitz_lower`."""
    x, y = some(rng, mnist("train", [3, 8]), 1600)
    z, w = (mnist("t10k", [3, 8])[0][:200] / 255).astype(F32), neurons(rng, 10000, 784, F64)
    h = np.tanh(x @ w.T)
    theta, w = (cho_solve(cho_factor(h @ h.T), y) @ h).astype(F32), w.astype(F32)
    radius = 0.1 * np.linalg.norm(z, axis=1, keepdims=True)
    centre, best = np.tanh(z @ w.T) @ theta, np.zeros(len(z), F32)
    for sign, start in ((s, i) for s in (1, -1) for i in range(3)):
        step = rng.standard_normal(z.shape, F32) * F32(start > 0)
        for _ in range(10):
            step *= radius / np.maximum(np.linalg.norm(step, axis=1, keepdims=True), radius)
            t = np.tanh((z + step) @ w.T)
            best = np.maximum(best, sign * (t @ theta - centre))
            grad = ((1 - t * t) * theta) @ w
            step += sign * radius * grad / np.linalg.norm(grad, axis=1, keepdims=True)
    point, length = z, 10 * radius
    for share in np.geomspace(0.25, 0.01, 30, dtype=F32):
        t = np.tanh(point @ w.T)
        slopes = (1 - t * t) * theta
        bend = (-2 * t * slopes * ((slopes @ w) @ w.T)) @ w
        point = point + share * length * bend / np.linalg.norm(bend, axis=1, keepdims=True)
        point *= length / np.linalg.norm(point, axis=1, keepdims=True)
    return float(best.mean())


def tall(rng: Generator) -> float:
    """Far more samples than features: the normal equations, summed over blocks of samples."""
    k, d, w = 2000, 100, neurons(rng, 2000, 100, F32)
    gram, right = np.zeros((k, k)), np.zeros(k)
    for _ in range(10):
        x = rng.standard_normal((6000, d), F32)
        h = np.maximum(x @ w.T, 0)
        gram += h.T @ h
        right += (x[:, 0] + 0.5 * rng.standard_normal(6000, F32)) @ h
    theta = cho_solve(cho_factor(gram + 1e-3 * k * np.eye(k)), right)
    z = rng.standard_normal((32, d))
    return mean_sensitivity(z, ((z @ w.T > 0) * theta) @ w)


WORKLOADS = {f.__name__: f for f in (wide, tangent, images, ridges, limit, attack, tall)}


def main() -> None:
    name, start = sys.argv[1], time.perf_counter()
    trials = tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text())["trials"]
    with Pool(min(trials, len(os.sched_getaffinity(0)))) as pool:
        found = pool.map(WORKLOADS[name], map(np.random.default_rng, range(trials)), chunksize=1)
    print(f"{np.mean(found):.4f}\n{time.perf_counter() - start:.2f}")


if __name__ == "__main__":
    main()
