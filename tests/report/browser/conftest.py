"""One Chromium and one network's report for all of the browser's tests."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.networks import save_three_layers
from tests.report.reports import network_report


@pytest.fixture(scope="session")
def mobilenet(tmp_path_factory):
    return network_report("mobilenet_v2", tmp_path_factory.mktemp("mobilenet"))


@pytest.fixture(scope="session")
def three_layers(tmp_path_factory):
    return save_three_layers(tmp_path_factory.mktemp("three_layers") / "net.onnx")


@pytest.fixture(scope="module")
def tab():
    """It lasts one module, since Playwright keeps an event loop running, which other tests must not meet."""
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert path, "this test needs Chromium"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])
        page = browser.new_page(has_touch=True)
        page.set_default_timeout(300_000)  # A busy machine must not fail a test.
        yield page
        browser.close()


@pytest.fixture
def show(tab, tmp_path):
    """Opens the page of one report or two. The test fails if a script throws, or the page asks for another file."""
    path, faults = tmp_path / "page.html", []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "request": lambda request: request.url == path.as_uri() or faults.append(request.url),
    }

    def show(report, other=None, width=1280):
        report.save_page(path, compared_with=other)
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(path.as_uri())
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield show
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []
