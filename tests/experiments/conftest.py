"""A real browser, for the pages."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.references.programs import REQUIRED

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        found = [shutil.which(name) for name in ("chromium", "chromium-browser", "google-chrome")]
        path = next(filter(None, found), playwright.chromium.executable_path)
        if not Path(path).exists():
            assert not REQUIRED, "no Chromium was found"
            pytest.skip("no Chromium was found: install it, or run `playwright install chromium`")
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


def _visiting(page):
    faults = []
    page.on(
        "console",
        lambda message: message.type in ("error", "warning") and faults.append(message.text),
    )
    page.on("pageerror", faults.append)
    page.on(
        "request",
        lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url),
    )

    def open_file(path, fragment=""):
        page.goto(path.resolve().as_uri() + fragment)
        if path.name != "report.html":
            expect(page.locator("#link")).to_contain_text("step")
        return page

    yield open_file
    page.close()
    assert not faults


@pytest.fixture
def visit(browser):
    """Opens a file. Afterwards there must have been no error, and no request but for files."""
    yield from _visiting(browser.new_page(viewport={"width": 1280, "height": 900}))


@pytest.fixture
def phone(browser):
    """As `visit`, on a small screen that is touched."""
    screen = {"width": 390, "height": 800}
    yield from _visiting(browser.new_page(viewport=screen, has_touch=True, is_mobile=True))
