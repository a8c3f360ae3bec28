"""The ways in which a protected column divides the borrowers."""

import re
from dataclasses import dataclass

from validator.analysis.groups import Part, parts
from validator.context import Context
from validator.data.tables.values import comparable
from validator.methods.arrays import Array

ELDERLY_FROM = 62  # years, in US Regulation B
UNRECORDED = re.compile(
    r"n/?a|nan|null|xna|unk|[-?.]|\(?(missing|blank)\)?"
    r"|un(known|disclosed|specified|reported)|declined|refused"
    r"|(information )?(not|no) "
    r"(provided|available|applicable|stated|disclosed|specified|reported|known|recorded).*"
    r"|(prefer|decline|wish)\w* (not )?to (say|answer|state|disclose)"
    r"|[a-z]+ not available|no answer",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Division:
    """Groups that share no row."""

    parts: list[Part]
    recorded: list[Part]  # without the pool, and those that say 'not known'
    benchmark: Part | None = None  # where the law sets it


def divisions(ctx: Context, column: str) -> list[Division]:
    """The column's own groups and, for an age, those from 62 on against the rest."""
    found = parts(ctx, column, ctx.data.protected[column], ctx.data.everyone)
    named = [part for part in found if not part.pooled]
    names = recorded_names(ctx, [part.name for part in named])
    own = Division(found, [part for part in named if part.name in names])
    ages = ages_of(ctx, column)
    if ages is None:
        return [own]
    older = Part(f"{ELDERLY_FROM} and over", ctx.data.everyone.take(ages >= ELDERLY_FROM))
    younger = Part(f"under {ELDERLY_FROM}", ctx.data.everyone.take(ages < ELDERLY_FROM))
    if not len(older.rows) or not len(younger.rows):
        return [own]
    return [own, Division([older, younger], [older, younger], benchmark=younger)]


def recorded_names(ctx: Context, names: list[str]) -> set[str]:
    """Without the groups that say 'not known'.

    Beside a single other group, as in a column of flags, they say 'no'.
    """
    codes = ctx.settings.data.special_values
    recorded = {
        name for name in names if not UNRECORDED.fullmatch(name) and comparable(name) not in codes
    }
    return recorded if len(recorded) > 1 else set(names)


def ages_of(ctx: Context, column: str) -> Array | None:
    return ctx.data.amounts[column] if column in ctx.data.ages else None
