"""What a batch's worker runs: one validation for each line of its input.

With FORK among its arguments, it loads the libraries once, forks for each model, and prints each
fork's exit code. Loading them takes as long as validating a small model does.
"""

import contextlib
import gc
import json
import os
import sys
import threading
import time
from importlib import import_module

import psutil

from validator.model.child import kill

FORK = "--fork"
ERROR = "Error: "  # starts the line in which a validation says why it gave up
LOADED_AHEAD = (
    "validator.api",
    "validator.measuring.measure",
    "validator.report.charts.figure",
    "lime.lime_tabular",
    "pygam",
    "shap",
    "xgboost",
    "xlsxwriter",
)


def _end_with(parent_id: int) -> None:
    """It polls: on Windows, a thread that waits on stdin deadlocks the import of NumPy."""

    def watch() -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        kill(psutil.Process().children(recursive=True))
        os._exit(130)

    threading.Thread(target=watch, daemon=True).start()


def _validate(order: str, supervisor_id: int) -> int:
    _end_with(supervisor_id)
    # The user's code may read or print, and these two streams are the supervisor's.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup(1)  # the pipe stays open to the end, which is how the supervisor learns of that
    os.dup2(2, 1)
    from validator import api
    from validator.errors import InputError, brief
    from validator.plan.request import Request

    options = json.loads(order)
    name = options.pop("name")
    try:
        api.run(Request(**options), lambda step: None, name=name)
    except Exception as error:
        reason = " ".join(str(error).split()) if isinstance(error, InputError) else brief(error)
        print(f"\n{ERROR}{reason}")
        return 2
    gc.freeze()  # spares the exit a last search of every object
    return 0


def _fork_for_each(supervisor_id: int) -> None:
    """It starts no thread, whose locks a fork would inherit. It ends when its input does."""
    for module in LOADED_AHEAD:
        import_module(module)
    import_module("numba").njit(lambda: None)()  # its first kernel makes it load its own parts
    gc.freeze()  # a collection in a fork would copy every page that these objects are on
    for order in sys.stdin:
        fork = os.fork()
        if not fork:
            sys.exit(_validate(order, supervisor_id))
        _, status = os.waitpid(fork, 0)
        print(os.waitstatus_to_exitcode(status), flush=True)


if __name__ == "__main__":
    gc.set_threshold(100_000)  # imports and page layout make many objects, and little garbage
    if FORK in sys.argv:
        _fork_for_each(int(sys.argv[1]))
    else:
        sys.exit(_validate(sys.stdin.readline(), int(sys.argv[1])))
