"""A text file's bytes, unpacked, and the encoding that makes them text."""

import codecs
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

import charset_normalizer
from pandas.io.common import get_handle

from validator.errors import InputError
from validator.formats import listing

# A few accented names cannot tell code pages apart: offered all of them, the library misreads Müller and Société.
ENCODINGS = ["utf_16", "utf_32", "cp1252"]
MOST_MESS = 1.0  # above columns of Spanish names or of euro signs, and below Russian or Greek read as cp1252
SAMPLE_BYTES = 2048


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    if path.suffix.lower() == ".zip":
        with (
            zipfile.ZipFile(path) as archive,
            archive.open(_only_member(archive, path.name)) as member,
        ):
            yield member
    else:
        with get_handle(path, "rb", compression="infer", is_text=False) as opened:
            yield opened.handle


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[IO[str]]:
    with open_bytes(path) as stream:
        yield io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding, newline="")


def _only_member(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    files = [member for member in archive.infolist() if not member.is_dir()]
    visible = [
        member
        for member in files
        if not PurePosixPath(member.filename).name.startswith(("._", ".DS_Store"))
    ]
    if len(visible) != 1:
        held = listing(member.filename for member in visible) or "nothing"
        raise InputError(
            f"{name} must hold one file, and holds {held}. Unpack it, and give one table."
        )
    return visible[0]


def encoding_of(path: Path, stated: str | None) -> str:
    """The encoding's standard name."""
    try:
        return codecs.lookup(stated or _detect(path)).name
    except LookupError:
        raise InputError(
            f"data.encoding: '{stated}' is not an encoding. Examples are utf-8 and cp1252."
        ) from None


def _detect(path: Path) -> str:
    sample = _sample(path)
    # Offered both, the library may take sound UTF-8 with symbols, such as a true minus sign, for cp1252.
    is_utf8 = sample.decode(errors="ignore").encode() == sample
    match = charset_normalizer.from_bytes(
        sample,
        cp_isolation=["utf_8"] if is_utf8 else ENCODINGS,
        threshold=MOST_MESS,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise UnicodeError
    return match.encoding


def _sample(path: Path) -> bytes:
    """The first stretch that is not plain ASCII, however late it comes; nothing if there is none."""
    with open_bytes(path) as stream:
        while (sample := stream.read(SAMPLE_BYTES)) and sample.isascii():
            pass
        while not sample[-2:].isascii() and (
            more := stream.read(4)
        ):  # never end within a character
            sample += more
    return sample
