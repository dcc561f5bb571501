import logging
import re

import httpx
from starlette.applications import Starlette

from support.browser import assert_accessible, chromium
from support.servers import serve_app
from support.waiting import wait_until

from .driver import ADA, CONSENT, build, export, rows_of

MARKUP = "<img src=x onerror=alert(1)>"


async def test_a_token_is_good_for_its_own_page_only(site):
    confirm, unsubscribe = await site.links()
    confirm_page, confirm_token = confirm.split("?")
    unsubscribe_page, unsubscribe_token = unsubscribe.split("?")
    for link in (
        f"{confirm_page}?{unsubscribe_token}",
        f"{unsubscribe_page}?{confirm_token}",
        f"{confirm_page}?token=%00%ff'",
        confirm[:-1],
        confirm_page,
        unsubscribe_page,
    ):
        for method in ("GET", "POST"):
            reply = await site.http.request(method, link)
            assert (reply.status_code, "This link does not work" in reply.text) == (410, True)


async def answer(site, link, method="GET"):
    reply = await site.http.request(method, link, headers={"accept": "text/html"})
    return reply.status_code, re.search("<h1>(.*)</h1>", reply.text)[1]


async def test_a_used_link_says_how_things_stand_now(site):
    confirm, unsubscribe = await site.links()
    await site.http.post(confirm)
    site.age(100)
    assert await answer(site, confirm, "POST") == (200, "You are on the list")

    await site.http.post(unsubscribe)
    assert await answer(site, confirm, "POST") == (410, "You have left")
    assert await answer(site, unsubscribe) == (200, "You have left")
    assert site.listed() == []


async def test_an_old_link_does_not_say_that_whoever_came_back_has_left(site):
    confirm, unsubscribe = await site.links()
    await site.http.post(unsubscribe)
    site.age(30 * 24 + 1)
    await site.enrol()
    assert await answer(site, unsubscribe) == (200, "Leave the list")
    assert await answer(site, confirm) == (410, "This link does not work")


async def test_a_replaced_link_does_not_claim_that_its_details_were_taken(site):
    older, _ = await site.links(name="first")
    site.age(25)
    await site.enrol(name="second")
    assert await answer(site, older, "POST") == (410, "This link does not work")
    assert "with the details of another sign-up" in (await site.http.get(older)).text


async def test_tokens_reach_no_log_file_cache_or_other_site(site, caplog):
    caplog.set_level(logging.DEBUG, "fanlight")
    for link in await site.links():
        headers = (await site.http.get(link)).headers
        assert (headers["cache-control"], headers["referrer-policy"]) == ("no-store", "no-referrer")
        assert "frame-ancestors 'none'" in headers["content-security-policy"]
        path, token = link.removeprefix("https://shop.example").split("?token=")
        assert path in caplog.text
        assert token not in caplog.text
        assert not site.holds(token)


def test_a_person_confirms_and_leaves_in_a_browser_under_a_prefix(smtp, database):
    host = Starlette()
    build(smtp.url, database).install(host, prefix="/agents")
    with serve_app(host) as url, chromium() as browser:
        form = {"email": ADA, "consent": CONSENT, "name": MARKUP, "answers": {MARKUP: "x" * 500}}
        httpx.post(f"{url}/agents/api/joinInterest", json=form).raise_for_status()
        links = wait_until(lambda: smtp.mails)[0].links
        confirm, unsubscribe = (link.replace("https://shop.example", url) for link in links)
        assert confirm.startswith(f"{url}/agents/-/interest/confirm?")

        page, faults = browser.new_page(viewport={"width": 375, "height": 720}), []
        page.on("console", lambda line: faults.append(line.text))
        page.goto(confirm)
        assert page.get_by_text(MARKUP).count() == 2
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        page.get_by_role("button", name="Confirm").dblclick()
        page.get_by_role("heading", name="You are on the list").wait_for()
        for again in (page.reload, lambda: page.goto(confirm)):
            again()
            assert page.locator("h1").inner_text() == "You are on the list"
        assert_accessible(page)
        assert [row["name"] for row in rows_of(export("--database", database))] == [MARKUP]

        page.goto(unsubscribe)
        page.get_by_role("button", name="Unsubscribe").click()
        page.get_by_role("heading", name="You are off the list").wait_for()
        page.goto(unsubscribe)
        assert page.locator("h1").inner_text() == "You have left"
        assert page.get_by_role("button").count() == 0
        assert_accessible(page)
        assert rows_of(export("--database", database)) == []
        assert faults == []
