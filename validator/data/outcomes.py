"""Which column is the outcome, which value is a default, and which output predicts it."""

import contextlib
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from validator.data.names import loose, word_set, words
from validator.data.tables.table import Table
from validator.data.tables.values import comparable, to_labels
from validator.errors import InputError
from validator.formats import level, listing, percent
from validator.methods.arrays import Array
from validator.methods.ranking import Estimate, Ranking

NEUTRAL_NAMES = word_set(
    "target y label class classification outcome response loanstatus goodbad riskperformance "
    "creditrisk creditability event"
)
REGRESSION_NAMES = word_set("target y label outcome")
REGRESSION_WORDS = word_set("lgd ead ccf")
BAD_WORDS = word_set(
    "bad default defaulted defaults defaulter dflt bankrupt bankruptcy delinquent dlqin "
    "chargeoff charged insolvent failed npl"
)
GOOD_WORDS = word_set("good paid repaid performing solvent survived healthy current")
NEGATIONS = word_set("no non not never")
HISTORY_WORDS = word_set("prior previous prev past history hist ever last file lag")
PREDICTION_WORDS = word_set(
    "pred predicted prediction forecast model estimate estimated expected score hat"
)
FILLERS = word_set("is flag ind indicator fully off loan customer client status standing time")
YES = {1.0, "yes", "y", "t"}
NO = {0.0, -1.0, "no", "n", "f"}
_PAIRS = [(0, 1), ("n", "y"), ("no", "yes"), ("f", "t")]
_OPPOSITES: dict[Any, Any] = {**dict(_PAIRS), **{yes: no for no, yes in _PAIRS}}
MOST_DEFAULTS = 0.6


class NoOutcome(InputError):
    """The outcome is absent or unusable; a job that needs none can go on without it."""


def meaning(text: Any) -> bool | None:
    """True if the words say 'default', False if they say the opposite, None if they leave doubt."""
    spaced = str(text).replace("nondefault", "non default")
    found = [word for word in words(spaced) if word not in FILLERS]
    # 'paid' is good, but 'paid_late' and 'current_dpd90' are not.
    unqualified = set(found) <= GOOD_WORDS | BAD_WORDS | NEGATIONS
    said = set()
    for before, word in pairwise(["", *found]):
        if word in BAD_WORDS or (word in GOOD_WORDS and unqualified):
            negated = before in NEGATIONS and "yes" not in found
            said.add((word in BAD_WORDS) != negated)
    return said.pop() if len(said) == 1 else None


def is_prediction(name: str) -> bool:
    return bool(set(words(name)) & PREDICTION_WORDS)


def conventional(name: str, regression: bool = False) -> bool:
    if is_prediction(name) or set(words(name)) & HISTORY_WORDS:
        return False
    if regression:
        return loose(name) in REGRESSION_NAMES or bool(set(words(name)) & REGRESSION_WORDS)
    return loose(name) in NEUTRAL_NAMES or (meaning(name) is not None and loose(name) != "current")


def declared_target(table: Table, name: str) -> str:
    try:
        return table.names.require(name, "--target")
    except InputError as error:
        raise NoOutcome(str(error)) from None


def plain_name(name: str) -> bool:
    return loose(name) in NEUTRAL_NAMES | BAD_WORDS


def two_valued(table: Table, columns: list[str]) -> list[str]:
    if not columns:
        return []
    head = table.head(columns).head(2000)
    few = [name for name in columns if head[name].nunique() <= 12]
    likely = [name for name in few if _count_labels(head[name]) <= 2]
    return [name for name in likely if _count_labels(table.column(name)) == 2]


def _count_labels(cells: pd.Series) -> int:
    _, keys, _ = to_labels(cells)
    return len(keys)


def named_target(table: Table, unused: list[str], regression: bool) -> str | None:
    named = [name for name in unused if conventional(name, regression)]
    fitting = named if regression else two_valued(table, named)
    if len(fitting) > 1:
        raise ask_for_target(fitting)
    # A column that is plainly the outcome is taken even if flawed, so that its flaw is reported.
    plain = [name for name in named if plain_name(name) or _holds_no_default(table, name)]
    return next(iter(fitting or plain), None)


def _holds_no_default(table: Table, name: str) -> bool:
    _, keys, _ = to_labels(table.column(name))
    return meaning(name) is True and len(keys) == 1 and keys[0] in NO


def ask_for_target(candidates: list[str]) -> InputError:
    quoted = listing((f"'{name}'" for name in candidates), most=12)
    return NoOutcome(
        f"Cannot tell which column is the outcome. Candidates: {quoted}. "
        "Name it with --target (or --target none)."
    )


def ranking_gain(y: Array, score: Array) -> Estimate:
    """AUC less a half."""
    known = np.flatnonzero(~np.isnan(y))
    known = known[:: 1 + len(known) // 200_000]
    return Ranking(y[known], score[known]).auc.scaled(1, -0.5)


def ranks(y: Array, score: Array) -> int:
    """1 if high scores clearly go with y = 1, -1 if with y = 0, else 0."""
    if not ((y == 1).any() and (y == 0).any()):
        return 0
    gain = ranking_gain(y, score)
    return int(np.sign(gain.value)) if abs(gain.value) > 0.05 and gain.p_value < 0.001 else 0


@dataclass
class Labels:
    """A two-valued column."""

    column: str
    source: str
    codes: Array
    keys: list[Any]
    spellings: list[Any]

    @classmethod
    def read(cls, table: Table, column: str, event: Any = None) -> Labels:
        """`event` is the value that is known to mean default, which the column need not hold."""
        labels = cls(column, table.name, *to_labels(table.column(column)))
        shown = listing(labels.quoted)
        if len(labels.keys) == 1:
            labels._add_other(event)
        if len(labels.keys) != 2:
            held = f"holds {len(labels.keys):,} values: {shown}" if labels.keys else "is empty"
            raise NoOutcome(
                f"{table.name}: the outcome '{column}' must have two values, and {held}."
            )
        return labels

    def _add_other(self, event: Any) -> None:
        """A portfolio may have had no default at all."""
        (only,) = self.keys
        other = _OPPOSITES.get(only)
        if other is None and meaning(only) is not None:
            other = "good" if meaning(only) else "bad"
        is_another_value = event is not None and comparable(event) != only
        # An event such as 2 or 'D' is no spelling of the usual opposite.
        is_own_code = meaning(event) is None and comparable(event) not in YES | NO
        if is_another_value and (other is None or is_own_code):
            other = event
        if other is None:
            raise NoOutcome(
                f"{self.source}: the outcome '{self.column}' has one class only, {self.quoted[0]}. "
                "If nobody defaulted, give the value that would mean default with --event."
            )
        if meaning(event) is not None and meaning(event) == meaning(other):
            other = event
        place = int(other not in (0, "f", "n", "no"))  # keys are in order
        self.codes = np.where(self.codes < 0, -1, 1 - place)
        self.keys.insert(place, comparable(other))
        self.spellings.insert(place, other)

    @property
    def quoted(self) -> list[str]:
        return [f"'{level(value)}'" for value in self.spellings]

    def rate(self, code: int) -> float:
        return float(np.nanmean(self.indicator(code)))

    def indicator(self, code: int) -> Array:
        return np.where(self.codes < 0, np.nan, self.codes == code)

    def code_of(self, value: Any) -> int | None:
        key = comparable(value)
        if key in self.keys:
            return self.keys.index(key)
        if not yes_and_no(self.keys):
            return None
        for alike in (YES, NO):
            if key in alike:
                return [own in alike for own in self.keys].index(True)
        return None


def yes_and_no(keys: list[Any]) -> bool:
    return bool(YES & set(keys)) and bool(NO & set(keys))


def settle_event(labels: Labels, declared: Any) -> tuple[int, str | None]:
    """The code that means default, and the inference behind it, if it was one."""
    if declared is not None:
        code = labels.code_of(declared)
        if code is None:
            values = " and ".join(labels.quoted)
            raise InputError(
                f"--event is '{declared}', but '{labels.column}' in {labels.source} holds {values}."
            )
        return code, None
    code, why = _inferred_event(labels)
    covered = percent(labels.rate(code))
    return code, f"{labels.quoted[code]} means default ({why}); it covers {covered} of rows."


def _default_by_words(keys: list[Any]) -> int | None:
    """Which of two labels says 'default', or stands beside one that says the opposite."""
    said = [meaning(key) for key in keys]
    if said[0] == said[1]:
        return None
    return said.index(True) if True in said else said.index(None)


def _inferred_event(labels: Labels) -> tuple[int, str]:
    code = _default_by_words(labels.keys)
    if code is not None:
        return code, "from the words"
    ask = (
        "Say which value means default with --event. "
        f"The outcome '{labels.column}' holds {' and '.join(labels.quoted)}"
    )
    if not yes_and_no(labels.keys):
        raise InputError(f"{ask}.")
    yes = int(labels.keys[1] in YES)
    rate = labels.rate(yes)
    name_says_default = meaning(labels.column)
    if name_says_default is None:
        if rate > MOST_DEFAULTS:
            raise InputError(f"{ask}, and {labels.quoted[yes]} covers {percent(rate)} of rows.")
        return yes, "by convention"
    if name_says_default:
        return yes, "from the column's name"
    if rate < 1 - MOST_DEFAULTS:
        raise InputError(f"{ask}; its name suggests that {percent(1 - rate)} of rows are defaults.")
    return 1 - yes, "from the column's name"


def same_event(ours: Labels, event: int, theirs: Labels) -> int:
    """The code of the default event in another sample, which may spell it differently."""
    if set(theirs.keys) == set(ours.keys):
        return theirs.keys.index(ours.keys[event])
    if yes_and_no(ours.keys) and yes_and_no(theirs.keys):
        return [key in YES for key in theirs.keys].index(ours.keys[event] in YES)
    with contextlib.suppress(InputError):
        return settle_event(theirs, None)[0]
    raise InputError(
        f"The outcome holds {listing(ours.quoted)} in {ours.source} "
        f"but {listing(theirs.quoted)} in {theirs.source}. Code both alike."
    )


def settle_output(
    classes: tuple[Any, Any], declared: Any, labels: Labels | None, event: int, output: Array
) -> tuple[bool, str | None]:
    """Whether the PD is the probability of the model's first class, and the inference behind it."""
    if declared is not None:
        keys = [comparable(value) for value in classes]
        if comparable(declared) not in keys:
            raise InputError(
                f"The default event is '{declared}', but the model's classes are "
                f"{listing(map(level, classes))}."
            )
        return comparable(declared) == keys[0], None
    index, why = _inferred_class(classes, labels, event, output)
    inference = f"The PD is the model's probability of class '{level(classes[index])}' ({why})."
    return index == 0, inference


def _inferred_class(
    classes: tuple[Any, Any], labels: Labels | None, event: int, output: Array
) -> tuple[int, str]:
    keys = [comparable(value) for value in classes]
    if labels and set(labels.keys) == set(keys):
        return keys.index(labels.keys[event]), "it has the outcome's label"
    index = _default_by_words(keys)
    if index is not None:
        return index, "from the word"
    if labels and (direction := ranks(labels.indicator(event), output)):
        why = "the labels differ from the data's, and this output ranks the defaults"
        return int(direction > 0), why
    if not labels and yes_and_no(keys) and output.mean() <= MOST_DEFAULTS:
        return int(keys[1] in YES), "by convention"
    setting = "model.event_class in the config" if labels else "--event"
    raise InputError(
        f"Cannot tell which of the model's classes ({listing(map(level, classes))}) means "
        f"default. Give {setting}."
    )
