"""The docs that are added from a release's source archive, or its tag."""

import pytest

from fanlight.content.sources.git import GitSource
from fanlight.content.sources.packages import repositories
from fanlight.content.sources.packages.repositories import repository_at
from support.packages import install, install_npm, metadata
from support.paths import write_files
from support.repositories import Repository
from support.waiting import wait_until

DOCS = {
    "mkdocs.yml": "exclude_docs: plans.md",
    "docs/use.md": '# Use\n\nStack the pots.\n\n--8<-- "examples/stack.py"',
    "docs/plans.md": "Secret",
    "examples/stack.py": "stack(shelves=3)",
}
URL = "https://example.com/ada/loom"


@pytest.fixture
def kiln_shop(shop):
    install(shop, "kiln", "1.0", {"kiln.py": "def fire(): ..."}, readme="Fires pots.")
    return write_files(shop, {"requirements.txt": "kiln"})


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """A local one that stands in for `URL`. `public_only` notes what each fetch was asked."""
    local = Repository(tmp_path / "repository")
    local.public_only = set()

    class Local:
        def __init__(self, own, *more):
            own = own.model_copy(update={"location": own.location.replace(URL, local.url)})
            assert own.location.startswith("file:")
            self._source = GitSource(own, *more)
            self.open = self._source.open

        def fetch(self):
            local.public_only.add(self.public_only)
            self._source.fetch()

    monkeypatch.setattr(repositories, "GitSource", Local)
    return local


def settled(site, name):
    wait_until(lambda: "not fetched yet" not in str(site.sources()))
    return site.sources()[name]


def test_the_start_needs_no_index_and_its_docs_are_added_later(kiln_shop, registry, open_site):
    registry.add_sdist("kiln", "1.0", DOCS)
    registry.add_sdist("kiln", "2.0", {"docs/use.md": "Too new."})
    registry.is_down = True
    site = open_site(deps=kiln_shop, package_docs="registry", refresh_seconds=0.1)
    assert site.search("fire pots")
    assert settled(site, "kiln")["missing"] == [
        "docs from its source archive: pip's index answers with status 503"
    ]
    assert site.stale is None

    registry.is_down = False
    wait_until(lambda: site.search("stack"))
    assert "stack(shelves=3)" in site.find("/kiln/docs/use").text
    assert site.search("secret") == []
    site.close()
    registry.reset()
    source = open_site(deps=kiln_shop, package_docs="registry").sources()["kiln"]
    assert source["parts"]["docs"] == "the source archive kiln-1.0.tar.gz"
    assert (source["missing"], registry.requests) == ([], [])


def test_a_strangers_package_of_the_same_name_adds_nothing(kiln_shop, registry, open_site):
    other = metadata("kiln", "1.0").replace("Tools", "Toys")
    registry.add_sdist("kiln", "1.0", DOCS | {"PKG-INFO": other})
    assert settled(open_site(deps=kiln_shop, package_docs="repository"), "kiln")["missing"] == [
        "docs from its source archive: the index has another package of this name",
        "docs from its repository: the package names none that is public and has an https address",
    ]


def test_docs_come_from_the_tag_of_the_installed_version(shop, repository, open_site):
    repository.commit(DOCS)
    repository.git("tag", "v1.0.0")
    repository.commit({"docs/use.md": "Too new."})
    repository.git("branch", "v1.1.0")
    install_npm(shop, "loom", "1.0.0", {}, repository={"url": f"git+{URL}"})
    write_files(shop, {"package.json": '{"dependencies": {"loom": "1"}}'})
    site = open_site(deps=shop, package_docs="repository")
    assert settled(site, "loom")["parts"] == {"docs": f"the tag v1.0.0 of {URL}"}
    assert site.search("stack") == ["loom/docs/use.md"]
    assert repository.public_only == {True}

    install_npm(shop, "loom", "1.1.0", {}, repository=URL)
    site.refresh()
    assert site.search("stack") == []
    missing = settled(site, "loom")["missing"]
    assert f"docs from its repository: {URL} has no tag for 1.1.0" in missing


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("ada/loom", ("https://github.com/ada/loom", "")),
        ("git+ssh://git@github.com/ada/loom.git", ("https://github.com/ada/loom.git", "")),
        ("https://github.com/ada/loom/tree/main/js/a", ("https://github.com/ada/loom", "js/a")),
        ("https://gitlab.com/a/b/c/-/issues", ("https://gitlab.com/a/b/c", "")),
        *((written, None) for written in ("http://example.com/a", "ssh://example.com/a")),
        *((written, None) for written in ("file:///a/b", "/a/b", "../a", "ext::sh -c a")),
        *((f"https://{host}/a", None) for host in ("localhost", "127.0.0.1", "example.com:8443")),
        ("https://ada:token@example.com/a", None),
    ],
)
def test_only_a_plain_https_address_is_taken_from_metadata(written, expected):
    assert repository_at(written) == expected
