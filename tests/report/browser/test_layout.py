"""The page is readable on a phone and on a desk."""

from itertools import combinations

import pytest

from tests.report.browser.reading import IN_A_BROWSER, boxes, overlap

pytestmark = IN_A_BROWSER

SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll("main *")]
    .filter(e => e.checkVisibility() && [...e.childNodes].some(node => node.nodeType === 3 && node.data.trim()))
    .map(e => parseFloat(getComputedStyle(e).fontSize) * (e.ownerSVGElement?.getScreenCTM().a ?? 1)))"""


@pytest.mark.parametrize("compares", [False, True], ids=["one run", "two runs"])
def test_charts_text_and_figures_fit_each_width(show, mobilenet, compares):
    other = mobilenet.model_copy(update={"target": mobilenet.target | {"clock_mhz": 50, "bus_bits": 256}})
    page = show(mobilenet, other if compares else None)
    for width in (360, 390, 768, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(SMALLEST_TEXT) >= 11, width

        (roofline,) = boxes(page, "#roofline svg")
        assert roofline["width"] >= 0.85 * width
        assert all(window["width"] >= 0.7 * width for window in boxes(page, ".window"))

        scrolls = page.locator(".scrolls:visible").evaluate_all("all => all.map(e => e.scrollWidth - e.clientWidth)")
        assert not any(scrolls), f"a table scrolls sideways at {width} px"
        _, name, *figures = boxes(page, "#operations tbody tr:first-child td")
        assert name["width"] >= 110 and len(figures) >= 2 and figures[-1]["right"] <= width

        labels = boxes(page, "#roofline text")
        assert all(roofline["left"] <= box["left"] and box["right"] <= roofline["right"] for box in labels), width
        ticks = boxes(page, ".ticks span")
        assert len(ticks) >= 2 and max(tick["right"] for tick in ticks) <= boxes(page, ".track")[0]["right"], width
        assert not [pair for pair in combinations(labels + ticks, 2) if overlap(*pair)], width


def test_the_last_tick_is_whole_when_a_run_ends_just_past_it(show, mobilenet):
    timeline = mobilenet.timelines[0].model_copy(update={"spans": [(1, 3_000_100)], "activity": {}})
    page = show(mobilenet.model_copy(update={"timelines": [timeline]}))
    assert boxes(page, ".ticks span")[-1]["right"] <= boxes(page, ".track")[0]["right"]


def test_bars_pass_under_the_sticky_header(show, mobilenet):
    scroller = show(mobilenet).locator("#operations .scrolls")
    scroller.scroll_into_view_if_needed()
    on_top = scroller.evaluate("""box => {
        const bar = box.querySelector(".bar"), header = box.querySelector("th").getBoundingClientRect();
        box.scrollTop = bar.getBoundingClientRect().top - header.top;
        const { x, y } = bar.getBoundingClientRect();
        return document.elementFromPoint(x + 5, y + 5).tagName;
    }""")
    assert on_top == "TH"
