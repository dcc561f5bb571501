import base64
import logging
import shutil

import pytest
from starlette.requests import Request
from starlette.responses import Response

from fanlight.capabilities.errors import SetupError
from fanlight.content.library.service import Library
from fanlight.content.settings import DocsSettings
from fanlight.content.sources.git import Remote
from fanlight.content.sources.layouts import find_docs
from support.paths import write_files
from support.repositories import Repository
from support.servers import serve_app
from support.waiting import wait_until

TOKEN = "tok-0123456789"


@pytest.fixture
def repository(tmp_path):
    repository = Repository(tmp_path / "origin")
    repository.commit({"README.md": "Top", "docs/a.md": '--8<-- "../a.txt"', "a.txt": "One"})
    return repository


@pytest.fixture
def open_url(tmp_path):
    return lambda url, **more: Library(DocsSettings(docs=url, cache_dir=tmp_path / "cache", **more))


def texts(library):
    return [page.text for page in library.snapshot.pages]


def test_a_repository_is_its_own_project_and_new_commits_are_served(repository, open_url):
    library = open_url(repository.url, refresh_seconds=0.05, no_watch=True)
    assert texts(library) == ["One"]
    library.follow()
    try:
        commit = repository.commit({"a.txt": "Two"})
        wait_until(lambda: texts(library) == ["Two"])
    finally:
        library.close()
    assert library.snapshot.volumes[0].commit == commit


def test_a_ref_and_a_folder_may_be_named(repository, open_url):
    repository.git("tag", "v1")
    repository.commit({"a.txt": "Two"})
    assert texts(open_url(f"{repository.url}#v1")) == ["One"]
    assert texts(open_url(f"{repository.url}#main:.")) == ["Top", "Two"]
    with pytest.raises(SetupError, match="couldn't find remote ref v9"):
        open_url(f"{repository.url}#v9")
    with pytest.raises(SetupError, match="does not lie in the project"):
        open_url(f"{repository.url}#main:../..")
    with pytest.raises(SetupError, match="must be a branch, a tag or a commit"):
        open_url(f"{repository.url}#--upload-pack=x")


def test_a_failed_fetch_keeps_the_last_commit_across_a_restart(repository, open_url):
    open_url(repository.url)
    shutil.rmtree(repository.folder)
    restarted = open_url(repository.url)
    assert texts(restarted) == ["One"]
    assert "cannot be fetched" in restarted.stale


def test_a_link_in_a_repository_leads_to_no_file_of_this_machine(repository, open_url, tmp_path):
    (tmp_path / "secret.md").write_text("SECRET")
    (repository.folder / "docs/b.md").symlink_to(tmp_path / "secret.md")
    repository.commit({})
    assert texts(open_url(repository.url)) == ["One"]


def test_credentials_are_sent_but_neither_logged_nor_stored(repository, open_url, tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "fanlight")
    expected = "Basic " + base64.b64encode(f"me:{TOKEN}".encode()).decode()
    revoked = []

    async def answer(request):
        if request.headers.get("authorization") != expected:
            return Response("", 401, {"WWW-Authenticate": "Basic"})
        if revoked:
            return Response(f"{TOKEN} is revoked", 403, media_type="text/plain")
        return await repository.answer(request)

    async def host(scope, receive, send):
        await (await answer(Request(scope, receive)))(scope, receive, send)

    with serve_app(host) as url:
        url = url.replace("://", f"://me:{TOKEN}@") + "/docs.git"
        assert texts(open_url(url)) == ["One"]
        revoked.append(True)
        assert texts(open_url(url)) == ["One"]
    assert "*** is revoked" in caplog.text
    stored = [file.read_bytes() for file in (tmp_path / "cache").rglob("*") if file.is_file()]
    assert TOKEN.encode() not in b"".join([caplog.text.encode(), *stored])


def test_the_address_of_a_folder_in_a_browser_names_its_ref_and_path():
    remote = Remote.parse("https://example.com/o/r/tree/v2/site/docs")
    assert (remote.url, remote.ref, remote.folder) == ("https://example.com/o/r", "v2", "site/docs")


@pytest.mark.parametrize(
    ("files", "folder"),
    [
        ({"mkdocs.yml": "docs_dir: manual", "manual/a.md": "", "docs/a.md": ""}, "manual"),
        ({"book.toml": "", "src/a.md": "", "old/book.toml": "", "old/src/a.md": ""}, "src"),
        ({"doc/source/conf.py": "", "doc/source/a.rst": ""}, "doc/source"),
        ({"www/astro.config.mjs": "", "www/src/content/docs/a.md": ""}, "www/src/content/docs"),
        ({"website/docusaurus.config.js": "", "docs/a.md": "", "website/a.md": ""}, "docs"),
        ({"tests/site/conf.py": "", "tests/site/a.rst": "", "README.md": ""}, "."),
    ],
)
def test_the_docs_folder_is_found_where_its_generator_keeps_it(tmp_path, files, folder):
    assert find_docs(write_files(tmp_path, files)) == folder
