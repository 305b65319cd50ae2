"""Searches for the activation that serves one task best."""

import html
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from _sharplaw import native
from sharplaw import _errors, _progress
from sharplaw._config import Config, Machine, Path, Recipe, folder_of
from sharplaw._results import frame

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class SearchResults:
    """What `search` has found. In a notebook it shows as its verdict and its comparison.

    Attributes
    ----------
    winner
        The best activation, as the manifest of `winner.toml`. Any `activation` takes it.
    ridge
        Its ridge.
    verdict
        What was found, in sentences.
    comparison
        The winner and the best standard activations, on trials that the search never saw.
    candidates, standards
        Every candidate, and every standard activation, as the search scored it.
    experiment
        A config for `run`, of the winner at its ridge.
    warnings
        What to know before trusting it.
    """

    winner: dict[str, Any]
    ridge: float
    verdict: list[str]
    comparison: "pd.DataFrame"
    candidates: "pd.DataFrame"
    standards: "pd.DataFrame"
    experiment: dict[str, Any]
    warnings: list[str]

    def __repr__(self) -> str:
        return f"<sharplaw.SearchResults: {self.verdict[0]}>"

    def _repr_html_(self) -> str:
        sentences = "".join(f"<p>{html.escape(sentence)}</p>" for sentence in self.verdict)
        return sentences + self.comparison.to_html(na_rep="")


def search(
    config: Config,
    out: Path | None = None,
    *,
    overrides: Sequence[str] = (),
    threads: int | None = None,
    memory: int | str | None = None,
    data_dir: Path | None = None,
    offline: bool = False,
    progress: bool | None = None,
) -> SearchResults:
    """Searches for the best activation, as `sharplaw search` does.

    The config has a `search` table, and no activation. `out` is a folder to write, or to go on with.
    The other parameters are those of `run`.

    Raises
    ------
    ConfigError
        Also if no candidate meets the constraints.
    """
    machine = Machine.of(threads, memory, data_dir, offline)
    recipe = Recipe.of(config, overrides)
    folder = None if out is None else folder_of("out", out)
    with _progress.bar(progress) as bar:
        found = native.search(recipe, machine, folder, bar)
    _errors.warn(found["warnings"])
    winner = tomllib.loads(found["winner"])
    experiment = recipe.with_arrays(tomllib.loads(found["experiment"]))
    experiment["model"]["activation"] = winner
    del experiment["plugins"]
    tables = {name: frame(found[name]) for name in ("comparison", "candidates", "standards")}
    return SearchResults(**{**found, **tables, "winner": winner, "experiment": experiment})
