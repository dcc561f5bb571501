"""Where a definition comes from: imports, stubs, newer syntax and installed packages."""

import pytest

from fanlight.content.check import check_docs

MKDOCS = {"mkdocs.yml": "site_name: Loom\nplugins: [mkdocstrings]"}
IMPL = "".join(f"def {name}():\n    'Does it.'\n" for name in ("cut", "knot", "spin"))
INSTALLED = ".venv/lib/python3.12/site-packages"


@pytest.fixture
def page(served, project):
    """The page that some directives give, from a project's files."""
    return lambda text, files, name="a.md": served(project({f"docs/{name}": text, **files})).pages[
        0
    ]


def anchors(page):
    return [heading.anchor for heading in page.outline]


@pytest.mark.parametrize(
    ("init", "names"),
    [
        ("from ._impl import knot as knot, cut", "knot"),
        ("from ._impl import *\nfrom . import *", "cut knot spin"),
        ("from ._impl import *\n__all__ = ['cut']\n__all__.append('spin')", "cut spin"),
        ("from ._impl import *\n__all__ = []\n__all__.extend(['cut', 'knot'])", "cut knot"),
        ("from ._impl import *\n__all__ = ['cut', 'knot']\n__all__.remove('cut')", "knot"),
        ("from . import more\nfrom .more import *\n__all__ = [*more.__all__]", "spin"),
        ("if TYPE_CHECKING:\n    from ._impl import *\n__all__ = ['cut']", "cut"),
        ("from . import _impl\ntie = _impl.knot", "tie"),
    ],
)
def test_re_exports_have_the_name_that_users_import(page, init, names):
    more = "from ._impl import spin\n__all__ = ['spin']"
    files = {"loom/__init__.py": init, "loom/_impl.py": IMPL, "loom/more.py": more}
    assert anchors(page("::: loom", MKDOCS | files)) == [f"loom.{name}" for name in names.split()]


def test_a_stub_gives_the_signatures_and_its_source_the_text_and_defaults(page):
    stub = (
        "from typing import overload\n@overload\ndef add(rows: list) -> int: ...\n"
        "@overload\ndef add(*, name: str) -> str: ...\ndef cut(at: int = ...) -> None: ..."
    )
    source = "def add(*args, **kwargs):\n    'Adds.'\ndef cut(at=3):\n    'Cuts.'\n"
    text = page("::: loom", MKDOCS | {"loom.pyi": stub, "loom.py": source + IMPL[26:]}).text
    both = "@overload\ndef add(rows: list) -> int\n@overload\ndef add(*, name: str) -> str"
    for part in (f"{both}\n```\n\nAdds.", "def cut(at: int = 3) -> None\n```\n\nCuts.", "def knot"):
        assert part in text


def test_the_syntax_of_newer_pythons_is_read(page):
    source = '''
def first[
    T: (int, str) = int,  # It's a comment]
    *Ts,
](items: list[T]) -> T:
    """Unlike:

    def other[U](): ...
    """
    try:
        return f"{items["a"]:#x} {{ {
            1}" + t"{items!r}"
    except KeyError, IndexError:
        pass

#: Two of them.
type Pair[T] = tuple[T, T]

class Box[**P](Base):
    "Holds."
'''
    text = page("::: loom", MKDOCS | {"loom.py": source}).text
    for part in (
        "def first[T: (int, str) = int, *Ts](items: list[T]) -> T",
        "def other[U](): ...",
        "type Pair[T] = tuple[T, T]\n```\n\nTwo of them.",
        "class Box[**P]\n",
    ):
        assert part in text


def test_a_broken_module_costs_only_its_own_objects(served, project):
    init = "from .bad import a as a\nfrom .good import cut as cut"
    files = {"loom/__init__.py": init, "loom/bad.py": "def (", "loom/good.py": IMPL}
    settings = project(files | {"docs/a.md": "::: loom"})
    assert anchors(served(settings).pages[0]) == ["loom.cut"]
    (omission,) = check_docs(settings).omissions
    assert omission.message.endswith("Python cannot parse ../loom/bad.py: line 1")


VENV = {
    ".gitignore": ".venv",
    ".venv/pyvenv.cfg": "",
    f"{INSTALLED}/frame/__init__.py": "class Frame:\n    def stand(self):\n        'Stands.'",
    "loom.py": "from frame import Frame\nclass Loom(Frame):\n    def weave(self): 'Weaves.'",
}


@pytest.mark.parametrize(("stop", "members"), [("", ["stand", "weave"]), ("Frame", ["weave"])])
def test_members_are_inherited_from_the_projects_environment(page, stop, members):
    found = page(f".. autoclass:: loom.Loom\n   :inherited-members: {stop}", VENV, "a.rst")
    assert anchors(found) == ["loom.Loom", *(f"loom.Loom.{name}" for name in members)]


def test_an_upgrade_of_an_installed_base_reaches_the_page(served, project):
    settings = project(VENV | {"docs/a.rst": ".. automethod:: loom.Loom.stand"})
    docs, file = served(settings), settings.project / INSTALLED / "frame/__init__.py"
    file.write_text(file.read_text().replace("Stands.", "Stands firm."))
    docs.refresh()
    assert "Stands firm." in docs.pages[0].text


def test_the_rest_of_an_environment_stays_unreadable(served, project):
    secrets = [".env.py", ".venv/bin/a.py", f"{INSTALLED}/a.txt", f"{INSTALLED}/.a/b.py"]
    secrets += [".other/lib/python3.12/site-packages/a.py"]
    names = [*secrets, f"{INSTALLED}/link.py", f"{INSTALLED}/../../../bin/a.py"]
    text = "".join(f".. literalinclude:: ../{name}\n" for name in names) + ".. autodata:: link.A"
    settings = project(VENV | dict.fromkeys(secrets, "A = 'SECRET'") | {"docs/a.rst": text})
    (settings.project / INSTALLED / "link.py").symlink_to(settings.project / ".env.py")
    text = served(settings).pages[0].text
    assert (text.count("Not in these docs"), "SECRET" in text) == (len(names) + 1, False)


def test_installed_source_is_no_download_when_the_project_is_the_docs_folder(served, project):
    link = f"[a]({INSTALLED}/frame/__init__.py)\n\n::: loom.Loom.stand"
    settings = project(VENV | {"a.md": link})
    site = served(settings.model_copy(update={"docs": settings.project}))
    assert "Stands." in site.pages[0].text
    assert site.get(f"/{INSTALLED}/frame/__init__.py").status_code == 404


def test_scoped_and_relative_references_become_links(page):
    source = """
def weave(): "Weaves."
class Loom:
    "See [it][.start]."
    def start(self): "Before [weaving][weave] and [`stop`][], not `[a][stop]`."
    def stop(self): "Ends [it][..]."
"""
    options = "\n    options: {scoped_crossrefs: true, relative_crossrefs: true}"
    text = page(f"::: loom{options}", MKDOCS | {"loom.py": source}).text
    for part in (
        "See [it](#loom.Loom.start).",
        "[weaving](#loom.weave) and [`stop`](#loom.Loom.stop), not `[a][stop]`.",
        "Ends [it](#loom.Loom).",
    ):
        assert part in text


LIBRARY = {
    "loom/__init__.py": "from ._parts import Loom, Reed, PASSWORD\nimport os",
    "loom/_parts.py": '''
PASSWORD = "SECRET"

class _Frame:
    def stand(self):
        """Stand, unlike :meth:`Reed.beat`. See :ref:`the guide <guide>`::

            loom.stand()

        :param firm: Whether to ``lock`` it.
        """

class Loom(_Frame):
    def __init__(self, width: int):
        self.width = width
    def __repr__(self): ...

class Reed(Loom):
    def beat(self):
        "Left open:\\n\\n```"
    @util.cached_property
    def dents(self) -> int: ...
''',
}


def test_with_no_generator_a_module_gives_all_that_it_offers(served, project):
    files = {"docs/a.md": "::: loom", "docs/b.rst": ":meth:`loom.Reed.stand`"}
    site = served(settings := project(LIBRARY | files))
    found = site.find("a")
    names = "Loom Loom.stand Loom.width PASSWORD Reed Reed.beat Reed.dents"
    assert anchors(found) == [f"loom.{name}" for name in names.split()]
    for part in (
        "unlike [`Reed.beat()`](#loom.Reed.beat). See the guide:\n\n```python\nloom.stand()\n```",
        "- `firm`: Whether to `lock` it.",
        "```python\nwidth: int\n```",
        "```python\ndents: int\n```",
        "It also has the members of [`Loom`](#loom.Loom)",
    ):
        assert part in found.text
    assert "SECRET" not in found.text
    assert not check_docs(settings).faulty


def test_a_base_that_many_classes_share_is_described_once(page):
    heirs = "".join(f"class {name}(_Base): ...\n" for name in "ABCD")
    files = {"loom.py": f"class _Base:\n    def oil(self): ...\n{heirs}"}
    found = page("::: loom\n\n[oil][loom.C.oil]", files)
    assert anchors(found) == [f"loom.{name}" for name in (*"ABCD", "_Base", "_Base.oil")]
    assert found.text.strip().endswith("[oil](#loom._Base.oil)")
