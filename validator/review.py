"""The validator's own words and decision, as written in review.yaml."""

import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator

from validator.config import Names, Section, Text
from validator.images import EMBEDDED


def _as_keyword(value: Any) -> Any:
    """'Approved with conditions' is as good as approved_with_conditions."""
    return "_".join(value.casefold().replace("-", " ").split()) if isinstance(value, str) else value


def _day(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) else value  # or it would count as seconds


Severity = Annotated[Literal["critical", "high", "medium", "low"], BeforeValidator(_as_keyword)]
Outcome = Annotated[
    Literal["approved", "approved_with_conditions", "rejected"], BeforeValidator(_as_keyword)
]
Day = Annotated[datetime.date, BeforeValidator(_day)]
Reason = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_NO_REASONS = ("yes", "no", "y", "n", "true", "false", "not yet", "open", "n/a", "none", "-")
# The keys whose text is signed.
PROSE = ("opinion", "conditions", "title", "text", "response", "reply", "dismissed", "closed")


class Part(Section):
    """A key that is left blank, as in the starter, is not set."""

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return {} if given is None else given
        blank = {key for key in cls.model_fields if key in given and given[key] is None}
        return {key: value for key, value in given.items() if key not in blank}


class ReviewDecision(Part):
    outcome: Outcome | None = Field(None, description="Without it, the report is not yet reviewed.")
    opinion: Text | None = Field(None, description="Markdown, of any length.")
    conditions: Names = Field([], description="Markdown, one entry each.")
    date: Day | None = Field(None, description="Of the decision, as YYYY-MM-DD; not in the future.")

    @model_validator(mode="after")
    def _conditions_fit(self) -> Self:
        if self.outcome == "approved_with_conditions" and not any(map(str.strip, self.conditions)):
            raise ValueError("an approval with conditions needs its 'conditions'")
        if self.outcome == "approved" and self.conditions:
            raise ValueError("with 'conditions', the outcome is approved_with_conditions")
        return self


class Response(Part):
    severity: Severity | None = Field(None, description="The validator's own rating.")
    owner: Text | None = Field(None, description="Who must act.")
    due: Day | None = Field(None, description="By when, as YYYY-MM-DD.")
    response: Text | None = Field(None, description="The developer's response, in Markdown.")
    reply: Text | None = Field(None, description="The validator's reply to that.")
    dismissed: Reason | None = Field(None, description="Why it is no fault.")
    closed: Reason | None = Field(None, description="How it was put right.")

    @field_validator("dismissed", "closed")
    @classmethod
    def _is_a_reason(cls, words: str | None) -> str | None:
        if words and words.casefold().strip(".") in _NO_REASONS:
            raise ValueError("give the reason, or leave it blank for a finding that stays open")
        return words

    @model_validator(mode="after")
    def _one_ending(self) -> Self:
        if self.dismissed and self.closed:
            raise ValueError("give either 'dismissed' or 'closed'")
        return self

    @property
    def ending(self) -> Literal["dismissed", "closed"] | None:
        if self.dismissed:
            return "dismissed"
        return "closed" if self.closed else None

    def overruled_by(self, later: Response) -> Self:
        stated = {name: getattr(later, name) for name in Response.model_fields}
        changes = {name: value for name, value in stated.items() if value is not None}
        if later.ending:
            changes = {"dismissed": None, "closed": None} | changes
        return self.replace(**changes)

    def is_overdue(self, today: datetime.date) -> bool:
        return self.due is not None and self.due < today and self.ending is None


class OwnFinding(Response):
    id: Reason = Field(description="Stable name, by which later reviews know it.")
    title: Reason = Field(description="Its headline.")
    text: Text = Field("", description="What was found, in Markdown.")


class Chapter(Part):
    title: Reason = Field(description="Its heading.")
    file: Text | None = Field(None, description="Markdown, with tables and local images.")
    text: Text | None = Field(None, description="Or: the Markdown itself.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.file and self.text:
            raise ValueError("give either 'file' or 'text'")
        return self


class People(Part):
    prepared_by: Text | None = None
    reviewed_by: Text | None = None
    approved_by: Text | None = None


class Review(Part):
    of: Text | None = Field(
        None, description="The model, data and findings decided on; `validate review` writes it."
    )
    decision: ReviewDecision = ReviewDecision()
    findings: list[OwnFinding] = Field([], description="The validator's own.")
    responses: dict[Text, Response] = Field(
        {}, description="By finding id or rule id, the validator's own included."
    )
    chapters: list[Chapter] = Field([], description="Those with no text yet are left out.")
    people: People = People()

    @field_validator("responses", mode="before")
    @classmethod
    def _bare_text(cls, responses: Any) -> Any:
        """Text alone is the developer's response, as under narrative.responses."""
        if not isinstance(responses, dict):
            return responses
        return {
            name: {"response": entry} if isinstance(entry, str) else entry
            for name, entry in responses.items()
        }


class FullReview(Review):
    """With each chapter's text and images in it, so that it needs no other file."""

    images: dict[str, Annotated[str, StringConstraints(pattern=EMBEDDED)]] = {}  # see image_key

    def images_of(self, chapter: int) -> dict[str, str]:
        """By their addresses in its text."""
        prefix = image_key(chapter, "")
        own = [key for key in self.images if key.startswith(prefix)]
        return {key.removeprefix(prefix): self.images[key] for key in own}


def image_key(chapter: int, address: str) -> str:
    """Two chapters in different folders can mean different files by one address."""
    return f"{chapter}:{address}"
