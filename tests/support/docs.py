"""A gateway on some docs, in this process, for tests that are not async."""

from contextlib import ExitStack
from functools import partial
from types import SimpleNamespace

import httpx
from anyio.from_thread import start_blocking_portal
from pydantic.alias_generators import to_snake

from fanlight.content.docs import Docs
from fanlight.gateway import Gateway, Settings

_QUIET = {"no_watch": True, "no_rate_limits": True, "no_code_mode": True}


class Served(ExitStack):
    """Reaches the docs through their capabilities and routes, as a caller does."""

    def __init__(self, settings, **more):
        super().__init__()
        chosen = {name: getattr(settings, name) for name in settings.model_fields_set}
        self.gateway = Gateway(settings=Settings(**_QUIET | chosen), **more)
        with ExitStack() as stack:
            self._portal = stack.enter_context(start_blocking_portal())
            stack.enter_context(self._portal.wrap_async_context_manager(self.gateway))
            self.push(stack.pop_all())

    def call(self, name, **arguments):
        return self._portal.call(self.gateway.call, name, arguments)

    def call_as(self, caller, name, arguments):
        return self._portal.call(partial(self.gateway.call, name, arguments, caller=caller))

    def get(self, path, **headers):
        return self._portal.call(partial(self._client().get, path, headers=headers))

    def post(self, path, body):
        return self._portal.call(partial(self._client().post, path, json=body))

    def _client(self):
        transport = httpx.ASGITransport(self.gateway)
        return httpx.AsyncClient(transport=transport, base_url="http://localhost")

    def find(self, name):
        """What `read` gives of a whole page, with its keys as attributes."""
        page = self.call("read", id=name, maxChars=10**9)
        page["outline"] = [SimpleNamespace(**entry) for entry in page["outline"]]
        return SimpleNamespace(
            **{to_snake(k): v for k, v in ({"publishedUrl": None} | page).items()}
        )

    @property
    def pages(self):
        return [self.find(page["id"]) for page in self.call("listPages", limit=1000)["pages"]]

    def search(self, query, **more):
        """The source paths of the matches."""
        return [
            match["sourcePath"] for match in self.call("search", query=query, **more)["matches"]
        ]

    def links(self, name):
        """The kind of link to each page that one leads to, by that page's source path."""
        start = self.find(name).id
        return {
            near["node"]["sourcePath"]: link["kind"]
            for near in self.call("neighbors", slug=start)["neighbors"]
            for link in self.call("backlinks", slug=near["node"]["id"])["backlinks"]
            if link["page"]["id"] == start
        }

    def file(self, path):
        """The bytes of an image or a download, or None if it is not served."""
        response = self.get(path)
        is_page = "canonical" in response.headers.get("link", "")
        return response.content if response.status_code == 200 and not is_page else None

    @property
    def stale(self):
        """Why health is degraded, if it is."""
        return " ".join(self.get("/-/health").json().get("reasons", ())) or None

    @property
    def service(self):
        return self.gateway.runtime.services[Docs]

    @property
    def snapshot(self):
        """For what no caller can list, such as unlisted pages."""
        return self.service.snapshot

    def refresh(self):
        """Look for edits now, as a watching gateway would within half a second."""
        self.service.refresh()
