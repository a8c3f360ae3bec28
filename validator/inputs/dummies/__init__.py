"""Has each set of a model's dummy columns explained as the one feature that it stands for."""

from dataclasses import dataclass

from validator.config import Settings
from validator.data.names import Names, loose
from validator.formats import listing
from validator.host.model import Model
from validator.inputs.dummies import absent, held
from validator.inputs.opening import Tables
from validator.inputs.run_inputs import Notes
from validator.model.dummies import DummySet, WithDummies


@dataclass(frozen=True)
class Regrouped:
    model: Model
    tables: Tables
    settings: Settings
    without_column: tuple[DummySet, ...] = ()  # the validation data hold only their dummies


def regroup(
    model: Model, names: list[str], tables: Tables, settings: Settings, notes: Notes
) -> Regrouped | None:
    """`names` are the model's inputs. None if there are no dummies among them."""
    description = model.description
    picks = description.picks_columns
    samples = [table for table in (tables.validation, tables.development) if table]
    kept_apart = _kept_apart(settings)
    candidates = []
    for position, name in enumerate(names):
        expected = description.expects.get(position)
        is_category = expected is not None and expected.categorical
        if position not in description.unused and not is_category and loose(name) not in kept_apart:
            candidates.append(name)

    in_extract = held.find(candidates, names, samples, picks)
    spoken_for = {dummy for one in in_extract for dummy in one.levels}
    used = [name for place, name in enumerate(names) if place not in description.unused]
    left = [name for name in used if name not in spoken_for]
    from_raw = [] if picks else absent.find(left, names, samples, settings, notes)
    sets = [*in_extract, *from_raw]
    if not sets:
        return None

    _note(from_raw, "Dummy columns are built from", notes)
    _note(in_extract, "Dummy columns are read as one feature for", notes)
    order = tables.validation.columns if picks else names
    validation, *development = (held.as_one(table, in_extract, settings) for table in samples)
    regrouped = Tables(validation, development[0] if development else None, all_rows=validation)
    without_column = tuple(one for one in in_extract if not tables.validation.names.find(one.name))
    wrapped = WithDummies(model, order, sets)
    return Regrouped(wrapped, regrouped, _without_dummies(settings, sets), without_column)


def _kept_apart(settings: Settings) -> set[str]:
    """A dummy of which the config says more than a label is meant as a feature of its own."""
    described = [name for name, one in settings.features.items() if one.says_more_than_a_label()]
    return set(map(loose, [*described, *settings.data.protected]))


def _without_dummies(settings: Settings, sets: list[DummySet]) -> Settings:
    dummies = Names([dummy for one in sets for dummy in one.levels], "the model's features")
    others = {name: entry for name, entry in settings.features.items() if not dummies.find(name)}
    return settings.replace(features=others)


def _note(sets: list[DummySet], opening: str, notes: Notes) -> None:
    if sets:
        sized = [f"'{one.name}' ({len(one.levels)})" for one in sets]
        notes.assumptions.append(f"{opening} {listing(sized, 8)}.")
