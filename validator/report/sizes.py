"""A finding's size in words, and findings in the order of their sizes."""

from collections.abc import Callable, Hashable

from validator.formats import count, listing, percent
from validator.results import Size


def largest_first[T](
    items: list[T], size_of: Callable[[T], Size | None], rank_of: Callable[[T], Hashable]
) -> list[T]:
    """Within each rank. One with no size, such as a broken feed, keeps its place."""
    ordered = list(items)
    sizes = {place: size for place, item in enumerate(items) if (size := size_of(item))}
    for rank in {rank_of(items[place]) for place in sizes}:
        places = [place for place in sizes if rank_of(items[place]) == rank]
        by_size = sorted(places, key=lambda place: sizes[place].order, reverse=True)
        for place, source in zip(places, by_size, strict=True):
            ordered[place] = items[source]
    return ordered


def in_words(size: Size) -> str:
    if size.share == 1:
        touched = f"It touches all {count(size.borrowers)} borrowers"
    else:
        touched = f"It touches {count(size.borrowers)} borrowers ({percent(size.share)})"
    if size.exposure is not None and size.exposure_share is not None:
        touched += f", with an exposure of {count(size.exposure)}"
        touched += "" if size.share == 1 else f" ({percent(size.exposure_share)})"
    if size.decisions is None or size.grades is None:
        return f"{touched}."
    changes = f"{percent(size.decisions)} of all decisions and {percent(size.grades)} of grades"
    sentence = f"{touched}. If it alone were put right, {changes} would change"
    if size.loss_change is None or size.loss_moved is None:
        return f"{sentence}."
    sentence += f", and expected loss by {_signed(size.loss_change)}"
    if size.loss_moved > 1.05 * abs(size.loss_change):
        sentence += f" ({count(size.loss_moved)} if rises and falls are added up)"
    return f"{sentence}."


def in_brief(size: Size) -> str:
    if size.decisions is None:
        parts = [f"{percent(size.share)} of borrowers"]
    else:
        parts = [f"{percent(size.decisions)} of decisions"]
        parts += [f"{percent(size.grades)} of grades"] if size.grades is not None else []
    if size.loss_moved is not None:
        parts.append(f"{count(size.loss_moved)} of expected loss")
    return f"At stake: {listing(parts)}."


def _signed(amount: float) -> str:
    return f"+{count(amount)}" if amount >= 0.5 else count(amount)
