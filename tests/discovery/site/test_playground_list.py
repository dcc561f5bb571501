"""The playground and the home page with 2,000 capabilities."""

import httpx
import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette

from fanlight.capabilities.definition.contracts import Contract
from fanlight.gateway import Gateway, Settings
from fanlight.protocols.upstreams.schemas import JsonInput, JsonOutput
from support.browser import PHONE, assert_accessible, visiting
from support.servers import serve_app

PLAYGROUND = "/agents/-/playground"


def shelf(number):
    return Contract(
        name=f"empty_shelf_{number}",
        description=f"Clear aisle {number % 100:02}x.",
        input=JsonInput({"properties": {"reason": {"type": "string"}}}),
        output=JsonOutput({}, is_advisory=True),
        destructive=True,
        deprecated=True,
        approval="Empty it?" if number == 0 else None,
    ).implement(lambda arguments: [number, arguments])


@pytest.fixture(scope="module")
def store():
    host, shelves = Starlette(), [shelf(number) for number in range(2000)]
    Gateway(capabilities=shelves, settings=Settings(no_code_mode=True)).install(
        host, prefix="/agents"
    )
    with serve_app(host) as url:
        yield url


def test_the_pages_stay_small(store):
    home, playground = (
        httpx.get(store + path, headers={"accept": "text/html"}).text
        for path in ("/agents/", PLAYGROUND)
    )
    assert (home.count("#try-"), playground.count('id="try-')) == (24, 50)
    assert "Find any of the 2,000 capabilities" in home
    assert max(len(home), len(playground)) < 40_000


def test_a_link_and_the_filter_reach_any_capability_and_its_input_is_kept(browser, store):
    with visiting(browser, store, f"{PLAYGROUND}#try-empty_shelf_1999") as page:
        form, names = (
            page.locator("#try-empty_shelf_1999"),
            page.locator(".capability summary code"),
        )
        form.get_by_label("reason").fill("damp")
        expect(form).to_be_in_viewport()

        search = page.get_by_label("Filter")
        search.fill("Shelf 150")
        expect(names.first).to_have_text("empty_shelf_150")
        expect(page.locator(".filter p")).to_have_text("12 of 2,000 capabilities.")
        search.fill("aisle 99x")
        expect(names).to_have_count(20)
        form.get_by_role("button", name="Call").click()
        expect(form.locator(".outcome code")).to_have_text('[ 1999, { "reason": "damp" } ]')

        search.fill("")
        page.get_by_role("button", name="Show more").click()
        expect(names).to_have_count(100)


def test_badges_leave_a_name_on_one_line_on_a_phone(browser, store):
    with visiting(browser, store, f"{PLAYGROUND}#try-empty_shelf_0", viewport=PHONE) as page:
        expect(page.get_by_label("reason")).to_be_visible()
        assert page.locator("#try-empty_shelf_0 summary code").bounding_box()["height"] < 30
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        assert_accessible(page)


def test_a_list_or_a_form_that_does_not_load_says_so_and_is_tried_again(browser, store):
    with visiting(browser, store, PLAYGROUND, expected_error="status of 502") as page:
        page.route("**/capabilities**", lambda route: route.fulfill(status=502))
        page.route("**/capabilities/*", lambda route: route.fulfill(status=502))
        page.get_by_label("Filter").fill("shelf_1")
        expect(page.locator(".filter")).to_contain_text("Only the first 50 could be searched")
        row = page.locator("#try-empty_shelf_1")
        row.locator("summary").click()
        expect(row).to_contain_text("The form did not load. The reply had HTTP status 502.")

        page.unroute_all()
        row.get_by_role("button", name="Try again").click()
        expect(row.get_by_label("reason")).to_be_visible()
        page.get_by_label("Filter").fill("shelf_1999")
        expect(page.locator(".capability")).to_have_count(1)
