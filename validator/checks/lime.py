from itertools import combinations

import numpy as np
from pydantic import Field

from validator.analysis.attribution import drivers, explain
from validator.analysis.cases import Case, cases, describe
from validator.analysis.optional import optional
from validator.analysis.scorer import scorer_of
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

    Each feature is cut into quartiles or levels, with bins of their own for missing values and special codes. lime
    perturbs the bins, each is filled with a value observed in it, and a weighted linear model says what being in the
    borrower's own bin adds to the score. Every borrower and seed gets a fresh explainer. Overlaps compare the four
    largest weights (fewer with few features). An explanation with a poor local fit, or one that changes with the seed,
    is labelled unreliable; that is a limit of LIME and not a fault of the model.
    """
    varied = sorted(drivers(ctx)[:MOST_FEATURES])
    pool = ctx.data.rows.representative(1000, ctx.rng("lime"))
    bins = [_bins(ctx, j, pool[:, j]) for j in varied]
    chosen, top = cases(ctx, params.cases), leaders(len(varied))
    others = ctx.data.rows.representative(
        min(1000, scorer_of(ctx).shapley_sizes()[1]), ctx.rng("lime")
    )
    notes = [f"{params.seeds} seeds of {params.samples:,} samples each. {scale_note(ctx)}"]
    rows = np.array([case.row for case in chosen])
    untested: list[Untested] = []
    shap = optional(
        ctx,
        "the overlap with SHAP",
        lambda: explain(scorer_of(ctx), rows, others, ctx.settings.seed)[0],
        untested,
    )
    contributions = np.zeros(rows.shape) if shap is None else shap
    lines: list[Row] = []
    weights, panels = [], []
    for case, shap_values in zip(chosen, contributions[:, varied], strict=True):
        runs = [
            _explain(ctx, case, varied, bins, pool, params.samples, seed)
            for seed in range(params.seeds)
        ]
        by_seed, fit = np.array([run[0] for run in runs]), np.mean([run[1] for run in runs])
        weight = by_seed.mean(axis=0)
        tops = top_adverse(np.abs(np.vstack([by_seed, weight, shap_values])), top)[:, None, :]
        stability = np.mean([overlap(a, b) for a, b in combinations(tops[:-2], 2)])
        reliability = (
            "reliable"
            if fit >= params.least_fit and stability >= params.least_stability
            else "unreliable"
        )
        order = np.argsort(-np.abs(weight), kind="stable")[:10]
        lines.append(
            {
                "case": case.name,
                "local_r2": fit,
                "seed_overlap": stability,
                "shap_overlap": None if shap is None else overlap(*tops[-2:])[0],
                "reliability": reliability,
                "leading": label_of(ctx, varied[order[0]]),
            }
        )
        weights += [
            {
                "case": case.name,
                **about(ctx, varied[i]),
                "value": describe(ctx, varied[i], case.row[varied[i]]),
                "weight": weight[i],
                "weight_sd": by_seed[:, i].std(ddof=1),
            }
            for i in order
        ]
        series = Series(
            x=weight[order[:5]],
            low=by_seed.min(axis=0)[order[:5]],
            high=by_seed.max(axis=0)[order[:5]],
        )
        panels.append(
            Panel(
                title=f"{case.name} ({reliability})",
                categories=[label_of(ctx, varied[i]) for i in order[:5]],
                series=[series],
                x_label=f"Weight ({scorer_of(ctx).link.unit})",
            )
        )
    reliable = sum(line["reliability"] == "reliable" for line in lines)
    summary = f"LIME is reliable for {among(reliable, len(lines), 'case')}."
    if shap is not None:
        shared = percent(np.mean([line["shap_overlap"] for line in lines]))
        summary += f" On average it names {shared} of the leading features that SHAP names."
    if len(varied) < len(ctx.features):
        notes.append(
            f"The {len(varied)} most important features are perturbed; the others keep the borrower's values."
        )
    return Measurement(
        summary,
        {"cases": lines, "weights": weights},
        [
            Chart(
                kind="bars",
                title="LIME weights",
                caption="Whiskers span the seeds.",
                panels=panels[:2],
            )
        ],
        notes,
        untested=untested,
    )


def _bins(ctx: Context, j: int, values: Array) -> Bins:
    kind = ctx.kinds[j]
    return Bins.of(
        values[kind.ordinary(values) & (not kind.categorical)], kind.points(values), bands=4
    )


def _explain(
    ctx: Context,
    case: Case,
    varied: list[int],
    bins: list[Bins],
    pool: Array,
    samples: int,
    seed: int,
) -> tuple[Array, float]:
    from lime.lime_tabular import LimeTabularExplainer

    rng = ctx.rng(f"lime {seed}")
    codes = np.column_stack(
        [b.codes(np.append(pool[:, j], case.row[j])) for j, b in zip(varied, bins, strict=True)]
    )
    pooled, own = codes[:-1], codes[-1]

    def margin(perturbed: Array) -> Array:
        rows = np.tile(case.row, (len(perturbed), 1))
        for i, j in enumerate(varied):
            for code in np.unique(pooled[:, i]):
                at = (
                    np.flatnonzero(perturbed[1:, i] == code) + 1
                )  # lime's first row is the borrower
                rows[at, j] = rng.choice(pool[pooled[:, i] == code, j], len(at))
        return scorer_of(ctx).margin(rows)

    explainer = LimeTabularExplainer(
        pooled,
        mode="regression",
        categorical_features=range(len(varied)),
        discretize_continuous=False,
        feature_selection="none",
        random_state=int(rng.integers(2**31)),
    )
    found = explainer.explain_instance(
        own.astype(float), margin, num_features=len(varied), num_samples=samples
    )
    by_position = dict(found.local_exp[1])
    return np.array([by_position[i] for i in range(len(varied))]), float(found.score)
