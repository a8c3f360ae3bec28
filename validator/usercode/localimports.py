"""What a user's Python file refers to beside itself, read from its text without running it."""

from __future__ import annotations

import ast
import glob
import os
import re
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

MOST_MATCHES = 100  # of a name that is made up as the code runs
_FILE_NAME = re.compile(r"[^\n\0]{0,250}[^*/.][^/\n\0]{0,100}\.[A-Za-z]\w{0,9}")


def local_imports(entry: Path) -> dict[str, Path]:
    """By name, the modules in the file's folder that it imports, directly or through each other."""
    entry = entry.resolve()
    found: dict[str, Path] = {}
    waiting = [(entry, "")]
    while waiting:
        file, package = waiting.pop(0)
        for name in _imported_names(file, package):
            module = _module_file(entry.parent, name)
            if module and name not in found:
                found[name] = module
                is_package = module.name == "__init__.py"
                waiting.append((module, name if is_package else name.rpartition(".")[0]))
    return found


def native_files(code: Path) -> Iterator[Path]:
    """Files that the code names, beside it or in the working directory.

    Native code opens them unseen by Python.
    """
    for node in _nodes_outside_main(code):
        if pattern := _file_pattern(node):
            yield from _matching_files(code.parent, pattern)
            yield from _matching_files(Path.cwd(), pattern)


def _nodes_outside_main(code: Path) -> list[ast.AST]:
    """All but those under `if __name__ == "__main__"`."""
    nodes = _nodes(code)
    never_run: set[ast.AST] = set()
    for node in nodes:
        if isinstance(node, ast.If) and "__main__" in ast.dump(node.test):
            for statement in node.body:
                never_run.update(ast.walk(statement))
    return [node for node in nodes if node not in never_run]


def _matching_files(folder: Path, pattern: str) -> list[Path]:
    """Other than code. A folder of Parquet parts counts as a file."""
    matches = glob.iglob(os.path.join(glob.escape(str(folder)), pattern))
    found = [Path(match) for match in islice(matches, MOST_MATCHES) if not match.endswith(".py")]
    return sorted(path for path in found if path.is_file() or path.suffix in (".parquet", ".pq"))


def _file_pattern(node: ast.AST) -> str | None:
    """Text with a file's suffix. In an f-string, any name may stand for what is filled in."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        pattern = glob.escape(node.value)
    elif isinstance(node, ast.JoinedStr):
        pieces = [
            glob.escape(str(part.value)) if isinstance(part, ast.Constant) else "*"
            for part in node.values
        ]
        pattern = re.sub(r"^\*/", "", "".join(pieces))  # most likely the code's own folder
    else:
        return None
    return pattern if _FILE_NAME.fullmatch(pattern) else None


def _nodes(file: Path) -> list[ast.AST]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return list(ast.walk(ast.parse(file.read_bytes())))
    except (OSError, SyntaxError, ValueError):  # importing it will say what is wrong
        return []


def _imported_names(file: Path, package: str) -> Iterator[str]:
    """Each name with the packages above it, since importing it runs those too."""
    for node in _nodes(file):
        if isinstance(node, ast.Import):
            names = [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            above = package.split(".") if package and node.level else []
            above = above[: len(above) - node.level + 1]
            module = above + (node.module.split(".") if node.module else [])
            names = [[*module, alias.name] for alias in node.names]
        else:
            continue
        for parts in names:
            for length in range(1, len(parts) + 1):
                yield ".".join(parts[:length])


def _module_file(folder: Path, name: str) -> Path | None:
    stem = folder.joinpath(*name.split("."))
    return next(filter(os.path.isfile, (stem / "__init__.py", stem.with_suffix(".py"))), None)
