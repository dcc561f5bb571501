"""Nothing public leads to a private address. Here 127.0.0.2 plays the public internet."""

import socket
import ssl

import pytest
import trustme

from fanlight.capabilities.errors import SetupError
from fanlight.content.progress import Progress
from fanlight.content.settings import DocsSettings
from fanlight.content.sources import hosts
from fanlight.content.sources.kinds import SourceList
from fanlight.content.sources.web import source as web
from support.paths import write_files
from support.repositories import Repository
from support.sites import Answer, fake_resolver, html, redirect, sitemap

PUBLIC, PRIVATE = "127.0.0.2", "127.0.0.1"


@pytest.fixture
def names(monkeypatch):
    names = {"docs.test": [PUBLIC], "inner.test": [PRIVATE]}
    monkeypatch.setattr(socket, "getaddrinfo", fake_resolver(names))
    for module in (hosts, web):
        monkeypatch.setattr(module, "is_public", lambda address: address == PUBLIC)
    return names


@pytest.fixture
def inner(host, names):
    return host({"/": html("Inner")})


@pytest.fixture
def tls(tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("docs.test", "localhost").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    for name in ("SSL_CERT_FILE", "GIT_SSL_CAINFO"):
        monkeypatch.setenv(name, str(tmp_path / "ca.pem"))
    return context


@pytest.fixture
def fetch(tmp_path):
    def files(location, public_only=False):
        settings = DocsSettings(docs=location, cache_dir=tmp_path / "cache")
        [source] = SourceList(settings, Progress()).fixed
        source.public_only = public_only
        source.fetch()
        with source.open() as folder:
            return folder.entries("")

    return files


def test_which_addresses_are_public():
    public = ["93.184.215.14", "2606:4700::1", "::ffff:93.184.215.14", "64:ff9b::5db8:d70e"]
    private = "127.0.0.1 0.0.0.0 10.0.0.1 172.16.0.1 192.168.0.1 169.254.0.1 100.64.0.1 224.0.0.1"
    private += " 192.0.0.100 :: ::1 fe80::1%lo fd00::1 fec0::1 ff0e::1 ::ffff:127.0.0.1 ::7f00:1"
    private += " 64:ff9b::a00:1 2002:7f00:1::"
    assert list(filter(hosts.is_public, public + private.split())) == public


def test_links_sitemaps_and_redirects_lead_to_no_private_address(host, inner, fetch):
    pages = {
        "/robots.txt": f"Sitemap: {inner.url}/sitemap.xml",
        "/sitemap.xml": sitemap(f"{inner.url}/more.xml", "/own.xml", of="sitemap"),
        "/own.xml": sitemap(f"{inner.url}/", "/"),
        "/llms.txt": f"- [A]({inner.url}/a.md)\n- [B]({inner.url}/llms.txt)",
        "/objects.inv": redirect(inner.url),
        "/info/refs": redirect(f"{inner.url}/info/refs?service=git-upload-pack"),
        "/": html("Home", inner.url, "moved", "refresh"),
        "/moved": redirect(inner.url),
        "/refresh": f'<meta http-equiv="refresh" content="0; url={inner.url}">',
    }
    assert fetch(host(pages, host=PUBLIC).url) == [".git", "index.html"]
    assert inner.connections == 0


@pytest.mark.parametrize("path", ["/", "/robots.txt"])
@pytest.mark.parametrize("name", [PRIVATE, "inner.test", "127.1"])
@pytest.mark.parametrize("start", [PUBLIC, PRIVATE])
def test_a_site_cannot_move_to_a_private_address(host, inner, fetch, path, name, start):
    site = host({path: redirect(f"http://{name}:{inner.port}/")}, host=start)
    with pytest.raises(SetupError, match=f"{name} is a private address"):
        fetch(f"web:{site.url}")
    assert inner.connections == 0


def test_the_address_that_was_checked_is_the_one_connected_to(host, inner, names, tls, fetch):
    host({"/": html("Home", "a"), "/a": html("A")}, host=PUBLIC, port=inner.port, tls=tls)
    answers = iter([[PUBLIC], [PUBLIC]])
    names["docs.test"] = lambda: next(answers, [PRIVATE])
    location = f"web:https://docs.test:{inner.port}"
    assert fetch(location) == [".git", "a", "index.html"]
    with pytest.raises(SetupError, match="is a private address"):
        fetch(location)  # A name that was public is never taken for the operator's own.
    names["both.test"], names["other.test"] = [PUBLIC, PRIVATE], [PUBLIC]
    with pytest.raises(SetupError, match="is a private address"):
        fetch(f"web:https://both.test:{inner.port}")
    with pytest.raises(SetupError, match=r"(?i)certificate"):
        fetch(f"web:https://other.test:{inner.port}")
    assert inner.connections == 0


def test_a_callers_source_reaches_nothing_private_not_even_in_the_cache(inner, fetch, tmp_path):
    repository = Repository(tmp_path / "origin")
    repository.commit({"a.md": "A"})
    named = f"inner.test:{inner.port}"
    assert fetch(f"web:http://{named}") == [".git", "index.html"]
    assert fetch(repository.url) == [".git", "a.md"]
    inner.connections = 0
    refusals = {
        f"web:http://{named}": "is a private address",
        f"https://{named}/a": "is a private address",
        f"https://{named}/a.git": "is a private address",
        f"http://{PUBLIC}:{inner.port}/a.git": "must have the form https",
        f"ssh://{named}/a.git": "must have the form https",
        repository.url: "must have the form https",
        repository.folder: "must be a public address",
    }
    for location, cause in refusals.items():
        with pytest.raises(SetupError, match=cause):
            fetch(location, public_only=True)
    assert inner.connections == 0
    settings = DocsSettings(docs=repository.url, cache_dir=tmp_path / "cache")
    [source] = SourceList(settings, Progress()).fixed
    source.public_only = True
    assert source.revision is None


def test_a_callers_git_is_pinned_and_has_nothing_of_the_operators(
    host, inner, names, tls, fetch, tmp_path, monkeypatch
):
    repository = Repository(tmp_path / "origin")
    repository.commit({"a.md": "A"})
    site = host({}, host=PUBLIC, port=inner.port, tls=tls)
    site.add_repository(repository, "/open.git")
    # Git's own look-up of this name would give the private server.
    names["localhost"], url = [PUBLIC], f"https://localhost:{site.port}"
    logins = set()

    def ask_for_login(request):
        logins.add(request.headers.get("authorization"))
        return Answer(status=401, headers={"WWW-Authenticate": "Basic"})

    site.pages["/locked.git/info/refs"] = ask_for_login
    target = f"https://{PRIVATE}:{inner.port}/a.git/info/refs?service=git-upload-pack"
    site.pages["/moved.git/info/refs"] = redirect(target)
    home = {
        ".gitconfig": f'[credential]\nhelper = store\n[url "{inner.url}"]\ninsteadOf = {url}/open',
        ".git-credentials": url.replace("://", "://me:mine@") + "\n",
        ".netrc": "machine localhost login me password mine\n",
    }
    monkeypatch.setenv("HOME", str(write_files(tmp_path / "home", home)))
    monkeypatch.setenv("https_proxy", inner.url)
    assert fetch(f"{url}/open.git", public_only=True) == [".git", "a.md"]
    for name, cause in (("locked", "Username"), ("moved", "302")):
        with pytest.raises(SetupError, match=cause):
            fetch(f"{url}/{name}.git", public_only=True)
    assert (logins, inner.connections) == ({None}, 0)
