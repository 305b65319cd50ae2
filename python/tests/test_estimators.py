import pickle
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import central_differences, python, sweep, tanh_first

import sharplaw as sl

ESTIMATORS = [sl.RandomFeatures, sl.NeuralTangent, sl.MLPTangent, sl.MLP]


def rf_kernel(arrays, A, B):
    return np.tanh(A @ arrays["W"].T) @ np.tanh(B @ arrays["W"].T).T


def ntk_kernel(arrays, A, B):
    return 2 * (A @ B.T) * (tanh_first(A @ arrays["W"].T) @ tanh_first(B @ arrays["W"].T).T)


def mlp_ntk_kernel(arrays, A, B):
    W, v = arrays["W1"], arrays["V"][0]
    k, d = W.shape
    deltas = (v * tanh_first(A @ W.T)) @ (v * tanh_first(B @ W.T)).T
    return A @ B.T / d * deltas + rf_kernel(arrays, A, B) / k


@pytest.mark.parametrize("outputs", [(), (1,), (3,)])
@pytest.mark.parametrize(
    ("estimator", "kernel", "p"),
    [
        (sl.RandomFeatures, rf_kernel, 90),
        (sl.NeuralTangent, ntk_kernel, 2 * 90 * 12),
        (sl.MLPTangent, mlp_ntk_kernel, 1),
    ],
)
def test_a_kernel_model_is_its_definition(estimator, kernel, p, outputs, X, Z):
    y = np.random.default_rng(2).standard_normal((len(X), *outputs))
    model = estimator("tanh", 90, ridge=1e-3, seed=4).fit(X, y)
    arrays = model.arrays()
    alpha = np.linalg.solve(kernel(arrays, X, X) + 1e-3 * p * np.eye(len(X)), y)

    def f(Z):
        return kernel(arrays, Z, X) @ alpha

    gradients = central_differences(f, Z)
    norms = np.linalg.norm(gradients.reshape(len(Z), -1, 12), ord=2, axis=(1, 2))
    assert_allclose(model.kernel(Z, X), kernel(arrays, Z, X), atol=1e-10, strict=True)
    assert_allclose(model.predict(Z), f(Z), atol=1e-10, strict=True)
    assert_allclose(model.gradient(Z), gradients, atol=1e-7, strict=True)
    assert_allclose(model.sensitivity(Z), np.linalg.norm(Z, axis=1) * norms, rtol=1e-7)
    assert_allclose(model.score(X, y), r2_score(y, f(X)))


def test_batches_longer_than_any_piece_are_right(X, y):
    model = sl.RandomFeatures(k=1100).fit(X, y)
    W, theta = model.arrays()["W"], model.arrays()["theta"]
    Z = np.random.default_rng(3).standard_normal((4500, 12))
    features = np.tanh(Z @ W.T)
    assert_allclose(model.transform(Z), features, atol=1e-13)
    assert_allclose(model.predict(Z), features @ theta, atol=1e-11)
    assert_allclose(model.gradient(Z), (theta * (1 - features**2)) @ W, atol=1e-11)
    assert_allclose(model.kernel(Z[:300], Z[:700]), features[:300] @ features[:700].T, atol=1e-10)
    assert model.gradient(Z[:0]).shape == (0, 12)
    assert model.kernel(Z[:0], X).shape == (0, 40)


def test_deep_features_are_their_definition(X, y, Z):
    model = sl.RandomFeatures(k=70, depth=2, weight_scale=1.3, bias=0.2).fit(X, y)
    arrays = model.arrays()
    features = Z
    for layer in (1, 2):
        features = np.tanh(1.3 * features @ arrays[f"W{layer}"].T + 0.2 * arrays[f"b{layer}"])
    assert_allclose(model.transform(Z), features, atol=1e-13)
    assert_allclose(model.kernel(Z), features @ features.T, atol=1e-11)


def test_the_kernel_at_infinite_width_is_the_arcsine_kernel(X, y, Z):
    model = sl.RandomFeatures("erf", "inf").fit(X, y)
    norms = [np.sqrt(1 + 2 * np.mean(points**2, axis=1)) for points in (Z, X)]
    expected = 2 / np.pi * np.arcsin(2 * Z @ X.T / 12 / np.outer(*norms))
    assert_allclose(model.kernel(Z, X), expected, atol=1e-10)


def test_an_mlp_takes_the_steps_of_gradient_descent(X, Z):
    y = np.random.default_rng(2).standard_normal((len(X), 2))
    model = sl.MLP(k=16, method="sgd", learning_rate=0.1, epochs=20, precision="f64").fit(X, y)
    start = model.arrays()
    W, V = start["W1"], start["V"]
    for _ in range(20):
        hidden = np.tanh(X @ W.T)
        errors = (hidden @ V.T - y) / len(X)
        W, V = W - 0.1 * (errors @ V * (1 - hidden**2)).T @ X, V - 0.1 * errors.T @ hidden
    assert_allclose(model.predict(Z), np.tanh(Z @ W.T) @ V.T, atol=1e-12)
    assert_allclose(model.gradient(Z), central_differences(model.predict, Z), atol=1e-8)
    assert_allclose(model.kernel(Z, X), mlp_ntk_kernel(start, Z, X), atol=1e-12)


def test_given_weights_are_used_and_pickled(X, y, Z):
    W = np.random.default_rng(5).standard_normal((60, 12)) / 4
    model = pickle.loads(pickle.dumps(sl.RandomFeatures(k=50, weights=W).fit(X, y)))
    theta = np.linalg.pinv(np.tanh(X @ W[:50].T)) @ y
    assert_allclose(model.predict(Z), np.tanh(Z @ W[:50].T) @ theta, atol=1e-8)


def test_an_attack_on_a_linear_model_is_the_optimum(X, y, Z):
    model = sl.RandomFeatures("x", 50, ridge=0.01).fit(X, y)
    slope = model.gradient(Z[:1])[0]
    shifts = np.abs(model.predict(model.attack(Z, delta=0.1)) - model.predict(Z))
    assert_allclose(shifts, 0.1 * np.linalg.norm(Z, axis=1) * np.linalg.norm(slope), rtol=1e-9)
    labels = y[: len(Z)]
    worst = model.attack(Z, epsilon=0.5, norm="linf", bounds=(-2.8, 2.5), y=labels)
    assert_allclose(worst, np.clip(Z - 0.5 * np.outer(labels, np.sign(slope)), -2.8, 2.5))

    for keys, error, message in [
        ({}, sl.ConfigError, "needs a budget"),
        ({"delta": -1}, sl.ConfigError, "delta = -1"),
        ({"delta": [0.1, 0.2]}, sl.ConfigError, "one budget"),
        ({"delta": 0.1, "epsilon": 0.1}, sl.ConfigError, "keep one"),
        ({"delta": 0.1, "bounds": [0, 1]}, sl.DataError, r"X\[0, 3\] is -1.3"),
        ({"delta": 0.1, "y": 0 * labels}, sl.DataError, r"y\[0\] names no class"),
    ]:
        with pytest.raises(error, match=message):
            model.attack(Z, **keys)


def test_adversarial_training_keeps_to_its_bounds(X, y):
    keys = {"k": 8, "epochs": 2, "train_epsilon": 0.1, "norm": "linf", "bounds": (-1, 1)}
    assert sl.MLP(**keys).fit(np.sign(X), y).predict(X).shape == y.shape
    with pytest.raises(sl.ConfigError, match="bounds"):
        sl.MLP(**keys).fit(X, y)


@pytest.mark.parametrize(
    ("estimator", "kind", "names"),
    [
        (sl.RandomFeatures, "rf", ["ridge", "method"]),
        (sl.MLP, "mlp", ["output_scale", "method", "learning_rate", "epochs"]),
    ],
)
def test_the_defaults_are_those_of_a_config(estimator, kind, names):
    # A parameter at its default is left out of the fit's config, so nothing else ties the two.
    sl.run(sweep(kind=kind), out="out")
    config = tomllib.loads(Path("out/run.toml").read_text())["config"]
    resolved = {**config, **config["model"], **config["solver"], **config["measure"]}
    for name in ["seed", "precision", "scale", *names]:
        assert getattr(estimator(), name) == resolved[name], name


def test_a_fit_has_the_neurons_of_the_first_trial(X, y, Z):
    data = {"train_x": X, "train_y": y, "test_x": Z, "test_y": y[:9], "shuffle": False, "n": 40}
    model = {"kind": "ntk", "activation": "gelu", "k": 30}
    rows = sl.run({"seed": 7, "data": {"source": "files", **data}, "model": model}).rows
    fitted = sl.NeuralTangent("gelu", 30, seed=7).fit(X, y)
    assert_allclose(fitted.sensitivity(Z).mean(), rows.sensitivity[0], rtol=1e-5)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_an_estimator_pickles_with_a_lambda_and_several_outputs(estimator, X, Z):
    model = estimator(lambda x: x * np.tanh(x), 64).fit(X, X[:, :3])
    copy = pickle.loads(pickle.dumps(model))
    assert copy.activation == "x * tanh(x)"
    assert_allclose(copy.gradient(Z), model.gradient(Z), atol=1e-12, strict=True)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_the_checks_of_scikit_learn_pass(estimator):
    # SciPy reads this variable once, and without it a check is skipped.
    python(f"""
        import os
        os.environ["SCIPY_ARRAY_API"] = "1"
        from sklearn.utils.estimator_checks import check_estimator
        import sharplaw
        checks = check_estimator(sharplaw.{estimator.__name__}())
        assert len(checks) > 40 and all(check["status"] == "passed" for check in checks)
    """)


def test_a_grid_search_in_two_processes_finds_what_one_does(X, y):
    grid = {"randomfeatures__ridge": [1e-3, 1], "randomfeatures__activation": ["relu", np.tanh]}
    pipeline = make_pipeline(StandardScaler(), sl.RandomFeatures(k=100))
    one, two = (
        GridSearchCV(pipeline, grid, cv=3, n_jobs=jobs, error_score="raise").fit(X, y).cv_results_
        for jobs in (1, 2)
    )
    assert len(set(one["mean_test_score"])) == 4
    assert_allclose(two["mean_test_score"], one["mean_test_score"], rtol=1e-10)


def test_an_estimator_needs_neither_scikit_learn_nor_pandas():
    python("""
        import sys
        sys.modules["sklearn"] = sys.modules["pandas"] = None
        import sharplaw
        model = sharplaw.RandomFeatures()
        try:
            model.predict([[1, 0]])
        except ValueError as error:
            assert "not fitted" in str(error)
        else:
            raise AssertionError
        assert abs(model.fit([[1, 0], [0, 1]], [3, 4]).predict([[1, 0]])[0] - 3) < 1e-9
    """)


def test_wrong_parameters_are_refused_by_the_fit(X, y):
    for model, message in [
        (sl.RandomFeatures(k=0), "k = 0"),
        (sl.RandomFeatures(k=[10, 20]), r"one value of k \(10, 20\)"),
        (sl.RandomFeatures(ridge=np.nan), "ridge = nan"),
        (sl.RandomFeatures(epochs=3), "is for training by"),
        (sl.MLP(k="inf"), "its width is finite"),
        (sl.MLP(seed=None), "`seed` is None"),
        (sl.NeuralTangent(threads=-1), "`threads` is -1"),
    ]:
        with pytest.raises(sl.ConfigError, match=message):
            model.fit(X, y)
    with pytest.raises(sl.ConfigError, match="has no parameter `ridge`"):
        sl.MLP().set_params(ridge=1)
    with pytest.raises(MemoryError):
        sl.MLP(k=10**7, depth=2).fit(X, y)
    with pytest.raises(MemoryError):
        sl.RandomFeatures("x", 1).fit([[1.0]], [1.0]).kernel(np.ones((10**6, 1)))
    with pytest.raises(ArithmeticError, match="diverged"):
        sl.MLP("x^2", method="sgd", learning_rate=1e6).fit(X, y)


def test_a_fit_warns_as_a_run_would_and_an_overflow_is_an_error(X, y):
    with pytest.warns(sl.SharplawWarning, match="K is singular"):
        model = sl.RandomFeatures("x^2", 5).fit(X, y)
    with pytest.raises(ArithmeticError, match="too large"):
        model.predict(1e80 * X)


def test_columns_must_come_in_the_order_of_the_fit(X, y):
    frame = pd.DataFrame(X).add_prefix("x")
    model = sl.RandomFeatures(k=60).fit(frame, y)
    assert list(model.feature_names_in_) == list(frame.columns)
    assert np.array_equal(model.predict(frame), model.predict(X))
    with pytest.raises(sl.DataError, match="column 0 of X is 'x11'"):
        model.predict(frame.iloc[:, ::-1])
