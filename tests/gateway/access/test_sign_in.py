import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette

from fanlight.gateway import Gateway, Settings
from fanlight.gateway.access.keys import add_key, remove_key
from support.browser import assert_accessible_in_both_themes
from support.paths import write_files
from support.redis import RedisServer
from support.waiting import wait_until


@pytest.fixture
def key(tmp_path):
    return add_key(tmp_path / "keys.json", "ann", [], {})


@pytest.fixture
def open_site(tmp_path, key, connect):
    def start(*prefixes, **more):
        docs = write_files(tmp_path / "docs", {"plans.md": "# Plans\n\nBuy the lighthouse."})
        keys = tmp_path / "keys.json"
        settings = Settings(private=True, api_keys_file=keys, **{"no_code_mode": True} | more)
        app = Starlette()
        for prefix in "/help", *prefixes:
            Gateway(content=docs, settings=settings).install(app, prefix)
        return connect(app)

    return start


def sign_in(http, key, after="/plans", **options):
    return http.post("/help/-/sign-in", data={"key": key, "after": after}, **options)


def type_key(page, key):
    page.get_by_label("Key", exact=True).fill(key)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def test_a_person_signs_in_searches_and_signs_out_even_at_their_limit(browser, open_site, tmp_path):
    url = open_site().base_url
    key = add_key(tmp_path / "keys.json", "bob", [], {"api": "1/hour"})
    with browser.new_page() as page:
        page.goto(f"{url}/help/plans?a=1#plans")
        type_key(page, "wrong")
        expect(page.get_by_role("alert")).to_have_text("That key is not valid.")
        assert_accessible_in_both_themes(page)
        type_key(page, key)
        assert page.url == f"{url}/help/plans?a=1#plans"
        searched = "fetch('/help/api/search?query=lighthouse').then(reply => reply.status)"
        assert [page.evaluate(searched) for _ in range(2)] == [200, 429]
        assert page.evaluate("document.cookie") == ""

        page.goto(f"{url}/help/-/sign-in?after=%2Fplans%23end")
        type_key(page, key)
        assert page.url == f"{url}/help/plans#end"
        page.clock.install()
        refused = page.goto(f"{url}/help/-/search?q=lighthouse#end")
        assert (refused.status, refused.headers["refresh"]) == (429, refused.headers["retry-after"])
        with page.expect_event("load"):
            page.clock.fast_forward("01:00:01")
        assert_accessible_in_both_themes(page)
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("Key")).to_be_visible()
        assert page.goto(f"{url}/help/plans").status == 401


def test_a_form_over_a_limit_gets_a_page_and_signing_out_needs_no_store(open_site, key):
    with RedisServer() as store:
        http = open_site(request_limit="1/hour", redis_url=store.url)
        sign_in(http, key)
        refused = sign_in(http, key, headers={"accept": "text/html"})
        assert (refused.status_code, "send the form again" in refused.text) == (429, True)
        store.kill()
        assert (http.post("/help/-/sign-out").status_code, len(http.cookies)) == (303, 0)


def test_the_playground_keeps_a_draft_for_its_author_alone(browser, open_site, key, tmp_path):
    wanted = f"{open_site(no_code_mode=False).base_url}/help/-/playground#program"
    with browser.new_page() as page:
        page.goto(wanted)
        type_key(page, key)
        page.get_by_role("button", name="Use key").click()
        expect(page.locator(".key p")).to_have_text("Using this browser's sign-in.")
        program = page.get_by_label("Program", exact=True)
        program.fill("'a secret'")
        page.context.clear_cookies()
        page.locator("#try-read summary").click()
        expect(page.locator("#try-read .fault a")).to_have_text("Sign in")
        program.press("Control+Enter")
        page.locator(".outcome").get_by_role("link", name="Sign in").click()
        type_key(page, key)
        assert page.url == wanted
        expect(program).to_have_value("'a secret'")

        page.get_by_role("button", name="Sign out").click()
        type_key(page, add_key(tmp_path / "keys.json", "bob", [], {}))
        page.goto(wanted)
        stored = "JSON.stringify(sessionStorage)"
        wait_until(lambda: "key:bob" in page.evaluate(stored))
        assert "secret" not in program.input_value() + page.evaluate(stored)


def test_a_conversation_is_kept_for_its_reader_alone(browser, open_site, key, tmp_path):
    wanted = f"{open_site().base_url}/help/plans"

    def ask():
        page.keyboard.press("/")
        page.get_by_role("searchbox").fill("What do we buy?")
        page.keyboard.press("Enter")

    with browser.new_page() as page:
        page.goto(wanted)
        type_key(page, key)
        ask()
        expect(page.locator(".turn .quote")).to_contain_text("Buy the lighthouse.")
        page.reload()
        expect(page.locator(".turn")).to_have_count(1)

        page.context.clear_cookies()
        ask()
        page.locator(".turn.failed").get_by_role("link", name="Sign in").click()
        with page.expect_response("**/-/caller"):
            type_key(page, add_key(tmp_path / "keys.json", "bob", [], {}))
        assert page.url == wanted
        ask()
        expect(page.locator(".turn .quote")).to_have_count(1)
        expect(page.locator(".turn")).to_have_count(1)


def test_sites_on_one_host_keep_their_own_sessions(open_site, key):
    one = open_site("/help/inner")
    sites = [f"{one.base_url}/help", f"{one.base_url}/help/inner", f"{open_site().base_url}/help"]
    for site in sites:
        one.post(f"{site}/-/sign-in", data={"key": key})
    assert [one.get(f"{site}/plans").status_code for site in sites] == [200, 200, 200]
    one.post(f"{sites[1]}/-/sign-out")
    assert [one.get(f"{site}/plans").status_code for site in sites] == [200, 401, 200]


def test_a_session_works_on_any_replica_and_ends_with_its_key(open_site, key, tmp_path, redis_url):
    one, other = (open_site(redis_url=redis_url) for _ in range(2))
    other.cookies = sign_in(one, key).cookies
    assert other.get("/help/plans").status_code == 200
    remove_key(tmp_path / "keys.json", "ann")
    assert other.get("/help/plans").status_code == 401


def test_a_copied_cookie_ends_at_sign_out_and_in_time(open_site, key):
    http = open_site()
    cookie = {"cookie": sign_in(http, key).headers["set-cookie"].partition(";")[0]}
    assert key not in cookie["cookie"]
    http.post("/help/-/sign-out")
    assert http.get("/help/plans", headers=cookie).status_code == 401
    brief = open_site(session_seconds=1)
    cookie = {"cookie": sign_in(brief, key).headers["set-cookie"].partition(";")[0]}
    wait_until(lambda: brief.get("/help/plans", headers=cookie).status_code == 401)


def test_another_site_can_neither_use_the_cookie_nor_sign_in(open_site, key):
    http, search = open_site(), "/help/api/search?query=lighthouse"
    sign_in(http, key)
    visit = {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}
    assert [http.get(p, headers=visit).status_code for p in ("/help/plans", search)] == [200, 401]
    for headers in ({"sec-fetch-site": "same-site"}, {"origin": "http://127.0.0.1:9"}):
        assert [http.get(p, headers=headers).status_code for p in ("/help/plans", search)] == [
            401
        ] * 2
        assert sign_in(http, key, headers=headers).status_code == 403
        assert http.post("/help/-/sign-out", headers=headers).status_code == 403


def test_the_form_leads_only_into_the_site_and_keeps_text_as_text(open_site, key):
    http = open_site()
    assert http.get("/help/plans").json()["_tag"] == "Unauthorized"
    assert "<i>" not in sign_in(http, "wrong", '/"><i>').text
    for after in ("//other.example", "/\\other.example", "https://other.example", "/a\r\nb: c"):
        assert sign_in(http, key, after).headers["location"] == "/help/"
