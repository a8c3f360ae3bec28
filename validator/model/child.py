"""The system's side of a host: starting it, passing on what it prints, and killing it."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import psutil

from validator.errors import InputError

_START = Path(__file__).parents[1] / "host" / "start.py"
# Any Python can read this, and so say that it is too old.
_LAUNCH = (
    "import sys; sys.path[:] = [folder for folder in sys.path if folder]; "
    "sys.version_info >= (3, 8) or sys.exit('It needs Python 3.8 or later.'); "
    "import runpy; runpy.run_path(sys.argv[1], run_name='__main__')"
)
_PIPE_BYTES = 2**20
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def find_interpreter(name: str) -> str:
    """From its path, its name on the PATH, or the folder of its environment."""
    inside = [os.path.join(name, *place) for place in (("bin",), ("Scripts",), ())]
    found = shutil.which("python", path=os.pathsep.join(inside)) or shutil.which(name)
    if found is None:
        raise InputError(
            f"There is no Python interpreter at {name}. "
            "`validate env MODEL --out DIR` builds one, and prints its path."
        )
    return os.path.abspath(found)  # a link is not followed: it would lead out of its environment


def start(python: str | None, likely_file: str | None) -> tuple[Any, int | None]:
    """The process, and our end of a pipe whose closing kills it."""
    theirs, ours = os.pipe() if os.name == "posix" else (None, None)
    environment = dict(os.environ)
    if python:  # these would show it our libraries
        environment.pop("PYTHONPATH", None)
        environment.pop("PYTHONHOME", None)
    order = {
        "lifeline": theirs,
        "likely_file": likely_file,
        "path": None if python else list(map(str, sys.path)),
    }
    try:
        child = subprocess.Popen(
            [python or sys.executable, "-c", _LAUNCH, str(_START), json.dumps(order)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment | {"PYTHONIOENCODING": "utf-8:backslashreplace"},
            pass_fds=() if theirs is None else (theirs,),
            start_new_session=True,
        )
    except OSError as error:
        _close(ours)
        raise InputError(f"Cannot start {python or sys.executable}: {error.strerror}.") from error
    finally:
        _close(theirs)
    _widen(child.stdin, child.stdout)
    return child, ours


def _close(descriptor: int | None) -> None:
    if descriptor is not None:
        os.close(descriptor)


def _widen(*pipes: Any) -> None:
    """Batches of rows pass several times faster through a wide pipe."""
    if sys.platform == "linux":
        import fcntl

        for pipe in pipes:
            with suppress(OSError):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def relay(printed: IO[bytes], last_lines: deque[str]) -> None:
    """What the model prints goes to stderr. It never holds that stream, which may be a file."""
    with printed:
        while line := printed.readline(10_000):
            text = _CONTROL_CHARACTERS.sub("", line.decode(errors="replace"))
            if text.strip():
                last_lines.append(text.strip()[:300])
            with suppress(OSError, ValueError, AttributeError):
                sys.stderr.write(text)


def descendants(child: Any) -> list[psutil.Process]:
    if child.returncode is None:
        with suppress(psutil.Error):
            return psutil.Process(child.pid).children(recursive=True)
    return []


def kill(processes: list[Any]) -> None:
    for process in processes:
        with suppress(psutil.Error, OSError):
            process.kill()


def kill_family(child: Any) -> None:
    kill([child, *descendants(child)])
    if os.name == "posix":  # also those whose own parent has gone
        with suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)


def finish(child: Any, lifeline: int | None) -> None:
    kill_family(child)
    _close(lifeline)
    child.wait()
