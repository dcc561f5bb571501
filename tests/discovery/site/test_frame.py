"""What lies around a page's body, in a browser: switches, the hero, Copy page and search."""

import re
from functools import partial

import httpx
import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette

from fanlight.content.check import check_docs
from fanlight.content.settings import DocsSettings
from fanlight.gateway import Gateway, Settings
from support.browser import PHONE, assert_accessible, visiting
from support.paths import write_files
from support.programs import program
from support.servers import serve_app
from support.waiting import wait_until

HOME = """---
layout: home
hero:
  name: Beacon
  text: Light <em>for</em> ships
  tagline: <img src=x onerror="window.ran = true">
  image: {src: /logo.svg}
  actions:
    - {text: Start, link: ./v2/wicks#trimming}
    - {text: Run, link: "javascript:window.ran = true"}
features:
  - {title: Bright, details: Seen from afar., link: /v2/lenses}
---
"""
WICKS = """# Wicks

## Trimming

Trim the wick with {tool} in the evening, and then clean the [lens](lenses.md).
<img src="/logo.svg" onload="window.ran = true">

```console
$ trim --wick
```
"""
FILES = {
    "index.md": HOME,
    "public/logo.svg": '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"/>',
    "v1/wicks.md": WICKS.format(tool="a knife"),
    "v1/lenses.md": "# Lenses\n\nA lens bends the beam.\n",
    "v2/wicks.md": WICKS.format(tool="scissors"),
    "v2/lenses.md": "# Lenses\n\nA lens bends the beam.\n",
    "v2/horns.md": "# Foghorns\n\nSound the foghorn twice a minute.\n",
    "ar/v2/lenses.md": "# العدسات\n\nتكسر العدسة شعاع الضوء beam نحو البحر.\n",
}


def serving(folder, **settings):
    return serve_app(Gateway(content=folder, settings=Settings(no_code_mode=True, **settings)))


@pytest.fixture(scope="module")
def beacon(tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("beacon"), FILES)
    with serving(folder, no_watch=True, no_rate_limits=True) as url:
        yield url


@pytest.fixture
def read(browser, beacon):
    return partial(visiting, browser, beacon)


def search(page, query):
    page.keyboard.press("/")
    page.get_by_role("searchbox").fill(query)
    return page.locator(".result-route")


def test_a_phone_without_script_switches_version_and_language_by_keyboard(read, beacon):
    with read("/v1/lenses", viewport=PHONE, java_script_enabled=False) as page:
        expect(page.get_by_role("note")).to_contain_text("You are reading v1, an old version.")
        for switch, choice in (("Version", "v2 Latest"), ("Language", "العربية")):
            page.get_by_role("button", name="Pages").press("Enter")
            page.locator("summary", has_text=switch).press("Enter")
            page.locator(".switch").get_by_role("link", name=choice).press("Enter")
            expect(page.locator(".sidebar")).to_be_hidden()
        expect(page).to_have_url(f"{beacon}/ar/v2/lenses")
        for part in (page.locator("html"), page.locator("article")):
            assert (part.get_attribute("lang"), part.get_attribute("dir")) == ("ar", "rtl")
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_an_old_page_leads_to_its_latest_copy(read, beacon):
    with read("/v1/wicks", color_scheme="dark") as page:
        page.locator("summary", has_text="Version").click()
        assert_accessible(page)
        page.get_by_role("note").get_by_role("link").click()
        expect(page).to_have_url(f"{beacon}/v2/wicks")
        expect(page.get_by_role("note")).to_have_count(0)


def test_a_hero_has_its_picture_and_working_links_and_runs_nothing(read, beacon):
    with read("/", bypass_csp=True) as page:
        expect(page.locator("h1")).to_have_text("Beacon Light for ships")
        assert page.locator(".hero img").evaluate("image => image.naturalWidth") > 0
        links = page.locator(".hero a, .features a").all()
        assert [link.get_attribute("href") for link in links] == [
            "/v2/wicks#trimming",
            "/v2/lenses",
        ]
        page.get_by_text("Run", exact=True).click()
        assert page.evaluate("window.ran") is None
        assert_accessible(page)


def test_unlisted_pages_and_every_link_keep_working_under_a_prefix(tmp_path):
    files = FILES | {"_common/_index.md": "---\ncascade: {build: {render: never}}\n---"}
    files |= {"_common/oil.md": "# Oil\n\nIt feeds the [wicks](../v1/wicks.md)."}
    host, settings = Starlette(), Settings(no_code_mode=True, no_watch=True)
    Gateway(content=write_files(tmp_path, files), settings=settings).install(host, prefix="/in")
    with serve_app(host) as url, httpx.Client(base_url=url) as client:
        assert "It feeds the" in client.get("/in/_common/oil.html").text
        for path in ("/index.html", "/v1/wicks.html", "/-/search?q=trim+the+wick&ask=1"):
            links = re.findall(r'(?:href|src)="(/[^"#]*)', client.get(f"/in{path}").text)
            assert not [link for link in links if "_common" in link]
            assert {client.get(link).status_code for link in set(links)} == {200}


def test_check_names_a_heros_dead_link(tmp_path):
    (warning,) = check_docs(DocsSettings(docs=write_files(tmp_path, FILES))).warnings
    assert warning.message == "a link of its hero leads nowhere: javascript:window.ran = true"


@pytest.mark.parametrize("start", ["/v2/horns", "/v2/wicks", "/v2/wicks#wicks"])
def test_back_returns_to_the_query_and_its_results(read, beacon, start):
    with read(start) as page:
        search(page, "scissors").click()
        expect(page).to_have_url(f"{beacon}/v2/wicks#trimming")
        expect(page.get_by_role("dialog")).to_be_hidden()
        page.go_back()
        expect(page.get_by_role("searchbox")).to_have_value("scissors")
        expect(page.locator(".results a")).to_be_focused()
        page.keyboard.press("Escape")
        page.reload()
        expect(page.get_by_role("dialog")).to_be_hidden()


def test_back_returns_to_a_search_from_the_back_forward_cache(browser, beacon):
    path = program("chromium", "chromium-browser", "google-chrome")
    options = {"ignore_default_args": ["--disable-back-forward-cache"]}
    caching = browser.browser_type.launch(executable_path=path, **options)
    with caching, visiting(caching, beacon, "/v2/horns") as page:
        search(page, "scissors").wait_for()
        page.evaluate("window.kept = true")
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("Wicks")
        # Playwright loses track of a page that comes from this cache.
        session = page.context.new_cdp_session(page)
        page.evaluate("history.back()")
        shown = "window.kept && document.querySelector('dialog[open] .result-route')?.textContent"
        evaluate = partial(session.send, "Runtime.evaluate", {"expression": shown})
        wait_until(lambda: evaluate()["result"].get("value") == "/v2/wicks")


def test_offline_no_results_stay_under_a_new_query(read):
    with read("/", expected_error="ERR_INTERNET_DISCONNECTED") as page:
        routes = search(page, "scissors")
        expect(routes).to_have_text(["/v2/wicks"])
        page.context.set_offline(True)
        page.get_by_role("searchbox").fill("foghorn")
        expect(page.get_by_role("status")).to_contain_text("The gateway did not answer.")
        expect(routes).to_have_count(0)
        page.context.set_offline(False)
        expect(routes).to_have_text(["/v2/horns"])


def test_search_keeps_to_the_readers_version_and_says_when_it_does_not(read):
    with read("/v1/lenses") as page:
        routes = search(page, "trim the wick")
        expect(routes).to_have_text(["/v1/wicks"])
        expect(page.get_by_role("status")).to_have_text("1 page found in v1.")
        page.get_by_role("checkbox").check()
        expect(routes).to_have_text(["/v2/wicks"])
        page.get_by_role("checkbox").uncheck()
        page.get_by_role("searchbox").fill("foghorn")
        expect(routes).to_have_text(["/v2/horns"])
        expect(page.get_by_role("status")).to_contain_text("Nothing in v1 matches closely.")


def test_search_from_a_translation_shows_that_language(read):
    with read("/ar/v2/lenses") as page:
        expect(search(page, "beam")).to_have_text(["/ar/v2/lenses"])


def test_the_dialog_quotes_an_answer_or_says_that_there_is_none(read):
    with read("/v2/horns", bypass_csp=True) as page:
        search(page, "How do I trim the wick?")
        page.keyboard.press("Enter")
        quote = page.locator(".quote")
        expect(quote.locator("figcaption a")).to_have_attribute("href", "/v2/wicks#trimming")
        expect(quote.get_by_role("link", name="lens")).to_have_attribute("href", "/v2/lenses")
        expect(quote.locator("pre")).to_have_text("$ trim --wick")
        assert_accessible(page)
        assert page.evaluate("window.ran") is None

        page.get_by_role("searchbox").fill("Does Kubernetes autoscale")
        page.get_by_role("button", name="Ask").click()
        expect(page.get_by_role("status")).to_contain_text("The docs do not answer this.")
        expect(page.locator(".declined .quote")).to_have_count(0)


def test_the_search_page_asks_without_script_in_the_readers_version(read):
    with read("/v1/lenses", java_script_enabled=False) as page:
        page.get_by_role("link", name="Search").click()
        page.get_by_role("searchbox").fill("How do I trim the wick?")
        page.get_by_role("button", name="Ask").click()
        expect(page.locator(".quote blockquote")).to_contain_text("with a knife")
        expect(page.locator(".quote .standing")).to_have_text("v1 · Old")
        page.get_by_label("Ask a follow-up").fill("and when?")
        page.keyboard.press("Enter")
        expect(page.locator(".question")).to_have_text("and when?")
        expect(page.locator(".quote blockquote")).to_contain_text("with a knife in the evening")


def test_asking_counts_against_the_limit_and_the_dialog_says_so(browser, tmp_path):
    with (
        serving(write_files(tmp_path, FILES), request_limit="1/hour") as url,
        visiting(browser, url, "/", expected_error="429") as page,
    ):
        assert "scissors" in httpx.get(f"{url}/-/search?q=trim+the+wick&ask=1").text
        refusal = httpx.get(f"{url}/-/search?q=wick&ask=1").json()
        assert refusal["_tag"] == "RateLimited"
        search(page, "wick")
        expect(page.get_by_role("status")).to_contain_text(refusal["message"][:12])


@pytest.mark.parametrize(("route", "file"), [("/v2/horns", "v2/horns.md"), ("/", "index.md")])
def test_copy_page_gives_an_error_once_the_file_is_renamed(browser, tmp_path, route, file):
    with (
        serving(write_files(tmp_path, FILES)) as url,
        visiting(browser, url, route, expected_error="404") as page,
    ):
        page.locator(".copy-page").click()
        expect(page.locator(".copy-page")).to_have_text("Copied")
        copied = page.evaluate("navigator.clipboard.readText()")
        assert copied == httpx.get(f"{url}/{file}").text
        (tmp_path / file).rename(tmp_path / "renamed.md")
        wait_until(lambda: httpx.get(f"{url}/renamed").status_code == 200)
        page.locator(".copy-page").click()
        alert = page.get_by_role("alert")
        expect(alert).to_have_text("Nothing was copied. This page has been moved or removed.")
        assert page.evaluate("navigator.clipboard.readText()") == copied
