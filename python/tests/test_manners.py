"""The GIL, Ctrl-C, progress, other processes and the end of the interpreter."""

import multiprocessing
import os
import pty
import select
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from support import own_tanh, python, sweep

import sharplaw as sl

# It would take hours.
ENDLESS = {"epochs": 10**9, "k": 20}


def interrupt_when(condition):
    """Sends Ctrl-C from a thread, which can run only while the GIL is free."""

    def wait_and_interrupt():
        while not condition():
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=wait_and_interrupt, daemon=True).start()


def test_ctrl_c_stops_a_run_and_keeps_its_finished_rows():
    config = {**sweep(kind="mlp", k=20), "solver": {"epochs": [1, 10**9]}}
    interrupt_when(lambda: any(Path("out/parts").glob("[!.]*")))
    with pytest.raises(KeyboardInterrupt):
        sl.run(config, out="out")
    with pytest.warns(sl.SharplawWarning, match="missing"):
        kept = sl.load("out").rows
    assert len(kept) > 0 and set(kept.status) == {"ok"} and set(kept.epochs) == {1}


def test_ctrl_c_stops_a_fit_and_its_function_is_then_left_alone(X, y):
    calls = []
    activation = own_tanh(lambda x: calls.append(len(x)) or np.tanh(x))
    interrupt_when(lambda: calls.count(20 * len(X)) > 100)
    with pytest.raises(KeyboardInterrupt):
        sl.MLP(activation, **ENDLESS).fit(X, y)
    count = len(calls)
    assert sl.MLP(k=20).fit(X, y).score(X, y) < 1
    assert len(calls) == count


def test_threads_share_a_model_and_a_function_may_call_sharplaw(X, y):
    inner = sl.RandomFeatures("x", 5, ridge=1e-9).fit([[1.0]], [1.0])
    nested = own_tanh(lambda x: inner.predict(np.tanh(x)[:, None]) / inner.predict([[1.0]]))
    model = sl.RandomFeatures(nested, 100).fit(X, y)
    with ThreadPoolExecutor(4) as pool:
        for predicted in pool.map(model.predict, [X] * 8):
            np.testing.assert_allclose(predicted, y, atol=1e-9)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_other_processes_can_work_after_this_one_has(method, X, y):
    config = sweep(activation=["gelu", own_tanh()])
    results = sl.run(config)
    model = sl.RandomFeatures(own_tanh(), 3000).fit(X, y)
    with multiprocessing.get_context(method).Pool(2) as pool:
        for theirs in pool.map_async(sl.run, [config] * 2).get(timeout=200):
            assert_frame_equal(theirs.rows, results.rows)
        for predicted in pool.map_async(model.predict, [X] * 2).get(timeout=200):
            np.testing.assert_allclose(predicted, y, atol=1e-9)


def test_joblib_takes_lambdas_and_brings_back_errors():
    configs = [sweep(activation=lambda x, a=a: np.tanh(a * x)) for a in (1, 2)]
    found = joblib.Parallel(n_jobs=2)(joblib.delayed(sl.run)(config) for config in configs)
    assert [results.rows.activation[0] for results in found] == ["tanh(1 * x)", "tanh(2 * x)"]
    with pytest.raises(sl.ConfigError, match="tahn"):
        joblib.Parallel(n_jobs=2)([joblib.delayed(sl.run)(sweep(activation="tahn"))])


def test_no_thread_stays_behind():
    python(f"""
        import os, pickle, time
        import numpy as np, pandas, sharplaw as sl
        before = len(os.listdir("/proc/self/task"))
        results = sl.run({sweep()}, out="out", progress=True)
        results._repr_html_(), sl.load("out").figures, sl.inspect("gelu"), sl.activations()
        model = pickle.loads(pickle.dumps(results.model(n=10, k=60)))
        Z = np.ones((3000, 15))
        model.gradient(Z), model.transform(Z), model.kernel(Z[:300]), model.attack(Z[:9], 0.1)
        sl.MLP(np.tanh, 50).fit(Z, Z[:, 0])
        while len(os.listdir("/proc/self/task")) > before:
            time.sleep(0.01)
    """)


def test_the_interpreter_can_end_under_a_thread_that_computes():
    done = python(f"""
        import itertools, threading
        import numpy as np, sharplaw as sl
        started = threading.Event()
        calls = itertools.count()
        def f(x):
            if next(calls) == 2000:
                started.set()
            return np.sin(x)
        activation = sl.Activation("own", f, np.cos, lambda x: -np.sin(x))
        model = sl.MLP(activation, **{ENDLESS})
        X = np.random.default_rng(0).standard_normal((100, 5))
        threading.Thread(target=model.fit, args=(X, X[:, 0]), daemon=True).start()
        started.wait()
    """)
    assert done.stderr == ""


def test_progress_shows_when_asked_for(capsys):
    sl.run(sweep(), progress=True)
    printed = capsys.readouterr()
    assert printed.out == "" and "0%" in printed.err


def test_progress_leaves_the_start_method_of_processes_open():
    python(f"""
        import multiprocessing, sharplaw
        sharplaw.run({sweep()}, progress=True)
        assert multiprocessing.get_start_method(allow_none=True) is None
    """)


def test_progress_shows_on_a_terminal_by_itself():
    config = {**sweep(kind="mlp", k=20), "solver": {"epochs": 10**9}}
    ours, theirs = pty.openpty()
    script = f"import sharplaw; sharplaw.run({config})"
    with subprocess.Popen([sys.executable, "-c", script], stderr=theirs) as process:
        os.close(theirs)
        try:
            assert select.select([ours], [], [], 60)[0]
            shown = os.read(ours, 1000)
        finally:
            process.kill()
            os.close(ours)
    assert b"%" in shown
