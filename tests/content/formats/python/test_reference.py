import pytest

from fanlight.content.check import check_docs

PACKAGE = {
    "src/kettle/__init__.py": 'raise SystemExit("imported")\nfrom ._core import Kettle as Kettle',
    "src/kettle/_core.py": """
class Base:
    def rinse(self):
        "Rinse it."

class Kettle(Base):
    "Heats water."

    #: In litres.
    size: float = 1.5

    def __init__(self, size=1.5, /):
        self._pin = "SECRET"

    async def boil(self, degrees: int = 100, *, keep_warm=False) -> bool:
        '''Boil it.

        Args:
            degrees: How hot.
        '''

    def _descale(self):
        "Private."
""",
}
BOIL = "async def boil(degrees: int = 100, *, keep_warm=False) -> bool"


def outline(page):
    return [(heading.heading, heading.anchor) for heading in page.outline]


@pytest.mark.parametrize(
    "files",
    [
        {"docs/api.md": "::: kettle.Kettle", "docs/use.md": "[`boil`][kettle.Kettle.boil]"},
        {
            "docs/api.rst": ".. autoclass:: kettle.Kettle\n   :members:",
            "docs/use.rst": ":meth:`boil <kettle.Kettle.boil>`",
        },
    ],
)
def test_each_object_gets_a_section_from_source_that_is_not_run(served, project, files):
    site = served(project(PACKAGE | files))
    page = site.find("api")
    assert set(outline(page)) == {
        ("kettle.Kettle", "kettle.Kettle"),
        ("Kettle.boil", "kettle.Kettle.boil"),
        ("Kettle.size", "kettle.Kettle.size"),
    }
    for part in (BOIL, "class Kettle(size=1.5, /)", "- `degrees` (`int`): How hot.", "In litres."):
        assert part in page.text
    assert "SECRET" not in page.text
    assert f"[`boil`]({page.source_path}#kettle.Kettle.boil)" in site.find("use").text


@pytest.mark.parametrize(
    ("name", "text", "members"),
    [
        ("a.md", "::: kettle.Kettle\n    options:\n      members: [rinse]", ["rinse"]),
        ("a.md", "::: kettle.Kettle\n    options:\n      members: false", []),
        (
            "a.rst",
            ".. autoclass:: kettle.Kettle\n   :members:\n   :inherited-members:\n"
            "   :exclude-members: size",
            ["boil", "rinse"],
        ),
        ("a.rst", ".. currentmodule:: kettle\n.. autoclass:: Kettle", []),
    ],
)
def test_options_choose_the_members(served, project, name, text, members):
    page = served(project({**PACKAGE, f"docs/{name}": text})).pages[0]
    assert [anchor.split(".")[-1] for _, anchor in outline(page)] == ["Kettle", *members]


def test_an_edit_to_the_source_reaches_the_page(served, project):
    settings = project({**PACKAGE, "docs/a.md": "::: kettle.Kettle"})
    docs = served(settings)
    (settings.project / "src/kettle/_core.py").write_text('class Kettle:\n    "Sings."')
    docs.refresh()
    assert "Sings." in docs.pages[0].text


def test_what_cannot_be_found_or_parsed_is_reported(served, project):
    files = {"docs/index.md": "::: kettle.Pot\n\n::: bad.thing", "bad.py": "def ("}
    settings = project(PACKAGE | files)
    assert "*Not in these docs:* `kettle.Pot`" in served(settings).pages[0].text
    assert [problem.message for problem in check_docs(settings).omissions] == [
        "API reference left out: the project's source has no kettle.Pot",
        "API reference left out: Python cannot parse ../bad.py: line 1",
    ]


def test_a_typescript_comment_fills_in_its_link(served, project):
    source = "/**\n * Boils it.\n * @param n how hot\n */\nexport function boil(n) {}"
    files = {"docs/a.mdx": "[summary,params](docblock://boil.ts?token=boil)", "src/boil.ts": source}
    assert served(project(files)).pages[0].text == "Boils it.\n\n- `n` how hot"
