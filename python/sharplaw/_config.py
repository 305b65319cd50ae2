"""From a dict with arrays and functions in it to the text of a config, which names them."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

from _sharplaw import native
from sharplaw import _arrays
from sharplaw._activation import Activation, is_manifest
from sharplaw._arrays import Array
from sharplaw._errors import ConfigError, DataError
from sharplaw._trace import trace

Path: TypeAlias = str | os.PathLike[str]
Config: TypeAlias = Mapping[str, Any] | Path

_DATA_ARRAYS = ("train_x", "train_y", "test_x", "test_y")
_FORMULAS = ("activation", "teacher", "formula")

# Deeper than any key lies. It stops a dict that holds itself.
_DEEPEST = 8
_MOST_THREADS = 4096
_LONGEST_LIST = 1_000_000


@dataclass(frozen=True)
class Machine:
    """What a run may use."""

    threads: int | None = None
    memory: str | None = None
    data_dir: Path | None = None
    offline: bool = False

    @staticmethod
    def of(threads: Any, memory: Any, data_dir: Path | None, offline: bool) -> "Machine":
        """Checks the arguments of these names."""
        if isinstance(memory, Real):
            memory = f"{memory:.0f}B"
        return Machine(
            checked_threads(threads),
            None if memory is None else str(memory),
            None if data_dir is None else folder_of("data_dir", data_dir),
            bool(offline),
        )


def path_of(name: str, path: Any) -> str:
    """The argument of this name as a path. There is no shell to expand its `~`."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise ConfigError(f"`{name}` is {path!r}; give a path")
    return os.path.expanduser(os.fsdecode(path))


def folder_of(name: str, path: Any) -> str:
    """The same, so that it holds after the working folder has changed."""
    return os.path.abspath(path_of(name, path))


def checked_threads(threads: Any) -> int | None:
    """A number of threads, or None for all the cores."""
    if threads is None:
        return None
    if not isinstance(threads, Integral) or not 1 <= int(threads) <= _MOST_THREADS:
        raise ConfigError(
            f"`threads` is {threads!r}; give a whole number from 1 to {_MOST_THREADS}, or None"
        )
    return int(threads)


@dataclass
class Recipe:
    """A config as the core reads it."""

    # The file. With a `text` it need not exist, and only messages and relative paths go by it.
    path: Path
    text: str | None = None
    overrides: list[str] = field(default_factory=list)
    # By the paths that stand for them in the text, where a run folder then keeps them.
    arrays: dict[str, Array] = field(default_factory=dict)
    functions: list[Activation] = field(default_factory=list)
    # The activations that were written out in place, which the text has among its plugins.
    _manifests: list[dict[str, Any]] = field(default_factory=list)

    @staticmethod
    def of(config: Config, overrides: Sequence[str] = (), name: str = "config") -> "Recipe":
        """That of a file, or of a dict that messages call `name`."""
        overrides = _checked_overrides(overrides)
        if isinstance(config, str | os.PathLike):
            return Recipe(path_of("config", config), overrides=overrides)
        if not isinstance(config, Mapping):
            raise ConfigError(f"a config is a dict or a path, and not a {type(config).__name__}")
        recipe = Recipe(name, overrides=overrides)
        table = recipe._table(config, "", 0)
        if recipe._manifests:
            plugins = table.get("plugins", [])
            plugins = plugins if isinstance(plugins, list) else [plugins]
            table["plugins"] = plugins + recipe._manifests
        recipe.text = native.to_toml(table)
        return recipe

    def with_arrays(self, value: Any) -> Any:
        """A config or a part of one, with the arrays in place of the paths that stand for them."""
        match value:
            case dict():
                return {key: self.with_arrays(item) for key, item in value.items()}
            case list():
                return [self.with_arrays(item) for item in value]
        return self.arrays.get(value, value)

    def _table(self, table: Mapping[Any, Any], place: str, depth: int) -> dict[str, Any]:
        given = {key: value for key, value in table.items() if value is not None}
        section = place.partition("[")[0]
        if section == "data":
            given |= self._data_arrays(given, place)
        if section == "model" and _is_array(given.get("weights", "")):
            weights = _arrays.points(f"{place}.weights", given["weights"])
            given["weights"] = self._name("weights", weights)
        plain = {}
        for key, value in given.items():
            if not isinstance(key, str):
                raise ConfigError(f"{place or 'the config'} has the key {key!r}, which is not text")
            plain[key] = self._plain(value, key, f"{place}.{key}".lstrip("."), depth + 1)
        return plain

    def _plain(self, value: Any, key: str, place: str, depth: int) -> Any:
        """`value` in the types that TOML has."""
        if depth > _DEEPEST:
            raise ConfigError(f"{place} lies deeper than any key")
        if callable(value) and key in _FORMULAS:
            return trace(value, place)
        if hasattr(value, "__array__"):
            if np.ndim(value) > 1:
                raise ConfigError(
                    f"{place} cannot be an array of the shape {np.shape(value)}; points go in "
                    "`train_x` and `test_x` of the data, and neurons in `weights` of the model"
                )
            value = np.asarray(value).tolist()
        match value:
            case bool() | str():
                return value
            case Integral() if abs(int(value)) < 2**63:
                return int(value)
            case Integral():
                raise ConfigError(f"{place} is too large")
            case Real():
                return float(value)
            case os.PathLike():
                return path_of(place, value)
            case Mapping() if key == "activation" and is_manifest(value):
                self._manifests.append(self._table(value, place, depth))
                return value.get("name", "")
            case Mapping():
                return self._table(value, place, depth)
            case list() | tuple() | range():
                return self._list(value, key, place, depth)
            case Activation() if key == "activation":
                return self._function(value, place)
        raise ConfigError(f"{place} is of the type {type(value).__name__}, which it cannot be")

    def _list(self, items: Sequence[Any], key: str, place: str, depth: int) -> list[Any]:
        if items[_LONGEST_LIST:]:
            raise ConfigError(f"{place} has more than {_LONGEST_LIST} values")
        plain = [self._plain(item, key, f"{place}[{i}]", depth + 1) for i, item in enumerate(items)]
        # The config would take the two for one.
        others = [own for item, own in zip(items, plain) if not isinstance(item, Activation)]
        names = [own.get("name") if isinstance(own, dict) else own for own in others]
        for item in items:
            if isinstance(item, Activation) and item.name in names:
                raise ConfigError(f"{place} has two activations called {item.name}; rename one")
        return plain

    def _function(self, activation: Activation, place: str) -> str:
        if activation not in self.functions:
            if any(known.name == activation.name for known in self.functions):
                raise ConfigError(f"{place} is a second activation called {activation.name}")
            self.functions.append(activation)
        return activation.name

    def _data_arrays(self, data: dict[str, Any], place: str) -> dict[str, str]:
        """The paths that stand for the arrays of a table of data."""
        given = {key: data[key] for key in _DATA_ARRAYS if key in data and _is_array(data[key])}
        names = {key: f"{place}.{key}" for key in _DATA_ARRAYS}
        if _is_array(data.get("train", "")) or _is_array(data.get("test", "")):
            given = _split_frames(data, place)
            names = {key: f"{place}.{key[:-2]}" for key in given}
            names |= {key: f"the labels of {name}" for key, name in names.items() if "_y" in key}
        if not given:
            return {}
        needed = _DATA_ARRAYS if {"test_x", "test_y"} & {*data, *given} else _DATA_ARRAYS[:2]
        for key in needed:
            if key not in given:
                raise ConfigError(f"{place} has arrays, so it needs one as `{key}` too")
        if "test_x" in given:
            columns = _arrays.column_names(given["train_x"])
            _arrays.check_columns(names["test_x"], given["test_x"], columns)
        arrays = {key: _arrays.numbers(names[key], array) for key, array in given.items()}
        _check_shapes(arrays, names)
        return {key: self._name(key, array) for key, array in arrays.items()}

    def _name(self, key: str, array: Array) -> str:
        digest = hashlib.sha256(repr(array.shape).encode())
        digest.update(array.data)
        path = f"inputs/{key}-{digest.hexdigest()[:16]}.npy"
        # The results fit their models from it later, whatever has become of the user's own.
        self.arrays[path] = array.copy()
        return path


def manifest_text(manifest: Mapping[str, Any]) -> str:
    """The TOML of an activation's manifest."""
    return native.to_toml(Recipe("activation")._table(manifest, "activation", 0))


def _checked_overrides(overrides: Any) -> list[str]:
    items = [overrides] if isinstance(overrides, str) else overrides
    if not isinstance(items, Sequence) or not all(isinstance(item, str) for item in items):
        raise ConfigError(f'`overrides` is {overrides!r}; give a list such as ["trials=3"]')
    return list(items)


def _is_array(value: Any) -> bool:
    return not isinstance(value, str | os.PathLike)


def _split_frames(data: dict[str, Any], place: str) -> dict[str, Any]:
    """Takes the DataFrames `train` and `test` out of `data`, as points and labels."""
    if any(key in data for key in _DATA_ARRAYS):
        raise ConfigError(f"{place} has both `train` and `train_x` or the like; keep one form")
    if "label" not in data:
        raise ConfigError(f"{place} needs `label`, the name or the index of the column of labels")
    label = data.pop("label")
    drop = data.pop("drop", [])
    drop = drop if isinstance(drop, list | tuple) else [drop]
    arrays = {}
    for part in ("train", "test"):
        if part not in data:
            continue
        frame = data.pop(part)
        if not hasattr(frame, "iloc") or frame.ndim != 2:
            raise ConfigError(f"{place}.{part} must be a DataFrame; arrays go in `{part}_x`")
        left_out = [_column(frame, column, f"{place}.{part}") for column in [label, *drop]]
        kept = [index for index in range(frame.shape[1]) if index not in left_out]
        arrays[f"{part}_x"] = frame.iloc[:, kept]
        arrays[f"{part}_y"] = frame.iloc[:, left_out[:1]]
    return arrays


def _column(frame: Any, column: Any, name: str) -> int:
    """The index of a column that is given by its name or its index."""
    names = list(frame.columns)
    if isinstance(column, Integral) and -len(names) <= int(column) < len(names):
        index = int(column) % len(names)
        if column in names and names[index] != column:
            raise ConfigError(
                f"{column} is the index of one column of {name} and the name of another; give the "
                "columns names that are text"
            )
        return index
    if not isinstance(column, str) or names.count(column) != 1:
        raise ConfigError(f"{name} has no single column {column!r}; its columns are {names}")
    return names.index(column)


def _check_shapes(arrays: dict[str, Array], names: dict[str, str]) -> None:
    for x, y in (_DATA_ARRAYS[:2], _DATA_ARRAYS[2:]):
        if x not in arrays:
            continue
        shape = arrays[x].shape
        if len(shape) == 0 or 0 in shape:
            raise DataError(f"{names[x]} has the shape {shape}, and must have a point in each row")
        if shape[1:] != arrays["train_x"].shape[1:]:
            raise DataError(
                f"{names[x]} has the shape {shape}, and {names['train_x']} "
                f"{arrays['train_x'].shape}; give their points the same axes"
            )
        if arrays[y].shape not in (shape[:1], (shape[0], 1)):
            raise DataError(
                f"{names[y]} has the shape {arrays[y].shape}, and must have one label for each of "
                f"the {shape[0]} rows of {names[x]}; for one-hot labels, pass y.argmax(axis=1) and "
                'set `classes` to "all"'
            )
