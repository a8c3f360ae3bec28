import pytest
from hypothesis import given
from hypothesis import strategies as st

from validator.config import setting_names
from validator.report.outline.hints import HINT, split_hints


@pytest.mark.parametrize(
    ("given_text", "plain"),
    [
        ("Grades are bands (set decision.grades for your own).", "Grades are bands."),
        ("This needs dates: set data.date in the config.", "This needs dates."),
        ("It is unknown. Give --reference to settle it.", "It is unknown."),
        ("It needs periods, from data.date or data.segments in the config.", "It needs periods."),
        ("decision.cutoff changed.", "The cut-off changed."),
        ("The column data.income is empty.", "The column data.income is empty."),
    ],
)
def test_a_committee_reads_the_fact_without_the_setting(given_text, plain):
    assert split_hints(given_text)[0] == plain


NAMES = sorted(name.replace("*", "NAME") for name in setting_names() if "." in name)
PIECES = ["Give", "it", "is", "(", ")", ":", ";", ".", ", from", "in the config", "--reference"]


@given(st.lists(st.sampled_from(PIECES) | st.sampled_from(NAMES), max_size=12))
def test_no_hint_is_left_and_none_is_lost(pieces):
    words = " ".join(pieces)
    plain, hints = split_hints(words)
    assert not HINT.search(plain)
    assert hints == ([words] if HINT.search(words) else [])
