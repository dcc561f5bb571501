"""However the docs got to a state, their snapshot is that of a fresh build."""

import random
import tempfile

import pytest

from fanlight.content.library import builder, shelf, working_index
from fanlight.content.library.service import Library
from fanlight.content.pages.page import Page
from support.paths import write_files

PATHS = [
    *("index.md", "a.md", "a/index.md", "a/b.md", "01-c.md", "changelog.md", "glossary/term.md"),
    *("v1/d.md", "v2/d.md", "v1/old.md", "de/a.md", "SUMMARY.md", "tool/SKILL.md", "e.rst"),
]
OTHERS = ["logo.png", "a/logo.png", "part.txt"]
WORDS = ["walrus", "walnut", "narwhal", "penguin", "puffin", "otter"]
HEADS = ["", "# D\n", "# Title\n", "---\naliases: [x]\n---\n", "---\nlang: de\n---\n"]
HEADS += ["---\nkind: prompt\n---\n", "---\ndraft: true\n---\n"]
LINES = [
    *(f"[to](/{path})" for path in PATHS),
    *(
        "[to](/docs/a)",
        "[to](/docs/d)",
        "[to](/docs/gone)",
        "[to](/x)",
        "[to](/c)",
        "[to](/latest/d)",
    ),
    *("[[Title]]", "![[b]]", "[terms](g)", "![](logo.png)", "[to](spot)", "## Part", "## Other"),
    *('--8<-- "a/b.md"', '--8<-- "part.txt"', "(spot)=\n## Spot", "{ref}`spot`", "{ref}`a:part`"),
    "{doc}`/a`",
]


class Author:
    """Mostly rewrites a page's text, and sometimes does anything else."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.heads = {path: self.random.choice(HEADS[:4]) for path in PATHS}
        self.marks = dict.fromkeys(PATHS, "")

    def text(self, path):
        words = " ".join(self.random.sample(WORDS, 2))
        if path.endswith(".rst"):
            return f"E\n=\n\n{words} :ref:`a:part`\n\n.. toctree::\n\n   a\n"
        lines = self.random.sample(LINES[:-4], 3)
        return "\n\n".join([self.heads.get(path, ""), words, *lines, self.marks.get(path, "")])

    def change(self, root):
        present = sorted(path for path in PATHS + OTHERS if (root / path).exists())
        path, other = self.random.choice(present), self.random.choice(PATHS + OTHERS)
        match self.random.randrange(12):
            case 0 if path != "index.md":
                return (root / path).unlink()
            case 1 if path != "index.md":
                return (root / path).replace(root / other)
            case 2 | 3:
                path = other
            case 4:
                self.heads[path] = self.random.choice(HEADS[: -1 if path == "index.md" else None])
            case 5:
                self.marks[path] = self.random.choice(LINES[-4:])
        return write_files(root, {path: self.text(path)})


def described(snapshot):
    """All that it tells. A page that is not one of its own, but a stale copy, is a KeyError."""
    routes = {page: page.route_path for page in snapshot.pages}

    def plain(value):
        if isinstance(value, Page):
            return routes[value]
        if isinstance(value, dict):
            return plain(list(value.items()))
        if isinstance(value, set):
            return sorted(map(plain, value))
        return list(map(plain, value)) if isinstance(value, list | tuple) else value

    graph, versions, index = snapshot.graph, snapshot.versions, snapshot.index
    names = [*PATHS, "x", "/X", "title", "d", "c", "/C", "b"]
    return plain(
        {
            "pages": [
                (
                    (repr(page), page.document, graph.outgoing[page], graph.incoming[page]),
                    (versions.copies(page), versions.newer_than(page)),
                    snapshot.translations.copies(page),
                    [snapshot.resolver.resolve(page, link) for link in page.document.links],
                    list(snapshot.mentions(page)),
                )
                for page in snapshot.pages
            ],
            "names": [(snapshot.names.find(n), snapshot.names.first_in(f"/{n}")) for n in names],
            "sets": (graph.partials, versions.outdated, versions.changelogs),
            "files": (snapshot.assets, snapshot.sections, snapshot.clashes, snapshot.digest),
            "prompts": [(prompt.name, prompt.page) for prompt in snapshot.prompts],
            "skills": [(name, s.files, s.prompt.page) for name, s in snapshot.skills.items()],
            "problems": [[*volume.faults(), *volume.omissions()] for volume in snapshot.volumes],
            "words": [(index.pages_with_word(w), index.chunks_with_stem(w)) for w in WORDS],
            "completions": (index.words_starting("p", 20), index.chunk_count),
        }
    )


def found(library):
    return [{hit.page.id for hit in library.search(word, 50).hits} for word in WORDS]


@pytest.fixture(autouse=True)
def _no_pause(monkeypatch):
    monkeypatch.setattr(shelf, "_SETTLE_SECONDS", 0)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The system's temporary folder, for docs that count as large."""
    monkeypatch.setattr(builder, "CACHED_FROM_BYTES", 0)
    monkeypatch.setattr(tempfile, "tempdir", str(folder := tmp_path / "scratch"))
    folder.mkdir()
    return folder


@pytest.mark.parametrize("seed", range(2))
def test_any_changes_give_the_snapshot_of_a_fresh_build(options_for, scratch, monkeypatch, seed):
    monkeypatch.setattr(working_index, "_MOST_RECENT", 3)
    author = Author(seed)
    options = options_for({path: author.text(path) for path in PATHS + OTHERS})
    library, reused = Library(options), 0
    for _ in range(25):
        before = library.snapshot
        told = described(before)
        for _ in range(author.random.choice([1, 1, 2])):
            author.change(options.docs)
        library.refresh()
        with monkeypatch.context() as patch:
            patch.setattr(builder, "CACHED_FROM_BYTES", float("inf"))
            fresh = Library(options)
        assert described(library.snapshot) == described(fresh.snapshot)
        assert (found(library), library.stale) == (found(fresh), None)
        assert described(before) == told
        reused += bool(set(before.pages) & set(library.snapshot.pages))
    assert reused >= 5
    assert described(Library(options).snapshot) == described(fresh.snapshot)


def test_an_edit_leaves_the_cache_alone_and_its_own_index_goes_at_the_end(options_for, scratch):
    write_files(scratch, {"fanlight-index-killed/owner": "", "fanlight-index-killed/pages/a": ""})
    options = options_for({"a.md": "walrus", "b.md": "otter"})
    libraries = Library(options), Library(options)
    cached = {file: file.read_bytes() for file in options.cache_dir.rglob("current/**/*.*")}
    for word in "narwhal", "puffin":
        write_files(options.docs, {"a.md": word})
        for library in libraries:
            library.refresh()
            assert [hit.page.title for hit in library.search(word, 5).hits] == ["A"]
            assert library.search("walrus", 5).missing == ["walrus"]
    assert cached == {file: file.read_bytes() for file in cached} != {}
    assert [copy.stat().st_mode & 0o777 for copy in scratch.iterdir()] == [0o700, 0o700]
    for library in libraries:
        library.close()
    assert list(scratch.iterdir()) == []


def test_edits_are_served_without_a_temporary_folder(options_for, scratch):
    options = options_for({"a.md": "walrus", "b.md": "otter"})
    library = Library(options)
    scratch.rmdir()
    write_files(options.docs, {"a.md": "narwhal"})
    library.refresh()
    assert [hit.page.title for hit in library.search("narwhal", 5).hits] == ["A"]
