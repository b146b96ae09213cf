"""The `kmatter` command of a wheel. It stands apart from the package to start without NumPy."""

import importlib.util
import os
import signal
import sys


def main() -> None:
    """Hands the process over to the real program."""
    spec = importlib.util.find_spec("kmatter")
    for folder in (spec.submodule_search_locations if spec else None) or ():
        program = f"{folder}/bin/kmatter"
        if os.access(program, os.X_OK):
            os.environ.setdefault("KMATTER_PYTHON", sys.executable)  # for `kmatter plot`
            # Python ignores these two, and the program would inherit that.
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
            os.execv(program, [program, *sys.argv[1:]])
    sys.exit("kmatter: the package lacks its program; install it again with pip")
