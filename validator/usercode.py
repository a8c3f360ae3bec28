"""Python files that the user named on the command line or in the config."""

import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from validator.errors import InputError, brief, did_you_mean


def import_file(path: str | Path) -> ModuleType:
    path = Path(path).resolve()
    spec = importlib.util.spec_from_file_location(path.stem, path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise InputError(f"There is no Python file {path}.")
    module = importlib.util.module_from_spec(spec)
    # Pickles find their classes by module name, but a user's file must not displace a library.
    taken = sys.modules.get(path.stem)
    if taken is None or getattr(taken, "__named_by_user__", False):
        sys.modules[path.stem] = module
    vars(module)["__named_by_user__"] = True
    sys.path.append(str(path.parent))
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise InputError(f"Importing {path} failed: {brief(error)}") from error
    finally:
        sys.path.remove(str(path.parent))
    return module


def import_name(reference: str) -> Any:
    """The object behind 'file.py:name'."""
    path, _, name = reference.rpartition(":")
    if not path.endswith(".py"):
        raise InputError(f"'{reference}' must have the form file.py:name.")
    names = vars(import_file(path))
    if name not in names:
        raise InputError(f"{path} does not define '{name}'." + did_you_mean(name, names))
    return names[name]
