"""Opens a page in real Chromium, and holds it to what every report must meet."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.needs import need_tools, unavailable

_OFFLINE = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
DESKTOP, PHONE = (1280, "light"), (360, "dark")


@contextmanager
def chromium():
    need_tools("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=_OFFLINE.split()
        )
        yield browser
        browser.close()


@contextmanager
def opened(browser, file, fragment=""):
    """Fails if the page logs anything, throws, or asks for anything but itself."""
    page = browser.new_page()
    noise, url = [], file.as_uri()
    page.on("console", lambda message: noise.append(message.text))
    page.on("pageerror", lambda error: noise.append(str(error)))
    page.on("request", lambda sent: sent.url.partition("#")[0] == url or noise.append(sent.url))
    page.goto(url + fragment)
    yield page
    page.close()
    assert noise == []


def names(page):
    return page.locator("#lines .name").all_text_contents()


def require_sound(page, *screens):
    """No sideways scroll, and nothing serious from axe, with the first of each fold open."""
    if not os.environ.get("AXE_CORE"):
        unavailable("AXE_CORE does not name axe.min.js")
    page.evaluate(Path(os.environ["AXE_CORE"]).read_text())
    page.evaluate(
        "document.querySelectorAll('.group, #lines > :first-child').forEach(d => d.open = 1)"
    )
    for width, scheme in screens:
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        violations = page.evaluate("axe.run({resultTypes: ['violations']}).then(r => r.violations)")
        serious = [each for each in violations if each["impact"] in ("serious", "critical")]
        assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == []
