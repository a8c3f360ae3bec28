from dataclasses import dataclass
from itertools import combinations

import numpy as np
from pydantic import Field

from validator.analysis.attribution import background, drivers, explain
from validator.analysis.cases import Case, cases, describe
from validator.analysis.optional import optional
from validator.analysis.scorer import structure_of
from validator.analysis.wording import about, label_of, scale_note
from validator.checks.declare import CaseParameters, Measurement, check
from validator.checks.tables import FEATURE, info, key, metric, table
from validator.context import Context
from validator.formats import among, percent
from validator.methods.arrays import Array
from validator.methods.shapley import leaders, overlap, top_adverse
from validator.methods.stability import Bins
from validator.results import Chart, Panel, Row, Series, Untested

MOST_FEATURES = 30
STORED_WEIGHTS = 10
DRAWN_WEIGHTS = 5
DRAWN_CASES = 2


@dataclass(frozen=True)
class Neighbourhood:
    """What lime may perturb, and the rows whose values fill each bin."""

    features: list[int]
    bins: list[Bins]  # one for each of those features
    pool: Array


@dataclass(frozen=True)
class Explanation:
    case: Case
    features: list[int]
    by_seed: Array  # weights: [seed, place in `features`]
    fit: float  # local R², averaged over the seeds

    @property
    def weights(self) -> Array:
        return self.by_seed.mean(axis=0)

    @property
    def order(self) -> Array:
        """Places in `features`, largest weight first."""
        return np.argsort(-np.abs(self.weights), kind="stable")


class LimeParameters(CaseParameters):
    samples: int = Field(
        3000, ge=100, le=100_000, description="Perturbed rows for each explanation."
    )
    seeds: int = Field(
        3, ge=2, le=20, description="Explanations of each borrower, to measure their stability."
    )
    least_fit: float = Field(
        0.3, ge=0, le=1, description="Local R² below which an explanation is labelled unreliable."
    )
    least_stability: float = Field(
        0.7, ge=0, le=1, description="The same for the overlap between seeds."
    )


@check(
    "LIME",
    "explanations",
    uses_outcomes=False,
    cases=table(
        "Reliability of each explanation",
        key("case", "Case"),
        metric("local_r2", "Local R²", "ratio"),
        metric("seed_overlap", "Overlap between seeds", "ratio"),
        metric("shap_overlap", "Overlap with SHAP", "ratio"),
        info("reliability", "Explanation"),
        info("leading", "Leading feature"),
    ),
    weights=table(
        "Weights",
        key("case", "Case"),
        FEATURE,
        info("value", "Value"),
        metric("weight", "Weight", "index"),
        info("weight_sd", "Spread over seeds", "index"),
        printed_rows=0,
    ),
)
def lime(ctx: Context, params: LimeParameters) -> Measurement:
    """A second, independent explanation of the same borrowers, from the lime library.

    Each feature is cut into quartiles or levels, with bins of their own for missing values and
    special codes. lime perturbs the bins, each is filled with a value observed in it, and a
    weighted linear model says what being in the borrower's own bin adds to the score. Every
    borrower and seed gets a fresh explainer. Overlaps compare the four largest weights (fewer with
    few features). An explanation with a poor local fit, or one that changes with the seed, is
    labelled unreliable; that is a limit of LIME and not a fault of the model.
    """
    ctx.need_model()
    around = _neighbourhood(ctx)
    chosen = cases(ctx, params.cases)
    untested: list[Untested] = []
    shap = optional(ctx, "the overlap with SHAP", lambda: _shap_values(ctx, chosen), untested)
    lines: list[Row] = []
    weights: list[Row] = []
    panels = []
    for place, case in enumerate(chosen):
        found = _explanation(ctx, case, around, params)
        line = _case_row(ctx, found, None if shap is None else shap[place], params)
        lines.append(line)
        weights += _weight_rows(ctx, found)
        panels.append(_panel(ctx, found, line["reliability"]))

    chart = Chart(
        kind="bars",
        title="LIME weights",
        caption="Whiskers span the seeds.",
        panels=panels[:DRAWN_CASES],
    )
    return Measurement(
        summary=_summary(lines),
        tables={"cases": lines, "weights": weights},
        charts=[chart],
        notes=_notes(ctx, around, params),
        untested=untested,
    )


def _neighbourhood(ctx: Context) -> Neighbourhood:
    features = sorted(drivers(ctx)[:MOST_FEATURES])
    pool = ctx.data.rows.representative(1000, ctx.rng("lime"))
    return Neighbourhood(features, [_bins(ctx, j, pool[:, j]) for j in features], pool)


def _bins(ctx: Context, j: int, values: Array) -> Bins:
    kind = ctx.kinds[j]
    numbers = np.empty(0) if kind.categorical else values[kind.ordinary(values)]
    return Bins.of(numbers, kind.points(values), bands=4)


def _shap_values(ctx: Context, chosen: list[Case]) -> Array:
    rows = np.array([case.row for case in chosen])
    others = background(ctx, "lime", most=1000)
    values, _ = explain(structure_of(ctx), rows, others, ctx.settings.seed)
    return values


def _explanation(
    ctx: Context, case: Case, around: Neighbourhood, params: LimeParameters
) -> Explanation:
    runs = [_run_lime(ctx, case, around, params.samples, seed) for seed in range(params.seeds)]
    weights, fits = zip(*runs, strict=True)
    return Explanation(case, around.features, by_seed=np.array(weights), fit=np.mean(fits))


def _run_lime(
    ctx: Context, case: Case, around: Neighbourhood, samples: int, seed: int
) -> tuple[Array, float]:
    """The weight of each perturbed feature, and the local R²."""
    from lime.lime_tabular import LimeTabularExplainer

    rng = ctx.rng(f"lime {seed}")
    pooled = _codes(around, around.pool)
    own = _codes(around, case.row[None, :])[0]
    count = len(around.features)

    def margin(perturbed: Array) -> Array:
        rows = np.tile(case.row, (len(perturbed), 1))
        for place, j in enumerate(around.features):
            for code in np.unique(pooled[:, place]):
                observed = around.pool[pooled[:, place] == code, j]
                # lime's first row is the borrower, who keeps their own values.
                at = np.flatnonzero(perturbed[1:, place] == code) + 1
                rows[at, j] = rng.choice(observed, len(at))
        return structure_of(ctx).margin(rows)

    explainer = LimeTabularExplainer(
        pooled,
        mode="regression",
        categorical_features=range(count),
        discretize_continuous=False,
        feature_selection="none",
        random_state=int(rng.integers(2**31)),
    )
    found = explainer.explain_instance(
        own.astype(float), margin, num_features=count, num_samples=samples
    )
    by_place = dict(found.local_exp[1])
    return np.array([by_place[place] for place in range(count)]), float(found.score)


def _codes(around: Neighbourhood, rows: Array) -> Array:
    """Each row's bin in each perturbed feature."""
    binned = zip(around.features, around.bins, strict=True)
    return np.column_stack([bins.codes(rows[:, j]) for j, bins in binned])


def _common_leaders(first: Array, second: Array) -> float:
    """The share of their largest weights that two explanations have in common."""
    top = top_adverse(np.abs([first, second]), leaders(len(first)))
    return overlap(top[:1], top[1:])[0]


def _case_row(ctx: Context, found: Explanation, shap: Array | None, params: LimeParameters) -> Row:
    stability = np.mean([_common_leaders(*pair) for pair in combinations(found.by_seed, 2)])
    reliable = found.fit >= params.least_fit and stability >= params.least_stability
    with_shap = None if shap is None else _common_leaders(found.weights, shap[found.features])
    return {
        "case": found.case.name,
        "local_r2": found.fit,
        "seed_overlap": stability,
        "shap_overlap": with_shap,
        "reliability": "reliable" if reliable else "unreliable",
        "leading": label_of(ctx, found.features[found.order[0]]),
    }


def _weight_rows(ctx: Context, found: Explanation) -> list[Row]:
    rows = []
    for place in found.order[:STORED_WEIGHTS]:
        j = found.features[place]
        rows.append(
            {
                "case": found.case.name,
                **about(ctx, j),
                "value": describe(ctx, j, found.case.row[j]),
                "weight": found.weights[place],
                "weight_sd": found.by_seed[:, place].std(ddof=1),
            }
        )
    return rows


def _summary(lines: list[Row]) -> str:
    reliable = sum(line["reliability"] == "reliable" for line in lines)
    summary = f"LIME is reliable for {among(reliable, len(lines), 'case')}."
    overlaps = [line["shap_overlap"] for line in lines if line["shap_overlap"] is not None]
    if overlaps:
        common = percent(np.mean(overlaps))
        summary += f" On average it names {common} of the leading features that SHAP names."
    return summary


def _notes(ctx: Context, around: Neighbourhood, params: LimeParameters) -> list[str]:
    notes = [f"{params.seeds} seeds of {params.samples:,} samples each. {scale_note(ctx)}"]
    if len(around.features) < len(ctx.features):
        notes.append(
            f"The {len(around.features)} most important features are perturbed; "
            "the others keep the borrower's values."
        )
    return notes


def _panel(ctx: Context, found: Explanation, reliability: str) -> Panel:
    shown = found.order[:DRAWN_WEIGHTS]
    by_seed = found.by_seed[:, shown]
    return Panel(
        title=f"{found.case.name} ({reliability})",
        categories=[label_of(ctx, found.features[place]) for place in shown],
        series=[Series(x=found.weights[shown], low=by_seed.min(axis=0), high=by_seed.max(axis=0))],
        x_label=f"Weight ({structure_of(ctx).link.unit})",
    )
