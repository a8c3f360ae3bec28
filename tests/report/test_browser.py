"""The HTML, as a reader uses it."""

import io
import shutil

import pypdfium2
import pytest
from helpers import booster, mixed

from validator import validate

pytestmark = pytest.mark.slow

FILTERS = ("fail", "warn", "waived", "note", "pass", "not_assessed", "")
DEAD_LINKS = """() => [...document.querySelectorAll('a[href^="#"]')]
    .filter(link => link.checkVisibility())
    .filter(link => !document.getElementById(link.hash.slice(1))?.checkVisibility())
    .map(link => link.hash)"""


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    train, data = (mixed(1500, seed) for seed in (1, 2))
    config = {
        "data": {"segments": ["job"], "protected": ["job"]},
        "features": {"c": {"direction": "decreasing"}, "a": {"direction": "increasing"}},
    }
    out = tmp_path_factory.mktemp("run") / "out"
    validate(booster(train), data, reference=train, config=config, format="html", out=out)
    return (out / "report.html").as_uri()


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=program,
            args=["--disable-background-networking", "--disable-component-update"],
        )


@pytest.fixture
def page(browser, address):
    page = browser.new_page()
    page.goto(address)
    yield page
    page.close()


def test_it_loads_nothing_and_works_without_scripts(browser, address):
    page = browser.new_page()
    events = []
    for event in ("request", "dialog", "pageerror"):
        page.on(event, events.append)
    page.goto(address)
    page.click("nav >> text=Calibration")
    assert page.locator("#area-calibration h2").bounding_box()["y"] < 100
    assert [event.url for event in events] == [address]
    plain = browser.new_context(java_script_enabled=False).new_page()
    plain.goto(address)
    assert plain.locator("#check-calibration svg").is_visible()
    assert not plain.locator("#filter").is_visible()


def test_under_every_filter_each_visible_link_has_a_visible_target(page):
    for choice in FILTERS:
        page.select_option("#filter select", choice)
        assert page.evaluate(DEAD_LINKS) == [], choice
    assert page.locator("main a:not([href])").count() == 0


def test_back_shows_what_it_returns_to_and_keeps_filter_and_page_in_step(page):
    page.click("nav >> text=Calibration")
    page.click("nav >> text=Scope")
    page.select_option("#filter select", "fail")
    assert not page.locator("#area-calibration").is_visible()
    page.go_back()
    page.locator("#area-calibration").wait_for(timeout=5000)

    page.click("nav >> text=Scope")
    page.select_option("#filter select", "fail")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_function(
        """() => (document.querySelector("#filter select").value === "fail")
            === document.getElementById("area-calibration").hidden""",
        timeout=5000,
    )
    assert page.evaluate(DEAD_LINKS) == []


def test_printing_loses_no_column_and_no_folded_table(page):
    folded = page.locator("details").count()
    page.select_option("#filter select", "fail")
    printed = pypdfium2.PdfDocument(io.BytesIO(page.pdf(format="A4")))
    text = "".join(sheet.get_textpage().get_text_bounded() for sheet in printed)
    assert "By tenth of PD" in text
    assert "tenth10ofPD" in "".join(text.split())
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 680, "height": 900})
    edges = page.locator("details table").evaluate_all(
        "all => all.filter(t => t.checkVisibility())"
    )
    assert len(edges) > folded / 2
    rights = page.locator("table").evaluate_all(
        "all => all.map(t => t.getBoundingClientRect().right)"
    )
    assert max(rights) <= 681


def sorted_by(page, caption, heading):
    page.evaluate("document.querySelectorAll('details').forEach(table => table.open = true)")
    titled = f"table:has(caption:has-text('{caption}')), summary:has-text('{caption}') + div table"
    table = page.locator(titled).first
    head = table.locator(f"th:text-is('{heading}')")
    head.click()
    column = head.evaluate("head => head.cellIndex") + 1
    return [
        words.split("\n")[0] for words in table.locator(f"td:nth-child({column})").all_inner_texts()
    ]


def test_negative_numbers_and_statuses_sort_rightly(page):
    changes = list(map(float, sorted_by(page, "Response to altered inputs", "Change in AR")))
    assert changes[0] < changes[1] < 0
    assert changes == sorted(changes)
    outcomes = [words[2:] for words in sorted_by(page, "The rules and their outcomes", "Outcome")]
    order = [name for name in dict.fromkeys(outcomes) if name != "Note"]
    assert order == [name for name in ("Fail", "Warning", "Pass", "Not assessed") if name in order]
    assert order[0] == "Fail"


def test_status_is_visible_on_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    rights = page.locator("td .badge:visible").evaluate_all(
        "all => all.map(badge => badge.getBoundingClientRect().right)"
    )
    assert len(rights) > 20
    assert max(rights) <= 375


def test_the_first_key_reaches_a_link_past_the_contents(page):
    page.keyboard.press("Tab")
    assert page.locator(".skip").bounding_box()["y"] >= 0
    page.keyboard.press("Enter")
    assert page.evaluate("document.activeElement.tagName") == "MAIN"
