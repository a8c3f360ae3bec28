"""The part of the cut-off check that sets expected loss against realised loss."""

from dataclasses import replace

import numpy as np

from validator.analysis import decision
from validator.analysis.groups import named_parts
from validator.analysis.level import USUAL_CORRELATION, level_of
from validator.analysis.losses import exposure_of, fewest_summed, loss_at_default
from validator.analysis.rows import default_evidence, smallest_group, too_few
from validator.checks.tables import (
    EVIDENCE,
    between,
    info,
    key,
    metric,
    observed_to_expected,
    table,
)
from validator.context import Context
from validator.data.samples import Rows
from validator.formats import count, percent
from validator.methods.arrays import mean
from validator.results import WITHHELD, Column, Row


def _loss_columns(prefix: str) -> list[Column]:
    return [
        info("exposure", "Exposure", "count"),
        metric(f"{prefix}expected_loss", "Expected loss", "count"),
        metric(f"{prefix}realised_loss", "Realised loss", "count"),
        info("weighted_pd", "PD by exposure", "percent"),
        info("weighted_rate", "Default rate by exposure", "percent", interval=True),
        metric(f"{prefix}exposure_ratio", "Observed / expected", "ratio", interval=True),
        info("ratio_p", "Two-sided p", "p", printed=False),
        EVIDENCE,
    ]


LOSS = table(
    "Expected against realised loss",
    *_loss_columns(""),
    depends_on=["data.exposure", "data.lgd"],
    optional=True,
)
GRADE_LOSS = table(
    "The same by grade",
    key("grade", "Grade"),
    *_loss_columns("grade_"),
    printed_rows=25,
    depends_on=["data.exposure", "data.lgd", *decision.GRADE_SETTINGS],
)


def losses(ctx: Context, known: Rows) -> tuple[Row, list[Row]]:
    """In total, and by grade. Without any outcome, the expected loss of all rows."""
    if ctx.data.ratings.exposure is None or ctx.in_points:
        return {}, []
    rows = known if len(known) else ctx.data.everyone
    grades = decision.scale(ctx)
    parts = named_parts(grades.names, grades.of(rows), rows)
    by_grade = [{"grade": part.name, **_loss(ctx, part.rows, "grade_")} for part in parts]
    for place in _to_hide([part.rows.defaults for part in parts], fewest_summed(ctx)):
        by_grade[place][WITHHELD] = _of_defaults("grade_")
    for place in _to_hide([part.rows.borrowers for part in parts], smallest_group(ctx)):
        by_grade[place][WITHHELD] = True
    total = _loss(ctx, rows, "")
    if 0 < rows.defaults < fewest_summed(ctx):
        total[WITHHELD] = total[WITHHELD] or _of_defaults("")
    return total, by_grade


def _of_defaults(prefix: str) -> list[str]:
    return [f"{prefix}realised_loss", "weighted_rate", f"{prefix}exposure_ratio", "ratio_p"]


def _to_hide(counts: list[int], least: int) -> list[int]:
    """The parts that are too small, and enough others that the total does not give them away."""
    filled = sorted((place for place, count in enumerate(counts) if count), key=counts.__getitem__)
    hidden = [place for place in filled if counts[place] < least]
    too_few_in_all = 0 < sum(counts[place] for place in hidden) < least
    return filled[: len(hidden) + too_few_in_all]


def _loss(ctx: Context, rows: Rows, prefix: str) -> Row:
    exposure = exposure_of(ctx, rows)
    assert exposure is not None
    row: Row = {"exposure": exposure.sum(), WITHHELD: too_few(ctx, rows)}
    at_stake = loss_at_default(ctx, rows)
    if at_stake is not None:
        row[f"{prefix}expected_loss"] = at_stake @ rows.score
        row[f"{prefix}realised_loss"] = at_stake @ rows.y
    exposed = replace(rows, weight=exposure).take(exposure > 0)
    row["weighted_pd"] = mean(exposed.score, exposed.weight)
    if not len(exposed.labelled):
        return row
    test = exposed.backtest()
    return row | {
        **between("weighted_rate", test.rate, *test.interval),
        **observed_to_expected(f"{prefix}exposure_ratio", test),
        "ratio_p": level_of(ctx, exposed, test, USUAL_CORRELATION).two_sided,
        "evidence": default_evidence(exposed),
    }


def in_words(loss: Row) -> list[str]:
    if loss.get(WITHHELD):
        return []
    sentences = []
    if "expected_loss" in loss:
        expected = count(loss["expected_loss"])
        if np.isfinite(loss["realised_loss"]):
            sentences.append(
                f"On the rows with an outcome, expected loss is {expected}; at the same LGD, the "
                f"defaults cost {count(loss['realised_loss'])}."
            )
        else:
            sentences.append(f"Expected loss is {expected}.")
    if "weighted_rate" in loss:
        sentences.append(
            f"By exposure, the PD is {percent(loss['weighted_pd'])} and the default rate "
            f"{percent(loss['weighted_rate'])}."
        )
    return sentences
