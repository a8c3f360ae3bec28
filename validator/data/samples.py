"""A sample of borrowers. Scores and outcomes cover every row; features, a bounded number."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from validator.data.calendar import Calendar
from validator.methods.arrays import Array
from validator.methods.backtests import Backtest
from validator.methods.ranking import Ranking
from validator.results import SampleFacts


@dataclass(frozen=True)
class Rows:
    index: Array  # positions in the sample
    score: Array
    y: Array  # NaN where there is no outcome
    weight: Array
    cluster: Array | None  # numbers the borrowers, where some have several rows
    X: Array  # no columns where only scores and outcomes are wanted

    def __len__(self) -> int:
        return len(self.index)

    def take(self, chosen: Array) -> Rows:
        parts = {part.name: getattr(self, part.name) for part in fields(self)}
        taken = {name: part[chosen] for name, part in parts.items() if part is not None}
        return replace(self, **taken)

    def without_features(self) -> Rows:
        """Saves copying every column where only scores and outcomes are taken."""
        return replace(self, X=self.X[:, :0])

    @cached_property
    def labelled(self) -> Rows:
        known = ~np.isnan(self.y)
        return self if known.all() else self.take(known)

    @property
    def defaults(self) -> int:
        return int((self.y == 1).sum())

    @cached_property
    def borrowers(self) -> int:
        return len(self) if self.cluster is None else len(pd.unique(self.cluster))

    @cached_property
    def rarer_class(self) -> int:
        """The borrowers in it: what the precision of a ranking rests on."""
        classes = (self.y == 1, self.y == 0)
        if self.cluster is None:
            return min(int(marked.sum()) for marked in classes)
        return min(len(pd.unique(self.cluster[marked])) for marked in classes)

    @property
    def both_classes(self) -> bool:
        return 0 < self.defaults < len(self)

    def ranking(self, score: Array | None = None) -> Ranking:
        return Ranking(self.y, self.score if score is None else score, self.weight, self.cluster)

    def promised_auc(self, score: Array, pd: Array) -> float:
        """The AUC that the score would reach if these PDs were true."""
        # Each row counts twice: as a default with the weight of its PD, and as none with the rest.
        outcomes: Array = np.repeat([1.0, 0.0], len(self))
        weights = np.append(self.weight * pd, self.weight * (1 - pd))
        return Ranking(outcomes, np.tile(score, 2), weights).auc.value

    def backtest(self) -> Backtest:
        return Backtest.of(self.y, self.score, self.weight, self.cluster)

    def half(self, rng: np.random.Generator) -> Array:
        """Marks half of the borrowers, whose own other rows would give their outcomes away."""
        if self.cluster is None:
            return rng.permutation(len(self)) % 2 == 0
        return (rng.random(self.cluster.max() + 1) < 0.5)[self.cluster]

    def draw(self, most: int, rng: np.random.Generator) -> Rows:
        if len(self) <= most:
            return self
        return self.take(np.sort(rng.choice(len(self), most, replace=False)))

    def draw_favouring_defaults(self, most: int, rng: np.random.Generator) -> Rows:
        """Up to a third defaults, reweighted so that estimates still describe the whole."""
        if len(self) <= most or self.defaults > len(self) / 3:
            return self.draw(most, rng)
        bad = np.flatnonzero(self.y == 1)
        good = np.flatnonzero(self.y != 1)
        drawn_bad = rng.choice(bad, min(len(bad), most // 3), replace=False)
        drawn_good = rng.choice(good, most - len(drawn_bad), replace=False)
        drawn = self.take(np.append(drawn_bad, drawn_good))
        bad_factor = len(bad) / max(len(drawn_bad), 1)
        good_factor = len(good) / len(drawn_good)
        return replace(drawn, weight=drawn.weight * np.where(drawn.y == 1, bad_factor, good_factor))

    def representative(self, most: int, rng: np.random.Generator) -> Array:
        """Features of rows that count equally: drawn by weight, evenly along the score."""
        if len(self) <= most and np.ptp(self.weight) == 0:
            return self.X
        size = min(most, 5 * len(self))
        order = np.argsort(self.score, kind="stable")
        running = np.cumsum(self.weight[order])
        steps = (np.arange(size) + rng.random(size)) / size * running[-1]
        return self.X[order[np.searchsorted(running, steps).clip(0, len(self) - 1)]]


@dataclass(frozen=True)
class Unscored:
    """The rows that are left out because they have no score."""

    y: Array
    weight: Array
    groups: dict[str, pd.Categorical]  # segments and protected, in the scored rows' categories


@dataclass(frozen=True)
class Defaulted:
    """The rows that are left out because their grade is that of default."""

    ids: Array
    dates: pd.Series | None


@dataclass(frozen=True)
class Ratings:
    """What the data say beside the score. A grade is its place on the scale, from the best."""

    final: Array | None = None
    before_override: Array | None = None  # negative where there is none
    exposure: Array | None = None
    lgd: Array | None = None
    defaulted: Defaulted | None = None


@dataclass(frozen=True)
class GivenReasons:
    """Those that production gave."""

    texts: list[str]
    places: Array  # [row, rank], in `texts`; -1 where a row has no more


@dataclass(frozen=True)
class Sample:
    name: str
    score: Array
    kept: Array  # positions of the rows in X
    X: Array
    batches: Callable[[], Iterator[Array]]  # the features of every row
    fingerprints: Array  # a hash of each row's features
    y: Array | None = None
    weight: Array | None = None
    ids: Array | None = None  # hashed
    dates: pd.Series | None = None
    period: str | None = None
    calendar: Calendar | None = None
    without_defaults: Array | None = None  # the outcomes, in place of y, if none is a default
    segments: dict[str, pd.Categorical] = field(default_factory=dict)  # by column
    protected: dict[str, pd.Categorical] = field(default_factory=dict)
    ranges: dict[tuple[str, str], str] = field(default_factory=dict)  # by column and band
    amounts: dict[str, Array] = field(default_factory=dict)  # behind a protected column's bands
    ages: frozenset[str] = frozenset()  # the protected columns whose amounts are years of age
    given_score: Array | None = None  # NaN where the developer gave none
    unscored: Unscored | None = None  # None where a model gives the scores
    shown_ids: Callable[[], pd.Series] | None = None
    repeated_share: float | None = None  # None where copies cannot be told from chance matches
    copies: Array | None = None  # numbers the distinct rows, where many are repeated
    ratings: Ratings = Ratings()
    reasons: GivenReasons | None = None

    @cached_property
    def everyone(self) -> Rows:
        size = len(self.score)
        cluster = self.copies
        if self.ids is not None:
            codes, distinct = pd.factorize(self.ids)
            cluster = codes if len(distinct) < size else cluster
        y = np.full(size, np.nan) if self.y is None else self.y
        weight = np.ones(size) if self.weight is None else self.weight
        return Rows(np.arange(size), self.score, y, weight, cluster, np.empty((size, 0)))

    @cached_property
    def rows(self) -> Rows:
        """The rows whose features are kept."""
        return replace(self.everyone.take(self.kept), X=self.X)

    @property
    def outcomes(self) -> Rows:
        return self.everyone.labelled

    @cached_property
    def known_outcomes(self) -> Rows:
        """As `outcomes`, even if nobody has defaulted."""
        if self.without_defaults is None:
            return self.outcomes
        return replace(self.everyone, y=self.without_defaults).labelled

    @cached_property
    def latest(self) -> Sample:
        """The last cohort where there is an as-of date, for what needs no outcome; else all."""
        if self.calendar is None or not self.calendar.as_of or self.calendar.latest.all():
            return self
        marked = self.calendar.latest

        def batches() -> Iterator[Array]:
            start = 0
            for rows in self.batches():
                yield rows[marked[start : start + len(rows)]]
                start += len(rows)

        def own(column: Any) -> Any:
            return None if column is None else column[marked]

        is_kept = marked[self.kept]
        kept = (np.cumsum(marked) - 1)[self.kept[is_kept]]
        by_row = {
            name: own(getattr(self, name)) for name in ("y", "weight", "ids", "dates", "copies")
        }
        scores, prints = self.score[marked], self.fingerprints[marked]
        return Sample(self.name, scores, kept, self.X[is_kept], batches, prints, **by_row)

    def features_at(self, index: Array) -> Array:
        """Of these rows, in rising order, whether or not they are kept."""
        if np.isin(index, self.kept).all():
            return self.X[np.searchsorted(self.kept, index)]
        pieces = []
        start = 0
        for rows in self.batches():
            low, high = np.searchsorted(index, [start, start + len(rows)])
            pieces.append(rows[index[low:high] - start])
            start += len(rows)
        return np.concatenate(pieces)

    @cached_property
    def ranking(self) -> Ranking:
        return self.outcomes.ranking()

    def facts(self, classification: bool) -> SampleFacts:
        labelled = self.y is not None or self.without_defaults is not None
        return SampleFacts(
            rows=len(self.score),
            defaults=self.outcomes.defaults if labelled and classification else None,
            without_outcome=len(self.score) - len(self.known_outcomes) if labelled else 0,
            period=self.period,
            exposure=self._exposure_now(),
        )

    def _exposure_now(self) -> float | None:
        """A borrower with a row for each period counts once, by the last."""
        if self.ratings.exposure is None:
            return None
        exposure = self.ratings.exposure * self.everyone.weight
        if self.dates is None or self.everyone.cluster is None:
            return float(exposure.sum())
        return float(exposure[_current_rows(self.dates, self.everyone.cluster)].sum())


def _current_rows(dates: pd.Series, borrower: Array) -> Array:
    """Marks the last of a series of snapshots, or else the latest rows of each borrower."""
    last = dates.max()
    is_last = (dates == last).to_numpy()
    is_previous = (dates == dates[dates < last].max()).to_numpy()
    stayed = np.isin(borrower[is_previous], borrower[is_last])
    if stayed.sum() > len(stayed) / 2:  # whoever is not in the last snapshot has left
        return is_last
    own_last = dates.groupby(borrower).transform("max")
    return ~(dates < own_last).to_numpy()
