"""The forms that an activation takes."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from _sharplaw import native
from sharplaw import _trace
from sharplaw._arrays import Array
from sharplaw._errors import ConfigError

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
    bodies = (activation.get("formula"), activation.get("library"))
    return any(isinstance(body, str | os.PathLike) or callable(body) for body in bodies)
