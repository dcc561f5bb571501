import gc
import os
import signal
import uuid
from contextlib import ExitStack

import pytest

from support.redis import RedisServer

gc.set_threshold(100_000)
# A shell's background job ignores SIGINT, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    """Keep the collector from walking every imported library again and again."""
    gc.freeze()


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session", autouse=True)
def _isolated_environment(tmp_path_factory):
    """Keep the developer's own settings out of the tests, and the tests out of their folders."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("FANLIGHT_")]:
            patch.delenv(name)
        patch.setenv("FANLIGHT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("FANLIGHT_STATE_DIR", str(tmp_path_factory.mktemp("state")))
        # For the tests that clear the variables above.
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state-home")))
        yield


@pytest.fixture(autouse=True)
def _own_state_folder(tmp_path_factory):
    """Keep one test's paused programs from answering the same request in the next."""
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.getbasetemp() / "states" / uuid.uuid4().hex
        patch.setenv("FANLIGHT_STATE_DIR", str(folder))
        yield


@pytest.fixture
def served():
    """Open a gateway on the docs that some settings name, until the test ends."""
    from support.docs import Served

    with ExitStack() as stack:
        yield lambda settings, **more: stack.enter_context(Served(settings, **more))


@pytest.fixture(scope="session")
def _shared_redis():
    with RedisServer() as server:
        yield server


@pytest.fixture
def redis_url(_shared_redis):
    """An empty Redis. A test that stops or pauses one starts its own `RedisServer`."""
    _shared_redis.client().flushall()
    return _shared_redis.url


@pytest.fixture(scope="session")
def cluster_url(tmp_path_factory):
    """An OpenSearch node that all workers share. Give each index a name of its own."""
    from support.opensearch import shared_node

    base, is_worker = tmp_path_factory.getbasetemp(), "PYTEST_XDIST_WORKER" in os.environ
    return shared_node(base.parent, os.getppid()) if is_worker else shared_node(base, os.getpid())


@pytest.fixture(scope="module")
def browser():
    """For one module, since Playwright keeps an event loop running in this thread."""
    from support.browser import chromium

    with chromium() as running:
        yield running
