"""The user's own pictures. Only local files are read, and they are embedded as data."""

import base64
import mimetypes
import re
from pathlib import Path

from validator import limits
from validator.errors import InputError

SVG = "image/svg+xml"
_MARKS = {"image/png": rb"\A\x89PNG", "image/jpeg": rb"\A\xff\xd8\xff", SVG: rb"<svg[\s>]"}
EMBEDDED = r"^data:image/(png|jpeg|svg\+xml);base64,[A-Za-z0-9+/]*=*$"


def data_uri(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def content_of(uri: str) -> tuple[bytes, str]:
    """With its type."""
    kind, _, encoded = uri.removeprefix("data:").partition(";base64,")
    return base64.b64decode(encoded), kind


def embedded(path: Path, what: str) -> str:
    kind = mimetypes.guess_file_type(path)[0] or ""
    if kind in _MARKS and path.is_file() and path.stat().st_size <= limits.IMAGE_BYTES:
        content = path.read_bytes()
        if re.search(_MARKS[kind], content):
            return data_uri(content, kind)
    raise InputError(
        f"{what} must be a PNG, JPEG or SVG file of at most {limits.IMAGE_BYTES:,} bytes, "
        f"and {path} is not."
    )
