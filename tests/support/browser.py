"""Headless browsers. A console error or a request to another origin fails the test."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from .paths import NODE
from .programs import CHROMIUM, FIREFOX, missing, program

PHONE = {"width": 375, "height": 720}
OTHER_HOSTS = ("docs.test", "stranger.test")
"""These lead to 127.0.0.1, but the gateway does not trust them as it does loopback's names."""
_IS_SHOWN = """scheme => (document.documentElement.dataset.theme ?? scheme) === scheme
    && !document.getAnimations().some((each) => each instanceof CSSTransition)"""
expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    # The shell opens a page sooner, since it has no browser window to build.
    path = program(*CHROMIUM)
    rules = ", ".join(f"MAP {host} 127.0.0.1" for host in OTHER_HOSTS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=[f"--host-resolver-rules={rules}"]
        )


@contextmanager
def firefox():
    path = program(*FIREFOX)
    preferences = {
        "network.dns.localDomains": ",".join(OTHER_HOSTS),
        # Playwright loses track of a page that comes from the back-forward cache.
        "browser.sessionhistory.max_total_viewers": 0,
    }
    with sync_playwright() as playwright:
        # This channel drives an ordinary Firefox, and not Playwright's own build.
        yield playwright.firefox.launch(
            channel="moz-firefox", executable_path=path, firefox_user_prefs=preferences
        )


@contextmanager
def visiting(browser, base, path, expected_error=None, also=(), **options):
    """`expected_error` has parts of the console errors that the test provokes.

    `also` lists more origins that the page may call.
    """
    faults, origins = [], (base, *also)
    with browser.new_context(base_url=base, **options) as context:
        if browser.browser_type.name == "chromium":
            context.grant_permissions(["clipboard-read", "clipboard-write"])
        page = context.new_page()
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("request", lambda sent: sent.url.startswith(origins) or faults.append(sent.url))
        page.goto(path)
        yield page
    expected = [expected_error] if isinstance(expected_error, str) else expected_error
    unexpected = [fault for fault in faults if not any(part in fault for part in expected or ())]
    assert not unexpected, unexpected


def assert_accessible(page):
    axe = NODE / "node_modules" / "axe-core" / "axe.min.js"
    if not axe.exists():
        missing("run `npm install` in tests/node")
    page.evaluate(axe.read_text())
    found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
    serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
    assert not serious, [(fault["id"], fault["nodes"][0]["html"][:300]) for fault in serious]


def assert_accessible_in_both_themes(page):
    for scheme in "dark", "light":
        page.emulate_media(color_scheme=scheme)
        page.wait_for_function(_IS_SHOWN, arg=scheme)
        assert_accessible(page)
