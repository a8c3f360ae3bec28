from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from validator.analysis.attribution import drivers
from validator.analysis.decision import scale
from validator.analysis.groups import unused_name
from validator.analysis.optional import optional
from validator.analysis.quality import lead
from validator.analysis.risk_scale import as_level, risk_of_output
from validator.analysis.scorer import affordable_rows
from validator.analysis.wording import about, label_of, output_unit, rows_used
from validator.checks.cliff_table import CLIFFS, cliff_rows
from validator.checks.declare import SPECIAL_VALUES, Measurement, Parameters, check
from validator.checks.plots import bars
from validator.checks.tables import DOUBT, FEATURE, estimated, info, key, metric, table
from validator.config import Value
from validator.context import Context
from validator.data.features import Feature
from validator.data.names import Names
from validator.data.samples import Rows
from validator.data.tables.values import comparable
from validator.errors import InputError, did_you_mean
from validator.formats import listing, plural, show
from validator.methods.arrays import Array, blocks, mean, share
from validator.methods.columns import jitter
from validator.results import Chart, Row, Untested
from validator.yamlfile import Strict

SCREENED_ROWS = 500  # from which each lesser feature is withheld


@dataclass(frozen=True)
class Altered:
    """The scores of the rows after one shock."""

    kind: str
    name: str
    score: Array


class Shock(Strict):
    multiply: float = 1
    add: float = 0
    set: Value | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        moves = self.multiply != 1 or self.add != 0
        if not self.model_fields_set or (moves and self.set is not None):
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
        description="Stress scenarios by name; each maps features to {multiply: 1.2}, "
        "{add: -0.05} or {set: value}.",
    )

    def verify(self, ctx: Context) -> None:
        if ctx.inputs.scoring is None:
            return
        for name, shocks in self.scenarios.items():
            _stressed(ctx, ctx.data.X[:1], name, shocks)


@check(
    "Robustness",
    "robustness",
    revision=2,
    depends_on=[*SPECIAL_VALUES, "decision.grades", "decision.master_scale"],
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
    withheld=table(
        "When an input is withheld",
        FEATURE,
        info("output", "Score", printed=False),
        info("mean_before", "Mean score", "score"),
        info("mean_withheld", "Without it", "score"),
        metric("leniency", "Fall in predicted risk", "percent"),
        info("typical_fall", "Mean fall in log-odds", "ratio"),
        info("absence_is_safe", "Outcomes show that absence is safer", "flag"),
        printed_rows=0,
    ),
    cliffs=CLIFFS,
)
def robustness(ctx: Context, params: RobustnessParameters) -> Measurement:
    """How scores, grades and ranking power respond when inputs are wrong, absent or stressed.

    Noise moves every number by a normal step in percentile and redraws a category with the same
    small chance. Then each main driver goes missing for everyone, as when a feed fails. Scenarios
    from the config change features by a factor, by an amount or to a value; missing values and
    special codes stay as they are. The user's own model scores every altered row. Outcomes are
    those observed, so a change in AR under a scenario says how the ranking moves, not how losses
    would. Every feature is also withheld, the lesser ones from 500 borrowers, to see whether that
    earns them a better score. A step in a feature's average effect is set against the step in the
    outcomes of the rows on its two sides, at equal scores otherwise, among up to 20,000 rows.
    """
    rows = affordable_rows(ctx, 20)
    noisy = jitter(rows.X, ctx.data.X, ctx.kinds, params.noise, ctx.rng("robustness"))
    noise_name = f"Noise of {100 * params.noise:g} percentile points"
    alterations = [Altered("noise", noise_name, ctx.scoring.output(noisy))]
    refused = []
    missing = {j: _score_without(ctx, rows.X, j) for j in drivers(ctx)[: params.features]}
    for j, score in missing.items():
        if np.isfinite(score).any():
            alterations.append(Altered("missing", f"{label_of(ctx, j)} missing", score))
        else:
            refused.append(label_of(ctx, j))
    alterations = _named_apart(alterations, taken=list(params.scenarios))
    for name, changes in params.scenarios.items():
        stressed = _stressed(ctx, rows.X, name, changes)
        alterations.append(Altered("scenario", name, ctx.scoring.output(stressed)))
    shocks = [_response(ctx, rows, altered) for altered in alterations]

    untested = _untested(ctx, params, refused)
    steps = optional(ctx, "steps in the score", lambda: cliff_rows(ctx), untested)
    return Measurement(
        _summary(ctx, shocks),
        {"shocks": shocks, "withheld": _withheld(ctx, rows, missing), "cliffs": steps or []},
        charts=[_chart(shocks)],
        notes=[f"On {rows_used(ctx, rows)}."],
        untested=untested,
    )


def _score_without(ctx: Context, rows: Array, j: int) -> Array:
    altered = np.where(np.arange(rows.shape[1]) == j, np.nan, rows)
    try:
        return ctx.scoring.output(altered)
    except Exception:  # many models refuse a missing value
        return np.full(len(rows), np.nan)


def _withheld(ctx: Context, rows: Rows, known: dict[int, Array]) -> list[Row]:
    """For the features without which the model still scores. `known` has the main ones' scores."""
    few = rows.draw(SCREENED_ROWS, ctx.rng("withheld"))
    lesser = [j for j in range(len(ctx.features)) if j not in known]
    screened = dict(zip(lesser, _scores_without_each(ctx, few.X, lesser), strict=True))
    found = []
    for j, score in sorted((known | screened).items()):
        own = rows if j in known else few
        scored = np.isfinite(score)
        if scored.any():
            found.append(_leniency(ctx, j, own.without_features().take(scored), score[scored]))
    return sorted(found, key=lambda row: -row["leniency"])


def _scores_without_each(ctx: Context, rows: Array, features: list[int]) -> list[Array]:
    """Several to a call, unless the model refuses one of them."""
    scores: list[Array] = []
    for part in blocks(len(features), max(1, 1_000_000 // rows.size)):
        columns = np.arange(rows.shape[1])
        stacked = [np.where(columns == j, np.nan, rows) for j in features[part]]
        try:
            scores += np.split(ctx.scoring.output(np.vstack(stacked)), len(stacked))
        except Exception:
            scores += [_score_without(ctx, rows, j) for j in features[part]]
    return scores


def _leniency(ctx: Context, j: int, rows: Rows, score: Array) -> Row:
    unit = output_unit(ctx)
    # Filling in an average lowers the mean PD too, but not the mean of the log-odds.
    fall = risk_of_output(ctx, rows.score) - risk_of_output(ctx, score)
    return {
        **about(ctx, j),
        "output": unit.name,
        "mean_before": unit.sign * mean(rows.score, rows.weight),
        "mean_withheld": unit.sign * mean(score, rows.weight),
        "leniency": -_relative_change(ctx, rows, score),
        "typical_fall": mean(fall, rows.weight),
        "absence_is_safe": _absence_is_safe(ctx, j),
    }


def _relative_change(ctx: Context, rows: Rows, score: Array) -> float:
    before = mean(as_level(ctx, rows.score), rows.weight)
    after = mean(as_level(ctx, score), rows.weight)
    return share(after - before, abs(before))


def _absence_is_safe(ctx: Context, j: int) -> bool:
    """As with the months since a delinquency, which are missing where there has been none."""
    rows = ctx.data.rows.labelled
    absent = np.isnan(rows.X[:, j])
    if absent.sum() < 30 or absent.all():
        return False
    return bool(mean(rows.y, rows.weight * absent) < mean(rows.y, rows.weight * ~absent))


def _named_apart(alterations: list[Altered], taken: list[str]) -> list[Altered]:
    renamed = []
    for altered in alterations:
        name = unused_name(altered.name, taken)
        taken = [*taken, name]
        renamed.append(replace(altered, name=name))
    return renamed


def _stressed(ctx: Context, rows: Array, scenario: str, shocks: dict[str, Shock]) -> Array:
    place = f"checks.robustness.scenarios.{scenario}"
    names = [feature.name for feature in ctx.features]
    rows = rows.copy()
    for name, shock in shocks.items():
        j = names.index(Names(names, "the model's features").require(name, place))
        ordinary = ctx.kinds[j].ordinary(rows[:, j])
        subject = f"{place}: '{name}'"
        if ctx.features[j].categorical:
            rows[ordinary, j] = _level_code(ctx.features[j], shock, subject)
        else:
            rows[ordinary, j] = _shocked_numbers(rows[ordinary, j], shock, subject)
    return rows


def _level_code(feature: Feature, shock: Shock, subject: str) -> int:
    codes = {comparable(level): code for code, level in enumerate(feature.levels)}
    if shock.set is None or comparable(shock.set) not in codes:
        hint = did_you_mean(shock.set, map(feature.describe, range(len(feature.levels))))
        raise InputError(f"{subject} is a category, so 'set' it to one of its levels.{hint}")
    return codes[comparable(shock.set)]


def _shocked_numbers(values: Array, shock: Shock, subject: str) -> Array:
    if isinstance(shock.set, str):
        raise InputError(f"{subject} is a number, and cannot be set to '{shock.set}'.")
    if shock.set is not None:
        return np.full(len(values), shock.set)
    return values * shock.multiply + shock.add


def _response(ctx: Context, rows: Rows, altered: Altered) -> Row:
    """Of the rows that still get a score."""
    scored = np.isfinite(altered.score)
    rows = rows.take(scored)
    score = altered.score[scored]
    ratings = scale(ctx)
    steps = np.abs(ratings.grade(score) - ratings.grade(rows.score))
    sign = output_unit(ctx).sign
    before = sign * mean(rows.score, rows.weight)
    after = sign * mean(score, rows.weight)
    row = {
        "shock": altered.name,
        "kind": altered.kind,
        "mean_score": after,
        "score_change": after - before,
        "relative_change": _relative_change(ctx, rows, score),
        "grade_change_share": mean(steps >= 1, rows.weight),
        "grade_jump_share": mean(steps >= 2, rows.weight),
    }
    if unscored := int((~scored).sum()):
        row["unscored"] = unscored
        row["doubt"] = f"The model gave no finite score for {plural(unscored, 'altered row')}."
    return row | _change_in_ranking_power(ctx, rows, score)


def _change_in_ranking_power(ctx: Context, rows: Rows, score: Array) -> Row:
    known = rows.labelled
    with_outcome = score[~np.isnan(rows.y)]
    if ctx.classification and known.both_classes:
        auc_change = lead(ctx, known, with_outcome, known.score)
        return {"defaults": known.defaults, **estimated("ar_change", auc_change.scaled(2))}
    if not ctx.classification and len(known) > 2:
        return estimated("r2_change", lead(ctx, known, with_outcome, known.score))
    return {}


def _summary(ctx: Context, shocks: list[Row]) -> str:
    noise, *others = shocks
    changed = show(noise["grade_change_share"], "percent")
    jumped = show(noise["grade_jump_share"], "percent")
    summary = (
        f"{noise['shock']} changes the grade of {changed} of borrowers, "
        f"and of {jumped} by two or more."
    )
    if others:
        unit = output_unit(ctx)
        worst = max(others, key=lambda row: np.nan_to_num(abs(row["score_change"])))
        after = worst["mean_score"]
        before = after - worst["score_change"]
        summary += (
            f" The mean {unit.name} moves most with '{worst['shock']}': "
            f"from {show(before, unit.format)} to {show(after, unit.format)}."
        )
    return summary


def _chart(shocks: list[Row]) -> Chart:
    return bars(
        "Borrowers who change grade",
        [row["shock"] for row in shocks],
        shocks,
        columns={"grade_change_share": "Any change", "grade_jump_share": "Two or more grades"},
        axis="Share of borrowers",
        form="percent",
        printed=False,
    )


def _untested(ctx: Context, params: RobustnessParameters, refused: list[str]) -> list[Untested]:
    untested = []
    if (rest := len(ctx.features) - params.features) > 0:
        what = f"grades and ranking after the loss of {plural(rest, 'feature')}"
        untested.append(Untested.because(what, f"the {params.features} most important go missing"))
    if refused:
        what = f"the loss of {listing(refused, most=5)}"
        untested.append(Untested.because(what, "the model then gives no score"))
    if not params.scenarios:
        advice = "add them with checks.robustness.scenarios in the config"
        untested.append(Untested.because("stress scenarios", advice))
    return untested
