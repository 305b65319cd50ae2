import json
import math
import pickle
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import scipy.special
from numpy.polynomial.hermite_e import hermeval
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from support import command, own_tanh, sweep, tanh_first, tanh_second

import sharplaw as sl


def in_place(x):
    y = x * 2
    alias = y
    y += 1
    return np.tanh(alias)


def test_a_traced_function_gives_the_rows_of_its_formula():
    def rows(activation, teacher):
        config = {**sweep(kind=["rf", "ntk"], activation=activation), "draws": "independent"}
        config["data"]["teacher"] = teacher
        return sl.run(config).rows

    traced = rows([lambda x: x * np.tanh(x), lambda x: -np.cos(x)], np.sin)
    assert_frame_equal(traced, rows(["x * tanh(x)", "-cos(x)"], "sin(x)"), check_exact=True)


@pytest.mark.parametrize(
    ("function", "formula"),
    [
        (np.tanh, "tanh(x)"),
        (lambda x: x**2 - 1.5 / (1 + x**2), "x^2 - 1.5 / (1 + x^2)"),
        (lambda x: 1 - (x - np.sin(x)) / (2 * np.float32(4)), "1 - (x - sin(x)) / 8"),
        (lambda x: (-x) ** 2 * -3 + 2.0 ** -np.square(x), "(-x)^2 * -3 + 2^(-x^2)"),
        (lambda x: np.maximum(x, 0) ** 2, "max(x, 0)^2"),
        (lambda x: np.where(x > 0, x, 1e-5 * np.expm1(x)), "if(x > 0, x, 1e-05 * expm1(x))"),
        (lambda x: x * (x > 0).astype(float), "x * (x > 0)"),
        (lambda x: x * ((x > 0) & ~(x > 1)), "x * if(x > 0, if(x > 1, 0, 1) != 0, 0)"),
        (lambda x: np.clip(x, -1, None) + x.clip(max=2), "max(x, -1) + min(x, 2)"),
        (lambda x: np.log(1 + np.exp(x)), "log(1 + exp(x))"),
        (lambda x: np.logaddexp(0, x) + abs(x), "logaddexp(0, x) + abs(x)"),
        (lambda x: x * scipy.special.expit(x), "x * sigmoid(x)"),
        (lambda x: x * scipy.special.ndtr(x), "x * ((1 + erf(x / sqrt(2))) / 2)"),
        (lambda x: np.polyval([2, 0, 1], x), "(2 * x + 0) * x + 1"),
        (np.poly1d([2, 0, 1]), "(2 * x + 0) * x + 1"),
        (np.sinc, "np.sinc(x)"),
        (in_place, "tanh(x * 2 + 1)"),
    ],
)
def test_a_function_is_traced_as_it_is_written(function, formula):
    assert sl.inspect(function)["activation"] == formula


def test_a_traced_series_has_its_hermite_coefficients():
    hermite = sl.inspect(lambda x: hermeval(x, [0, 1, 0, 0.5]))["hermite"]
    assert_allclose(hermite[:5], [0, 1, 0, 0.5 * math.sqrt(6), 0], atol=1e-9)


@pytest.mark.parametrize("domain", [None, [-3, 5]])
@pytest.mark.parametrize(
    "kind", ["Polynomial", "Chebyshev", "Hermite", "HermiteE", "Laguerre", "Legendre"]
)
def test_a_series_of_numpy_is_traced(kind, domain, X, y):
    series = getattr(np.polynomial, kind)([0.5, 1, -0.5, 0.25, 0.1], domain)
    model = sl.RandomFeatures(series, 200, ridge=1).fit(X, y)
    assert_allclose(model.transform(X), series(X @ model.arrays()["W"].T), atol=1e-10)


def test_a_function_that_rounding_decides_far_out_is_traced(X, y):
    model = sl.RandomFeatures(lambda x: np.sin(x**5 / 1000) + np.tanh(x), 100).fit(X, y)
    assert_allclose(model.predict(X), y, atol=1e-9)


def doubling(x):
    for _ in range(100):
        x = np.tanh(x) + np.sin(x)
    return x


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (scipy.special.j0, "formulas have no j0"),
        (lambda x: np.interp(x, [0, 1], [0, 1]), "formulas have no interp"),
        (lambda x: x - x.mean(), "mean"),
        (lambda x: np.tanh(np.asarray(x)), "needs the numbers"),
        (doubling, "longer than"),
        (lambda x: (x > 0) + (x > 1), r"traced as \(x > 0\) \+ \(x > 1\), but at x = 1.0"),
        (lambda x: np.tanh(x) + ((x > 20) + (x > 30)), "but at x = 3"),
        (lambda x: np.tanh(x) if isinstance(x, np.ndarray) else x, "traced as x, but"),
        (lambda x: x * np.random.default_rng().random(), "but at x ="),
    ],
)
def test_what_cannot_be_traced_rightly_is_refused(function, message):
    with pytest.raises(sl.ConfigError, match=rf"activation\[1\].*{message}.*sharplaw.Activation"):
        sl.run(sweep(activation=["tanh", function]))


@pytest.mark.parametrize("precision", ["auto", "f64"])
def test_a_function_in_python_gives_the_numbers_of_its_formula(precision):
    config = sweep(kind=["rf", "ntk", "mlp", "mlp_ntk"], activation=["tanh", own_tanh()])
    config["solver"] = {"precision": precision, "epochs": 5}
    rows = sl.run(config, out="out").rows
    formula, function = (rows[rows.activation == name] for name in ("tanh", "own"))
    assert_allclose(function.sensitivity, formula.sensitivity, rtol=1e-5)
    command("report", "out", "--strict")


@pytest.mark.parametrize("estimator", [sl.RandomFeatures, sl.MLPTangent, sl.MLP])
def test_a_function_is_called_on_blocks_of_many_points(estimator, X, y):
    lengths = []

    def f(x):
        lengths.append(len(x))
        return np.tanh(x, out=x)

    model = estimator(own_tanh(f), 210).fit(X, y)
    assert 210 not in lengths and 210 * len(X) in lengths
    assert_allclose(model.predict(X), estimator("tanh", 210).fit(X, y).predict(X), atol=1e-4)


def test_a_value_that_is_not_finite_fails_the_fit_with_its_place(X, y):
    activation = own_tanh(lambda x: np.where(x > 9, np.nan, np.tanh(x)))
    with pytest.raises(ArithmeticError, match=r"φ\(x\) at x = \d+\.\d+ is not a number"):
        sl.RandomFeatures(activation).fit(3.5 * X, y)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("own", np.tanh, np.cos, tanh_second), "φ′ of `own` does not match: at x ="),
        (("own", np.tanh, tanh_first, lambda x: 0), "φ″ of `own` does not match"),
        (("own", np.log, np.reciprocal, np.cos), "infinite at x = 0"),
        (("own", lambda x: x[1:], np.cos, np.cos), "`f` of the activation own must give a real"),
        (("own", lambda x: None, np.cos, np.cos), "it gave object"),
        (("own", np.tanh, tanh_first, None), "`second` of the activation own must be a function"),
        (("a b", np.tanh, tanh_first, tanh_second), "starts with a letter"),
    ],
)
def test_an_activation_is_checked_as_a_plugin_is(arguments, message):
    with pytest.raises(sl.ConfigError, match=message):
        sl.Activation(*arguments)


def test_one_name_is_one_function():
    for other in ("own", {"name": "own"}, own_tanh(lambda x: np.tanh(x) + 1)):
        with pytest.raises(sl.ConfigError, match="called own"):
            sl.run(sweep(activation=[own_tanh(), other]))
    sl.run(sweep(activation=own_tanh()), out="out")
    with pytest.raises(sl.ConfigError, match="the activation own has changed"):
        sl.run(sweep(activation=own_tanh(lambda x: np.tanh(x) + 1)), out="out")


class Fuse:
    """tanh, until it has been called so many more times."""

    calls_left = math.inf

    def __call__(self, x):
        self.calls_left -= 1
        if self.calls_left < 0:
            raise LookupError("blown")
        return np.tanh(x)


def test_an_exception_comes_back_with_its_traceback_whenever_it_is_raised():
    fuse = Fuse()
    config = sweep(activation=own_tanh(fuse))
    fuse.calls_left = 10**9
    expected = sl.run(config, out="whole").rows
    calls = 10**9 - fuse.calls_left
    for calls_left in (0, 1, calls // 2, calls - 2):
        fuse.calls_left = calls_left
        with pytest.raises(LookupError, match="blown") as caught:
            sl.run(config, out=f"after-{calls_left}")
        assert traceback.extract_tb(caught.tb)[-1].line == 'raise LookupError("blown")'
        fuse.calls_left = math.inf
        assert_frame_equal(sl.run(config, out=f"after-{calls_left}").rows, expected)


def test_a_model_outlives_an_exception_in_its_function(X, y):
    fuse = Fuse()
    model = sl.RandomFeatures(own_tanh(fuse), 100).fit(X, y)
    fuse.calls_left = 0
    for fail in (lambda: model.predict(X), lambda: own_tanh(fuse), lambda: sl.inspect(fuse)):
        with pytest.raises(LookupError, match="blown"):
            fail()
    fuse.calls_left = math.inf
    assert_allclose(model.predict(X), y, atol=1e-9)


def test_an_exception_ends_only_the_call_that_caused_it(X, y):
    is_waiting, may_go_on = threading.Event(), threading.Event()
    is_armed = False

    def f(x):
        if is_armed and not x.any():
            raise LookupError("zeros")
        if is_armed:
            is_waiting.set()
            may_go_on.wait()
        return np.tanh(x)

    model = sl.RandomFeatures(own_tanh(f), 100).fit(X, y)
    expected = model.gradient(X)
    is_armed = True
    with ThreadPoolExecutor(1) as pool:
        innocent = pool.submit(model.gradient, X)
        is_waiting.wait()
        try:
            with pytest.raises(LookupError, match="zeros"):
                model.predict(0 * X)
        finally:
            may_go_on.set()
        assert np.array_equal(innocent.result(), expected)


def test_a_manifest_names_a_traced_function(X, y):
    manifest = {"name": "mine", "formula": lambda x: x * np.tanh(x)}
    rows = sl.run(sweep(activation=[manifest, "x * tanh(x)"])).rows
    mine, formula = (rows[rows.activation == name] for name in ("mine", "x * tanh(x)"))
    assert_allclose(mine.sensitivity, formula.sensitivity, rtol=1e-5)
    assert sl.inspect(manifest)["parity"] == "even"
    copy = pickle.loads(pickle.dumps(sl.RandomFeatures(manifest, 100).fit(X, y)))
    assert copy.activation == {"name": "mine", "formula": "x * tanh(x)"}


def test_inspect_reads_a_manifest_as_a_config_does():
    manifest = {"name": "line", "formula": "a * x", "params": {"a": np.float32(2)}}
    assert_allclose(sl.inspect(manifest)["moments"]["mu1"], 2)
    manifest["params"] = manifest
    with pytest.raises(sl.ConfigError, match="lies deeper than any key"):
        sl.inspect(manifest)


def test_inspect_gives_what_the_command_prints():
    printed = json.loads(command("inspect", "blend", "--param", "t=0.5", "--json").stdout)
    assert sl.inspect({"name": "blend", "t": 0.5}) == printed
    Path("cube.toml").write_text('name = "cube"\nformula = "x^3"')
    assert_allclose(sl.inspect(Path("cube.toml"))["moments"]["mu1"], 3)
    assert sl.inspect(own_tanh())["parity"] == "odd"
    with pytest.raises(sl.ConfigError, match="is no activation"):
        sl.inspect(3)


def test_activations_lists_the_standard_ones_and_the_plugins(monkeypatch):
    Path("cube.toml").write_text('name = "cube"\nformula = "x^3"')
    monkeypatch.setenv("SHARPLAW_PLUGINS", "cube.toml")
    table = sl.activations().set_index("name")
    assert table.params["leaky_relu"] == {"slope": 0.01}
    assert (table.formula["cube"], table.origin["tanh"]) == ("x^3", "built in")
