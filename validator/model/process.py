"""A host's process: started, asked, timed, and never left behind."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import psutil

from validator.errors import InputError, ModelLost

_START = Path(__file__).parents[1] / "host" / "start.py"
# Any Python can read this, and so say that it is too old.
_LAUNCH = (
    "import sys; sys.path[:] = [folder for folder in sys.path if folder]; "
    "sys.version_info >= (3, 8) or sys.exit('It needs Python 3.8 or later.'); "
    "import runpy; runpy.run_path(sys.argv[1], run_name='__main__')"
)
_SECONDS_TO_START = 120.0
_SECONDS_TO_END = 2.0
_PIPE_BYTES = 2**20
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def find_interpreter(name: str) -> str:
    """From its path, its name on the PATH, or the folder of its environment."""
    inside = [os.path.join(name, *place) for place in (("bin",), ("Scripts",), ())]
    found = shutil.which(name) or shutil.which("python", path=os.pathsep.join(inside))
    if found is None:
        raise InputError(
            f"There is no Python interpreter at {name}. "
            "`validate env MODEL --out DIR` builds one, and prints its path."
        )
    return os.path.abspath(found)  # a link is not followed: it would lead out of its environment


class Process:
    def __init__(self, python: str | None) -> None:
        self._python = find_interpreter(python) if python else None
        self._turn = threading.Lock()
        self._lost: str | None = None
        self._is_ready = False
        self._last_lines: deque[str] = deque(maxlen=1)
        self._child, lifeline = _start(self._python)
        arguments = (self._child.stderr, self._last_lines)
        self._relay = threading.Thread(target=_relay, args=arguments, daemon=True)
        self._relay.start()
        self.kill = weakref.finalize(self, _kill, self._child, lifeline)

    def exchange(self, request: tuple[Any, ...], doing: str, seconds: float) -> Any:
        """`doing` completes "while it was ..."."""
        from validator.host.wire import messages

        with self._turn:
            if not self._is_ready:
                with self._watched("starting", _SECONDS_TO_START):
                    self._await(messages.GREETING)
            with self._watched(doing, seconds):
                messages.send(self._child.stdin, request)
                return messages.receive(self._child.stdout)

    def _await(self, greeting: bytes) -> None:
        if greeting not in self._child.stdout:
            raise EOFError
        self._is_ready = True

    @contextmanager
    def _watched(self, doing: str, seconds: float) -> Iterator[None]:
        if self._lost:
            raise ModelLost(self._lost)
        timer = threading.Timer(seconds, self.give_up, (doing, seconds))
        timer.daemon = True
        timer.start()
        try:
            yield
        except Exception:  # the pipes have closed, or hold something that is no reply
            timer.cancel()
            self._lost = self._lost or self._how_it_ended(doing)
            raise ModelLost(self._lost) from None
        except BaseException:
            self._lost = "The model was interrupted."
            raise
        finally:
            timer.cancel()

    def give_up(self, doing: str, seconds: float) -> None:
        self._lost = (
            f"The model gave no answer for {seconds:.0f} seconds while it was {doing}, and was "
            "stopped. If it is only slow, set model.timeout in the config to more seconds."
        )
        _kill_family(self._child)

    def _how_it_ended(self, doing: str) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(_SECONDS_TO_END)
        ending = _ending(self._child.returncode)
        self._finish()
        last_words = " ".join(self._last_lines)
        if not self._is_ready:
            return f"{self._python or sys.executable} cannot run a model: it {ending}. {last_words}"
        said = f" Its last line was: {last_words}" if last_words else ""
        return f"The model's process {ending} while it was {doing}.{said}"

    def close(self) -> None:
        """The user's code gets a moment to flush its files."""
        if self._is_ready and not self._lost and self._turn.acquire(blocking=False):
            with suppress(OSError, subprocess.TimeoutExpired):
                self._child.stdin.close()
                self._child.wait(_SECONDS_TO_END)
            self._turn.release()
        self._lost = self._lost or "The model's process has been closed."
        self._finish()

    def _finish(self) -> None:
        self.kill()
        self._relay.join(_SECONDS_TO_END)


def _start(python: str | None) -> tuple[Any, int | None]:
    """The process, and our end of a pipe whose closing kills it."""
    theirs, ours = os.pipe() if os.name == "posix" else (None, None)
    environment = dict(os.environ)
    if python:  # these would show it our libraries
        environment.pop("PYTHONPATH", None)
        environment.pop("PYTHONHOME", None)
    order = {"lifeline": theirs, "path": None if python else list(map(str, sys.path))}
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


def _relay(printed: IO[bytes], last_lines: deque[str]) -> None:
    """What the model prints goes to stderr. It never holds that stream, which may be a file."""
    with printed:
        while line := printed.readline(10_000):
            text = _CONTROL_CHARACTERS.sub("", line.decode(errors="replace"))
            if text.strip():
                last_lines.append(text.strip()[:300])
            with suppress(OSError, ValueError, AttributeError):
                sys.stderr.write(text)


def _kill_family(child: Any) -> None:
    family = []
    if child.returncode is None:
        with suppress(psutil.Error):
            family = psutil.Process(child.pid).children(recursive=True)
    for process in (child, *family):
        with suppress(psutil.Error, OSError):
            process.kill()
    if os.name == "posix":  # also those whose own parent has gone
        with suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)


def _kill(child: Any, lifeline: int | None) -> None:
    _kill_family(child)
    _close(lifeline)
    child.wait()


def _ending(code: int | None) -> str:
    if code is None:
        return "sent something that is no answer"
    if code >= 0:
        return f"exited with code {code}"
    if -code == signal.SIGKILL:
        return "was killed, perhaps for want of memory,"
    return f"crashed ({signal.strsignal(-code)})"
