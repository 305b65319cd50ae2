import signal

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Each test has a folder of its own, no plugins and no network."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SHARPLAW_PLUGINS", raising=False)
    monkeypatch.setenv("SHARPLAW_OFFLINE", "1")


@pytest.fixture(autouse=True, scope="session")
def ctrl_c():
    """A shell's background job ignores Ctrl-C, and the tests that send one would never end."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def X():
    return np.random.default_rng(0).standard_normal((40, 12))


@pytest.fixture
def y(X):
    return np.sign(X[:, 0] + X[:, 1] * X[:, 2])


@pytest.fixture
def Z():
    return np.random.default_rng(1).standard_normal((9, 12))
