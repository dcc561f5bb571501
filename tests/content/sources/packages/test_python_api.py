"""Where each object of a Python package is described."""

import pytest

from support.packages import install, install_npm
from support.paths import write_files


@pytest.fixture
def kiln(shop, open_site):
    def start(files, **options):
        install(shop, "kiln", "1", files, readme="Pots.")
        return open_site(deps=write_files(shop, {"requirements.txt": "kiln"}), **options)

    return start


def headings(site, route):
    return [entry.heading for entry in site.find(route).outline if entry.level > 1]


def place(site, name):
    return site.call("read", id=name)["routePath"]


def test_a_name_from_another_package_is_described_as_its_own(shop, kiln):
    install(shop, "oven", "1", {"oven/__init__.py": "", "oven/info.pyi": "class Info:\n heat: int"})
    site = kiln({"kiln/__init__.py": "from oven.info import Info\n__all__ = ['Info']"})
    assert headings(site, "/kiln/api/kiln") == ["kiln.Info", "Info.heat"]
    assert place(site, "kiln.Info") == "/kiln/api/kiln"


def test_a_second_name_leads_to_the_first(kiln):
    site = kiln({"kiln.py": "def fire(): 'Burn wood.'\nbake = fire"})
    text = site.find("/kiln/api/kiln").text
    assert text.count("Burn wood.") == 1
    assert "## `kiln.bake`\n\nAnother name for [`kiln.fire`](#kiln.fire)." in text


def test_a_function_named_like_its_module_is_described(kiln):
    site = kiln({"kiln/__init__.py": "from .fire import fire", "kiln/fire.py": "def fire(): ..."})
    assert "def fire()" in site.find("/kiln/api/kiln").text


def test_the_members_of_an_inner_base_move_to_its_heir(kiln):
    base = "class Oven:\n def vent(self): ...\n def heat(self): 'Warm it.'"
    heir = "from .base import Oven as _Oven\nclass Kiln(_Oven):\n def heat(self): ...\n"
    site = kiln({"kiln/__init__.py": heir, "kiln/base.py": base})
    assert headings(site, "/kiln/api/kiln") == ["kiln.Kiln", "Kiln.heat", "Kiln.vent"]
    assert "Warm it." in site.find("/kiln/api/kiln").text
    assert headings(site, "/kiln/api/kiln/base") == ["kiln.base.Oven", "Oven.heat"]
    assert "The other members of `Oven` are under [" in site.find("/kiln/api/kiln/base").text
    assert place(site, "Oven.vent") == "/kiln/api/kiln"


def test_a_long_module_is_split_and_a_long_class_gets_a_page(kiln):
    words = "Fire. " * 2500
    functions = "".join(f"def f{n}(): '{words}'\n" for n in range(3))
    site = kiln({"kiln.py": f"{functions}class Kiln: '{words}'"})
    assert headings(site, "/kiln/api/kiln") == ["kiln.f0", "kiln.f1"]
    assert headings(site, "/kiln/api/kiln/part-2") == ["kiln.f2"]
    assert headings(site, "/kiln/api/kiln/class-Kiln") == ["kiln.Kiln"]


def test_what_cannot_be_read_is_named(kiln):
    files = {"kiln/a.py": "def (", "kiln/b.py": "#" * 3000, "kiln/c.py": "def fire[T](pot: T): ..."}
    site = kiln(
        files | {"kiln/d.py": "from ._compiled import glaze\n__all__ = ['glaze']"},
        max_file_bytes=2000,
    )
    assert site.sources()["kiln"]["missing"] == [
        "api: Python cannot parse kiln/a.py: line 1",
        "api: kiln/b.py is left out: its 3,000 bytes exceed the 2,000 limit",
        "api: kiln._compiled.glaze has no definition that can be read",
    ]
    assert headings(site, "/kiln/api/kiln/c") == ["kiln.c.fire"]


SOURCE = "def fire(): 'Burn.'\nclass Kiln:\n def vent(self): 'Air.'\n def cool(self): ..."


@pytest.mark.parametrize(
    "docs",
    [
        {"docs/api.rst": ".. module:: kiln\n\n.. autoclass:: Kiln\n   :members:"},
        {"docs/api.md": "::: kiln.Kiln", "mkdocs.yml": "site_name: Kiln"},
    ],
)
def test_what_the_docs_describe_is_not_repeated(kiln, docs):
    site = kiln({"kiln.py": SOURCE, **docs})
    assert headings(site, "/kiln/api/kiln") == ["kiln.fire", "kiln.Kiln.cool"]
    assert place(site, "kiln.Kiln.vent") == "/kiln/docs/api"


@pytest.mark.parametrize("options", [{"exclude": ["docs/"]}, {"formats": ["md"]}])
def test_docs_that_are_not_served_take_nothing_from_the_reference(kiln, options):
    site = kiln({"kiln.py": SOURCE, "docs/api.rst": ".. autofunction:: kiln.fire"}, **options)
    assert place(site, "kiln.fire") == "/kiln/api/kiln"


def test_a_module_named_like_a_version_is_no_old_version_of_the_docs(shop, kiln):
    exports = {"./a": "./a.d.ts", "./v3/a": "./b.d.ts"}
    types = dict.fromkeys(("a.d.ts", "b.d.ts"), "export function weave(): void;")
    install_npm(shop, "loom", "4.0.0", types, exports=exports)
    write_files(shop, {"package.json": '{"dependencies":{"loom":"*"}}'})
    site = kiln(dict.fromkeys(("kiln/cones.py", "kiln/v1/cones.py"), "def slump(): ..."))
    assert [source["versions"] for source in site.sources().values()] == [[], []]
    assert place(site, "kiln.v1.cones.slump") == "/kiln/api/kiln/module-v1/cones"
