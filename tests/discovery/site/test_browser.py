"""Reading pages in a browser."""

from playwright.sync_api import expect

from support.browser import PHONE, assert_accessible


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
