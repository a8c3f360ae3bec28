"""What a user's Python file refers to beside itself, read from its text without running it."""

import ast
import os
import warnings
from collections.abc import Iterator
from pathlib import Path

# Libraries open these in native code, where Python cannot see it.
_NATIVE_SUFFIXES = (".json", ".ubj", ".bst", ".model", ".txt", ".cbm", ".onnx", ".h5", ".pt")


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
                waiting.append((module, name if module.name == "__init__.py" else name.rpartition(".")[0]))
    return found


def native_files(code: Path) -> Iterator[Path]:
    """Model files that the code spells out, beside it or in the working directory."""
    nodes = _nodes(code)
    script_parts = [node for node in nodes if isinstance(node, ast.If) and "__main__" in ast.unparse(node.test)]
    never_run = {inner for part in script_parts for statement in part.body for inner in ast.walk(statement)}
    for node in nodes:
        text = node.value if isinstance(node, ast.Constant) and node not in never_run else None
        if isinstance(text, str) and text.endswith(_NATIVE_SUFFIXES):
            yield from filter(os.path.isfile, (code.parent / text, Path.cwd() / text))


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
