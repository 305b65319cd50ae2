"""Deep, penalised and trained models by their definitions. Needs jax and numpy.

Features are explicit, fits are least-squares problems solved by an SVD, and every derivative is
automatic, so nothing here shares a shortcut with sharplaw.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

jax.config.update("jax_enable_x64", True)

Array = NDArray[np.float64]
# JAX calls these with its own tracers as well as with arrays.
Function = Callable[[Any], Any]
# Weights and biases, under the names with which they are saved.
Layers = dict[str, Any]

ACTIVATIONS: dict[str, Function] = {
    "linear": lambda x: x,
    "relu": jax.nn.relu,
    "tanh": jnp.tanh,
    "cos": jnp.cos,
    "gelu": lambda x: jax.nn.gelu(x, approximate=False),
}


@dataclass(frozen=True)
class Network:
    activation: str
    normalize: bool
    depth: int
    weight_scale: float
    bias: float

    def phi(self, u: Any) -> Any:
        phi = ACTIVATIONS[self.activation]
        if not self.normalize:
            return phi(u)
        nodes, weights = np.polynomial.hermite_e.hermegauss(200)
        return phi(u) / jnp.sqrt(weights @ phi(nodes) ** 2 / weights.sum())

    def hidden(self, layers: Layers, x: Any) -> Any:
        for layer in range(1, self.depth + 1):
            weights, biases = layers[f"W{layer}"], layers.get(f"b{layer}", 0.0)
            x = self.phi(self.weight_scale * weights @ x + self.bias * biases)
        return x

    def output(self, layers: Layers, x: Any) -> Any:
        return self.weight_scale * layers["V"] @ self.hidden(layers, x) + self.bias * layers["c"]

    def tangent_features(self, layers: Layers, x: Any) -> Any:
        def first_output(parameters: Layers) -> Any:
            return self.output(rescale(parameters, -0.5), x)[0]

        gradient = jax.grad(first_output)(rescale(layers, 0.5))
        return jnp.concatenate([part.ravel() for part in gradient.values()])

    def moments(self, uu: Any, uv: Any, vv: Any) -> tuple[Any, Any]:
        """E φ(u)φ(v) and E φ′(u)φ′(v), for centred Gaussians with these second moments."""
        if self.activation == "erf":
            product = (1 + 2 * uu) * (1 + 2 * vv)
            value = 2 / np.pi * jnp.arcsin(2 * uv / jnp.sqrt(product))
            return value, 4 / np.pi / jnp.sqrt(product - 4 * uv**2)
        assert self.activation == "relu"
        area = jnp.sqrt(jnp.maximum(uu * vv - uv**2, 0))
        rest = np.pi - jnp.arctan2(area, uv)
        return (area + rest * uv) / (2 * np.pi), rest / (2 * np.pi)

    def mean_square(self, uu: Any) -> Any:
        return uu / 2 if self.activation == "relu" else self.moments(uu, uu, uu)[0]

    def limit(self, kind: str, x: Array, z: Any) -> Any:
        """The kernel at infinite width, between each row of x and the point z."""

        def affine(moment: Any) -> Any:
            return self.weight_scale**2 * moment + self.bias**2

        xx, xz, zz = (affine(jnp.mean(product, axis=-1)) for product in (x * x, x * z, z * z))
        tangent = xz
        for _ in range(self.depth):
            value, slope = self.moments(xx, xz, zz)
            xx, xz, zz = affine(self.mean_square(xx)), affine(value), affine(self.mean_square(zz))
            tangent = xz + self.weight_scale**2 * slope * tangent
        return value if kind == "rf" else tangent


def rescale(layers: Layers, power: float) -> Layers:
    """Multiplies each matrix by this power of its number of inputs."""
    return {name: a * a.shape[1] ** power if a.ndim == 2 else a for name, a in layers.items()}


def least_squares(features: Array, y: Array, penalties: list[Array]) -> Array:
    """The shortest θ that minimises ‖Φθ − Y‖² + Σ ‖Pθ‖²."""
    stacked = np.vstack([features, *penalties])
    targets = np.vstack([y, np.zeros((len(stacked) - len(y), y.shape[1]))])
    theta, _, rank, singular_values = np.linalg.lstsq(stacked, targets, rcond=1e-12)
    assert singular_values[rank - 1] > 1e-5 * singular_values[0], "the case is ill conditioned"
    return np.asarray(theta)


def sensitivity_rows(features: Function, points: Array) -> Array:
    """P such that ‖Pθ‖² is the sum of S² over the points."""
    jacobians = np.asarray(jax.vmap(jax.jacfwd(features))(points))
    return np.vstack([np.linalg.norm(u) * j.T for u, j in zip(points, jacobians, strict=True)])


def descend(
    loss: Callable[[Layers, Any], Any],
    start: Layers,
    batches: Iterable[list[int]],
    method: str,
    learning_rate: float,
) -> Layers:
    """One step of "sgd" or "adam" on each batch."""
    parameters = dict(start)
    first: Layers = dict.fromkeys(start, 0.0)
    second: Layers = dict.fromkeys(start, 0.0)
    for step, batch in enumerate(batches, 1):
        for name, traced in jax.grad(loss)(parameters, batch).items():
            direction = gradient = np.asarray(traced)
            if method == "adam":
                first[name] = 0.9 * first[name] + 0.1 * gradient
                second[name] = 0.999 * second[name] + 0.001 * gradient**2
                root = np.sqrt(second[name] / (1 - 0.999**step))
                direction = first[name] / (1 - 0.9**step) / (root + 1e-8)
            parameters[name] = parameters[name] - learning_rate * direction
    return parameters
