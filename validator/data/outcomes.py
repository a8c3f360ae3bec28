"""Which column is the outcome, which of its values is a default, and which output of the model predicts it."""

import contextlib
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from validator.data.names import loose, words
from validator.data.tables.table import Table
from validator.data.tables.values import comparable, to_labels
from validator.errors import InputError
from validator.formats import level, listing, percent
from validator.methods.arrays import Array
from validator.methods.ranking import Estimate, Ranking

NEUTRAL_NAMES = {
    "target",
    "y",
    "label",
    "class",
    "classification",
    "outcome",
    "response",
    "loanstatus",
    "goodbad",
    "riskperformance",
    "creditrisk",
    "creditability",
    "event",
}
REGRESSION_WORDS = {"lgd", "ead", "ccf"}
BAD_WORDS = {
    "bad",
    "default",
    "defaulted",
    "defaults",
    "defaulter",
    "dflt",
    "bankrupt",
    "bankruptcy",
    "delinquent",
    "dlqin",
    "chargeoff",
    "charged",
    "insolvent",
    "failed",
    "npl",
}
GOOD_WORDS = {"good", "paid", "repaid", "performing", "solvent", "survived", "healthy", "current"}
NEGATIONS = {"no", "non", "not", "never"}
HISTORY_WORDS = {
    "prior",
    "previous",
    "prev",
    "past",
    "history",
    "hist",
    "ever",
    "last",
    "file",
    "lag",
}
PREDICTION_WORDS = {
    "pred",
    "predicted",
    "prediction",
    "forecast",
    "model",
    "estimate",
    "estimated",
    "expected",
    "score",
    "hat",
}
FILLERS = {
    "is",
    "flag",
    "ind",
    "indicator",
    "fully",
    "off",
    "loan",
    "customer",
    "client",
    "status",
    "standing",
    "time",
}
YES, NO = {1.0, "yes", "y", "t"}, {0.0, -1.0, "no", "n", "f"}
MOST_DEFAULTS = 0.6


class NoOutcome(InputError):
    """The outcome is absent or unusable; a job that needs none can go on without it."""


def meaning(text: Any) -> bool | None:
    """True if the words say 'default', False if they say the opposite, None if they leave doubt."""
    found = [
        word
        for word in words(str(text).replace("nondefault", "non default"))
        if word not in FILLERS
    ]
    said = set()
    for before, word in pairwise(["", *found]):
        # 'paid' is good, but 'paid_late' and 'current_dpd90' are not.
        if word in BAD_WORDS or (
            word in GOOD_WORDS and set(found) <= GOOD_WORDS | BAD_WORDS | NEGATIONS
        ):
            said.add((word in BAD_WORDS) != (before in NEGATIONS and "yes" not in found))
    return said.pop() if len(said) == 1 else None


def is_prediction(name: str) -> bool:
    return bool(set(words(name)) & PREDICTION_WORDS)


def conventional(name: str, regression: bool = False) -> bool:
    if is_prediction(name) or set(words(name)) & HISTORY_WORDS:
        return False
    if regression:
        return loose(name) in ("target", "y", "label", "outcome") or bool(
            set(words(name)) & REGRESSION_WORDS
        )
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
    few = [
        name
        for name in columns
        if head[name].nunique() <= 12 and len(to_labels(head[name])[1]) <= 2
    ]
    return [name for name in few if len(to_labels(table.column(name))[1]) == 2]


def named_target(table: Table, unused: list[str], regression: bool) -> str | None:
    named = [name for name in unused if conventional(name, regression)]
    fitting = named if regression else two_valued(table, named)
    if len(fitting) > 1:
        raise ask_for_target(fitting)
    # A column that is plainly the outcome is taken even if it is flawed, so that its flaw is reported.
    plain = [name for name in named if plain_name(name)]
    return next(iter(fitting or plain), None)


def ask_for_target(candidates: list[str]) -> InputError:
    quoted = listing((f"'{name}'" for name in candidates), most=12)
    return NoOutcome(
        f"Cannot tell which column is the outcome. Candidates: {quoted}. Name it with --target (or --target none)."
    )


def ranking_gain(y: Array, score: Array) -> Estimate:
    """AUC less a half."""
    known = np.flatnonzero(~np.isnan(y))
    known = known[:: 1 + len(known) // 200_000]
    return Ranking(y[known], score[known]).auc.scaled(1, -0.5)


def ranks(y: Array, score: Array) -> int:
    """1 if high scores clearly go with y = 1, -1 if with y = 0, else 0."""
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
    def read(cls, table: Table, column: str) -> "Labels":
        labels = cls(column, table.name, *to_labels(table.column(column)))
        shown = listing(f"'{level(value)}'" for value in labels.spellings)
        if len(labels.keys) == 1:
            raise NoOutcome(
                f"{table.name}: the outcome '{column}' has one class only, {shown}. Both are needed."
            )
        if len(labels.keys) != 2:
            held = f"holds {len(labels.keys):,} values: {shown}" if labels.keys else "is empty"
            raise NoOutcome(
                f"{table.name}: the outcome '{column}' must have two values, and {held}."
            )
        return labels

    def indicator(self, code: int) -> Array:
        return np.where(self.codes < 0, np.nan, self.codes == code)

    def code_of(self, value: Any) -> int | None:
        key = comparable(value)
        alike = YES if key in YES else NO if key in NO else set()
        if key not in self.keys and not yes_and_no(self.keys):
            return None
        return (
            self.keys.index(key)
            if key in self.keys
            else next((i for i, k in enumerate(self.keys) if k in alike), None)
        )


def yes_and_no(keys: list[Any]) -> bool:
    return bool(YES & set(keys)) and bool(NO & set(keys))


def settle_event(labels: Labels, declared: Any) -> tuple[int, str | None]:
    """The code that means default, and the inference behind it, if it was one."""
    values = " and ".join(f"'{level(value)}'" for value in labels.spellings)
    if declared is not None:
        code = labels.code_of(declared)
        if code is None:
            raise InputError(
                f"--event is '{declared}', but '{labels.column}' in {labels.source} holds {values}."
            )
        return code, None
    ask = (
        f"Say which value means default with --event. The outcome '{labels.column}' holds {values}"
    )
    said = [meaning(key) for key in labels.keys]
    if said[0] != said[1]:
        code, why = said.index(True) if True in said else said.index(None), "from the words"
    elif yes_and_no(labels.keys):
        yes = int(labels.keys[1] in YES)
        rate = float(np.nanmean(labels.indicator(yes)))
        if meaning(labels.column) is False and rate < 1 - MOST_DEFAULTS:
            raise InputError(
                f"{ask}; its name suggests that {percent(1 - rate)} of rows are defaults."
            )
        if meaning(labels.column) is not None:
            code, why = yes if meaning(labels.column) else 1 - yes, "from the column's name"
        elif rate > MOST_DEFAULTS:
            raise InputError(
                f"{ask}, and '{level(labels.spellings[yes])}' covers {percent(rate)} of rows."
            )
        else:
            code, why = yes, "by convention"
    else:
        raise InputError(f"{ask}.")
    covered = percent(float(np.nanmean(labels.indicator(code))))
    return (
        code,
        f"'{level(labels.spellings[code])}' means default ({why}); it covers {covered} of rows.",
    )


def same_event(ours: Labels, event: int, theirs: Labels) -> int:
    """The code of the default event in another sample, which may spell it differently."""
    if theirs.keys == ours.keys:
        return event
    if yes_and_no(ours.keys) and yes_and_no(theirs.keys):
        return [key in YES for key in theirs.keys].index(ours.keys[event] in YES)
    with contextlib.suppress(InputError):
        return settle_event(theirs, None)[0]
    spelt = [
        listing(f"'{level(value)}'" for value in labels.spellings) for labels in (ours, theirs)
    ]
    raise InputError(
        f"The outcome holds {spelt[0]} in {ours.source} but {spelt[1]} in {theirs.source}. Code both alike."
    )


def settle_output(
    classes: tuple[Any, Any], declared: Any, labels: Labels | None, event: int, output: Array
) -> tuple[bool, str | None]:
    """Whether the PD is the probability of the model's first class, and the inference behind that."""
    keys = [comparable(value) for value in classes]
    if declared is not None and comparable(declared) in keys:
        return comparable(declared) == keys[0], None
    if declared is not None:
        raise InputError(
            f"The default event is '{declared}', but the model's classes are {listing(map(level, classes))}."
        )
    said = [meaning(key) for key in keys]
    if labels and set(labels.keys) == set(keys):
        index, why = keys.index(labels.keys[event]), "it has the outcome's label"
    elif said[0] != said[1]:
        index, why = said.index(True) if True in said else said.index(None), "from the word"
    elif labels and (direction := ranks(labels.indicator(event), output)):
        index, why = (
            int(direction > 0),
            "the labels differ from the data's, and this output ranks the defaults",
        )
    elif not labels and yes_and_no(keys) and output.mean() <= MOST_DEFAULTS:
        index, why = int(keys[1] in YES), "by convention"
    else:
        setting = "model.event_class in the config" if labels else "--event"
        raise InputError(
            f"Cannot tell which of the model's classes ({listing(map(level, classes))}) means default. Give {setting}."
        )
    return (
        index == 0,
        f"The PD is the model's probability of class '{level(classes[index])}' ({why}).",
    )
