"""A host's process: asked, timed, and never left behind."""

import signal
import subprocess
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from validator.errors import InputError, ModelLost
from validator.model import child

_SECONDS_TO_START = 120.0
_SECONDS_TO_END = 2.0
_SECONDS_BETWEEN_LOOKS = 0.25
_started_ahead: dict[str | None, Process] = {}  # by interpreter


@contextmanager
def started_ahead(model: str, python: str | None) -> Iterator[None]:
    """Has a host import the model's libraries while this program imports its own."""
    with suppress(InputError):  # the run will say so, in its turn
        _started_ahead[python] = Process(python, likely_file=model)
    try:
        yield
    finally:
        if unused := _started_ahead.pop(python, None):
            unused.close()


def process_for(python: str | None) -> Process:
    return _started_ahead.pop(python, None) or Process(python)


class Process:
    def __init__(self, python: str | None, likely_file: str | None = None) -> None:
        self._python = child.find_interpreter(python) if python else None
        self._turn = threading.Lock()
        self._lost: str | None = None
        self._is_ready = False
        self._awaited: tuple[float, str, float] | None = None  # since when, what, and its limit
        self._last_lines: deque[str] = deque(maxlen=1)
        self._child, lifeline = child.start(self._python, likely_file)
        self._kill = weakref.finalize(self, child.finish, self._child, lifeline)
        self._relay = _in_thread(child.relay, self._child.stderr, self._last_lines)
        _in_thread(_watch, weakref.ref(self))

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
        self._awaited = (time.monotonic(), doing, seconds)
        try:
            yield
        except Exception:  # the pipes have closed, or hold something that is no reply
            self._awaited = None
            self._lost = self._lost or self._how_it_ended(doing)
            raise ModelLost(self._lost) from None
        except BaseException:
            self._lost = "The model was interrupted."
            raise
        finally:
            self._awaited = None

    def look(self) -> bool:
        """Stops it if an answer is overdue. False once there is nothing more to watch."""
        if awaited := self._awaited:
            since, doing, seconds = awaited
            if time.monotonic() - since > seconds:
                self.give_up(doing, seconds)
        return not self._lost

    def give_up(self, doing: str, seconds: float) -> None:
        self._lost = (
            f"The model gave no answer for {round(seconds, 1):g} seconds while it was {doing}, and "
            "was stopped. If it is only slow, set model.timeout in the config to more seconds."
        )
        child.kill_family(self._child)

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
            started = child.descendants(self._child)  # which cannot be found once it has ended
            with suppress(OSError, subprocess.TimeoutExpired):
                self._child.stdin.close()
                self._child.wait(_SECONDS_TO_END)
            child.kill(started)
            self._turn.release()
        self._lost = self._lost or "The model's process has been closed."
        self._finish()

    def _finish(self) -> None:
        self._kill()
        self._relay.join(_SECONDS_TO_END)


def _in_thread(work: Any, *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def _watch(reference: weakref.ref[Process]) -> None:
    """It must not keep alive a process that nobody else holds."""
    while (process := reference()) and process.look():
        del process
        time.sleep(_SECONDS_BETWEEN_LOOKS)


def _ending(code: int | None) -> str:
    if code is None:
        return "sent something that is no answer"
    if code >= 0:
        return f"exited with code {code}"
    if -code == signal.SIGKILL:
        return "was killed, perhaps for want of memory,"
    return f"crashed ({signal.strsignal(-code)})"
