import ml_dtypes
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from pandas.testing import assert_frame_equal
from support import on_arrays

import sharplaw as sl

WHOLE = np.random.default_rng(0).integers(0, 4, (30, 8))
LABELS = WHOLE[:, 0] % 2


def strided(array):
    return np.repeat(array.astype(float), 2, axis=-1)[..., ::2]


def reversed_in_memory(array):
    return array[::-1].astype(float)[::-1]


def unaligned(array):
    return np.frombuffer(b"\0" + array.astype(float).tobytes(), offset=1).reshape(array.shape)


FORMS = [
    *(lambda array, dtype=dtype: array.astype(dtype) for dtype in ("u1", "i2", "f2", "f4", "g")),
    lambda array: array.astype(">f8"),
    lambda array: array.astype(ml_dtypes.bfloat16),
    lambda array: array.astype(object),
    lambda array: np.asfortranarray(array, float),
    lambda array: array.tolist(),
    lambda array: pd.DataFrame(array, dtype="Int64").squeeze(),
    np.ma.array,
    strided,
    reversed_in_memory,
    unaligned,
]


@pytest.mark.parametrize("form", FORMS)
def test_every_dtype_and_layout_gives_the_same_numbers(form):
    X, y = WHOLE.astype(float), LABELS.astype(float)
    expected = sl.RandomFeatures(k=80).fit(X, y).gradient(X)
    found = sl.RandomFeatures(k=80).fit(form(WHOLE), form(LABELS)).gradient(form(WHOLE))
    assert np.array_equal(found, expected)
    rows = sl.run(on_arrays(form(WHOLE), form(LABELS))).rows
    assert_frame_equal(rows, sl.run(on_arrays(X, y)).rows, check_exact=True)


def test_images_are_flattened():
    rows = sl.run(on_arrays(WHOLE.reshape(30, 2, 4), LABELS == 1)).rows
    assert_frame_equal(rows, sl.run(on_arrays(WHOLE, LABELS)).rows, check_exact=True)


def spoilt(value, dtype=float):
    array = WHOLE.astype(dtype)
    array[3, 5] = value
    return array


def named(array, **options):
    return pd.DataFrame(array, **options).add_prefix("c")


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (spoilt(np.nan), r"\[3, 5\] is NaN"),
        (spoilt(-np.inf), r"\[3, 5\] is -inf"),
        (spoilt(None, object), r"\[3, 5\] is None"),
        (spoilt("1.5", object).tolist(), r"\[3, 5\] is the text '1.5'"),
        (named(spoilt(np.nan)), r"\[3, 5\], in the column 'c5', is NaN"),
        (named(spoilt(np.nan), dtype="Int64"), r"\[3, 5\], in the column 'c5', is "),
        (named(WHOLE).assign(city="Wien"), r"\[0, 8\], in the column 'city', is the text 'Wien'"),
        (named(WHOLE).assign(day=pd.Timestamp(2020, 1, 1)), "in the column 'day'"),
        (np.ma.masked_equal(spoilt(9), 9), r"\[3, 5\] is masked"),
        (scipy.sparse.csr_array(WHOLE), " is a sparse matrix"),
        (WHOLE + 0j, " has the dtype complex"),
        (WHOLE.astype("datetime64[D]"), " has the dtype datetime"),
        (np.zeros(30, [("a", float)]), " has the dtype .*must hold real"),
        ([[1, 2], [3]], " is not an array with rows of one length"),
        (np.ones((30, 0)), r"\(30, 0\)"),
        (3.0, r" has the shape \(\)"),
    ],
)
def test_an_unusable_array_is_refused_with_its_place(X, message):
    with pytest.raises(sl.DataError, match=f"train_x.*{message}"):
        sl.run(on_arrays(X, LABELS))
    with pytest.raises(sl.DataError, match=f"X.*{message}"):
        sl.RandomFeatures().fit(X, LABELS)


def test_shapes_must_agree():
    with pytest.raises(sl.DataError, match=r"train_y has the shape \(29,\).* 30 rows"):
        sl.run(on_arrays(WHOLE, LABELS[1:]))
    with pytest.raises(sl.DataError, match="one-hot"):
        sl.run(on_arrays(WHOLE, np.eye(2)[LABELS]))
    with pytest.raises(sl.DataError, match=r"test_x has the shape \(30, 7\)"):
        sl.run(on_arrays(WHOLE, LABELS, test_x=WHOLE[:, 1:], test_y=LABELS))
    with pytest.raises(sl.DataError, match="column 0 of data.test_x is 'c7'"):
        sl.run(on_arrays(named(WHOLE), LABELS, test_x=named(WHOLE).iloc[:, ::-1], test_y=LABELS))
    with pytest.raises(sl.DataError, match="has 7 columns, but the data has d = 8"):
        sl.RandomFeatures(k=30, weights=WHOLE[:, 1:]).fit(WHOLE, LABELS)
    with pytest.raises(sl.DataError, match="Y has 7 features"):
        sl.RandomFeatures().fit(WHOLE, LABELS).kernel(WHOLE, WHOLE[:, 1:])


class ArrowTable:
    """Has the names and the values of its columns where pyarrow's tables do."""

    column_names = columns = None

    def __init__(self, frame):
        self.column_names = list(frame.columns)
        self.columns = list(frame.to_numpy().T)

    def __array__(self, dtype=None, copy=None):
        return np.stack(self.columns, axis=1)


def test_the_columns_of_an_arrow_table_go_by_their_names():
    model = sl.RandomFeatures(k=80).fit(ArrowTable(named(WHOLE)), LABELS)
    assert list(model.feature_names_in_) == list(named(WHOLE).columns)
    assert np.array_equal(model.predict(ArrowTable(named(WHOLE + 1))), model.predict(WHOLE + 1))
