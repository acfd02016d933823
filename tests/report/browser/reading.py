"""What a reader sees on the page, and does with it."""

import pytest

IN_A_BROWSER = [pytest.mark.slow, pytest.mark.browser]
ROWS = "#operations tbody tr:visible"


def text(page, selector):
    return " ".join(page.locator(selector).first.inner_text().split())


def column(page, heading):
    """The text of each visible cell under a heading of the operations' table."""
    index = page.locator("#operations th").all_text_contents().index(heading)
    return [" ".join(cell.split()) for cell in page.locator(f"{ROWS} td:nth-child({index + 1})").all_inner_texts()]


def by_layer(page, heading):
    return dict(zip(page.locator(f"{ROWS} code").all_inner_texts(), column(page, heading), strict=True))


def sort_by(page, heading):
    page.locator("#operations th").get_by_text(heading, exact=True).click()


def boxes(page, selector):
    """Where each visible match is drawn."""
    return page.locator(f"{selector}:visible").evaluate_all("all => all.map(e => e.getBoundingClientRect().toJSON())")


def overlap(a, b):
    return a["left"] < b["right"] and b["left"] < a["right"] and a["top"] < b["bottom"] and b["top"] < a["bottom"]
