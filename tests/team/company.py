"""The example's identity provider and services on loopback, and the people who use them."""

import json
import sys
from contextlib import ExitStack, contextmanager
from urllib.parse import parse_qsl

import httpx
from starlette.requests import Request

from fanlight.gateway import Gateway, Settings
from support.paths import ROOT
from support.servers import serve_app
from support.waiting import free_port

sys.path.append(str(EXAMPLE := ROOT / "examples/team"))
import services
from login import Login


class Recording(Login):
    """It keeps each request for a token, and refuses the access tokens in `revoked`."""

    def __init__(self, url):
        super().__init__(url)
        self.asked, self.revoked, self.issued, self.answer = [], set(), [], None

    async def token(self, request: Request):
        self.asked.append(form := dict(parse_qsl((await request.body()).decode())))
        return self.answer(form) if self.answer else await super().token(request)

    def issue(self, user, audience, scope=""):
        self.issued.append(super().issue(user, audience, scope))
        return self.issued[-1]

    def claims_of(self, token, audience=None):
        return None if token in self.revoked else super().claims_of(token, audience)

    def count(self, grant_type):
        return sum(grant_type in form["grant_type"] for form in self.asked)


class Company:
    def __init__(self, stack):
        self._stack = stack
        self.issuer = self.host(lambda url: vars(self).setdefault("login", Recording(url)).app)
        verify = self.login.claims_of
        self.tracker = self.host(lambda url: services.tracker(url, self.issuer, verify))
        self.payments = self.host(lambda url: services.payments(url, verify))

    def host(self, make):
        port = free_port()
        return self._stack.enter_context(serve_app(make(f"http://127.0.0.1:{port}"), port))

    def gateway(self, folder, servers=None, *manuals, capabilities=(), hooks=(), **settings):
        """Serve a gateway that takes this company's tokens, and return its address."""
        (path := folder / "upstreams.json").write_text(
            json.dumps({"mcpServers": servers or {}, "manual_call_templates": manuals})
        )
        usual = {"oauth_issuer": self.issuer, "oauth_audience": "team", "oauth_client_id": "team"}
        usual |= {"grants": {"*": "private"}, "no_rate_limits": True, "no_code_mode": True}
        chosen = Settings(upstreams=path, **usual | settings)
        return self.host(
            lambda url: Gateway(capabilities=capabilities, hooks=hooks, settings=chosen)
        )

    def person(self, user):
        return self._stack.enter_context(Person(user, self.login.issue(user, "team")))


class Person(httpx.Client):
    def __init__(self, user, token):
        super().__init__(headers={"authorization": f"Bearer {token}"}, timeout=60, verify=False)
        self.user, self.token = user, token

    def call(self, url, name, **arguments):
        return self.post(f"{url}/api/{name}", json=arguments).json()

    def way_back(self, connect_url):
        """Sign in at the upstream's issuer, and return the address that it leads back to."""
        login = self.get(connect_url).headers["location"]
        return httpx.post(login, data={"user": self.user}, verify=False).headers["location"]

    def connect(self, url, name="tracker_whoami"):
        done = self.get(self.way_back(self.call(url, name)["connectUrl"]))
        assert "Connected" in done.text, done.text


@contextmanager
def company():
    with ExitStack() as stack:
        yield Company(stack)
