import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import command, on_arrays, sweep

import sharplaw as sl

CONFIG = """
trials = 3
seed = 5

[data]
source = "gaussian"
d = 15
n = [10, 20]

[model]
kind = ["rf", "ntk"]
activation = ["tanh", { name = "blend", t = [0, 0.5] }]
k = [50, 100, 200, 400, "inf"]

[solver]
ridge = [0, 1e-3]
"""

AS_DICT = {
    "trials": np.int64(3),
    "seed": 5,
    "title": None,
    "data": {"source": "gaussian", "d": 15, "n": range(10, 21, 10)},
    "model": {
        "kind": ("rf", "ntk"),
        "activation": ["tanh", {"name": "blend", "t": np.array([0, 0.5])}],
        "k": [50, 100, 200, 400, np.inf],
    },
    "solver": {"ridge": pd.Series([0, 1e-3])},
}


def test_a_dict_and_a_file_give_the_tables_of_the_command():
    Path("sweep.toml").write_text(CONFIG)
    command("run", "sweep.toml", "--out", "out")
    for results in (sl.run(AS_DICT), sl.run(Path("sweep.toml")), sl.load("out")):
        assert (len(results.rows), len(results.cells)) == (360, 120)
        assert_frame_equal(results.rows, pd.read_csv("out/results.csv"), check_exact=True)
        assert_frame_equal(results.cells, pd.read_csv("out/summary.csv"), check_exact=True)
        assert_frame_equal(results.fits, pd.read_csv("out/fits.csv"), check_exact=True)
        assert len(results.fits) > 0


def test_a_run_in_memory_writes_and_prints_nothing(capfd):
    assert len(sl.run(sweep(), overrides=["trials=3"]).rows) == 12
    assert list(Path().iterdir()) == []
    assert capfd.readouterr() == ("", "")


def test_arrays_give_the_rows_of_the_same_numbers_in_files(X, y):
    weights = np.random.default_rng(2).standard_normal((120, 12)) / 4
    arrays = {"train_x": X[:30], "train_y": y[:30], "test_x": X[30:], "test_y": y[30:]}
    for name, array in [*arrays.items(), ("weights", weights)]:
        np.save(name, array)
    data = {"source": "files", "n": 20}
    paths = {key: f"{key}.npy" for key in arrays}
    from_files = sl.run({**sweep(weights="weights.npy"), "data": data | paths})
    from_memory = sl.run({**sweep(weights=weights), "data": data | arrays})
    assert_frame_equal(from_memory.rows, from_files.rows, check_exact=True)


def test_a_dataframe_is_split_by_its_label(X, y):
    frame = pd.DataFrame(X).add_prefix("x").assign(target=y, note="text")
    data = {"source": "files", "train": frame, "label": "target", "drop": "note", "n": 20}
    expected = sl.run(on_arrays(X, y)).rows
    assert_frame_equal(sl.run({**sweep(), "data": data}).rows, expected)
    assert_frame_equal(sl.run(on_arrays(frame.iloc[:, :12], frame.target)).rows, expected)


def test_the_command_resumes_a_folder_of_arrays_and_lambdas_wherever_it_is_moved(X, y):
    config = on_arrays(X, y)
    config["model"]["activation"] = lambda x: x * np.tanh(x)
    sl.run(config, out="first")
    shutil.move("first", "moved")
    done = command("run", "moved/run.toml", "--set", "trials=4")
    assert "4 rows (4 already finished)" in done.stderr
    command("report", "moved", "--strict")
    expected = sl.run({**config, "trials": 4}).rows
    assert_frame_equal(sl.load("moved").rows, expected, check_exact=True)
    assert_frame_equal(sl.run({**config, "trials": 4}, out="moved").rows, expected)


def test_other_arrays_are_refused_by_a_folder_and_leave_it_as_it_was(X, y):
    sl.run(on_arrays(X, y), out="out")
    before = sorted(Path("out").rglob("*"))
    with pytest.raises(sl.ConfigError, match="holds a different experiment(.|\n)*`out`"):
        sl.run(on_arrays(X + 1, y), out="out")
    assert sorted(Path("out").rglob("*")) == before


def test_results_show_their_figures_and_keep_a_name_as_text(X, y):
    results = sl.run(on_arrays(X, y, name="<b>1</b>"))
    page = results._repr_html_()
    assert page.count("data:image/svg+xml;base64,") == 1
    assert "<b>1" not in page and "&lt;b&gt;1" in page
    assert results.figures["sensitivity_vs_k.pdf"].startswith(b"%PDF")
    for name in ("007", "NA", 'a "b", c'):
        assert set(sl.run(on_arrays(X, y, name=name)).rows.data) == {name}


def test_results_pickle_with_their_figures_and_models(X, y, Z):
    results = sl.run(on_arrays(X, y))
    copy = pickle.loads(pickle.dumps(results))
    assert_frame_equal(copy.rows, results.rows)
    assert copy.figures == results.figures
    assert np.array_equal(copy.model(k=60).predict(Z), results.model(k=60).predict(Z))


def test_a_failed_cell_is_warned_of_and_costs_no_other(X, y):
    config = on_arrays(3 * X, y)
    config["model"]["activation"] = ["tanh", "sqrt(x + 8.5)"]
    with pytest.warns(sl.SharplawWarning) as caught:
        results = sl.run(config)
    assert "some rows have failed" in str(caught[0].message)
    assert caught[0].filename == __file__
    is_ok = results.rows.status == "ok"
    assert is_ok[results.rows.activation == "tanh"].all() and not is_ok.all()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (sweep(activation="tahn"), "did you mean `tanh`"),
        (sweep(widht=3), "widht"),
        (sweep(k=-1), r"k = -1\n.*\^"),
        (sweep(k=10**30), "model.k is too large"),
        (sweep(k=range(10**30)), "model.k has more than"),
        (sweep(k=[1, None]), r"model.k\[1\] is of the type NoneType"),
        (sweep(k={1, 2}), "model.k is of the type set"),
        (sweep(k=len), "model.k is of the type builtin"),
        ({**sweep(), 3: 4}, "has the key 3"),
        (on_arrays("X.npy", "y.npy", test_X=np.ones((3, 2))), "data.test_X cannot be an array"),
        (on_arrays(None, None, train=pd.DataFrame({1: [1], 0: [2]}), label=0), "name of another"),
        ("absent.toml", "cannot read the config absent.toml"),
        ([sweep()], "a dict or a path"),
        (on_arrays(np.ones((30, 2)), "y.npy"), "needs one as `train_y` too"),
    ],
)
def test_a_mistake_in_a_config_names_its_place(config, message):
    with pytest.raises(sl.ConfigError, match=message):
        sl.run(config, out="out")
    assert not Path("out").exists()


def test_what_a_run_may_use_is_checked():
    with pytest.raises(sl.ConfigError, match="`threads` is 0"):
        sl.run(sweep(), threads=0)
    with pytest.raises(sl.ConfigError, match="`memory` is .*such as 4GiB"):
        sl.run(sweep(), memory="lots")
    with pytest.raises(MemoryError, match="`memory`"):
        sl.run(sweep(), memory=1000)
    with pytest.raises(sl.DataError, match="not a run folder"):
        sl.load(".")
    with pytest.raises(sl.DataError, match="is missing"):
        sl.run({**sweep(), "data": {"source": "mnist", "n": 10}}, data_dir="empty")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"out": ""}, "`out` is ''"),
        ({"out": True}, "`out` is True"),
        ({"data_dir": 3}, "`data_dir` is 3"),
        ({"overrides": {"trials": 3}}, "`overrides` is {'trials': 3}"),
        ({"overrides": [3]}, r"`overrides` is \[3\]"),
    ],
)
def test_a_wrong_argument_is_refused_by_its_name(arguments, message):
    with pytest.raises(sl.ConfigError, match=message):
        sl.run(sweep(), **arguments)
    assert list(Path().iterdir()) == []


def test_a_tilde_is_the_home_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    rows = sl.run(sweep(), out="~/out").rows
    assert [path.name for path in Path().iterdir()] == ["home"]
    assert_frame_equal(sl.load("~/out").rows, rows)
    assert_frame_equal(sl.run("~/out/run.toml").rows, rows)


def test_a_folders_config_on_changed_data_does_not_pass_for_a_repeat(X, y):
    np.save("X", X)
    np.save("y", y)
    sl.run(on_arrays("X.npy", "y.npy"), out="out")
    np.save("X", X / 2)
    with pytest.warns(sl.SharplawWarning, match="not a repeat of out/run.toml"):
        sl.run("out/run.toml")


def test_save_without_a_folder_is_warned_of():
    with pytest.warns(sl.SharplawWarning, match="`save` writes nothing without `out`"):
        sl.run({**sweep(), "measure": {"save": True}})


def test_the_figures_are_those_of_the_folder_with_its_attacked_images():
    images = np.random.default_rng(0).integers(0, 256, (40, 28, 28), np.uint8)
    labels = np.arange(40, dtype=np.uint8) % 2
    for part in ("train", "t10k"):
        for name, array in (("images-idx3", images), ("labels-idx1", labels)):
            header = np.array([0x800 + array.ndim, *array.shape], ">u4")
            Path(f"{part}-{name}-ubyte").write_bytes(header.tobytes() + array.tobytes())
    data = {"source": "mnist", "path": ".", "n": 20, "test_points": 4}
    data["preprocess"] = ["center", "sphere"]
    results = sl.run({**sweep(), "data": data, "measure": {"extra": "attack"}}, out="out")
    files = {path.name: path.read_bytes() for path in Path("out/figures").iterdir()}
    assert "attacked-examples.svg" in files
    assert results.figures.keys() == files.keys()
    # No two renderings of a PDF have the same bytes.
    assert all(results.figures[name] == files[name] for name in files if not name.endswith(".pdf"))
