"""Standard streams that survive the loss of their reader, and a stdout for the command alone."""

import errno
import io
import os
import select
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO

import click

# The last is Windows' word for it.
_READER_GONE = {errno.EPIPE, errno.ECONNRESET, errno.EBADF, errno.EIO, errno.EINVAL}
_real_stdout: TextIO | None = None


def _discard(descriptor: int) -> None:
    null = os.open(os.devnull, os.O_RDWR)
    if null == descriptor:
        os.set_inheritable(descriptor, True)
    else:
        os.dup2(null, descriptor, inheritable=descriptor <= 2)
        os.close(null)


class _Forgiving(io.RawIOBase):
    def __init__(self, descriptor: int, is_output: bool) -> None:
        self.file = open(descriptor, "wb", buffering=0, closefd=False)  # noqa: SIM115
        self.is_output = is_output

    def write(self, data: Any) -> int:
        try:
            return self.file.write(data)
        except OSError as error:
            _discard(self.fileno())
            # Output lost to a full disk is a failure.
            if self.is_output and error.errno not in _READER_GONE:
                raise
            return len(data)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self.file.fileno()

    def isatty(self) -> bool:
        return self.file.isatty()


def _stream(descriptor: int, like: TextIO | None, is_output: bool = False) -> TextIO:
    buffer = io.BufferedWriter(_Forgiving(descriptor, is_output))
    encoding = like.encoding if like else "utf-8"
    return io.TextIOWrapper(buffer, encoding, errors="replace", line_buffering=True)


def _discard_once_unread() -> None:
    """Child processes and native code write past `_Forgiving`; a closed pipe could kill them."""
    poller = select.poll()
    poller.register(2, 0)  # an error or a hang-up is reported without being asked for
    if any(events & (select.POLLERR | select.POLLHUP) for _, events in poller.poll()):
        _discard(1)
        _discard(2)


def protect() -> None:
    """Leads descriptor 1 to stderr for good, since buffers and exit handlers print last."""
    global _real_stdout
    for descriptor in (0, 1, 2):
        try:
            os.fstat(descriptor)
        except OSError:  # left closed, its number would go to the next file that is opened
            _discard(descriptor)
    _real_stdout = _stream(os.dup(1), sys.stdout, is_output=True)
    os.dup2(2, 1)
    sys.stdout = _real_stdout
    sys.stderr = _stream(2, sys.stderr)
    if hasattr(select, "poll"):
        threading.Thread(target=_discard_once_unread, daemon=True).start()


@contextmanager
def prints_to_stderr() -> Iterator[None]:
    """In a process that `protect` has set up, this lasts past the block."""
    if _real_stdout:
        sys.stdout = _stream(1, sys.stderr)
    with redirect_stdout(sys.stdout if _real_stdout else sys.stderr):
        yield


def say(text: object) -> None:
    """A line of the command's own output."""
    click.echo(text, file=_real_stdout)
