"""However the docs got to a state, they are served as after a fresh build."""

import random
from contextlib import suppress

import pytest

from fanlight.capabilities import Failure
from fanlight.content.check import check_docs
from support.docs import Served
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
ROOTED = [line for line in LINES if "](/" in line]


class Author:
    """Mostly rewrites a page's text, and sometimes does anything else."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.heads = {path: self.random.choice(HEADS[:4]) for path in PATHS}
        self.rooted = {}
        self.marks = dict.fromkeys(PATHS, "")

    def text(self, path):
        words = " ".join(self.random.sample(WORDS, 2))
        if path.endswith(".rst"):
            return f"E\n=\n\n{words} :ref:`a:part`\n\n.. toctree::\n\n   a\n"
        # Other links from the root give every page its place anew, so most edits keep theirs.
        if path not in self.rooted or self.random.randrange(4) == 0:
            self.rooted[path] = self.random.sample(ROOTED, 2)
        lines = [*self.rooted[path], *self.random.sample(LINES[len(ROOTED) : -4], 2)]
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


def described(site, options):
    """All that a caller can learn of the docs. Scores are left out: removed words count in them."""

    def outcome(name, **arguments):
        with suppress(Failure):
            return site.call(name, **arguments)

    names = [*PATHS, "x", "/X", "title", "d", "c", "/C", "b"]
    pages = [page.id for page in site.pages]
    return {
        "names": [outcome("read", id=name) for name in names],
        "links": [
            [outcome(name, slug=page) for name in ("backlinks", "neighbors", "mentions")]
            for page in pages
        ],
        "text": site.get("/llms-full.txt").text,
        "etag": site.get("/llms-full.txt").headers["etag"],
        "files": [site.file(f"/{path}") for path in OTHERS],
        "prompts": outcome("listPrompts"),
        "skills": site.get("/.well-known/agent-skills/index.json").json(),
        "found": [set(site.search(word, limit=50)) for word in (*WORDS, "pu")],
        "missing": outcome("ask", question=" ".join(WORDS))["missing"],
        "report": check_docs(options).as_json(),
    }


@pytest.mark.parametrize("seed", range(2))
def test_any_changes_give_what_a_fresh_build_does(served, options_for, monkeypatch, tmp_path, seed):
    monkeypatch.setattr("fanlight.content.store.store.SETTLE_SECONDS", 0)
    author, layouts = Author(seed), set()
    options = options_for({path: author.text(path) for path in PATHS + OTHERS})
    site = served(options)
    for step in range(25):
        before = site.snapshot
        texts = [page.text for page in before.all_pages]
        for _ in range(author.random.choice([1, 1, 2])):
            author.change(options.docs)
        site.refresh()
        anew = options.model_copy(update={"cache_dir": tmp_path / f"cache-{step}"})
        with Served(anew) as fresh:
            assert described(site, options) == described(fresh, anew)
        assert site.stale is None
        assert [page.text for page in before.all_pages] == texts
        layouts.add(site.snapshot.sources[0].summary.layout)
    assert 5 <= len(layouts) <= 22, "some changes must keep the pages' places, and some not"
