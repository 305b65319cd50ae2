"""What does not fit is refused, and the interpreter lives on."""

import textwrap
import weakref

import numpy as np
import pytest
from support import own_tanh, python, sweep

import sharplaw as sl

START = """
    import os, resource
    import numpy as np, pytest, sharplaw as sl

    def status(measure):
        with open("/proc/self/status") as lines:
            return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(measure))
"""


def alone(script):
    python(textwrap.dedent(START) + textwrap.dedent(script))


def test_what_the_interpreter_holds_counts_against_a_jobs_memory():
    alone(f"""
        os.environ["SLURM_MEM_PER_NODE"] = "600"
        X = np.random.default_rng(0).standard_normal((10, 5))
        model = sl.RandomFeatures(k=1000).fit(X, X[:, 0])
        Z = np.ones((25_000, 5))
        assert model.transform(Z).nbytes == 200_000_000
        held = np.ones(50_000_000)
        with pytest.raises(MemoryError, match="no memory for an array"):
            model.transform(Z)
        with pytest.warns(sl.SharplawWarning, match="left of what the Slurm job allows"):
            sl.run({sweep()}, memory="400MiB")
    """)


def test_a_configs_array_that_cannot_be_copied_is_a_memory_error():
    alone(f"""
        os.environ["SLURM_MEM_PER_NODE"] = "300"
        X = np.ones((1000, 12_500))
        data = dict(source="files", train_x=X, train_y=X[:, 0], n=10)
        with pytest.raises(MemoryError, match="no memory for an array"):
            sl.run(dict({sweep()}, data=data))
    """)


@pytest.mark.parametrize("mebibytes", [20, 150, 420, 600])
def test_a_limit_on_address_space_gives_a_result_or_a_memory_error(mebibytes):
    alone(f"""
        import contextlib, pandas
        X = np.random.default_rng(0).standard_normal((300, 50))
        model = sl.RandomFeatures(k=2000, threads=4).fit(X, X[:, 0])
        expected = model.gradient(X)
        resource.setrlimit(resource.RLIMIT_AS, (status("VmSize") + {mebibytes} * 2**20, -1))
        for _ in range(3):
            with contextlib.suppress(MemoryError):
                np.testing.assert_allclose(model.gradient(X), expected, atol=1e-9)
            with contextlib.suppress(MemoryError):
                assert set(sl.run({sweep()}, threads=4).rows.status) == {{"ok"}}
    """)


def test_the_kernel_of_a_wide_network_is_tiled_within_the_memory():
    alone("""
        Z = np.random.default_rng(0).standard_normal((256, 2))
        model = sl.MLPTangent(k=100_000, ridge=0.1).fit(Z[:3], Z[:3, 0])
        os.environ["SLURM_MEM_PER_NODE"] = "600"
        np.testing.assert_allclose(model.kernel(Z, Z[-2:])[-2:], model.kernel(Z[-2:]), rtol=1e-10)
        assert status("VmHWM") < 600 * 2**20
    """)


def test_an_attack_whose_jacobians_do_not_fit_is_refused():
    alone("""
        X = np.random.default_rng(0).standard_normal((10, 100))
        model = sl.RandomFeatures(k=50).fit(X, X)
        os.environ["SLURM_MEM_PER_NODE"] = "500"
        with pytest.raises(MemoryError):
            model.attack(np.ones((10_000, 100)), delta=0.1)
    """)


def test_runs_and_models_keep_no_hold_on_their_function():
    activation = own_tanh(lambda x: np.tanh(x))
    reference = weakref.ref(activation)
    results = sl.run(sweep(activation=activation))
    model = results.model(n=10, k=60)
    model.gradient(np.ones((3, 15)))
    del activation, results, model
    # What the last threads let go is released by the next call.
    for _ in range(1000):
        sl.RandomFeatures("x", 1).fit([[1.0]], [1.0])
        if reference() is None:
            break
    assert reference() is None
