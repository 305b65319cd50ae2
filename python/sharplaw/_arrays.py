"""Checks a user's arrays, and gives them the one layout that the core takes.

Some messages hold phrases that scikit-learn's checks look for.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sharplaw._errors import DataError

Array: TypeAlias = NDArray[np.float64]


class _WrongType(DataError, TypeError):
    """An entry is of a type that is no number."""


def numbers(name: str, given: Any) -> Array:
    """`given` as finite doubles in C order. It may share its memory with `given`."""
    if hasattr(type(given), "nnz"):
        raise DataError(f"{name} is a sparse matrix, and must be dense; pass {name}.toarray()")
    columns = column_names(given)
    if np.ma.is_masked(given):
        place = _place(name, np.argwhere(np.ma.getmaskarray(given))[0], columns)
        raise DataError(f"{place} is masked; fill or drop what is missing")
    # A frame whose columns differ in type would otherwise go through objects, one at a time.
    if columns and all(
        getattr(dtype, "kind", "O") in "biuf" for dtype in getattr(given, "dtypes", [None])
    ):
        given = given.to_numpy(np.float64, na_value=np.nan)
    try:
        array = np.asarray(given)
    except ValueError as cause:
        raise DataError(f"{name} is not an array with rows of one length: {cause}") from None
    # bfloat16 and its like are of no kind that NumPy has.
    if array.dtype.kind == "V" and np.can_cast(array.dtype, np.float64):
        array = array.astype(np.float64)
    if array.dtype.kind == "c":
        raise DataError(f"Complex data not supported: {name} has the dtype {array.dtype}")
    if array.dtype.kind in "mMV":
        raise DataError(f"{name} has the dtype {array.dtype}, and must hold real numbers")
    if array.dtype.kind not in "biuf":
        # One word in a list would have turned its numbers into text too.
        array = _of_objects(name, np.asarray(given, dtype=object), columns)
    with np.errstate(over="ignore"):
        array = np.asarray(array, dtype=np.float64, order="C")
    is_finite = np.isfinite(array)
    if not is_finite.all():
        index = np.unravel_index(is_finite.argmin(), array.shape)
        value = "NaN" if np.isnan(array[index]) else array[index]
        raise DataError(f"{_place(name, index, columns)} is {value}; every value must be finite")
    return np.require(array, requirements="A")


def _of_objects(name: str, objects: NDArray[Any], columns: list[Any] | None) -> Array:
    array = np.empty(objects.shape)
    for index, entry in np.ndenumerate(objects):
        if isinstance(entry, str | bytes):
            place = _place(name, index, columns)
            raise DataError(f"{place} is the text {entry!r}; turn text into numbers, or drop it")
        if isinstance(entry, np.complexfloating | np.datetime64 | np.timedelta64):
            raise DataError(f"{_place(name, index, columns)} is {entry!r}, and no real number")
        try:
            array[index] = float(entry)
        except (TypeError, ValueError, OverflowError) as cause:
            raise _WrongType(f"{_place(name, index, columns)} is {entry!r}: {cause}") from None
    return array


def _place(name: str, index: Any, columns: list[Any] | None) -> str:
    if len(index) == 0:
        return name
    place = f"{name}[{', '.join(map(str, index))}]"
    return place if columns is None else f"{place}, in the column {columns[index[1]]!r},"


def column_names(given: Any) -> list[Any] | None:
    """Those of a DataFrame, or of an Arrow table, whose `columns` hold the values."""
    for attribute in ("column_names", "columns"):
        if hasattr(type(given), attribute):
            return list(getattr(given, attribute))
    return None


def check_columns(name: str, given: Any, expected: list[Any] | None) -> None:
    """Refuses a DataFrame whose columns are not the training set's, in the same order."""
    columns = column_names(given)
    if columns is None or expected is None:
        return
    for place, (own, trained) in enumerate(zip(columns, expected)):
        if own != trained:
            raise DataError(
                f"column {place} of {name} is {own!r}, and that of the training points is "
                f"{trained!r}; give the same columns in the same order"
            )


def points(name: str, given: Any) -> Array:
    """A matrix with a point in each row."""
    array = numbers(name, given)
    if array.ndim != 2:
        raise DataError(
            f"{name} has the shape {array.shape}, and must have a point in each row. Reshape your "
            f"data with {name}.reshape(1, -1) for one point, or {name}.reshape(len({name}), -1)"
        )
    if array.shape[1] == 0:
        raise DataError(
            f"{name} has 0 feature(s) (shape={array.shape}) while a minimum of 1 is required."
        )
    return array


def labels(given: Any, count: int) -> Array:
    """A label, or a row of them, for each of so many points."""
    if given is None:
        raise DataError("this requires y to be passed, but the target y is None")
    array = numbers("y", given)
    if array.ndim not in (1, 2) or len(array) != count or 0 in array.shape[1:]:
        raise DataError(
            f"y has the shape {array.shape}, and must have a label or a row of labels for each of "
            f"the {count} points"
        )
    return array
