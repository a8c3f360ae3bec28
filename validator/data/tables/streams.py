"""A text file's bytes, unpacked, and the encoding that makes them text."""

import bz2
import codecs
import gzip
import io
import lzma
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

import charset_normalizer
import pyarrow as pa

from validator.errors import InputError
from validator.formats import listing

# A few accented names cannot tell code pages apart: offered all of them, the library misreads
# Müller and Société.
ENCODINGS = ["utf_16", "utf_32", "cp1252"]
# Above columns of Spanish names or of euro signs, and below Russian or Greek read as cp1252.
MOST_MESS = 1.0
SAMPLE_BYTES = 2048
TAR_ENDINGS = (".tar", ".tar.gz", ".tar.bz2", ".tar.xz")
OPENERS: dict[str, Callable[[Path, str], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path, _: pa.input_stream(path, compression="zstd"),
}


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    suffix = path.suffix.lower()
    if suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            files = [member.filename for member in archive.infolist() if not member.is_dir()]
            with archive.open(_only_file(files, path.name)) as stream:
                yield stream
    elif path.name.lower().endswith(TAR_ENDINGS):
        with tarfile.open(path) as tar:
            files = [member.name for member in tar if member.isfile()]
            extracted = tar.extractfile(_only_file(files, path.name))
            assert extracted is not None  # as it is only for folders and devices
            yield extracted
    else:
        with OPENERS.get(suffix, open)(path, "rb") as stream:
            yield stream


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[IO[str]]:
    with open_bytes(path) as stream:
        yield io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding, newline="")


def _only_file(files: list[str], archive: str) -> str:
    added_by_macos = ("._", ".DS_Store")
    visible = [file for file in files if not PurePosixPath(file).name.startswith(added_by_macos)]
    if len(visible) != 1:
        held = listing(visible) or "nothing"
        raise InputError(
            f"{archive} must hold one file, and holds {held}. Unpack it, and give one table."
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
    # Offered both, the library may take sound UTF-8 with symbols, such as a minus sign, for cp1252.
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
    """The first stretch that is not plain ASCII, however late; nothing if there is none."""
    with open_bytes(path) as stream:
        while (sample := stream.read(SAMPLE_BYTES)) and sample.isascii():
            pass
        # Never end within a character.
        while not sample[-2:].isascii() and (more := stream.read(4)):
            sample += more
    return sample
