import itertools
from contextlib import AsyncExitStack

import pytest

from fanlight.content.check import check_docs
from fanlight.content.settings import DocsSettings
from fanlight.gateway import Gateway, Settings
from support.paths import write_files


@pytest.fixture(scope="module", params=["embedded", "opensearch"])
def retriever(request):
    """Runs a test on each search engine, and with each place that pages are read from."""
    if request.param == "embedded":
        yield
        return
    from support.indexes import through_cluster

    with through_cluster(request.getfixturevalue("cluster_url")):
        yield


@pytest.fixture
def options_for(tmp_path):
    """Write files into a new folder, and give the settings that serve it."""
    numbers = itertools.count()

    def make(files, **options):
        folder = write_files(tmp_path / f"docs-{next(numbers)}", files)
        return DocsSettings(docs=folder, **{"cache_dir": tmp_path / "cache", **options})

    return make


@pytest.fixture
def project(tmp_path):
    """Write a project whose pages lie in `docs/`, and give the settings that serve it."""

    def make(files, **options):
        root = write_files(tmp_path / "project", files)
        options = {"project": root, "cache_dir": tmp_path / "cache", **options}
        return DocsSettings(docs=root / "docs", **options)

    return make


@pytest.fixture
def load(options_for, served):
    return lambda files, **options: served(options_for(files, **options))


@pytest.fixture
def snapshot_of(load):
    """For tests of the functions that take a `Catalog` or a `Document`."""
    return lambda files, **options: load(files, **options).snapshot


@pytest.fixture
def page_of(load):
    """The page that one file gives."""
    return lambda text, name="page.md": load({name: text}).pages[0]


@pytest.fixture
def check(options_for):
    return lambda files, **options: check_docs(options_for(files, **options))


@pytest.fixture
async def serve(options_for):
    """Open a gateway on some files, and give a function that calls its capabilities."""
    async with AsyncExitStack() as stack:

        async def open_gateway(files, **options):
            settings = Settings(no_watch=True, no_rate_limits=True, **options)
            gateway = Gateway("docs", content=options_for(files).docs, settings=settings)
            await stack.enter_async_context(gateway)
            return lambda name, **arguments: gateway.call(name, arguments)

        yield open_gateway
