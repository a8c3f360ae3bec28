"""What the explainer study found: its tables, charts and words."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from validator.formats import ratio
from validator.report.outline.blocks import Figure, Medium, Page, heading, lead, paragraph
from validator.report.outline.spans import bold
from validator.report.outline.tables import table_blocks
from validator.report.pages import standalone
from validator.results import Chart, Column, Panel, Row, Series, Table

TITLE = "Accuracy of explainers on known truth"
_OVERLAP = "Rank-biased overlap"
_MEASURES = {
    "rank_overlap": _OVERLAP,
    "magnitude": "Agreement in magnitude",
    "auc": "Test AUC",
    "lead": "Overlap, SHAP less permutation",
}
_METHOD = (
    "The study covers {design}, after Alonso and Carbó (Banco de España, 2022). "
    "Each is split 60/20/20: models are fitted on the first part, stopped on the second and "
    "explained on the third. Rank-biased overlap (persistence 0.9) is 1 for the true order. "
    "Agreement in magnitude is the correlation of the importances with the true strengths. "
    "Intervals are 1.96 standard errors over data sets."
)
_CAVEAT = (
    "The truth here is each feature's own link to the outcome. Among highly correlated features "
    "a good model also leans on weak ones, to cancel what they share, so a falling overlap then "
    "reflects the models as well as the explainers."
)


@dataclass(frozen=True)
class StudyReport:
    files: dict[str, bytes]
    summary: list[str]  # one sentence a model


def study_report(rows: list[Row], design: str) -> StudyReport:
    trials = pd.DataFrame(rows)
    # Each SHAP row is followed by that of permutation importance on the same fit.
    trials["lead"] = trials.groupby(["dataset", "model"])["rank_overlap"].diff(-1)
    overall = _averages(trials, ["model", "explainer"], "All data sets")
    pairs = zip(overall.rows[::2], overall.rows[1::2], strict=True)
    summary = [_sentence(shap, permutation) for shap, permutation in pairs]
    files = standalone("report", partial(_page, trials, design, overall, summary))
    measured = trials.drop(columns=["recovered_ranks", "lead"])
    files["trials.csv"] = measured.to_csv(index=False).encode()
    return StudyReport(files, summary)


def _sentence(shap: Row, permutation: Row) -> str:
    return (
        f"{shap['model']}: SHAP {ratio(shap['rank_overlap'])}, permutation importance "
        f"{ratio(permutation['rank_overlap'])} in rank-biased overlap with the truth "
        f"(difference {shap['lead_low']:+.3f} to {shap['lead_high']:+.3f}); "
        f"mean test AUC {ratio(shap['auc'])}."
    )


def _page(
    trials: pd.DataFrame, design: str, overall: Table, summary: list[str], medium: Medium
) -> Page:
    ordered = trials.sort_values("correlation", kind="stable")
    by_correlation = _averages(ordered, ["correlation", "model", "explainer"], "By correlation")
    blocks = [
        heading(1, TITLE),
        *(lead(bold(sentence)) for sentence in summary),
        paragraph(_METHOD.format(design=design)),
        paragraph(_CAVEAT),
        *table_blocks([overall], medium),
        *map(Figure, _charts(trials)),
        *table_blocks([by_correlation], medium),
    ]
    return Page(TITLE, blocks)


def _averages(trials: pd.DataFrame, by: list[str], title: str) -> Table:
    rows = []
    for keys, own in trials.groupby(by, sort=False):
        row: Row = dict(zip(by, map(str, keys), strict=True))
        row["datasets"] = len(own)
        for name in _MEASURES:
            if own[name].notna().any():
                row |= _mean_with_interval(name, own[name])
        rows.append(row)
    columns = [Column(name=name, label=name.capitalize(), role="key") for name in by]
    columns.append(Column(name="datasets", label="Data sets", format="count"))
    columns += [Column(name=name, label=label, format="index") for name, label in _MEASURES.items()]
    return Table(title=title, columns=columns, rows=rows, printed_rows=99)


def _mean_with_interval(name: str, values: pd.Series) -> Row:
    mean = values.mean()
    reach = 1.96 * values.sem() if len(values) > 1 else 0
    return {name: mean, f"{name}_low": mean - reach, f"{name}_high": mean + reach}


def _charts(trials: pd.DataFrame) -> list[Chart]:
    ranks = []
    by_auc = []
    by_correlation = []
    for model, fits in trials.groupby("model", sort=False):
        by_explainer = {str(name): own for name, own in fits.groupby("explainer", sort=False)}
        ranks += [_ranks(f"{model}, {name}", own) for name, own in by_explainer.items()]
        by_auc.append(_against_auc(str(model), by_explainer))
        by_correlation.append(_against_correlation(str(model), by_explainer))
    return [
        Chart(kind="curves", title="True against recovered rank", panels=ranks),
        Chart(kind="curves", title="Accuracy against the model's AUC", panels=by_auc),
        Chart(kind="curves", title="Accuracy against correlation", panels=by_correlation),
    ]


def _ranks(title: str, trials: pd.DataFrame) -> Panel:
    recovered = np.array(trials["recovered_ranks"].tolist())
    low, median, high = np.quantile(recovered, [0.1, 0.5, 0.9], axis=0)
    true = np.arange(1, len(median) + 1)
    name = "Median, with 10th to 90th percentile"
    return Panel(
        title=title,
        series=[
            Series(name=name, x=true, y=median, low=low, high=high, style="points"),
            Series(name="Perfect", x=true, y=true, style="guide"),
        ],
        x_label="True rank",
        y_label="Recovered rank",
        x_format="count",
        y_format="count",
    )


def _against_auc(model: str, by_explainer: dict[str, pd.DataFrame]) -> Panel:
    series = [
        Series(name=name, x=own["auc"], y=own["rank_overlap"], style="points")
        for name, own in by_explainer.items()
    ]
    return Panel(title=model, series=series, x_label="Test AUC", y_label=_OVERLAP)


def _against_correlation(model: str, by_explainer: dict[str, pd.DataFrame]) -> Panel:
    series = []
    for name, own in by_explainer.items():
        means = own.groupby("correlation")["rank_overlap"].mean()
        series.append(Series(name=name, x=means.index, y=means))
    return Panel(title=model, series=series, x_label="Mean correlation", y_label=_OVERLAP)
