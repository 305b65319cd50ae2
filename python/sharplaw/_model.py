"""What can be asked of a fitted model."""

# So `help` shows `ArrayLike`, and not the lines that it stands for.
from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from _sharplaw import native
from sharplaw import _arrays
from sharplaw._activation import Activation
from sharplaw._arrays import Array
from sharplaw._config import Recipe, checked_threads
from sharplaw._errors import ConfigError, DataError


class _NotFitted(ValueError, AttributeError):
    """Stands for scikit-learn's NotFittedError, in a program that has not imported it."""


class Predictor:
    """A function f from d inputs to C outputs. Its methods take T points, one a row."""

    threads: int | None
    n_features_in_: int
    _fitted: native.Model
    _function: Activation | None
    # Whether its one output goes without an axis of its own.
    _is_scalar: bool
    _columns: list[Any] | None

    def predict(self, X: ArrayLike) -> Array:
        """f at each point, in the shape (T,), or (T, C) with several outputs."""
        values = self._model().values(self._points("X", X), self._threads())
        return self._by_output(_finite("f", values))

    def gradient(self, X: ArrayLike) -> Array:
        """∇f with respect to each point, in the shape (T, d), or (T, C, d) with several outputs."""
        gradients = self._model().gradients(self._points("X", X), self._threads())
        return self._by_output(_finite("the gradient", gradients))

    def sensitivity(self, X: ArrayLike) -> Array:
        """S = ‖z‖·‖∇f(z)‖ at each point, in the shape (T,).

        With several outputs it takes the operator norm of the Jacobian. With `scale="sqrt_d"` it
        has √d for ‖z‖.
        """
        return _finite("S", self._model().sensitivities(self._points("X", X), self._threads()))

    def kernel(self, X: ArrayLike, Y: ArrayLike | None = None) -> Array:
        """K(x, y) for each row x of `X` and each row y of `Y`, which is `X` by default.

        That of a trained network is the tangent kernel that it starts with.
        """
        model = self._model()
        left = self._points("X", X)
        right = left if Y is None else self._points("Y", Y)
        return _finite("the kernel", model.kernel(left, right, self._threads()))

    def attack(
        self,
        X: ArrayLike,
        delta: float | str | None = None,
        *,
        epsilon: float | str | None = None,
        norm: str = "l2",
        bounds: Sequence[float] | None = None,
        y: ArrayLike | None = None,
    ) -> Array:
        """The worst point that a search finds near each point, in the shape (T, d).

        Parameters
        ----------
        delta, epsilon
            The budget, as a share of ‖z‖ or as a radius. Give one of them.
        norm
            The ball: "l2" or "linf".
        bounds
            The least and the largest value of a coordinate.
        y
            Labels of ±1, in the shape of `predict`. With them the worst point has the least margin,
            and without them the largest change in f.
        """
        model = self._model()
        z = self._points("X", X)
        if delta is None and epsilon is None:
            raise ConfigError("an attack needs a budget: give `delta` or `epsilon`")
        measure = {"delta": delta, "epsilon": epsilon, "norm": norm, "bounds": bounds}
        # Only [measure] is read, and the rest makes a config of it.
        config = {
            "data": {"source": "cube", "d": 1, "n": 1},
            "model": {"kind": "rf", "activation": "x", "k": 1},
            "measure": {"extra": "attack", **measure},
        }
        recipe = Recipe.of(config, name="attack")
        labels = None if y is None else _signed_labels(y, len(z), model.outputs)
        return model.attack(z, labels, recipe, self._threads())

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """R², the share of the labels' variance that f explains, averaged over the outputs."""
        predicted = self.predict(X)
        labels = _arrays.labels(y, len(predicted))
        if labels.size != predicted.size or labels.size == 0:
            raise DataError(f"y has the shape {labels.shape}, and f has {predicted.shape}")
        labels = labels.reshape(len(labels), -1)
        errors = np.mean((predicted.reshape(labels.shape) - labels) ** 2, axis=0)
        variances = np.var(labels, axis=0)
        # As in scikit-learn, constant labels score 1 if they are met exactly, and else 0.
        unexplained = np.divide(errors, variances, out=np.sign(errors), where=variances > 0)
        return float(np.mean(1 - unexplained))

    def arrays(self) -> dict[str, Array]:
        """Its data and its parameters, named as `save` names them: `X`, `Y`, `W`, `alpha` and so on.

        A cell's model also has the trial's test points `Z`, and `test_Y`.
        """
        return self._model().arrays(self._threads())

    def _keep(self, fitted: native.Model, functions: Sequence[Activation]) -> None:
        self._fitted = fitted
        self._function = next((own for own in functions if own.name == fitted.function), None)
        self.n_features_in_ = fitted.d

    def _model(self) -> native.Model:
        if not hasattr(self, "_fitted"):
            error = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", _NotFitted)
            raise error(f"this {type(self).__name__} is not fitted yet; call `fit` first")
        return self._fitted

    def _threads(self) -> int | None:
        return checked_threads(self.threads)

    def _points(self, name: str, given: ArrayLike) -> Array:
        points = _arrays.points(name, given)
        if points.shape[1] != self.n_features_in_:
            raise DataError(
                f"{name} has {points.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        _arrays.check_columns(name, given, self._columns)
        return points

    def _by_output(self, array: Array) -> Array:
        return array[:, 0] if self._is_scalar else array

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        if "_fitted" in state:
            state["_fitted"] = self._fitted.state()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_fitted" in state:
            header, arrays = state["_fitted"]
            arrays = {name: _arrays.numbers(name, array) for name, array in arrays.items()}
            self._fitted = native.restore(header, arrays, self._function, self._threads())


class Featurizer(Predictor):
    """A model that may have features to give."""

    def transform(self, X: ArrayLike) -> Array:
        """The features Φ of random features at each point, in the shape (T, k)."""
        return self._model().features(self._points("X", X), self._threads())


class Model(Featurizer):
    """The fitted model of one cell, from `Results.model`. It takes points as they are after
    `preprocess`, like those of its `arrays`."""

    def __init__(
        self, fitted: native.Model, functions: Sequence[Activation], threads: int | None
    ) -> None:
        self._keep(fitted, functions)
        self._is_scalar = fitted.outputs == 1
        self._columns = None
        self.threads = threads

    def __repr__(self) -> str:
        return f"<sharplaw.Model: {self._fitted.description}>"


def _finite(what: str, array: Array) -> Array:
    is_finite = np.isfinite(array)
    if not is_finite.all():
        row = np.unravel_index(is_finite.argmin(), array.shape)[0]
        raise ArithmeticError(f"{what} overflows at row {row} of X")
    return array


def _signed_labels(y: ArrayLike, count: int, outputs: int) -> Array:
    labels = _arrays.labels(y, count)
    if labels.size != count * outputs:
        raise DataError(f"y has the shape {labels.shape}, and f has {outputs} for each point")
    rows = labels.reshape(count, outputs)
    is_wrong = (np.abs(rows) != 1).any(axis=1) | ((outputs > 1) & ((rows == 1).sum(axis=1) != 1))
    if is_wrong.any():
        raise DataError(
            f"y[{is_wrong.argmax()}] names no class: a label is +1 or −1, and with several outputs "
            "a row has +1 at its class and −1 elsewhere"
        )
    return labels
