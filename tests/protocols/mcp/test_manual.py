"""The examples in docs/clients.md, run against a gateway."""

import re
import subprocess

from support.paths import ROOT
from support.programs import program

from . import shop
from .wire import talk_to

MANUAL = (ROOT / "docs" / "clients.md").read_text()


def examples(language, wire=None):
    found = re.findall(rf"^```{language}\n(.*?)^```", MANUAL, re.DOTALL | re.MULTILINE)
    base_url = wire.url.removesuffix("/mcp") if wire else ""
    return [example.replace("http://127.0.0.1:8000", base_url) for example in found]


def test_the_python_client_prints_the_page(wire, capsys):
    exec(examples("python", wire)[0], {})
    assert capsys.readouterr().out == shop.DOCS["guides/returns.md"] + "\n"


def test_the_curl_commands_find_the_page(wire):
    program("curl")
    mcp, a2a = (command for command in examples("sh", wire) if command.startswith("curl"))
    for command in (mcp, a2a):
        assert "shop://guides/returns" in subprocess.check_output(command, shell=True, text=True)


def test_the_image_capability_returns_its_image(tmp_path, monkeypatch):
    (tmp_path / "plan.png").write_bytes(shop.PNG)
    monkeypatch.chdir(tmp_path)
    exec(examples("python")[1], defined := {})
    with talk_to(shop.build(capabilities=[defined["floor_plan"]])) as wire:
        assert wire.call("floor_plan")["content"][0]["data"] == shop.PNG_TEXT
