"""`--deps`: what is served of the packages that a project has installed."""

import json
import shutil
import sys

import pytest

from support.packages import SITE, install, install_npm, npm_files
from support.paths import write_files
from support.servers import run_fanlight
from support.waiting import wait_until

KILN = {
    "kiln/__init__.py": "from ._core import Kiln\nfrom .cones import cone\nraise SystemExit",
    "kiln/_core.py": "from oven import Oven\nclass Kiln(Oven):\n def fire(self, peak=900): 'Heat.'",
    "kiln/cones.py": "def cone(number: int) -> int: ...\ndef slump(): 'Bend.'\ndef _hidden(): ...",
    "kiln/tests/test_a.py": "def test_kiln(): ...",
    "kiln/docs/glazing.md": "# Glazing\n\nDip it twice.",
    "kiln/templates/form.md": "# Form",
}


def paths(site):
    return {page["sourcePath"] for page in site.call("listPages")["pages"]}


def headings(site, name):
    return [entry.heading for entry in site.find(name).outline if entry.level > 1]


def test_a_python_package_gives_its_readme_docs_and_each_object_once(shop, open_site, registry):
    install(shop, "oven", "1", {"oven.py": "class Oven:\n def vent(self): 'Let the steam out.'"})
    install(shop, "kiln", "1.2", KILN, readme="# Kiln\n\nIt fires pots.")
    site = open_site(deps=write_files(shop, {"requirements.txt": "kiln"}))
    pages = ("README", "package-info", "kiln/docs/glazing", "api/kiln", "api/kiln/cones")
    assert paths(site) == {f"kiln/{page}.md" for page in pages}
    assert "It fires pots." in site.find("/kiln").text
    assert headings(site, "/kiln/api/kiln") == ["kiln.Kiln", "Kiln.fire", "Kiln.vent", "kiln.cone"]
    assert headings(site, "/kiln/api/kiln/cones") == ["kiln.cones.slump"]
    assert "def fire(peak=900)" in site.find("/kiln/api/kiln").text
    source = site.sources()["kiln"]
    assert (source["version"], source["commit"], source["missing"]) == ("1.2", None, [])
    assert source["parts"] == {"readme": "the package", "docs": "the package", "api": "its source"}
    assert registry.requests == []


def test_docstrings_in_restructuredtext_are_read_as_that(shop, open_site):
    source = 'def fire(peak):\n """See :func:`cool`.\n\n :param peak: Heat."""\ndef cool(): ...'
    install(shop, "kiln", "1", {"kiln.py": source})
    site = open_site(deps=write_files(shop, {"requirements.txt": "kiln"}))
    assert "See [`cool()`](#kiln.cool)." in site.find("/kiln/api/kiln").text


def test_an_upgrade_is_followed_while_serving(shop, open_site):
    install(shop, "kiln", "1", {"kiln.py": "def fire(): 'Burn wood.'"})
    install_npm(shop, "loom", "1.0.0", {"README.md": "Weave by hand."})
    write_files(shop, {"requirements.txt": "kiln", "package.json": '{"dependencies":{"loom":"*"}}'})
    site = open_site(deps=shop, no_watch=False)
    assert "Burn wood." in site.call("ask", question="What does kiln.fire burn?")["answer"]

    shutil.rmtree(shop / SITE / "kiln-1.dist-info")
    install(shop, "kiln", "2", {"kiln.py": "def fire(): 'Burn gas.'"})
    install_npm(shop, "loom", "2.0.0", {"README.md": "Weave by steam."})
    wait_until(lambda: [s["version"] for s in site.sources().values()] == ["2", "2.0.0"])
    assert "Burn gas." in site.call("ask", question="What does kiln.fire burn?")["answer"]
    assert (site.search("wood"), site.search("steam")) == ([], ["loom/README.md"])


def test_a_missing_or_broken_dependency_is_named_and_the_rest_are_served(shop, open_site, caplog):
    install(shop, "kiln", "1", {"kiln.py": "def fire(): ..."})
    write_files(install(shop, "cracked", "1", {}), {"cracked-1.dist-info/METADATA": b"\xff\0"})
    broken = {"mkdocs.yml": "exclude_docs: [", "docs/a.md": "Secret", "README.md": "Spin."}
    install_npm(shop, "spindle", "1.0.0", broken)
    manifest = {"dependencies": dict.fromkeys(["spindle", "torn"], "*")}
    files = {"requirements.txt": "kiln\nabsent\ncracked", "package.json": json.dumps(manifest)}
    write_files(shop, files | {"node_modules/torn/package.json": "{"})
    site = open_site(deps=shop)
    missing = {name: source["missing"] for name, source in site.sources().items()}
    assert missing == {
        "kiln": ["readme: the package has none"],
        "absent": ["everything: it is not installed in the project's environment"],
        "cracked": ["everything: it cannot be read (UnicodeDecodeError)"],
        "spindle": [
            "api: it has no TypeScript declarations, and no @types/spindle",
            "docs: the pages cannot be built",
        ],
        "torn": ["everything: its package.json cannot be read"],
    }
    assert (site.search("spin")[0], site.search("secret")) == ("spindle/README.md", [])
    assert "pypi:absent has no docs: it is not installed" in caplog.text

    install(shop, "absent", "3", {})
    site.refresh()
    assert site.sources()["absent"]["version"] == "3"


def test_pnpm_links_and_types_packages_are_followed(shop, open_site):
    store = shop / "node_modules/.pnpm/loom@1.0.0"
    loom = install_npm(store, "loom", "1.0.0", {"index.d.ts": 'export * from "warp";'})
    install_npm(store, "warp", "1.0.0", {"index.d.ts": "export function weave(): void;"})
    (shop / "node_modules/loom").symlink_to(loom)
    install_npm(shop, "@wool/dye", "2.0.0", {"index.js": ""})
    install_npm(shop, "@types/wool__dye", "2.0.7", {"index.d.ts": "export function dip(): void;"})
    manifest = {"dependencies": {"loom": "1", "@wool/dye": "2"}}
    site = open_site(deps=write_files(shop, {"package.json": json.dumps(manifest)}))
    assert (headings(site, "/loom/api"), headings(site, "/wool-dye/api")) == (["weave"], ["dip"])
    assert site.sources()["wool-dye"]["parts"] == {"api": "@types/wool__dye 2.0.7"}


def test_a_linked_package_is_followed_as_it_is_edited_without_its_private_files(shop, open_site):
    own = {".gitignore": "notes.md", "notes.md": "Secret", "docs/use.md": "Use it."}
    source = {"src/index.ts": "export function weave(): void { secret() }"}
    loom = write_files(shop / "loom", npm_files("loom", "1.0.0", own | source, main="src/index.ts"))
    kiln = write_files(shop / "kiln", own | {"src/kiln/__init__.py": "def fire(): ..."})
    link = json.dumps({"url": kiln.as_uri(), "dir_info": {"editable": True}})
    install(shop, "kiln", "1", {"kiln-1.dist-info/direct_url.json": link})
    (shop / "node_modules").mkdir()
    (shop / "node_modules/loom").symlink_to(loom)
    write_files(shop, {"requirements.txt": "kiln", "package.json": '{"dependencies":{"loom":"*"}}'})
    site = open_site(deps=shop)
    assert site.search("secret") == []
    assert {"kiln/docs/use.md", "loom/docs/use.md"} <= paths(site)

    write_files(loom, {"src/index.ts": "export const knot = (a: string) => a"})
    write_files(kiln, {"src/kiln/__init__.py": "def cool(): ..."})
    site.refresh()
    assert headings(site, "/loom/api") + headings(site, "/kiln/api/kiln") == ["knot", "kiln.cool"]


def test_a_package_cannot_bring_in_files_from_outside_itself(shop, open_site):
    write_files(shop, {"plans.md": "Secret", "plans.d.ts": "export const secret: 1;"})
    files = {"index.d.ts": 'export * from "../../plans"', "README.md": '--8<-- "../../plans.md"'}
    (install_npm(shop, "loom", "1.0.0", files) / "guide.md").symlink_to(shop / "plans.md")
    record = f"../../../../plans.md,,\n{shop}/plans.md,,\n"
    write_files(install(shop, "kiln", "1", {}), {"kiln-1.dist-info/RECORD": record})
    write_files(shop, {"requirements.txt": "kiln", "package.json": '{"dependencies":{"loom":"*"}}'})
    assert open_site(deps=shop).search("secret") == []


@pytest.mark.parametrize("place", ["env", "../elsewhere"])
def test_the_environment_may_have_any_name_or_be_the_active_one(
    shop, open_site, monkeypatch, place
):
    install(shop, "kiln", "1", {})
    (shop / ".venv").rename(shop / place)
    monkeypatch.setenv("VIRTUAL_ENV", str(shop / "../elsewhere"))
    site = open_site(deps=write_files(shop, {"requirements.txt": "kiln"}))
    assert site.sources()["kiln"]["version"] == "1"


def test_the_command_takes_deps(shop):
    install(shop, "kiln", "1", {"kiln.py": "def fire(): 'Burn wood.'"})
    write_files(shop, {"requirements.txt": "kiln"})
    done = run_fanlight("ask", "What does kiln.fire burn?", "--deps", ".", cwd=shop)
    assert "Burn wood." in done.stdout


def test_the_reference_appears_once_the_extra_is_installed(shop, open_site, monkeypatch):
    install(shop, "kiln", "1", {"kiln.py": "def fire(): ..."}, readme="Fires.")
    write_files(shop, {"requirements.txt": "kiln"})
    with monkeypatch.context() as without:
        without.setitem(sys.modules, "griffe", None)
        without.delitem(sys.modules, "fanlight.content.sources.packages.python_api", raising=False)
        (gap,) = open_site(deps=shop).sources()["kiln"]["missing"]
    assert gap.startswith("api: it needs the `formats` extra")
    assert headings(open_site(deps=shop), "/kiln/api/kiln") == ["kiln.fire"]
