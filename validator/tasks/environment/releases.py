"""When each library's versions came out, and for which Pythons they have wheels.

These are kept here because a bank's mirror of the package index seldom has upload times.
"""

import re

Version = tuple[int, ...]
Month = int  # counted from the year 0

KNOWN_UNTIL = "2026-12"

# The month in which each minor version first came out, from the first that Python 3.8 can use.
_RELEASED = {
    "numpy": (
        "1.18@2019-12 1.19@2020-06 1.20@2021-01 1.21@2021-06 1.22@2021-12 1.23@2022-06 "
        "1.24@2022-12 1.25@2023-06 1.26@2023-09 2.0@2024-06 2.1@2024-08 2.2@2024-12 2.3@2025-06 "
        "2.4@2026-01 2.5@2026-06 2.6@2026-12"
    ),
    "pandas": (
        "0.25@2019-07 1.0@2020-01 1.1@2020-07 1.2@2020-12 1.3@2021-07 1.4@2022-01 1.5@2022-09 "
        "2.0@2023-04 2.1@2023-08 2.2@2024-01 2.3@2025-06 3.0@2026-01 3.1@2026-10"
    ),
    "scipy": (
        "1.4@2019-12 1.5@2020-06 1.6@2020-12 1.7@2021-06 1.8@2022-02 1.9@2022-07 1.10@2023-01 "
        "1.11@2023-06 1.12@2024-01 1.13@2024-04 1.14@2024-06 1.15@2025-01 1.16@2025-06 "
        "1.17@2026-01 1.18@2026-06"
    ),
    "joblib": (
        "0.14@2019-10 0.15@2020-05 0.16@2020-07 0.17@2020-10 1.0@2020-12 1.1@2021-10 1.2@2022-09 "
        "1.3@2023-06 1.4@2024-04 1.5@2025-05 1.6@2026-08"
    ),
    "scikit-learn": (
        "0.22@2019-12 0.23@2020-05 0.24@2020-12 1.0@2021-09 1.1@2022-05 1.2@2022-12 1.3@2023-06 "
        "1.4@2024-01 1.5@2024-05 1.6@2024-12 1.7@2025-06 1.8@2025-12 1.9@2026-06 1.10@2026-12"
    ),
    "xgboost": (
        "0.90@2019-05 1.0@2020-02 1.1@2020-05 1.2@2020-08 1.3@2020-12 1.4@2021-04 1.5@2021-10 "
        "1.6@2022-04 1.7@2022-11 2.0@2023-09 2.1@2024-06 3.0@2025-03 3.1@2025-10 3.2@2026-02 "
        "3.3@2026-06 3.4@2026-08 3.5@2026-12"
    ),
    "lightgbm": (
        "2.3@2019-09 3.0@2020-09 3.1@2020-11 3.2@2021-03 3.3@2021-10 4.0@2023-07 4.1@2023-09 "
        "4.2@2023-12 4.3@2024-01 4.4@2024-06 4.5@2024-07 4.6@2025-02 4.7@2026-07"
    ),
    "catboost": (
        "0.20@2019-11 0.21@2020-01 0.22@2020-03 0.23@2020-04 0.24@2020-08 0.25@2021-03 "
        "0.26@2021-06 1.0@2021-10 1.1@2022-09 1.2@2023-05"
    ),
    "statsmodels": (
        "0.10@2019-06 0.11@2020-01 0.12@2020-08 0.13@2021-10 0.14@2023-05 0.15@2026-08"
    ),
    "optbinning": (
        "0.1@2020-01 0.2@2020-02 0.4@2020-03 0.5@2020-04 0.6@2020-05 0.7@2020-07 0.8@2020-09 "
        "0.9@2021-01 0.10@2021-04 0.11@2021-05 0.12@2021-08 0.13@2021-10 0.14@2022-04 "
        "0.15@2022-07 0.16@2022-10 0.17@2022-11 0.18@2023-09 0.19@2024-01 0.20@2024-10 "
        "0.21@2025-10 1.0@2026-09"
    ),
    "pygam": ("0.8@2018-10 0.9@2023-03 0.10@2025-07 0.11@2025-11 0.12@2025-12"),
    "imbalanced-learn": (
        "0.6@2019-12 0.7@2020-06 0.8@2021-02 0.9@2022-01 0.10@2022-12 0.11@2023-07 0.12@2024-01 "
        "0.13@2024-12 0.14@2025-08"
    ),
    "category-encoders": (
        "2.1@2019-10 2.2@2020-04 2.3@2021-10 2.4@2022-03 2.5@2022-06 2.6@2023-01 2.8@2025-01 "
        "2.9@2025-11 2.10@2026-07 2.11@2026-09 2.13@2026-12"
    ),
    "feature-engine": (
        "0.3@2019-08 0.4@2020-04 0.5@2020-07 0.6@2020-08 1.0@2020-12 1.1@2021-06 1.2@2022-01 "
        "1.3@2022-05 1.4@2022-06 1.5@2022-10 1.6@2023-03 1.7@2024-03 1.8@2024-05 1.9@2025-08"
    ),
    "interpret-core": (
        "0.1@2019-09 0.2@2020-07 0.3@2022-11 0.4@2023-05 0.5@2023-12 0.6@2024-03 0.7@2025-07"
    ),
    "pyarrow": (
        "0.15@2019-10 0.16@2020-02 0.17@2020-04 1.0@2020-07 2.0@2020-10 3.0@2021-01 4.0@2021-04 "
        "5.0@2021-07 6.0@2021-10 7.0@2022-02 8.0@2022-05 9.0@2022-08 10.0@2022-10 11.0@2023-01 "
        "12.0@2023-05 13.0@2023-08 14.0@2023-11 15.0@2024-01 16.0@2024-04 17.0@2024-07 "
        "18.0@2024-10 19.0@2025-01 20.0@2025-04 21.0@2025-07 22.0@2025-10 23.0@2026-01 "
        "24.0@2026-04 25.0@2026-07 26.0@2026-10 27.0@2026-12"
    ),
}

# The first version with a wheel for each Python, on Linux, or else the next to come out.
# Other libraries' wheels suit any.
_FIRST_WHEELS = """
    Python        3.8     3.9     3.10    3.11    3.12    3.13    3.14    3.15
    numpy         1.17.3  1.19.3  1.21.2  1.23.2  1.26.0  2.1.0   2.3.2   2.5.2
    pandas        0.25.2  1.1.3   1.3.3   1.5.0   2.1.1   2.2.3   2.3.3   3.0.6
    scipy         1.3.2   1.5.4   1.7.2   1.9.2   1.11.2  1.14.1  1.16.1  1.18.1
    pyarrow       0.16.0  3.0.0   6.0.0   10.0.1  14.0.0  18.0.0  22.0.0  26.0.0
    scikit-learn  0.22    0.24.0  1.0.2   1.1.3   1.3.1   1.5.2   1.7.2   1.9.1
    catboost      0.20    0.24.4  1.0.1   1.2     1.2.3   1.2.8   1.2.9   1.2.11
    statsmodels   0.10.2  0.12.1  0.13.1  0.13.3  0.14.0  0.14.3  0.14.5  0.15.0
    onnxruntime   1.2.0   1.7.0   1.12.0  1.15.0  1.17.0  1.20.0  1.24.1  1.33.0
"""

# The last minor version for each Python that a library has dropped.
_LAST_WHEELS = """
    Python             3.8   3.9   3.10  3.11
    numpy              1.24  2.0   2.2   2.4
    pandas             2.0   2.3   2.3
    scipy              1.10  1.13  1.15  1.17
    joblib             1.4   1.5
    pyarrow            17.0  21.0  25.0
    scikit-learn       1.3   1.6   1.7   1.9
    xgboost            2.1   2.1   3.2   3.2
    lightgbm           4.6   4.6
    statsmodels        0.14  0.14
    optbinning         0.21  0.21  0.21
    pygam              0.8   0.10
    skops              0.9
    onnxruntime        1.19  1.19  1.23
    imbalanced-learn   0.12  0.12
    category-encoders  2.6   2.6   2.8
    feature-engine     1.6
"""


def parse(version: str) -> Version:
    """(1, 4, 0) for 1.4, so that versions of any length compare."""
    numbers = [int(part) for part in re.findall(r"\d+", version)]
    return (*numbers, 0, 0)[:3]


def spell(version: Version) -> str:
    return f"{version[0]}.{version[1]}"


def next_minor(version: Version) -> Version:
    return (version[0], version[1] + 1, 0)


def to_month(text: str) -> Month:
    year, month = text.split("-")
    return 12 * int(year) + int(month) - 1


def spell_month(month: Month) -> str:
    return f"{month // 12}-{month % 12 + 1:02}"


def _history(library: str) -> dict[Version, Month]:
    entries = [entry.split("@") for entry in _RELEASED.get(library, "").split()]
    return {parse(version): to_month(month) for version, month in entries}


def released(library: str, version: Version) -> Month | None:
    """The month of its minor version; None for a library whose history is not kept."""
    history = _history(library)
    if not history:
        return None
    if version >= next_minor(max(history)):
        return to_month(KNOWN_UNTIL) + 1
    earlier = [month for minor, month in history.items() if minor <= version]
    return max(earlier, default=min(history.values()))


def newest_in(library: str, month: Month) -> Version | None:
    """The minor version of that time, or the first to come after it. None if it is not known."""
    history = _history(library)
    if not history or month > to_month(KNOWN_UNTIL):
        return None
    return max((minor for minor, since in history.items() if since <= month), default=min(history))


def _by_python(table: str) -> dict[Version, dict[str, Version]]:
    heading, *rows = [line.split() for line in table.strip().splitlines()]
    return {
        parse(python): {row[0]: parse(row[place]) for row in rows if place < len(row)}
        for place, python in enumerate(heading[1:], start=1)
    }


_FIRST = _by_python(_FIRST_WHEELS)
_LAST = _by_python(_LAST_WHEELS)
PYTHONS = list(_FIRST)


def has_wheel(library: str, python: Version, at_least: Version, below: Version | None) -> bool:
    """Whether some version in that range has one. A later Python counts as the last known."""
    if python < PYTHONS[0]:
        return False
    python = min(python, PYTHONS[-1])
    first = _FIRST[python].get(library)
    last = _LAST.get(python, {}).get(library)
    is_too_old = first is not None and below is not None and below <= first
    is_too_new = last is not None and at_least >= next_minor(last)
    return not (is_too_old or is_too_new)
