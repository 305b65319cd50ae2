"""The `sharplaw` command that the wheel holds."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from support import COMMAND, command, python, sweep

import sharplaw as sl

CONFIG = """
data = { source = "gaussian", d = 10, n = 10 }
model = { kind = "mlp", activation = "tanh", k = 10 }
solver = { epochs = [1, 1000000000] }
"""


def test_it_has_the_version_and_the_exit_statuses_of_the_binary():
    assert command("--version").stdout == f"sharplaw {sl.__version__}\n"
    assert "Usage: sharplaw run" in command("run", status=2).stderr
    assert "cannot read the config" in command("run", "absent.toml", status=2).stderr


def test_under_a_tight_budget_it_starts_again_as_itself_and_ctrl_c_stops_it():
    Path("endless.toml").write_text(CONFIG)
    # The interpreter must not take this for the package.
    Path("_sharplaw.py").write_text("raise SystemExit(99)")
    arguments = [COMMAND, "run", "endless.toml", "--out", "out", "--memory", "200MiB"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not any(Path("out/parts").glob("[!.]*")):
            time.sleep(0.01)
        try:
            environment, maps = (
                Path(f"/proc/{process.pid}/{name}").read_bytes() for name in ("environ", "maps")
            )
        finally:
            process.send_signal(signal.SIGINT)
        assert "Stopped. The finished work is in out" in process.stderr.read()
    assert process.returncode == 130
    assert b"MALLOC_MMAP_THRESHOLD_" in environment
    assert b"numpy" not in maps


def test_a_tight_budget_never_restarts_an_interpreter():
    done = python(f"""
        import sharplaw
        print("once", flush=True)
        print(len(sharplaw.run({sweep()}, memory="200MiB").rows))
    """)
    assert (done.stdout, done.stderr) == ("once\n8\n", "")


def test_the_script_of_a_batch_job_runs_the_command():
    Path("short.toml").write_text(CONFIG.replace("1000000000", "2"))
    command("run", "short.toml", "--out", "out", "--shard", "0/2")
    script = command("submit", "short.toml", "--out", "out", "--jobs", "2", "--dry-run").stdout
    assert os.path.dirname(sys.executable) in script
    subprocess.run(["sh", "-c", script], env={**os.environ, "SLURM_ARRAY_TASK_ID": "1"}, check=True)
    assert len(sl.load("out").rows) == 20
