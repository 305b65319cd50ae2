#!/usr/bin/env python3
"""Writes the inputs and right answers of the configs in models/. Needs jax and numpy.

    tests/reference/make_models.py target/release/sharplaw

The answers come from definitions.py. sharplaw supplies only what a seed draws: the layers, which
are first held to their distribution, and the order of minibatches. The arrays that it saves are
checked on the way.
"""

import csv
import itertools
import json
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from definitions import (
    Array,
    Function,
    Layers,
    Network,
    descend,
    least_squares,
    rescale,
    sensitivity_rows,
)

FOLDER = Path(__file__).parent / "models"
D, POOL, TEST_POINTS = 5, 20, 4

# The value of each key, as text.
Cell = dict[str, str]
Arrays = dict[str, Array]

DEFAULTS = {
    "normalize": "false",
    "depth": "1",
    "weight_scale": "1",
    "bias": "0",
    "gradient_penalty": "0",
    "method": "direct",
    "parametrization": "standard",
    "zero_start": "false",
    "output_scale": "1",
}

DRAWS = """
trials = 1
data = { source = "gaussian", d = 150, n = 2, test_points = 1 }
solver = { epochs = 0 }
[model]
kind = ["rf", "mlp_ntk", "mlp"]
activation = "tanh"
k = [200, 400]
depth = [1, 3]
bias = [0, 0.5]
"""


def write_inputs() -> None:
    rng = np.random.default_rng(2)
    for part, count in [("train", POOL), ("test", TEST_POINTS)]:
        np.save(FOLDER / f"{part}_x.npy", rng.standard_normal((count, D)))
        np.save(FOLDER / f"{part}_y.npy", rng.standard_normal(count))
        np.save(FOLDER / f"{part}_class.npy", rng.permutation(count) % 3.0)


def read_inputs(part: str, cell: Cell) -> tuple[Array, Array]:
    """The points, and their labels with a column for each output."""
    x = np.load(FOLDER / f"{part}_x.npy")
    if cell["data"] == "one":
        return x, np.load(FOLDER / f"{part}_y.npy")[:, None]
    return x, np.where(np.load(FOLDER / f"{part}_class.npy")[:, None] == np.arange(3), 1.0, -1.0)


def run(text: str, *overrides: str) -> Iterator[tuple[Cell, Cell, Arrays]]:
    """For each cell of a config: the columns that name it, all its keys, and its saved arrays."""
    config = tomllib.loads(text)
    given = config["model"] | config["solver"]
    fixed = {key: str(value).lower() for key, value in given.items() if not isinstance(value, list)}
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "out"
        for inputs in FOLDER.glob("*.npy"):
            (Path(scratch) / inputs.name).symlink_to(inputs.resolve())
        (Path(scratch) / "config.toml").write_text(text)
        command = [str(Path(sys.argv[1]).resolve()), "run", "config.toml", "--out=out", "--quiet"]
        settings = ["measure.save=true", "plot=[{ x = 'n' }]", *overrides]
        subprocess.run(command + [f"--set={s}" for s in settings], cwd=scratch, check=True)
        sweep = json.loads((out / "sweep.json").read_text())
        with open(out / "results.csv", newline="") as file:
            rows = list(csv.DictReader(file))
        for stored, row in zip(sweep["cells"], rows, strict=True):
            names = ["model", "data", "n", "k", "activation", "ridge", *given]
            columns = {key: row[key] for key in names if row.get(key) and key not in fixed}
            arrays = dict(np.load(out / "arrays" / f"{stored['name']}-trial0.npz"))
            yield columns, DEFAULTS | fixed | columns, arrays


def layer_shapes(cell: Cell, d: int, outputs: int) -> dict[str, tuple[int, ...]]:
    if cell["k"] == "inf":
        return {}
    k, depth = int(cell["k"]), int(cell["depth"])
    if cell["model"] == "rf" and depth == 1 and float(cell["bias"]) == 0:
        return {"W": (k, d)}
    shapes: dict[str, tuple[int, ...]] = {}
    for layer in range(1, depth + 1):
        shapes |= {f"W{layer}": (k, k if layer > 1 else d), f"b{layer}": (k,)}
    return shapes if cell["model"] == "rf" else shapes | {"V": (outputs, k), "c": (outputs,)}


def check_draws() -> None:
    """Layers are independent normals of the right variance, and nest across widths and kinds."""
    units: Arrays = {}
    for _, cell, arrays in sorted(run(DRAWS), key=lambda found: -int(found[1]["k"])):
        layers = {name: arrays[name] for name in layer_shapes(cell, 150, 1)}
        for name, unit in rescale(layers, 0.5).items():
            widest = units.setdefault("W1" if name == "W" else name, unit)
            leading = widest[tuple(map(slice, unit.shape))]
            np.testing.assert_allclose(unit, leading, rtol=1e-14, err_msg=f"{name} of {cell}")
    for name, unit in units.items():
        for power, mean, variance in [(1, 0, 1), (2, 1, 2), (4, 3, 96)]:
            assert abs(np.mean(unit**power) - mean) < 4 * np.sqrt(variance / unit.size), name
    entries = np.concatenate([unit.ravel() for unit in units.values()])
    assert len(np.unique(entries)) > 0.9 * len(entries), "layers share a stream"


def recover_batches() -> list[list[list[int]]]:
    """Each epoch's batches of 3, 3 and 1: the only ones that explain how θ moves under sgd."""
    overrides = ["solver.method=sgd", "solver.batch=3", "solver.ridge=0", "solver.epochs=[1,2,3]"]
    epochs: list[list[list[int]]] = []
    theta = np.zeros(24)
    for _, cell, arrays in run((FOLDER / "rf_trained.toml").read_text(), *overrides):
        if cell["data"] != "one" or cell["depth"] != "1":
            continue
        hidden = np.array([network_of(cell).hidden(arrays, x) for x in arrays["X"]])
        explanations = []
        for order in itertools.permutations(range(7)):
            batches, moved = [list(order[at : at + 3]) for at in (0, 3, 6)], theta.copy()
            if any(batch != sorted(batch) for batch in batches):
                continue
            for batch in batches:
                residual = hidden[batch] @ moved - arrays["Y"][batch]
                moved -= float(cell["learning_rate"]) * residual @ hidden[batch] / len(batch)
            if np.allclose(moved, arrays["theta"], rtol=0, atol=1e-12):
                explanations.append(batches)
        assert len(explanations) == 1 and explanations[0] not in epochs, explanations
        epochs.append(explanations[0])
        theta = arrays["theta"]
    return epochs


def network_of(cell: Cell) -> Network:
    scales = float(cell["weight_scale"]), float(cell["bias"])
    return Network(cell["activation"], cell["normalize"] == "true", int(cell["depth"]), *scales)


def fit(cell: Cell, layers: Layers, orders: list[list[list[int]]]) -> tuple[Function, Layers]:
    """The fitted function, and the parameters that `save` should hold."""
    pool, labels = read_inputs("train", cell)
    n, ridge, network = int(cell["n"]), float(cell["ridge"]), network_of(cell)
    x, y = pool[:n], labels[:n]

    def train(f: Any, start: Layers, decay: float) -> Layers:
        def loss(parameters: Layers, batch: list[int]) -> Any:
            errors = jax.vmap(lambda point: f(parameters, point))(x[batch]) - y[batch]
            squares = sum(jnp.sum(part**2) for part in parameters.values()) if decay else 0
            return jnp.sum(errors**2) / (2 * len(batch)) + decay * squares / 2

        epochs, is_whole = int(cell["epochs"]), int(cell.get("batch", n)) == n
        batches = [list(range(n))] * epochs if is_whole else itertools.chain(*orders[:epochs])
        return descend(loss, start, batches, cell["method"], float(cell["learning_rate"]))

    def features(z: Any) -> Any:
        if cell["k"] == "inf":
            return network.limit(cell["model"], x, z)
        return (network.hidden if cell["model"] == "rf" else network.tangent_features)(layers, z)

    if cell["model"] == "mlp":
        power = 0.5 if cell["parametrization"] == "ntk" else 0.0
        start = rescale(layers, power)

        def mlp(parameters: Layers, z: Any) -> Any:
            output = network.output(rescale(parameters, -power), z)
            if cell["zero_start"] == "true":
                output -= network.output(rescale(start, -power), z)
            return float(cell["output_scale"]) * output

        trained = train(mlp, start, 0)
        saved = {f"{name}_trained": a for name, a in rescale(trained, -power).items()}
        return lambda z: mlp(trained, z), saved

    if cell["k"] == "inf":
        theta = np.linalg.solve(jax.vmap(features)(x) + ridge * np.eye(n), y)
        return lambda z: features(z) @ theta, {}

    phi = np.asarray(jax.vmap(features)(x))
    p = phi.shape[1]
    if cell["method"] == "direct":
        shift = ridge * p if cell["model"] == "rf" else ridge
        # Dropping the directions that no sample has changes nothing, and keeps the SVD small.
        penalties = [np.sqrt(shift) * np.linalg.svd(phi, full_matrices=False)[2]]
        if gamma := float(cell["gradient_penalty"]):
            m = int(cell.get("penalty_points", n))
            rows = np.sqrt(gamma * n / m) * sensitivity_rows(features, pool[:m])
            penalties = [np.sqrt(shift) * np.eye(p), rows]
        theta = least_squares(phi, y, penalties)
    else:
        zero = {"theta": np.zeros((p, y.shape[1]))}
        theta = train(lambda own, z: features(z) @ own["theta"], zero, ridge * p / n)["theta"]
    saved = {"theta": squeeze(theta)} if cell["model"] == "rf" else {}
    return lambda z: features(z) @ theta, saved


def squeeze(array: Array) -> Array:
    """Saved arrays have no axis for a single output."""
    return array[:, 0] if array.shape[1] == 1 else array


def measure(cell: Cell, arrays: Arrays, orders: list[list[list[int]]]) -> dict[str, object]:
    x, y = (array[: int(cell["n"])] for array in read_inputs("train", cell))
    z, test_y = read_inputs("test", cell)
    shapes = layer_shapes(cell, D, y.shape[1])
    assert {name: arrays[name].shape for name in shapes} == shapes, cell
    layers = {"W1" if name == "W" else name: arrays[name] for name in shapes}
    f, saved = fit(cell, layers, orders)
    outputs, jacobians = np.asarray(jax.vmap(f)(z)), np.asarray(jax.vmap(jax.jacfwd(f))(z))

    by_output = {"Y": y, "test_Y": test_y, "outputs": outputs, "gradients": jacobians}
    saved |= {"X": x, "Z": z} | {name: squeeze(array) for name, array in by_output.items()}
    for name, array in saved.items():
        allowed = (1e-6 if cell["k"] == "inf" else 1e-8) * np.abs(array).max()
        assert arrays[name].shape == array.shape, f"the shape of {name} for {cell}"
        if not np.abs(arrays[name] - array).max() <= allowed:
            print(f"sharplaw saved a wrong {name} for {cell}", file=sys.stderr)

    lengths = np.linalg.norm(z, axis=1)
    units = z / lengths[:, None]
    tangents = jacobians - np.einsum("tcd,td,te->tce", jacobians, units, units)
    s = lengths * np.linalg.norm(jacobians, 2, axis=(1, 2))
    metrics = {
        "sensitivity": s.mean(),
        "sensitivity_max": s.max(),
        "tangent_sensitivity": np.mean(lengths * np.linalg.norm(tangents, 2, axis=(1, 2))),
        "train_mse": np.mean((np.asarray(jax.vmap(f)(x)) - y) ** 2),
        "test_mse": np.mean((outputs - test_y) ** 2),
        "output_rms": np.sqrt(np.mean(outputs**2)),
    }
    # Twelve digits, and no rounding noise for a zero, so that the file is the same everywhere.
    return {name: f"{value * (value > 1e-14):.12g}" for name, value in metrics.items()}


def main() -> None:
    write_inputs()
    check_draws()
    orders = recover_batches()
    for config in sorted(FOLDER.glob("*.toml")):
        found = run(config.read_text())
        rows = [columns | measure(cell, arrays, orders) for columns, cell, arrays in found]
        with open(config.with_suffix(".csv"), "w", newline="") as file:
            writer = csv.DictWriter(file, rows[0], lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)


if __name__ == "__main__":
    main()
