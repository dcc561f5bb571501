"""`pypi:` and `npm:`, through the user's own settings."""

import base64
import logging

import pytest

from fanlight.capabilities.errors import SetupError
from support.packages import tarred, zipped
from support.paths import write_files

TOKEN = "s3cr3t-t0ken"


def test_each_version_gives_its_own_answers(registry, open_site):
    for version, fuel in {"1.0": "wood", "1.1": "coal", "2.0": "gas", "3.0a1": "light"}.items():
        registry.add_wheel("kiln", version, {"kiln.py": f"def fire(): 'Burn {fuel}.'"})
    registry.add_wheel("kiln", "2.1", {}, "data-yanked")
    site = open_site(sources=["old=pypi:Kiln@1.0", "mid=pypi:kiln@1.*", "new=pypi:kiln"])
    assert [source["version"] for source in site.sources().values()] == ["1.0", "1.1", "2.0"]
    for prefix, answer in {"/old": "Burn wood.", "/new": "Burn gas."}.items():
        assert answer in site.call("ask", question="What does fire burn?", prefix=prefix)["answer"]


def test_a_source_archive_is_read_and_never_built(registry, open_site, tmp_path):
    files = {"setup.py": f"open({str(tmp_path / 'ran')!r}, 'w')", "docs/use.md": "Stack the pots."}
    registry.add_sdist("kiln", "1.0", files | {"src/kiln/__init__.py": "def fire(): ..."})
    site = open_site(docs="pypi:kiln")
    assert (site.search("stack"), site.search("fire")) == (["docs/use.md"], ["api/kiln.md"])
    assert not (tmp_path / "ran").exists()


def test_the_last_release_is_served_when_the_index_is_down(registry, open_site):
    registry.add_wheel("kiln", "1.0", {})
    open_site(docs="pypi:kiln").close()
    registry.is_down = True
    assert open_site(docs="pypi:kiln").sources()[""]["version"] == "1.0"


def test_a_login_in_pips_file_goes_to_its_own_host_only(
    registry, other_registry, open_site, monkeypatch, tmp_path, caplog
):
    caplog.set_level(logging.DEBUG)
    registry.add_wheel("kiln", "1.0", {})
    registry.login = "Basic " + base64.b64encode(f"ada:{TOKEN}".encode()).decode()
    registry.mirror, other_registry.files = other_registry, registry.files
    index = registry.url.replace("://", f"://ada:{TOKEN}@")
    settings = f"[global]\nindex-url = {index}/simple\nextra-index-url =\nfind-links ="
    monkeypatch.delenv("PIP_INDEX_URL")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(write_files(tmp_path, {"pip": settings}) / "pip"))
    assert open_site(docs="pypi:kiln").sources()[""]["version"] == "1.0"
    assert other_registry.requests == [("/files/kiln-1.0-py3-none-any.whl", None)]

    registry.login = "another"
    with pytest.raises(SetupError) as refusal:
        open_site(docs="pypi:kiln@1.0")
    assert str(refusal.value) == "Cannot fetch pypi:kiln@1.0: pip's index refuses the credentials."
    assert TOKEN not in caplog.text


@pytest.mark.parametrize(
    ("location", "message"),
    [
        ("pypi:loom", "no such package"),
        ("pypi:kiln@2", "no such version; its newest are 1.0"),
        ("pypi:kiln", "does not match the hash"),
        ("pypi:../kiln", "A package is written"),
        ("pypi:kiln@new", "A package is written"),
        ("npm:loom@file:..", "A package is written"),
        ("npm:loom@a.tgz", "A package is written"),
        ("npm:--help", "A package is written"),
        ("installed:pypi:kiln", "use --deps"),
    ],
)
def test_what_cannot_be_had_is_refused_with_its_cause(registry, open_site, location, message):
    registry.add_wheel("kiln", "1.0", {})
    registry.files["kiln-1.0-py3-none-any.whl"] = zipped({"kiln.py": ""})
    with pytest.raises(SetupError, match=message):
        open_site(docs=location)


@pytest.mark.usefixtures("_npm")
def test_npm_uses_a_scopes_own_registry_and_token(registry, other_registry, open_site, tmp_path):
    scripts = dict.fromkeys(("prepack", "prepare", "install"), f"touch {tmp_path}/ran")
    for version in ("1.2.0", "2.0.0"):
        files = {"index.d.ts": f"/** Dip {version} times. */ export function dip(): void;"}
        other_registry.add_npm("@wool/dye", version, files, scripts=scripts)
    other_registry.login, url = f"Bearer {TOKEN}", other_registry.url
    settings = f"@wool:registry={url}\n{url.removeprefix('http:')}/:_authToken={TOKEN}"
    write_files(tmp_path, {"npmrc": settings})
    assert "Dip 1.2.0 times." in open_site(docs="npm:@wool/dye@1").find("/api").text
    assert (registry.requests, (tmp_path / "ran").exists()) == ([], False)

    other_registry.login = "another"
    with pytest.raises(SetupError) as refusal:
        open_site(docs="npm:@wool/dye@2")
    assert str(refusal.value).endswith("@wool/dye@2: npm's registry refuses the credentials.")


@pytest.mark.usefixtures("_npm")
def test_an_npm_archive_must_match_its_hash(registry, open_site):
    registry.add_npm("loom", "1.0.0", {})
    registry.files["loom-1.0.0.tgz"] = tarred({"package.json": "{}"})
    with pytest.raises(SetupError, match="does not match the hash"):
        open_site(docs="npm:loom")
