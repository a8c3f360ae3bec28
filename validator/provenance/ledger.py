"""The inputs of one run.

Each is noted before it is read and hashed afterwards, so a hash is of what was used.
"""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from validator.errors import InputError
from validator.provenance.describe import describe_input
from validator.results import InputFile
from validator.store.evidence import hash_if_stored
from validator.usercode import filewatch
from validator.usercode.filewatch import Stamp, stamp_of
from validator.usercode.localimports import native_files

Sources = Iterator[tuple[str, Any]]  # the kind of input, and a path, an object in memory or None
_NOT_THE_MODEL = ("custom checks", "other model")  # what their code reads is of their own kind


@dataclass
class _Entry:
    kind: str
    source: Any
    path: Path | None = None  # None for an object in memory
    stamp: Stamp | None = None
    # The user's code opened it, and may have had another program write it.
    may_be_scratch: bool = False
    file: InputFile | None = None

    def changed(self) -> bool:
        if self.path is None:
            return False
        is_pipe = os.path.exists(self.source) and not _is_stored(self.path)
        return not is_pipe and stamp_of(self.path) != self.stamp

    def hashed(self) -> InputFile:
        digest = hash_if_stored(self.path) if self.path else None
        if self.changed():
            if not self.may_be_scratch:
                raise _changed(self)
            digest = None
        return InputFile(name=str(self.source), sha256=digest)


def _is_stored(path: Path) -> bool:
    return os.path.isfile(path) or os.path.isdir(path)


class Ledger(filewatch.Watcher):
    def __init__(self) -> None:
        super().__init__()
        self._entries: list[_Entry] = []
        self._written: set[Path] = set()

    def note(
        self, kind: str, source: Any, may_be_scratch: bool = False, stamp: Stamp | None = None
    ) -> None:
        """`stamp` is given for a file that may have been read by now."""
        if source is None:
            return
        if not isinstance(source, str | Path):
            self._entries.append(_Entry(kind, source, file=describe_input(source)))
            return
        path = Path(os.path.realpath(source))
        earlier = {entry.kind for entry in self._entries if entry.path == path}
        is_the_model = kind == "code" and "model" in earlier  # as a scoring function's file is
        if kind in earlier or is_the_model or (earlier and may_be_scratch):
            return
        self._entries.append(_Entry(kind, source, path, stamp or stamp_of(path), may_be_scratch))
        if path.suffix == ".py":
            for file in native_files(path):
                self.note(_kind_of_data(kind), file, may_be_scratch=True)

    def note_all(self, sources: Sources) -> None:
        for kind, source in sources:
            self.note(kind, source)

    def reading(self, path: Path, reader: Path | None, stamp: Stamp | None) -> None:
        super().reading(path, reader, stamp)
        kinds = {entry.kind for entry in self._entries if reader and entry.path == reader}
        kind = next((one for one in _NOT_THE_MODEL if kinds == {one}), "code")
        if path.suffix == ".py" and path not in self._written:
            self.note(kind, path, stamp=stamp)
        else:
            self.note(_kind_of_data(kind), path, may_be_scratch=True, stamp=stamp)

    def writing(self, path: Path) -> None:
        self._written.add(path)

    def record(self, kinds: Collection[str] | None = None) -> dict[str, list[InputFile]]:
        """Hashes the inputs of these kinds, which have been read by now.

        Later changes to them do no harm.
        """
        found: dict[str, list[InputFile]] = {}
        for entry in tuple(self._entries):
            if (kinds is not None and entry.kind not in kinds) or self._is_scratch(entry):
                continue
            entry.file = entry.file or entry.hashed()
            found.setdefault(entry.kind, []).append(entry.file)
        return found

    def peek(self, kind: str) -> list[InputFile]:
        """Hashes the inputs of this kind as they are now. They still must not change."""
        entries = [entry for entry in self._entries if entry.kind == kind]
        kept = [entry for entry in entries if not self._is_scratch(entry)]
        return [entry.file or describe_input(entry.path) for entry in kept]

    def confirm(self, kinds: Collection[str]) -> None:
        """For files that are read again after their hashes were taken."""
        for entry in self._entries:
            if entry.kind in kinds and entry.changed():
                raise _changed(entry)

    def _is_scratch(self, entry: _Entry) -> bool:
        return entry.may_be_scratch and (
            entry.path in self._written or not os.path.exists(entry.source)
        )


def _kind_of_data(kind_of_code: str) -> str:
    return kind_of_code if kind_of_code in _NOT_THE_MODEL else "model part"


def _changed(entry: _Entry) -> InputError:
    return InputError(
        f"{entry.source} changed during the run, so no hash would show what was used. Run again."
    )
