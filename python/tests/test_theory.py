"""`predict` and `search`."""

import io
import pickle
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from support import command, sweep

import sharplaw as sl

CONFIG = """
trials = 2
data = { source = "gaussian", d = 60, n = 40 }
model = { kind = "rf", activation = ["tanh", "erf"], k = [400, 800] }
"""


@pytest.mark.parametrize("extra", ["[]", "prediction"])
def test_predict_gives_what_the_command_prints(extra):
    Path("config.toml").write_text(CONFIG)
    printed = command("predict", "config.toml", "--set", f"measure.extra={extra}").stdout
    predicted = sl.predict(tomllib.loads(CONFIG), overrides=[f"measure.extra={extra}"])
    assert_frame_equal(predicted, pd.read_csv(io.StringIO(printed)), check_exact=True)
    assert (predicted.predicted > 0).all()


def test_a_cell_without_a_prediction_is_warned_of():
    with pytest.warns(sl.SharplawWarning, match="4 of 4 cells have no prediction"):
        assert sl.predict(sweep()).predicted.isna().all()


@pytest.fixture
def task():
    X = np.random.default_rng(0).standard_normal((300, 8))
    return {
        "trials": 2,
        "data": {"source": "files", "train_x": X, "train_y": X[:, 0] ** 2 - 1, "n": 60},
        "model": {"kind": "rf", "k": 100},
        "solver": {"ridge": 1e-3},
        "search": {"activation": {"hermite": 2}, "minimize": "test_mse", "evaluations": 10},
    }


def test_a_search_gives_its_folder_and_a_winner_that_can_be_used(task):
    found = pickle.loads(pickle.dumps(sl.search(task, out="out")))
    assert_frame_equal(found.candidates, pd.read_csv("out/search.csv"))
    assert_frame_equal(found.comparison, sl.search(task).comparison)
    assert found.winner == tomllib.loads(Path("out/winner.toml").read_text())
    assert found.verdict[0] in found._repr_html_().replace("&#x27;", "'")

    command("run", "out/experiment.toml", "--out", "again")
    results = sl.run(found.experiment)
    assert_frame_equal(results.rows, pd.read_csv("again/results.csv"))
    assert sl.inspect(found.winner) == sl.inspect("out/winner.toml")

    model = results.model()
    arrays = model.arrays()
    estimator = sl.RandomFeatures(found.winner, 100, ridge=found.ridge)
    estimator = pickle.loads(pickle.dumps(estimator.fit(arrays["X"], arrays["Y"])))
    assert_allclose(estimator.predict(arrays["Z"]), model.predict(arrays["Z"]), atol=1e-9)


def test_a_search_without_a_winner_says_so(task):
    task["search"]["subject_to"] = ["test_mse <= -1"]
    with pytest.raises(sl.ConfigError, match="candidate"):
        sl.search(task)
