import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import numpy as np

import sharplaw as sl

CHECKOUT = Path(__file__).parents[2]
COMMAND = str(Path(sysconfig.get_path("scripts")) / "sharplaw")


def command(*arguments, status=0):
    done = subprocess.run([COMMAND, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return done


def python(script):
    """Runs a script in an interpreter of its own, which must end well."""
    Path("script.py").write_text(textwrap.dedent(script))
    done = subprocess.run(
        [sys.executable, "script.py"], capture_output=True, text=True, timeout=120, check=False
    )
    assert done.returncode == 0, done.stderr
    return done


def sweep(**model):
    return {
        "trials": 2,
        "data": {"source": "gaussian", "d": 15, "n": [10, 20], "teacher": "linear", "noise": 0.3},
        "model": {"kind": "rf", "activation": "tanh", "k": [60, 120], **model},
    }


def on_arrays(X, y, **data):
    return {**sweep(), "data": {"source": "files", "train_x": X, "train_y": y, "n": 20, **data}}


def tanh_first(x):
    return 1 - np.tanh(x) ** 2


def tanh_second(x):
    return -2 * np.tanh(x) * tanh_first(x)


def own_tanh(f=np.tanh):
    return sl.Activation("own", f, tanh_first, tanh_second)


def central_differences(f, Z, step=1e-5):
    shifts = step * np.eye(Z.shape[1])
    return np.stack([(f(Z + shift) - f(Z - shift)) / (2 * step) for shift in shifts], axis=-1)
