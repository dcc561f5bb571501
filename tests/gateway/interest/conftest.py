from functools import partial

import pytest

from fanlight.gateway.interest import mailer

from .driver import open_list
from .mail_server import MailServer


@pytest.fixture(autouse=True)
def _eager_postman(monkeypatch):
    monkeypatch.setattr(mailer, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(mailer, "LONGEST_PAUSE_SECONDS", 0.05)


@pytest.fixture
def smtp():
    with MailServer() as server:
        yield server


@pytest.fixture
def database(tmp_path):
    return tmp_path / "list.sqlite3"


@pytest.fixture
def start(smtp, database):
    """Opens a gateway. All those of one test share a file and a mail server."""
    return partial(open_list, smtp, database)


@pytest.fixture
async def site(start):
    async with start() as site:
        yield site
