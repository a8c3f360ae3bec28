"""Keeps options and config keys out of a committee's text, and gathers them for the operator.

One sentence serves both readers: the terminal prints it whole, and stored runs hold it so.
"""

import re
from dataclasses import fields, is_dataclass, replace
from typing import Any

from validator.config import IN_WORDS, setting_names
from validator.formats import OPTION
from validator.report.outline.blocks import Part
from validator.report.outline.spans import Span

_KEYS = "|".join(
    re.escape(name).replace(r"\*", r"[^\s.]+")
    for name in sorted(setting_names(), key=len, reverse=True)
    if "." in name
)
_NAME = rf"(?:{OPTION}|\b(?:{_KEYS}|checks\.\w+(?:\.\w+)?)(?:\.[a-z_]+)?\b)"
HINT = re.compile(rf"{_NAME}|\bthe config\b(?!')|`validate[^`]*`|\bdocs/[\w-]+\.md|'severity: \w+'")
_ASIDE = re.compile(r" ?\([^()]*\)")
_SOURCE = re.compile(rf", from {_NAME}(?: (?:or|and) {_NAME})*(?: in the config)?")
_ADVICE = re.compile(
    r"(?:^|, |\bOr )(?:give|set|name|declare|list|add|check|state|say|use|compare|remove|mark)\b",
    re.I,
)
SENTENCE_END = re.compile(r"(?<=[.?])\s+(?=[A-Z'“])")


def split_hints(words: str) -> tuple[str, list[str]]:
    """The text for a committee, and the whole sentences that held a hint."""
    if not HINT.search(words):
        return words, []
    sentences = SENTENCE_END.split(words.strip())
    kept = [plain for sentence in sentences if (plain := _for_committee(sentence))]
    plain = " ".join(kept) or _in_words(words.strip())
    space_before = words.removesuffix(words.lstrip())
    space_after = words.removeprefix(words.rstrip())
    return space_before + plain + space_after, [words.strip()]


def _for_committee(sentence: str) -> str:
    sentence = _ASIDE.sub(lambda aside: "" if HINT.search(aside[0]) else aside[0], sentence)
    sentence = _SOURCE.sub("", sentence)
    hint = HINT.search(sentence)
    if hint is None:
        return sentence
    start = sentence[: hint.start()]
    joint = max(start.rfind(": "), start.rfind("; "))
    if joint > 0 and _ADVICE.search(start[joint + 2 :]):
        return f"{sentence[:joint]}."
    return "" if _ADVICE.search(start) else _in_words(sentence)


def _in_words(sentence: str) -> str:
    def plainly(name: re.Match[str]) -> str:
        section, _, key = name[0].rpartition(".")
        words = re.sub(r"[-_]+", " ", key).strip()
        if section.startswith("features."):
            words += f" of {section.removeprefix('features.')}"
        return IN_WORDS.get(name[0], words)

    plain = re.sub(_NAME, plainly, sentence.replace(" in the config", ""))
    plain = re.sub(r"\bdocs/[\w-]+\.md", "the tool's manual", plain)
    plain = plain.replace("the config", "the settings")
    return plain[:1].upper() + plain[1:] if HINT.match(sentence) else plain


def move_hints(parts: list[Part]) -> list[str]:
    """Rewrites these parts, and returns what they said to the operator."""
    hints: list[str] = []

    def cleaned(thing: Any) -> Any:
        if isinstance(thing, Span):
            plain, own = (thing.text, []) if thing.is_users else split_hints(thing.text)
            hints.extend(own)
            return replace(thing, text=plain) if own else thing
        if isinstance(thing, list | tuple):
            return type(thing)(map(cleaned, thing))
        if is_dataclass(thing) and not isinstance(thing, type):
            return replace(
                thing, **{one.name: cleaned(getattr(thing, one.name)) for one in fields(thing)}
            )
        return thing

    parts[:] = cleaned(parts)
    return _distinct(hints)


def _distinct(hints: list[str]) -> list[str]:
    """As sentences, without those that another one holds."""
    whole = [hint[:1].upper() + hint[1:] if not HINT.match(hint) else hint for hint in hints]
    by_words = {hint.lower().rstrip("."): hint.rstrip(".") + "." for hint in whole}
    return [
        hint
        for words, hint in by_words.items()
        if not any(words in other for other in by_words if other != words)
    ]
