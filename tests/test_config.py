import json
from pathlib import Path

import pytest
from helpers import Run, borrowers, logistic
from hypothesis import given
from hypothesis import strategies as st

from validator import InputError, yamlfile
from validator.config import Settings, load_settings


def written(text, name="file.yaml"):
    Path(name).write_text(text)
    return name


KEYS = st.sampled_from([*Settings.model_fields, "target", "name", "grades", "split", "date", "x"])


TREES = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | st.floats(-1e6, 1e6) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("data:\n  target: y\n  wieght: w\n", "line 3: data.wieght: unknown key.*'weight'"),
        ("seed: 1\nseed: 2\n", "line 2: seed: duplicate key"),
        ("checks:\n  monotonicty: false\n", "line 2.*'monotonicity'"),
        ("checks:\n  lime:\n    case: 3\n", "line 3: checks.lime.case.*'cases'"),
        ("features:\n  a: {direction: incresing}\n", "line 2.*'increasing'"),
        ("features:\n  aa: {label: x}\n", "features.aa.*'a'"),
        ("checks:\n  robustness: {scenarios: {s: {bb: {add: 1}}}}\n", "'bb'.*'b'"),
        ("decision: {grades: {A: 0.1, B: 0.05, C: 1}}\n", "rise"),
        ("data: {id: [1\n", "line 2: not valid YAML"),
        ("rules: defualt\n", "'default'"),
        ("a: " + "[" * 5000, "nested deeper|nesting depth"),
        (
            "a: &a [1,1,1,1,1,1,1,1,1]\n"
            + "".join(
                f"{n}: &{n} [{f'*{p},' * 9}]\n" for p, n in zip("abcdefgh", "bcdefghi", strict=True)
            ),
            "aliases",
        ),
        ("#" * 2_000_000, "limit"),
    ],
    ids=range(13),
)
def test_config_mistakes(text, message):
    with pytest.raises(InputError, match=message):
        Run(logistic(), borrowers(100), config=written(text))


def test_values_are_read_as_people_mean_them():
    settings, _ = load_settings(
        written(
            "model: {version: 3.10}\ndata: {event: NO, segments: sector}\ndecision: "
            "{cutoff: 1e-3}\n"
        )
    )
    assert (
        settings.model.version,
        settings.data.event,
        settings.data.segments,
        settings.decision.cutoff,
    ) == (
        "3.10",
        "NO",
        ["sector"],
        0.001,
    )


@given(st.dictionaries(KEYS, TREES, max_size=4))
def test_any_document_is_read_faithfully_and_then_accepted_or_refused_clearly(content):
    path = written(json.dumps(content, ensure_ascii=True).replace("\\ud", "\\u0"))
    assert yamlfile.read(path, "config").content == json.loads(Path(path).read_text())
    try:
        assert isinstance(load_settings(path)[0], Settings)
    except InputError as error:
        assert "file.yaml" in str(error) or "waiver" in str(error)
