"""Parts that a check can do without. A failure there stops only that part."""

from collections.abc import Callable

from validator.context import Context
from validator.errors import NotApplicable, brief
from validator.results import Untested


def optional[T](
    ctx: Context, what: str, compute: Callable[[], T], untested: list[Untested]
) -> T | None:
    """The result, or None. What went wrong is added to `untested`."""
    before = len(ctx.unscored)
    try:
        found = compute()
    except NotApplicable:
        return None
    except Exception as error:
        untested.append(Untested(what=what, why=f"Computing it failed ({brief(error)})."))
        return None
    finally:
        met_unscored = len(ctx.unscored) > before
        del ctx.unscored[before:]
    if met_unscored:
        untested.append(Untested(what=what, why="The model gives some altered rows no score."))
        return None
    return found
