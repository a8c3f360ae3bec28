"""Prints constraints that hold every dependency at the floor that setup.cfg declares."""

import re
from pathlib import Path

for name, floor in re.findall(
    r"([a-z][\w-]+)(?:\[\w+\])?>=([\d.]+)", Path("setup.cfg").read_text()
):
    print(f"{name}=={floor}" + {0: ".0.*", 1: ".*"}.get(floor.count("."), ""))
