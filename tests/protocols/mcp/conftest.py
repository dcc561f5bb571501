import pytest

from fanlight.protocols.mcp.versions import MCP_VERSIONS
from support.paths import write_files

from . import shop
from .wire import talk_to


@pytest.fixture(scope="session")
def shop_docs(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("shop"), shop.DOCS)


@pytest.fixture(scope="session")
def wire(shop_docs):
    with talk_to(shop.build(shop_docs, api_keys=[shop.KEY])) as wire:
        yield wire


@pytest.fixture(params=MCP_VERSIONS)
def version(request):
    return request.param


@pytest.fixture
def journal(tmp_path):
    """`refund` adds a line to this file each time that it runs."""
    path = tmp_path / "journal"
    path.touch()
    return path
