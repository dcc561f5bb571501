"""Searching in a browser."""

from playwright.sync_api import expect

from support.browser import assert_accessible, assert_accessible_in_both_themes


def test_search_as_you_type_opens_a_section_by_keyboard(visit, base):
    with visit("/") as page:
        page.keyboard.press("/")
        page.keyboard.type("chamois")
        expect(page.locator("dialog mark")).to_have_text("chamois")
        assert_accessible_in_both_themes(page)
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
        page.go_back()
        expect(page.get_by_role("searchbox")).to_have_value("marine")
        expect(page.locator(".result-route")).to_have_text("/mcp")
