"""The report of the explainer study."""

import numpy as np
import pandas as pd

from validator.formats import ratio
from validator.report.pages import standalone
from validator.results import Chart, Column, Panel, Row, Series, Table

_MEASURES = {
    "rank_overlap": "Rank-biased overlap",
    "magnitude": "Agreement in magnitude",
    "auc": "Test AUC",
    "lead": "Overlap, SHAP less permutation",
}


def _averages(trials: pd.DataFrame, by: list[str], title: str) -> Table:
    rows = []
    for keys, own in trials.groupby(by, sort=False):
        row: Row = dict(zip(by, map(str, keys), strict=True)) | {"datasets": len(own)}
        for name in _MEASURES:
            if own[name].notna().any():
                reach = 1.96 * own[name].sem() if len(own) > 1 else 0
                row |= {
                    name: own[name].mean(),
                    f"{name}_low": own[name].mean() - reach,
                    f"{name}_high": own[name].mean() + reach,
                }
        rows.append(row)
    columns = [
        *(Column(name=name, label=name.capitalize(), role="key") for name in by),
        Column(name="datasets", label="Data sets", format="count"),
    ]
    return Table(
        title=title,
        columns=columns
        + [Column(name=name, label=label, format="index") for name, label in _MEASURES.items()],
        rows=rows,
        printed_rows=99,
    )


def _charts(trials: pd.DataFrame) -> list[Chart]:
    ranks, by_auc, by_correlation = [], [], []
    for model, fits in trials.groupby("model", sort=False):
        dots, lines = [], []
        for explainer, own in fits.groupby("explainer", sort=False):
            low, middle, high = np.quantile(
                np.array(own["recovered_ranks"].tolist()), [0.1, 0.5, 0.9], axis=0
            )
            true = np.arange(1, len(middle) + 1)
            series = [
                Series(
                    name="Median, with 10th to 90th percentile",
                    x=true,
                    y=middle,
                    low=low,
                    high=high,
                    style="points",
                ),
                Series(name="Perfect", x=true, y=true, style="guide"),
            ]
            ranks.append(
                Panel(
                    title=f"{model}, {explainer}",
                    series=series,
                    x_label="True rank",
                    y_label="Recovered rank",
                    x_format="count",
                    y_format="count",
                )
            )
            dots.append(
                Series(name=str(explainer), x=own["auc"], y=own["rank_overlap"], style="points")
            )
            means = own.groupby("correlation")["rank_overlap"].mean()
            lines.append(Series(name=str(explainer), x=means.index, y=means))
        by_auc.append(
            Panel(title=str(model), series=dots, x_label="Test AUC", y_label="Rank-biased overlap")
        )
        by_correlation.append(
            Panel(
                title=str(model),
                series=lines,
                x_label="Mean correlation",
                y_label="Rank-biased overlap",
            )
        )
    titles = (
        "True against recovered rank",
        "Accuracy against the model's AUC",
        "Accuracy against correlation",
    )
    return [
        Chart(kind="curves", title=title, panels=panels)
        for title, panels in zip(titles, (ranks, by_auc, by_correlation), strict=True)
    ]


def study_files(rows: list[Row], design: str) -> tuple[dict[str, bytes], list[str]]:
    """The files, and the findings in words."""
    trials = pd.DataFrame(rows)
    # Each SHAP row is followed by that of permutation importance on the same fit.
    trials["lead"] = trials.groupby(["dataset", "model"])["rank_overlap"].diff(-1)
    overall = _averages(trials, ["model", "explainer"], "All data sets")
    summary = [
        f"{shap['model']}: SHAP {ratio(shap['rank_overlap'])}, permutation importance "
        f"{ratio(other['rank_overlap'])} in rank-biased overlap "
        f"with the truth (difference {shap['lead_low']:+.3f} to "
        f"{shap['lead_high']:+.3f}); mean test AUC {ratio(shap['auc'])}."
        for shap, other in zip(overall.rows[::2], overall.rows[1::2], strict=True)
    ]
    tables = [
        overall,
        _averages(
            trials.sort_values("correlation", kind="stable"),
            ["correlation", "model", "explainer"],
            "By correlation",
        ),
    ]
    files = standalone(
        "study.html",
        "report",
        design=design,
        summary=summary,
        tables=tables,
        charts=_charts(trials),
    )
    return files | {
        "trials.csv": trials.drop(columns=["recovered_ranks", "lead"]).to_csv(index=False).encode()
    }, summary
