"""Runs the sweep of a config, predicts it, or opens one that has run."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from _sharplaw import native
from sharplaw import _errors, _progress
from sharplaw._config import Config, Machine, Path, Recipe, folder_of
from sharplaw._results import Results, frame

if TYPE_CHECKING:
    import pandas as pd


def run(
    config: Config,
    out: Path | None = None,
    *,
    overrides: Sequence[str] = (),
    threads: int | None = None,
    memory: int | str | None = None,
    data_dir: Path | None = None,
    offline: bool = False,
    progress: bool | None = None,
) -> Results:
    """Runs a sweep, as `sharplaw run` does.

    A cell that fails is warned of, and has its reason in the `status` column.

    Parameters
    ----------
    config
        The path of a config, or a dict of the same keys. In a dict, arrays and DataFrames can stand
        where paths go, and functions where formulas do.
    out
        A run folder to write, or to go on with. Without it nothing is written.
    overrides
        Each a `KEY=VALUE`, as `--set` takes.
    threads
        By default, the cores that the process may use.
    memory
        Bytes, or a size such as "4GiB". By default, most of what the process may use.
    data_dir
        The folder of datasets. By default `SHARPLAW_DATA_DIR`, else the user's cache.
    offline
        Whether to fail where a dataset would be downloaded.
    progress
        Whether to show a bar. By default it shows in terminals and notebooks, after a second.

    Raises
    ------
    ConfigError, DataError
        Before any work, and before anything is written.
    KeyboardInterrupt
        On Ctrl-C. `out` keeps the finished rows.
    """
    machine = Machine.of(threads, memory, data_dir, offline)
    recipe = Recipe.of(config, overrides)
    folder = None if out is None else folder_of("out", out)
    with _progress.bar(progress) as bar:
        tables = native.run(recipe, machine, folder, bar)
    _errors.warn(tables.warnings)
    return Results(tables, replace(recipe, text=tables.config, overrides=[]), machine)


def load(
    folder: Path,
    *,
    threads: int | None = None,
    memory: int | str | None = None,
    data_dir: Path | None = None,
    offline: bool = False,
) -> Results:
    """Reads the finished rows of a run folder, and writes nothing.

    The other parameters are those of `run`, and apply when `Results.model` fits a cell again.
    """
    machine = Machine.of(threads, memory, data_dir, offline)
    folder = folder_of("folder", folder)
    tables = native.load(folder)
    _errors.warn(tables.warnings)
    return Results(tables, Recipe(os.path.join(folder, "run.toml"), tables.config), machine)


def predict(
    config: Config,
    *,
    overrides: Sequence[str] = (),
    threads: int | None = None,
    memory: int | str | None = None,
    data_dir: Path | None = None,
    offline: bool = False,
    progress: bool | None = None,
) -> "pd.DataFrame":
    """The predictions for each cell without simulating, as `sharplaw predict` prints them.

    They are the closed form for S, or with `"extra": "prediction"` in `measure` those from each
    trial's data. Cells that have none are warned of. The parameters are those of `run`.
    """
    machine = Machine.of(threads, memory, data_dir, offline)
    recipe = Recipe.of(config, overrides)
    with _progress.bar(progress) as bar:
        csv, warnings = native.predict(recipe, machine, bar)
    _errors.warn(warnings)
    return frame(csv)
