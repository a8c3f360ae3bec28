from typing import Self

import numpy as np
from pydantic import Field, model_validator

from validator.analysis.attribution import drivers
from validator.analysis.decision import scale
from validator.analysis.groups import unused_name
from validator.analysis.held_out import lead
from validator.analysis.scorer import affordable_rows
from validator.analysis.wording import label_of, output_unit, rows_used
from validator.checks.declare import SPECIAL_VALUES, Measurement, Parameters, check
from validator.checks.plots import bars
from validator.checks.tables import DOUBT, estimated, info, key, metric, table
from validator.config import Value
from validator.context import Context
from validator.data.names import Names
from validator.data.samples import Rows
from validator.data.tables.values import comparable
from validator.errors import InputError, did_you_mean
from validator.formats import listing, plural, show
from validator.methods.arrays import Array, mean, share
from validator.methods.columns import jitter
from validator.results import Row, Untested
from validator.yamlfile import Strict


class Shock(Strict):
    multiply: float = 1
    add: float = 0
    set: Value | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if not self.model_fields_set or (
            self.set is not None and (self.multiply != 1 or self.add != 0)
        ):
            raise ValueError("give 'set', or 'multiply' and 'add'")
        return self


class RobustnessParameters(Parameters):
    noise: float = Field(
        0.05,
        gt=0,
        le=0.5,
        description="Standard deviation of the step, as a share of the percentile range.",
    )
    features: int = Field(
        5, ge=0, le=100, description="Number of main drivers that go missing, one at a time."
    )
    scenarios: dict[str, dict[str, Shock]] = Field(
        {},
        description="Stress scenarios by name; each maps features to {multiply: 1.2}, {add: -0.05} or {set: value}.",
    )

    def verify(self, ctx: Context) -> None:
        for name, shocks in self.scenarios.items() if ctx.inputs.scoring else []:
            _stressed(ctx, ctx.data.X[:1], name, shocks)


@check(
    "Robustness",
    "robustness",
    depends_on=[*SPECIAL_VALUES, "decision.grades"],
    shocks=table(
        "Response to altered inputs",
        key("shock", "Shock"),
        info("kind", "Kind", printed=False),
        info("defaults", "Defaults", "count", printed=False),
        info("mean_score", "Mean score", "score"),
        metric("score_change", "Change", "score_change"),
        metric("relative_change", "Relative change", "percent", printed=False),
        metric("ar_change", "Change in AR", "index", interval=True),
        metric("r2_change", "Change in R²", "index", interval=True),
        metric("grade_change_share", "Change grade", "percent"),
        metric("grade_jump_share", "Move two or more grades", "percent"),
        info("unscored", "Rows with no score", "count"),
        DOUBT,
        printed_rows=12,
    ),
)
def robustness(ctx: Context, params: RobustnessParameters) -> Measurement:
    """How scores, grades and ranking power respond when inputs are wrong, absent or stressed.

    Noise moves every number by a normal step in percentile and redraws a category with the same small chance. Then each
    main driver goes missing for everyone, as when a feed fails. Scenarios from the config change features by a factor,
    by an amount or to a value; missing values and special codes stay as they are. The user's own model scores every
    altered row. Outcomes are those observed, so a change in AR under a scenario says how the ranking moves, not how
    losses would.
    """
    rows = affordable_rows(ctx, 20)
    noisy = jitter(rows.X, ctx.data.X, ctx.kinds, params.noise, ctx.rng("robustness"))
    scores = [
        ("noise", f"Noise of {100 * params.noise:g} percentile points", ctx.scoring.output(noisy))
    ]
    refused = []
    for j in drivers(ctx)[: params.features]:
        score = _without(ctx, rows.X, j)
        if np.isfinite(score).any():
            scores.append(("missing", f"{label_of(ctx, j)} missing", score))
        else:
            refused.append(label_of(ctx, j))
    taken = list(params.scenarios)
    lines = []
    for kind, name, score in scores:
        taken.append(unused_name(name, taken))
        lines.append({"shock": taken[-1], "kind": kind, **_response(ctx, rows, score)})
    for name, shocks in params.scenarios.items():
        score = ctx.scoring.output(_stressed(ctx, rows.X, name, shocks))
        lines.append({"shock": name, "kind": "scenario", **_response(ctx, rows, score)})
    summary = (
        f"{lines[0]['shock']} changes the grade of {show(lines[0]['grade_change_share'], 'percent')} of "
        f"borrowers, and of {show(lines[0]['grade_jump_share'], 'percent')} by two or more."
    )
    if lines[1:]:
        worst = max(lines[1:], key=lambda line: np.nan_to_num(abs(line["score_change"])))
        summary += (
            f" The mean {output_unit(ctx).name} moves most with '{worst['shock']}': from "
            f"{output_unit(ctx).show(worst['mean_score'] - worst['score_change'])} to {output_unit(ctx).show(worst['mean_score'])}."
        )
    notes = [f"On {rows_used(ctx, rows)}."]
    legend = {"grade_change_share": "Any change", "grade_jump_share": "Two or more grades"}
    chart = bars(
        "Borrowers who change grade",
        [line["shock"] for line in lines],
        lines,
        legend,
        "Share of borrowers",
        "percent",
        printed=False,
    )
    return Measurement(
        summary, {"shocks": lines}, [chart], notes, untested=_untested(ctx, params, refused)
    )


def _untested(ctx: Context, params: RobustnessParameters, refused: list[str]) -> list[Untested]:
    untested = []
    if (rest := len(ctx.features) - params.features) > 0:
        what = f"the loss of {plural(rest, 'feature')}"
        untested.append(Untested.because(what, f"the {params.features} most important go missing"))
    if refused:
        what = f"the loss of {listing(refused, 5)}"
        untested.append(Untested.because(what, "the model then gives no score"))
    if not params.scenarios:
        advice = "add them with checks.robustness.scenarios in the config"
        untested.append(Untested.because("stress scenarios", advice))
    return untested


def _without(ctx: Context, rows: Array, j: int) -> Array:
    try:
        return ctx.scoring.output(np.where(np.arange(rows.shape[1]) == j, np.nan, rows))
    except Exception:  # many models refuse a missing value
        return np.full(len(rows), np.nan)


def _response(ctx: Context, rows: Rows, score: Array) -> Row:
    """Of the rows that still get a score."""
    scored, grades = np.isfinite(score), scale(ctx)
    rows, score = rows.take(scored), score[scored]
    steps = np.abs(grades.grade(score) - grades.grade(rows.score))
    before, after = mean(rows.score, rows.weight), mean(score, rows.weight)
    line = {
        "mean_score": after,
        "score_change": after - before,
        "relative_change": share(after - before, abs(before)),
        "grade_change_share": mean(steps >= 1, rows.weight),
        "grade_jump_share": mean(steps >= 2, rows.weight),
    }
    if unscored := int((~scored).sum()):
        line |= {
            "unscored": unscored,
            "doubt": f"The model gave no finite score for {plural(unscored, 'altered row')}.",
        }
    known = rows.labelled
    if ctx.classification and known.both_classes:
        change = lead(ctx, known, score[~np.isnan(rows.y)], known.score)
        line |= {"defaults": known.defaults, **estimated("ar_change", change.scaled(2))}
    elif not ctx.classification and len(known) > 2:
        line |= estimated("r2_change", lead(ctx, known, score[~np.isnan(rows.y)], known.score))
    return line


def _stressed(ctx: Context, rows: Array, scenario: str, shocks: dict[str, Shock]) -> Array:
    names, rows = [feature.name for feature in ctx.features], rows.copy()
    for name, shock in shocks.items():
        place = f"checks.robustness.scenarios.{scenario}"
        j = names.index(Names(names, "the model's features").require(name, place))
        feature, ordinary = ctx.features[j], ctx.kinds[j].ordinary(rows[:, j])
        if feature.categorical:
            codes = {comparable(level): code for code, level in enumerate(feature.levels)}
            if shock.set is None or comparable(shock.set) not in codes:
                raise InputError(
                    f"{place}: '{name}' is a category, so 'set' it to one of its levels."
                    + did_you_mean(shock.set, map(feature.describe, range(len(feature.levels))))
                )
            rows[ordinary, j] = codes[comparable(shock.set)]
        elif isinstance(shock.set, str):
            raise InputError(f"{place}: '{name}' is a number, and cannot be set to '{shock.set}'.")
        else:
            rows[ordinary, j] = (
                rows[ordinary, j] * shock.multiply + shock.add if shock.set is None else shock.set
            )
    return rows
