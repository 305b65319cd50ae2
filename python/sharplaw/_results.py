"""What a sweep measured."""

import base64
import html
import io
from functools import cached_property
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from _sharplaw import native
from sharplaw import _errors
from sharplaw._activation import Activation
from sharplaw._config import Machine, Recipe
from sharplaw._errors import ConfigError
from sharplaw._model import Model
from sharplaw._trace import trace

if TYPE_CHECKING:
    import pandas as pd

# What users name stays text, even if it is "1" or "NA".
_TEXT_COLUMNS = ("data", "activation", "teacher")

_MOST_ROWS_SHOWN = 20


def frame(csv: bytes) -> "pd.DataFrame":
    """One of sharplaw's CSV files, with every digit."""
    import pandas as pd

    # Before 3.1 the default drops digits, and from then on the option is deprecated.
    is_exact = np.lib.NumpyVersion(pd.__version__) >= "3.1.0"
    options: dict[str, Any] = {} if is_exact else {"float_precision": "round_trip"}
    table: pd.DataFrame = pd.read_csv(
        io.BytesIO(csv),
        dtype=dict.fromkeys(_TEXT_COLUMNS, str),
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
        **options,
    )
    return table


class Results:
    """The results of `run` or `load`. In a notebook they show as their figures and their cells.

    Attributes
    ----------
    warnings
        What to know before trusting them, such as that digits are lost.
    notes
        How each table of data was read.
    """

    def __init__(self, tables: native.Tables, recipe: Recipe, machine: Machine) -> None:
        self._tables = tables
        self._recipe = recipe
        self._machine = machine
        self._fingerprint = tables.fingerprint
        self.warnings: list[str] = tables.warnings
        self.notes: list[str] = tables.notes

    @cached_property
    def rows(self) -> "pd.DataFrame":
        """Each cell in each trial, as `results.csv`."""
        return frame(self._tables.sheet("results.csv"))

    @cached_property
    def cells(self) -> "pd.DataFrame":
        """Each cell's means, standard deviations and standard errors, as `summary.csv`."""
        return frame(self._tables.sheet("summary.csv"))

    @cached_property
    def fits(self) -> "pd.DataFrame":
        """The exponents of the metrics in the sizes, as `fits.csv`."""
        return frame(self._tables.sheet("fits.csv"))

    @cached_property
    def figures(self) -> dict[str, bytes]:
        """The contents of the files of `figures/`, by names such as "sensitivity_vs_k.pdf"."""
        files, warnings = self._tables.figures()
        new = [warning for warning in warnings if warning not in self.warnings]
        self.warnings += new
        _errors.warn(new)
        return dict(files)

    def model(self, /, *, trial: int = 0, **cell: Any) -> Model:
        """The fitted model of one cell, which is fitted again from the same draws.

        Parameters
        ----------
        trial
            The trial, from 0.
        **cell
            Values of the columns of `rows`, enough to leave one model: `activation="tanh", k=400`.
        """
        if not isinstance(trial, Integral) or not 0 <= trial < 2**63:
            raise ConfigError(f"`trial` is {trial!r}; give a whole number of 0 or more")
        # A config calls it `kind`, and its column is `model`.
        wanted = [
            ("model" if name == "kind" else name, _as_in_table(name, value))
            for name, value in cell.items()
        ]
        fitted = native.refit(self._recipe, self._machine, self._fingerprint, wanted, trial)
        _errors.warn(fitted.warnings)
        return Model(fitted, self._recipe.functions, self._machine.threads)

    def __getstate__(self) -> dict[str, Any]:
        made = {name: getattr(self, name) for name in ("rows", "cells", "fits", "figures")}
        return {**vars(self), **made, "_tables": None}

    def __repr__(self) -> str:
        return f"<sharplaw.Results: {len(self.rows)} rows of {len(self.cells)} cells>"

    def _repr_html_(self) -> str:
        parts = []
        for name, contents in self.figures.items():
            if name.endswith(".svg"):
                source = f"data:image/svg+xml;base64,{base64.b64encode(contents).decode()}"
                parts.append(f'<div><img alt="{html.escape(name)}" src="{source}"></div>')
        parts.append(self.cells.to_html(max_rows=_MOST_ROWS_SHOWN, na_rep=""))
        return "\n".join(parts)


def _as_in_table(name: str, value: Any) -> str | float | None:
    match value:
        case None | str():
            return value
        case bool() | np.bool_():
            return str(value).lower()
        case Real():
            # A DataFrame has NaN where a column does not apply.
            return None if np.isnan(float(value)) else float(value)
        case Activation():
            return value.name
        case _ if callable(value):
            return trace(value, name)
    raise ConfigError(f"`{name}` is {value!r}; give one value, as its column has it")
