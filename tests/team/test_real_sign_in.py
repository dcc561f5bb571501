"""Two people connect through oidc-provider, in Chromium, on two replicas."""

import json
import subprocess

import httpx
import jwt
from playwright.sync_api import expect

from fanlight.gateway.access.keys import add_key
from support.browser import assert_accessible_in_both_themes
from support.paths import NODE
from support.programs import node
from support.servers import environment, replicas, serve
from support.waiting import wait_until

from .company import Person, services


def test_each_is_seen_as_themselves_until_their_token_is_revoked(
    company, browser, redis_url, tmp_path
):
    command = [node(), NODE / "issuer.mjs", "tickets"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=environment(ASK="1")
    ) as process:
        try:
            issuer = next(line for line in process.stdout if line.startswith("http")).strip()
            _run(company, browser, redis_url, tmp_path, issuer)
        finally:
            process.terminate()


def _run(company, browser, redis_url, folder, issuer):
    key = jwt.PyJWK(httpx.get(f"{issuer}/jwks").json()["keys"][0]).key

    def verify(token, audience):
        try:
            return jwt.decode(token, key, ["RS256"], audience=audience, issuer=issuer)
        except jwt.PyJWTError:
            return None

    tracker = company.host(lambda url: services.tracker(url, issuer, verify))
    options = {"signIn": "connect", "oauth": {"scopes": ["tickets"]}}
    entry = {"url": f"{tracker}/mcp", "fanlight": options}
    (folder / "u.json").write_text(json.dumps({"mcpServers": {"tracker": entry}}))
    people = [Person(name, add_key(folder / "keys.json", name, [], {})) for name in ("ann", "bob")]
    ann, bob = people
    flags = ["--upstreams", folder / "u.json", "--api-keys-file", folder / "keys.json"]
    flags += ["--redis-url", redis_url, "--no-code-mode", "--no-rate-limits"]

    def connect(person, url, checks=False):
        with browser.new_context() as context:
            page = context.new_page()
            page.goto(person.call(url, "tracker_whoami")["connectUrl"])
            page.get_by_label("Key").fill(person.token)
            page.keyboard.press("Enter")
            page.get_by_label("User").fill(f"{person.user}-at-tracker")
            page.keyboard.press("Enter")
            expect(page.get_by_role("heading")).to_have_text("Connected")
            page.goto(f"{url}/-/connections")
            expect(page.get_by_role("button", name="Disconnect")).to_be_visible()
            if checks:
                assert_accessible_in_both_themes(page)
                assert seen(url) == ["ann-at-tracker", "bob-at-tracker"]
                page.get_by_role("button", name="Disconnect").click()
                expect(page.locator("section")).to_contain_text("Not connected")
                assert_accessible_in_both_themes(page)

    def seen(url):
        return [person.call(url, "tracker_whoami") for person in people]

    with replicas(*flags) as (url, pair):
        for person in people:
            connect(person, url)
        # The proxy takes turns, so each person's two calls reach both replicas.
        for person in people:
            assert {person.call(url, "tracker_whoami") for _ in pair} == {
                f"{person.user}-at-tracker"
            }
    with serve(*flags) as restarted:
        url = restarted.url
        assert seen(url) == ["ann-at-tracker", "bob-at-tracker"]
        httpx.get(f"{issuer}/end/ann-at-tracker")
        wait_until(lambda: "ConnectionRequired" in str(ann.call(url, "tracker_whoami")))
        assert bob.call(url, "tracker_whoami") == "bob-at-tracker"
        connect(ann, url, checks=True)
