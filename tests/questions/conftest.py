import pytest

from support.servers import serve_app

from . import server


@pytest.fixture
def steps(tmp_path_factory, monkeypatch):
    """A function that gives what the desk's capabilities have noted in this test."""
    path = tmp_path_factory.getbasetemp() / "steps"
    path.write_text("")
    monkeypatch.setenv("JOURNAL", str(path))
    return lambda: path.read_text().split()


@pytest.fixture(scope="module")
def remote():
    with serve_app(server.build().streamable_http_app()) as url:
        yield f"{url}/mcp"
