"""A name is looked up as a name, by `search`, `ask` and `read`."""

import pytest

from fanlight.content.failures import AmbiguousPage, ResourceNotFound

pytestmark = pytest.mark.usefixtures("retriever")

SOURCE = """
class Pot:
    "A pot."
    def pot_dump(self):
        "Give the fields, with nested values copied and private ones left out."
    def pot_dump_json(self):
        "Like kiln.Pot.pot_dump, but pot_dump the pot as JSON."
    def glaze(self):
        "Coat it."
    def cool(self):
        "Wait."

class Tile:
    "A tile."
    def glaze(self):
        "Dip it."
    def fire(self):
        "Fire, fire and fire it."

def fire(cone):
    "Start a run."
"""
TALK = "Use {0}. Without {0} there is no {0}, so keep {0} at hand.\n\n"
NAMES = ["kiln.Pot.pot_dump", "fire", "--dry-run", "KILN_HOME", "E1042", "peak_heat", "kilns.Vent"]
FILES = {
    "kiln.py": SOURCE,
    "api.md": "# API\n\n::: kiln.Pot\n\n::: kiln.Tile\n\n::: kiln.fire",
    "cli.md": "# Commands\n\n## -v\n\nMore words.\n\n## -V\n\nThe version.\n\n"
    "## `-n`, `--dry-run` [LEVEL]\n\nPretend.\n\n## KILN_HOME\n\nA folder.\n\n"
    "## Too hot (E1042)\n\nOpen the lid.\n\n## Options\n\n| Key | Use |\n|---|---|\n"
    "| `peak_heat` | The top |\n",
    "vent.md": "---\ntitle: kilns.Vent\n---\n\nLets air out.",
    "cooling.md": "# Cooling\n\nLet it cool slowly.",
    "changelog.md": "# Changes\n\n## `peak_heat`\n\nAdded.",
    "talk.md": "# Talk\n\n" + "".join(map(TALK.format, NAMES)),
}


@pytest.fixture
def site(load):
    return load(FILES)


def test_a_name_finds_its_definition_first(site):
    wanted = {
        "kiln.Pot.pot_dump": "/api#kiln.Pot.pot_dump",
        "Pot.pot_dump": "/api#kiln.Pot.pot_dump",
        "`pot_dump()`": "/api#kiln.Pot.pot_dump",
        "kiln.models.Pot.pot_dump": "/api#kiln.Pot.pot_dump",
        "fire": "/api#kiln.fire",
        "Tile.fire": "/api#kiln.Tile.fire",
        "--dry-run": "/cli#-n---dry-run-level",
        "-V": "/cli#-v-1",
        "KILN_HOME": "/cli#kiln_home",
        "E1042": "/cli#too-hot-e1042",
        "peak_heat": "/cli#options",
        "kilns.Vent": "/vent#",
        "cool": "/cooling#cooling",  # A plain word is a topic before it is a method.
    }
    firsts = {name: site.call("search", query=name)["matches"][0] for name in wanted}
    assert {name: f"{m['url']}#{m['section']['anchor']}" for name, m in firsts.items()} == wanted


def test_a_question_that_holds_a_name_is_answered_with_its_definition(site):
    asked = site.call("ask", question="What does Pot.pot_dump leave out?", maxChars=1000)
    assert "private ones left out" in asked["answer"]


def test_a_definition_opens_the_answer_without_the_rest_of_its_page(load):
    others = "".join(f"## `kiln.part{n}`\n\nPart {n}.\n\n" for n in range(20))
    page = f"{others}## `kiln.fire`\n\nWithin limits.\n\n## `kiln.Limits`\n\nHow hot."
    asked = load({"api.md": page}).call("ask", question="What is kiln.Limits?")
    assert [source["quote"] for source in asked["sources"]] == ["How hot.", "Within limits."]


def test_a_name_is_not_taken_for_a_title_with_the_same_letters(load):
    site = load(
        {"a.md": "# `kiln.Pot`\n\nA class.", "b.md": "# B\n\n## `kiln.pot`\n\nThe one in use."}
    )
    assert [site.call("read", id=name)["routePath"] for name in ("kiln.Pot", "kiln.pot")] == [
        "/a",
        "/b",
    ]


def test_read_takes_a_name(site):
    read = site.call("read", id="kiln.fire")
    assert (read["section"]["anchor"], read["text"].count("#")) == ("kiln.fire", 3)
    assert read["text"].strip().endswith("Start a run.")
    assert "Pretend." in site.call("read", id="--dry-run")["text"]
    with pytest.raises(ResourceNotFound):
        site.call("read", id="other.glaze")


def test_a_name_with_two_definitions_gives_candidates_that_read_takes(site):
    with pytest.raises(AmbiguousPage) as raised:
        site.call("read", id="glaze")
    texts = [site.call("read", id=each)["text"].split()[-2] for each in raised.value.candidates]
    assert texts == ["Coat", "Dip"]


def test_headings_that_differ_only_in_case_are_two_sections(site):
    texts = [site.call("read", id="cli", section=flag)["text"] for flag in ("-v", "-V")]
    assert texts == ["## -v\n\nMore words.\n\n", "## -V\n\nThe version.\n\n"]


def test_an_edit_moves_a_definition(site):
    (site.gateway.settings.docs / "cli.md").write_text("# Commands\n\n## KILN_DIR\n\nA folder.")
    site.refresh()
    assert site.call("read", id="KILN_DIR")["text"] == "## KILN_DIR\n\nA folder."
    with pytest.raises(ResourceNotFound):
        site.call("read", id="KILN_HOME")


LINKED = {
    "index.rst": "Kiln\n====\n\nSee :term:`soak`.\n",
    "glossary.rst": ".. glossary::\n\n   soak\n      Hold.\n\n   cone\n      Gauge.\n",
    "setup.md": "# Setup\n\nAt the root.",
    "c#.md": "# Sharp\n\nIntro.\n\n## Md\n\nNot this.",
    "a/index.md": "# A\n\n[s](./setup.md), [t](setup.md#tools), [up](../b/index.md#two), "
    "[[Setup#Tools]], [own](#here), [x](./more.md)\n\n## Here\n\nIn A.",
    "a/setup.md": '# Setup\n\nIn A.\n\n## Tools\n\nA saw.\n\n<a id="one"></a>First.\n\n'
    '<a id="two"></a>Second.\n\n<a id="label"></a>\n\n## End\n\nLast.',
    "a/more.md": "# More of A",
    "b/index.md": "# B\n\n[x](./more.md)\n\n## Two\n\nIn B.",
    "b/more.md": "# More of B",
}


def test_read_takes_any_link_that_a_page_prints(load):
    site = load(LINKED)
    assert "(glossary.rst#term-soak)" in site.call("read", id="/")["text"]
    endings = {
        "glossary.rst#term-soak": "Hold.",
        "./setup.md": "Last.",
        "setup.md": "root.",
        "setup.md#tools": '<a id="label"></a>',
        "../b/index.md#two": "In B.",
        "[[Setup#Tools]]": '<a id="label"></a>',
        "#here": "In A.",
        "/a/setup#one": "First.",
        "/a/setup#label": "Last.",
        "/a/setup#gone": "Last.",
        "c#.md": "Not this.",
    }
    texts = {link: site.call("read", id=link)["text"].strip() for link in endings}
    assert {link: text[-len(endings[link]) :] for link, text in texts.items()} == endings
    wholes = [link for link, text in texts.items() if text.startswith("# ")]
    assert wholes == ["./setup.md", "setup.md", "/a/setup#gone", "c#.md"]


def test_a_relative_link_that_two_pages_print_needs_its_page(load):
    site = load(LINKED)
    with pytest.raises(AmbiguousPage) as raised:
        site.call("read", id="./more.md")
    assert raised.value.candidates == ["docs://a/more", "docs://b/more"]
    with pytest.raises(AmbiguousPage):
        load(LINKED | {"setup.md": "# Setup\n\n## Tools"}).call("read", id="setup.md#tools")
    assert site.call("read", id="./more.md", **{"from": "/b"})["title"] == "More of B"
    assert site.call("read", id="setup.md", **{"from": "/a"})["id"] == "docs://a/setup"
