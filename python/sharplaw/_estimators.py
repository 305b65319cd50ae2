"""Models that follow scikit-learn's conventions. Their parameters are the keys of a config."""

# So `help` shows `ArrayLike`, and not the lines that it stands for.
from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from _sharplaw import native
from sharplaw import _arrays, _errors
from sharplaw._activation import ActivationLike
from sharplaw._arrays import Array
from sharplaw._config import Machine, Recipe
from sharplaw._errors import ConfigError, DataError
from sharplaw._model import Featurizer, Predictor
from sharplaw._trace import trace

# The parameters that are not keys of [model], by their tables.
_SOLVER = (
    *("ridge", "method", "precision", "max_steps", "tolerance"),
    *("gradient_penalty", "penalty_points"),
    *("learning_rate", "batch", "epochs", "train_delta", "train_epsilon"),
)
_MEASURE = ("scale", "norm", "bounds")


def _picklable(activation: Any) -> Any:
    """The formula of a lambda or a local function, which pickle cannot name."""
    if "<" in getattr(activation, "__qualname__", ""):
        with suppress(ConfigError):
            return trace(activation, "activation")
    return activation


@dataclass(eq=False, repr=False, kw_only=True)
class _Estimator(Predictor):
    _kind: ClassVar[str]

    normalize: bool = False
    weights: ArrayLike | None = None
    precision: str = "auto"
    scale: str = "norm"
    seed: int = 0
    threads: int | None = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fits the model as an experiment would fit one cell, with the neurons of its first trial.

        Parameters
        ----------
        X
            n points, one a row, of a length of about √d.
        y
            Their labels, in the shape (n,), or (n, C) for several outputs.
        """
        points = _arrays.points("X", X)
        if len(points) == 0:
            raise DataError(f"X has the shape {points.shape}, and a fit needs at least one point")
        labels = _arrays.labels(y, len(points))
        recipe = Recipe.of(self._config(len(points)), name=type(self).__name__)
        fitted = native.fit(recipe, Machine(self._threads()), points, labels)
        self._keep(fitted, recipe.functions)
        self._is_scalar = labels.ndim == 1
        self._columns = _arrays.column_names(X)
        _errors.warn(fitted.warnings)
        return self

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The columns of the DataFrame that it was fitted to, if their names are text."""
        if not self._columns or not all(isinstance(name, str) for name in self._columns):
            raise AttributeError("it was not fitted to a DataFrame with named columns")
        return np.array(self._columns, dtype=object)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Its parameters, by name."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        """Sets parameters for the next `fit`."""
        known = self.get_params()
        for name in params:
            if name not in known:
                raise ConfigError(
                    f"{type(self).__name__} has no parameter `{name}`; it has {', '.join(known)}"
                )
        vars(self).update(params)
        return self

    def _changed_params(self) -> dict[str, Any]:
        changed = {}
        for field in fields(self):
            value = getattr(self, field.name)
            if not (np.isscalar(value) or value is None) or value != field.default:
                changed[field.name] = value
        return changed

    def _config(self, n: int) -> dict[str, Any]:
        # A config refuses a key that its cell does not read, even at its default.
        params = self._changed_params()
        params.pop("threads", None)
        seed = params.pop("seed", 0)
        if seed is None:
            raise ConfigError("`seed` is None; every draw is seeded, so give a whole number")
        solver = {key: params.pop(key) for key in _SOLVER if key in params}
        measure = {key: params.pop(key) for key in _MEASURE if key in params}
        required = {key: getattr(self, key) for key in ("activation", "k")}
        return {
            "seed": seed,
            # The arrays take the place of these files.
            "data": {"source": "files", "train_x": "X", "train_y": "y", "n": n},
            "model": {"kind": self._kind, **required, **params},
            "solver": solver,
            "measure": measure,
        }

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        activation = state["activation"]
        if isinstance(activation, Mapping) and "formula" in activation:
            state["activation"] = {**activation, "formula": _picklable(activation["formula"])}
        else:
            state["activation"] = _picklable(activation)
        return state

    def __repr__(self) -> str:
        params = (f"{name}={value!r}" for name, value in sorted(self._changed_params().items()))
        return f"{type(self).__name__}({', '.join(params)})"

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type="regressor",
            target_tags=TargetTags(required=True, multi_output=True),
            regressor_tags=RegressorTags(),
            transformer_tags=TransformerTags() if isinstance(self, Featurizer) else None,
        )


@dataclass(eq=False, repr=False, kw_only=True)
class _Deep(_Estimator):
    depth: int = 1
    weight_scale: float = 1.0
    bias: float = 0.0


@dataclass(eq=False, repr=False, kw_only=True)
class _Solved(_Estimator):
    ridge: float = 0.0
    method: str = "direct"
    max_steps: int | None = None
    tolerance: float | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class _Trained(_Estimator):
    learning_rate: float = 1e-3
    batch: int | None = None
    epochs: int = 100
    train_delta: float = 0.0
    train_epsilon: float | str = 0.0
    norm: str = "l2"
    bounds: Sequence[float] | None = None


@dataclass(eq=False, repr=False)
class _Layer:
    activation: ActivationLike = "tanh"
    k: int | float | str = 1000


@dataclass(eq=False, repr=False, kw_only=True)
class RandomFeatures(_Trained, _Solved, _Deep, _Layer, Featurizer):
    """f(z) = θᵀφ(Wz), with W drawn and θ fitted: the kind `rf`.

    Parameters
    ----------
    activation
        A name, a formula, a function, an `Activation`, or a dict: a manifest, or a `name` and
        its parameters.
    k
        The width, or "inf".
    ridge
        Adds ridge·k·‖θ‖² to the sum of squared errors. Without it θ is the shortest that fits.
    seed, threads
        The seed of every draw, and the threads to compute on.
    depth, weight_scale, bias, normalize, weights
        As in a config's `[model]`.
    method, max_steps, tolerance, gradient_penalty, penalty_points
        As in `[solver]`.
    learning_rate, batch, epochs, precision, train_delta, train_epsilon
        As in `[solver]`, with `method="sgd"` or `"adam"`.
    scale, norm, bounds
        As in `[measure]`. The last two shape adversarial training.
    """

    _kind = "rf"

    gradient_penalty: float = 0.0
    penalty_points: int | None = None

    def fit_transform(self, X: ArrayLike, y: ArrayLike) -> Array:
        """`fit`, and then `transform` of the same points."""
        return self.fit(X, y).transform(X)


@dataclass(eq=False, repr=False, kw_only=True)
class NeuralTangent(_Solved, _Layer):
    """The 2kd tangent features of a two-layer network, z ⊗ φ′(Wz) and their negatives: the kind `ntk`.

    Parameters
    ----------
    activation
        A name, a formula, a function, an `Activation`, or a dict: a manifest, or a `name` and
        its parameters.
    k
        The width, or "inf".
    ridge
        Adds ridge·2kd·‖θ‖² to the sum of squared errors. Without it θ is the shortest that fits.
    seed, threads
        The seed of every draw, and the threads to compute on.
    normalize, weights, method, max_steps, tolerance, precision, scale
        As in a config.
    """

    _kind = "ntk"


@dataclass(eq=False, repr=False, kw_only=True)
class MLPTangent(_Solved, _Deep, _Layer):
    """The tangent features of an `MLP` at its start: the kind `mlp_ntk`.

    Parameters
    ----------
    activation
        A name, a formula, a function, an `Activation`, or a dict: a manifest, or a `name` and
        its parameters.
    k
        The width of every hidden layer, or "inf".
    ridge
        What is added to the diagonal of the kernel.
    seed, threads
        The seed of every draw, and the threads to compute on.
    depth, weight_scale, bias, normalize, weights, method, max_steps, tolerance, precision, scale
        As in a config.
    """

    _kind = "mlp_ntk"


@dataclass(eq=False, repr=False, kw_only=True)
class MLP(_Trained, _Deep, _Layer):
    """An ordinary network with every layer trained: the kind `mlp`.

    Parameters
    ----------
    activation
        A name, a formula, a function, an `Activation`, or a dict: a manifest, or a `name` and
        its parameters.
    k
        The width of every hidden layer.
    seed, threads
        The seed of every draw, and the threads to compute on.
    depth, weight_scale, bias, normalize, weights, output_scale, parametrization, zero_start
        As in a config's `[model]`.
    method, learning_rate, batch, epochs, precision, train_delta, train_epsilon
        As in `[solver]`.
    scale, norm, bounds
        As in `[measure]`. The last two shape adversarial training.
    """

    _kind = "mlp"

    method: str = "adam"
    output_scale: float = 1.0
    parametrization: str = "standard"
    zero_start: bool = False
