"""From the user's arguments to a model and samples that can be trusted, with every inference noted."""

from typing import Any

from validator.config import Settings
from validator.data import outcomes, privacy, score_column
from validator.data.names import loose
from validator.data.outcomes import Labels
from validator.data.samples import Sample
from validator.data.schema import Schema
from validator.data.tables.files import open_table
from validator.data.tables.table import Table, is_saved_index
from validator.data.tables.values import settle_decimal_mark
from validator.errors import InputError
from validator.formats import plural
from validator.inputs import guard, picking, reading, spelling
from validator.inputs import matching as binding
from validator.inputs import score_checks as soundness
from validator.inputs.disclosure import disclose
from validator.inputs.orientation import orient, read_outcomes
from validator.inputs.run_inputs import Inputs
from validator.inputs.scoring import Scoring
from validator.model import files
from validator.model.adapt import adapt
from validator.model.model import Model
from validator.results import Task


def assemble(
    model: Any,
    data: Any,
    reference: Any,
    settings: Settings,
    trust_model: bool = False,
    allow_mismatch: bool = False,
    earlier_kind: str | None = None,
) -> Inputs:
    """`earlier_kind` is what the score column held in the baseline run."""
    if model is None and not settings.data.score:
        raise InputError(
            "Give a model (validate MODEL DATA), or a column of scores (validate DATA --score COLUMN)."
        )
    if reference is not None and settings.data.split:
        raise InputError("Give either --reference or data.split, not both.")
    if settings.cases and not settings.data.id:
        raise InputError("The config's cases are ids, so it needs data.id too.")
    loaded = None if model is None else files.load(model, trust_model, settings.model.code)
    with soundness.version_gate(loaded, settings, allow_mismatch):
        inputs = _Assembly(adapt(loaded, settings.model) if loaded else None, settings).run(
            data, reference, earlier_kind
        )
    if loaded:
        inputs.model_path = loaded.path
        inputs.cautions += soundness.confirm_versions(
            loaded, inputs.data, settings, allow_mismatch, inputs.assumptions
        )
    return inputs


class _Assembly:
    def __init__(self, model: Model | None, settings: Settings) -> None:
        self.model, self.settings = model, settings
        self.called = model  # the same, in the form in which it takes the table
        self.notes: list[str] = list(model.notes) if model else []
        self.task: Task | None = model.task if model else settings.model.task

    def run(self, data: Any, reference: Any, earlier_kind: str | None) -> Inputs:
        names = binding.stated_names(self.model, self.settings)
        table, development = self._open(data, reference, names)
        everyone, scored = table, None
        if self.model is None:
            table, scored = score_column.scored_rows(table, self.settings.data)
            development = development and self._scored_rows(development)
        schema, target, scoring, samples = self._read(table, development, names)
        sample = samples[0][1]
        reading.read_groupings(everyone, schema, sample, self.settings.data, self.notes)
        if target is None and self.settings.data.target is None:
            target = self._only_candidate(table, schema, sample)
        elif target and self.settings.data.target is None and self.task != "regression":
            self._doubt_name(table, schema, sample, target)
        inputs = Inputs(
            self._task(table, target), schema, scoring, sample, None, target, assumptions=self.notes
        )
        if self.called:
            self.called.task = inputs.task
            self.called.scale = "identity" if inputs.task == "regression" else self.called.scale
        inputs.reference = samples[1][1] if development else None
        soundness.check_scores(scoring, sample, inputs.task)
        labels, event = read_outcomes(inputs, self.settings, samples)
        if inputs.task == "classification":
            orient(
                inputs,
                self.settings,
                [sample for _, sample in samples],
                labels,
                event,
                earlier_kind,
            )
        elif self.model is None:
            score_column.refuse_undeclared_code(sample, self.settings.data, is_amount=True)
        if scoring:
            soundness.check_missing_code(scoring, [sample for _, sample in samples], self.notes)
        soundness.check_given_score(inputs.task, sample, self.settings.data)
        if scored is not None:
            sample.unscored = reading.set_unscored_apart(
                everyone, scored, sample, self.settings.data, labels, event
            )
        self._conceal(schema, [sample for _, sample in samples])
        disclose(inputs, self.settings)
        return inputs

    def _scored_rows(self, development: Table) -> Table:
        table, scored = score_column.scored_rows(development, self.settings.data)
        if not scored.all():
            self.notes.append(
                f"{plural((~scored).sum(), 'row')} of {development.name} without a score: left out."
            )
        return table

    def _read(
        self, table: Table, development: Table | None, names: list[str]
    ) -> tuple[Schema, str | None, Scoring | None, list[tuple[Table, Sample]]]:
        """Reads again if some row shows that the model reads a column which the first rows did not."""
        known: set[str] = set()
        notes = len(self.notes)
        while True:
            schema, target = self._columns(table, names, known)
            binding.refuse_too_many(len(schema.features))
            scoring = Scoring(self.called, schema) if self.called else None
            data = self.settings.data
            samples = [
                (
                    table,
                    reading.read_sample(
                        table, schema, scoring, data, self.settings.cases, self.settings.seed
                    ),
                )
            ]
            if development:
                samples.append((development, self._reference(development, schema, scoring)))
            if scoring is None:
                return schema, target, scoring, samples
            soundness.check_repeatable(scoring, samples[0][1])
            unread = {
                name
                for one in samples
                for name in guard.unread_columns(scoring, *one, table.columns)
            }
            if not unread:
                return schema, target, scoring, samples
            known |= unread
            del self.notes[notes:]

    def _conceal(self, schema: Schema, samples: list[Sample]) -> None:
        if self.settings.report.show_borrowers:
            return
        for j, feature in enumerate(schema.features):
            is_id = loose(feature.name) == loose(self.settings.data.id or "")
            privacy.conceal(feature, j, [sample.rows for sample in samples], is_id)

    def _open(self, data: Any, reference: Any, names: list[str]) -> tuple[Table, Table | None]:
        wanted = [*names, *binding.role_columns(self.settings)]
        table = open_table(data, wanted, self.settings.data)
        development = (
            None
            if reference is None
            else open_table(reference, wanted, self.settings.data, "the reference")
        )
        opened = [table, *([development] if development else [])]
        for one in opened:
            dates = one.names.find(self.settings.data.date or "")
            found = [
                column for name in wanted if (column := one.names.find(name)) and column != dates
            ]
            settle_decimal_mark(one, found)
            if not (one.typed and names):
                settle_decimal_mark(
                    one, [column for column in one.columns if column != dates], surely_numbers=False
                )
        if self.settings.data.split:
            table, development = reading.split_table(table, self.settings.data)
        self.notes += [note for one in opened for note in one.notes]
        return table, development

    def _free(self, table: Table, names: list[str]) -> list[str]:
        taken = {table.names.find(name) for name in (*names, *binding.role_columns(self.settings))}
        return [
            column for column in table.columns if column not in taken and not is_saved_index(column)
        ]

    def _columns(
        self, table: Table, names: list[str], known: set[str]
    ) -> tuple[Schema, str | None]:
        used = [
            name for i, name in enumerate(names) if not self.model or i not in self.model.unused
        ]
        binding.refuse_too_many(len(used))
        reading.feature_columns(table, used)
        declared = self.settings.data.target
        if declared is None:
            target = outcomes.named_target(
                table, self._free(table, used), self.task == "regression"
            )
            if target:
                self.notes.append(f"The outcome is the column '{target}' (by its name).")
        else:
            target = (
                None if declared.lower() == "none" else outcomes.declared_target(table, declared)
            )
        if self.model is None:
            return binding.build_schema(None, names, table, self.settings), target
        free = [column for column in self._free(table, []) if column != target]
        if not names and self.model.width is None:
            self.called, schema = picking.picked_schema(
                self.model, table, free, self.settings, self.notes, known
            )
            return schema, target
        names = names or binding.names_from_table(
            self.model, table, free, self.settings, self.notes
        )
        return spelling.probed_schema(self.model, names, table, self.settings, self.notes), target

    def _doubt_name(self, table: Table, schema: Schema, sample: Sample, target: str) -> None:
        """A telling word within a name is not enough if the model ranks another column far better."""
        if outcomes.plain_name(target):
            return
        candidates = outcomes.two_valued(
            table, self._free(table, [feature.name for feature in schema.features])
        )
        power = {
            name: abs(
                outcomes.ranking_gain(Labels.read(table, name).indicator(1), sample.score).value
            )
            for name in candidates
        }
        if target in power and max(power.values()) > power[target] + 0.1:
            raise outcomes.ask_for_target(candidates)

    def _only_candidate(self, table: Table, schema: Schema, sample: Sample) -> str | None:
        described = [*self.settings.data.segments, *self.settings.data.protected]
        free = self._free(table, [*(feature.name for feature in schema.features), *described])
        if self.task == "regression":
            if free:
                raise outcomes.ask_for_target(free)
            candidates = []
        else:
            candidates = outcomes.two_valued(
                table, [name for name in free if not outcomes.is_prediction(name)]
            )
        if not candidates:
            self.notes.append(
                "The data hold no outcome, so checks that need one are not assessed. Name one with --target."
            )
            return None
        if len(candidates) > 1 or not outcomes.ranks(
            Labels.read(table, candidates[0]).indicator(1), sample.score
        ):
            raise outcomes.ask_for_target(candidates)
        self.notes.append(
            f"The outcome is the column '{candidates[0]}' (the only two-valued one left, and the model ranks it)."
        )
        return candidates[0]

    def _task(self, table: Table, target: str | None) -> Task:
        if self.task is None and target and table.column(target).nunique() > 20:
            self.notes.append(
                f"The outcome '{target}' takes many values, so this is validated as a regression."
            )
            return "regression"
        return self.task or "classification"

    def _reference(self, table: Table, schema: Schema, scoring: Scoring | None) -> Sample:
        """Development extracts often lack the columns that only a validation needs."""
        data = self.settings.data
        absent = [
            role
            for role in ("id", "date", "weight")
            if getattr(data, role) and not table.names.find(getattr(data, role))
        ]
        self.notes += [
            f"{table.name} has no column '{getattr(data, role)}', so it is read without a {role}."
            for role in absent
        ]
        roles: dict[str, Any] = {**dict.fromkeys(absent), "score": None if scoring else data.score}
        return reading.read_sample(
            table, schema, scoring, data.model_copy(update=roles), [], self.settings.seed
        )
