"""Which of a project's dependencies become sources, and under which names."""

import json

import pytest

from fanlight.capabilities.errors import SetupError
from fanlight.content.sources.packages.dependencies import dependencies_of
from support.packages import install, install_npm
from support.paths import write_files

PYTHON = {
    "standard": {
        "pyproject.toml": """
            [project]
            name = "shop"
            dependencies = ["Kiln[gas] >=1", "absent; sys_platform == 'never'"]
            optional-dependencies = {a = ["unused", "shop[b]"]}
            [dependency-groups]
            dev = ["Glaze_Mixer", {include-group = "clay"}]"""
    },
    "poetry": {
        "pyproject.toml": """
            [tool.poetry.dependencies]
            python = "^3.11"
            kiln = {version = "^1", extras = ["gas"]}
            unused = {version = "1", optional = true}
            [tool.poetry.group.dev.dependencies]
            glaze-mixer = "*" """
    },
    "pdm and setuptools": {
        "pyproject.toml": 'tool.setuptools.dynamic.dependencies.file = ["base.txt"]\n'
        'tool.pdm.dev-dependencies.test = ["glaze.mixer"]',
        "base.txt": "kiln",
    },
    "a uv workspace": {
        "pyproject.toml": 'tool.uv.workspace.members = ["apps/*"]\nproject.dependencies = ["kiln"]',
        "apps/a/pyproject.toml": 'project.dependencies = ["kiln", "glaze-mixer"]',
    },
    "requirements": {
        "requirements.txt": "# clay\n-i https://example.com\n-r more/base.txt\n-e .\n"
        "git+https://example.com/a.git#egg=glaze_mixer\nhttps://example.com/a.whl\n",
        "more/base.txt": "-r ../requirements.txt\nkiln==1 \\\n    --hash=sha256:00\n",
    },
    "requirements from PowerShell": {"requirements.txt": "kiln\r\nglaze-mixer".encode("utf-16")},
    "compiled requirements": {
        "requirements.in": "kiln\nglaze-mixer",
        "requirements.txt": "clay==1\n    # via kiln\nkiln==1\n    # via -r requirements.in",
    },
    "compiled requirements alone": {"requirements.txt": "kiln==1\n    # via x\nglaze-mixer==1"},
    "pipenv": {"Pipfile": '[packages]\nkiln = "*"\n[dev-packages]\nglaze-mixer = "*"'},
    "setup.cfg": {"setup.cfg": "[options]\ninstall_requires =\n  kiln>=1\n  glaze-mixer"},
}


def names(project, *taken):
    return [own.name for own in dependencies_of(project, taken)]


@pytest.mark.parametrize("files", PYTHON.values(), ids=PYTHON)
def test_only_direct_python_dependencies_are_sources(shop, files):
    for name in ("kiln", "glaze-mixer", "clay", "shop")[: 4 if "shop" in str(files) else 3]:
        install(shop, name, "1.0", {})
    assert names(write_files(shop, files)) == ["kiln", "glaze-mixer"]


def test_names_never_clash_between_languages_scopes_or_other_sources(shop):
    manifest = {"dependencies": dict.fromkeys(["kiln", "@kiln/gas", "loom", "../up"], "1")}
    write_files(shop, {"requirements.txt": "kiln", "package.json": json.dumps(manifest)})
    assert names(shop, "Loom/v1") == ["kiln", "kiln-npm", "kiln-gas", "loom-npm"]


def test_types_are_part_of_their_package_and_optional_ones_count_if_installed(shop):
    wanted = dict.fromkeys(["loom", "@types/loom", "@types/node", "absent"], "1")
    for name in ("loom", "@types/loom", "@types/node"):
        install_npm(shop, name, "1.0.0", {})
    write_files(shop, {"package.json": json.dumps({"devDependencies": wanted})})
    assert names(shop) == ["loom", "types-node"]


@pytest.mark.parametrize(
    "files",
    [
        {"package.json": '{"workspaces": ["apps/*", "!apps/old"]}'},
        {"package.json": "{}", "pnpm-workspace.yaml": "packages: ['apps/**', '!**/old']"},
    ],
)
def test_the_members_of_a_workspace_add_their_dependencies(shop, files):
    for folder, name in {"web": "loom", "old": "spindle", "web/node_modules/a": "wool"}.items():
        files = files | {f"apps/{folder}/package.json": json.dumps({"dependencies": {name: "1"}})}
    (own,) = dependencies_of(write_files(shop, files))
    assert (own.name, own.project) == ("loom", shop / "apps/web")


def test_a_dependency_comes_and_goes_with_its_manifest(shop):
    assert names(write_files(shop, {"requirements.txt": "kiln"})) == ["kiln"]
    assert names(write_files(shop, {"requirements.txt": "loom\nwheel"})) == ["loom", "wheel"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.md": ""}, "holds no pyproject.toml"),
        ({"pyproject.toml": "a = ["}, "Cannot read .*pyproject.toml"),
        ({"package.json": "[]"}, "package.json: it is no JSON object"),
    ],
)
def test_a_folder_with_no_sound_manifest_is_refused(shop, files, message):
    with pytest.raises(SetupError, match=message):
        dependencies_of(write_files(shop, files))
