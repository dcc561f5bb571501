import base64
import logging
import os
import shutil
from contextlib import contextmanager
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from fanlight.capabilities.errors import SetupError
from fanlight.content.settings import DocsSettings
from fanlight.content.sources.layouts import find_docs
from fanlight.content.sources.remote import Remote
from support.paths import write_files
from support.repositories import Repository
from support.servers import serve_app
from support.waiting import wait_until

# The first part is the same however the rest is encoded.
SECRET = "tok-0123456789"
TOKEN = f"{SECRET} /$(é)%s\\n'"
WRITTEN = quote(TOKEN, safe="")


@pytest.fixture
def repository(tmp_path):
    repository = Repository(tmp_path / "origin")
    repository.commit({"README.md": "Top", "docs/a.md": '--8<-- "../a.txt"', "a.txt": "One"})
    return repository


@pytest.fixture
def open_url(served, tmp_path):
    return lambda url, **more: served(DocsSettings(docs=url, cache_dir=tmp_path / "cache", **more))


def texts(docs):
    return [page.text for page in docs.pages]


def test_a_repository_is_its_own_project_and_new_commits_are_served(repository, open_url):
    docs = open_url(repository.url, refresh_seconds=0.05, no_watch=True)
    assert texts(docs) == ["One"]
    commit = repository.commit({"a.txt": "Two"})
    wait_until(lambda: texts(docs) == ["Two"])
    assert docs.snapshot.sources[0].summary.freshness.revision == commit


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


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


@contextmanager
def hosting(repository, login):
    """Serve the repository to this login, unless the host's `instead(request)` has a response."""
    host = SimpleNamespace(shown=set(), instead=lambda request: None)

    async def app(scope, receive, send):
        if scope["type"] == "http":
            request = Request(scope, receive)
            host.shown.add(shown := request.headers.get("authorization"))
            response = host.instead(request)
            if not response and shown != basic(login):
                response = Response("", 401, {"WWW-Authenticate": "Basic"})
            await (response or await repository.answer(request))(scope, receive, send)

    with serve_app(app) as host.url:
        host.with_login = lambda written: host.url.replace("://", f"://{written}@")
        yield host


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An operator whose git stores passwords, and lists each process that it starts in `trace`."""
    home = write_files(tmp_path / "home", {".gitconfig": "[credential]\nhelper = store\n"})
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_TRACE", str(home / "trace"))
    return home


@pytest.fixture
def leaks(home, tmp_path, caplog):
    """Return a function that names the files, or the log, that hold the token."""
    caplog.set_level(logging.DEBUG, "fanlight")

    def find():
        assert "git-remote-http" in (home / "trace").read_text()
        places = {file.name: file.read_bytes() for file in home.iterdir()}
        places |= {f: f.read_bytes() for f in (tmp_path / "cache").rglob("*") if f.is_file()}
        places["log"] = caplog.text.encode()
        return [name for name, content in places.items() if SECRET.encode() in content]

    return find


@pytest.mark.parametrize(
    ("written", "login"), [(f"me:{WRITTEN}", f"me:{TOKEN}"), (WRITTEN, f"{TOKEN}:")]
)
def test_a_token_is_in_no_arguments_file_or_log(
    repository, open_url, leaks, caplog, written, login
):
    with hosting(repository, login) as host:
        url = host.with_login(written) + "/docs.git"
        assert texts(open_url(url)) == ["One"]
        refusal = Response(f"{TOKEN} in {basic(login)} is revoked", 403, media_type="text/plain")
        host.instead = lambda request: "authorization" in request.headers and refusal
        assert texts(open_url(url)) == ["One"]
        host.instead = lambda request: Response("", 401, {"WWW-Authenticate": "Basic"})
        assert texts(open_url(url)) == ["One"]
    assert "*** in Basic *** is revoked" in caplog.text
    assert leaks() == []


@pytest.mark.parametrize("path", ["/", "/docs.git"])
def test_a_token_that_an_insteadof_rule_adds_is_as_safe(repository, open_url, home, leaks, path):
    with hosting(repository, f"me:{TOKEN}") as host:
        rule = f"url.{host.with_login(f'me:{WRITTEN}')}{path}.insteadOf", host.url + path
        repository.git("config", "--global", *rule)
        (home / "trace").unlink()
        assert texts(open_url(f"{host.url}/docs.git")) == ["One"]
    assert leaks() == [".gitconfig"]


@pytest.mark.parametrize("user", ["", "me@"])
def test_the_operators_own_helper_gives_the_password(repository, open_url, home, user):
    with hosting(repository, "me:mine") as host:
        (home / ".git-credentials").write_text(host.with_login("me:mine") + "\n")
        assert texts(open_url(host.url.replace("://", f"://{user}") + "/docs.git")) == ["One"]


@pytest.mark.parametrize("variable", ["GIT_ASKPASS", "SSH_ASKPASS"])
def test_no_program_prompts_for_a_password(repository, open_url, home, monkeypatch, variable):
    write_files(home, {"ask": '#!/bin/sh\ntouch "$HOME/asked"\n'})
    (home / "ask").chmod(0o700)
    monkeypatch.setenv(variable, str(home / "ask"))
    with hosting(repository, "me:mine") as host, pytest.raises(SetupError, match="Username"):
        open_url(f"{host.url}/docs.git")
    assert not (home / "asked").exists()


@pytest.mark.parametrize("after_login", [False, True])
def test_a_redirect_takes_the_token_to_no_other_host(repository, open_url, home, after_login):
    with hosting(repository, f"me:{TOKEN}") as host, hosting(repository, f"me:{TOKEN}") as other:

        def redirect(request):
            if "authorization" in request.headers or not after_login:
                return RedirectResponse(f"{other.url}{request.url.path}?{request.url.query}")
            return None

        host.instead = redirect
        with pytest.raises(SetupError) as refused:
            open_url(host.with_login(f"me:{WRITTEN}") + "/docs.git")
    assert other.shown == {None}
    assert SECRET not in str(refused.value)


def test_a_token_follows_a_repository_that_moved_on_its_host(repository, open_url, home):
    with hosting(repository, f"me:{TOKEN}") as host:
        moved = RedirectResponse("/new.git/info/refs?service=git-upload-pack")
        host.instead = lambda request: "old" in request.url.path and moved
        assert texts(open_url(host.with_login(f"me:{WRITTEN}") + "/old.git")) == ["One"]


@pytest.mark.parametrize(
    "url",
    [
        f"https://example.com/docs.git?private_token={SECRET}",
        f"https://me:{SECRET}/more@example.com/docs.git",
        f"https://me:{SECRET}#more@example.com/docs.git",
        f"https://{SECRET}/more@example.com/docs.git",
        f"https://me:{SECRET}%0Ahost=other@example.com/docs.git",
        f"ssh://me:{SECRET}@example.com/docs.git",
    ],
)
def test_a_token_that_git_would_show_is_refused_without_being_quoted(url):
    with pytest.raises(SetupError, match="A git URL") as refused:
        Remote.parse(url)
    assert SECRET not in str(refused.value)


def alter_unnoticeably(file):
    before = file.stat()
    file.write_text("Bad")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def corrupt_objects(tree):
    for file in (tree / ".git/objects").glob("??/*"):
        file.chmod(0o600)
        file.write_bytes(file.read_bytes()[:-4] + b"oops")


DAMAGE = {
    "deleted": lambda tree: (tree / "docs/a.md").unlink(),
    "altered": lambda tree: alter_unnoticeably(tree / "a.txt"),
    "added": lambda tree: write_files(tree, {"docs/b.md": "Bad", "docs/new/c.md": "Bad"}),
    "empty index": lambda tree: (tree / ".git/index").write_bytes(b""),
    "no index": lambda tree: (tree / ".git/index").unlink(),
    "corrupt objects": corrupt_objects,
    "corrupt config": lambda tree: (tree / ".git/config").write_text("["),
    "no repository": lambda tree: shutil.rmtree(tree / ".git"),
}


@pytest.mark.parametrize("kinds", [*DAMAGE, "altered, corrupt objects", "deleted, empty index"])
def test_a_damaged_clone_is_fetched_again(repository, open_url, tmp_path, kinds):
    open_url(repository.url)
    [tree] = tmp_path.glob("cache/git/*/tree")
    for kind in kinds.split(", "):
        DAMAGE[kind](tree)
    restarted = open_url(repository.url)
    assert (texts(restarted), restarted.stale) == (["One"], None)
    repository.git("-C", tree, "fsck")
    assert repository.git("-C", tree, "status", "--porcelain") == ""


@pytest.mark.parametrize("kind", ["altered", "corrupt objects"])
def test_what_is_left_of_a_clone_serves_while_its_host_is_away(
    repository, open_url, tmp_path, kind
):
    open_url(repository.url)
    shutil.rmtree(repository.folder)
    DAMAGE[kind](*tmp_path.glob("cache/git/*/tree"))
    assert texts(open_url(repository.url)) == ["One"]


def test_a_sound_clone_is_left_alone_and_its_submodules_are_not_fetched(
    repository, open_url, tmp_path
):
    library = Repository(tmp_path / "library")
    library.commit({"b.md": "Docs"})
    repository.git("-c", "protocol.file.allow=always", "submodule", "add", library.url, "docs/lib")
    repository.commit({})
    open_url(repository.url)
    [tree] = tmp_path.glob("cache/git/*/tree")
    written = (tree / ".gitmodules").stat().st_ctime_ns
    assert texts(open_url(repository.url)) == ["One"]
    assert (tree / ".gitmodules").stat().st_ctime_ns == written
    assert list((tree / "docs/lib").iterdir()) == []


@pytest.mark.parametrize(
    ("path", "parts"),
    [
        ("/g/o/r/-/tree/v2/site/docs?ref_type=heads", ("/g/o/r", "v2", "site/docs")),
        ("/o/tree/tree/main/tree/a", ("/o/tree", "main", "tree/a")),
        ("/o/r/tree/%40o/r%401.0#readme", ("/o/r", "@o", "r@1.0")),
        ("/o/r?tab=readme-ov-file#usage", ("/o/r", "HEAD", None)),
        ("/o/r.git?ref_type=heads#v1", ("/o/r.git", "v1", None)),
    ],
)
def test_an_address_from_a_browser_names_its_ref_and_path(path, parts):
    remote = Remote.parse(f"https://example.com{path}")
    assert (remote.url.removeprefix("https://example.com"), remote.ref, remote.folder) == parts


@pytest.mark.parametrize("ids", ["sha1", "sha256"])
def test_every_kind_of_ref_is_found_also_while_the_host_is_away(
    open_url, tmp_path, monkeypatch, ids
):
    monkeypatch.setenv("GIT_DEFAULT_HASH", ids)
    repository = Repository(tmp_path / "origin")
    monkeypatch.delenv("GIT_DEFAULT_HASH")
    repository.git("config", "uploadpack.allowFilter", str(ids == "sha1"))
    first = repository.commit({"docs/a.md": "First", "manual/a.md": "Manual"})
    repository.commit({"docs/a.md": "Tagged"})
    for tag in ("@acme/w@1.0.0", "release/2.x"):
        repository.git("tag", "--message=Tag", tag)
    repository.commit({"docs/a.md": "Last"})
    repository.git("branch", "release/2.x")
    endings = {
        "/tree/release/2.x/manual": "Manual",
        "/-/tree/release/2.x?ref_type=heads": "Last",
        "/-/tree/release/2.x/docs?ref_type=tags": "Tagged",
        "#@acme/w@1.0.0": "Tagged",
        f"#{first[:7]}": "First",
        f"/tree/{first}/docs": "First",
    }
    with hosting(repository, "me:mine") as host:
        url = host.with_login("me:mine") + "/o/r"
        assert {end: texts(open_url(url + end))[0] for end in endings} == endings
        with pytest.raises(SetupError, match="no single commit's id starts so"):
            open_url(f"{url}#00000000")
    assert texts(open_url(f"{url}/tree/release/2.x/manual")) == ["Manual"]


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
