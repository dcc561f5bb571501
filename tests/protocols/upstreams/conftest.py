import pytest

from protocols.upstreams.api import make_api
from support.servers import serve_app


@pytest.fixture(scope="session")
def api():
    app = make_api()
    with serve_app(app) as url:
        app.url = url
        yield app
