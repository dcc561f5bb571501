import pytest
from playwright.sync_api import expect

from support import studio
from support.browser import assert_accessible_in_both_themes

from .wire import as_holder


@pytest.fixture(scope="module")
def page(browser, urls):
    return browser.new_page(base_url=urls[0])


def test_the_playground_shows_progress(page, latch):
    page.goto("/-/playground")
    form = page.locator("#try-export")
    form.locator("summary").click()
    form.get_by_role("textbox").fill(str(latch))
    form.get_by_role("button", name="Call").click()
    expect(form.locator(".outcome")).to_contain_text("1 of 2: packing")
    expect(form.locator("progress")).to_have_attribute("value", "1")
    latch.touch()
    expect(form.locator(".outcome")).to_contain_text("exported")


@pytest.mark.parametrize(("button", "status"), [("Confirm", 200), ("Decline", 403)])
def test_a_person_answers_on_the_approval_page(page, http, log, button, status):
    refund = {"log": str(log), "cents": 5}
    page.goto(http.post("/api/refund", json=refund).json()["approvalUrl"])
    expect(page.locator("pre")).to_contain_text('"cents": 5')
    page.get_by_role("button", name=button).click()
    expect(page.locator("main")).to_contain_text("tell the agent")
    assert http.post("/api/refund", json=refund).status_code == status


def test_a_key_holder_signs_in_and_confirms_whatever_the_query_says(browser, http, log):
    refund = {"json": {"log": str(log), "cents": 5}, "headers": as_holder(studio.ANN)}
    with browser.new_page() as page:
        page.goto(
            http.post("/api/refund", **refund).json()["approvalUrl"] + "?decline&utm_source=x"
        )
        for key in studio.BOB, studio.ANN:
            expect(page.locator("body")).not_to_contain_text("Refund")
            page.locator("[name=key]").fill(key)
            with page.expect_navigation():
                page.get_by_role("button", name="Sign in").click()
        expect(page.locator("pre")).to_contain_text('"reason": ""')
        assert_accessible_in_both_themes(page)
        page.get_by_role("button", name="Confirm").dblclick()
        expect(page.locator("h1")).to_have_text("Confirmed")
        page.reload()
        expect(page.locator("h1")).to_have_text("Confirmed")
    assert [http.post("/api/refund", **refund).status_code for _ in range(2)] == [200, 428]
