"""A fitted scorecard as a points table that can be validated in its turn."""

import csv
import io
from collections.abc import Iterator
from dataclasses import replace
from decimal import ROUND_CEILING, Decimal

import numpy as np

from validator.analysis.values import population
from validator.context import Context
from validator.data.features import Feature
from validator.data.names import loose
from validator.formats import level
from validator.inputs.points.levels import level_key, spelling
from validator.methods.arrays import Array
from validator.methods.scorecard import Binning, Scorecard
from validator.methods.stability import Bins
from validator.model.dummies import DummySet
from validator.remedies.fixes import NotTried

Lines = Iterator[tuple[str, int]]  # a bin's text, and its group
Entries = Iterator[tuple[str, str, float]]  # a variable, a bin's text, and its points
FORMULA_SIGNS = ("=", "+", "-", "@")
FOR_THE_REST = ("all other", "everything else")  # the data may hold a level of either name
LEAST_DECIMALS = 4  # with three, 1.250 could be a thousand and a quarter


def as_written(ctx: Context, card: Scorecard) -> Scorecard:
    """A table names no level that could name a borrower, and has one bin for all that is empty."""
    binnings = dict(card.binnings)
    for j in card.slopes:
        if ctx.kinds[j].categorical:
            binnings[j] = _with_levels_as_written(ctx.features[j], binnings[j])
    return replace(card, binnings=binnings)


def _with_levels_as_written(feature: Feature, binning: Binning) -> Binning:
    """A level that is not listed is read as another spelling of it, if those are in one bin."""
    rest, *own, missing = binning.group
    for code, group in zip(binning.fine.points, own, strict=True):
        if _is_blank(feature, code):
            missing = group
    codes = np.arange(len(feature.levels), dtype=float)
    fitted = binning.groups_of(codes)
    as_spelt: dict[str, int] = {}
    alike: dict[object, set[int]] = {}
    for code, name, group in zip(codes, feature.levels, fitted, strict=True):
        if _is_listed(feature, code):
            listed = as_spelt.setdefault(spelling(name), group)
            alike.setdefault(level_key(name), set()).add(listed)

    def group_of(code: float, name: object) -> int:
        if _is_blank(feature, code):
            return missing
        groups = alike.get(level_key(name), set())
        return as_spelt.get(spelling(name), min(groups) if len(groups) == 1 else rest)

    written = [rest, *map(group_of, codes, feature.levels, strict=True), missing]
    return replace(binning, fine=Bins(binning.fine.bounds, codes), group=np.array(written))


def text_of(ctx: Context, card: Scorecard) -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(["Variable", "Bin", "Points"])
    dummy_sets = {one.name: one for one in ctx.inputs.held_as_dummies}
    names: dict[str, str] = {}
    for j in card.slopes:
        feature = ctx.features[j]
        if feature.secret:
            raise NotTried(f"its bins of {feature.label} would show borrowers' ids")
        if feature.name in dummy_sets:
            entries = _of_dummies(feature, dummy_sets[feature.name], card, j)
        else:
            entries = _of_column(feature, population(ctx)[:, j], card, j)
        for name, text, points in entries:
            if name.lstrip().startswith(FORMULA_SIGNS):
                raise NotTried("a spreadsheet would run one of its features' names as a formula")
            if names.setdefault(loose(name), name) != name:
                raise NotTried(f"a table cannot tell '{name}' from '{names[loose(name)]}'")
            writer.writerow([name, text, f"{points:.6f}"])
    return buffer.getvalue()


def _of_column(feature: Feature, values: Array, card: Scorecard, j: int) -> Entries:
    binning = card.binnings[j]
    bins = _levels(feature, binning, values) if feature.categorical else _ranges(binning, values)
    for text, group in [*bins, ("missing", binning.group[-1])]:
        yield feature.name, text, card.points(j)[group]


def _of_dummies(feature: Feature, dummies: DummySet, card: Scorecard, j: int) -> Entries:
    """Each dummy adds what its level has over a row of zeros, whose points the first one holds."""
    binning = card.binnings[j]
    code_of = {spelling(name): code for code, name in enumerate(feature.levels)}

    def points_of(name: object) -> float:
        code = code_of.get(spelling(name), np.nan)
        (group,) = binning.groups_of(np.array([code], float))
        return float(card.points(j)[group])

    of_zeros = points_of(dummies.others[0] if dummies.others else None)
    for place, (dummy, name) in enumerate(dummies.levels.items()):
        start = of_zeros if place == 0 else 0
        yield dummy, "[-inf, 0.5]", start
        yield dummy, "(0.5, inf)", start + points_of(name) - of_zeros


def _levels(feature: Feature, binning: Binning, values: Array) -> Lines:
    present = [code for code in np.unique(values[~np.isnan(values)]) if _is_listed(feature, code)]
    codes = np.array(list({spelling(feature.levels[int(code)]): code for code in present}.values()))
    groups = binning.groups_of(codes)
    for group in np.unique(groups):
        names = [level(feature.levels[int(code)]) for code in codes[groups == group]]
        yield f"[{', '.join(map(_quoted, names))}]", group
    taken = set(map(level_key, feature.levels))
    yield next((word for word in FOR_THE_REST if word not in taken), "else"), binning.group[0]


def _is_listed(feature: Feature, code: float) -> bool:
    return feature.shows(code) and not _is_blank(feature, code)


def _is_blank(feature: Feature, code: float) -> bool:
    return not str(feature.levels[int(code)]).strip()


def _quoted(name: str) -> str:
    escaped = name.replace("\\", "\\\\").replace("'", "\\'")
    return f"'{escaped}'"


def _ranges(binning: Binning, values: Array) -> Lines:
    fine = binning.fine
    ordinary = np.unique(values[np.isfinite(values) & ~np.isin(values, fine.points)])
    opening = "[-inf"  # after this bracket, a single value is read as a code beside the ranges
    for place, bound in enumerate(fine.bounds):
        if binning.group[place] != binning.group[place + 1]:
            edge = _short_bound(float(bound), ordinary)
            yield f"{opening}, {edge}]", binning.group[place]
            opening = f"({edge}"
    yield f"{opening}, inf)", binning.group[len(fine.bounds)]
    for place, code in enumerate(fine.points, len(fine.bounds) + 1):
        yield level(float(code)), binning.group[place]


def _short_bound(bound: float, ordered: Array) -> str:
    """The roundest number that divides these values as the bound does."""
    above = ordered[ordered > bound]
    limit = (bound + above[0]) / 2 if len(above) else bound
    exact = Decimal(repr(bound))
    chosen = exact
    for exponent in range(exact.adjusted() + 1, int(exact.as_tuple().exponent), -1):
        rounded = exact.quantize(Decimal(1).scaleb(exponent), ROUND_CEILING)
        if float(rounded) <= limit and float(rounded) not in above[:1]:
            chosen = rounded
            break
    text = f"{chosen.normalize() + 0:f}"
    decimals = len(text.partition(".")[2])
    return f"{text}0" if decimals == LEAST_DECIMALS - 1 else text
