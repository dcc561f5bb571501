"""Browsers sign in through the issuer."""

import re
from contextlib import ExitStack

import httpx
import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette

from fanlight.gateway import SetupError
from support.browser import chromium
from support.paths import write_files

from . import desk

HTML = {"accept": "text/html"}


@pytest.fixture
def open_site(connect, issuer, tmp_path):
    docs = write_files(tmp_path, {"plans.md": "# Plans\n\nBuy the lighthouse."})
    usual = {"oauth_issuer": issuer.url, "oauth_client_id": "site", "oauth_client_secret": "hush"}
    usual |= {"private": True, "no_code_mode": True, "docs": docs}

    def start(**settings):
        desk.build(**usual | settings).install(app := Starlette(), "/help")
        return f"{connect(app).base_url}/help"

    return start


@pytest.fixture
def new_browser():
    with ExitStack() as stack:
        yield lambda: stack.enter_context(httpx.Client(headers=HTML, timeout=60, verify=False))


def way_back(browser, url, after="/plans", user="ann"):
    """Go as far as the issuer's answer, and return the address that it leads back to."""
    login = browser.get(f"{url}/-/sign-in/issuer", params={"after": after}).headers["location"]
    return browser.post(login, data={"user": user}).headers["location"]


def test_a_person_signs_in_is_their_tokens_caller_and_signs_out(open_site):
    url = open_site()
    wanted = f"{url}/plans?from=a%20chat&x=1;2,3#caf%C3%A9"
    with chromium() as browser:
        page = browser.new_page()

        def sign_in_as(user):
            page.get_by_label("User").fill(user)
            page.keyboard.press("Enter")

        page.goto(wanted)
        sign_in_as("bob")
        expect(page.get_by_role("alert")).to_contain_text("This needs: private")
        page.get_by_role("link", name="Sign in with").click()
        assert "prompt=login" in page.url
        sign_in_as("ann")
        expect(page.locator("main")).to_contain_text("Buy the lighthouse.")
        assert page.url == wanted
        called = "fetch('/help/api/read_ticket').then(reply => reply.json())"
        assert (page.evaluate(called), page.evaluate("document.cookie")) == ("oauth:ann", "")
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_role("link", name="Sign in with")).to_be_visible()
        assert page.context.cookies() == []


def test_one_replica_begins_another_finishes_and_both_know_the_browser(
    open_site, new_browser, redis_url
):
    shared = {"redis_url": redis_url, "oauth_audience": "desk"}
    one, browser = open_site(**shared), new_browser()
    other = open_site(**shared, public_url=one)
    back = browser.get(way_back(browser, one).replace(one, other))
    assert back.headers["location"] == "/help/plans"
    for url in (one, other):
        assert browser.get(f"{url}/api/read_ticket").json() == "oauth:ann"
    elsewhere = open_site(**shared, oauth_client_id="another")
    assert browser.get(f"{elsewhere}/api/read_ticket").status_code == 401


def test_only_the_browser_that_began_can_finish_and_only_once(open_site, new_browser):
    url, mine, victim = open_site(), new_browser(), new_browser()
    first_tab, second_tab = way_back(mine, url), way_back(mine, url)
    theirs = way_back(victim, url, user="bob")
    assert "another browser" in victim.get(first_tab).text
    # A stolen code under one's own state fails for want of its verifier.
    code = httpx.URL(way_back(mine, url)).params["code"]
    assert "gave no token" in victim.get(httpx.URL(theirs).copy_set_param("code", code)).text
    assert victim.get(f"{url}/api/opening_hours").status_code == 401
    statuses = [mine.get(back).status_code for back in (first_tab, second_tab, first_tab)]
    assert statuses == [303, 303, 401]


def test_a_tokens_holder_signs_in_to_see_their_approval_on_a_public_site(
    open_site, new_browser, issuer
):
    url = open_site(private=False, oauth_audience="desk")
    asked = new_browser().post(
        f"{url}/api/refund", json={"cents": 4321}, headers=desk.bearer(issuer.token())
    )
    page = asked.json()["approvalUrl"]
    for user, status in (("bob", 403), ("ann", 200)):
        browser = new_browser()
        link = re.search(r'href="([^"]+)" data-follow', browser.get(page).text)[1]
        login = browser.get(link, follow_redirects=True).url
        shown = browser.post(login, data={"user": user}, follow_redirects=True)
        assert (shown.url, shown.status_code, "4321 cents" in shown.text) == (
            page,
            status,
            user == "ann",
        )


def test_the_way_back_leads_only_into_the_site(open_site, new_browser):
    url, browser = open_site(), new_browser()
    for after in ("//other.example", "/\\other.example", "https://other.example", "/a\r\nb: c"):
        assert browser.get(way_back(browser, url, after)).headers["location"] == "/help/"


def test_a_sign_in_that_fails_says_why(open_site, new_browser, caplog):
    url, browser = open_site(oauth_client_secret="wrong"), new_browser()
    assert "did not sign you in: access_denied" in browser.get(way_back(browser, url, user="")).text
    assert "gave no token" in browser.get(way_back(browser, url)).text
    assert "invalid_grant" in caplog.text
    without = open_site(oauth_client_id=None, oauth_client_secret=None)
    assert "--oauth-client-id" in browser.get(f"{without}/plans").text


async def test_a_client_id_needs_an_issuer():
    with pytest.raises(SetupError, match="--oauth-client-id needs --oauth-issuer"):
        await desk.build(oauth_client_id="site").__aenter__()
