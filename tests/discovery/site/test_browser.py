"""The site in headless Chromium. A console error or a request to another origin fails a test."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from support.paths import NODE
from support.programs import missing, program

PHONE = {"width": 375, "height": 720}
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, base):
    @contextmanager
    def visiting(path, expected_status=None, **options):
        faults = []
        with browser.new_context(base_url=base, **options) as context:
            context.grant_permissions(["clipboard-read", "clipboard-write"])
            page = context.new_page()
            page.on("console", lambda line: line.type == "error" and faults.append(line.text))
            page.on("pageerror", lambda error: faults.append(error.message))
            page.on("request", lambda sent: sent.url.startswith(base) or faults.append(sent.url))
            page.goto(path)
            yield page
        assert [fault for fault in faults if f"status of {expected_status}" not in fault] == []

    return visiting


def assert_accessible(page):
    axe = NODE / "node_modules" / "axe-core" / "axe.min.js"
    if not axe.exists():
        missing("run `npm install` in tests/node")
    page.evaluate(axe.read_text())
    found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
    serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
    assert [(fault["id"], fault["nodes"][0]["html"]) for fault in serious] == []


def test_search_as_you_type_opens_a_section_by_keyboard(visit, base):
    with visit("/") as page:
        page.keyboard.press("/")
        page.keyboard.type("chamois")
        expect(page.locator("dialog mark")).to_have_text("chamois")
        assert_accessible(page)
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        expect(page).to_have_url(f"{base}/guide/lenses#cleaning")
        expect(page.locator("h1")).to_have_text("Lenses")


def test_the_search_page_keeps_its_query_in_the_address(visit, base):
    with visit("/-/search") as page:
        page.get_by_role("searchbox").fill("marine")
        expect(page.get_by_role("status")).to_have_text("1 page found.")
        expect(page).to_have_url(f"{base}/-/search?q=marine")
        assert_accessible(page)
        page.locator(".results a").click()
        expect(page.locator("h1")).to_have_text("Marine call procedure")


def test_tabs_copying_and_both_themes_work(visit):
    with visit("/guide/lamps") as page:
        assert_accessible(page)
        page.get_by_role("button", name="Copy", exact=True).click()
        expect(page.get_by_role("button", name="Copied")).to_be_visible()
        assert page.evaluate("navigator.clipboard.readText()") == "lamp --light"
        page.get_by_role("tab", name="Linux").press("ArrowRight")
        expect(page.get_by_role("tabpanel").locator("code")).to_have_text('print("lit")')

        page.get_by_role("button", name="Switch between light and dark").click()
        page.reload()
        expect(page.locator("body")).to_have_css("background-color", "rgb(16, 20, 22)")
        assert_accessible(page)


def test_a_phone_without_javascript_reads_and_navigates(visit):
    with visit("/guide/lamps", viewport=PHONE, java_script_enabled=False) as page:
        expect(page.get_by_text("lamp --light")).to_be_visible()
        expect(page.get_by_text('print("lit")')).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        page.get_by_role("button", name="Pages").click()
        page.get_by_role("navigation", name="Pages").get_by_text("Weather").click()
        expect(page.locator("h1")).to_have_text("Weather")


def test_a_hostile_page_runs_nothing_even_without_the_policy(visit, site):
    policy = site.get("/hostile.html").headers["content-security-policy"]
    assert policy.startswith("default-src 'none'; script-src 'self'; style-src 'self';")
    with visit("/hostile", bypass_csp=True) as page:
        expect(page.locator("h1")).to_contain_text("</title><script>window.ran = true</script>")
        page.get_by_text("Markdown link").click()
        page.get_by_text("HTML link").click()
        page.keyboard.press("Control+k")
        page.keyboard.type("wreckers")
        expect(page.locator(".result-title")).to_contain_text("<script>")
        assert page.evaluate("window.ran") is None


def test_the_editor_runs_programs_and_shows_result_logs_and_calls(visit):
    with visit("/-/playground") as page:
        editor = page.locator(".editor")
        run, code = editor.get_by_role("button", name="Run"), editor.get_by_label("Program")

        def panel(title):
            return editor.locator(f'[data-panel="{title}"] code')

        run.click()
        expect(panel("Logs")).to_contain_text("Read ")
        expect(panel("Tool calls")).to_contain_text("search: ok")
        assert_accessible(page)

        editor.get_by_label("Language").select_option("Python")
        run.click()
        expect(panel("Logs")).to_contain_text("pages match")

        code.fill('print("before")\n1 / 0')
        code.press("Control+Enter")
        expect(editor.locator(".status")).to_contain_text("ExecuteError")
        expect(panel("Logs")).to_have_text("before")


def test_forms_take_typed_input_approvals_and_a_key(visit):
    with visit("/-/playground#try-signal", expected_status=401) as page:
        form = page.locator("#try-signal")
        form.get_by_label("flashes").fill('[{"colour": "red", "seconds": 2}]')
        form.get_by_label("repeat").select_option("true")
        form.get_by_role("button", name="Call").click()
        expect(form.locator(".outcome code")).to_have_text('"red:2…"')

        form = page.locator("#try-douse")
        form.locator("summary").click()
        form.get_by_label("number").fill("3")
        form.get_by_role("button", name="Call").click()
        expect(form.locator(".status")).to_have_text("Approval needed Put out lamp 3?")
        assert_accessible(page)
        form.get_by_role("button", name="Approve").click()
        expect(form.locator(".outcome code")).to_have_text('"Lamp 3 is out."')

        form = page.locator("#try-logbook")
        for key, note, forms in [("wrong", "not valid", 0), ("keeper", "Using your key", 1)]:
            page.get_by_placeholder("API key").fill(key)
            page.keyboard.press("Enter")
            expect(page.locator(".key").get_by_role("status")).to_contain_text(note)
            expect(form).to_have_count(forms)
        form.locator("summary").click()
        form.get_by_role("button", name="Call").click()
        expect(form.locator(".outcome code")).to_have_text('"All well."')
