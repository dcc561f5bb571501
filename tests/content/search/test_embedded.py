"""The embedded index opens wherever some folder can be written."""

import os
import tempfile
from pathlib import Path

import pytest

from fanlight.content.search.retrievers.base import Clause, Entry, Query
from fanlight.content.search.retrievers.embedded import TantivyRetriever


@pytest.fixture
def index(tmp_path):
    folder = tmp_path / "cache" / "store" / "index"
    entry = Entry(7, ["/tea/"], "Tea", "tea", "tea", [], [(0, 3, "tea")])
    TantivyRetriever().write(folder, [entry], ())
    return folder


def keys_in(index):
    [results] = TantivyRetriever().open([index]).search([Query([Clause("text", [["tea"]])], 5)])
    return [found.key for found in results.found]


def test_opening_writes_nothing_in_or_beside_the_index(index, tmp_path):
    paths = [tmp_path, *tmp_path.rglob("*")]
    for path in paths:
        os.utime(path, (0, 0))
    assert keys_in(index) == [7]
    assert not any(path.stat().st_mtime for path in paths)


def test_it_opens_where_only_the_cache_can_be_written(index, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert keys_in(index) == [7]


def test_it_opens_by_a_relative_path(index, monkeypatch):
    monkeypatch.chdir(index.parent)
    assert keys_in(Path("index")) == [7]
