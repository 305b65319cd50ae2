"""Exceptions and warnings."""

import warnings
from collections.abc import Sequence

# A sweep can find a different thing to say of each cell.
_MOST_WARNINGS = 20


class ConfigError(ValueError):
    """A config, a parameter or an activation is wrong, in itself or for the data."""


class DataError(ValueError):
    """Points, labels, weights or a run folder cannot be read or used."""


class SharplawWarning(UserWarning):
    """Something to know before trusting a result, such as that digits are lost."""


def warn(messages: Sequence[str]) -> None:
    """Warns at the line that called the caller."""
    for message in messages[:_MOST_WARNINGS]:
        warnings.warn(message, SharplawWarning, stacklevel=3)
    if len(messages) > _MOST_WARNINGS:
        more = "there are more warnings, which the results' `warnings` lists"
        warnings.warn(more, SharplawWarning, stacklevel=3)
