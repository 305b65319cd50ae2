"""The standard activations, and what the theory says of any activation."""

import json
import os
from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

from _sharplaw import native
from sharplaw import _trace
from sharplaw._activation import Activation, ActivationLike, is_manifest
from sharplaw._config import manifest_text, path_of
from sharplaw._errors import ConfigError

if TYPE_CHECKING:
    import pandas as pd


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
        manifest = manifest_text(params)
        params = {"name": params.get("name")}
    subject = params.pop("name", None)
    if isinstance(subject, os.PathLike):
        subject = path_of("activation", subject)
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
