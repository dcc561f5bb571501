import hashlib
import json

import pytest

from fanlight.gateway.cli import main

from . import desk
from .desk import bearer

VERSION_1 = {
    "version": 1,
    "keys": [
        {
            "name": "ann",
            "sha256": hashlib.sha256(b"key-of-ann").hexdigest(),
            "scopes": ["tickets:read"],
            "limits": {"api": "9/minute"},
            "created": "2026-12-26",
        }
    ],
}


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("FANLIGHT_API_KEYS_FILE", str(path := tmp_path / "keys.json"))
    path.write_text(json.dumps(VERSION_1))
    return path


@pytest.fixture
def keys(file, capsys):
    def run(*words):
        status, (out, err) = main(["keys", *words]), capsys.readouterr()
        return err if status else out.strip()

    return run


def read(http, key):
    return http.get("/api/read_ticket", headers=bearer(key))


def test_a_running_server_follows_the_file(connect, keys, file):
    http = connect(desk.build(no_code_mode=True))
    key = keys("add", "bob", "--scopes", "tickets:read,admin")
    assert [read(http, each).json() for each in (key, "key-of-ann")] == ["key:bob", "key:ann"]
    assert key not in file.read_text()
    assert [line.split("\t")[::2] for line in keys("list").splitlines()] == [
        ["ann", "tickets:read"],
        ["bob", "tickets:read,admin"],
    ]
    keys("remove", "bob")
    assert [read(http, each).status_code for each in (key, "key-of-ann")] == [401, 200]


def test_a_key_has_its_own_limits(connect, keys):
    http = connect(desk.build(no_code_mode=True, request_limit="1/minute"))
    key = keys(
        "add", "bob", "--scopes", "*", "--limit", "4/minute", "--limit", "read_ticket=2/hour"
    )
    assert [read(http, key).status_code for _ in range(3)] == [200, 200, 429]
    hours = [http.get("/api/opening_hours", headers=bearer(key)).status_code for _ in range(2)]
    assert hours == [200, 429]


def test_a_guesser_locks_out_no_long_key_and_finds_no_short_one(connect, keys):
    http = connect(desk.build(no_code_mode=True, request_limit="3/minute"))
    long_key = keys("add", "bob", "--scopes", "tickets:read")
    assert [read(http, f"key-{n}").status_code for n in range(4)] == [401, 401, 401, 429]
    for guess in ("key-of-ann", " " * 16 + "key-of-ann", "key-of-bob"):
        assert read(http, guess).status_code == 429
    assert read(http, long_key).status_code == 200


def test_a_broken_file_lets_nobody_in_until_it_is_mended(connect, file):
    http, text = connect(desk.build(no_code_mode=True)), file.read_text()
    file.write_text(text[:-9])
    assert read(http, "key-of-ann").status_code == 401
    assert http.get("/-/health").json()["status"] == "degraded"
    file.write_text(text, "utf-8-sig")
    assert read(http, "key-of-ann").status_code == 200


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("add ann", "a key named ann already"),
        ("add a/b", "name:"),
        ("add bob --limit often", "limits.api"),
        ("add bob --scopes a*", "is no scope"),
        ("add", "write add NAME"),
        ("remove bob", "No key is named 'bob'"),
    ],
)
def test_a_mistake_changes_nothing(keys, file, words, message):
    assert message in keys(*words.split())
    assert json.loads(file.read_text()) == VERSION_1


def test_a_newer_file_is_left_alone_and_a_new_one_is_private(keys, file):
    file.write_text('{"version": 3}')
    assert "of version 3" in keys("add", "bob")
    file.unlink()
    assert keys("add", "bob").startswith("fl_")
    assert file.stat().st_mode & 0o077 == 0


def test_a_key_expires_and_only_then_is_the_file_of_a_newer_version(connect, keys, file):
    http = connect(desk.build(no_code_mode=True))
    keys("add", "cy")
    assert json.loads(file.read_text())["version"] == 1
    key = keys("add", "bob", "--scopes", "*", "--expires", "90d")
    stored = json.loads(file.read_text())
    assert (stored["version"], read(http, key).status_code) == (2, 200)
    stored["keys"][-1]["expires"] = "2020-01-01T00:00:00Z"
    file.write_text(json.dumps(stored))
    assert "That key has expired" in read(http, key).text
    assert keys("list").endswith("expired 2020-01-01T00:00:00+00:00")
    assert "in the past" in keys("add", "di", "--expires", "2020-01-01")
    assert "is no time" in keys("add", "di", "--expires", "soon")
