"""The script that a model's interpreter runs. Its argument is JSON: see model/child.py."""

from __future__ import annotations

import contextlib
import gc
import importlib.util
import json
import os
import signal
import sys
import threading


def _take_streams() -> tuple[int, int]:
    """Requests and replies get descriptors of their own, so that no print or input() meets them."""
    requests = os.dup(0)
    replies = os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, replies


def _end_with_parent(lifeline: int) -> None:
    """The pipe closes when the parent ends, however that is. This group of processes follows."""
    import fcntl

    os.set_inheritable(lifeline, False)
    if sys.platform == "linux":  # the kernel does it, whatever the model is doing
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
        return

    def watch() -> None:
        os.read(lifeline, 1)
        os.killpg(os.getpgrp(), signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()


def _import_own_package() -> None:
    """By its path: the folder that holds it also holds our libraries, which must stay unseen."""
    folder = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    spec = importlib.util.spec_from_file_location("validator", os.path.join(folder, "__init__.py"))
    assert spec
    assert spec.loader
    sys.modules["validator"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["validator"])


def main() -> None:
    order = json.loads(sys.argv.pop())
    requests, replies = _take_streams()
    if order["lifeline"] is not None:
        _end_with_parent(order["lifeline"])
    sys.path[:] = order["path"] or sys.path
    gc.set_threshold(100_000)  # imports make millions of objects, and little garbage
    _import_own_package()
    try:
        from validator.host.serving import serve
    except ImportError as error:
        sys.exit(f"It needs numpy and pandas, and cannot import them: {error}")
    with contextlib.suppress(EOFError, BrokenPipeError):
        serve(os.fdopen(requests, "rb"), os.fdopen(replies, "wb"), order["likely_file"])
    gc.freeze()  # spares the exit a search of every object


if __name__ == "__main__":
    main()
