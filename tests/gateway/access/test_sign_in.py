import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette

from fanlight.gateway import Gateway, Settings
from fanlight.gateway.access.keys import add_key, remove_key
from support.browser import chromium
from support.paths import write_files
from support.waiting import wait_until


@pytest.fixture
def key(tmp_path):
    return add_key(tmp_path / "keys.json", "ann", [], {})


@pytest.fixture
def open_site(tmp_path, key, connect):
    def start(**more):
        docs = write_files(tmp_path / "docs", {"plans.md": "# Plans\n\nBuy the lighthouse."})
        keys = tmp_path / "keys.json"
        settings = Settings(private=True, api_keys_file=keys, no_code_mode=True, **more)
        Gateway(content=docs, settings=settings).install(app := Starlette(), "/help")
        return connect(app)

    return start


def sign_in(http, key, after="/plans", **options):
    return http.post("/help/-/sign-in", data={"key": key, "after": after}, **options)


def test_a_person_signs_in_searches_and_signs_out(open_site, key):
    url = open_site().base_url
    with chromium() as browser:
        page = browser.new_page()
        page.goto(f"{url}/help/plans")
        for typed, shown in (("wrong", "That key is not valid."), (key, "Buy the lighthouse.")):
            page.get_by_label("Key").fill(typed)
            page.keyboard.press("Enter")
            expect(page.locator("main")).to_contain_text(shown, timeout=30_000)
        searched = "fetch('/help/api/search?query=lighthouse').then(reply => reply.status)"
        assert (page.evaluate(searched), page.evaluate("document.cookie")) == (200, "")
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("Key")).to_be_visible(timeout=30_000)
        assert page.goto(f"{url}/help/plans").status == 401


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
