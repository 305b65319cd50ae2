import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import CHECKOUT, on_arrays, own_tanh, sweep

import sharplaw as sl

MODELS = {
    "rf": ({"bias": 0.3, "weight_scale": 1.2, "normalize": True}, {}),
    "narrow": ({"k": 8}, {"ridge": 1e-3}),
    "deep": ({"depth": 2}, {}),
    "limit": ({"k": "inf"}, {}),
    "penalised": ({"bias": 0.2}, {"gradient_penalty": 0.01}),
    "trained": ({"depth": 2}, {"method": "adam", "epochs": [2, 5]}),
    "ntk": ({"kind": "ntk", "activation": {"name": "blend", "t": 0.5}}, {}),
    "network": ({"kind": "network", "k": 30}, {}),
    "mlp": ({"kind": "mlp", "depth": 2, "bias": 0.1, "zero_start": True}, {"epochs": 5}),
    "mlp_ntk": ({"kind": "mlp_ntk", "depth": 2, "activation": "-x * tanh(x)"}, {}),
    "deep limit": ({"kind": "mlp_ntk", "depth": 2, "k": "inf", "activation": "erf"}, {}),
    "function": ({"activation": own_tanh()}, {}),
}


@pytest.mark.parametrize("draws", ["nested", "independent"])
@pytest.mark.parametrize("name", MODELS)
def test_a_model_is_that_of_its_row_and_survives_pickling(name, draws):
    model_keys, solver = MODELS[name]
    config = {**sweep(**model_keys), "solver": solver, "draws": draws, "seed": 3}
    results = sl.run({**config, "measure": {"scale": "sqrt_d"}})
    row = results.rows.query("trial == 1").iloc[0]
    cell = {key: row[key] for key in ("n", "k", "epochs") if key in row}
    model = results.model(trial=1, **cell)
    arrays = model.arrays()
    Z = arrays["Z"]
    assert_allclose(model.sensitivity(Z).mean(), row.sensitivity, rtol=1e-5)
    assert_allclose(np.mean((model.predict(Z) - arrays["test_Y"]) ** 2), row.test_mse, rtol=1e-5)

    copy = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(model))))
    for method in ("predict", "gradient", "sensitivity", "kernel"):
        assert_allclose(getattr(copy, method)(Z), getattr(model, method)(Z), atol=1e-12, rtol=1e-11)
    assert copy.arrays().keys() == arrays.keys()


def test_a_model_has_the_arrays_and_the_attack_that_a_run_saves(X):
    config = on_arrays(X, np.arange(40) % 3, classes="all", preprocess=["center", "sphere"])
    config["model"] |= {"k": 60, "bias": 0.5}
    config["measure"] = {"save": True, "extra": "attack", "epsilon": 0.2, "norm": "linf"}
    sl.run({**config, "trials": 1}, out="out")
    (path,) = Path("out/arrays").iterdir()
    model = sl.load("out").model()
    with np.load(path) as saved:
        for name, array in model.arrays().items():
            assert_allclose(array, saved[name], atol=1e-10, strict=True, err_msg=name)
        assert_allclose(model.gradient(saved["Z"]), saved["gradients"], atol=1e-10)
        worst = model.attack(saved["Z"], epsilon=0.2, norm="linf", y=saved["test_Y"])
        assert_allclose(worst, saved["Z_adversarial"], atol=1e-9)


def test_a_model_is_found_by_any_of_its_columns():
    def bump(x):
        return np.exp(-(x**2))

    config = sweep(kind=["rf", "ntk"], activation=["tanh", bump], normalize=[False, True])
    results = sl.run({**config, "measure": {"extra": "attack"}})
    model = results.model(kind="ntk", activation=bump, n=10, k=np.int64(60), normalize=True)
    assert "model=ntk, data=gaussian, activation=exp(-x^2), d=15, n=10, k=60" in repr(model)
    with pytest.raises(sl.ConfigError, match="only random features"):
        model.transform(np.ones((1, 15)))
    for cell, message in [
        ({"kind": "rf", "n": 10, "k": 60}, r"activation \(tanh, exp\(-x\^2\)\) and of normalize"),
        ({"k": 61}, "k = 61; choose among 60, 120"),
        ({"width": 60}, "no column `width`"),
        ({"k": [60]}, "give one value"),
        ({"trial": 2}, "from 0 to 1"),
        ({"trial": -1}, "`trial` is -1"),
    ]:
        with pytest.raises(sl.ConfigError, match=message):
            results.model(**cell)


def test_models_that_were_trained_against_different_norms_are_told_apart():
    config = {**sweep(kind="mlp", k=8), "solver": {"epochs": 2, "train_delta": 0.1}}
    results = sl.run({**config, "measure": {"norm": ["l2", "linf"]}})
    with pytest.raises(sl.ConfigError, match=r"norm \(l2, linf\)"):
        results.model(n=10)
    assert "norm=linf" in repr(results.model(n=10, norm="linf"))


def test_a_model_is_of_the_data_as_it_was_or_is_refused(X, y, Z, monkeypatch, tmp_path):
    np.save("X", X)
    np.save("y", y)
    from_files = sl.run(on_arrays("X.npy", "y.npy"), out="out")
    from_memory = sl.run(on_arrays(X, y))
    monkeypatch.chdir("out")
    expected = from_files.model(k=60).predict(Z)
    X += 1
    assert np.array_equal(from_memory.model(k=60).predict(Z), expected)
    np.save(tmp_path / "X", X)
    for results in (from_files, sl.load(".")):
        with pytest.raises(sl.DataError, match="have changed"):
            results.model(k=60)


@pytest.mark.filterwarnings("ignore::sharplaw.SharplawWarning")
def test_a_folder_of_the_first_format_gives_its_models():
    shutil.copytree(CHECKOUT / "tests/reference/format-1", "old")
    results = sl.load("old")
    row = results.rows.query("status == 'ok'").iloc[0]
    model = results.model(**row[["model", "activation", "d", "n", "k", "ridge", "trial"]])
    assert_allclose(model.sensitivity(model.arrays()["Z"]).mean(), row.sensitivity, rtol=1e-5)
