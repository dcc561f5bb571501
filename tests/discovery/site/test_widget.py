"""The widget on sites that MkDocs and Sphinx built, and the other main flows, in two browsers."""

import gzip
import subprocess
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from fanlight.capabilities import capability, confirm_with_caller
from fanlight.gateway import Gateway, Settings
from support.browser import (
    PHONE,
    assert_accessible,
    assert_accessible_in_both_themes,
    chromium,
    firefox,
    visiting,
)
from support.paths import write_files
from support.programs import program
from support.servers import serve_app
from support.waiting import free_port, wait_until

KEY = "the-authors-own-key"
AS_AUTHOR = {"authorization": f"Bearer {KEY}"}
FIRE = "Fire the kiln slowly, and stop at cone six."
RAKU = "With raku, fire the kiln fast, and lift the pot out while it glows."
MKDOCS = {
    "docs/index.md": "# Pottery\n\nStart with [kilns](guide/kilns.md).\n",
    "docs/guide/kilns.md": f"# Kilns\n\n## Firing & heat\n\n{FIRE}\n\n## Raku\n\n{RAKU}\n",
    "docs/guide/glazes.md": "# Glazes\n\nStir the glaze, and use a sieve.\n",
    "mkdocs.yml": "site_name: Pottery\ntheme: {name: mkdocs, highlightjs: false}\n"
    "extra_javascript: [WIDGET]\n",
}
SPHINX = {
    "docs/index.rst": "Pottery\n=======\n\n.. toctree::\n\n   guide/kilns\n   guide/glazes\n",
    "docs/guide/kilns.rst": f"Kilns\n=====\n\nFiring & heat\n-------------\n\n{FIRE}\n\n"
    f"Raku\n----\n\n{RAKU}\n",
    "docs/guide/glazes.rst": "Glazes\n======\n\nStir the glaze, and use a sieve.\n",
    "docs/conf.py": 'project = "Pottery"\nhtml_js_files = ["WIDGET"]\n',
}
BUILDS = {
    "mkdocs": (MKDOCS, ["mkdocs", "build", "--quiet"]),
    "sphinx": (SPHINX, ["sphinx-build", "--quiet", "docs", "site"]),
}
STRICT_PAGE = """<!doctype html><html lang="en"><title>Shop</title>
<link rel="icon" href="data:,"><link rel="stylesheet" href="/loud.css">
<script src="{}/-/widget.js" nonce="once" async></script>
<main><h1>Shop</h1><p class="result-title">Mugs</p><input aria-label="Name"></main>"""
LOUD_STYLES = """html { background: Canvas; font-size: 62.5%; letter-spacing: 5px; --page: red; }
html > *, input, button, dialog { font: italic 30px serif !important; text-transform: uppercase; }
"""


@capability(destructive=True, approval="Smash pot {number}?")
def smash(number: int) -> str:
    """Smash a pot."""
    return f"Pot {number} is gone."


def publish(stack, folder, generator):
    """Build a site with the widget in it, and serve it on one origin and its gateway on another."""
    files, (command, *words) = BUILDS[generator]
    port = free_port()
    gateway = f"http://127.0.0.1:{port}"
    widget = f"{gateway}/-/widget.js"
    write_files(folder, {name: text.replace("WIDGET", widget) for name, text in files.items()})
    subprocess.run([program(command), *words], cwd=folder, check=True)
    policy = (
        f"default-src 'none'; script-src 'nonce-once'; connect-src {gateway}; style-src 'self'; "
        "img-src data:; require-trusted-types-for 'script'; trusted-types fanlight"
    )
    strict = HTMLResponse(STRICT_PAGE.format(gateway), headers={"content-security-policy": policy})
    routes = [
        Route("/strict", strict),
        Route("/loud.css", Response(LOUD_STYLES, media_type="text/css")),
        Route("/favicon.ico", Response(status_code=204)),
        Mount("/", StaticFiles(directory=folder / "site", html=True)),
    ]
    site = stack.enter_context(serve_app(Starlette(routes=routes))).replace(
        "127.0.0.1", "docs.test"
    )
    settings = Settings(
        site_url=site,
        project=folder,
        feedback=True,
        question_log=folder / "questions.jsonl",
        state_dir=folder / "state",
        api_keys=KEY,
        no_watch=True,
        no_rate_limits=True,
        no_code_mode=True,
    )
    parts = {"capabilities": [smash], "approver": confirm_with_caller, "settings": settings}
    stack.enter_context(serve_app(Gateway("pottery", content=folder / "docs", **parts), port))
    return SimpleNamespace(site=site, gateway=gateway)


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    with ExitStack() as stack:
        yield {name: publish(stack, tmp_path_factory.mktemp(name), name) for name in BUILDS}


@pytest.fixture(scope="module", params=[chromium, firefox])
def browser(request):
    with request.param() as running:
        yield running


def sign_in(page):
    page.get_by_label("Key").fill(KEY)
    page.get_by_role("button", name="Sign in").click()


@pytest.mark.parametrize(
    ("generator", "kilns"), [("mkdocs", "/guide/kilns/"), ("sphinx", "/guide/kilns.html")]
)
def test_a_reader_searches_asks_follows_and_the_author_hears_of_it(
    browser, published, generator, kilns
):
    site, gateway = published[generator].site, published[generator].gateway
    comment = f"<b>No times</b> for {browser.browser_type.name}"
    with visiting(browser, site, "/", expected_error="401", also=[gateway]) as page:
        dialog = page.get_by_role("dialog", name="Search", exact=True)
        page.get_by_role("button", name="Search or ask").click()
        page.keyboard.type("sieve")  # These letters are shortcuts of MkDocs.
        expect(dialog.locator(".result-title")).to_have_text("Glazes")
        dialog.get_by_role("searchbox").fill("")
        page.keyboard.type("How do I fire the kiln? / n")
        expect(dialog.get_by_role("searchbox")).to_have_value("How do I fire the kiln? / n")
        dialog.get_by_role("searchbox").fill("How do I fire the kiln?")
        page.keyboard.press("Enter")
        expect(dialog.locator(".turn .quote").first).to_contain_text(FIRE)
        page.keyboard.type("and with raku?")
        page.keyboard.press("Enter")
        expect(dialog.locator(".turn").nth(1)).to_contain_text(RAKU)

        dialog.get_by_role("link", name="Firing & heat").first.click()
        expect(page).to_have_url(f"{site}{kilns}#firing-heat")
        expect(page.locator(":target")).to_contain_text("Firing & heat")

        page.wait_for_load_state()
        page.keyboard.press("Control+k")
        expect(dialog.locator(".question")).to_have_text(
            ["How do I fire the kiln?", "and with raku?"]
        )
        last = dialog.locator(".turn").last
        last.get_by_role("button", name="No", exact=True).click()
        last.get_by_label("Comment").fill(comment)
        last.get_by_role("button", name="Send").click()
        expect(last).to_contain_text("Your comment was sent.")
        assert page.context.cookies() == []

        page.goto(f"{gateway}/-/insights")
        sign_in(page)
        answer = page.locator(".ranked > li", has_text="How do I fire the kiln? and with raku?")
        expect(answer.locator(".said").first).to_have_text(comment)
        if (browser.browser_type.name, generator) == ("chromium", "mkdocs"):
            expect(page.locator(".chart rect.answered")).to_have_count(1)
            page.set_viewport_size(PHONE)
            assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
            assert_accessible_in_both_themes(page)


def test_the_widget_keeps_to_a_strict_policy_and_its_own_styles(browser, published):
    site, gateway = published["mkdocs"].site, published["mkdocs"].gateway
    with visiting(browser, site, "/strict", also=[gateway], viewport=PHONE) as page:
        opener, dialog = (
            page.get_by_role("button", name="Search or ask"),
            page.get_by_role("dialog"),
        )
        page.get_by_label("Name").press("Control+k")
        expect(opener).to_be_visible()
        fetched = page.evaluate("performance.getEntriesByType('resource').map((r) => r.name)")
        assert [url for url in fetched if url.startswith(gateway)] == [f"{gateway}/-/widget.js"]

        opener.press("Enter")
        dialog.get_by_role("searchbox").fill("raku")
        title = dialog.locator(".result-title")
        for name, value in {
            "font-size": "15.2px",
            "font-style": "normal",
            "letter-spacing": "normal",
            "text-transform": "none",
        }.items():
            expect(title).to_have_css(name, value)
        expect(dialog).to_have_css("background-color", "rgb(255, 255, 255)")
        expect(page.get_by_text("Mugs")).to_have_css("font-weight", "400")
        assert dialog.bounding_box()["width"] == PHONE["width"] - 24
        assert_accessible(page)
        page.keyboard.press("Escape")
        expect(opener).to_be_focused()

        page.evaluate("document.documentElement.style.colorScheme = 'dark'")
        page.keyboard.press("Control+k")
        expect(dialog).to_have_css("background-color", "rgb(16, 20, 22)")
        dialog.get_by_role("searchbox").fill("How do I fire the kiln with Kubernetes?")
        page.keyboard.press("Enter")
        dialog.get_by_role("button", name="Yes").click()
        expect(dialog.get_by_label("Comment")).to_be_visible()
        assert_accessible(page)


def test_another_site_is_told_which_setting_to_add(browser, published):
    site, gateway = published["mkdocs"].site, published["mkdocs"].gateway
    stranger = site.replace("docs.test", "stranger.test")
    with visiting(browser, stranger, "/strict", ("Fanlight: ", "403"), also=[gateway]) as page:
        with page.expect_console_message(lambda line: "Fanlight" in line.text) as said:
            page.get_by_role("button", name="Search or ask").click()
        assert said.value.text.endswith(f"--allowed-origins {stranger}")
        expect(page.get_by_role("alert")).to_contain_text("Search is not available here.")


def test_the_site_itself_asks_takes_feedback_and_approves_a_call(browser, published):
    with visiting(browser, published["sphinx"].gateway, "/guide/glazes") as page:
        page.get_by_role("button", name="Yes").click()
        expect(page.locator(".feedback-status")).to_have_text("Thank you.")
        page.keyboard.press("/")
        page.keyboard.type("How do I fire the kiln?")
        page.keyboard.press("Enter")
        source = page.get_by_role("dialog").get_by_role("link", name="Firing & heat")
        source.click()
        expect(page.locator("h1")).to_have_text("Kilns")
        page.go_back()
        expect(source).to_be_focused()
        page.get_by_role("button", name="Start over").click()
        expect(page.locator(".turn")).to_have_count(0)

        page.goto("/-/playground#try-smash")
        form = page.locator("#try-smash")
        form.get_by_label("number").fill("3")
        form.get_by_role("button", name="Call").click()
        form.get_by_role("button", name="Approve").click()
        expect(form.locator(".outcome code")).to_have_text('"Pot 3 is gone."')


def test_a_typed_search_is_logged_once_as_its_reader_leaves(browser, published):
    site, gateway = published["sphinx"].site, published["sphinx"].gateway
    word = f"zz{browser.browser_type.name}"
    with visiting(browser, site, "/", also=[gateway]) as page:
        page.get_by_role("button", name="Search or ask").click()
        for typed in word[:4], word:
            page.get_by_role("dialog").get_by_role("searchbox").fill(typed)
            expect(page.get_by_role("status")).to_contain_text(f"“{typed}”")
        page.goto("/guide/glazes.html")

        def logged():
            reply = httpx.get(f"{gateway}/api/insights?rows=true", headers=AS_AUTHOR)
            asked = (row["question"] or "" for row in reply.json()["rows"])
            return [question for question in asked if question.startswith(word[:4])]

        wait_until(logged)
        assert logged() == [word]


def test_the_loader_is_small(published):
    loader = httpx.get(f"{published['mkdocs'].gateway}/-/widget.js")
    assert loader.headers["content-type"].startswith("text/javascript")
    assert len(gzip.compress(loader.content)) < 5000


@pytest.mark.parametrize(
    ("path", "status"),
    [("/-/search?q=kiln", 200), ("/api/ask?question=kiln", 200), ("/api/listPages", 403)],
)
def test_the_published_site_gets_only_the_widgets_calls(published, path, status):
    site, gateway = published["mkdocs"].site, published["mkdocs"].gateway
    assert httpx.get(gateway + path, headers={"origin": site}).status_code == status
    assert httpx.get(gateway + path, headers={"origin": f"{site}0"}).status_code == 403
