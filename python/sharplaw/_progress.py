"""A progress bar, for those who are watching."""

import multiprocessing
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

# A run that is over in so many seconds shows no bar.
_DELAY = 1.0


def _is_watched() -> bool:
    if multiprocessing.parent_process() is not None or sys.stderr is None:
        return False
    return "ipykernel" in sys.modules or sys.stderr.isatty()


@contextmanager
def bar(wanted: bool | None) -> Iterator[Callable[[float], None] | None]:
    """What to tell the share that is done, if a bar is to be shown."""
    if not (_is_watched() if wanted is None else wanted):
        yield None
        return
    from tqdm import tqdm

    # Its monitor would be a thread that stays, and its lock would fix how processes are started.
    unmonitored: Any = type("Bar", (tqdm,), {"monitor_interval": 0})
    unmonitored.set_lock(threading.RLock())
    layout = "{percentage:3.0f}% {bar:30} {elapsed} gone, {remaining} left"
    delay = 0 if wanted else _DELAY
    # A terminal that does not know its size would get no bar.
    size = {"ncols": 72, "nrows": 24}
    with unmonitored(
        total=1, bar_format=layout, leave=False, delay=delay, miniters=0, **size
    ) as shown:
        yield lambda share: shown.update(share - shown.n)
