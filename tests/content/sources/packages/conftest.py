import os
from pathlib import Path

import pytest

from fanlight.content.settings import DocsSettings
from support.packages import Registry
from support.programs import program
from support.servers import serve_app


@pytest.fixture(scope="package")
def _registries():
    first, second = Registry(), Registry()
    with serve_app(first) as first.url, serve_app(second) as second.url:
        yield first, second


@pytest.fixture(autouse=True)
def registry(_registries, monkeypatch, tmp_path):
    """The only one that pip and npm know. No environment is active."""
    for name in list(os.environ):
        if name.upper().startswith(("PIP_", "NPM_", "UV_", "VIRTUAL_ENV", "CONDA_")):
            monkeypatch.delenv(name)
    for each in _registries:
        each.reset()
    variables = {
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_INDEX_URL": f"{_registries[0].url}/simple",
        "NETRC": tmp_path / "netrc",
        "npm_config_registry": _registries[0].url,
        "npm_config_userconfig": tmp_path / "npmrc",
        "npm_config_cache": tmp_path / "npm-cache",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    return _registries[0]


@pytest.fixture
def other_registry(_registries):
    return _registries[1]


@pytest.fixture
def _npm(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(program("npm")).parent), prepend=os.pathsep)


@pytest.fixture
def shop(tmp_path):
    return tmp_path / "shop"


@pytest.fixture
def open_site(served, tmp_path, monkeypatch):
    """Give a gateway, whose `sources` are those of listSources by name."""
    monkeypatch.setattr("fanlight.content.updates.SUPPLEMENT_SECONDS", 0.02)

    def start(**options):
        options = {"package_docs": "installed", "cache_dir": tmp_path / "cache", **options}
        site = served(DocsSettings(**options))
        site.sources = lambda: {s["name"]: s for s in site.call("listSources")["sources"]}
        return site

    return start
