"""Activations: a user's own functions, the standard ones, and what the theory says of each."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeAlias

from _sharplaw import native
from sharplaw import _trace
from sharplaw._arrays import Array
from sharplaw._errors import ConfigError

if TYPE_CHECKING:
    import pandas as pd

_PARTS = ("f", "first", "second")


@dataclass(frozen=True)
class Activation:
    """An activation that cannot be traced into a formula, with its derivatives.

    Each function takes a vector of float64 and returns its values there. It must be pure, and is
    called from several threads. The derivatives are checked against central differences at once.

    Parameters
    ----------
    name
        What results call it: a letter, then letters, digits, `_` or `-`.
    f, first, second
        φ, φ′ and φ″.
    """

    name: str
    f: Callable[[Array], Any] = field(repr=False)
    first: Callable[[Array], Any] = field(repr=False)
    second: Callable[[Array], Any] = field(repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise ConfigError(f"an Activation starts with its name, and not with {self.name!r}")
        for part in _PARTS:
            if not callable(getattr(self, part)):
                raise ConfigError(f"`{part}` of the activation {self.name} must be a function")
        native.verify(self)

    def _evaluate(self, order: int, x: Array) -> Array:
        name = f"`{_PARTS[order]}` of the activation {self.name}"
        try:
            return _trace.values(getattr(self, _PARTS[order]), name, x)
        except Exception as error:
            error.add_note(f"sharplaw called {name} on x from {x.min():.6g} to {x.max():.6g}.")
            raise


ActivationLike: TypeAlias = str | Mapping[str, Any] | Activation | Callable[[Array], Any]


def is_manifest(activation: Mapping[str, Any]) -> bool:
    """Whether a dict defines an activation, and does not just name one."""
    return any(isinstance(activation.get(key), str | os.PathLike) for key in ("formula", "library"))


def inspect(activation: ActivationLike | os.PathLike[str]) -> dict[str, Any]:
    """Profiles an activation, and says which theorem covers it.

    Parameters
    ----------
    activation
        A name, a formula, a function, an `Activation`, a dict of a `name` and its parameters, or a
        manifest as a dict or a path.

    Returns
    -------
    What `sharplaw inspect --json` prints: the parity, moments, Hermite coefficients, Lipschitz
    constants and kinks, and a verdict on each assumption and theorem.
    """
    params: dict[str, Any] = (
        dict(activation) if isinstance(activation, Mapping) else {"name": activation}
    )
    manifest = None
    if is_manifest(params):
        manifest = native.to_toml(params)
        params = {"name": params.get("name")}
    subject = params.pop("name", None)
    if isinstance(subject, os.PathLike):
        subject = os.fspath(subject)
    elif callable(subject):
        subject = _trace.trace(subject, "activation")
    if not isinstance(subject, str | Activation):
        raise ConfigError(
            f"{activation!r} is no activation: give a name, a formula, a function, an Activation, "
            "or a dict with a `name`"
        )
    for key, value in params.items():
        if not isinstance(value, Real) or isinstance(subject, Activation):
            raise ConfigError(f"this activation cannot take {value!r} as its parameter {key!r}")
    heading, profile = json.loads(native.inspect(subject, params, manifest))
    return {**heading, **profile}


def activations() -> "pd.DataFrame":
    """The activations that have a name: the standard ones, and those of `SHARPLAW_PLUGINS`.

    Returns
    -------
    A row for each, with its `name`, `formula`, default `params`, `description` and `origin`.
    """
    import pandas as pd

    return pd.DataFrame(json.loads(native.activations()))
