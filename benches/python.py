#!/usr/bin/env python3
"""The Python package against the command, against formulas and against NumPy.

usage: python.py BINARY [figure|function|gradient|memory]...    (default: all four)

It needs a release build of the package, and BINARY is one of `sharplaw`. Rivals take turns, and each
figure is a median, of the seconds on the clock and of those on the processors.
"""

import ctypes
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

# A pinned older kernel would slow NumPy and flatter us.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import numpy as np

import sharplaw as sl

CONFIGS = Path(__file__).parents[1] / "configs"
ROUNDS = int(os.environ.get("ROUNDS", "5"))

# So that the threads of NumPy's BLAS have stopped spinning before a rival starts.
PAUSE = 0.3


def processor_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def compare(title: str, rivals: dict[str, Callable[[], Any]]) -> None:
    """Prints each rival's times, and their ratios to the first one's."""
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in rivals}
    for _ in range(ROUNDS):
        for name, rival in rivals.items():
            time.sleep(PAUSE)
            clock, processors = time.perf_counter(), processor_seconds()
            rival()
            times[name].append((time.perf_counter() - clock, processor_seconds() - processors))
    medians = [[statistics.median(kind) for kind in zip(*own)] for own in times.values()]
    print(title)
    for name, (clock, processors) in zip(rivals, medians):
        print(
            f"  {name:28} {clock:7.3f} s ({clock / medians[0][0]:.2f}×)"
            f"   CPU {processors:7.3f} s ({processors / medians[0][1]:.2f}×)",
            flush=True,
        )


def figure() -> None:
    config = CONFIGS / "paper/fig3-gaussian.toml"

    def command() -> None:
        with tempfile.TemporaryDirectory() as out:
            subprocess.run([sys.argv[1], "run", config, "--out", out, "--quiet"], check=True)

    def package() -> None:
        with tempfile.TemporaryDirectory() as out:
            assert len(sl.run(config, out, progress=False).rows) == 3600

    compare("Figure 3, into a folder", {"command": command, "sl.run": package})


def function() -> None:
    def first(x: Any) -> Any:
        return 1 - np.tanh(x) ** 2

    tanh = sl.Activation("own", np.tanh, first, lambda x: -2 * np.tanh(x) * first(x))
    for name in ("paper/fig1-gaussian.toml", "paper/fig3-gaussian.toml", "quickstart.toml"):
        config = tomllib.loads((CONFIGS / name).read_text())

        def run(activation: Any, config: Any = config) -> None:
            model = {**config["model"], "activation": activation}
            sl.run({**config, "trials": 2, "model": model}, progress=False)

        compare(
            f"Two trials of {name}, with tanh alone",
            {"formula": lambda: run("tanh"), "sl.Activation": lambda: run(tanh)},
        )


def gradient() -> None:
    rng = np.random.default_rng(0)
    for d, n, k in ((20, 100, 1000), (100, 400, 4000), (784, 1000, 4000)):
        X, y, Z = rng.normal(size=(n, d)), rng.normal(size=n), rng.normal(size=(10_000, d))
        compare_gradients(sl.RandomFeatures("tanh", k).fit(X, y), rf_gradient, Z)
    X, y, Z = rng.normal(size=(400, 100)), rng.normal(size=400), rng.normal(size=(10_000, 100))
    compare_gradients(sl.NeuralTangent("tanh", 500).fit(X, y), ntk_gradient, Z)


def rf_gradient(arrays: Any) -> Callable[[Any], Any]:
    W, theta = arrays["W"], arrays["theta"]
    return lambda Z: ((1 - np.tanh(Z @ W.T) ** 2) * theta) @ W


def ntk_gradient(arrays: Any) -> Callable[[Any], Any]:
    W, X = arrays["W"], arrays["X"]
    # f(z) = Σ_j φ′(w_j·z)·θ_j·z.
    theta = 2 * ((1 - np.tanh(X @ W.T) ** 2).T * arrays["alpha"]) @ X

    def at(Z: Any) -> Any:
        tanh = np.tanh(Z @ W.T)
        first = 1 - tanh**2
        return first @ theta - (2 * tanh * first * (Z @ theta.T)) @ W

    return at


def compare_gradients(model: Any, in_numpy: Callable[[Any], Any], Z: Any) -> None:
    rival = in_numpy(model.arrays())
    np.testing.assert_allclose(model.gradient(Z), rival(Z), atol=1e-9)
    compare(
        f"The gradient of {model} at 10,000 points, d = {Z.shape[1]}",
        {"NumPy": lambda: rival(Z), "sharplaw": lambda: model.gradient(Z)},
    )


def allocated() -> int:
    """The bytes in use, without the freed ones that glibc keeps."""

    class Mallinfo(ctypes.Structure):
        _fields_ = [(f"field{index}", ctypes.c_size_t) for index in range(10)]

    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = Mallinfo
    info = mallinfo2()
    # hblkhd and uordblks.
    return int(info.field4 + info.field7)


def memory() -> None:
    X = np.random.default_rng(0).normal(size=(1000, 100))
    sine = sl.Activation("sine", np.sin, np.cos, lambda x: -np.sin(x))
    config = {
        "trials": 2,
        "data": {"source": "files", "train_x": X, "train_y": X[:, 0], "n": [100, 200]},
        "model": {"kind": ["rf", "ntk"], "activation": [np.tanh, sine], "k": [400, 1000]},
    }
    print("Resident and allocated memory after so many runs, each with a model and its gradients")
    for count in range(1, 101):
        results = sl.run(config, progress=False)
        assert len(results.rows) == 32
        results.model(kind="rf", activation=sine, n=200, k=1000).gradient(X)
        if count in (1, 10, 25, 50, 75, 100):
            # The threads of the last call may still be ending.
            time.sleep(PAUSE)
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            resident = pages * resource.getpagesize() / 2**20
            print(f"  {count:3} {resident:6.1f} MiB {allocated() / 2**20:6.2f} MiB", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (figure, function, gradient, memory)}
    for part_name in sys.argv[2:] or parts:
        parts[part_name]()
