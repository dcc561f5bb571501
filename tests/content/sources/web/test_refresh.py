"""Later crawls: what they download, keep and drop."""

import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from fanlight.capabilities.errors import SetupError
from fanlight.content.progress import Progress, Stopped
from fanlight.content.settings import DocsSettings
from fanlight.content.sources.kinds import SourceList
from fanlight.content.sources.web import source as web
from support.sites import Answer, html, redirect
from support.waiting import wait_until

ALL = {"/": "Home", "/a": "A", "/b": "B", "/c": "C"}


@pytest.fixture
def site(host):
    return host(
        {"/": html("Home", "a", "b"), "/a": html("A"), "/b": html("B", "c"), "/c": html("C")}
    )


@pytest.fixture
def worker(site, tmp_path):
    settings = DocsSettings(docs=f"web:{site.url}", cache_dir=tmp_path / "cache")
    return lambda: SourceList(settings, Progress()).fixed[0]


def titles(docs):
    return {page.route_path: page.title for page in docs.snapshot.pages}


def test_only_what_changed_is_downloaded_and_what_is_gone_goes(site, open_url):
    docs = open_url(f"web:{site.url}", refresh_seconds=0.05)
    site.downloads.clear()
    site.pages |= {"/a": Answer(status=410), "/c": html("New")}
    wait_until(lambda: titles(docs) == {"/": "Home", "/b": "B", "/c": "New"})
    assert (site.downloads, docs.stale) == (["/c"], None)
    assert f"({site.url}/a)" in docs.find("/").text
    site.pages["/b"] = Answer(site.pages["/b"], headers={"X-Robots-Tag": "noindex"})
    wait_until(lambda: titles(docs) == {"/": "Home", "/c": "New"})


def test_a_page_that_fails_keeps_its_last_text_while_others_change(site, crawl, open_url):
    crawl(site)
    site.pages |= {"/a": html("New"), "/b": Answer(status=502)}
    restarted = open_url(f"web:{site.url}")
    assert titles(restarted) == ALL | {"/a": "New"}
    assert "cannot be fetched" in restarted.stale


@pytest.mark.parametrize(
    "answer", [None, Answer(status=404), Answer(status=403), html("Back soon"), redirect("/login")]
)
def test_a_failed_refresh_keeps_every_page_across_a_restart(site, crawl, open_url, answer):
    crawl(site)
    site.pages, site.otherwise = {"/login": html("Sign in")}, answer
    if answer is None:
        site.close()
    restarted = open_url(f"web:{site.url}")
    assert titles(restarted) == ALL
    assert restarted.find("/a").published_url == f"{site.url}/a"
    assert "cannot be fetched" in restarted.stale


def test_a_site_may_really_shrink_to_one_page(site, crawl):
    crawl(site)
    site.pages = {"/": html("Home")}
    assert crawl(site) == {"/": "Home"}


@pytest.mark.parametrize(
    "wait", ["3600", formatdate(time.time() + 86400, usegmt=True)], ids=["seconds", "date"]
)
def test_a_long_retry_after_holds_for_every_worker(site, worker, wait):
    worker().fetch()
    site.pages["/a"] = Answer(status=503, headers={"Retry-After": wait})
    site.requests.clear()
    for _ in range(2):
        with pytest.raises(SetupError, match="the site is busy"):
            worker().fetch()
    assert site.requests.index("/a") == len(site.requests) - 1


def test_workers_that_share_a_cache_share_one_crawl(site, worker):
    workers = [worker() for _ in range(4)]
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda source: source.fetch(), workers))
    assert site.requests.count("/a") == 1
    assert len({source.revision for source in workers} - {None}) == 1
    workers[0].fetch()
    workers[1].fetch()
    assert site.requests.count("/a") == 2


def test_a_site_is_left_alone_after_a_long_crawl(site, worker, monkeypatch):
    monkeypatch.setattr(web, "_BRIEF_SECONDS", -60)
    worker().fetch()
    worker().fetch()
    assert site.requests.count("/a") == 1


@pytest.mark.parametrize("lost", ["tree", "tree/a", "bodies", "state.json"])
def test_a_damaged_copy_is_put_right(site, crawl, tmp_path, lost):
    crawl(site)
    [path] = tmp_path.glob(f"cache/web/*/{lost}")
    shutil.rmtree(path) if path.is_dir() else path.write_text("{")
    assert crawl(site) == ALL


def test_a_crawl_stops_while_it_waits_for_an_answer(site, worker):
    source, ended = worker(), threading.Event()

    def hang(request):
        source.progress.stop()
        ended.wait()
        return ""

    site.pages["/a"] = hang
    with pytest.raises(Stopped):
        source.fetch()
    ended.set()
    assert source.revision is None
