import re

import pytest
from helpers import ROOT

from validator.checks import BUILT_IN, Measurement, Parameters, check


def test_policy_and_reports_know_no_check_by_name():
    names = re.compile(rf"\b({'|'.join(BUILT_IN)})\b")
    folders = ("validator/policy", "validator/report", "templates")
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.*")]
    sources = [file for file in files if file.suffix in (".py", ".html")]
    assert len(sources) > 30
    assert {
        file.name: found for file in sources if (found := names.findall(file.read_text()))
    } == {}


def test_a_check_can_depend_only_on_settings_that_exist():
    def own(ctx, params: Parameters) -> Measurement:
        return Measurement("")

    assert "decision.cutoff" in check("Own", depends_on=["decision.cutoff"])(own).depends_on
    with pytest.raises(ValueError, match="decision.cut_off"):
        check("Own", depends_on=["decision.cut_off"])
