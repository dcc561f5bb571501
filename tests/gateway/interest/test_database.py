import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from fanlight.capabilities.errors import SetupError
from fanlight.gateway.interest import database as storage
from fanlight.gateway.interest.database import Database
from fanlight.gateway.interest.schema import STEPS, VERSION

from .driver import ADA, export, query

TABLES = "SELECT name, sql FROM sqlite_master ORDER BY name"


@pytest.fixture
def version_1(database):
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        connection.executescript(Path(__file__).with_name("version_1.sql").read_text("utf-8"))
    return database


async def test_a_version_1_file_keeps_its_list_its_links_and_its_queue(version_1, start):
    assert export("--database", version_1).splitlines()[1:] == [
        '"Ada@example.com","Åda","true","true","{""Why?"": ""Engines""}",'
        '"2026-01-01T00:00:00Z","2026-01-01T00:10:00Z"'
    ]
    async with start() as site:
        await site.http.post((await site.mail("bob@example.com")).links[0])
        await site.http.post("/-/interest/unsubscribe?token=leave")
        assert site.listed() == [("bob@example.com",)]


def test_an_upgraded_file_has_the_schema_of_a_new_one(version_1, tmp_path):
    new = Database.open(tmp_path / "new.sqlite3", create=True)
    assert query(Database.open(version_1, create=False).path, TABLES) == query(new.path, TABLES)


def test_an_upgrade_is_applied_whole_or_not_at_all(version_1, monkeypatch):
    step = ("ALTER TABLE signups ADD COLUMN source TEXT",)
    before = query(version_1, TABLES)
    monkeypatch.setattr(storage, "VERSION", VERSION + 1)
    monkeypatch.setattr(storage, "STEPS", (*STEPS, (*step, "NOT SQL")))
    with pytest.raises(SetupError):
        Database.open(version_1, create=False)
    assert query(version_1, TABLES) == before

    monkeypatch.setattr(storage, "STEPS", (*STEPS, step))
    Database.open(version_1, create=False)
    assert query(version_1, "SELECT count(*) FROM signups WHERE source IS NULL") == [(2,)]
    assert query(version_1, "PRAGMA user_version") == [(VERSION + 1,)]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda file: query(file, "PRAGMA user_version = 99"), "version 99.*upgrade Fanlight"),
        (lambda file: query(file, "PRAGMA application_id = 0"), "belongs to another program"),
        (lambda file: file.write_text("email,name\n" * 20), "not a database"),
    ],
)
def test_a_file_that_is_not_ours_to_read_is_refused_and_left_alone(version_1, spoil, cause):
    spoil(version_1)
    before = version_1.read_bytes()
    with pytest.raises(SetupError, match=cause):
        Database.open(version_1, create=True)
    assert version_1.read_bytes() == before


def test_replicas_that_start_together_make_one_private_file(tmp_path):
    path = tmp_path / "new folder?" / "list.sqlite3"
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: Database.open(path, create=True), range(4)))
    assert query(path, "PRAGMA user_version") == [(VERSION,)]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


async def test_what_cannot_be_stored_is_not_acknowledged(site, caplog):
    query(site.database, "PRAGMA user_version = 99")
    reply = await site.join()
    assert (reply.status_code, reply.json()["_tag"]) == (503, "Busy")
    assert "its schema is version 99" in caplog.text
    assert not site.holds(ADA)

    query(site.database, f"PRAGMA user_version = {VERSION}")
    await site.enrol()
