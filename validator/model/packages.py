"""The libraries whose versions a model may name. No other is ever reported or installed."""

import re

from validator.host.versions import MODULES

_OTHER_NAMES = {"xgboost-cpu": "xgboost", "interpret": "interpret-core"}


def is_version(text: str) -> bool:
    """Whether it is a plain release number, such as 1.4.1 or 1.4.1.post1."""
    return re.fullmatch(r"\d{1,4}(\.\d{1,4}){1,3}(\.post\d{1,2})?", text, re.ASCII) is not None


def read_pin(text: str) -> tuple[str, str] | None:
    """The library and version of `name==version`; None unless both are ones that we accept."""
    pin = re.fullmatch(r"([\w.-]+)(?:\[[\w, -]*\])? *==? *(\S+)", text.strip(), re.ASCII)
    if pin is None:
        return None
    name = re.sub(r"[-_.]+", "-", pin[1]).lower()
    name = _OTHER_NAMES.get(name, name)
    if name in MODULES and is_version(pin[2]):
        return name, pin[2]
    return None
