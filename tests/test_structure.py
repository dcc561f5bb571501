"""Each name has one home in the source, and each import is declared."""

import ast
import re
import sys
import tomllib
from importlib import import_module
from importlib.metadata import packages_distributions

import pytest

from fanlight.gateway import Gateway
from fanlight.gateway.builtins import MODULES, builtin_features
from support.paths import ROOT

FOLDERS = ("capabilities", "content", "discovery", "gateway", "protocols")
SOURCE = {
    file.relative_to(ROOT).as_posix(): file.read_text("utf-8")
    for folder in FOLDERS
    for file in (ROOT / folder).rglob("*")
    if file.is_file() and "__pycache__" not in file.parts
}
TREES = {path: ast.parse(text) for path, text in SOURCE.items() if path.endswith(".py")}


def strings_in(tree):
    """A module's string literals, without its docstrings."""
    nodes = list(ast.walk(tree))
    formatted = [node for node in nodes if isinstance(node, ast.JoinedStr)]
    skipped = {node.value for node in nodes if isinstance(node, ast.Expr)}
    skipped |= {part for node in formatted for part in node.values}
    plain = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in skipped]
    return {*map(ast.unparse, formatted), *(text for text in plain if isinstance(text, str))}


STRINGS = {path: strings_in(tree) for path, tree in TREES.items()}
STRINGS |= {path: {text} for path, text in SOURCE.items() if path not in TREES}


def routes():
    for feature in builtin_features():
        if feature.protocol:
            yield feature.protocol.path.removesuffix("/<name>")
        yield from (document.path for document in feature.documents if document.path[1:])


@pytest.mark.parametrize("route", sorted(set(routes())))
def test_a_route_is_spelled_in_one_file(route):
    spelled = re.compile(rf"(?<![\w/.-]){re.escape(route)}(?![\w-]|[./]\w)")
    homes = [path for path, strings in STRINGS.items() if any(map(spelled.search, strings))]
    # The crawler asks other sites for theirs.
    assert len([path for path in homes if not path.startswith("content/sources/web/")]) <= 1, homes


def test_the_name_of_a_built_in_capability_is_spelled_in_one_file():
    names = [c.name for c in Gateway(content=ROOT / "docs").definition.assemble()[0]]
    # These are also keys of other things.
    names = set(names) - {"backlinks", "execute", "mentions", "neighbors", "path"}
    own = [path for path in TREES if "/opensearch/" not in path]  # It has a `search` of its own.
    homes = {name: [path for path in own if name in STRINGS[path]] for name in names}
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def test_one_line_outside_its_folder_names_the_interest_list():
    outside = (
        text
        for path, text in SOURCE.items()
        if not path.startswith("gateway/interest/") and not path.endswith(".txt")
    )
    lines = [line for text in outside for line in text.splitlines()]
    assert len([line for line in lines if re.search(r"(?i)interest(?!ing)", line)]) == 1


@pytest.mark.parametrize(("module", "usage"), MODULES.items())
def test_the_help_names_each_command_of_a_feature(module, usage):
    feature = import_module(f"fanlight.{module}").FEATURE
    named = [line.split()[0] for line in usage.splitlines()]
    assert [*feature.commands, *feature.spare_commands] == named


def test_every_imported_package_is_declared():
    def canonical(name):
        return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [needs for name, needs in project["optional-dependencies"].items() if name != "dev"]
    declared = {canonical(need) for needs in (project["dependencies"], *extras) for need in needs}
    imported = set()
    for node in (node for tree in TREES.values() for node in ast.walk(tree)):
        if isinstance(node, ast.Import):
            imported |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            imported.add(node.module.partition(".")[0])
    owners = packages_distributions()
    packages = imported - sys.stdlib_module_names - {"fanlight"}
    undeclared = [n for n in packages if not declared & set(map(canonical, [n, *owners[n]]))]
    assert undeclared == []
