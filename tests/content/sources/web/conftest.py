from contextlib import ExitStack, closing

import pytest

from fanlight.content.settings import DocsSettings
from fanlight.content.sources.web import client
from support.sites import Site


@pytest.fixture(autouse=True)
def _no_pause(monkeypatch):
    monkeypatch.setattr(client, "PAUSE_SECONDS", 0)


@pytest.fixture
def host():
    with ExitStack() as stack:
        yield lambda pages, **more: stack.enter_context(closing(Site(pages, **more)))


@pytest.fixture
def open_url(served, tmp_path):
    return lambda url, **more: served(DocsSettings(docs=url, cache_dir=tmp_path / "cache", **more))


@pytest.fixture
def crawl(open_url):
    """Start a gateway on a site, and give its pages' titles by their routes."""

    def titles(site, path="/", **more):
        with open_url(f"web:{site.url}{path}", **more) as docs:
            return {page.route_path: page.title for page in docs.pages}

    return titles
