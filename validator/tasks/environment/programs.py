"""Runs installers and interpreters where no file that came with the model can steer them."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

_LINES_OF_CAUSE = 12


class Failed(Exception):
    """A program did not succeed; the message is the end of what it said."""


def find(name: str) -> str | None:
    """A program on PATH, but never one that only the working directory offers."""
    found = shutil.which(name)
    return found if found and os.path.isabs(found) else None


def run(*command: str | Path, timeout: float | None = None) -> str:
    """Returns its output. The user's own settings, such as a mirror, still apply."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    with tempfile.TemporaryDirectory() as empty:
        # uv takes the nearest settings file, and would otherwise look in the folders above.
        Path(empty, "uv.toml").touch()
        try:
            done = subprocess.run(
                command,
                cwd=empty,
                env=variables,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=timeout,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Failed(str(error)) from None
    if done.returncode:
        said = (done.stderr.strip() or done.stdout.strip()).splitlines()
        raise Failed("\n".join(said[-_LINES_OF_CAUSE:]) or f"It exited with {done.returncode}.")
    return done.stdout
