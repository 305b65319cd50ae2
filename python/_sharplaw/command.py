"""The `sharplaw` command. It takes over its process, so no program should call it."""

import signal
import sys

from _sharplaw import native


def main() -> int:
    """Runs the command that the process's arguments name, and returns its exit status."""
    # Python's handler would only note a Ctrl-C, for an interpreter that is not running.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # -P keeps the modules of the working folder from standing in for ours.
    return native.command(sys.executable, ["-P", "-m", "_sharplaw.command"], sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
